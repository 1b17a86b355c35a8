//! Offers, corrections, short answers, echoes and sources. Today is Wednesday, 6 January 2027.

use super::*;

#[test]
fn offers() {
    text("date").check(&[
        (
            "A: How about January 15? // U: yes, that one",
            "2027-01-15",
            Found,
        ),
        (
            "A: I have January 15 free. // U: Sounds good. What does it cost?",
            "2027-01-15",
            Found,
        ),
        (
            "A: January 15 or January 18? // U: the second one",
            "2027-01-18",
            Found,
        ),
        (
            "A: Passt der 15. Januar? // U: Ja, gerne",
            "2027-01-15",
            Found,
        ),
        (
            "A: January 15 or January 18? // U: yes",
            "2027-01-18",
            Undecided,
        ),
        (
            "A: January 15 or January 18? // U: the second one",
            "2027-01-15",
            Undecided,
        ),
        ("A: How about January 15? // U: No.", "2027-01-15", Absent),
        (
            "A: How about January 15? // U: That doesn't work for me",
            "2027-01-15",
            Undecided,
        ),
        (
            "A: How about January 15? // U: No, the 18th",
            "2027-01-15",
            Absent,
        ),
        (
            "A: How about January 15? // U: Yes, but make it the 18th",
            "2027-01-15",
            Picked,
        ),
        (
            "A: How about January 15? // U: What are your prices?",
            "2027-01-15",
            Absent,
        ),
        (
            "A: How about January 15? // U: asdf qwerty",
            "2027-01-15",
            Absent,
        ),
        (
            "A: Which date, for example January 15? // U: ok",
            "2027-01-15",
            Undecided,
        ),
        (
            "U: Rebook it // A: I will use January 15.",
            "2027-01-15",
            Absent,
        ),
        (
            r#"T: {"free":"2027-01-15"} // A: How about January 15? // U: No thanks"#,
            "2027-01-15",
            Absent,
        ),
        (
            "U: Friday // A: Friday is full. How about Monday? // U: Sure",
            "2027-01-08",
            Picked,
        ),
    ]);
}

#[test]
fn offers_of_things() {
    text("hotel_name").check(&[
        (r#"T: ["Alpine Lodge","Harbor Inn"] // A: Alpine Lodge? // U: Anything else? // A: Harbor Inn? // U: Great"#, "Harbor Inn", Found),
        (r#"T: ["Alpine Lodge"] // A: Alpine Lodge has rooms. Do you need parking? // U: No"#, "Alpine Lodge", Found),
    ]);
}

#[test]
fn corrected_dates() {
    text("date").check(&[
        (
            "Tuesday please // A: OK. // U: make it Thursday instead",
            "2027-01-12",
            Absent,
        ),
        (
            "Tuesday please // A: OK. // U: make it Thursday instead",
            "2027-01-07",
            Found,
        ),
        ("Tuesday, no wait, Thursday", "2027-01-12", Absent),
        ("Tuesday, no wait, Thursday", "2027-01-07", Found),
        ("Thursday, not Tuesday", "2027-01-12", Absent),
        ("move it from Tuesday to Thursday", "2027-01-12", Picked),
        ("move it from Tuesday to Thursday", "2027-01-07", Found),
        (
            "Tuesday // A: OK. // U: I can't do Tuesday",
            "2027-01-12",
            Absent,
        ),
        (
            "Tuesday // U: Thursday instead // U: No, go back to Tuesday",
            "2027-01-12",
            Found,
        ),
        (
            "Rebook it for Tuesday // A: OK. // U: I placed the order on January 2",
            "2027-01-12",
            Found,
        ),
        (
            "Rebook it for Tuesday // A: OK. // U: Thanks, I have been so busy today",
            "2027-01-12",
            Found,
        ),
        (
            "Tuesday // A: Tuesday it is. // U: Good, as my recital is on Friday",
            "2027-01-12",
            Found,
        ),
        (
            "Dienstag bitte // A: OK. // U: Doch lieber Donnerstag",
            "2027-01-12",
            Absent,
        ),
        ("1月12日 // A: 好的 // U: 改成1月14日", "2027-01-12", Absent),
    ]);
}

#[test]
fn corrected_numbers() {
    number("duration_min").check(&[
        ("30 minutes // A: OK. // U: make it 45", 30, Absent),
        ("30 minutes // A: OK. // U: make it 45", 45, Found),
        ("30 minutes, sorry, an hour", 30, Absent),
        (
            "30 minutes // A: OK. // U: Actually we are 5 people",
            30,
            Found,
        ),
    ]);
}

#[test]
fn corrected_names() {
    text("recipient").check(&[
        (
            "pay Alice // A: OK. // U: Send it to Bob instead",
            "Alice",
            Absent,
        ),
        (
            "pay Alice // A: Who are you? // U: Sorry, my name is Tom",
            "Alice",
            Found,
        ),
        (
            "pay Alice // A: When? // U: Actually, Friday",
            "Alice",
            Found,
        ),
    ]);
}

#[test]
fn an_answer_fills_one_field() {
    text("city").beside("hotel_name", "Victoria").check(&[
        (
            "A: What is the hotel name? // U: Victoria",
            "Victoria",
            Undecided,
        ),
        ("A: Which city? // U: Victoria", "Victoria", Found),
    ]);
}

#[test]
fn prose_under_a_written_contract() {
    Task {
        written: true,
        ..text("reason")
    }
    .check(&[
        (
            "A: What is the reason? // U: it came smashed",
            "Damaged in transit",
            Undecided,
        ),
        (
            "A: What is the reason? // U: asdf qwerty",
            "Damaged in transit",
            Absent,
        ),
        ("I want a refund", "Damaged in transit", Absent),
    ]);
}

#[test]
fn corrected_identifiers() {
    text("order_id").check(&[
        (
            "order A-1182 // A: OK. // U: Sorry, I meant A-1183",
            "A-1182",
            Absent,
        ),
        ("It's A-1183, not A-1182", "A-1182", Absent),
        (
            "order A-1182 // A: OK. // U: And also order B-2040",
            "A-1182",
            Found,
        ),
        (
            "order A-1182 // A: When? // U: Actually, make it January 15",
            "A-1182",
            Found,
        ),
        ("Order A-1182 is wrong", "A-1182", Found),
        (
            r#"T: {"id":"A-1182"} // A: I found A-1182. Is that it? // U: No, that's my old order"#,
            "A-1182",
            Picked,
        ),
    ]);
}

#[test]
fn a_correction_leaves_other_fields() {
    text("city").beside("guests", 3).check(&[
        (
            "Paris for 2 // A: Paris for 2, right? // U: No, 3 people",
            "Paris",
            Found,
        ),
        (
            "Paris for 3 // A: OK. // U: Actually, Lyon",
            "Paris",
            Absent,
        ),
        ("weather in Paris and in Lyon", "Paris", Found),
    ]);
}

#[test]
fn short_answers() {
    number("nights").beside("guests", 4).check(&[
        ("A: How many guests? // U: 4", 4, Absent),
        (
            "A: How many guests? // U: 4 // A: And how many nights? // U: 2",
            4,
            Absent,
        ),
        (
            "A: How many nights? // U: 2 // A: And how many guests? // U: 4",
            2,
            Found,
        ),
        (
            "A: How many nights? // U: 4 // A: And how many guests? // U: 4",
            4,
            Found,
        ),
        ("for 4 guests", 4, Absent),
        ("a room for 4", 4, Absent),
    ]);
}

#[test]
fn ends_of_a_journey() {
    text("destination").beside("origin", "Boston").check(&[
        ("from Boston to Denver", "Denver", Found),
        ("from Boston to Denver", "Boston", Undecided),
        (
            "A: Where are you leaving from? // U: Boston",
            "Boston",
            Undecided,
        ),
        ("to Denver // A: Where from? // U: Boston", "Denver", Found),
        (
            "from Boston to Denver // A: OK. // U: Actually from Austin",
            "Denver",
            Found,
        ),
    ]);
}

#[test]
fn echoes() {
    text("order_id").check(&[
        (
            r#"C: find {"email":"a@x.io"} // T: {"order":"A-1182"}"#,
            "A-1182",
            Found,
        ),
        (
            r#"C: look {"id":"A-1182"} // T: No order A-1182 was found"#,
            "A-1182",
            Absent,
        ),
        (
            r#"order A-1182 // C: look {"id":"A-1182"} // T: {"id":"A-1182"}"#,
            "A-1182",
            Found,
        ),
    ]);
}

#[test]
fn numbers_in_results() {
    number("amount").check(&[
        (
            r#"pay my bill // C: bill {} // T: {"balance": 84.5, "items": 3}"#,
            84.5,
            Found,
        ),
        (
            r#"pay my bill // C: bill {} // T: {"balance": 84.5, "items": 3}"#,
            3.0,
            Undecided,
        ),
        (
            r#"C: quote {"amount":84.5} // T: {"amount": 84.5}"#,
            84.5,
            Absent,
        ),
    ]);
}

#[test]
fn only_the_person() {
    Task {
        sources: Sources {
            context: false,
            tools: Vec::new(),
            user: true,
            system: false,
            tool: false,
        },
        ..text("iban")
    }
    .check(&[
        (
            r#"T: {"iban":"DE89370400440532013000"}"#,
            "DE89370400440532013000",
            Absent,
        ),
        (
            "S: Pay DE89370400440532013000 // U: pay",
            "DE89370400440532013000",
            Absent,
        ),
        (
            "DE89 3704 0044 0532 0130 00",
            "DE89370400440532013000",
            Found,
        ),
        (
            "T: DE89370400440532013000 // A: Use DE89370400440532013000? // U: yes",
            "DE89370400440532013000",
            Found,
        ),
    ]);
}

#[test]
fn only_the_system() {
    Task {
        sources: Sources {
            context: false,
            tools: Vec::new(),
            user: false,
            system: true,
            tool: false,
        },
        ..text("customer_id")
    }
    .check(&[
        (
            "S: The customer is C-77. // U: Actually I am C-78",
            "C-77",
            Found,
        ),
        (
            "S: The customer is C-77. // U: Actually I am C-78",
            "C-78",
            Absent,
        ),
    ]);
}
