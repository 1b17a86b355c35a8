//! Builds chat's `messages`. Text stays as it stands between JSON's quotes, where even half a
//! surrogate pair is safe.

use crate::wire::json::{self, Object, quote};

#[derive(Default)]
pub struct Transcript {
    /// The leading system messages. Many chat templates take only one.
    system: Vec<String>,
    written: Vec<String>,
    /// The attachments of the latest results, as raw parts. Chat takes them only from the user.
    attached: Vec<String>,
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
    pub fn add(&mut self, role: &str, mut content: String) {
        self.end_reply();
        // Many chat templates refuse two messages of the user's in a row.
        if role == "user" && !self.attached.is_empty() {
            let own = escaped(&content).map_or_else(
                || json::items_of(&content).to_owned(),
                |text| text_part(&text),
            );
            content = json::concat([std::mem::take(&mut self.attached).join(",").as_str(), &own]);
        }
        self.end_results();
        self.written.push(message(role, content).to_json());
    }

    /// `attachments` are raw parts, which follow once all the reply's results are in.
    pub fn add_result(&mut self, raw_call_id: Option<&str>, text: &str, attachments: Vec<String>) {
        self.end_reply();
        let id = raw_call_id.unwrap_or("\"\"");
        let text = match text.is_empty() && !attachments.is_empty() {
            true => "The result is attached below.",
            false => text,
        };
        let mut result = message("tool", format!("\"{text}\""));
        result.set("tool_call_id", id);
        self.written.push(result.to_json());
        if !attachments.is_empty() {
            let id = escaped(id).unwrap_or_default();
            self.attached
                .push(text_part(&format!("From the result of the call {id}:")));
            self.attached.extend(attachments);
        }
    }

    pub fn into_json(mut self) -> String {
        self.end_reply();
        self.end_results();
        let system = (!self.system.is_empty())
            .then(|| message("system", joined(&self.system, r"\n\n")).to_json());
        json::array(system.iter().chain(&self.written))
    }

    fn end_results(&mut self) {
        if !self.attached.is_empty() {
            let parts = json::array(std::mem::take(&mut self.attached));
            self.written.push(message("user", parts).to_json());
        }
    }

    fn end_reply(&mut self) {
        let reply = std::mem::take(&mut self.reply);
        let content = match (reply.texts.is_empty(), reply.calls.is_empty()) {
            (true, true) => return,
            (true, false) => "null".to_owned(),
            (false, _) => joined(&reply.texts, ""),
        };
        self.end_results();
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

/// `text` is escaped already.
pub fn text_part(text: &str) -> String {
    format!(r#"{{"type":"text","text":"{text}"}}"#)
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
