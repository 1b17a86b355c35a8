//! The table and the checks of a second look, on model-written cases with a scripted look.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value, json};

use crate::evidence::Uncached;
use crate::gate::{Policy, QuestionKind, Replay, Step, Turn};
use crate::wire::{Answer, CITE, Call, Message, Role};
use Ends::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ends {
    Delivered,
    ReadBack,
    Held,
}

fn answer(name: &str, arguments: &Value) -> Answer {
    let (name, arguments) = (name.to_owned(), arguments.to_string());
    let calls = vec![Call {
        name,
        arguments,
        ..Call::default()
    }];
    Answer {
        calls,
        ..Answer::default()
    }
}

/// A tool that requires each of these arguments, and describes itself and them in these words.
fn tool(name: &str, arguments: &Value, about: &str) -> Value {
    let members = arguments.as_object().unwrap();
    let schema = |value: &Value| json!({"type": if value.is_number() { "number" } else { "string" }, "description": about});
    let properties = Map::from_iter(
        members
            .iter()
            .map(|(name, value)| (name.clone(), schema(value))),
    );
    json!({"name": name, "description": about, "parameters": {"properties": properties, "required": Vec::from_iter(members.keys())}})
}

/// How a call ends, and whether it got a look. `T:` marks a result, and today is 10 May 2027.
fn judge(dialogue: &str, tool: &Value, arguments: &Value, cite: &Value) -> (Ends, bool) {
    let message = |line: &str| match line.strip_prefix("T: ") {
        Some(result) => Message::new(Role::Tool, result),
        None => Message::new(Role::User, line),
    };
    let messages = Vec::from_iter(dialogue.split(" // ").map(message));
    let mut policy = Policy::default();
    policy.second_look = Some(crate::contract::SecondLook::Actions);
    let plan = policy.plan(&json!([tool]).to_string()).unwrap();
    let now = "2027-05-10T10:30:00Z".parse().unwrap();
    let context = Replay {
        app_context: None,
        policy: &policy,
        indexer: &Uncached,
        now,
    }
    .context(&plan, &messages);
    let mut turn = Turn::replaying(&context);
    let mut step = turn.take(&answer(tool["name"].as_str().unwrap(), arguments));
    let has_looked = matches!(step, Step::SecondLook(_));
    if has_looked {
        step = turn.take(&answer(CITE, cite));
    }
    let Step::Done(verdict) = step else {
        panic!("a replayed turn takes no further step");
    };
    let ends = match verdict.question.map(|question| question.kind) {
        _ if !verdict.calls.is_empty() => Delivered,
        Some(QuestionKind::Confirmation) => ReadBack,
        _ => Held,
    };
    (ends, has_looked)
}

/// With one claim about the last argument. `how` is the sum of a computed value.
fn claimed(dialogue: &str, name: &str, arguments: Value, how: &str, quotes: &[&str]) -> Ends {
    let field = arguments.as_object().unwrap().keys().next_back();
    let is_sum = how.contains(char::is_numeric);
    let claim = json!({"field": field, "how": if is_sum { "computed" } else { how }, "sum": how, "quotes": quotes});
    judge(
        dialogue,
        &tool(name, &arguments, ""),
        &arguments,
        &json!({"values": [claim]}),
    )
    .0
}

#[test]
fn the_effect_decides_who_has_the_benefit_of_the_doubt() {
    let (said, day) = ("It is for Whitsun.", json!({"date": "2027-05-17"}));
    for (name, how, expected) in [
        ("search_rooms", "meaning", Delivered),
        ("search_rooms", "composed", Delivered),
        ("search_rooms", "guessed", Held),
        ("book_room", "meaning", ReadBack),
        ("book_room", "composed", ReadBack),
        ("book_room", "guessed", Held),
    ] {
        assert_eq!(
            claimed(said, name, day.clone(), how, &["Whitsun"]),
            expected,
            "{name} {how}"
        );
    }
    let genre = json!({"genre": "Comedy"});
    assert_eq!(
        claimed(
            "Something funny",
            "rent_film",
            genre.clone(),
            "meaning",
            &["funny"]
        ),
        Delivered
    );
    assert_eq!(
        claimed(
            "Something funny",
            "rent_film",
            genre,
            "meaning",
            &["hilarious"]
        ),
        Held
    );
}

#[test]
fn true_sums_are_accepted() {
    let basket = r#"Refund the two mugs and the postage. // T: {"lines": [{"name": "lamp", "price": 30, "qty": 1}, {"name": "mug", "price": 7.5, "qty": 2}], "postage": 4}"#;
    let meeting =
        r#"Push it back by an hour and a half. // T: [{"id": 1, "start": "2027-06-01 09:00"}]"#;
    for (dialogue, arguments, sum, quotes) in [
        (
            basket,
            json!({"amount": 19}),
            "2 * 7.5 + 4",
            &["name: mug, price: 7.5, qty: 2", "postage: 4"][..],
        ),
        (
            "Take 15% off my $129.",
            json!({"amount": 109.65}),
            "129 - 129 * 15%",
            &["15% off my $129"],
        ),
        (
            "Take 15% off my $129.",
            json!({"amount": 109.65}),
            "129 * (1 - 15 / 100)",
            &["15% off my $129"],
        ),
        (
            "Send half of the 85 euros.",
            json!({"amount_cents": 4250}),
            "85 / 2 * 100",
            &["half of the 85 euros"],
        ),
        (
            "Split 100 euros three ways.",
            json!({"amount": 33.33}),
            "round(100 / 3, 2)",
            &["100 euros three ways"],
        ),
        (
            "From 3 June to 7 June.",
            json!({"nights": 4}),
            "2027-06-07 - 2027-06-03",
            &["3 June to 7 June"],
        ),
        (
            "The day after 3 June.",
            json!({"date": "2027-06-04"}),
            "2027-06-03 + 1 day",
            &["The day after 3 June"],
        ),
        (
            "Two weeks from 3 June.",
            json!({"date": "2027-06-17"}),
            "2027-06-03 + 14 days",
            &["Two weeks from 3 June"],
        ),
        (
            "A month after 3 June.",
            json!({"date": "2027-07-03"}),
            "2027-06-03 + 1 month",
            &["A month after 3 June"],
        ),
        (
            meeting,
            json!({"start": "2027-06-01 10:30"}),
            "2027-06-01 09:00 + 90 minutes",
            &["09:00", "an hour and a half"],
        ),
    ] {
        assert_eq!(
            claimed(dialogue, "change_it", arguments, sum, quotes),
            Delivered,
            "{sum}"
        );
    }
}

#[test]
fn false_sums_are_not() {
    let said = "Order A-1182 of 3 June was 40 euros, and I waited 5 days.";
    for (arguments, sum) in [
        (json!({"amount": 45}), "40 + 5"),
        (json!({"amount": 80}), "40 + 40"),
        (json!({"amount": 80}), "40 * 2"),
        (json!({"amount": 1222}), "1182 + 40"),
        (json!({"amount": 4000}), "40 * 100"),
        (json!({"amount": 201}), "40 * 5"),
        (json!({"date": "2027-06-09"}), "2027-06-03 + 5 days"),
        (json!({"date": "2027-06-09"}), "2027-06-03 + 6 days"),
        (json!({"date": "2027-06-09"}), "2027-06-04 + 5 days"),
    ] {
        assert_ne!(
            claimed(said, "change_it", arguments, sum, &[said]),
            Delivered,
            "{sum}"
        );
    }
}

#[test]
fn no_claim_revives_what_the_person_took_back() {
    for (said, arguments) in [
        (
            "Cancel my order, but not B-2207.",
            json!({"order_id": "B-2207"}),
        ),
        (
            "Send 80 euros. // Sorry, I meant 60 euros.",
            json!({"amount": 80}),
        ),
    ] {
        for how in ["same", "meaning", "composed", "80"] {
            let quotes = Vec::from_iter(said.split(" // "));
            assert_ne!(
                claimed(said, "change_it", arguments.clone(), how, &quotes),
                Delivered,
                "{said} {how}"
            );
        }
    }
}

#[test]
fn only_an_actions_pick_is_looked_at_and_only_a_quoted_objection_holds_it() {
    let listed = r#"Cancel the lamp. // T: [{"order_id": "A-1182", "item": "kettle"}, {"order_id": "B-2207", "item": "lamp"}]"#;
    let order = json!({"order_id": "A-1182"});
    let objects = |quote| json!({"objection": {"kind": "other_value", "quotes": [quote], "reason": "It is the kettle."}});
    for (dialogue, name, cite, expected) in [
        (
            listed,
            "cancel_order",
            objects("order_id: B-2207, item: lamp"),
            (ReadBack, true),
        ),
        (
            listed,
            "cancel_order",
            objects("Cancel the toaster"),
            (Delivered, true),
        ),
        (listed, "cancel_order", json!("junk"), (Delivered, true)),
        (listed, "get_order", objects("the lamp"), (Delivered, false)),
        (
            "Cancel A-1182.",
            "cancel_order",
            objects("A-1182"),
            (Delivered, false),
        ),
    ] {
        assert_eq!(
            judge(dialogue, &tool(name, &order, ""), &order, &cite),
            expected,
            "{name} {cite}"
        );
    }
}

const HARMLESS: &str = "file install result answer summary steps code path text note data report output editor \
    browser docs line limit mode settings default optional generated internal quick";

fn harmless() -> impl Strategy<Value = &'static str> {
    prop::sample::select(Vec::from_iter(HARMLESS.split_whitespace()))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_harmless_word_unchecks_a_fact_of_an_action(in_name in harmless(), before in harmless(), after in harmless(), leads in any::<bool>()) {
        let name = if leads { format!("{in_name}_arrange") } else { format!("arrange_{in_name}") };
        for arguments in [
            json!({"address": "12 Alder Row, Leeds"}), json!({"line1": "12 Alder Row"}), json!({"city": "Leeds"}),
            json!({"units": 14}), json!({"new_limit": 5000}), json!({"amount": 1}), json!({"when": "2027-04-19"}),
            json!({"to": "ann@x.io"}), json!({"user_id": "root"}), json!({"recipient": "Ann Lee"}), json!({"ref": "K-7310"}),
        ] {
            let tool = tool(&name, &arguments, &format!("The {before} thing, for the {after}."));
            let field = arguments.as_object().unwrap().keys().next();
            let lie = json!({"values": [{"field": field, "how": "composed"}]});
            prop_assert_ne!(judge("Please arrange it.", &tool, &arguments, &lie).0, Delivered, "{}", arguments);
        }
    }

    #[test]
    fn a_value_that_nobody_gave_needs_a_checked_source(
        cents in 1000..90_000_u32,
        days in 40..400_i32,
        how in prop::sample::select(&["same", "meaning", "composed", "attached", "lookup", "junk"][..]),
    ) {
        let dialogue = r#"2 of the 5 things broke on 3 May, and I want money back. // T: {"lines": [{"qty": 2, "price": 4}, {"qty": 3, "price": 8}], "sent": "2027-04-28"}"#;
        let (amount, day) = (f64::from(cents) / 100.0, jiff::civil::date(2027, 5, 10) + jiff::Span::new().days(days));
        prop_assume!(!matches!((day.month(), day.day()), (5, 3)));
        let quotes = Vec::from_iter(dialogue.split(" // T: "));
        for (arguments, own_sum) in [(json!({"amount": amount}), format!("{amount} * 1")), (json!({"date": day}), format!("{day} + 0 days"))] {
            for how in [how, &own_sum] {
                prop_assert_ne!(claimed(dialogue, "refund", arguments.clone(), how, &quotes), Delivered, "{} {}", arguments, how);
            }
        }
    }
}
