//! JSON read no further than needed, and never in two ways.
//!
//! Parsers disagree on which of two equal keys wins, so a repeated key could show the gate one
//! value and the client another. Everything here refuses them.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

const MAX_DEPTH: usize = 100;

/// An object whose members stay raw JSON text, in their order.
#[derive(Clone, Debug, Default)]
pub struct Object<'a> {
    members: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// A member's raw text; `null` reads as absent.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.member(name).map(|raw| &**raw)
    }

    /// Like `get`, for a member that still points into the parsed text.
    pub fn original(&self, name: &str) -> Option<&'a str> {
        match self.member(name)? {
            Cow::Borrowed(raw) => Some(raw),
            Cow::Owned(_) => None,
        }
    }

    fn member(&self, name: &str) -> Option<&Cow<'a, str>> {
        let (_, raw) = self.members.iter().find(|(key, _)| key == name)?;
        (raw != "null").then_some(raw)
    }

    pub fn has(&self, name: &str) -> bool {
        self.members.iter().any(|(key, _)| key == name)
    }

    /// A member that is a string.
    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).and_then(string)
    }

    pub fn set(&mut self, name: impl Into<Cow<'a, str>>, raw: impl Into<Cow<'a, str>>) {
        let (name, raw) = (name.into(), raw.into());
        match self.members.iter_mut().find(|(key, _)| *key == name) {
            Some(member) => member.1 = raw,
            None => self.members.push((name, raw)),
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.members.retain(|(key, _)| key != name);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.members.iter().map(|(key, raw)| (&**key, &**raw))
    }

    pub fn to_json(&self) -> String {
        let size: usize = self.iter().map(|(k, raw)| k.len() + raw.len() + 4).sum();
        let mut out = String::with_capacity(size + 2);
        out.push('{');
        for (position, (key, raw)) in self.iter().enumerate() {
            if position > 0 {
                out.push(',');
            }
            if key.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') {
                out.extend(["\"", key, "\""]);
            } else {
                out.push_str(&quote(key));
            }
            out.push(':');
            out.push_str(raw);
        }
        out.push('}');
        out
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;
        impl<'de> Visitor<'de> for Members {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a JSON object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Object<'de>, A::Error> {
                let mut members = Vec::new();
                while let Some((Text(key), raw)) = map.next_entry::<Text, &RawValue>()? {
                    members.push((key, Cow::Borrowed(raw.get())));
                }
                match repeated_key(&members) {
                    Some(key) => Err(repeated(key)),
                    None => Ok(Object { members }),
                }
            }
        }
        deserializer.deserialize_map(Members)
    }
}

fn repeated_key<'m>(members: &'m [(Cow<str>, Cow<str>)]) -> Option<&'m str> {
    let mut keys = members.iter().map(|(key, _)| &**key).enumerate();
    let found = if members.len() <= 16 {
        keys.find(|(at, key)| members[..*at].iter().any(|(other, _)| other == key))
    } else {
        let mut seen = HashSet::new();
        keys.find(|(_, key)| !seen.insert(*key))
    };
    found.map(|(_, key)| key)
}

fn repeated<E: de::Error>(key: &str) -> E {
    E::custom(format_args!("the key `{key:.64}` is repeated"))
}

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
    Value::from(text).to_string()
}

pub fn array<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut out = String::from("[");
    for item in items {
        if out.len() > 1 {
            out.push(',');
        }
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

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Excess {
    #[error("nests deeper than {MAX_DEPTH} levels")]
    Depth,
    #[error("has more than {0} values")]
    Values(usize),
}

/// Parsed, a tiny value takes a hundred times its bytes, so a limit on bytes is not enough.
pub fn check_size(bytes: &[u8], max_values: usize) -> Result<(), Excess> {
    let (mut depth, mut values, mut at) = (0_usize, 0, 0);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'{' | b'[' if depth == MAX_DEPTH => return Err(Excess::Depth),
            b'{' | b'[' | b',' if values == max_values => return Err(Excess::Values(max_values)),
            b'{' | b'[' => (depth, values) = (depth + 1, values + 1),
            b',' => values += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            b'"' => at = end_of_string(bytes, at),
            _ => {}
        }
    }
    Ok(())
}

fn end_of_string(bytes: &[u8], mut at: usize) -> usize {
    while let Some(found) = bytes
        .get(at..)
        .and_then(|b| memchr::memchr2(b'"', b'\\', b))
    {
        at += found + 1;
        if bytes[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    bytes.len()
}

/// Parses a whole tree, refusing a repeated key at any depth.
pub fn strict(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text).map(|Strict(value)| value)
}

struct Strict(Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StrictVisitor).map(Strict)
    }
}

struct StrictVisitor;

impl<'de> Visitor<'de> for StrictVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Strict(item)) = seq.next_element()? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            if members.contains_key(&key) {
                return Err(repeated(&key));
            }
            members.insert(key, map.next_value::<Strict>()?.0);
        }
        Ok(Value::Object(members))
    }
}

/// The same JSON text with integers beyond 64 bits as strings, if it has any. Parsing would
/// round them, and a near miss of a long number would then look like a match.
pub fn quote_long_integers(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let (mut out, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        if byte == b'"' {
            at = end_of_string(bytes, at);
        } else if byte == b'-' || byte.is_ascii_digit() {
            let in_number = |b: &&u8| b.is_ascii_digit() || b".eE+-".contains(b);
            at += bytes[at..].iter().take_while(in_number).count();
            let number = &text[start..at];
            let is_integer = !number.contains(['.', 'e', 'E']);
            if is_integer && number.parse::<i64>().is_err() && number.parse::<u64>().is_err() {
                out.extend([&text[copied..start], "\"", number, "\""]);
                copied = at;
            }
        }
    }
    (copied > 0).then(|| out + &text[copied..])
}

#[cfg(test)]
mod tests {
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
    fn only_long_integers_are_quoted() {
        let text = r#"{"a":[12345678901234567890123],"b":"99999999999999999999999","c":1e30}"#;
        let quoted = r#"{"a":["12345678901234567890123"],"b":"99999999999999999999999","c":1e30}"#;
        assert_eq!(quote_long_integers(text).unwrap(), quoted);
        assert_eq!(quote_long_integers(r#"{"a":-5}"#), None);
    }
}
