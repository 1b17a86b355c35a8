//! The gate's own sentences for the person. Some are recognised again in the history, so a
//! change here changes what a running conversation means.

use serde_json::{Map, Value};

use crate::contract::{SchemaError, Task};
use crate::text::in_words;

pub const STANDS_DOWN: &str = "All right, I won't go ahead with that.";
pub const NOT_CONFIRMED: &str = "All right, I haven't gone ahead. Tell me what to change.";
pub const HANDS_OVER: &str = "so a person will take over from here.";

const CHECK_OPENING: &str = "Should I use ";
const READ_BACK_OPENING: &str = "Please confirm: ";
const READ_BACK_CLOSING: &str = ". Shall I go ahead?";

pub fn asked_enough(awaited: &str) -> String {
    format!("I still don't have the {awaited}, {HANDS_OVER}")
}

pub fn for_another_owner(awaited: &str, owner: &str) -> String {
    format!("The {awaited} has to come from {owner}, {HANDS_OVER}")
}

/// A text is not repeated: it is the model's copy of the person's words, and part of a held call.
pub fn reason(field: &str, value: &Value, error: &SchemaError) -> String {
    let value = if value.is_number() {
        shown(value)
    } else {
        "that".into()
    };
    let field = in_words(field);
    format!("I can't use {value}: the {field} {}.", error.rule).replace('?', "")
}

pub fn check(field: &str, value: &Value) -> String {
    format!("{CHECK_OPENING}{}{}", shown(value), check_closing(field))
}

pub fn is_check(text: &str, field: &str) -> bool {
    text.starts_with(CHECK_OPENING) && text.ends_with(&check_closing(field))
}

fn check_closing(field: &str) -> String {
    format!(" as the {}?", in_words(field))
}

/// Every argument, in the contract's order, so that equal calls read the same and no others do.
pub fn read_back(calls: &[(&Task, &Map<String, Value>)]) -> String {
    let describe = |(task, arguments): &(&Task, &Map<String, Value>)| {
        let mut given: Vec<_> = arguments.iter().filter(|(_, v)| !v.is_null()).collect();
        given.sort_by_key(|(name, _)| (task.contract.field_index(name), *name));
        let value =
            |(name, value): &(&String, &Value)| format!("{} {}", in_words(name), shown(value));
        let values: Vec<_> = given.iter().map(value).collect();
        let with = if values.is_empty() { "" } else { " with " };
        format!("{}{with}{}", in_words(task.name()), values.join(", "))
    };
    let mut calls: Vec<_> = calls.iter().map(describe).collect();
    calls.sort();
    format!("{READ_BACK_OPENING}{}{READ_BACK_CLOSING}", calls.join("; "))
}

/// The marker form, and some clients, fold white space.
pub fn reads_the_same(echoed: &str, written: &str) -> bool {
    echoed.split_whitespace().eq(written.split_whitespace())
}

pub fn is_read_back(text: &str, task: &str) -> bool {
    let inside = text.strip_prefix(READ_BACK_OPENING);
    let Some(calls) = inside.and_then(|text| text.strip_suffix(READ_BACK_CLOSING)) else {
        return false;
    };
    let words = in_words(task);
    let mut rests = calls
        .split("; ")
        .filter_map(|call| call.strip_prefix(&words));
    rests.any(|rest| rest.is_empty() || rest.starts_with(" with "))
}

/// As JSON, which is exact and stays on one line.
fn shown(value: &Value) -> String {
    // 50.0 is 50.
    if let Some(number) = value.as_f64().filter(|_| value.is_f64()) {
        return number.to_string();
    }
    let mut value = value.clone();
    value.sort_all_objects();
    value.to_string()
}
