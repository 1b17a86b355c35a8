//! The contracts of `examples/airline`: each rule holds a call that breaks it, and passes its twin.

use std::time::{Duration, UNIX_EPOCH};

use clarigate::{Case, Contract, Gate};
use serde_json::{Map, Value, json};

use crate::support::{called, tool, user, with};
use crate::verdict::calling;

const CONTRACTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/airline/contracts");

fn leg(number: &str, origin: &str, destination: &str) -> Value {
    json!({"flight_number": number, "origin": origin, "destination": destination, "date": "2030-03-20"})
}

fn reservation() -> Value {
    json!({
        "reservation_id": "R1", "user_id": "u1", "origin": "OSL", "destination": "RIX",
        "flight_type": "round_trip", "cabin": "economy", "passengers": ["Ida", "Ole"],
        "flights": [leg("F1", "OSL", "RIX"), leg("F2", "RIX", "OSL")],
        "created_at": "2030-03-01T09:00:00", "total_baggages": 2, "insurance": "no",
    })
}

struct Airline(Gate);

impl Airline {
    fn new() -> Self {
        let files = std::fs::read_dir(CONTRACTS).unwrap();
        // Only the rules are tried here, so no value needs a source.
        let load = |file: std::io::Result<std::fs::DirEntry>| {
            let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
            Contract::from_toml(&format!("extends = 'none'\n{text}")).unwrap()
        };
        Self(Gate::new(files.map(load).collect::<Vec<_>>()))
    }

    /// Why the call is held, or nothing. `state` changes the reservation that was looked up.
    fn judge(&self, (state, earlier): (Value, &[Value]), name: &str, arguments: Value) -> String {
        let kinds = [
            ("certificate_1", "certificate"),
            ("certificate_2", "certificate"),
            ("gift_card_1", "gift_card"),
        ];
        let methods = Map::from_iter(kinds.map(|(id, kind)| (id.into(), json!({"source": kind}))));
        let profile = json!({"membership": "regular", "payment_methods": methods});
        let direct = json!([
            leg("F3", "OSL", "RIX"),
            leg("F4", "BGO", "RIX"),
            leg("F5", "OSL", "TLL"),
            leg("F6", "TLL", "OSL")
        ]);
        let one_stop = json!([[leg("F7", "RIX", "ARN"), leg("F8", "ARN", "OSL")]]);
        let state = with(reservation(), state).to_string();
        let messages = [
            &[user("Hello.")][..],
            &called(
                "get_user_details",
                json!({"user_id": "u1"}),
                &profile.to_string(),
            ),
            &called(
                "get_reservation_details",
                json!({"reservation_id": "R1"}),
                &state,
            ),
            &called("search_direct_flight", json!({}), &direct.to_string()),
            &called("search_onestop_flight", json!({}), &one_stop.to_string()),
            earlier,
            &[calling(name, &arguments)],
        ];
        let names = arguments.as_object().unwrap().keys();
        let tools = [tool(
            name,
            names.map(|name| (name.clone(), json!({}))).collect(),
            &[],
        )];
        let now: jiff::Timestamp = "2030-03-10T17:00:00Z".parse().unwrap();
        let case = Case::new(messages.concat(), tools)
            .unwrap()
            .at(UNIX_EPOCH + Duration::from_secs(now.as_second().cast_unsigned()));
        let verdict = self.0.check_case(&case.unwrap()).unwrap();
        verdict.text.unwrap_or_default()
    }
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(
        text.contains(words) && text.is_empty() == words.is_empty(),
        "{words:?}: {text:?}"
    );
}

fn moved_to(cabin: &str) -> [Value; 2] {
    let arguments = json!({"reservation_id": "R1", "cabin": cabin});
    called(
        "update_reservation_flights",
        arguments,
        &reservation().to_string(),
    )
}

#[test]
fn a_booking_keeps_to_its_limits() {
    let airline = Airline::new();
    let paid = |ids: &[&str]| json!({"payment_methods": Value::from_iter(ids.iter().map(|id| json!({"payment_id": id})))});
    let booking = json!({"user_id": "u1", "cabin": "economy", "passengers": ["Ida"], "total_baggages": 2, "nonfree_baggages": 1});
    let booking = with(booking, paid(&["certificate_1", "gift_card_1"]));
    for (change, words) in [
        (json!({}), ""),
        (json!({"passengers": vec!["Ida"; 6]}), "five people"),
        (paid(&["gift_card_9"]), "saved in your profile"),
        (paid(&["certificate_1", "certificate_2"]), "one certificate"),
        (json!({"nonfree_baggages": 0}), "has to be paid for"),
        (json!({"nonfree_baggages": 2}), "must not be charged"),
    ] {
        let call = with(booking.clone(), change);
        assert_says(
            &airline.judge((json!({}), &[]), "book_reservation", call),
            words,
        );
    }
}

#[test]
fn a_cancellation_needs_grounds_and_a_trip_that_has_not_begun() {
    let airline = Airline::new();
    let status = |status| {
        called(
            "get_flight_status",
            json!({"flight_number": "F2", "date": "2030-03-20"}),
            status,
        )
    };
    for (state, earlier, words) in [
        (json!({}), &status("delayed")[..], "After the first day"),
        (json!({}), &status("cancelled"), ""),
        (json!({}), &moved_to("business"), ""),
        (json!({"insurance": "yes"}), &[], ""),
        (json!({"created_at": "2030-03-09T12:01:00"}), &[], ""),
        (
            json!({"created_at": "2030-03-09T11:59:00"}),
            &[],
            "After the first day",
        ),
        (
            json!({"cabin": "business", "flights": [{"date": "2030-03-09"}]}),
            &[],
            "has been flown",
        ),
    ] {
        let call = json!({"reservation_id": "R1"});
        assert_says(
            &airline.judge((state, earlier), "cancel_reservation", call),
            words,
        );
    }
}

#[test]
fn new_flights_keep_the_route_and_basic_economy_gets_none() {
    let airline = Airline::new();
    for (cabin, numbers, payment, words) in [
        ("economy", &["F3", "F7", "F8"][..], "gift_card_1", ""),
        ("basic_economy", &["F1", "F2"], "gift_card_1", ""),
        (
            "basic_economy",
            &["F3", "F2"],
            "gift_card_1",
            "not the flights",
        ),
        ("economy", &["F3", "F2"], "certificate_1", "or a gift card"),
        (
            "economy",
            &["F4", "F2"],
            "gift_card_1",
            "leave from the same",
        ),
        ("economy", &["F5", "F6"], "gift_card_1", "go to the same"),
        ("economy", &["F3"], "gift_card_1", "stay a round trip"),
    ] {
        let flights = Value::from_iter(
            numbers
                .iter()
                .map(|it| json!({"flight_number": it, "date": "2030-03-20"})),
        );
        let call = json!({"reservation_id": "R1", "cabin": "economy", "flights": flights, "payment_id": payment});
        assert_says(
            &airline.judge(
                (json!({"cabin": cabin}), &[]),
                "update_reservation_flights",
                call,
            ),
            words,
        );
    }
}

#[test]
fn bags_are_only_added_and_passengers_only_exchanged() {
    let airline = Airline::new();
    for (earlier, total, paid, words) in [
        (&[][..], 3, 1, ""),
        (&[], 1, 0, "not take any off"),
        (&[], 3, 0, "has to be paid for"),
        (&moved_to("business"), 3, 0, ""),
        (&moved_to("business"), 3, 1, "must not be charged"),
    ] {
        let call =
            json!({"reservation_id": "R1", "total_baggages": total, "nonfree_baggages": paid});
        assert_says(
            &airline.judge((json!({}), earlier), "update_reservation_baggages", call),
            words,
        );
    }
    for (count, words) in [(2, ""), (1, "not how many")] {
        let call = json!({"reservation_id": "R1", "passengers": vec!["Eva"; count]});
        assert_says(
            &airline.judge((json!({}), &[]), "update_reservation_passengers", call),
            words,
        );
    }
}

#[test]
fn compensation_goes_by_status_and_by_head() {
    let airline = Airline::new();
    for (insurance, earlier, amount, words) in [
        ("yes", &[][..], 200, ""),
        ("no", &[], 200, "silver and gold"),
        ("yes", &[], 100, "once the booking is changed"),
        ("yes", &moved_to("economy"), 100, ""),
    ] {
        let (state, call) = (
            json!({"insurance": insurance}),
            json!({"user_id": "u1", "amount": amount}),
        );
        assert_says(
            &airline.judge((state, earlier), "send_certificate", call),
            words,
        );
    }
}
