//! Reads the words with which somebody answered an escalation.

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use crate::contract::infer::Kind;
use crate::contract::{Schema, Task};
use crate::evidence::{
    Conversation, Finding, Inquiry, Intent, KnownAsk, Location, Ruling, Uncached, intent,
    without_values,
};
use crate::text::{Class, Text, in_words, is_function_word, lexicon, split, stem};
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
    are_given(&inquire(words, task, field, now, |inquiry| {
        inquiry.findings(field, value)
    }))
}

fn are_given(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.location.is_some())
        && findings
            .iter()
            .all(|finding| finding.rule.ruling == Ruling::Given)
}

/// Whether an answer gives this value, and says nothing of it but that it is fine.
pub fn grants(words: &str, task: &Task, field: usize, value: &Value, now: Timestamp) -> bool {
    let findings = inquire(words, task, field, now, |inquiry| {
        inquiry.findings(field, value)
    });
    let is_remarked_on = |place: &Location| {
        let after = Text::new(words.get(place.bytes.end..).unwrap_or_default());
        matches!(after.word(0), "is" | "was") && lexicon!("yes").at(&after, 1).is_none()
    };
    let mut places = findings
        .iter()
        .filter_map(|finding| finding.location.as_ref());
    !places.any(is_remarked_on) && are_given(&findings)
}

/// There is no end to the ways of refusing, so this asks instead that every word beside the value
/// be harmless: a word of approval, of the task's or the field's name, or of grammar. A reason may follow.
fn only_approves(words: &str, task: &Task, field: usize) -> bool {
    let property = task.properties[field].leaf();
    let choices = property.choices.iter().filter_map(Value::as_str);
    let names: Vec<_> = [task.name(), &property.name]
        .into_iter()
        .chain(choices)
        .map(in_words)
        .collect();
    let is_named = |word: &str| {
        names
            .iter()
            .flat_map(|name| split(name))
            .any(|own| stem(&own) == stem(word))
    };
    let rest = without_values(words);
    let text = Text::new(&rest);
    // Once a date is named or a number approved, a further clause is a remark, unless it sets a condition.
    let mut may_remark = matches!(property.kind, Kind::Date | Kind::Time | Kind::DateTime);
    let is_remark = |at: usize| {
        text.back(at, 1) == "=" && !lexicon!("conditions").within(&text, at..text.len())
    };
    let mut at = 0;
    while at < text.len() {
        let word = text.word(at);
        let approval = lexicon!("yes")
            .at(&text, at)
            .or_else(|| lexicon!("granting").at(&text, at));
        let is_harmless = match text.is(at, Class::Sign) {
            true => word != "?" && (word.is_ascii() || word == "—" || word == "。"),
            false => is_function_word(word) && !lexicon!("conditions").has(word) || is_named(word),
        };
        match approval {
            _ if (matches!(word, "for" | "as" | "because")
                || may_remark && ",.;-—(".contains(word))
                && is_remark(at) =>
            {
                return true;
            }
            Some((_, end)) => (at, may_remark) = (end, true),
            None if is_harmless => at += 1,
            None => return false,
        }
    }
    true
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
            Intent::Agrees if only_approves(words, task, field) => Ok(Some(true.into())),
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
    if text.all_words().any(|word| word == "or") && property.choices.is_empty() {
        return Err("it could mean more than one value");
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
        _ if is_typed && !only_approves(words, task, field) => Err("it says more than the value"),
        _ => Ok(values
            .pop()
            .flatten()
            .filter(|_| property.kind != Kind::List)),
    }
}

/// Checks an answer in words as it is entered, with only what the ledger keeps of the question.
pub fn check_text_answer(
    words: &str,
    task: &str,
    field: &str,
    schema: &Value,
    now: Timestamp,
) -> Result<(), String> {
    let tool = Tool {
        name: task.into(),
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

#[cfg(test)]
mod tests {
    use super::*;

    fn is_taken(words: &str, field: &str, schema: Value) -> bool {
        check_text_answer(words, "refund_order", field, &schema, Timestamp::UNIX_EPOCH).is_ok()
    }

    #[test]
    fn only_a_value_with_words_of_approval_is_taken() {
        let amount = |words| is_taken(words, "amount", json!({"type": "number"}));
        for words in [
            "45",
            "$45.50",
            "Approved: 45 euros.",
            "Refund 45",
            "The amount is 45",
            "Approved: 45. She is a regular.",
            "Give them 45 as a goodwill gesture",
            "45 is fine",
        ] {
            assert!(amount(words), "{words}");
        }
        for words in [
            "45 exceeds policy",
            "Denying the 45",
            "Half of 45",
            "Less than 45",
            "45 only if he returns it",
            "45 ❌",
            "45は却下",
            "45?",
            "Hold off on the 45",
            "45 or so",
            "Fine, 45, but only once she returns it",
            "45, fraud",
        ] {
            assert!(!amount(words), "{words}");
        }
        let date = |words| is_taken(words, "new_date", json!({"type": "string"}));
        assert!(
            date("Move it to Friday, 15 January 2027, please") && !date("15 January 2027 is full")
        );
        let flag = |words| is_taken(words, "waive", json!({"type": "boolean"}));
        assert!(flag("Yes, go ahead") && !flag("ok I will look into it"));
    }
}
