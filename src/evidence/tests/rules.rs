//! The table of rules, against its own examples and against the manual.

use super::*;
use crate::evidence::decide::{RULES, Rule};

/// Two names stand for fields that an example cannot describe by their values alone.
pub fn read_example(rule: &Rule) -> (&'static str, Task, Value) {
    let (dialogue, call) = rule.example.split_once(" => ").unwrap();
    let arguments: Map<String, Value> = serde_json::from_str(call).unwrap();
    let (name, value) = arguments.iter().next().unwrap();
    let schema = match (name.as_str(), value) {
        ("with_default", _) => json!({"description": "If nobody names one, pass Europe/Lisbon."}),
        (_, Value::Number(_)) => json!({"type": "number"}),
        (_, Value::Bool(_)) => json!({"type": "boolean"}),
        _ => json!({}),
    };
    let mut task = field(name, schema);
    task.sources.tool = name != "from_the_person";
    let others = arguments.iter().skip(1);
    let task = others.fold(task, |task, (name, value)| task.beside(name, value.clone()));
    (dialogue, task, value.clone())
}

#[test]
fn each_rule_decides_its_own_example() {
    for rule in &RULES {
        let (dialogue, task, value) = read_example(rule);
        let finding = task.find(&messages(dialogue), &value);
        assert_eq!(finding.rule.name, rule.name, "{}", rule.example);
    }
}

#[test]
fn the_manual_lists_the_rules_in_their_order() {
    let manual = include_str!("../../../docs/evidence.md");
    let mut rest = manual;
    for rule in &RULES {
        let row = format!("| `{}` | {:?} | {}", rule.name, rule.ruling, rule.why).to_lowercase();
        let at = rest.to_ascii_lowercase().find(&row);
        rest = &rest[at.unwrap_or_else(|| panic!("docs/evidence.md lacks, in order: {row}"))..];
    }
}
