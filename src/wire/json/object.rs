//! Reads and edits one object, and leaves the rest of the text as it is.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::skip::take_raw;
use super::{Text, array, quote, repeated, string};

/// An object whose members stay raw JSON text, in their order.
#[derive(Clone, Debug, Default)]
pub struct Object<'a> {
    members: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        // If the fast reader fails, serde reads the text again and gives the error.
        Self::split(text).map_or_else(|| serde_json::from_str(text), Ok)
    }

    /// From names and raw values.
    pub fn of(members: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self {
            members: members
                .into_iter()
                .map(|(name, raw)| (name.into(), raw.into()))
                .collect(),
        }
    }

    /// Passes over each member once. None where the text is no sound object, or nests too deeply.
    pub fn split(text: &'a str) -> Option<Self> {
        let mut rest = after(text, '{')?;
        let mut members = Vec::with_capacity(8);
        loop {
            let (Text(key), _) = take_value(&mut rest)?;
            rest = after(rest, ':')?;
            let raw = take_raw(&mut rest)?;
            members.push((key, Cow::Borrowed(raw)));
            match after(rest, ',') {
                Some(more) => rest = more,
                None => break,
            }
        }
        let is_whole = after(rest, '}')?.is_empty() && repeated_key(&members).is_none();
        is_whole.then_some(Self { members })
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

    pub fn retain(&mut self, keeps: impl Fn(&str, &str) -> bool) {
        self.members.retain(|(key, raw)| keeps(key, raw));
    }

    /// A member, unless it is missing or has another shape.
    pub fn read<'s, T: Deserialize<'s>>(&'s self, name: &str) -> Option<T> {
        serde_json::from_str(self.get(name)?).ok()
    }

    /// A member that is an object, or else an empty one.
    pub fn object(&self, name: &str) -> Object<'a> {
        self.original(name)
            .and_then(|raw| Object::parse(raw).ok())
            .unwrap_or_default()
    }

    /// Changes a member that is an object.
    pub fn edit(&mut self, name: &'static str, change: impl FnOnce(&mut Object)) {
        if let Some(mut member) = self.read::<Object>(name) {
            change(&mut member);
            let changed = member.to_json();
            self.set(name, changed);
        }
    }

    /// Changes a member that is an array of objects.
    pub fn edit_list(&mut self, name: &'static str, change: impl FnOnce(&mut Vec<Object>)) {
        if let Some(mut list) = self.read::<Vec<Object>>(name) {
            change(&mut list);
            let changed = array(list.iter().map(Object::to_json));
            self.set(name, changed);
        }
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
                let mut members = Vec::with_capacity(8);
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

/// The text after a punctuation mark, without the white space around that mark.
fn after(text: &str, sign: char) -> Option<&str> {
    const SPACE: [char; 4] = [' ', '\n', '\r', '\t'];
    let rest = text.trim_start_matches(SPACE).strip_prefix(sign)?;
    Some(rest.trim_start_matches(SPACE))
}

/// Takes the value that a text starts with, and its raw form.
pub fn take_value<'a, T: Deserialize<'a>>(text: &mut &'a str) -> Option<(T, &'a str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok()?;
    let (raw, rest) = text.split_at_checked(values.byte_offset())?;
    *text = rest;
    Some((value, raw))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_to_read_an_object_agree() {
        let pieces: Vec<_> =
            r#"{ } [ ] , : " \ "a": "\u0061" 1 -.e null [97] "\ud83d" é \u \u00g1 \x 01 {} []"#
                .split(' ')
                .chain([" ", "\n", "\u{c}", "\u{a0}"])
                .collect();
        let (mut random, mut read) = (fastrand::Rng::with_seed(7), 0);
        for _ in 0..20_000 {
            let mut text =
                r#"{"a":1,"b":[true,{"c":"d","f":[]}],"g":"a longer \"text\"\n","e":-1.5}"#
                    .to_owned();
            for _ in 0..random.usize(1..3) {
                let from = text.floor_char_boundary(random.usize(..=text.len()));
                let to = text.floor_char_boundary(from + random.usize(..4));
                text.replace_range(from..to, pieces[random.usize(..pieces.len())]);
            }
            let slow = serde_json::from_str::<Object>(&text).ok();
            let slow = slow
                .map(|object| object.members)
                .filter(|all| !all.is_empty());
            read += usize::from(slow.is_some());
            assert_eq!(
                Object::split(&text).map(|object| object.members),
                slow,
                "{text}"
            );
        }
        assert!(read > 500, "{read}");
    }
}
