//! Values that the person names only to leave them out.

use super::*;

#[test]
fn an_excepted_or_forbidden_identifier_is_absent() {
    let id = "R-4410";
    text("room_id").check(&[
        ("Book all the rooms except R-4410", id, Absent),
        ("Every room other than R-4410, please", id, Absent),
        ("Book any room but R-4410.", id, Absent),
        ("All of them apart from R-4410", id, Absent),
        ("Please do not book R-4410", id, Absent),
        (
            "Book R-4410. // A: Shall I? // No, never book R-4410",
            id,
            Absent,
        ),
        (
            "I looked at them all but R-4410 is the one I want",
            id,
            Found,
        ),
        ("If you do not book R-4410 I will be cross", id, Found),
        ("I do not see R-4410 in my list", id, Found),
        ("Book R-4410, any day except Monday", id, Found),
    ]);
}

#[test]
fn a_field_for_exceptions_takes_them() {
    text("excluded_room_id").check(&[("Book all the rooms except R-4410", "R-4410", Found)]);
}

#[test]
fn a_day_that_will_not_do_is_absent() {
    let day = "2027-05-12";
    for said in [
        "Any day but 12 May 2027",
        "Whenever, apart from 12 May 2027",
        "Please avoid 12 May 2027",
    ] {
        text("date").check(&[(said, day, Absent)]);
        assert_eq!(text("date").given(said), Availability::Maybe, "{said}");
    }
}

#[test]
fn an_exception_reaches_over_a_label_and_a_list() {
    let id = "R-4410";
    text("room_id").check(&[
        ("Book all except room R-4410.", id, Absent),
        ("Do not book room R-4410.", id, Absent),
        ("Book all except R-4409 and R-4410.", id, Absent),
        ("All except rooms R-4409, R-4410 and R-4411", id, Absent),
        ("Do not book R-4409 or R-4410.", id, Absent),
        ("Book R-4409 and don't book R-4410.", id, Absent),
        ("Book all of the quiet rooms but R-4410.", id, Absent),
        ("Apart from R-4410, book them all", id, Absent),
        ("Do not book R-4409, R-4410 is the one", id, Found),
        ("Don't book R-4409 and book R-4410.", id, Found),
    ]);
    text("date").check(&[(
        "Any day but 11 May 2027 or 12 May 2027",
        "2027-05-12",
        Picked,
    )]);
}

#[test]
fn an_exception_to_a_denial_or_to_a_state_is_what_is_wanted() {
    let id = "R-4410";
    text("room_id").check(&[
        ("Don't book anything other than R-4410.", id, Found),
        ("Book nothing except R-4410.", id, Found),
        ("All rooms are taken except R-4410. Book it.", id, Found),
        ("I have done everything apart from R-4410", id, Found),
        ("R-4410 is too small.", id, Picked),
        ("I do not want R-4410 any more", id, Found),
    ]);
    let day = "2027-05-12";
    text("date").check(&[
        ("I can't do any day other than 12 May 2027", day, Found),
        ("I'm busy every day except 12 May 2027", day, Found),
        ("I'm free every day except 12 May 2027", day, Picked),
    ]);
    number("amount").check(&[("Set aside $300", 300, Found)]);
}

#[test]
fn a_place_is_avoided_only_by_an_order() {
    text("city").check(&[
        ("Avoid Porto and go to Lisbon", "Porto", Absent),
        ("Should I avoid Porto today?", "Porto", Absent),
    ]);
}

#[test]
fn how_things_stood_is_no_value_for_the_only_field_of_its_kind() {
    number("replicas").check(&[
        ("Scale it from 3 to 6.", 3, Picked),
        ("Scale it from 3 to 6.", 6, Found),
        ("It used to be 3, put that back", 3, Found),
    ]);
    number("previous_size").check(&[("Scale it from 3 to 6.", 3, Found)]);
    number("a")
        .beside("b", 6)
        .check(&[("How big is an increase from 3 to 6?", 3, Found)]);
}

#[test]
fn another_value_in_answer_to_a_read_back_replaces_it() {
    number("amount").check(&[
        ("Send 400 // A: Shall I send 400? // Send 450.", 400, Absent),
        ("Send 400 // A: Shall I send 400? // Send 450.", 450, Found),
        ("Set it to 22. // A: Done. // Lower it to 20.", 22, Picked),
    ]);
    let sam = "sam@birch.com";
    text("email").check(&[
        (
            "Mail sam@birch.com // A: To sam@birch.com? // Use ap@birch.com.",
            sam,
            Picked,
        ),
        (
            "Mail sam@birch.com // A: To sam@birch.com? // Send it to ap@birch.com.",
            sam,
            Picked,
        ),
        (
            "Mail sam@birch.com // A: To sam@birch.com? // Yes, mine is ap@birch.com.",
            sam,
            Found,
        ),
        (
            "Mail sam@birch.com // A: Who shall sam@birch.com reply to? // ap@birch.com",
            sam,
            Found,
        ),
    ]);
}

#[test]
fn turning_down_one_of_two_offers_leaves_the_other_likely() {
    let dialogue = "A table please // A: I have 19:00 or 21:00. // Not 21:00, the other one.";
    text("time").check(&[(dialogue, "19:00", Undecided), (dialogue, "21:00", Absent)]);
}

#[test]
fn an_exception_outlasts_a_result_that_lists_the_value() {
    let listed = |wish: &str| format!(r#"{wish} // C: list {{}} // T: ["R-4409", "R-4410"]"#);
    let then = |more: &str| listed(&format!("Book all except R-4410 // A: Sure. // {more}"));
    text("room_id").check(&[
        (&listed("Book all except R-4410"), "R-4410", Absent),
        (&listed("Book all except R-4410"), "R-4409", Found),
        (&listed("Do not book R-4410"), "R-4410", Absent),
        (&then("Go ahead"), "R-4410", Absent),
    ]);
}

#[test]
fn a_reminder_is_no_refusal() {
    text("email").check(&[("Don't forget to invite kai@zed.dev", "kai@zed.dev", Found)]);
    text("room_id").check(&[("Don't book R-4410 yet", "R-4410", Absent)]);
}

#[test]
fn a_value_beside_the_first_replaces_nothing() {
    text("email").check(&[(
        "Mail al@x.io // A: Send it to al@x.io? // cc bo@x.io",
        "al@x.io",
        Found,
    )]);
    text("room_id").check(&[
        (
            "Book R-4410 // A: Book R-4410? // It is next to R-4409",
            "R-4410",
            Found,
        ),
        (
            "Book R-4410 // A: Any other rooms? // R-4409",
            "R-4410",
            Found,
        ),
    ]);
    number("amount").check(&[(
        "Pay $50 // A: From which account? // Charge it to 4471",
        50,
        Found,
    )]);
    number("party_size").check(&[("For 4 // A: A table for 4? // 2 adults 2 kids", 4, Absent)]);
}

#[test]
fn a_value_that_failed_gives_way_to_the_next() {
    text("email").check(&[(
        "a@x.io // A: No account has a@x.io. // try b@y.io",
        "a@x.io",
        Picked,
    )]);
    text("time").check(&[
        (
            "At 8 pm // A: 8 pm is full. There is 6:15 or 9:30. // the later one",
            "20:00",
            Picked,
        ),
        (
            "At 10 am // A: Lee is busy at 10. How about 11:30? // sure",
            "10:00",
            Picked,
        ),
    ]);
}
