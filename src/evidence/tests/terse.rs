//! Values as people type them in a hurry.

use super::*;

#[test]
fn a_bare_hour_may_be_a_time_unless_another_field_takes_it() {
    text("time").check(&[
        ("alarm for 6", "06:00", Undecided),
        ("alarm for 6", "07:00", Absent),
        ("wake me up at 645", "06:45", Undecided),
        ("A: There is 4:10 or 9:45 pm. // 945", "21:45", Undecided),
        ("a box for 6 eggs", "18:00", Absent),
    ]);
    let beside_a_count = text("time").beside("party_size", 6);
    beside_a_count.check(&[("a table for 6", "18:00", Absent)]);
}

#[test]
fn years_and_days_are_read_in_short() {
    text("birth_date").check(&[("DOB 7/14/88", "1988-07-14", Found)]);
    text("date").check(&[
        ("yesterdays lunch", "2027-01-05", Found),
        ("from the 20th thru the 24th", "2027-01-20", Found),
    ]);
    number("season").check(&[
        ("how did they do last year", 2026, Undecided),
        ("how did they do last year", 2024, Absent),
        ("the '18 final", 2018, Undecided),
    ]);
}

#[test]
fn measures_are_read_in_short() {
    number("height_cm").check(&[
        ("I am 5'10\"", 177.8, Undecided),
        ("I am 5'10\"", 170.0, Absent),
        ("I am 1.80 m", 180.0, Found),
    ]);
    number("quantity").check(&[("add YM-09 x3", 3, Found)]);
    number("distance_km").check(&[("I ran a 5k", 5, Undecided)]);
    number("amount").check(&[
        ("pay 5k", 5, Absent),
        ("bill 12 hours at $150/hr", 1800, Undecided),
    ]);
}

#[test]
fn names_and_versions_are_read_in_short() {
    text("version").check(&[
        ("Deploy v2.14.1", "2.14.1", Found),
        ("Deploy 2.14.1", "v2.14.1", Found),
        ("Deploy v2.14.1", "2.14.2", Absent),
    ]);
    text("ticker").check(&[
        ("the price of apple", "AAPL", Undecided),
        ("the price of apple", "MSFT", Absent),
    ]);
    text("team").check(&[("how are the lakers", "Los Angeles Lakers", Undecided)]);
}

#[test]
fn a_target_language_is_the_persons_to_give() {
    text("target_language").check(&[
        ("Translate this for me", "es", Absent),
        ("Translate this for me", "en", Undecided),
    ]);
}
