//! Corrections as people make them in passing, each beside words that correct nothing.

use super::*;

#[test]
fn a_bare_hour_makes_a_time_that_was_read_back_a_pick() {
    let reply = |words| format!("At 2pm // A: 14:00 then. Shall I book? // {words}");
    text("time").check(&[
        (&reply("Sorry, make it 4"), "14:00", Picked),
        (&reply("Sorry, make it for 4"), "14:00", Found),
        (&reply("Sorry, make it 4 people"), "14:00", Found),
    ]);
}

#[test]
fn an_addition_replaces_nothing() {
    number("temperature").check(&[
        ("Heat to 23 // That is too warm, make it 20", 23, Picked),
        ("Heat to 23 // Actually the hall to 20 too", 23, Found),
    ]);
}

#[test]
fn a_cue_in_another_sentence_makes_a_pick() {
    let reply = |words| format!("On May 8 // A: Shall I book? // {words}");
    text("date").check(&[
        (
            &reply("Yes, but I had the wrong week. It's May 15."),
            "2027-05-08",
            Picked,
        ),
        (
            &reply("Yes, but I had the wrong name. I leave on May 15."),
            "2027-05-08",
            Found,
        ),
    ]);
}

#[test]
fn an_objection_with_another_address_replaces_the_one_that_was_read_back() {
    let reply = |words| format!("Send it to ann@x.io // A: To ann@x.io? // {words}");
    text("email").check(&[
        (
            &reply("Oh wait, she has left. Use bo@x.io"),
            "ann@x.io",
            Absent,
        ),
        (
            &reply("Yes, and I can be reached at bo@x.io"),
            "ann@x.io",
            Found,
        ),
    ]);
    let on_file =
        r#"A new card // C: find {} // T: {"address": "62 Elm Rd"} // A: Send it to 62 Elm Rd?"#;
    text("address").check(&[
        (
            &format!("{on_file} // No, we moved! 9 Mill Lane"),
            "62 Elm Rd",
            Picked,
        ),
        (&format!("{on_file} // No rush, yes"), "62 Elm Rd", Found),
    ]);
}

#[test]
fn a_part_of_a_place_does_not_replace_it() {
    text("destination").check(&[(
        "Take me to 418 Alder Street in Portland, no tolls",
        "418 Alder Street, Portland",
        Found,
    )]);
    text("city").check(&[(
        "In Austin // Actually it is at 215 Pine Street",
        "Austin",
        Found,
    )]);
}

#[test]
fn a_no_to_an_order_lapses_with_the_next_request() {
    let refused = r#"C: find {} // T: {"order_id": "W-51319"} // A: Cancel W-51319? // No"#;
    let next = format!("{refused} // C: note {{}} // T: ok // Send me its invoice");
    text("order_id").check(&[(refused, "W-51319", Absent), (&next, "W-51319", Found)]);
}

#[test]
fn a_second_number_makes_the_first_a_pick() {
    let then = |words| format!("He is on 07700 900461 // A: Saved. // {words}");
    text("phone").check(&[
        (
            &then("Sorry, I misread his writing, it is 07700 900467"),
            "07700900461",
            Picked,
        ),
        (
            &then("Sorry, I forgot that his wife is on 07811 123456"),
            "07700900461",
            Found,
        ),
    ]);
}

#[test]
fn a_sign_after_a_courtesy_can_say_no() {
    let dialogue =
        "Book order B-1109 // A: Shall I use B-1109? // Thanks, 👎 take B-1110 from the list";
    let found = text("order_id").find(&messages(dialogue), &"B-1109".into());
    assert_eq!(found.rule, Rule::Replaced);
}
