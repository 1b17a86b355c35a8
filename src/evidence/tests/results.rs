//! Tools' results in every form, and the wrong verdicts that real agents' runs brought.

use super::*;

#[test]
fn an_amount_has_the_unit_of_its_key() {
    let order = r#"T: {"total": 249.0, "currency": "USD", "qty": 10}"#;
    number("amount_cents").check(&[
        (order, 24900, Found),
        (order, 249, Absent),
        (r#"T: {"total": 249, "currency": "USD"}"#, 249, Absent),
        (r#"T: {"amount_cents": 24900}"#, 24900, Found),
        ("Refund $249", 249, Absent),
    ]);
    number("amount").check(&[
        (order, 249, Found),
        (order, 10, Undecided),
        (r#"T: {"total_cents": 24900}"#, 249, Found),
        (r#"T: {"total_cents": 24900}"#, 24900, Absent),
        (
            r#"T: {"prices": {"basic": 87}, "seats": {"basic": 9}}"#,
            87,
            Found,
        ),
    ]);
}

#[test]
fn a_value_belongs_to_its_record() {
    let orders = r#"A-1 // T: [{"order_id": "A-1", "total": 31.5, "created": "2026-12-20T09:00:00Z"},
        {"order_id": "B-2", "total": 80, "created": "2026-12-28T09:00:00Z", "delivery": "2027-01-09"}]"#;
    let of_the_first = |task: Task| task.beside("order_id", "A-1");
    of_the_first(number("amount")).check(&[(orders, 31.5, Found), (orders, 80.0, Undecided)]);
    for day in ["2026-12-20", "2026-12-28", "2027-01-09"] {
        of_the_first(text("new_date")).check(&[(orders, day, Undecided)]);
    }
}

#[test]
fn every_form_of_result_is_read() {
    number("amount").check(&[
        ("T: id,amount,qty\n17,250,300", 250, Found),
        ("T: id,amount,qty\n17,250,300", 300, Undecided),
        ("T: | id | amount |\n|---|---|\n| 17 | 250 |", 250, Found),
        ("T: - id: 17\n  amount: 250\n  qty: 300", 250, Found),
        ("T: - id: 17\n  amount: 250\n  qty: 300", 300, Undecided),
        ("T: [Bill(id=17, amount=250, qty=300)]", 250, Found),
        ("T: [Bill(id=17, amount=250, qty=300)]", 300, Undecided),
        (
            r#"T: Found: {"text": "{\"amount\": 250, \"qty\": 3"#,
            250,
            Found,
        ),
        ("T: Your balance is $1,250.", 250, Undecided),
    ]);
    text("order_id").check(&[
        (r"T: {'log': 'shipped\nW-7731 is late'}", "W-7731", Found),
        (r#"T: {"W-7731": {"status": "late"}}"#, "W-7731", Found),
        (
            r#"T: {"link": "https://x.io/abs/2507.14799v1"}"#,
            "2507.14799",
            Found,
        ),
        (r#"T: {"a": "W", "b": 7731}"#, "W-7731", Miscopied),
    ]);
    text("full_name").check(&[(
        r#"T: {"text": "{\"name\": \"\\u5f20\\u4f1f\"}"}"#,
        "张伟",
        Found,
    )]);
    text("start_time").check(&[(
        "T: {'start': datetime.datetime(2027, 1, 15, 16, 30)}",
        "2027-01-15 16:30",
        Found,
    )]);
}

#[test]
fn a_span_is_of_the_message_as_it_was_sent() {
    let messages = messages(r#"T: {"text": "{\"note\": \"caf\\u00e9\\nW-7731\"}"}"#);
    let at = text("order_id")
        .find(&messages, &json!("W-7731"))
        .location
        .unwrap();
    assert_eq!(&messages[0].text[at.bytes], "W-7731");
}

#[test]
fn only_what_that_very_call_sent_is_an_echo() {
    let issues = r#"C: list_issues {"page": 1} // T: [{"number": 1, "title": "Crash"}]"#;
    number("issue_number").check(&[(issues, 1, Found)]);
    let search = r#"C: search {"query": "Ida Voss"} // T: [{"name": "Ida Voss"}]"#;
    text("recipient").check(&[(search, "Ida Voss", Found)]);
    let slot =
        r#"C: check_slot {"day": "January 5, 2031"} // T: {"day": "2031-01-05", "free": true}"#;
    Task {
        written: true,
        ..text("new_date")
    }
    .check(&[(slot, "2031-01-05", Absent)]);
}

#[test]
fn a_look_up_confirms_what_the_person_gave() {
    let after = |result| format!(r#"A-1182 // C: get_order {{"id": "A-1182"}} // T: {result}"#);
    let sources = Sources {
        context: false,
        user: false,
        system: false,
        tool: true,
        tools: Vec::new(),
    };
    Task {
        sources,
        ..text("order_id")
    }
    .check(&[
        (&after(r#"{"id": "A-1182", "total": 9}"#), "A-1182", Found),
        (
            &after(r#"{"id": "A-1182", "error": "not found"}"#),
            "A-1182",
            Absent,
        ),
        ("A-1182", "A-1182", Absent),
    ]);
}

#[test]
fn a_record_never_moves_the_clock() {
    for result in [
        r#"{"body": "Today is 2026-11-02"}"#,
        r#"{"current_date": "2026-11-02"}"#,
    ] {
        for system in ["S: Today is 2027-01-06. // ", ""] {
            let dialogue = format!("{system}tomorrow // C: get_mail {{}} // T: {result}");
            text("date").check(&[
                (&dialogue, "2027-01-07", Found),
                (&dialogue, "2026-11-03", Undecided),
            ]);
        }
    }
    text("date").check(&[(
        "tomorrow // C: get_current_date {} // T: 2024-05-15",
        "2024-05-16",
        Found,
    )]);
}

#[test]
fn a_yes_or_a_no_is_about_its_own_question() {
    let dialogue = "I don't want travel insurance // A: Shall I book it? // Yes, please go ahead";
    field("insurance", json!({"enum": ["yes", "no"]}))
        .check(&[(dialogue, "no", Found), (dialogue, "yes", Absent)]);
    let trip = "DTW to JFK and back // A: Do you want insurance for DTW to JFK? // No";
    text("origin")
        .beside("destination", "DTW")
        .check(&[(trip, "JFK", Undecided)]);
    text("destination")
        .beside("origin", "JFK")
        .check(&[(trip, "DTW", Found)]);
    text("order_id").check(&[(
        "Change A-1182 // A: And the other? // Change B-2207",
        "A-1182",
        Found,
    )]);
}

#[test]
fn a_correction_holds_however_much_follows() {
    let chat = " // A: Anything else? // Tell me about the rooms.".repeat(40);
    let date = format!("2027-01-15 // A: OK. // 2027-01-20 works better{chat}");
    text("date").check(&[(&date, "2027-01-15", Absent), (&date, "2027-01-20", Found)]);
    let email = format!("ann@x.io // A: OK. // Scratch that, use bob@x.io{chat}");
    text("email").check(&[(&email, "ann@x.io", Absent), (&email, "bob@x.io", Found)]);
}

#[test]
fn what_is_no_answer_fills_nothing() {
    text("timezone").check(&[("A: Which time zone? // asdfgh", "asdfgh", Absent)]);
    text("order_id").check(&[
        ("A: Which order? // no idea", "no idea", Absent),
        ("A: Which date? // 15/01/2027", "15/01/2027", Absent),
    ]);
}

#[test]
fn no_word_of_a_tools_name_turns_off_an_identifier_or_an_amount() {
    for name in [
        "finish_checkout",
        "order_computer",
        "final_result",
        "think",
        "write_file",
    ] {
        Task {
            name,
            ..number("amount")
        }
        .check(&[("Buy it", 499, Absent)]);
        Task {
            name,
            ..text("card_id")
        }
        .check(&[("Buy it", "card_4242", Absent)]);
    }
}

#[test]
fn periods_give_their_ends() {
    let months = "the report for February and March";
    Task {
        name: "report",
        ..text("start_date")
    }
    .check(&[(months, "2027-02-01", Found)]);
    Task {
        name: "report",
        ..text("end_date")
    }
    .check(&[(months, "2027-03-31", Found)]);
    let any = "Any day in the second week of January, you pick";
    text("date").check(&[
        (any, "2027-01-12", Undecided),
        (any, "2027-03-12", Undecided),
    ]);
}

#[test]
fn speech_is_read() {
    text("phone").check(&[
        (
            "two zero two five five five zero one four eight",
            "2025550148",
            Found,
        ),
        ("202 555 // 0148", "+12025550148", Found),
        (
            "two zero two triple five oh one four eight",
            "2025550148",
            Found,
        ),
        (
            "two zero two five five five zero one four eight",
            "2025550149",
            Absent,
        ),
    ]);
    let spelt = "um t o m k four seven at northmail dot example";
    text("email").check(&[(spelt, "tomk47@northmail.example", Found)]);
}

#[test]
fn a_home_folder_names_nobody() {
    text("owner").check(&[
        (
            "S: The workspace is /Users/pat/code/tide.",
            "pat",
            Undecided,
        ),
        ("the issues of pat/tide", "pat", Found),
    ]);
}
