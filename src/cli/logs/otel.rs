//! Finds the calls of a model in OpenTelemetry's spans and events, in OTLP's JSON or as an SDK
//! prints them. `conventions` knows what each tracer calls its attributes.

use std::collections::{HashMap, HashSet};

use hashlink::LruCache;
use serde_json::{Map, Value, json};

use super::conventions;
use super::messages::member;
use super::pair::{Pair, labelled, pair};
use super::unwrapped;

const MAX_OPEN_SPANS: usize = 4096;
const MAX_KNOWN_SPANS: usize = 1 << 20;

/// Some tracers write each message as an event of its own, in another record than its span.
pub struct Traces {
    /// By span: the messages so far.
    said: LruCache<String, Vec<Value>>,
    /// The spans whose reply has been read, and whether it came as an event.
    answered: HashMap<String, bool>,
    /// The spans of a model's calls that have shown no messages so far.
    empty: HashSet<String>,
}

impl Default for Traces {
    fn default() -> Self {
        Self {
            said: LruCache::new(MAX_OPEN_SPANS),
            answered: HashMap::new(),
            empty: HashSet::new(),
        }
    }
}

impl Traces {
    /// None where the record is no span.
    pub fn pairs(&mut self, record: &Value) -> Option<Vec<Pair>> {
        let mut nodes = Vec::new();
        collect(record, &Value::Null, &mut nodes);
        let is_export = member(record, &["resourceSpans", "resourceLogs", "batches"]).is_some();
        (is_export || !nodes.is_empty()).then(|| {
            nodes
                .into_iter()
                .filter_map(|(node, id)| self.read(node, id))
                .collect()
        })
    }

    /// How many calls of a model came without their messages.
    pub fn empty_spans(&self) -> usize {
        self.empty.len()
    }

    fn read(&mut self, node: &Value, id: &Value) -> Option<Pair> {
        let (all, span) = (
            Value::Object(attributes(&node["attributes"])),
            id.to_string(),
        );
        let name = member(node, &["eventName", "event_name"])
            .or(member(&all, &["event.name"]))
            .or(node.get("name"));
        let event = name
            .and_then(Value::as_str)
            .and_then(|name| name.strip_prefix("gen_ai."));
        let found = match (conventions::content(&all), event) {
            (Some((input, output, tools)), _) => pair(&input, &output, tools),
            (None, Some("choice")) => {
                let said = self.said.get(&span).cloned().unwrap_or_default();
                let body = body(node, &all);
                let reply = body.get("message").map(unwrapped).unwrap_or(body);
                // With capture off, a tracer still writes the events, and a call's name.
                let has_content = said.iter().any(|message| message.get("content").is_some());
                pair(
                    &said.into(),
                    if has_content { &reply } else { &Value::Null },
                    Vec::new(),
                )
            }
            (None, Some(event)) => {
                let (role, mut message) = (event.strip_suffix(".message")?, body(node, &all));
                let members = message.as_object_mut()?;
                members.entry("role").or_insert(role.into());
                members.extend(
                    members
                        .get("id")
                        .cloned()
                        .map(|id| ("tool_call_id".into(), id)),
                );
                // Without span ids, only the reply shows where one call ends.
                if self.answered.remove(&span).is_some() {
                    self.said.remove(&span);
                }
                let mut said = self.said.remove(&span).unwrap_or_default();
                said.push(message);
                self.said.insert(span, said);
                return None;
            }
            (None, None) => {
                let has_failed = all.get("error.type").is_some() || is_error(&node["status"]);
                let is_missed = conventions::is_model_call(&all)
                    && !has_failed
                    && !self.answered.contains_key(&span);
                if is_missed && self.empty.len() < MAX_KNOWN_SPANS {
                    self.empty.insert(span);
                }
                return None;
            }
        };
        self.empty.remove(&span);
        // A tracer may write the same call both in its span and as an event.
        let is_event = event.is_some();
        if !id.is_null() && self.answered.get(&span) == Some(&!is_event) {
            return None;
        } else if self.answered.len() < MAX_KNOWN_SPANS
            && !matches!(found, Some(Err(_)) if !is_event)
        {
            self.answered.insert(span, is_event);
        }
        let found = found.filter(|found| found.is_ok() || !is_error(&node["status"]))?;
        Some(labelled(found, Some(id), started(node)))
    }
}

fn is_error(status: &Value) -> bool {
    member(status, &["code", "status_code"])
        .is_some_and(|code| *code == 2 || code.to_string().contains("ERROR"))
}

/// An event's content: its body, or its attributes where it is part of a span.
fn body(event: &Value, attributes: &Value) -> Value {
    let body = match member(event, &["body"]) {
        Some(body) if member(body, &["kvlistValue", "stringValue"]).is_some() => plain(body),
        Some(body) => body.clone(),
        None => attributes
            .get("gen_ai.event.content")
            .unwrap_or(attributes)
            .clone(),
    };
    unwrapped(&body)
}

fn started(node: &Value) -> Option<Value> {
    let nanoseconds = member(node, &["startTimeUnixNano", "timeUnixNano"])
        .and_then(|time| time.to_string().trim_matches('"').parse().ok());
    let time = nanoseconds.and_then(|time| jiff::Timestamp::from_nanosecond(time).ok());
    let written = member(node, &["start_time", "timestamp"]).filter(|time| time.is_string());
    time.map(|time| json!(time)).or(written.cloned())
}

/// Spans, their events and log records are all objects with `attributes` or a name. Each is listed
/// with the id of its span.
fn collect<'v>(node: &'v Value, span: &'v Value, found: &mut Vec<(&'v Value, &'v Value)>) {
    const LISTS: [&str; 8] = [
        "resourceSpans",
        "batches",
        "scopeSpans",
        "spans",
        "events",
        "resourceLogs",
        "scopeLogs",
        "logRecords",
    ];
    let own = member(node, &["spanId", "span_id"]).or(node["context"].get("span_id"));
    let span = own.unwrap_or(span);
    found.extend(member(node, &["attributes", "eventName"]).map(|_| (node, span)));
    LISTS
        .iter()
        .filter_map(|key| node[key].as_array())
        .flatten()
        .for_each(|inner| collect(inner, span, found));
}

/// OTLP wraps each value in an object that names its type.
fn plain(value: &Value) -> Value {
    let list = |inner: &Value| inner["values"].as_array().cloned().unwrap_or_default();
    match value
        .as_object()
        .and_then(|wrapper| wrapper.iter().next())
        .map(|(kind, inner)| (kind.as_str(), inner))
    {
        Some(("arrayValue", inner)) => list(inner).iter().map(plain).collect(),
        Some(("kvlistValue", inner)) => attributes(&inner["values"]).into(),
        Some(("intValue", Value::String(digits))) => digits.parse().unwrap_or_default(),
        Some((_, inner)) => inner.clone(),
        None => Value::Null,
    }
}

fn attributes(written: &Value) -> Map<String, Value> {
    match written {
        Value::Array(pairs) => pairs
            .iter()
            .filter_map(|pair| Some((pair["key"].as_str()?.to_owned(), plain(&pair["value"]))))
            .collect(),
        other => other.as_object().cloned().unwrap_or_default(),
    }
}
