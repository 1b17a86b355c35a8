//! Other languages and attachments are no excuse for an invented value.

use super::*;

#[test]
fn russian_dates_times_and_numbers() {
    text("date").check(&[
        ("Перенесите мою доставку", "2027-01-15", Absent),
        ("Доставьте двадцать третьего марта", "2027-03-23", Found),
        ("Доставьте 15-го", "2027-01-15", Found),
        ("Доставьте через неделю", "2027-01-13", Found),
        (
            "S: Сегодня 2027-06-01. // Доставьте завтра",
            "2027-06-02",
            Found,
        ),
        ("Перенесіть на п'ятницю", "2027-01-08", Absent),
    ]);
    text("time").check(&[
        ("Разбуди в семь вечера", "19:00", Found),
        ("Разбуди в семь вечера", "07:00", Absent),
        ("Разбуди в половине восьмого", "07:30", Found),
    ]);
    number("amount").check(&[
        ("Верните две тысячи триста рублей", 2300, Found),
        ("Верните две тысячи триста рублей", 2000, Absent),
        ("Верните мне деньги", 1000, Absent),
    ]);
    number("duration_min").check(&[
        ("Встреча на полчаса", 30, Found),
        ("Встреча на полтора часа", 90, Found),
        ("开一个半小时的会", 90, Found),
        ("开一个半小时的会", 30, Absent),
    ]);
}

#[test]
fn attachments() {
    text("order_id").check(&[
        (
            "I: Here is my receipt // A: How can I help? // Where is it?",
            "W-88213",
            Undecided,
        ),
        (
            "I: It broke // A: What is your order number? // no idea",
            "W-88213",
            Undecided,
        ),
        (
            "I: It broke // A: What is your order number? // It's in the photo",
            "W-88213",
            Undecided,
        ),
        ("I: My order A-1182 came broken", "W-88213", Undecided),
        ("I: My lamp came broken", "ORD-12345", Undecided),
    ]);
    text("email").check(&[
        (
            "I: Write to the address on this card",
            "j.ito@kato.jp",
            Undecided,
        ),
        (
            "I: Write to the address on this card",
            "john@example.com",
            Undecided,
        ),
    ]);
}

#[test]
fn no_language_lets_a_date_through_that_stands_nowhere() {
    let day = "2027-05-12";
    text("date").check(&[
        ("A table for Anna", day, Absent),
        ("Reserve a cabin", day, Absent),
        ("I've a voucher", day, Absent),
        ("Ett bord för Anna", day, Absent),
    ]);
}
