//! Reads and edits JSON as raw text, parsing no more than is needed. All three APIs are built on
//! it.
//!
//! Parsers disagree on which of two equal keys wins, so a repeated key could show the gate one
//! value and the client another. Everything here refuses them.

mod object;
mod scan;
mod skip;
mod strict;

use std::borrow::Cow;
use std::fmt;

pub use object::{Object, take_value};
pub use scan::{check_size, quote_long_integers};
use serde::de::{self, Deserialize, Deserializer, Visitor};
pub use strict::{exact, strict};

/// A string in which half a surrogate pair, as JavaScript writes for a cut emoji, is no error.
#[derive(Clone, Debug, Default)]
pub struct Text<'a>(pub Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Lossy;
        impl<'de> Visitor<'de> for Lossy {
            type Value = Text<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Text<'de>, E> {
                Ok(Text(lossy(bytes)))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text<'de>, E> {
                Ok(Text(Cow::Owned(lossy(bytes).into_owned())))
            }
        }
        deserializer.deserialize_bytes(Lossy)
    }
}

pub(super) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    // The strict check is many times faster, and nearly always passes.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// The string that raw JSON text stands for, if it is one.
pub fn string(raw: &str) -> Option<String> {
    let text: Text = raw
        .starts_with('"')
        .then(|| serde_json::from_str(raw).ok())??;
    Some(text.0.into_owned())
}

pub fn quote(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

pub fn array<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut out = String::from("[");
    for item in items {
        if out.len() > 1 {
            out.push(',');
        }
        // With room for the bracket, a long item is not moved again.
        out.reserve(item.as_ref().len() + 1);
        out.push_str(item.as_ref());
    }
    out.push(']');
    out
}

/// A raw array's inside, without its brackets.
pub fn items_of(raw_array: &str) -> &str {
    let inside = raw_array
        .strip_prefix('[')
        .and_then(|r| r.strip_suffix(']'));
    inside.unwrap_or_default().trim()
}

/// Joins raw items, or runs of them, into one array. Empty ones are skipped.
pub fn concat<'a>(runs: impl IntoIterator<Item = &'a str>) -> String {
    array(runs.into_iter().filter(|run| !run.is_empty()))
}

/// Whether the text is one whole JSON value.
pub fn is_complete(text: &str) -> bool {
    serde_json::from_str::<de::IgnoredAny>(text).is_ok()
}

fn repeated<E: de::Error>(key: &str) -> E {
    E::custom(format_args!("the key `{key:.64}` is repeated"))
}

#[cfg(test)]
mod tests {
    use super::scan::{Excess, MAX_DEPTH};
    use super::*;

    #[test]
    fn members_survive_an_edit_byte_for_byte() {
        let text = r#"{"seed":123456789012345678901234567890,"x": [1.50, "\u00e9"],"a\"b":1}"#;
        let mut object = Object::parse(text).unwrap();
        object.set("n", "1");
        let expected =
            r#"{"seed":123456789012345678901234567890,"x":[1.50, "\u00e9"],"a\"b":1,"n":1}"#;
        assert_eq!(object.to_json(), expected);
    }

    #[test]
    fn a_repeated_key_is_refused_however_it_is_spelt() {
        assert!(Object::parse(r#"{"tools":1,"t\u006fols":2}"#).is_err());
        assert!(strict(r#"{"a":[{"b":1,"b":2}]}"#).is_err());
    }

    #[test]
    fn half_a_surrogate_pair_is_readable() {
        assert!(string(r#""cut \ud83d""#).unwrap().starts_with("cut "));
    }

    #[test]
    fn brackets_in_strings_do_not_nest() {
        let brackets = "[".repeat(MAX_DEPTH + 1);
        assert_eq!(check_size(brackets.as_bytes(), 999), Err(Excess::Depth));
        assert_eq!(check_size(b"[1,2,3]", 2), Err(Excess::Values(2)));
        assert_eq!(
            check_size(format!(r#"["\"{brackets}"]"#).as_bytes(), 2),
            Ok(())
        );
    }

    #[test]
    fn the_quick_reader_allows_the_same_depth() {
        for (depth, inner) in [MAX_DEPTH - 2, MAX_DEPTH - 1, MAX_DEPTH]
            .into_iter()
            .flat_map(|depth| [(depth, ""), (depth, "1"), (depth, "{}")])
        {
            let text = format!(
                r#"{{"a":{}{inner}{}}}"#,
                "[".repeat(depth),
                "]".repeat(depth)
            );
            let is_allowed = check_size(text.as_bytes(), 999).is_ok();
            assert_eq!(
                Object::split(&text).is_some(),
                is_allowed,
                "{depth} {inner}"
            );
        }
    }

    #[test]
    fn only_long_integers_are_quoted() {
        let text = r#"{"a":[12345678901234567890123],"b":"99999999999999999999999","c":1e30}"#;
        let quoted = r#"{"a":["12345678901234567890123"],"b":"99999999999999999999999","c":1e30}"#;
        assert_eq!(quote_long_integers(text).unwrap(), quoted);
        assert_eq!(quote_long_integers(r#"{"a":-5}"#), None);
    }
}
