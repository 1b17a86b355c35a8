//! Numbers, amounts, lengths of time and phone numbers.

use super::*;

#[test]
fn amounts() {
    number("amount").check(&[
        ("Send $1,200.50 to Ann", 1200.5, Found),
        ("Send twelve hundred dollars", 1200.0, Found),
        ("Pay two hundred and fifty bucks", 250.0, Found),
        ("Transfer 1.5k", 1500.0, Found),
        ("Wire $2.5 million", 2500000.0, Found),
        ("It costs a thousand euros", 1000.0, Found),
        ("Send USD20", 20.0, Found),
        ("Send CHF 1'200", 1200.0, Found),
        ("Pay ₹1,00,000", 100000.0, Found),
        ("Send 50 cents", 0.5, Found),
        ("Send 0 dollars", 0.0, Found),
        ("Bitte überweise 1.234,56 € an mich", 1234.56, Found),
        ("Send 12,50 €", 12.5, Found),
        ("Je veux envoyer 1 500 euros", 1500.0, Found),
        ("Quiero enviar treinta y cinco euros", 35.0, Found),
        ("请转账三百五十元", 350.0, Found),
        ("1万円を送って", 10000.0, Found),
        ("أرسل ٢٥٠", 250.0, Found),
        ("Send 1300", 30.0, Undecided),
        ("Send $1,300", 300.0, Absent),
        ("Send $1,500", 1.5, Absent),
        ("Send $12.50", 12.0, Absent),
        ("Send $120", 121.0, Absent),
        ("Send 12,50 €", 1250.0, Absent),
        ("Send it on March 30 at 10:30", 30.0, Absent),
        ("Pay for order A-30", 30.0, Absent),
        ("Pay for 30 people", 30.0, Absent),
        ("Split $90 three ways, so per person", 30.0, Undecided),
        ("Tip 20% of $80", 16.0, Undecided),
    ]);
}

#[test]
fn cents() {
    number("amount_cents").check(&[
        ("Refund $12.50", 1250, Found),
        ("Refund $12.50", 12, Absent),
    ]);
}

#[test]
fn durations() {
    number("duration_min").check(&[
        ("for half an hour", 30, Found),
        ("an hour and a half", 90, Found),
        ("1.5 hours", 90, Found),
        ("two and a half hours", 150, Found),
        ("a quarter of an hour", 15, Found),
        ("three quarters of an hour", 45, Found),
        ("1 hour 15 minutes", 75, Found),
        ("block 1h30", 90, Found),
        ("a 45-minute call", 45, Found),
        ("forty-five mins", 45, Found),
        ("30m please", 30, Found),
        ("0 minutes", 0, Found),
        ("eine halbe Stunde bitte", 30, Found),
        ("开会半小时", 30, Found),
        ("会議は30分です", 30, Found),
        ("A: How long? // U: 45", 45, Found),
        ("A: How long? // U: dreißig", 30, Found),
        ("for 2 hours", 2, Absent),
        ("half an hour", 60, Absent),
        ("an hour and a half", 60, Absent),
        ("Book for 30 people", 30, Absent),
        ("Book room 30", 30, Absent),
        ("Meet at 10:30", 30, Absent),
        ("A: How long? // U: asdf qwerty", 30, Absent),
        ("from 2pm to 3:30pm", 90, Absent),
    ]);
}

#[test]
fn nights() {
    number("nights").check(&[
        ("for a week", 7, Found),
        ("three nights", 3, Found),
        ("from March 3 to March 7", 4, Absent),
        ("from March 3 to March 7", 9, Absent),
        ("a 4 star hotel", 4, Absent),
        ("2 rooms please", 2, Absent),
    ]);
}

#[test]
fn people() {
    number("party_size").check(&[
        ("a table for two", 2, Found),
        ("a party of six", 6, Found),
        ("there are 4 of us", 4, Found),
        ("just me", 1, Undecided),
        ("my wife and I", 2, Absent),
        ("me and 3 friends", 4, Undecided),
        ("a table at 7", 7, Absent),
        ("I like that one", 1, Undecided),
        ("a table at 12 Oak Street", 12, Absent),
    ]);
}

#[test]
fn a_count_of_none() {
    number("children").check(&[
        ("2 adults and no children", 0, Found),
        ("2 adults", 0, Undecided),
    ]);
}

#[test]
fn signs() {
    number("temperature").check(&[
        ("set it to -5", -5, Found),
        ("minus five degrees", -5, Found),
        ("set it to 25", 5, Undecided),
    ]);
}

#[test]
fn written_lengths() {
    text("duration").check(&[
        ("for 90 minutes", "PT1H30M", Found),
        ("for 90 minutes", "01:30", Found),
        ("for five minutes", "5 minutes", Found),
        ("for five minutes", "50 minutes", Absent),
    ]);
}

#[test]
fn phones() {
    text("phone").check(&[
        ("call (415) 555-0123", "+14155550123", Found),
        ("call +1 415.555.0123", "4155550123", Found),
        ("ruf 030 1234567 an", "+49301234567", Found),
        ("call +44 (0)20 7946 0958", "+442079460958", Found),
        ("call (415) 555-0123", "+14155550124", Miscopied),
        ("call +44 20 7946 0958", "+332079460958", Miscopied),
        ("call me", "+14155550123", Absent),
    ]);
}

#[test]
fn a_unit_symbol_may_touch_its_number() {
    number("size").check(&[
        ("Refill it at 40mg.", 40.0, Found),
        ("A 2.5kW heater", 2.5, Found),
        ("Log 150g", 150.0, Found),
        ("Seat 14A", 14.0, Absent),
        ("Commit 7f3e", 7.0, Absent),
        ("Refill it at 140mg.", 40.0, Undecided),
    ]);
}

#[test]
fn people_are_counted_beside_a_part_of_the_day() {
    number("party_size").check(&[
        ("A table for 4 tonight at 21:30", 4, Found),
        ("A table for two this evening", 2, Found),
        ("A table at 4 tonight", 4, Absent),
        ("A table for 4 pm", 4, Absent),
    ]);
}
