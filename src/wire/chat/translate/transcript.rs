//! Builds chat's `messages`. Text stays as it stands between JSON's quotes, where even half a
//! surrogate pair is safe.

use crate::wire::json::{self, Object, quote};

#[derive(Default)]
pub struct Transcript {
    /// The leading system messages. Many chat templates take only one.
    system: Vec<String>,
    written: Vec<String>,
    pub reply: OpenReply,
}

/// The parts of one reply, which become one assistant message once another message follows.
#[derive(Default)]
pub struct OpenReply {
    pub texts: Vec<String>,
    pub reasoning: Vec<String>,
    pub calls: Vec<String>,
}

/// What stands between the quotes of a raw JSON string.
pub fn escaped(string: &str) -> Option<String> {
    Some(string.strip_prefix('"')?.strip_suffix('"')?.to_owned())
}

impl Transcript {
    pub fn add_system(&mut self, text: String) {
        self.end_reply();
        match self.written.is_empty() {
            true => self.system.push(text),
            false => self.add("system", joined(&[text], "")),
        }
    }

    /// `content` is raw JSON.
    pub fn add(&mut self, role: &str, content: String) {
        self.end_reply();
        self.written.push(message(role, content).to_json());
    }

    pub fn add_result(&mut self, raw_call_id: Option<&str>, text: &str) {
        self.end_reply();
        let mut result = message("tool", format!("\"{text}\""));
        result.set("tool_call_id", raw_call_id.unwrap_or("\"\""));
        self.written.push(result.to_json());
    }

    pub fn into_json(mut self) -> String {
        self.end_reply();
        let system = (!self.system.is_empty())
            .then(|| message("system", joined(&self.system, r"\n\n")).to_json());
        json::array(system.iter().chain(&self.written))
    }

    fn end_reply(&mut self) {
        let reply = std::mem::take(&mut self.reply);
        let content = match (reply.texts.is_empty(), reply.calls.is_empty()) {
            (true, true) => return,
            (true, false) => "null".to_owned(),
            (false, _) => joined(&reply.texts, ""),
        };
        let mut said = message("assistant", content);
        if !reply.calls.is_empty() {
            said.set("tool_calls", json::array(&reply.calls));
            // The providers that want reasoning back want it beside calls only.
            if !reply.reasoning.is_empty() {
                said.set("reasoning_content", joined(&reply.reasoning, ""));
            }
        }
        self.written.push(said.to_json());
    }
}

fn message<'m>(role: &str, content: String) -> Object<'m> {
    let mut message = Object::default();
    message.set("role", quote(role));
    message.set("content", content);
    message
}

fn joined(texts: &[String], gap: &str) -> String {
    format!("\"{}\"", texts.join(gap))
}
