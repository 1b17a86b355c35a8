//! Splices the gate's prompt, tool and feedback into the client's request.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::{ChatExchange, calls, choice_key};
use crate::wire::json::{self, Object, quote};
use crate::wire::{Amendment, CLARIFY, Purpose, Repair, system};

impl ChatExchange<'_> {
    pub(super) fn amended(&self, amendment: &Amendment) -> Option<String> {
        let meters = amendment.meter && self.request.stream && !self.wants_usage;
        let adds_messages = amendment.changes_messages();
        if !meters && !adds_messages && amendment.clarify.is_none() {
            return None;
        }
        let mut body = self.body.clone();
        if adds_messages {
            body.set("messages", self.amended_messages(amendment));
        }
        if let Some(clarify) = &amendment.clarify {
            self.offer(clarify, amendment.forced, &mut body);
        }
        if amendment.purpose() != Purpose::Reply {
            body.remove("n");
        }
        if meters {
            let options = body.original("stream_options").map(Object::parse);
            let mut options = options.and_then(Result::ok).unwrap_or_default();
            options.set("include_usage", "true");
            body.set("stream_options", options.to_json());
        }
        Some(body.to_json())
    }

    fn amended_messages(&self, amendment: &Amendment) -> String {
        let all = without_null_refusals(json::items_of(self.messages));
        let all = system::with_note(&all, amendment.note.as_deref(), "text");
        let all = &*all;
        let (leading, rest) = match &amendment.prompt {
            Some(prompt) => with_prompt(all, prompt),
            None => (String::new(), all),
        };
        let repairs = amendment.repairs.iter();
        let repairs: Vec<_> = repairs.flat_map(|r| self.repair_messages(r)).collect();
        let repairs = repairs.iter().map(String::as_str);
        json::concat([leading.as_str(), rest].into_iter().chain(repairs))
    }

    fn offer(&self, clarify: &str, forced: bool, body: &mut Object) {
        let (key, tool) = if self.legacy {
            ("functions", clarify.to_owned())
        } else {
            (
                "tools",
                format!(r#"{{"type":"function","function":{clarify}}}"#),
            )
        };
        if forced {
            let by_name = json!({"name": CLARIFY}).to_string();
            let choice = if self.legacy {
                by_name
            } else {
                quote("required")
            };
            body.set(key, json::array([tool]));
            body.set(choice_key(self.legacy), choice);
            body.remove("response_format");
            return;
        }
        body.set(
            key,
            json::concat([json::items_of(&self.request.tools), &tool]),
        );
        let choice = body
            .get("tool_choice")
            .and_then(|raw| json::strict(raw).ok());
        if let Some(mut choice) = choice
            && let Some(Value::Array(allowed)) = choice.pointer_mut("/allowed_tools/tools")
        {
            allowed.push(json!({"type": "function", "function": {"name": CLARIFY}}));
            body.set("tool_choice", choice.to_string());
        }
    }

    fn repair_messages(&self, repair: &Repair) -> Vec<String> {
        let mut said = Object::default();
        said.set("role", "\"assistant\"");
        said.set("content", quote(&repair.text));
        for (name, raw) in &repair.reasoning {
            said.set(name, raw);
        }
        let content = &repair.feedback;
        let feedback = match repair.calls.first() {
            None => vec![json!({"role": "user", "content": content})],
            Some(call) if self.legacy => {
                said.set("function_call", calls::write_function(call));
                vec![json!({"role": "function", "name": call.name, "content": content})]
            }
            Some(_) => {
                let made = repair.calls.iter().map(|call| calls::write(call, None));
                said.set("tool_calls", json::array(made));
                let result = |id| json!({"role": "tool", "tool_call_id": id, "content": content});
                repair.calls.iter().map(|call| result(&call.id)).collect()
            }
        };
        if repair.text.is_empty() && !repair.calls.is_empty() {
            said.set("content", "null");
        }
        let feedback = feedback.iter().map(Value::to_string);
        [said.to_json()].into_iter().chain(feedback).collect()
    }
}

/// OpenAI's schema wants `"refusal": null` in the gate's own replies, and SDKs echo it. Groq and
/// Mistral refuse a history that has it. Inside a string its quotes would be escaped.
pub fn without_null_refusals(messages: &str) -> Cow<'_, str> {
    const KEY: &str = "\"refusal\":";
    let (mut kept, mut copied) = (String::new(), 0);
    for at in memchr::memmem::find_iter(messages.as_bytes(), KEY) {
        let before = messages[copied.min(at)..at].trim_end();
        let Some(after) = messages[at + KEY.len()..].trim_start().strip_prefix("null") else {
            continue;
        };
        let (before, after) = match (
            before.strip_suffix(','),
            after.trim_start().strip_prefix(','),
        ) {
            (Some(before), _) => (before, after),
            (None, Some(after)) if before.ends_with('{') => (before, after),
            _ => continue,
        };
        kept.push_str(before);
        copied = messages.len() - after.len();
    }
    match copied {
        0 => messages.into(),
        _ => (kept + &messages[copied..]).into(),
    }
}

/// The one leading system message, and the messages after it. Many chat templates refuse or
/// ignore a second one, so the prompt joins the client's own.
fn with_prompt<'a>(messages: &'a str, prompt: &str) -> (String, &'a str) {
    let joined = || {
        let (mut first, rest) = system::split_leading(messages)?;
        first.set(
            "content",
            system::with_prompt(first.original("content"), prompt, "text"),
        );
        Some((first.to_json(), rest))
    };
    let own = || format!(r#"{{"role":"system","content":{}}}"#, quote(prompt));
    joined().unwrap_or_else(|| (own(), messages))
}
