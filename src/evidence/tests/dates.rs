//! Dates, times and time zones. Today is Wednesday, 6 January 2027.

use super::*;

#[test]
fn written_dates() {
    text("date").check(&[
        ("for 2027-01-15.", "2027-01-15", Found),
        ("on January 15th, 2027", "2027-01-15", Found),
        ("on 15 Jan", "2027-01-15", Found),
        ("the fifteenth of January", "2027-01-15", Found),
        ("March twenty-first", "2027-03-21", Found),
        ("on 1/15/27", "2027-01-15", Found),
        ("am 15.01.2027", "2027-01-15", Found),
        ("am 15. März bitte", "2027-03-15", Found),
        ("le 1er février", "2027-02-01", Found),
        ("el 15 de enero de 2027", "2027-01-15", Found),
        ("改到2027年1月15日", "2027-01-15", Found),
        ("一月十五号", "2027-01-15", Found),
        ("２０２７年１月１５日にお願いします", "2027-01-15", Found),
        ("1월 15일", "2027-01-15", Found),
        ("на 15 января", "2027-01-15", Found),
        ("on 03/04/2027", "2027-03-04", Found),
        ("on 03/04/2027", "2027-04-03", Found),
        ("May 15th, 2027", "05/15/2027", Found),
        ("March 3-5", "2027-03-05", Found),
        ("on January 2", "2028-01-02", Found),
        ("on 2027-02-30", "2027-02-30", Found),
        ("am 03.04.2027", "2027-03-04", Absent),
        ("on January 15, 2027", "2028-01-15", Absent),
        ("on January 15", "2027-01-05", Absent),
        ("Rebook order 15", "2027-01-15", Absent),
        ("Bitte buche meine Bestellung um", "2027-01-15", Absent),
        ("请改签我的订单", "2027-01-15", Absent),
        ("on January 15", "2024-01-15", Absent),
    ]);
}

#[test]
fn a_year_that_nobody_said() {
    text("date").check(&[
        ("on April 3", "2028-04-03", Absent),
        ("S: Today is 2026-12-20. // January 5", "2027-01-05", Found),
        (
            "S: Today is 2026-12-20. // January 5",
            "2026-01-05",
            Undecided,
        ),
        ("April 3 next year", "2028-04-03", Found),
        ("April 3 next year", "2027-04-03", Undecided),
        (
            "My trip is in 2029. Make it April 3.",
            "2029-04-03",
            Undecided,
        ),
    ]);
}

#[test]
fn relative_dates() {
    text("date").check(&[
        ("tomorrow", "2027-01-07", Found),
        ("the day after tomorrow", "2027-01-08", Found),
        ("next Friday", "2027-01-08", Found),
        ("next Friday", "2027-01-15", Found),
        ("next Friday", "next Friday", Found),
        ("Friday next week", "2027-01-15", Found),
        ("on Monday", "2027-01-11", Found),
        ("last Monday", "2027-01-04", Found),
        ("the 8th", "2027-01-08", Found),
        ("the 2nd", "2027-02-02", Found),
        ("the 8th of next month", "2027-02-08", Found),
        ("in two weeks", "2027-01-20", Found),
        ("3 days ago", "2027-01-03", Found),
        ("a week from today", "2027-01-13", Found),
        ("end of the month", "2027-01-31", Found),
        ("übermorgen", "2027-01-08", Found),
        ("明天", "2027-01-07", Found),
        ("下周五", "2027-01-15", Found),
        ("A: Which day? // U: 15", "2027-01-15", Found),
        (
            "S: Today is Monday, 2024-05-13. // U: tomorrow",
            "2024-05-14",
            Found,
        ),
        (
            "S: Current date: May 13, 2024 // U: on Friday",
            "2024-05-17",
            Found,
        ),
        (
            "S: Today is 2024-05-13. // U: tomorrow",
            "2027-01-07",
            Absent,
        ),
        (
            "S: Today is 2024-05-13. // U: on June 1",
            "2023-06-01",
            Absent,
        ),
        ("tomorrow", "2027-01-08", Absent),
        ("the day after tomorrow", "2027-01-07", Absent),
        ("next Friday", "2027-01-22", Absent),
        ("next Friday", "2027-01-14", Absent),
        ("sometime next week", "2027-01-12", Undecided),
        ("on the 8th floor", "2027-01-08", Absent),
        ("the first Monday of February", "2027-02-01", Undecided),
        ("blorp zibble wug fnord", "2027-01-11", Absent),
        ("this weekend", "2027-01-09", Undecided),
    ]);
}

#[test]
fn tomorrow_depends_on_the_zone() {
    Task {
        now: "2027-01-06T23:30:00Z",
        ..text("date")
    }
    .check(&[
        ("tomorrow", "2027-01-07", Found),
        ("tomorrow", "2027-01-08", Found),
        ("tomorrow", "2027-01-09", Absent),
    ]);
}

#[test]
fn todays_date_is_nobodys_choice() {
    Task {
        written: true,
        ..text("new_date")
    }
    .check(&[
        (
            "S: Today is 2027-01-06. // U: Rebook my order",
            "2027-01-06",
            Absent,
        ),
        (
            "S: Today is 2027-01-06. // U: Rebook it for today",
            "2027-01-06",
            Found,
        ),
    ]);
}

#[test]
fn the_end_of_a_stay() {
    text("check_out_date")
        .beside("check_in_date", "2027-03-03")
        .check(&[
            ("from March 3 to March 7", "2027-03-07", Found),
            ("March 3 for four nights", "2027-03-07", Undecided),
            ("from March 3 until the 7th", "2027-03-07", Undecided),
            ("checking in on March 3", "2027-03-03", Picked),
            ("March 3 for four nights", "2027-03-12", Undecided),
        ]);
}

#[test]
fn times() {
    text("time").check(&[
        ("quarter past 5 in the evening", "17:15", Found),
        ("quarter to six pm", "17:45", Found),
        ("half past nine in the morning", "09:30", Found),
        ("ten to six", "17:50", Found),
        ("at five thirty", "17:30", Found),
        ("5:30 p.m.", "17:30:00", Found),
        ("17:30", "5:30 PM", Found),
        ("at noon", "12:00", Found),
        ("12am", "00:00", Found),
        ("at 7 tonight", "19:00", Found),
        ("3-5pm", "15:00", Found),
        ("um halb drei", "14:30", Found),
        ("um 17 Uhr 30", "17:30", Found),
        ("à 17h30", "17:30", Found),
        ("下午三点半", "15:30", Found),
        ("午後3時", "15:00", Found),
        ("A: What time? // U: 3", "15:00", Found),
        ("quarter past 5 in the evening", "05:15", Absent),
        ("10:00 pm", "10:00", Absent),
        ("at 5:30", "17:00", Undecided),
        ("for 5 people", "17:00", Absent),
        ("in the evening", "19:00", Absent),
    ]);
}

#[test]
fn dates_with_times() {
    field("start", json!({"type": "string", "format": "date-time"})).check(&[
        ("tomorrow at 3pm", "2027-01-07T15:00:00+01:00", Found),
        ("tomorrow", "2027-01-07T00:00:00Z", Found),
        (
            r#"T: {"slot":"2027-01-07T15:00:00Z"}"#,
            "2027-01-07T15:00:00Z",
            Found,
        ),
        ("tomorrow at 3pm Berlin time", "2027-01-07T14:00:00Z", Found),
        ("tomorrow at 3pm", "2027-01-07T16:00:00", Undecided),
        ("tomorrow", "2027-01-07T15:00:00", Absent),
    ]);
}

#[test]
fn zones() {
    text("timezone").check(&[
        ("Berlin time", "Europe/Berlin", Found),
        ("europe/berlin", "Europe/Berlin", Found),
        ("I'm in NYC", "America/New_York", Found),
        ("3pm EST", "America/New_York", Found),
        ("pacific time", "America/Los_Angeles", Found),
        ("we are in Munich", "Europe/Berlin", Found),
        ("CET", "Europe/Berlin", Found),
        ("Berlin time", "CET", Found),
        ("in UTC", "UTC", Found),
        ("UTC+2", "+02:00", Found),
        ("Japan", "Asia/Tokyo", Found),
        ("北京时间", "Asia/Shanghai", Found),
        ("Reykjavik or rather Tbilisi time", "Asia/Tbilisi", Found),
        ("Mars/Olympus", "Mars/Olympus", Found),
        ("UTC+1", "Europe/Berlin", Undecided),
        ("Leipzig time", "Europe/Berlin", Absent),
        ("Berlin time", "America/New_York", Absent),
        ("Berlin time", "UTC", Absent),
        ("Pacific/Auckland", "America/Los_Angeles", Absent),
        ("America/Chicago", "America/New_York", Absent),
        ("meet in Central Park", "America/Chicago", Absent),
        (
            "Berlin time // A: OK. // U: Actually I'm in London",
            "Europe/Berlin",
            Absent,
        ),
        ("3pm pt", "America/Los_Angeles", Found),
        ("UTC+2", "UTC", Absent),
        ("Book a meeting.", "UTC", Absent),
        ("A: Which time zone? // U: Asdf qwerty", "UTC", Absent),
    ]);
}
