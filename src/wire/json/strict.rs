//! Parses JSON into a whole tree and refuses repeated keys, which `serde_json` alone would accept.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{check_size, repeated};

const MAX_VALUES: usize = 250_000;

/// Parses a whole tree, refusing a repeated key at any depth.
pub fn strict(text: &str) -> serde_json::Result<Value> {
    if text.len() > MAX_VALUES {
        check_size(text.as_bytes(), MAX_VALUES)
            .map_err(|excess| Error::custom(format_args!("it {excess}")))?;
    }
    serde_json::from_str(text).map(|Strict(value)| value)
}

/// Like `strict`, with integers beyond 64 bits as strings. An error quotes nothing, and follows a
/// plural, as in "the arguments are too large".
pub fn exact(text: &str) -> Result<Value, String> {
    check_size(text.as_bytes(), MAX_VALUES).map_err(|_| "are too large")?;
    let quoted = super::quote_long_integers(text);
    let parsed = serde_json::from_str(quoted.as_deref().unwrap_or(text));
    parsed
        .map(|Strict(value)| value)
        .map_err(|_| "are not whole JSON".into())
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
