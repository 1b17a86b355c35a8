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
