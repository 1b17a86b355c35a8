//! Odd text, long histories and large arguments.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::evidence::intent;

const PIECES: &str = "0 1 5 12 30 31 2027 99999999999999999999999 1e999 one second half a an hour and quarter past to at pm \
    March next Friday in days the th of - - . . , : / @ + ' \" ? \\n \\u00e9 \\ud83d \\ $ % h T n't not no yes instead from UTC \
    Europe New York Ann ß İ \u{301} 年 月 日 三 十 点 半 ٣ ½ 👍 http";

fn odd_text() -> impl Strategy<Value = String> {
    let piece = (
        prop::sample::select(PIECES.split(' ').collect::<Vec<_>>()),
        prop::sample::select(&["", " "][..]),
    );
    prop::collection::vec(piece, 0..12).prop_map(|pieces| {
        pieces
            .iter()
            .flat_map(|(piece, gap)| [*piece, *gap])
            .collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 120, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gets_a_finding_with_true_quotes(one in odd_text(), other in odd_text(), value in odd_text()) {
        let dialogue = format!("U: {one} // T: [{other} // A: {value}? // U: {other}");
        intent(&one);
        for name in ["date", "time", "timezone", "amount", "nights", "order_id", "email", "phone", "city", "genre", "hotel_name", "url"] {
            let task = text(name).beside("end_date", other.as_str());
            task.given(&dialogue);
            for value in [json!(value), json!(one), json!(30), json!(true), json!("2027-03-05T17:30:00Z")] {
                task.try_find(&messages(&dialogue), &value);
            }
        }
    }

    #[test]
    fn an_exact_answer_always_counts(answer in "[A-Za-zÀ-Öа-я一-龥]{4,8}( [A-Za-z]{3,8})?") {
        for name in ["date", "timezone", "amount", "order_id", "email", "phone", "city", "genre", "recipient"] {
            let finding = text(name).find(&messages(&answer), &json!(answer));
            prop_assert_eq!(finding.ruling(), Ruling::Given, "{}: {:?}", name, finding.rule);
        }
    }
}

#[test]
fn a_correction_is_seen_in_the_middle_of_a_long_history() {
    let chatter =
        "U: Tell me more about the rooms. // A: They are bright and quiet. // ".repeat(200);
    let dialogue = format!(
        "Order A-1182 for 2027-01-12 // {chatter}U: Make it Thursday instead // {chatter}U: Go on"
    );
    text("date").check(&[
        (&dialogue, "2027-01-12", Absent),
        (&dialogue, "2027-01-07", Found),
    ]);
    text("order_id").check(&[(&dialogue, "A-1182", Found)]);
}

#[test]
fn every_item_of_a_long_list_is_traced() {
    let mut ids: Vec<_> = (0..1500)
        .map(|number| format!("K-{}", 10_000 + number))
        .collect();
    let dialogue = format!("T: {}", json!(ids));
    let task = field("ids", json!({"type": "array"}));
    task.check(&[(&dialogue, json!(ids), Found)]);
    ids.push("K-99999".into());
    task.check(&[(&dialogue, json!(ids), Absent)]);
}

#[test]
fn a_long_value_and_many_values_are_found() {
    let link = format!("https://files.example/a?signature={}", "x7Kq".repeat(2000));
    let dialogue = format!("Use {link} please");
    let changed = format!("{link}9");
    text("url").check(&[(&dialogue, link, Found), (&dialogue, changed, Absent)]);

    let amounts: Vec<_> = (0..300).map(|n| 1200.5 + f64::from(n)).collect();
    let written: Vec<_> = (0..300).map(|n| format!("$1,{}.50", 200 + n)).collect();
    let task = field("amounts", json!({"items": {"type": "number"}}));
    task.check(&[(
        &format!("Pay {}", written.join(" and ")),
        json!(amounts),
        Found,
    )]);
}

/// Exchanges that hold no value of any kind that the examples have.
const PADDING: [&str; 4] = [
    "U: Tell me about the rooms. // A: They are bright and quiet.",
    "U: The tracking page looks odd. // A: It is being repaired. Anything else? // U: What about the shop?",
    r#"U: What is in stock? // C: list_stock {} // T: [{"name": "desk lamp", "colour": "green"}] // A: A lamp."#,
    "U: Do the shelves come with fixings? // A: Yes, with screws.",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn unrelated_messages_change_no_verdict(
        before in prop::collection::vec(prop::sample::select(&PADDING[..]), 0..100),
        after in prop::collection::vec(prop::sample::select(&PADDING[..]), 0..100),
    ) {
        for (_, example) in rules::EXAMPLES {
            let (dialogue, arguments) = example.split_once(" => ").unwrap();
            let (task, value) = rules::task_of(arguments);
            let verdict = |dialogue: &str| {
                let finding = task.find(&messages(dialogue), &value);
                (finding.ruling(), finding.is_pick)
            };
            let padded = [&before[..], &[dialogue], &after].concat().join(" // ");
            prop_assert_eq!(verdict(&padded), verdict(dialogue), "{}", example);
        }
    }
}
