//! Each rule against an example, and against the manual.

use super::*;

/// A dialogue, and then the arguments of a call, of which the rule decides the first.
pub const EXAMPLES: [(Rule, &str); 30] = [
    (Rule::Blank, r#"Post it => {"tags": []}"#),
    (Rule::Said, r#"Book half an hour => {"duration_min": 30}"#),
    (
        Rule::Spoken,
        r#"two zero two five five five // 0148 => {"phone": "2025550148"}"#,
    ),
    (
        Rule::InResult,
        r#"T: {"total": 249.0, "currency": "USD"} => {"amount_cents": 24900}"#,
    ),
    (
        Rule::InSystemPrompt,
        r#"S: The customer is C-77. => {"customer_id": "C-77"}"#,
    ),
    (
        Rule::Accepted,
        r#"A: January 15 or 18 January? // the second => {"date": "2027-01-18"}"#,
    ),
    (
        Rule::Default,
        r#"What time is it? => {"with_default": "Europe/Lisbon"}"#,
    ),
    (
        Rule::OwnId,
        r#"C: create_deck {"deck_id": "d-71"} // T: Done. => {"deck_id": "d-71"}"#,
    ),
    (
        Rule::RuledOut,
        r#"Refund $20 but not on order B-2207 => {"order_id": "B-2207"}"#,
    ),
    (
        Rule::Replaced,
        r#"Tuesday // A: OK. // Thursday works better => {"date": "2027-01-12"}"#,
    ),
    (
        Rule::Declined,
        r#"A: How about January 15? // No thanks => {"date": "2027-01-15"}"#,
    ),
    (
        Rule::Opposite,
        r#"No insurance // A: Shall I book? // Yes => {"insurance": true}"#,
    ),
    (
        Rule::WrongUnit,
        r#"T: {"total": 249.0, "currency": "USD"} => {"amount_cents": 249}"#,
    ),
    (
        Rule::Defined,
        r#"Book the cardiologist => {"ward_code": "K7"}"#,
    ),
    (
        Rule::Unclear,
        r#"T: {"sku": "KB-200", "level": 40} => {"amount": 40}"#,
    ),
    (
        Rule::OtherField,
        r#"for 4 guests => {"nights": 4, "guests": 4}"#,
    ),
    (
        Rule::OtherKey,
        r#"T: {"sku": "KB-200", "qty": 10} => {"amount": 10}"#,
    ),
    (
        Rule::OtherRecord,
        r#"A-1 // T: {"order_id": "B-2", "total": 80} => {"amount": 80, "order_id": "A-1"}"#,
    ),
    (
        Rule::Echo,
        r#"C: check {"day": "January 5, 2031"} // T: 2031-01-05 => {"date": "2031-01-05"}"#,
    ),
    (
        Rule::Example,
        r#"S: Order numbers look like A-1000. => {"order_id": "A-1000"}"#,
    ),
    (
        Rule::Today,
        r#"S: Today is 2027-01-06. // Rebook it => {"new_date": "2027-01-06"}"#,
    ),
    (
        Rule::NotTakenUp,
        r#"A: How about January 15? // What does it cost? => {"date": "2027-01-15"}"#,
    ),
    (
        Rule::Attached,
        r#"I: Here is my receipt => {"order_id": "W-88213"}"#,
    ),
    (
        Rule::NoneOfItsKind,
        r#"Rebook order A-1182 => {"new_date": "2027-01-05"}"#,
    ),
    (
        Rule::NotFound,
        r#"The weather in the Big Easy? => {"city": "Shreveport"}"#,
    ),
    (
        Rule::Placeholder,
        r#"Update my password => {"password": "<PASSWORD>"}"#,
    ),
    (
        Rule::Miscopied,
        r#"Rebook order A-1182 => {"order_id": "A-1183"}"#,
    ),
    (
        Rule::WrongSource,
        r#"T: {"iban": "DE8937040044"} => {"from_the_person": "DE8937040044"}"#,
    ),
    (
        Rule::StandsNowhere,
        r#"Where is my order? => {"email": "john.smith@gmail.com"}"#,
    ),
    (
        Rule::Said,
        r#"Cancel A-1182 or B-2207 => {"order_id": "B-2207"}"#,
    ),
];

/// A task with these arguments, and the first one's value. Three names stand for fields that
/// an example cannot describe by their values alone.
pub fn task_of(arguments: &str) -> (Task, Value) {
    let arguments: Map<String, Value> = serde_json::from_str(arguments).unwrap();
    let (name, value) = arguments.iter().next().unwrap();
    let schema = match (name.as_str(), value) {
        ("with_default", _) => json!({"description": "The default is Europe/Lisbon."}),
        ("ward_code", _) => json!({"description": "K7 is cardiology, and N2 neurology."}),
        (_, Value::Number(_)) => json!({"type": "number"}),
        (_, Value::Bool(_)) => json!({"type": "boolean"}),
        _ => json!({}),
    };
    let mut task = field(name, schema);
    task.sources.tool = name != "from_the_person";
    let others = arguments.iter().skip(1);
    let task = others.fold(task, |task, (name, value)| task.beside(name, value.clone()));
    (task, value.clone())
}

#[test]
fn each_rule_decides_its_example() {
    for (rule, example) in EXAMPLES {
        let (dialogue, arguments) = example.split_once(" => ").unwrap();
        let (task, value) = task_of(arguments);
        assert_eq!(
            task.find(&messages(dialogue), &value).rule,
            rule,
            "{example}"
        );
    }
}

#[test]
fn the_manual_names_every_rule() {
    let manual = include_str!("../../../docs/evidence.md");
    for rule in Rule::ALL {
        assert!(manual.contains(&format!("`{}`", rule.name())), "{rule:?}");
    }
}
