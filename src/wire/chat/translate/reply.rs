//! Reads a chat reply for a client of another API. That API's [`Output`] writes it.
//!
//! Text goes out as it comes. Calls go out whole at the end, since only then is it certain which
//! delta belongs to which.

use std::sync::Arc;

use serde_json::Value;

use crate::wire::chat::calls::{self, CallAssembler};
use crate::wire::chat::failed_call;

use crate::wire::chat::read::{aborted, text_of_parts};
use crate::wire::exchange::{check_reply_size, garbled};
use crate::wire::json::{self, Object};
use crate::wire::{Call, ReplyError};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextKind {
    Reasoning,
    Text,
    Refusal,
}

/// How a chat reply ended.
pub struct End {
    pub calls: Vec<Call>,
    /// It is none where the reply stopped before a call's arguments came.
    pub finish_reason: Option<String>,
    /// Chat's `usage`, or null.
    pub usage: Value,
}

/// Writes a reply in the client's API. `events` is none for a reply that is not streamed.
pub trait Output: Send + Sync {
    /// Takes the top level of the first chunk that has a choice.
    fn begin(&mut self, chunk: &Object, events: Option<&mut String>);

    fn text(&mut self, kind: TextKind, text: &str, events: Option<&mut String>);

    /// Returns the whole reply.
    fn end(&mut self, end: End, events: Option<&mut String>) -> String;
}

pub struct Translator {
    output: Box<dyn Output>,
    /// For the ids of calls that have none.
    seed: String,
    /// Set where the gate judges the reply, so that a call that the provider refused is read too.
    pub judged_tools: Option<Arc<[String]>>,
    calls: CallAssembler,
    finish_reason: Option<String>,
    usage: Option<String>,
    has_choice: bool,
    has_token: bool,
    has_ended: bool,
}

impl Translator {
    pub fn new(output: impl Output + 'static, seed: String) -> Self {
        Self {
            output: Box::new(output),
            seed,
            judged_tools: None,
            calls: CallAssembler::default(),
            finish_reason: None,
            usage: None,
            has_choice: false,
            has_token: false,
            has_ended: false,
        }
    }

    /// The model has produced something, whether or not it has gone out.
    pub fn has_token(&self) -> bool {
        self.has_token
    }

    pub fn body(&mut self, body: &str) -> Result<String, ReplyError> {
        self.read(body, None)?;
        self.end(None)
    }

    /// Reads one event's data.
    pub fn event(&mut self, data: &str, out: &mut String) -> Result<(), ReplyError> {
        match data.trim() {
            _ if self.has_ended => Ok(()),
            "" => Ok(()),
            "[DONE]" => self.end(Some(out)).map(drop),
            _ => self.read(data, Some(out)),
        }
    }

    /// Ends a stream that stopped with no `[DONE]`.
    pub fn stop(&mut self, out: &mut String) -> Result<(), ReplyError> {
        if self.finish_reason.is_none() && !self.has_ended {
            return Err(ReplyError::Cut);
        }
        self.event("[DONE]", out)
    }

    fn read(&mut self, data: &str, mut out: Option<&mut String>) -> Result<(), ReplyError> {
        let recovered = self
            .judged_tools
            .as_ref()
            .and_then(|tools| failed_call::as_reply(data, tools));
        let data = recovered.as_deref().unwrap_or(data);
        if data.trim_start().starts_with('[') && data.contains("\"error\"") {
            return Err(ReplyError::Provider(data.to_owned()));
        }
        check_reply_size(data)?;
        let chunk = Object::parse(data)?;
        let choices: Vec<Object> = serde_json::from_str(chunk.get("choices").unwrap_or("[]"))?;
        let (choice, error) = (choices.first(), chunk.get("error"));
        let reason = choice
            .and_then(|choice| choice.text("finish_reason"))
            .filter(|reason| !reason.is_empty());
        let own_error = choice.and_then(|choice| choice.get("error"));
        if own_error.is_some() || reason.as_deref() == Some("error") {
            return Err(aborted(own_error.or(error)));
        }
        if let Some(error) = error {
            return Err(ReplyError::Provider(format!(r#"{{"error":{error}}}"#)));
        }
        self.usage = chunk.get("usage").map(str::to_owned).or(self.usage.take());
        let Some(choice) = choice else {
            return Ok(());
        };
        let said = choice
            .get("delta")
            .filter(|_| out.is_some())
            .or(choice.get("message"));
        let said = said.or((out.is_some() || reason.is_some()).then_some("{}"));
        let said = Object::parse(said.ok_or_else(|| garbled("a choice has no `message`"))?)?;
        self.finish_reason = reason.or(self.finish_reason.take());
        if !std::mem::replace(&mut self.has_choice, true) {
            self.output.begin(&chunk, out.as_deref_mut());
        }
        let content = said
            .get("content")
            .map(|raw| json::string(raw).unwrap_or_else(|| text_of_parts(raw)));
        for (kind, text) in [
            (
                TextKind::Reasoning,
                said.text("reasoning_content")
                    .or_else(|| said.text("reasoning")),
            ),
            (TextKind::Text, content),
            (TextKind::Refusal, said.text("refusal")),
        ] {
            if let Some(text) = text.filter(|text| !text.is_empty()) {
                self.has_token = true;
                self.output.text(kind, &text, out.as_deref_mut());
            }
        }
        self.add_calls(&said, out.is_some())
    }

    fn add_calls(&mut self, said: &Object, are_deltas: bool) -> Result<(), ReplyError> {
        let entries: Vec<Object> = serde_json::from_str(said.get("tool_calls").unwrap_or("[]"))?;
        let mut made = Vec::new();
        for entry in &entries {
            made.push((calls::read(entry)?, entry.read("index")));
        }
        if let Some(legacy) = said.get("function_call") {
            made.push((
                calls::read_function(&Object::parse(legacy)?),
                Some(u64::MAX),
            ));
        }
        for (call, index) in made {
            self.has_token = true;
            if are_deltas {
                self.calls.add_delta(call, index)?;
            } else {
                self.calls.add_whole(call, index)?;
            }
        }
        Ok(())
    }

    fn end(&mut self, out: Option<&mut String>) -> Result<String, ReplyError> {
        if !self.has_choice {
            return Err(garbled("it has no choices"));
        }
        self.has_ended = true;
        let (mut calls, reason) = (
            std::mem::take(&mut self.calls).finish(),
            self.finish_reason.as_deref(),
        );
        let is_cut = matches!(reason, None | Some("length" | "content_filter"));
        calls::mend(&mut calls, is_cut, &format!("call_{}", self.seed));
        // In a finished reply no arguments would mean `{}`, and here they had yet to come.
        let is_whole = calls.iter().all(|call| !call.arguments.trim().is_empty());
        let end = End {
            finish_reason: reason.or(is_whole.then_some("stop")).map(str::to_owned),
            usage: self
                .usage
                .as_deref()
                .and_then(|raw| raw.parse().ok())
                .unwrap_or_default(),
            calls,
        };
        Ok(self.output.end(end, out))
    }
}
