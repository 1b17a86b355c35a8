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
        "12 May 2027 is impossible",
        "12 May 2027 is too late",
    ] {
        text("date").check(&[(said, day, Absent)]);
        assert_eq!(text("date").given(said), Given::Maybe, "{said}");
    }
}
