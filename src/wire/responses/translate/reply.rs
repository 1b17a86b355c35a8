//! A chat reply as a response, and a chat stream as a response's events.

use serde_json::{Value, json};

use crate::wire::chat::calls::{self, Assembly};
use crate::wire::json::{self, Object};
use crate::wire::responses::envelope::{envelope, set_status};
use crate::wire::responses::events::Events;
use crate::wire::responses::ids;
use crate::wire::responses::item::{Item, Kind};
use crate::wire::responses::part::{Form, Part};
use crate::wire::responses::read::{number, parse};
use crate::wire::{ReplyError, Stamp};

/// Text goes out as it comes. Calls go out whole at the end, since only then is it certain which
/// delta belongs to which.
pub struct Translator {
    seed: String,
    /// The response's top level.
    envelope: String,
    events: Events,
    items: Vec<Item>,
    calls: Assembly,
    finish_reason: Option<String>,
    usage: Option<String>,
    has_choice: bool,
    has_token: bool,
    has_ended: bool,
}

impl Translator {
    pub(super) fn new(request: &Object, stamp: Stamp) -> Self {
        Self {
            envelope: envelope(None, request, &stamp).to_json(),
            seed: stamp.id,
            events: Events::default(),
            items: Vec::new(),
            calls: Assembly::default(),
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
        let chunk = parse(data)?;
        if let Some(usage) = chunk.get("usage") {
            self.usage = Some(usage.to_owned());
        }
        let choices: Vec<Object> = serde_json::from_str(chunk.get("choices").unwrap_or("[]"))?;
        let Some(choice) = choices.first() else {
            return Ok(());
        };
        if let Some(error) = choice.get("error") {
            return Err(ReplyError::Provider(format!(r#"{{"error":{error}}}"#)));
        }
        match choice.text("finish_reason") {
            Some(reason) if reason == "error" => return Err(ReplyError::Cut),
            Some(reason) if !reason.is_empty() => self.finish_reason = Some(reason),
            _ => {}
        }
        if !std::mem::replace(&mut self.has_choice, true) {
            self.begin(&chunk, out.as_deref_mut())?;
        }
        let said = match out {
            Some(_) => choice
                .get("delta")
                .or(choice.get("message"))
                .unwrap_or("{}"),
            None => choice
                .get("message")
                .ok_or_else(|| garbled("a choice has no `message`"))?,
        };
        let said = Object::parse(said)?;
        let reasoning = said
            .text("reasoning_content")
            .or_else(|| said.text("reasoning"));
        for (form, text) in [
            (Form::Summary, reasoning),
            (Form::Text, said.get("content").map(text_of)),
            (Form::Refusal, said.text("refusal")),
        ] {
            if let Some(text) = text.filter(|text| !text.is_empty()) {
                self.add_text(form, &text, out.as_deref_mut());
            }
        }
        self.add_calls(&said, out.is_some())
    }

    fn begin(&mut self, chunk: &Object, out: Option<&mut String>) -> Result<(), ReplyError> {
        let mut response = Object::parse(&self.envelope)?;
        for (name, raw) in chunk.iter() {
            let is_chats = matches!(name, "id" | "object" | "created" | "choices" | "usage");
            let is_new = name == "model" || !response.has(name);
            if is_new && !is_chats && !matches!(raw, "null" | "\"\"") {
                response.set(name, raw);
            }
        }
        if let Some(out) = out {
            self.events.begin(response.clone(), out);
        }
        self.envelope = response.to_json();
        Ok(())
    }

    /// Each form of text has one item, however the provider interleaves them.
    fn add_text(&mut self, form: Form, text: &str, out: Option<&mut String>) {
        self.has_token = true;
        let has_form = |item: &Item| item.parts.iter().any(|part| part.form == form);
        let at = self.items.iter().position(has_form).unwrap_or_else(|| {
            let (kind, prefix) = match form {
                Form::Summary => (Kind::Reasoning, "rs"),
                _ => (Kind::Message, "msg"),
            };
            let mut item = Item::new(kind, ids::own(prefix, &self.seed, self.items.len()));
            item.parts.push(Part::new(form, Default::default()));
            self.items.push(item);
            self.items.len() - 1
        });
        let item = &mut self.items[at];
        item.parts[0].text.push_str(text);
        if let Some(out) = out {
            let end = item.parts[0].text.len();
            self.events.text(item, 0, end, &Object::default(), out);
        }
    }

    fn add_calls(&mut self, said: &Object, are_deltas: bool) -> Result<(), ReplyError> {
        let entries: Vec<Object> = serde_json::from_str(said.get("tool_calls").unwrap_or("[]"))?;
        let mut made = Vec::new();
        for entry in &entries {
            made.push((calls::read(entry)?, number(entry, "index")));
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

    /// Returns the whole response.
    fn end(&mut self, out: Option<&mut String>) -> Result<String, ReplyError> {
        if !self.has_choice {
            return Err(garbled("it has no choices"));
        }
        self.has_ended = true;
        let incomplete = match self.finish_reason.as_deref() {
            Some("length") => Some(r#"{"reason":"max_output_tokens"}"#),
            Some("content_filter") => Some(r#"{"reason":"content_filter"}"#),
            _ => None,
        };
        let mut made = std::mem::take(&mut self.calls).finish();
        let is_unfinished = incomplete.is_some() || self.finish_reason.is_none();
        let lacks_arguments = made.iter().any(|call| call.arguments.trim().is_empty());
        // In a completed response no arguments would mean `{}`, and here they had yet to come.
        let incomplete = incomplete.or((is_unfinished && lacks_arguments).then_some("null"));
        calls::mend(&mut made, is_unfinished, &format!("call_{}", self.seed));
        for call in made {
            let kind = if call.custom { "ctc" } else { "fc" };
            let id = ids::own(kind, &self.seed, self.items.len());
            self.items.push(Item::of_call(id, call));
        }
        let mut response = Object::parse(&self.envelope)?;
        set_status(&mut response, incomplete);
        response.set("output", json::array(self.items.iter().map(Item::to_json)));
        response.set(
            "usage",
            self.usage.as_deref().map_or(Value::Null, usage).to_string(),
        );
        if let Some(out) = out {
            for item in &mut self.items {
                self.events.close(item, out);
            }
            self.events.end(&response, out);
        }
        Ok(response.to_json())
    }
}

fn garbled(cause: &str) -> ReplyError {
    ReplyError::Garbled(cause.to_owned())
}

/// Content is a string, or for some providers an array of parts.
fn text_of(content: &str) -> String {
    json::string(content).unwrap_or_else(|| {
        let parts: Vec<Object> = serde_json::from_str(content).unwrap_or_default();
        parts.iter().filter_map(|part| part.text("text")).collect()
    })
}

fn usage(chat: &str) -> Value {
    let counts: Value = serde_json::from_str(chat).unwrap_or_default();
    let count = |value: &Value| value.as_u64().unwrap_or(0);
    let Some(input) = counts["prompt_tokens"].as_u64() else {
        return Value::Null;
    };
    let output = count(&counts["completion_tokens"]);
    let cached = count(&counts["prompt_tokens_details"]["cached_tokens"]);
    let written = count(&counts["prompt_tokens_details"]["cache_write_tokens"]);
    let reasoning = count(&counts["completion_tokens_details"]["reasoning_tokens"]);
    json!({
        "input_tokens": input,
        "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": written},
        "output_tokens": output,
        "output_tokens_details": {"reasoning_tokens": reasoning},
        "total_tokens": input.saturating_add(output),
    })
}
