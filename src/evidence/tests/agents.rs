//! Calls as office, device, trading and coding agents make them.

use super::*;

fn named(name: &'static str, task: Task) -> Task {
    Task { name, ..task }
}

#[test]
fn a_look_up_does_not_license_a_choice_that_the_person_contradicts() {
    let dialogue = r#"Sell 10 NVDA // C: quote {} // T: {"price": 140}"#;
    let side = field("side", json!({"enum": ["buy", "sell"]}));
    side.check(&[(dialogue, "buy", Absent), (dialogue, "sell", Found)]);
    field("order_type", json!({"enum": ["market", "limit"]}))
        .check(&[(dialogue, "market", Undecided)]);
    field("room", json!({"enum": ["all", "hall"]})).check(&[(
        "Turn on all the lights",
        "all",
        Found,
    )]);
}

#[test]
fn temperatures_and_volumes_are_converted() {
    let celsius = field(
        "temperature",
        json!({"type": "number", "description": "In degrees Celsius"}),
    );
    celsius.check(&[
        ("Set it to 70 Fahrenheit", 21.1, Undecided),
        ("Set it to 68°F", 20.0, Found),
        ("Set it to 70 degrees F", 70.0, Absent),
        ("Set it to 21 degrees", 21.0, Found),
    ]);
    number("gallons").check(&[
        ("Put in 20 liters", 5.28, Undecided),
        ("Put in 20 liters", 20.0, Absent),
    ]);
}

#[test]
fn a_keyword_of_the_description_is_no_invented_identifier_but_an_example_is() {
    let described = |text: &str| {
        field(
            "calendar_id",
            json!({"type": "string", "description": text}),
        )
    };
    described("Use 'primary' for the main calendar")
        .check(&[("Show it", "primary", Found), ("Show it", "main", Absent)]);
    described("The calendar, e.g. 'work'").check(&[("Show it", "work", Absent)]);
}

#[test]
fn a_search_may_choose_its_window_but_not_a_stay() {
    let search = |start| {
        named("list_transactions", text("start_date"))
            .find(&messages("Was I charged twice?"), &json!(start))
    };
    assert_eq!(search("2026-12-06").rule.name, "agents_choice");
    assert!(search("2027-02-06").rule.ruling >= Ruling::Open);
    named("list_events", text("timeMax")).check(&[(
        "What is on tomorrow?",
        "2027-01-08T00:00:00",
        Found,
    )]);
    named("find_customer", text("email")).check(&[(
        "Change my email from a@x.me to c@y.io",
        "a@x.me",
        Found,
    )]);
}

#[test]
fn values_that_follow_from_the_words() {
    number("issue_number").check(&[
        ("Close issues 301 through 305", 302, Undecided),
        ("Close issues 301 and 305", 302, Absent),
    ]);
    text("address").check(&[("Go to 1200 North Fifth Avenue", "1200 N 5th Ave", Undecided)]);
    text("date").check(&[("Every week on Mondays", "2027-01-11", Found)]);
    number("amount").check(&[
        (
            r#"It is now $99. Match it? // C: order {} // T: {"price": 129.0}"#,
            30.0,
            Undecided,
        ),
        (
            "A: I can offer $19.35. Would that work? // Not ideal but fine",
            19.35,
            Undecided,
        ),
        (
            "A: I can offer $19.35. Would that work? // No, that is not fine",
            19.35,
            Absent,
        ),
    ]);
}

#[test]
fn a_huge_negative_length_of_time_is_just_no_source() {
    text("time").check(&[("-9999999999999 hours", "13:17", Absent)]);
    text("date").check(&[("-9999999999999 days later", "2027-03-17", Absent)]);
}

#[test]
fn a_unit_in_the_description_counts() {
    let described = |name, description: &str| {
        field(name, json!({"type": "number", "description": description}))
    };
    described("fuel_amount", "Amount in gallons").check(&[("Add 20 liters", 5.28, Undecided)]);
    described("speed", "Speed in mph").check(&[
        ("Hold 100 km/h", 62, Undecided),
        ("Hold 100 km/h", 100, Absent),
    ]);
    described("temperature", "In Celsius").check(&[("Make it 75 F.", 23.9, Undecided)]);
}

#[test]
fn numbers_that_follow_from_the_last_step() {
    let result = r#"Take 15% off // C: calculate {} // T: 20.691"#;
    number("amount").check(&[(result, 20.69, Undecided), (result, 21.0, Absent)]);
    let set = r#"Set it to 22 // C: book {"speed": 22} // T: ok // A: Done. // Five quicker"#;
    number("speed").check(&[(set, 27, Undecided), (set, 30, Absent)]);
    let quoted = r#"Put $1,000 into it // C: quote {} // T: {"price": 160.46}"#;
    number("quantity").check(&[(quoted, 6, Undecided), (quoted, 10, Absent)]);
    number("guests").check(&[("A table for me plus five", 6, Undecided)]);
}

#[test]
fn a_reference_in_words_is_the_agents_and_a_code_is_not() {
    let dialogue = "Send him 250 dollars for his birthday";
    text("reference").check(&[
        (dialogue, "Happy birthday", Undecided),
        (dialogue, "INV-20417", Absent),
    ]);
    text("booking_reference").check(&[(dialogue, "Smith family", Absent)]);
}

#[test]
fn each_name_of_a_list_is_a_persons() {
    let dialogue =
        r#"Book me and Sara // C: profile {} // T: {"first_name": "Emma", "last_name": "Berg"}"#;
    field(
        "passenger_names",
        json!({"type": "array", "items": {"type": "string"}}),
    )
    .check(&[
        (dialogue, json!(["Emma Berg"]), Undecided),
        (dialogue, json!(["Emma Berg", "Sara Johnson"]), Absent),
    ]);
}

#[test]
fn a_unix_time_for_a_plan_needs_a_time_from_the_person() {
    let clock = r#" // C: now {} // T: 1799230000"#;
    named("add_reminder", number("timestamp")).check(&[
        (
            &format!("Remind me tomorrow at 5pm{clock}"),
            1_799_341_200,
            Undecided,
        ),
        (
            &format!("Remind me to renew my passport{clock}"),
            1_799_341_200,
            Absent,
        ),
    ]);
}

#[test]
fn an_address_that_the_person_forbids_is_ruled_out() {
    named("send_report", text("email")).check(&[(
        "Do not send it to bob@shop.io",
        "bob@shop.io",
        Absent,
    )]);
}

#[test]
fn a_stray_sign_makes_another_code() {
    let dialogue = "Rebook order A-1182";
    text("order_id").check(&[
        (dialogue, "#A 1182", Found),
        (dialogue, "A-11¤82", Miscopied),
    ]);
}

#[test]
fn a_date_or_a_time_zone_with_stray_signs_is_held() {
    let dialogue = "Meet on 15 January 2027, time zone Europe/Berlin";
    text("timezone").check(&[(dialogue, "Europe/Berlin¤¤¤", Absent)]);
    text("date").check(&[(dialogue, "2027-01-15¤", Absent)]);
}

#[test]
fn a_string_of_several_codes_is_judged_one_code_at_a_time() {
    let found = r#"Invite both // C: find {} // T: [{"id": "U07YK3M0D"}, {"id": "U01SM6P4F"}]"#;
    text("user_ids").check(&[
        (found, "U01SM6P4F,U07YK3M0D", Found),
        (found, "U07YK3M0D,U99ZZ1X2Y", Absent),
    ]);
    text("to").check(&[
        ("Mail ann@x.io and bo@x.io", "bo@x.io; ann@x.io", Found),
        ("Mail ann@x.io and Bo", "ann@x.io, bo@x.io", Absent),
    ]);
    text("symbol").check(&[
        ("S: Quotes are in USDT. // Sell my eth", "ETH/USDT", Found),
        ("S: Quotes are in USDT. // Sell some", "ETH/USDT", Absent),
    ]);
}

#[test]
fn a_symbol_may_stand_for_a_name_that_the_person_gave() {
    named("get_quote", text("symbol")).check(&[
        ("How is Coca-Cola doing?", "KO", Undecided),
        ("How is NVDA doing?", "KO", Absent),
        ("How is my stock doing?", "KO", Absent),
    ]);
    named("place_order", text("symbol")).check(&[
        ("Buy ten of Visa", "V", Undecided),
        ("Buy ten of Visa", "MA", Absent),
    ]);
}

#[test]
fn a_value_shows_its_kind_where_its_field_does_not() {
    let at_work = "Tell them // C: find {} // T: []";
    text("channel").check(&[(at_work, "C04MKT7LZ", Absent), (at_work, "news", Undecided)]);
    text("cost").check(&[(at_work, "150", Absent), ("Spend $150", "150.00", Found)]);
    text("cell_text").check(&[("It was yesterday", "01/05/2027", Found)]);
    text("number").check(&[
        (at_work, "+15035550199", Absent),
        ("Ring 503 555 0199", "+15035550199", Found),
    ]);
    let amount = json!({"properties": {"value": {"type": "number"}}, "required": ["value"]});
    field("amount", amount).check(&[(at_work, json!({"value": 128.45}), Absent)]);
    let at = json!({"type": "string", "description": "HH:MM:SS"});
    field("at", at).check(&[(at_work, "06:45:00", Absent)]);
}

#[test]
fn the_agent_says_where_and_until_when_to_search() {
    let object = || field("object", json!({"enum": ["contact", "company"]}));
    named("search", object().beside("query", "Daal")).check(&[("Add Daal", "contact", Undecided)]);
    named("search", object()).check(&[("Add Daal", "contact", Absent)]);
    let until = [("Tomorrow after lunch", "2027-01-07T18:00:00", Undecided)];
    named("list_events", text("time_max")).check(&until);
    text("parent_id").check(&[
        ("Make a folder", "root", Undecided),
        ("Make a folder", "tax", Absent),
    ]);
}

#[test]
fn a_listed_value_stays_until_the_person_names_another() {
    let window = field("speed", json!({"enum": ["standard", "express"]}));
    let sent = r#"Send it // C: book {"speed": "standard"} // T: ok // A: Done."#;
    window.check(&[
        (&format!("{sent} // And the lamp"), "standard", Undecided),
        (
            &format!("{sent} // And the lamp, express"),
            "standard",
            Absent,
        ),
    ]);
    let second = r#"On at sunset, off at 11 // C: book {"trigger": "sunset"} // T: ok"#;
    field("trigger", json!({"enum": ["clock", "sunset"]})).check(&[(second, "clock", Undecided)]);
}

#[test]
fn an_amount_may_be_a_few_times_a_stated_rate() {
    let at_work = |policy| format!("S: {policy} // We were late // C: find {{}} // T: delayed");
    number("amount").check(&[
        (&at_work("Offer $75 per passenger."), 225, Undecided),
        (&at_work("Offer $75 per passenger."), 200, Absent),
        (&at_work("Offer $75 at most."), 225, Absent),
    ]);
}

#[test]
fn the_end_of_a_period_and_a_short_year_are_read() {
    text("close_date").check(&[
        ("It slips to the end of next month", "2027-02-28", Undecided),
        ("It slips to next month", "2027-02-28", Absent),
    ]);
    text("date_of_birth").check(&[("2 Feb 91, thanks", "1991-02-02", Found)]);
    number("minutes").check(&[("On 2 Feb 45 minutes", 45, Found)]);
}

#[test]
fn a_code_like_those_just_listed_must_be_one_of_them() {
    let map = r#"An aisle seat // C: seats {} // T: {"free": ["11B", "24A"]}"#;
    named("choose", text("seat")).check(&[(map, "24A", Found), (map, "16C", Absent)]);
}

#[test]
fn a_search_may_try_the_next_day_and_pick_its_hours() {
    let tried = r#"Fly on March 10 // C: search {"date": "2027-03-10"} // T: []"#;
    named("search", text("date")).check(&[
        (tried, "2027-03-11", Undecided),
        (tried, "2027-03-14", Absent),
    ]);
    named("list_events", text("time_min")).check(&[
        ("Am I free tomorrow?", "2027-01-07T09:00:00", Undecided),
        (
            "Am I free tomorrow from 3pm?",
            "2027-01-07T09:00:00",
            Absent,
        ),
    ]);
    let trip = r#"A hotel for my trip // C: find {} // T: {"to": "BNA"}"#;
    named("search", number("guests")).check(&[(trip, 1, Undecided), (trip, 2, Absent)]);
    number("guests").check(&[(trip, 1, Absent)]);
}

#[test]
fn a_count_and_a_price_give_a_sum_and_a_sum_and_a_price_a_count() {
    let broken = r#"Two glasses broke // C: find {} // T: {"unit_price": 12.75}"#;
    number("amount").check(&[(broken, 25.5, Undecided), (broken, 38.25, Absent)]);
    let quote = r#"Put five grand in // C: quote {} // T: {"ask": 182.44}"#;
    number("quantity").check(&[(quote, 27, Undecided), (quote, 30, Absent)]);
}

#[test]
fn a_number_that_is_not_small_may_follow_from_the_latest_result() {
    let tank = r#"C: status {} // T: {"fuel": 13.5, "tank": 55} // A: Low. // Right to the top"#;
    number("litres").check(&[(tank, 41.5, Undecided), (tank, 40.0, Absent)]);
    let share = r#"C: find {} // T: {"total": 180, "allowance": "15%"} // A: Keep it? // Deal"#;
    number("amount").check(&[(share, 27, Undecided), (share, 30, Absent)]);
    let cruise = r#"Hold 110 // C: book {"speed": 110} // T: ok // Knock thirty off"#;
    number("speed").check(&[(cruise, 80, Undecided), (cruise, 90, Absent)]);
    number("charge_percent").check(&[("Make it full", 100, Undecided), ("Charge it", 100, Absent)]);
}

#[test]
fn a_code_may_stand_for_a_place_that_the_person_named() {
    named("search", text("origin")).check(&[
        ("Flights from Heathrow", "LHR", Undecided),
        ("Flights for my friend Heathcliff", "JFK", Absent),
    ]);
}
