//! Tool calls: read from every shape that providers send, written in the one that clients read.

use std::collections::HashSet;

use crate::wire::json::{self, Object, quote};
use crate::wire::message::MAX_CALLS;
use crate::wire::{Call, ReplyError};

const MAX_EXTRA: usize = 32;

/// Reads an entry of `tool_calls`: a whole call or a delta of one.
pub fn read(part: &Object) -> serde_json::Result<Call> {
    let mut call = match (part.get("function"), part.get("custom")) {
        (Some(function), _) => read_function(&Object::parse(function)?),
        (None, Some(custom)) => {
            let custom = Object::parse(custom)?;
            Call {
                name: custom.text("name").unwrap_or_default(),
                arguments: custom.text("input").unwrap_or_default(),
                custom: true,
                ..Call::default()
            }
        }
        (None, None) => Call::default(),
    };
    call.id = part.text("id").unwrap_or_default();
    let known = ["id", "index", "type", "function", "custom"];
    let unknown = part.iter().filter(|(name, _)| !known.contains(name));
    call.extra = unknown
        .take(MAX_EXTRA)
        .map(|(k, raw)| (k.into(), raw.into()))
        .collect();
    Ok(call)
}

pub fn read_function(function: &Object) -> Call {
    let arguments = function.get("arguments").unwrap_or_default();
    Call {
        name: function.text("name").unwrap_or_default(),
        // Some providers send the object itself.
        arguments: json::string(arguments).unwrap_or_else(|| arguments.to_owned()),
        ..Call::default()
    }
}

/// Whether a whole call already has the shape that `write` would give it.
pub fn is_canonical(part: &Object) -> bool {
    let function = part.get("function").and_then(|raw| Object::parse(raw).ok());
    let has_text = function.is_some_and(|f| f.get("arguments").is_some_and(|a| a.starts_with('"')));
    has_text && part.get("type") == Some("\"function\"") && !part.has("custom")
}

/// `index` is set in a stream.
pub fn write(call: &Call, index: Option<usize>) -> String {
    let mut part = Object::default();
    if let Some(index) = index {
        part.set("index", index.to_string());
    }
    part.set("id", quote(&call.id));
    if call.custom {
        let (name, input) = (quote(&call.name), quote(&call.arguments));
        part.set("type", "\"custom\"");
        part.set("custom", format!(r#"{{"name":{name},"input":{input}}}"#));
    } else {
        part.set("type", "\"function\"");
        part.set("function", write_function(call));
    }
    for (name, raw) in &call.extra {
        part.set(name, raw);
    }
    part.to_json()
}

pub fn write_function(call: &Call) -> String {
    let (name, arguments) = (quote(&call.name), quote(&call.arguments));
    format!(r#"{{"name":{name},"arguments":{arguments}}}"#)
}

/// Gives each call an id of its own and mends empty or `{}`-prefixed arguments.
/// Returns whether anything changed.
pub fn mend(calls: &mut [Call], cut_short: bool, id_prefix: &str) -> bool {
    let (mut changed, mut ids) = (false, HashSet::new());
    for (at, call) in calls.iter_mut().enumerate() {
        if call.id.is_empty() || !ids.insert(call.id.clone()) {
            call.id = format!("{id_prefix}{at}");
            changed = true;
        }
        let mended = match call.arguments.trim() {
            _ if call.custom => None,
            // Cut short, no arguments means that they had yet to come.
            "" => (!cut_short).then_some("{}"),
            text => text.strip_prefix("{}").filter(|rest| rest.starts_with('{')),
        };
        if let Some(arguments) = mended {
            call.arguments = arguments.to_owned();
            changed = true;
        }
    }
    changed
}

/// Builds calls from deltas, whose indexes and ids may be absent, shared or repeated.
#[derive(Default)]
pub struct CallAssembler {
    calls: Vec<Call>,
    /// The index that each call's deltas carry.
    indexes: Vec<Option<u64>>,
    /// For each call whose deltas each repeat all the arguments so far: where the latest one
    /// starts.
    repeats_from: Vec<Option<usize>>,
}

impl CallAssembler {
    pub fn add_whole(&mut self, call: Call, index: Option<u64>) -> Result<(), ReplyError> {
        if self.calls.len() == MAX_CALLS {
            let cause = format!("it has more than {MAX_CALLS} tool calls");
            return Err(ReplyError::Garbled(cause));
        }
        self.calls.push(call);
        self.indexes.push(index);
        self.repeats_from.push(Some(0));
        Ok(())
    }

    pub fn add_delta(&mut self, delta: Call, index: Option<u64>) -> Result<(), ReplyError> {
        let Some(at) = self.continued_by(&delta, index) else {
            return self.add_whole(delta, index);
        };
        let (call, from) = (&mut self.calls[at], &mut self.repeats_from[at]);
        if !delta.arguments.is_empty() {
            let repeats =
                from.is_some_and(|from| delta.arguments.starts_with(&call.arguments[from..]));
            *from = repeats.then_some(call.arguments.len());
        }
        if call.id.is_empty() {
            call.id = delta.id;
        }
        if call.name != delta.name {
            call.name.push_str(&delta.name);
        }
        call.arguments.push_str(&delta.arguments);
        call.custom |= delta.custom;
        for (name, raw) in delta.extra {
            let known = call.extra.iter().position(|(other, _)| *other == name);
            match known {
                Some(at) if raw != "null" => call.extra[at].1 = raw,
                None if call.extra.len() < MAX_EXTRA => call.extra.push((name, raw)),
                _ => {}
            }
        }
        Ok(())
    }

    fn continued_by(&self, delta: &Call, index: Option<u64>) -> Option<usize> {
        let at_index = |at: &usize| index.is_none() || self.indexes[*at] == index;
        let mut candidates = (0..self.calls.len()).rev().filter(at_index);
        let has_id = !delta.id.is_empty();
        let same_id = |at: &usize| has_id && self.calls[*at].id == delta.id;
        let at = candidates.clone().find(same_id).or(candidates.next())?;
        let call = &self.calls[at];
        let named_again = !delta.name.is_empty() && !call.name.is_empty();
        let other_id = has_id && !call.id.is_empty() && call.id != delta.id;
        let is_whole = || call.arguments.ends_with('}') && json::is_complete(&call.arguments);
        let opens = delta.arguments.starts_with('{');
        let starts_another = match (named_again, other_id) {
            (true, true) => true,
            (true, false) if call.name != delta.name => !call.arguments.is_empty(),
            (true, false) if has_id && call.arguments == delta.arguments => false,
            (true, false) => (opens || !has_id && delta.arguments.is_empty()) && is_whole(),
            (false, true) => (opens || delta.arguments.is_empty()) && is_whole(),
            (false, false) => false,
        };
        (!starts_another).then_some(at)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let is_begun = |call: &&Call| {
            !(call.id.is_empty() && call.name.is_empty() && call.arguments.is_empty())
        };
        self.calls
            .iter()
            .filter(is_begun)
            .map(|call| call.name.as_str())
    }

    /// Without the deltas that never became a call, such as a lone signature.
    pub fn finish(mut self) -> Vec<Call> {
        let is_call = |call: &Call| !call.name.is_empty() || !call.arguments.is_empty();
        self.calls
            .iter_mut()
            .zip(self.repeats_from)
            .for_each(|(call, from)| {
                // Some providers send all the arguments so far in every delta.
                if let Some(from) = from
                    .filter(|from| *from > 0 && !call.custom && !json::is_complete(&call.arguments))
                {
                    call.arguments.drain(..from);
                }
            });
        self.calls.retain(is_call);
        self.calls
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Delta = (Option<u64>, &'static str, &'static str, &'static str);

    fn assemble(deltas: &[Delta]) -> Vec<String> {
        let mut assembly = CallAssembler::default();
        for &(index, id, name, arguments) in deltas {
            let delta = Call {
                id: id.into(),
                name: name.into(),
                arguments: arguments.into(),
                ..Call::default()
            };
            assembly.add_delta(delta, index).unwrap();
        }
        let mut calls = assembly.finish();
        mend(&mut calls, false, "new");
        let show = |call: &Call| format!("{} {}{}", call.id, call.name, call.arguments);
        calls.iter().map(show).collect()
    }

    #[test]
    fn interleaved_calls_are_kept_apart_by_index() {
        let deltas = [
            (Some(1), "x", "a", "{\"k\""),
            (Some(2), "y", "b", ""),
            (Some(1), "", "", ":1}"),
        ];
        assert_eq!(assemble(&deltas), ["x a{\"k\":1}", "y b{}"]);
    }

    #[test]
    fn calls_with_no_index_or_one_index_are_kept_apart() {
        for index in [None, Some(0)] {
            let deltas = [(index, "", "a", "{\"k\":1}"), (index, "", "a", "{\"k\":2}")];
            assert_eq!(assemble(&deltas), ["new0 a{\"k\":1}", "new1 a{\"k\":2}"]);
        }
    }

    #[test]
    fn repeated_ids_and_names_and_a_leading_empty_object_are_absorbed() {
        let repeated = [(Some(0), "x", "a", "{\"k\""), (Some(0), "x", "a", ":1}")];
        assert_eq!(assemble(&repeated), ["x a{\"k\":1}"]);
        let prefixed = [(Some(0), "x", "a", "{}"), (Some(0), "", "", "{\"k\":1}")];
        assert_eq!(assemble(&prefixed), ["x a{\"k\":1}"]);
    }
}
