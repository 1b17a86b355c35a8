//! Writes the client's chat completion, or the last chunks of its stream, once the gate has a
//! verdict.

use super::{ChatExchange, Choice, calls};
use crate::wire::FinalAnswer;
use crate::wire::json::{self, Object, quote};
use crate::wire::sse::write_data;

impl ChatExchange<'_> {
    pub(super) fn whole_body(&self, final_answers: &[FinalAnswer]) -> String {
        let mut body = self.envelope("\"chat.completion\"", final_answers);
        let choices = self.choices.iter().zip(final_answers);
        let written = choices
            .map(|(choice, final_answer)| self.whole_choice(choice, final_answer, final_answers));
        body.set("choices", json::array(written));
        if let Some(usage) = &self.usage
            && body.read::<serde_json::Value>("usage").as_ref() != Some(usage)
        {
            body.set("usage", usage.to_string());
        }
        if let Some(final_answer) = final_answers.iter().find(|final_answer| final_answer.leads) {
            body.set("clarigate", &final_answer.report);
        }
        body.to_json()
    }

    fn whole_choice(
        &self,
        choice: &Choice,
        final_answer: &FinalAnswer,
        all: &[FinalAnswer],
    ) -> String {
        let mut written = provider_choice(choice, final_answer);
        let reason = quote(self.finish_reason(choice, final_answer));
        if !(choice.is_canonical && is_models_own(choice, final_answer)) {
            let message = written.original("message").map(Object::parse);
            let mut message = message.and_then(Result::ok).unwrap_or_default();
            let text = final_answer.words.as_ref().unwrap_or(&choice.answer.text);
            let is_parts =
                message.get("content").is_some_and(|c| c.starts_with('[')) && !choice.was_filtered;
            message.set("role", "\"assistant\"");
            if text.trim().is_empty() && !final_answer.calls.is_empty() && !is_parts {
                message.set("content", "null");
            } else if !is_parts {
                message.set("content", quote(text));
            }
            if !message.has("refusal") {
                message.set("refusal", "null");
            }
            self.set_calls(&mut message, final_answer, false);
            written.remove("delta");
            written.set("index", choice.index.to_string());
            written.set("message", message.to_json());
            written.set("logprobs", "null");
        }
        written.set("finish_reason", reason);
        if all.len() > 1 {
            written.set("clarigate", &final_answer.report);
        }
        written.to_json()
    }

    pub(super) fn last_chunks(&self, final_answers: &[FinalAnswer]) -> String {
        let mut chunk = self.envelope("\"chat.completion.chunk\"", final_answers);
        chunk.remove("usage");
        let mut out = String::new();
        let mut pairs: Vec<_> = self.choices.iter().zip(final_answers).collect();
        // The SDKs keep the last `clarigate` that they see.
        pairs.sort_by_key(|(_, final_answer)| final_answer.leads);
        for (choice, final_answer) in pairs {
            let mut written = Object::default();
            written.set("index", choice.index.to_string());
            written.set("finish_reason", "null");
            for delta in self.last_deltas(choice, final_answer) {
                written.set("delta", delta);
                chunk.set("choices", json::array([written.to_json()]));
                write_data(&chunk.to_json(), &mut out);
            }
            let mut last = provider_choice(choice, final_answer);
            last.remove("message");
            last.set("index", choice.index.to_string());
            last.set("delta", "{}");
            last.set("logprobs", "null");
            last.set(
                "finish_reason",
                quote(self.finish_reason(choice, final_answer)),
            );
            chunk.set("choices", json::array([last.to_json()]));
            chunk.set("clarigate", &final_answer.report);
            if let Some(usage) = self
                .usage
                .as_ref()
                .filter(|_| self.volunteers_usage && !self.wants_usage && final_answer.leads)
            {
                chunk.set("usage", usage.to_string());
            }
            write_data(&chunk.to_json(), &mut out);
            chunk.remove("clarigate");
        }
        if let Some(usage) = self.usage.as_ref().filter(|_| self.wants_usage) {
            chunk.set("choices", "[]");
            chunk.set("usage", usage.to_string());
            write_data(&chunk.to_json(), &mut out);
        }
        write_data("[DONE]", &mut out);
        out
    }

    fn last_deltas(&self, choice: &Choice, final_answer: &FinalAnswer) -> Vec<String> {
        let sent = self.sent.get(&choice.index).copied().unwrap_or_default();
        let follows_other_text =
            sent.text && (final_answer.words.is_some() || choice.streamed == 0);
        let text = match &final_answer.words {
            Some(words) => words.as_str(),
            // A follow-up adds no second preamble.
            None if follows_other_text && !final_answer.calls.is_empty() => "",
            None => &choice.answer.text[choice.streamed..],
        };
        let mut deltas = Vec::new();
        if !sent.role {
            deltas.push(r#"{"role":"assistant"}"#.to_owned());
        }
        let details = choice
            .answer
            .reasoning
            .iter()
            .find(|(name, _)| name == "reasoning_details");
        if let Some((name, raw)) = details.filter(|_| final_answer.words.is_none()) {
            deltas.push(format!(r#"{{"{name}":{raw}}}"#));
        }
        if !text.is_empty() {
            let gap = if follows_other_text { "\n\n" } else { "" };
            deltas.push(format!(r#"{{"content":{}}}"#, quote(&[gap, text].concat())));
        }
        if !final_answer.calls.is_empty() {
            let mut delta = Object::default();
            self.set_calls(&mut delta, final_answer, true);
            deltas.push(delta.to_json());
        }
        deltas
    }

    fn set_calls(&self, message: &mut Object, final_answer: &FinalAnswer, streamed: bool) {
        message.remove("tool_calls");
        message.remove("function_call");
        match final_answer.calls.first() {
            None => {}
            // The legacy form has room for one call; the model makes the next one afterwards.
            Some(call) if self.legacy => message.set("function_call", calls::write_function(call)),
            Some(_) => {
                let made = final_answer.calls.iter().enumerate();
                let made = made.map(|(at, call)| calls::write(call, streamed.then_some(at)));
                message.set("tool_calls", json::array(made));
            }
        }
    }

    fn finish_reason<'c>(&self, choice: &'c Choice, final_answer: &FinalAnswer) -> &'c str {
        let own = choice.finish_reason.as_deref();
        let own = own.filter(|_| is_models_own(choice, final_answer));
        // OpenAI itself finishes a call that the client named with `stop`.
        let was_named = self.request.choice.required && self.request.choice.allowed.is_some();
        match (own, final_answer.calls.is_empty()) {
            (None | Some("tool_calls" | "function_call"), true) => "stop",
            (Some(reason), true) | (Some(reason @ ("length" | "content_filter")), false) => reason,
            (Some("stop"), false) if was_named => "stop",
            (_, false) if self.legacy => "function_call",
            (_, false) => "tool_calls",
        }
    }

    /// The provider's top level, with whatever the schema requires and it lacks.
    fn envelope(&self, object: &'static str, final_answers: &[FinalAnswer]) -> Object<'_> {
        let raw = self.envelope.as_deref().map(Object::parse);
        let mut envelope = raw.and_then(Result::ok).unwrap_or_default();
        if self.replies_read > 1
            || final_answers
                .iter()
                .any(|final_answer| final_answer.words.is_some())
        {
            envelope.retain(super::is_label);
        }
        if envelope.get("id").is_none_or(|id| id == "\"\"") {
            envelope.set("id", quote(&format!("chatcmpl-{}", self.generated_id.id)));
        }
        envelope.set("object", object);
        if envelope.get("created").is_none() {
            envelope.set("created", self.generated_id.created.to_string());
        }
        if envelope.get("model").is_none() {
            envelope.set("model", quote(&self.request.model));
        }
        for name in ["system_fingerprint", "usage"] {
            if envelope.get(name).is_none() {
                envelope.remove(name);
            }
        }
        envelope.remove("clarigate");
        envelope
    }
}

fn is_models_own(choice: &Choice, final_answer: &FinalAnswer) -> bool {
    final_answer.words.is_none() && final_answer.calls == choice.answer.calls
}

/// The provider's members of a choice. Beside the gate's own words none are kept, because
/// reasoning and log probabilities may spell out the held call.
fn provider_choice<'c>(choice: &'c Choice, final_answer: &FinalAnswer) -> Object<'c> {
    let raw = choice
        .raw
        .as_deref()
        .filter(|_| final_answer.words.is_none());
    raw.and_then(|raw| Object::parse(raw).ok())
        .unwrap_or_default()
}
