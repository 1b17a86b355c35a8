//! Reads the words with which somebody answered an escalation.

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use crate::contract::infer::Kind;
use crate::contract::{Schema, Task};
use crate::evidence::{Conversation, Inquiry, Intent, KnownAsk, Ruling, Uncached, intent};
use crate::text::{Text, in_words, lexicon};
use crate::wire::{Message, Role, Tool};

/// Runs an inquiry on some words alone, as the answer to a question for the field.
fn inquire<T>(
    words: &str,
    task: &Task,
    field: usize,
    now: Timestamp,
    read: impl FnOnce(&Inquiry) -> T,
) -> T {
    let name = &task.contract.fields[field].name;
    let messages = [
        Message::new(Role::Assistant, format!("What {}?", in_words(name))),
        Message::new(Role::User, words),
    ];
    let asked = vec![KnownAsk {
        message: 0,
        field: name.clone(),
    }];
    let (conversation, no_call) = (Conversation::new(&messages, now, &Uncached), Map::new());
    read(&Inquiry::new(&conversation, task, &no_call, asked).about_one_answer())
}

/// Whether these words give this value for the field.
pub fn gives(words: &str, task: &Task, field: usize, value: &Value, now: Timestamp) -> bool {
    let findings = inquire(words, task, field, now, |inquiry| {
        inquiry.findings(field, value)
    });
    findings.iter().any(|finding| finding.location.is_some())
        && findings
            .iter()
            .all(|finding| finding.rule.ruling == Ruling::Given)
}

/// The one value that the words give, where its type is certain. An error says why they give none.
pub fn one_value(
    words: &str,
    task: &Task,
    field: usize,
    now: Timestamp,
) -> Result<Option<Value>, &'static str> {
    let property = &task.properties[field];
    let mut clauses = words
        .split([',', '.', ';', '!', ':', '(', '\n'])
        .filter(|clause| !clause.trim().is_empty());
    let says_no =
        clauses.any(|clause| matches!(intent(clause), Intent::Declines | Intent::Withdraws));
    if property.kind == Kind::Boolean {
        return match intent(words) {
            Intent::Agrees => Ok(Some(true.into())),
            Intent::Declines if words.split_whitespace().count() == 1 => Ok(Some(false.into())),
            _ => Err("it is no plain yes or no"),
        };
    }
    let text = Text::new(words);
    let is_typed = !matches!(
        property.leaf().kind,
        Kind::Name | Kind::Person | Kind::Place | Kind::Category | Kind::Object | Kind::Identifier
    );
    if says_no
        || lexicon!("refusals").occurs_in(&text)
        || is_typed && lexicon!("negations").occurs_in(&text)
    {
        return Err("it reads as a refusal");
    }
    let mut values = inquire(words, task, field, now, |inquiry| {
        inquiry.candidates_in_latest(field)
    });
    let room = if property.kind == Kind::DateTime {
        2
    } else {
        1
    };
    match values.len() {
        0 if is_typed || intent(words) == Intent::Agrees => Err("it holds no value for this field"),
        count
            if count > room
                && property.kind != Kind::List
                && (is_typed || property.kind == Kind::Identifier) =>
        {
            Err("it could mean more than one value")
        }
        _ => Ok(values
            .pop()
            .flatten()
            .filter(|_| property.kind != Kind::List)),
    }
}

/// Checks an answer in words as it is entered, with only what the ledger keeps of the question.
pub fn check_text_answer(
    words: &str,
    field: &str,
    schema: &Value,
    now: Timestamp,
) -> Result<(), String> {
    let tool = Tool {
        name: "answer".into(),
        ..Tool::default()
    };
    let task = Task::new(&tool, &json!({"properties": {field: schema}}), None)?;
    let value = one_value(words, &task, 0, now)?;
    let errors = value
        .zip(Schema::of_answer(schema))
        .map(|(value, schema)| schema.errors(&value));
    errors
        .into_iter()
        .flatten()
        .next()
        .map_or(Ok(()), |error| Err(error.detail))
}
