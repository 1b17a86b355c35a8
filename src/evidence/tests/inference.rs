//! What a property's name and schema say about it.

use super::*;
use crate::contract::infer::{Naming, Stake};
use crate::text::in_words;

fn property(described: &str) -> Property {
    let mut parts = described.splitn(4, ' ');
    let mut next = || parts.next().unwrap_or("");
    let (tool, name, kind, description) = (next(), next(), next(), next());
    Property::new(
        tool,
        "",
        name,
        json!({"type": kind, "description": description}),
    )
}

#[test]
fn what_the_model_writes_is_composed() {
    for described in [
        "search query string",
        "search top_k integer",
        "bash command string",
        "bash timeout integer",
        "run_python code string",
        "read file_path string",
        "edit old_string string",
        "copy destination string The directory to copy to",
        "send_email subject string",
        "send_email body string",
        "create_ticket title string",
        "transfer_to_human summary string",
        "refund reason string",
        "todo_write todos array",
    ] {
        assert_eq!(property(described).stake, Stake::Own, "{described}");
    }
}

#[test]
fn facts_are_not() {
    for described in [
        "send_email to string",
        "send_message message_id string",
        "read_file file_id string",
        "play_movie title string",
        "apply_coupon code string The discount code",
        "set_card limit number The credit limit",
        "book_flight destination string",
        "pay amount number",
        "search_flights date string",
        "file_claim policy_holder string",
        "send_file recipient string",
        "get_weather location string The location to search for",
    ] {
        assert_ne!(property(described).stake, Stake::Own, "{described}");
    }
}

#[test]
fn a_constraint_takes_null_away() {
    let nullable = |schema| Property::new("book", "", "day", schema).is_nullable();
    assert!(nullable(json!({"type": ["string", "null"]})));
    assert!(nullable(
        json!({"anyOf": [{"type": "string"}, {"type": "null"}]})
    ));
    assert!(!nullable(
        json!({"allOf": [{"type": "string"}, {"type": ["string", "null"]}]})
    ));
}

#[test]
fn questions_name_fields() {
    for (described, question, expected) in [
        (
            "rebook order_id string",
            "What is your order number?",
            Naming::Named,
        ),
        ("rebook order_id string", "Which order?", Naming::Hinted),
        (
            "rebook order_id string",
            "What is your phone number?",
            Naming::No,
        ),
        ("rebook new_date string", "When?", Naming::Hinted),
        (
            "meet duration_min integer",
            "How long should it be?",
            Naming::Hinted,
        ),
        ("meet attendees array", "Who should come?", Naming::Hinted),
        ("meet timezone string", "Which time zone?", Naming::Named),
        ("meet preferred_time string", "Which time zone?", Naming::No),
        (
            "ship address string",
            "What is your email address?",
            Naming::No,
        ),
    ] {
        assert_eq!(
            property(described).named_in(question),
            expected,
            "{question}"
        );
    }
}

#[test]
fn names_in_words() {
    for (name, words) in [
        ("new_date", "new date"),
        ("newDate", "new date"),
        ("userIDs", "user ids"),
        ("HTTPServer", "http server"),
    ] {
        assert_eq!(in_words(name), words);
    }
}
