//! Reads a chat request's `messages` into the plain `Message`s that the gate judges against.

use std::collections::HashMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::calls;
use crate::wire::json::Object;
use crate::wire::{Api, ApiError, CLARIFY, Message, Role};

#[derive(Deserialize)]
struct HistoryEntry<'a> {
    role: Speaker,
    #[serde(default)]
    content: Content,
    #[serde(borrow)]
    name: Option<&'a RawValue>,
    /// LangChain's mark on a result.
    #[serde(borrow)]
    status: Option<&'a RawValue>,
    tool_call_id: Option<String>,
    tool_calls: Option<Vec<Object<'a>>>,
    function_call: Option<Object<'a>>,
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "lowercase", expecting = "a role")]
enum Speaker {
    User,
    #[serde(alias = "developer")]
    System,
    #[serde(alias = "function")]
    Tool,
    /// An unknown role is trusted least: the model's own words are no evidence.
    #[serde(other)]
    Assistant,
}

pub fn history(messages: &str) -> Result<Vec<Message>, ApiError> {
    let read = serde_json::from_str(messages).map(|Messages(messages)| messages);
    read.map_err(|error| {
        ApiError::invalid("messages", format!("`messages` cannot be read: {error}."))
    })
}

struct Messages(Vec<Message>);

impl<'de> Deserialize<'de> for Messages {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Vec::with_capacity(16)))
    }
}

impl<'de> Visitor<'de> for Messages {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array of messages")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        let mut clarify_calls = HashMap::new();
        while let Some(entry) = entries.next_element::<HistoryEntry>()? {
            let mut message = entry
                .into_message(&mut clarify_calls)
                .map_err(A::Error::custom)?;
            if let Some(previous) = self.0.last_mut() {
                message.move_question_to(previous);
            }
            self.0.push(message);
        }
        Ok(self)
    }
}

impl HistoryEntry<'_> {
    /// `clarify_calls` holds, by id, the arguments of the calls so far whose results are the person's words.
    fn into_message(
        self,
        clarify_calls: &mut HashMap<String, String>,
    ) -> serde_json::Result<Message> {
        let mut made = Vec::new();
        for part in self.tool_calls.iter().flatten() {
            made.push(calls::read(part)?);
        }
        made.extend(self.function_call.as_ref().map(calls::read_function));
        for call in &made {
            // Some providers use one id again and again; the latest call holds it.
            if call.name == CLARIFY {
                clarify_calls.insert(call.id.clone(), call.arguments.clone());
            } else {
                clarify_calls.remove(&call.id);
            }
        }
        let is_named_clarify =
            (self.name).is_some_and(|name| name.get().trim_matches('"') == CLARIFY);
        let id = self
            .tool_call_id
            .as_deref()
            .or(is_named_clarify.then_some(""));
        let asked = id.and_then(|id| clarify_calls.get(id)).map(String::as_str);
        let asked = asked.or((is_named_clarify && self.tool_call_id.is_none()).then_some(""));
        let role = match self.role {
            Speaker::System => Role::System,
            Speaker::User => Role::User,
            Speaker::Tool => Role::Tool,
            Speaker::Assistant => Role::Assistant,
        };
        let mut message = Message {
            role,
            calls: made,
            answers_call: self.tool_call_id,
            is_error: self.status.is_some_and(|raw| raw.get() == "\"error\""),
            ..self.content.0
        };
        if let Some(asked) = asked.filter(|_| role == Role::Tool) {
            message.mark_as_answer_to(asked);
        }
        Ok(message)
    }
}

/// A message whose role is still to be set.
struct Content(Message);

impl Default for Content {
    fn default() -> Self {
        Self(Message::new(Role::Assistant, ""))
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_option(ContentVisitor)
    }
}

struct ContentVisitor;

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("`content` as a string or an array of parts")
    }

    fn visit_none<E>(self) -> Result<Content, E> {
        Ok(Content::default())
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Content, D::Error> {
        // As bytes, a string may hold half a surrogate pair; an array still reaches `visit_seq`.
        deserializer.deserialize_bytes(self)
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Content, E> {
        Ok(Content(Message::new(
            Role::Assistant,
            crate::wire::json::lossy(bytes),
        )))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Content, A::Error> {
        let mut content = Content::default();
        while let Some(part) = parts.next_element::<Object>()? {
            match part.text("text") {
                Some(text) => content.0.add_block(text),
                None if part.get("text").is_some() => {
                    return Err(A::Error::custom("a part's `text` must be a string"));
                }
                None if part.get("refusal").is_some() => {}
                None => content.0.attach(Api::Chat, &part),
            }
        }
        Ok(content)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_roles_and_calls_are_read() {
        let messages = history(
            r#"[{"role":"developer","content":"cut \ud83d"},
            {"role":"user","content":[{"type":"text","text":"a"},{"type":"image_url","image_url":{}},{"type":"text","text":"b"}]},
            {"role":"assistant","content":null,"function_call":null,"tool_calls":[
              {"id":"1","type":"function","function":{"name":"clarify","arguments":"{}"}},
              {"id":"2","type":"function","function":{"name":"find","arguments":{"q":1}}}]},
            {"role":"tool","tool_call_id":"1","content":"Friday"},
            {"role":"tool","tool_call_id":"2","content":"none"}]"#,
        )
        .unwrap();
        let roles: Vec<_> = messages.iter().map(|message| message.role).collect();
        use Role::*;
        assert_eq!(roles, [System, User, Assistant, User, Tool]);
        assert_eq!(messages[1].text, "a\nb");
        assert!(messages[1].has_attachment);
        assert_eq!(messages[2].calls[1].arguments, r#"{"q":1}"#);
    }
}
