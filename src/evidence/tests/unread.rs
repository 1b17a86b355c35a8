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
        ("Перенесіть на п'ятницю", "2027-01-08", Undecided),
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
fn names_in_another_script() {
    text("city").check(&[
        ("今天天气怎么样", "Beijing", Absent),
        ("洛阳天气怎么样", "Luoyang", Undecided),
        ("Какая сегодня погода?", "Moscow", Absent),
        ("Погода в Нью-Йорке", "New York", Undecided),
    ]);
    text("full_name").check(&[
        ("添加联系人张伟", "Zhang Wei", Undecided),
        ("添加一个联系人", "John Smith", Absent),
        ("Добавь Ивана Петрова", "Ivan Petrov", Undecided),
        ("Добавь новый контакт", "Ivan Petrov", Absent),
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
            Absent,
        ),
        (
            "I: It broke // A: What is your order number? // It's in the photo",
            "W-88213",
            Undecided,
        ),
        ("I: My order A-1182 came broken", "W-88213", Absent),
        ("I: My lamp came broken", "ORD-12345", Absent),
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
            Absent,
        ),
    ]);
}

#[test]
fn a_short_english_message_is_not_taken_for_another_language() {
    let day = "2027-05-12";
    text("date").check(&[
        ("A table for Anna", day, Absent),
        ("Reserve a cabin", day, Absent),
        ("I've a voucher", day, Absent),
        ("Ett bord för Anna", day, Undecided),
    ]);
}
