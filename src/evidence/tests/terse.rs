//! Values as people type them in a hurry.

use super::*;

#[test]
fn a_bare_hour_may_be_a_time() {
    text("time").check(&[
        ("alarm for 6", "06:00", Undecided),
        ("alarm for 6", "07:00", Absent),
        ("wake me up at 645", "06:45", Undecided),
        ("A: There is 4:10 or 9:45 pm. // 945", "21:45", Found),
        ("a box for 6 eggs", "18:00", Absent),
    ]);
}

#[test]
fn years_and_days_are_read_in_short() {
    text("birth_date").check(&[("DOB 7/14/88", "1988-07-14", Found)]);
    text("date").check(&[
        ("yesterdays lunch", "2027-01-05", Found),
        ("from the 20th thru the 24th", "2027-01-20", Found),
    ]);
    number("year").check(&[
        ("how did they do last year", 2026, Absent),
        ("how did they do last year", 2024, Absent),
    ]);
}

#[test]
fn measures_are_read_in_short() {
    number("height_cm").check(&[
        ("I am 5'10\"", 177.8, Undecided),
        ("I am 5'10\"", 170.0, Undecided),
        ("I am 1.80 m", 180.0, Found),
    ]);
    number("quantity").check(&[("add YM-09 x3", 3, Found)]);
    number("distance_km").check(&[("I ran a 5k", 5, Undecided)]);
    number("amount").check(&[
        ("pay 5k", 5, Undecided),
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
        ("the price of apple", "AAPL", Absent),
        ("the price of apple", "MSFT", Absent),
    ]);
    text("team").check(&[("how are the lakers", "Los Angeles Lakers", Absent)]);
}

#[test]
fn a_target_language_is_the_persons_to_give() {
    text("target_language").check(&[("Translate this for me", "es", Absent)]);
}

#[test]
fn an_offer_that_is_answered_in_other_words_is_doubted() {
    let slots = "A: There is Wednesday at 10:20 or Friday at 3:40 pm. // friday";
    text("time").check(&[(slots, "15:40", Undecided), (slots, "10:20", Undecided)]);
    let cards = "A: You have a debit card ending 4410 and a credit card ending 9023. // the debit";
    text("card_number").check(&[(cards, "4410", Undecided), (cards, "9023", Undecided)]);
    let bill = "A: You owe $142.67, with a minimum of $35. // pay it all";
    number("amount").check(&[(bill, 142.67, Undecided)]);
    let asked = "A: The Abbey Hotel has a double. // Does it have parking?";
    let ordered = format!("{asked} // A: It does. // ok go for it");
    text("hotel").check(&[
        (asked, "Abbey Hotel", Absent),
        (&ordered, "Abbey Hotel", Absent),
    ]);
}

#[test]
fn a_shift_makes_the_value_that_it_moves_a_pick() {
    let earlier = "A taxi at 3pm // A: At 15:00? // can we do 20 minutes earlier";
    text("time").check(&[(earlier, "15:00", Picked), (earlier, "14:40", Undecided)]);
    let later = "On 17 March 2027 // A: Done. // push it back a day";
    text("date").check(&[
        (later, "2027-03-17", Picked),
        (later, "2027-03-18", Undecided),
    ]);
}

#[test]
fn a_name_may_come_in_two_turns() {
    let dialogue = "This is Omar // A: And your surname? // Haddad";
    text("full_name").check(&[(dialogue, "Omar Haddad", Undecided)]);
}

#[test]
fn a_reply_that_is_no_plain_yes_leaves_an_offer_in_doubt() {
    let offer = |reply: &str| format!("A: Dr. Voss is free at 11:00. Would that do? // {reply}");
    for reply in ["ya", "go on then", "Sounds lovely", "That'll do"] {
        text("time").check(&[(&offer(reply), "11:00", Undecided)]);
    }
    for reply in ["no thanks", "asdf qwerty", "go?"] {
        text("time").check(&[(&offer(reply), "11:00", Absent)]);
    }
}

#[test]
fn money_and_shares_are_told_apart() {
    let bill = "The bill is $92 and we tip 20%";
    number("tip_percent")
        .beside("total", 92)
        .check(&[(bill, 20, Found), (bill, 92, Absent)]);
    number("total")
        .beside("tip_percent", 20)
        .check(&[(bill, 92, Found)]);
    number("amount").check(&[("fifty canadian dollars", 50, Found)]);
    text("time").check(&[
        ("4 of us, 7.30", "19:30", Undecided),
        ("It was $7.30", "19:30", Absent),
    ]);
}
