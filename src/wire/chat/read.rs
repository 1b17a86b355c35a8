//! Reads one upstream reply, whole or chunk by chunk, into the same choices.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Choice;
use super::calls::{self, CallAssembler};
use crate::wire::exchange::check_reply_size;
use crate::wire::json::{self, Object, Text};
use crate::wire::text_call::TextCallFilter;
use crate::wire::{Progress, ReplyError, ReplyMode};

const MAX_CHOICES: usize = 128;

pub struct ChatReader {
    pub reply_mode: ReplyMode,
    pub envelope: Option<String>,
    /// Each choice starts with a copy of it.
    filter: TextCallFilter,
    partials: BTreeMap<u64, PartialChoice>,
    usage: Option<String>,
    pub model: Option<String>,
    /// The provider sends its usage with a choice, whether or not that was asked for.
    pub volunteers_usage: bool,
    /// It came as one body, whatever was asked for.
    is_whole: bool,
    /// A whole body, or `[DONE]`, has been read.
    complete: bool,
}

#[derive(Default)]
struct PartialChoice {
    filter: TextCallFilter,
    calls: CallAssembler,
    finish_reason: Option<String>,
    raw: Option<String>,
    is_canonical: bool,
    reasoning: Reasoning,
}

/// A choice's reasoning, in each of the members that providers use for it.
#[derive(Default)]
struct Reasoning {
    content: String,
    text: String,
    /// OpenRouter's entries, which hold the signatures.
    details: Vec<String>,
}

impl Reasoning {
    fn add(&mut self, message: &WireMessage) {
        let text = |raw: Option<&RawValue>| {
            raw.and_then(|raw| json::string(raw.get()))
                .unwrap_or_default()
        };
        self.content += &text(message.reasoning_content);
        self.text += &text(message.reasoning);
        let details = message
            .reasoning_details
            .map(|raw| json::items_of(raw.get()));
        self.details
            .extend(details.filter(|items| !items.is_empty()).map(str::to_owned));
    }

    fn into_members(self) -> Vec<(String, String)> {
        let members = [
            ("reasoning_content", json::quote(&self.content)),
            ("reasoning", json::quote(&self.text)),
            ("reasoning_details", json::array(self.details)),
        ];
        let present = members.into_iter().filter(|(_, raw)| raw.len() > 2);
        present.map(|(name, raw)| (name.to_owned(), raw)).collect()
    }
}

/// What the client may see of one choice in a chunk.
pub struct ChoiceDelta {
    pub index: u64,
    pub has_role: bool,
    pub has_text: bool,
    pub holds_call: bool,
    /// The text to show, where it differs from what the chunk holds.
    pub text: Option<String>,
    /// The chunk holds something that must wait or go, or lacks something that clients need.
    pub needs_rewrite: bool,
}

#[derive(Deserialize)]
struct Body<'a> {
    #[serde(borrow)]
    choices: Option<Vec<WireChoice<'a>>>,
    usage: Option<&'a RawValue>,
    model: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct WireChoice<'a> {
    index: Option<u64>,
    #[serde(borrow)]
    delta: Option<WireMessage<'a>>,
    message: Option<WireMessage<'a>>,
    finish_reason: Option<Text<'a>>,
    logprobs: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

/// A message, or a delta of one.
#[derive(Default, Deserialize)]
struct WireMessage<'a> {
    #[serde(borrow)]
    role: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
    tool_calls: Option<Vec<Object<'a>>>,
    function_call: Option<Object<'a>>,
    refusal: Option<&'a RawValue>,
    reasoning: Option<&'a RawValue>,
    reasoning_content: Option<&'a RawValue>,
    reasoning_details: Option<&'a RawValue>,
    audio: Option<&'a RawValue>,
}

impl<'a> WireMessage<'a> {
    fn text(&self) -> Option<Cow<'a, str>> {
        let raw = self.content?.get();
        if raw.starts_with('[') {
            return Some(text_of_parts(raw).into());
        }
        match raw.strip_prefix('"')?.strip_suffix('"') {
            Some(plain) if !plain.contains('\\') => Some(plain.into()),
            _ => json::string(raw).map(Cow::Owned),
        }
    }

    /// It holds something besides plain text that a person would see or hear.
    fn has_other_output(&self) -> bool {
        let parts = self.content.filter(|raw| raw.get().starts_with('['));
        let others = [self.refusal, self.reasoning, self.reasoning_content];
        let others = others.into_iter().chain([self.audio, parts]);
        others.flatten().any(|raw| raw.get() != "\"\"")
    }
}

/// Some providers send `content` as an array of parts.
pub fn text_of_parts(content: &str) -> String {
    let parts: Vec<Object> = serde_json::from_str(content).unwrap_or_default();
    let is_text = |part: &&Object| part.text("type").is_none_or(|kind| kind.ends_with("text"));
    parts
        .iter()
        .filter(is_text)
        .filter_map(|part| part.text("text"))
        .collect()
}

/// The error of a choice that ended with `finish_reason: "error"`.
pub fn aborted(error: Option<&str>) -> ReplyError {
    let usual = r#"{"message":"The model stopped on an error.","type":"server_error","param":null,"code":"upstream_error"}"#;
    ReplyError::Aborted(format!(r#"{{"error":{}}}"#, error.unwrap_or(usual)))
}

fn parse(data: &str) -> Result<Body<'_>, ReplyError> {
    let failed = || ReplyError::Provider(data.to_owned());
    // Gemini wraps its errors in an array.
    if data.trim_start().starts_with('[') && data.contains("\"error\"") {
        return Err(failed());
    }
    check_reply_size(data)?;
    let body: Body = serde_json::from_str(data)?;
    for choice in body.choices.iter().flatten() {
        let error = choice.error.or(body.error).map(RawValue::get);
        if choice.error.is_some()
            || choice
                .finish_reason
                .as_ref()
                .is_some_and(|reason| reason.0 == "error")
        {
            return Err(aborted(error));
        }
    }
    if body.error.is_some() {
        return Err(failed());
    }
    Ok(body)
}

/// The raw text of each choice.
pub fn raw_choices(data: &str) -> serde_json::Result<Vec<&str>> {
    #[derive(Deserialize)]
    struct Raw<'a> {
        #[serde(borrow)]
        choices: Vec<&'a RawValue>,
    }
    let raw: Raw = serde_json::from_str(data)?;
    Ok(raw.choices.into_iter().map(RawValue::get).collect())
}

impl ChatReader {
    pub fn new(reply_mode: ReplyMode, filter: TextCallFilter) -> Self {
        Self {
            reply_mode,
            envelope: None,
            filter,
            partials: BTreeMap::new(),
            usage: None,
            model: None,
            volunteers_usage: false,
            is_whole: false,
            complete: false,
        }
    }

    fn partial(&mut self, index: u64) -> Result<&mut PartialChoice, ReplyError> {
        if self.partials.len() == MAX_CHOICES && !self.partials.contains_key(&index) {
            let cause = format!("it has more than {MAX_CHOICES} choices");
            return Err(ReplyError::Garbled(cause));
        }
        Ok(self.partials.entry(index).or_insert_with(|| PartialChoice {
            filter: self.filter.clone(),
            ..PartialChoice::default()
        }))
    }

    pub fn read_body(&mut self, data: &str, legacy: bool) -> Result<(), ReplyError> {
        let body = parse(data)?;
        let choices = body.choices.unwrap_or_default();
        let raw = if choices.is_empty() || self.reply_mode.is_copied() {
            Vec::new()
        } else {
            self.envelope = Some(data.to_owned());
            raw_choices(data)?
        };
        // By place, not by `index`: two choices with one index must not hide each other.
        for (place, choice) in choices.into_iter().enumerate() {
            // Gemini's safety block is a choice with nothing but its reason.
            let is_blocked = choice.message.is_none()
                && choice.delta.is_none()
                && choice.finish_reason.is_some();
            let Some(message) = choice
                .message
                .or_else(|| is_blocked.then(WireMessage::default))
            else {
                return Err(ReplyError::Garbled("a choice has no `message`".into()));
            };
            let partial = self.partial(place as u64)?;
            partial.filter.push(&message.text().unwrap_or_default());
            partial.is_canonical = choice.delta.is_none() && !is_blocked;
            partial.reasoning.add(&message);
            for part in message.tool_calls.iter().flatten() {
                partial.is_canonical &= !legacy && calls::is_canonical(part);
                partial.calls.add_whole(calls::read(part)?, None)?;
            }
            if let Some(function) = &message.function_call {
                partial.is_canonical = false;
                partial
                    .calls
                    .add_whole(calls::read_function(function), None)?;
            }
            partial.finish_reason = choice.finish_reason.map(|reason| reason.0.into_owned());
            partial.raw = raw.get(place).map(|raw| (*raw).to_owned());
        }
        self.model = body.model.and_then(|raw| json::string(raw.get()));
        self.usage = body.usage.map(|raw| raw.get().to_owned());
        (self.is_whole, self.complete) = (true, true);
        Ok(())
    }

    /// Returns no parts for an event that is not passed on as it comes.
    pub fn read_chunk(
        &mut self,
        data: &str,
    ) -> Result<(Progress, Option<Vec<ChoiceDelta>>), ReplyError> {
        let mut progress = Progress::default();
        if matches!(data.trim(), "" | "[DONE]") {
            progress.last = !data.trim().is_empty();
            self.complete |= progress.last;
            return Ok((progress, None));
        }
        let chunk = parse(data)?;
        if let Some(usage) = chunk.usage {
            self.usage = Some(usage.get().to_owned());
        }
        if chunk.usage.is_some() || self.model.is_none() {
            let model = chunk.model.and_then(|raw| json::string(raw.get()));
            self.model = model.filter(|name| !name.is_empty()).or(self.model.take());
        }
        let Some(choices) = chunk.choices else {
            progress.unasked = chunk.usage.is_some();
            return Ok((progress, None));
        };
        if choices.is_empty() {
            progress.unasked = chunk.usage.is_some();
            return Ok((progress, chunk.usage.is_none().then(Vec::new)));
        }
        self.volunteers_usage |= chunk.usage.is_some();
        let mut parts = Vec::with_capacity(choices.len());
        for (place, choice) in choices.iter().enumerate() {
            let part = self.read_delta(choice, &mut progress)?;
            let reason = choice.finish_reason.as_ref().filter(|r| !r.0.is_empty());
            if let Some(Text(reason)) = reason {
                let partial = self.partial(part.index)?;
                partial.finish_reason = Some(reason.to_string());
                partial.raw = raw_choices(data)?.get(place).map(|raw| (*raw).to_owned());
            }
            if reason.is_some() || self.envelope.is_none() {
                self.envelope = Some(data.to_owned());
            }
            parts.push(part);
        }
        Ok((progress, Some(parts)))
    }

    fn read_delta(
        &mut self,
        choice: &WireChoice,
        seen: &mut Progress,
    ) -> Result<ChoiceDelta, ReplyError> {
        let mut part = ChoiceDelta {
            index: choice.index.unwrap_or(0),
            has_role: false,
            has_text: false,
            holds_call: false,
            text: None,
            // Node's SDK would copy a `message` over the one that it builds from deltas.
            needs_rewrite: choice.index.is_none()
                || choice.finish_reason.is_some()
                || choice.message.is_some()
                || choice.delta.is_none(),
        };
        let is_copied = self.reply_mode.is_copied();
        let partial = self.partial(part.index)?;
        // A copied chunk keeps its `message`, so the calls in that must be checked as well.
        let beside = choice
            .message
            .as_ref()
            .filter(|_| is_copied && choice.delta.is_some());
        for entry in beside
            .iter()
            .flat_map(|message| message.tool_calls.iter().flatten())
        {
            seen.about_call = true;
            partial
                .calls
                .add_delta(calls::read(entry)?, entry.read("index"))?;
        }
        let Some(delta) = choice.delta.as_ref().or(choice.message.as_ref()) else {
            return Ok(part);
        };
        part.has_role = delta.role.is_some();
        let texts = [delta.content, delta.reasoning_content.or(delta.reasoning)];
        seen.bytes += texts
            .iter()
            .flatten()
            .map(|raw| raw.get().len().saturating_sub(2))
            .sum::<usize>();
        if !is_copied {
            partial.reasoning.add(delta);
        }
        // A signature belongs to the calls of its own reply, so it waits with them.
        part.needs_rewrite |= delta.reasoning_details.is_some();
        if let Some(text) = delta.text().filter(|text| !text.is_empty()) {
            let shown = partial.filter.push(&text);
            part.has_text = !shown.is_empty();
            part.text = (shown != text || choice.delta.is_none()).then(|| shown.to_owned());
            seen.token = true;
        }
        if choice.logprobs.is_some() && !part.has_text && !delta.has_other_output() {
            // They can only be those of tokens that are being held.
            part.text.get_or_insert_default();
        }
        let mut deltas = Vec::new();
        for entry in delta.tool_calls.iter().flatten() {
            deltas.push((calls::read(entry)?, entry.read("index")));
        }
        let legacy = delta.function_call.as_ref().map(calls::read_function);
        deltas.extend(legacy.map(|call| (call, Some(u64::MAX))));
        part.holds_call = !deltas.is_empty();
        part.needs_rewrite |= part.holds_call || part.text.is_some();
        for (call, index) in deltas {
            seen.token = true;
            seen.about_call = true;
            seen.bytes += call.arguments.len();
            partial.calls.add_delta(call, index)?;
        }
        seen.shown |= part.has_text || delta.has_other_output();
        seen.token |= seen.shown;
        Ok(part)
    }

    pub fn called(&self) -> Vec<&str> {
        let partials = self.partials.values();
        partials.flat_map(|partial| partial.calls.names()).collect()
    }

    pub fn take_choices(&mut self, id_prefix: &str) -> Result<Vec<Choice>, ReplyError> {
        let finished = self.partials.values().all(|d| d.finish_reason.is_some());
        match (self.partials.is_empty(), self.complete) {
            // The provider counted this prompt and would not answer it, which says nothing of its health.
            (true, true) if self.usage.is_some() => return Err(aborted(None)),
            (true, true) => return Err(ReplyError::Garbled("it has no choices".into())),
            (empty, false) if empty || !finished => return Err(ReplyError::Cut),
            _ => {}
        }
        let partials = std::mem::take(&mut self.partials).into_iter();
        let finish = |(index, partial): (u64, PartialChoice)| {
            let streamed = if self.is_whole {
                0
            } else {
                partial.filter.shown()
            };
            let mut answer = partial.filter.finish();
            let extracted = answer.marker.is_some() || !answer.calls.is_empty();
            // A model that made real calls only echoes them in its text.
            let made = partial.calls.finish();
            if !made.is_empty() {
                answer.calls = made;
            }
            answer.reasoning = partial.reasoning.into_members();
            let reason = partial.finish_reason.as_deref();
            let cut_short = matches!(reason, None | Some("length" | "content_filter"));
            let mended = calls::mend(&mut answer.calls, cut_short, &format!("{id_prefix}{index}"));
            Choice {
                index,
                answer,
                was_filtered: extracted,
                streamed,
                finish_reason: partial.finish_reason,
                raw: partial.raw,
                is_canonical: partial.is_canonical && !extracted && !mended,
            }
        };
        Ok(partials.map(finish).collect())
    }

    pub fn take_usage(&mut self) -> Option<Value> {
        serde_json::from_str(&self.usage.take()?).ok()
    }
}
