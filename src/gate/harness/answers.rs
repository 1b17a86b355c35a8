//! Reads what the person answered through a harness's ask tool, apart from the questions and options
//! that its result repeats.

use serde_json::value::RawValue;

use crate::evidence::CallOutcome;
use crate::wire::json::{self, Object};
use crate::wire::{Call, OWN_CALL_ID, Part, Role};

const MAX_QUESTIONS: usize = 16;
const MAX_DEPTH: usize = 6;

/// The members are slices of the call's raw arguments.
struct Asked<'a> {
    call: &'a Call,
    id: Option<String>,
    text: String,
    raw: &'a str,
    options: &'a str,
}

/// Each answer as the person's, after its question. `asks` are the ask tools' calls so far.
pub fn read<'a>(result: Part<'a>, asks: &[&'a Call]) -> Vec<Part<'a>> {
    let calls = result.call.as_ref().map_or(asks, std::slice::from_ref);
    let asked = calls.iter().rev().flat_map(|call| questions(call));
    let asked: Vec<_> = asked.take(MAX_QUESTIONS).collect();
    let mut answers = Vec::new();
    match serde_json::from_str::<&RawValue>(result.text).map(RawValue::get) {
        _ if result.whole.is_error => {}
        Ok(raw) if raw.starts_with(['{', '[']) => in_json(raw, &asked, (0, false), 0, &mut answers),
        _ => answers = in_text(result.text, &asked),
    }
    let part = |role, text| Part {
        role,
        text,
        call: None,
        is_result: false,
        ..result
    };
    let mut parts = Vec::new();
    for (question, answer) in answers {
        let question = asked.get(question);
        // The gate finds its own question in the call.
        let by_model = question.filter(|asked| !asked.call.id.starts_with(OWN_CALL_ID));
        if let Some(description) = by_model.and_then(|asked| described(asked.options, answer)) {
            parts.push(Part {
                is_relayed: true,
                ..part(Role::User, description)
            });
        }
        parts.extend(by_model.map(|asked| part(Role::Assistant, asked.raw)));
        parts.push(Part {
            options: question.map_or("", |asked| asked.options),
            ..part(Role::User, answer)
        });
    }
    parts
}

fn items(raw: &str) -> Vec<&str> {
    let items: Vec<&RawValue> = serde_json::from_str(raw).unwrap_or_default();
    items.into_iter().map(RawValue::get).collect()
}

fn unquoted(raw: &str) -> &str {
    let inner = raw.strip_prefix('"').and_then(|raw| raw.strip_suffix('"'));
    inner.unwrap_or(raw)
}

/// A call holds one question, or a list of them under `questions`.
fn questions(call: &Call) -> Vec<Asked<'_>> {
    let arguments = Object::parse(&call.arguments).unwrap_or_default();
    let entries = (arguments.original("questions")).map_or(vec![&*call.arguments], items);
    let asked = |entry| {
        let object = Object::parse(entry).unwrap_or_default();
        let mut words = ["question", "title", "prompt", "message", "inquire"].into_iter();
        let raw = words.find_map(|key| object.original(key)).unwrap_or(entry);
        Some(Asked {
            call,
            id: object.text("id"),
            text: json::string(raw).filter(|text| !text.is_empty())?,
            raw: unquoted(raw),
            options: object.original("options").unwrap_or_default(),
        })
    };
    entries.into_iter().filter_map(asked).collect()
}

/// What the model wrote beside the option that was chosen.
fn described<'a>(options: &'a str, answer: &str) -> Option<&'a str> {
    let mut options = items(options).into_iter().flat_map(Object::parse);
    let chosen = options.find(|option| option.text("label").as_deref() == Some(answer))?;
    chosen.original("description").map(unquoted)
}

/// The values below a member whose name speaks of an answer. A key or a neighbour says which question is meant.
fn in_json<'a>(
    raw: &'a str,
    asked: &[Asked],
    (question, is_answer): (usize, bool),
    depth: usize,
    found: &mut Vec<(usize, &'a str)>,
) {
    let named = |words: &str| {
        (asked.iter()).position(|one| one.text == words || one.id.as_deref() == Some(words))
    };
    if depth > MAX_DEPTH || found.len() >= MAX_QUESTIONS {
    } else if let Ok(object) = Object::parse(raw) {
        let beside = object
            .iter()
            .find_map(|(_, raw)| named(&json::string(raw)?));
        for (key, _) in object.iter() {
            let is_echo = ["question", "option", "header"]
                .iter()
                .any(|w| key.starts_with(w));
            let key_is_answer = key.contains("answer") || key.contains("response");
            let is_answer = key_is_answer || is_answer && (!is_echo || named(key).is_some());
            let about = (named(key).or(beside).unwrap_or(question), is_answer);
            in_json(
                object.original(key).unwrap_or(""),
                asked,
                about,
                depth + 1,
                found,
            );
        }
    } else if raw.starts_with('[') {
        let is_answer = |item: &str| is_answer || depth == 0 && item.starts_with('"');
        for item in items(raw) {
            in_json(item, asked, (question, is_answer(item)), depth + 1, found);
        }
    } else if is_answer && json::string(raw).is_some_and(|text| named(&text).is_none()) {
        // The options of one question may be chosen together, and are then one answer.
        found.push((question, unquoted(raw)));
    }
}

/// Either `"question"="answer"` for each question, or nothing but the answer.
fn in_text<'a>(text: &'a str, asked: &[Asked]) -> Vec<(usize, &'a str)> {
    let echo = |(at, one): (usize, &Asked)| {
        let words = format!("\"{}\"=", one.text);
        text.find(&words)
            .map(|start| (start, start + words.len(), at))
    };
    let mut echoes: Vec<_> = asked.iter().enumerate().filter_map(echo).collect();
    echoes.sort_unstable();
    if echoes.is_empty() {
        let is_bare = asked.iter().all(|one| !text.contains(&one.text))
            && CallOutcome::of(text) == CallOutcome::Succeeded;
        return Vec::from_iter(is_bare.then_some((0, unquoted(text))));
    }
    let ends = echoes.iter().skip(1).map(|next| next.0).chain([text.len()]);
    let answer = |(&(_, start, at), end): (&(usize, usize, usize), usize)| {
        let quoted = text.get(start..end)?.strip_prefix('"')?;
        Some((at, &quoted[..quoted.rfind('"')?]))
    };
    echoes.iter().zip(ends).filter_map(answer).collect()
}
