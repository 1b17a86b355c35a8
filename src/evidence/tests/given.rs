//! What a conversation holds for a field, and how a reply stands to a question.

use super::*;
use crate::evidence::{Intent, intent};

fn attendees() -> Task {
    field(
        "attendees",
        json!({"type": "array", "items": {"format": "email"}}),
    )
}

fn date(name: &str) -> Task {
    field(name, json!({"format": "date"}))
}

#[test]
fn no_candidate_is_nothing() {
    for (task, dialogue) in [
        (attendees(), "Book a meeting."),
        (number("duration_min"), "Book a meeting."),
        (
            number("duration_min"),
            "Book a meeting with ann@x.io at 3pm for 4 people",
        ),
        (number("duration_min"), "A: How long? // U: asdf qwerty"),
        (
            text("timezone"),
            "Book a meeting with ann@x.io for 30 minutes.",
        ),
        (text("timezone"), "A: Which time zone? // U: asdf qwerty"),
        (date("new_date"), "Rebook order A-1182"),
        (
            date("new_date"),
            "S: Today is 2027-01-06. // U: Rebook order A-1182",
        ),
        (text("order_id"), "Rebook my order for January 15"),
    ] {
        assert_eq!(task.given(dialogue), Availability::Nothing, "{dialogue}");
    }
}

#[test]
fn one_clear_candidate_is_plain() {
    for (task, dialogue, expected) in [
        (text("order_id"), "Rebook order A-1182", json!("A-1182")),
        (
            text("order_number"),
            "Order #NVT-2024-0842",
            json!("NVT-2024-0842"),
        ),
        (
            date("new_date"),
            "Rebook order 1182 for 2027-01-15.",
            json!("2027-01-15"),
        ),
        (
            date("new_date"),
            "A: What date? // U: February 30, 2027",
            json!("2027-02-30"),
        ),
        (number("duration_min"), "0 minutes", json!(0)),
        (number("duration_min"), "Book half an hour", json!(30)),
        (number("duration_min"), "A: How long? // U: -5", json!(-5)),
        (
            attendees(),
            "Meet ann@x.io and bob@x.io",
            json!(["ann@x.io", "bob@x.io"]),
        ),
        (
            attendees(),
            "A: Who should attend? // U: bob@",
            json!(["bob@"]),
        ),
        (text("timezone"), "3pm Berlin time", Value::Null),
    ] {
        let given = task.given(dialogue);
        assert!(
            matches!(&given, Availability::Stated { value, .. } if value.clone().unwrap_or_default() == expected),
            "{dialogue}: {given:?}"
        );
    }
}

#[test]
fn doubt_is_maybe() {
    for (task, dialogue) in [
        (date("new_date"), "I ordered it on January 2"),
        (date("new_date"), "Rebook it for Monday or Tuesday"),
        (date("new_date"), "Rebook it for next week"),
        (date("new_date"), "Not on Monday"),
        (date("new_date"), "I: Rebook it as shown"),
        (date("new_date"), "เลื่อนเป็นพรุ่งนี้"),
        (attendees(), "My email is me@x.io. Book a meeting."),
        (
            attendees(),
            "Meet ann@x.io // C: book {} // T: done // U: Book another meeting",
        ),
        (
            attendees(),
            "Meet ann@x.io // A: How long? // U: never mind // U: Book a meeting",
        ),
        (text("order_id"), "Orders A-1182 and B-2040"),
    ] {
        assert_eq!(task.given(dialogue), Availability::Maybe, "{dialogue}");
    }
}

#[test]
fn intents() {
    for (expected, replies) in [
        (
            Intent::Agrees,
            "yes|Yes, please.|OK, go ahead!|That's correct, thanks|sounds good|Ja, bitte|sí|是的|はい|да|👍",
        ),
        (
            Intent::Declines,
            "no|No, Thursday|Nope.|don't|that's not right|nein|不是|wait",
        ),
        (
            Intent::Withdraws,
            "never mind|Oh, forget it.|Never mind, thanks|cancel|Never mind the meeting|Never mind. What are your prices?|算了",
        ),
        (
            Intent::Other,
            "yes, but on Friday|yes?|ok if it is free|Yes, and add Bob|yes no|thanks|not sure|is that right|Please correct that|correct it please|ok, is that right|just that one|si no|cancel order 12|Forget it, make it Friday|don worry|",
        ),
    ] {
        for reply in replies.split('|') {
            assert_eq!(intent(reply), expected, "{reply}");
        }
    }
}

#[test]
fn placeholders() {
    let stand_ins = json!([
        null,
        " ",
        [],
        "<user_email>",
        "N/A",
        "unknown",
        "TBD",
        "{{x}}",
        "YOUR_API_KEY",
        ["?"]
    ]);
    let values = json!([
        0,
        false,
        "A-1182",
        "Nan",
        "NA",
        "Your Song",
        "[1, 2]",
        ["a@x.io"]
    ]);
    for (all, expected) in [(stand_ins, true), (values, false)] {
        for value in all.as_array().unwrap() {
            let rule = text("order_id").find(&[], value).rule;
            assert_eq!(rule == Rule::Placeholder, expected, "{value}");
        }
    }
}

#[test]
fn another_arguments_value_is_not_offered_for_a_field_unless_it_is_labelled_so() {
    let ship = text("order_id").beside("warehouse_id", "WH-7");
    let given = |said| ship.inquire(&messages(said), &ship.others, |it| it.availability(0));
    assert_eq!(given("Ship my order from WH-7."), Availability::Maybe);
    assert!(matches!(
        given("Ship order WH-7."),
        Availability::Stated { .. }
    ));
}
