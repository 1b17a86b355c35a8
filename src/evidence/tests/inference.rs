//! What a property's name and schema say about it.

use super::*;
use crate::contract::infer::{Effect, Naming};
use crate::text::in_words;

fn property(described: &str) -> Property {
    let mut parts = described.splitn(4, ' ').skip(1);
    let mut next = || parts.next().unwrap_or("");
    let (name, kind, description) = (next(), next(), next());
    Property::new(name, json!({"type": kind, "description": description}))
}

/// Whether the first argument of a call such as `tool {"name": 1}` needs a source.
fn needs_a_source(call: &str) -> bool {
    let (tool, arguments) = call.split_once(' ').unwrap();
    let (mut task, value) = rules::task_of(arguments);
    task.name = tool.to_owned().leak();
    let arguments = serde_json::from_str(arguments).unwrap();
    !task
        .inquire(&[], &arguments, |inquiry| inquiry.findings(0, &value))
        .is_empty()
}

#[test]
fn a_tools_verbs_give_its_effect() {
    for (expected, names) in [
        (
            Some(Effect::Read),
            "get_order get_refund_status calendar_search_events listOpenIssues web_search check_stock",
        ),
        (
            Some(Effect::Action),
            "refund_order find_and_book get_or_create_user search_delete mark_as_read add_to_list",
        ),
        (
            None,
            "deposit_check check_in_passenger mailing_list PersonInfo frobnicate",
        ),
    ] {
        for name in names.split(' ') {
            assert_eq!(Effect::of_name(name), expected, "{name}");
        }
    }
}

#[test]
fn texts_code_paths_and_their_settings_are_the_agents_own() {
    for call in [
        r#"search {"query": "ann@x.io"}"#,
        r#"search {"top_k": 25}"#,
        r#"bash {"command": "ls"}"#,
        r#"bash {"timeout": 300, "command": "ls"}"#,
        r#"run_python {"code": "print(12345)"}"#,
        r#"read {"file_path": "a.py"}"#,
        r#"edit {"old_string": "x", "file_path": "a.py"}"#,
        r#"edit {"line_number": 9, "where": "/srv/a.py"}"#,
        r#"copy {"destination": "/srv/backup"}"#,
        r#"send_email {"subject": "Running late"}"#,
        r#"create_ticket {"title": "Broken lamp"}"#,
        r#"notify {"nachricht": "Ich komme heute leider etwas später."}"#,
    ] {
        assert!(!needs_a_source(call), "{call}");
    }
}

#[test]
fn a_fact_by_its_field_or_its_form_is_not() {
    for call in [
        r#"send_email {"to": "ann@x.io"}"#,
        r#"send_message {"message_id": "m1"}"#,
        r#"read_file {"file_id": "7"}"#,
        r#"play_movie {"title": "Alien"}"#,
        r#"apply_coupon {"code": "SPRING"}"#,
        r#"set_card {"limit": 5000}"#,
        r#"send_note {"note": "DE89370400440532013000"}"#,
        r#"send_file {"to": "ann@x.io", "path": "/srv/a.pdf"}"#,
        r#"run_job {"amount": 40, "command": "pay"}"#,
        r#"ship {"line1": "12 Alder Row, Headingley, Leeds, West Yorkshire, LS6 2AB"}"#,
        r#"get_weather {"location": "Oslo"}"#,
    ] {
        assert!(needs_a_source(call), "{call}");
    }
}

#[test]
fn a_constraint_takes_null_away() {
    let nullable = |schema| Property::new("day", schema).is_nullable();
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
