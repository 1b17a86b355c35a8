//! Long messages are read a page at a time, and only the pages that may matter.

use std::sync::Arc;

use fastrand::Rng;

use super::*;
use crate::evidence::IndexCache;
use crate::evidence::conversation::pages::Pages;
use crate::wire::Part;

/// A key, the value as a call has it, and the ways in which a message may write it.
const FACTS: [(&str, &str, &[&str]); 9] = [
    (
        "order_id",
        r#""AB-1182""#,
        &[
            "AB-1182",
            "ab 1182",
            "AB\u{2011}1182",
            "AB-１１８２",
            "AB-1183",
        ],
    ),
    (
        "email",
        r#""zoe@shop.example""#,
        &["zoe@shop.example", "ZOE@shop.example", "zo@shop.example"],
    ),
    (
        "link",
        r#""https://shop.example/a""#,
        &["shop.example/a", "http://shop.example/a/b"],
    ),
    (
        "phone",
        r#""+44 20 7946 0321""#,
        &["020 7946 0321", "+442079460321", "020 7946 0322"],
    ),
    (
        "amount",
        "45.5",
        &["45.50", "$45.5", "4550", "45,50 €", "46"],
    ),
    (
        "duration_minutes",
        "90",
        &["90", "1.5 hours", "an hour and a half", "ninety"],
    ),
    (
        "new_date",
        r#""2027-01-15""#,
        &[
            "2027-01-15",
            "15 January",
            "1/15/27",
            "next Friday",
            "in 9 days",
        ],
    ),
    (
        "start_time",
        r#""18:45""#,
        &["18:45", "6:45 pm", "645", "quarter to seven"],
    ),
    (
        "product_name",
        r#""Cafe tables""#,
        &[
            "Café table",
            "cafe-tables",
            "tables of the cafe",
            "Oak shelf",
        ],
    ),
];

fn records(random: &mut Rng) -> Vec<Map<String, Value>> {
    let mut record = |_| {
        let member = |(key, _, spellings): &(&str, &str, &[&str])| {
            let value = match random.usize(..30) {
                0 => spellings[random.usize(..spellings.len())].to_owned(),
                1 => format!("see\n{}", spellings[0]),
                _ => random.u32(200..600).to_string(),
            };
            ((*key).to_owned(), value.into())
        };
        FACTS.iter().map(member).collect()
    };
    (0..12).map(&mut record).collect()
}

fn result(random: &mut Rng) -> String {
    let records = records(random);
    let lines = |line: fn((&String, &Value)) -> String, glue: &str| {
        let one = |record: &Map<_, _>| Vec::from_iter(record.iter().map(line)).join(glue);
        Vec::from_iter(records.iter().map(one))
    };
    match random.usize(..5) {
        0 => json!(records).to_string(),
        1 => json!(records).to_string().replace('é', r"\u00e9"),
        2 => json!({"content": [{"text": json!(records).to_string()}]}).to_string(),
        3 => lines(|(key, value)| format!("{key}: {value}"), "\n").join("\n\n"),
        _ => {
            let header = lines(|(key, _)| key.clone(), ";").remove(0);
            header + "\n" + &lines(|(_, value)| value.to_string(), ";").join("\n")
        }
    }
}

fn conversation(random: &mut Rng) -> Vec<Message> {
    let message = |_| {
        let (key, _, spellings) = FACTS[random.usize(..FACTS.len())];
        let words = format!(
            "The {key} is {}.",
            spellings[random.usize(..spellings.len())]
        );
        match random.usize(..5) {
            0 => Message::new(Role::User, words),
            1 => Message::new(Role::Assistant, words),
            2 => Message::new(Role::Tool, words),
            _ => Message::new(Role::Tool, result(random)),
        }
    };
    (0..3).map(message).collect()
}

/// What is found for each fact, with pages of this size.
fn findings(messages: &[Message], cache: &IndexCache, size: usize, skips: bool) -> Vec<String> {
    let properties = FACTS.iter().map(|(key, ..)| ((*key).to_owned(), json!({})));
    let tool = Tool {
        name: "book".into(),
        ..Tool::default()
    };
    let parameters = json!({"properties": Map::from_iter(properties)});
    let task = contract::Task::new(&tool, &parameters, None).unwrap();
    let parts: Arc<[Part]> = Part::of_each(messages).into();
    let mut conversation = Conversation::new(Arc::clone(&parts), NOW.parse().unwrap(), cache);
    conversation.pages = Pages::new(parts, cache).with(size, skips).into();
    let find = |(field, (key, value, _)): (usize, &(&str, &str, _))| {
        let arguments = Map::from_iter([((*key).to_owned(), value.parse().unwrap())]);
        let inquiry = Inquiry::new(&conversation, &task, &arguments, Vec::new());
        let found = inquiry.findings(field, &arguments[*key]).remove(0);
        format!(
            "{key}: {:?} {:?} {}",
            found.rule, found.location, found.is_pick
        )
    };
    FACTS.iter().enumerate().map(find).collect()
}

#[test]
fn skipping_pages_changes_no_finding() {
    let mut from_results = 0;
    for seed in 0..40 {
        let messages = conversation(&mut Rng::with_seed(seed));
        let whole = findings(&messages, &IndexCache::default(), 1 << 20, false);
        from_results += whole.iter().filter(|it| it.contains("InResult")).count();
        assert_eq!(
            findings(&messages, &IndexCache::default(), 1 << 20, true),
            whole,
            "{seed}"
        );
        let cache = IndexCache::default();
        // The second time, each page that was read has a summary.
        let twice = [(); 2].map(|()| findings(&messages, &cache, 400, true));
        let paged = findings(&messages, &IndexCache::default(), 400, false);
        assert_eq!(twice, [paged.clone(), paged.clone()], "{seed}");
        let given = |all: &[String]| {
            all.iter()
                .filter(|it| it.contains("InResult"))
                .cloned()
                .collect::<Vec<_>>()
        };
        assert_eq!(given(&paged), given(&whole), "{seed}");
    }
    assert!(from_results > 30, "{from_results}");
}

#[test]
fn skimming_a_dialogue_changes_no_finding() {
    let openings = [
        "Please note that",
        "No,",
        "Actually",
        "Thanks, wait:",
        "Today is 7 January 2027, and",
        "Also",
    ];
    let endings = [
        "for the parcel",
        "instead",
        "two hours later",
        "since last month",
        "as on Tuesday",
    ];
    let mut rules = std::collections::BTreeSet::new();
    for seed in 0..150 {
        let mut random = Rng::with_seed(seed);
        let (key, _, spellings) = FACTS[[0, 1, 6, 6, 7][random.usize(..5)]];
        let message = |at: usize| {
            let mut one = |all: &[&'static str]| all[random.usize(..all.len())];
            let (opening, value, ending) = (one(&openings), one(spellings), one(&endings));
            let words = match random.usize(..3) {
                0 => format!("{opening} nothing else is new {ending}."),
                _ => format!("{opening} the {key} is {value} {ending}."),
            };
            Message::new([Role::User, Role::Assistant][at % 2], words)
        };
        let messages = Vec::from_iter((0..5).map(message));
        let [skimmed, read] =
            [true, false].map(|skips| findings(&messages, &IndexCache::default(), 1 << 20, skips));
        assert_eq!(skimmed, read, "{messages:?}");
        rules.extend(
            read.iter()
                .map(|it| it.split(' ').nth(1).unwrap().to_owned()),
        );
    }
    assert!(
        rules.contains("Said") && rules.contains("Replaced"),
        "{rules:?}"
    );
}

#[test]
fn a_value_is_found_anywhere_in_a_long_table_under_its_header() {
    let rows: String = (0..30_000).map(|n| format!("Q-{n},{n}.25,7\n")).collect();
    let dialogue = format!("U: Refund it. // T: order_id,amount,weight_kg\n{rows}");
    for n in [3, 14_000, 29_999] {
        let refund = number("amount").beside("order_id", format!("Q-{n}"));
        let rule = |amount: f64| refund.find(&messages(&dialogue), &amount.into()).rule;
        assert_eq!(rule(f64::from(n) + 0.25), Rule::InResult);
        if n == 14_000 {
            assert_eq!(rule(9_000.25), Rule::OtherRecord);
        }
    }
}

#[test]
fn a_value_is_a_pick_where_its_rivals_may_not_have_been_read() {
    let filler = "Nothing else is new today.\n".repeat(12_000);
    let dialogue = format!(
        "U: Cancel it. // T: {{\"order_id\": \"A-1183\"}} // T: {filler} // T: {{\"order_id\": \"A-1182\"}}"
    );
    text("order_id").check(&[(&dialogue, "A-1182", Picked), (&dialogue, "A-1183", Picked)]);
}

#[test]
fn a_correction_a_date_and_an_echo_count_anywhere_in_a_long_text() {
    let filler = |lines: usize| "Nothing else is new.\n".repeat(lines);
    let within = |words: &str| format!("{}{words}\n{}", filler(3_000), filler(14_000));
    let corrected = format!(
        "Cancel order A-1182. // {}",
        within("Actually, I meant B-2207...thanks")
    );
    let sent = json!({"note": filler(8_000), "order_id": "A-1182"});
    let echoed = format!("Cancel it. // C: get_order {sent} // T: No order A-1182 exists");
    for (dialogue, value, rule) in [
        (&corrected, "A-1182", Rule::Replaced),
        (&corrected, "B-2207", Rule::Said),
        (&echoed, "A-1182", Rule::Echo),
    ] {
        assert_eq!(
            text("order_id")
                .find(&messages(dialogue), &value.into())
                .rule,
            rule
        );
    }
    let dated = format!(
        "S: {} // Move it to tomorrow.",
        within("Today is 2024-05-15.")
    );
    text("new_date").check(&[(&dated, "2024-05-16", Found)]);
}
