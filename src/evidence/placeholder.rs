//! Values that stand in for one that the model does not have.

use serde_json::Value;

use crate::contract::infer::{among, in_words};

/// Whether any leaf is null, blank or a stand-in such as `<user_email>` or "TBD". `0` and `false` are values.
pub fn is_placeholder(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => stands_in(text.trim()),
        Value::Array(items) => items.is_empty() || items.iter().any(is_placeholder),
        Value::Object(members) => members.is_empty() || members.values().any(is_placeholder),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

pub(super) fn stands_in(text: &str) -> bool {
    if text.len() > 60 {
        return false;
    }
    let brackets = [
        ("<", ">"),
        ("{{", "}}"),
        ("${", "}"),
        ("{", "}"),
        ("[", "]"),
    ];
    let is_slot = |(open, close): &(&str, &str)| {
        let inner = text
            .strip_prefix(open)
            .and_then(|rest| rest.strip_suffix(close));
        inner.is_some_and(|inner| {
            inner
                .chars()
                .all(|letter| letter.is_alphabetic() || " _-.'".contains(letter))
        })
    };
    let words = in_words(text);
    let shouted = text.contains('_') && !text.contains(char::is_lowercase);
    text.chars().all(|letter| " ?._-…".contains(letter))
        || brackets.iter().any(is_slot)
        || text.eq_ignore_ascii_case("n/a")
        || among!(
            &words.replace(' ', "_"),
            "unknown tbd tba tbc null undefined unspecified placeholder missing xxx xxxx xxxxx not_provided not_specified
             not_given not_available not_applicable to_be_determined to_be_confirmed to_be_decided yyyy_mm_dd hh_mm"
        )
        || words.starts_with("your ") && (shouted || !text.contains(' '))
        || words.ends_with(" here") && (words.starts_with("insert ") || shouted)
}
