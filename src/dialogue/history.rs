//! The library's conversation. It also records the questions that were asked, which the proxy would
//! keep in its ledger.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::ToolCall;
use crate::gate::{self, KnownQuestion, NO_RESULT, QuestionKind, Recalled};
use crate::wire::marker::HISTORY_TAG;
use crate::wire::{Message, Role};

/// The member of a message that only the library reads.
const NOTE: &str = "clarigate";

/// A conversation, which any number of agents can take turns on.
///
/// It serialises as an array of chat messages. A question's content begins `[CLARIFICATION]`, and
/// each reply has a member `clarigate` with its agent's name and the field that it asked for.
/// Nothing else is remembered, so caps and answers hold wherever the history is loaded again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct History(Vec<Map<String, Value>>);

/// What a question was about, which its words alone need not show.
#[derive(Serialize, Deserialize)]
pub(super) struct QuestionRecord {
    pub task: String,
    pub field: String,
    pub kind: QuestionKind,
}

impl History {
    /// A conversation that has not begun.
    pub fn new() -> Self {
        Self::default()
    }

    /// The messages, oldest first, as they are serialised.
    pub fn messages(&self) -> &[Map<String, Value>] {
        &self.0
    }

    /// Records what a call returned. The model reads it on the next turn, and it is evidence.
    ///
    /// Returns false, and records nothing, where no such call awaits a result in this history.
    pub fn add_result(&mut self, call: &ToolCall, result: impl Into<String>) -> bool {
        // Some providers use one id again and again; the latest call holds it.
        let makes_it = |message| call_ids(message).any(|id| id == call.id);
        let Some(at) = self.0.iter().rposition(makes_it) else {
            return false;
        };
        let awaits = self.awaited(at).contains(&call.id.as_str());
        if awaits {
            let place = at + 1 + self.results(at).count();
            self.0.insert(place, tool_message(&call.id, result.into()));
        }
        awaits
    }

    /// Adds the person's message, unless it is empty or a failed turn has added it already.
    pub(super) fn add_user_message(&mut self, text: &str) {
        let message = message("user", text);
        if !text.trim().is_empty() && self.0.last() != Some(&message) {
            self.0.push(message);
        }
    }

    pub(super) fn add_reply(&mut self, agent: &str, mut reply: Map<String, Value>) {
        // Reasoning and signatures stay, since some providers want them back with a call.
        reply.retain(|key, value| key == "content" || !(value.is_null() || *value == json!([])));
        reply.insert(NOTE.into(), json!({"agent": agent}));
        self.0.push(reply);
    }

    pub(super) fn add_question(&mut self, agent: &str, text: &str, asked: Option<QuestionRecord>) {
        let mut question = message("assistant", format!("{HISTORY_TAG} {text}"));
        let mut note = json!({"agent": agent});
        if let Some(asked) = asked {
            note["asked"] = json!(asked);
        }
        question.insert(NOTE.into(), note);
        self.0.push(question);
    }

    /// The messages as a provider takes them.
    pub(super) fn for_model(&self) -> Vec<Value> {
        let (mut messages, mut awaited) = (Vec::new(), Vec::new());
        let stand_in = |id| Value::from(tool_message(id, NO_RESULT.into()));
        for (at, entry) in self.0.iter().enumerate() {
            if text_of(entry, "role") != "tool" {
                messages.extend(awaited.into_iter().map(stand_in));
                awaited = self.awaited(at);
            }
            let mut message = entry.clone();
            message.shift_remove(NOTE);
            // The gate knows these without the tag, and a model that saw it would copy it.
            if let Some((question, _)) = known_question(entry) {
                message.insert("content".into(), question.into());
            }
            messages.push(message.into());
        }
        messages.extend(awaited.into_iter().map(stand_in));
        messages
    }

    /// What the proxy would have asked its ledger.
    pub(super) fn recalled(&self) -> Recalled {
        let recall = |(text, QuestionRecord { task, field, kind }): (&str, QuestionRecord)| {
            let fingerprint = gate::fingerprints(&[Message::new(Role::Assistant, text)]).pop()?;
            Some(KnownQuestion {
                fingerprint,
                task,
                field,
                kind,
            })
        };
        let questions = self.0.iter().filter_map(known_question);
        Recalled {
            questions: questions.filter_map(recall).collect(),
            ..Recalled::default()
        }
    }

    fn results(&self, at: usize) -> impl Iterator<Item = &Map<String, Value>> {
        let later = self.0.iter().skip(at + 1);
        later.take_while(|message| text_of(message, "role") == "tool")
    }

    /// The calls of the message at this place that have no result.
    fn awaited(&self, at: usize) -> Vec<&str> {
        let has_result = |id: &str| self.results(at).any(|r| text_of(r, "tool_call_id") == id);
        let calls = self.0.get(at).into_iter().flat_map(call_ids);
        calls.filter(|id| !has_result(id)).collect()
    }
}

fn known_question(message: &Map<String, Value>) -> Option<(&str, QuestionRecord)> {
    let asked = QuestionRecord::deserialize(message.get(NOTE)?.get("asked")?).ok()?;
    let text = text_of(message, "content").strip_prefix(HISTORY_TAG)?;
    Some((text.trim_start(), asked))
}

fn call_ids(message: &Map<String, Value>) -> impl Iterator<Item = &str> {
    let calls = message.get("tool_calls").and_then(Value::as_array);
    let calls = calls.into_iter().flatten();
    calls.filter_map(|call| call["id"].as_str())
}

fn text_of<'a>(message: &'a Map<String, Value>, key: &str) -> &'a str {
    message.get(key).and_then(Value::as_str).unwrap_or_default()
}

fn message(role: &str, content: impl Into<Value>) -> Map<String, Value> {
    Map::from_iter([
        ("role".into(), role.into()),
        ("content".into(), content.into()),
    ])
}

fn tool_message(id: &str, result: String) -> Map<String, Value> {
    let mut message = message("tool", result);
    message.insert("tool_call_id".into(), id.into());
    message
}
