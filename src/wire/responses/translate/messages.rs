//! `instructions` and `input` as chat's `messages`. Text stays as it stands between JSON's quotes,
//! where even half a surrogate pair is safe.

use super::namespaces::Namespaces;
use super::untranslatable;
use crate::wire::ApiError;
use crate::wire::chat::calls;
use crate::wire::json::{self, Object, quote};
use crate::wire::responses::ids;
use crate::wire::responses::input::{self, unreadable};
use crate::wire::responses::item::{self, ItemKind};

#[derive(Default)]
struct Messages {
    /// The leading system messages. Many chat templates take only one.
    system: Vec<String>,
    written: Vec<String>,
    reply: Reply,
}

/// The items of one reply, which make one assistant message.
#[derive(Default)]
struct Reply {
    texts: Vec<String>,
    reasoning: Vec<String>,
    calls: Vec<String>,
}

pub fn from_items(
    instructions: Option<&str>,
    items: &str,
    namespaces: &Namespaces,
) -> Result<String, ApiError> {
    let mut messages = Messages::default();
    messages.system.extend(instructions.and_then(escaped));
    for item in serde_json::from_str::<Vec<Object>>(items).map_err(unreadable)? {
        messages.add(&item, namespaces)?;
    }
    messages.end_reply();
    let system = (!messages.system.is_empty())
        .then(|| message("system", joined(&messages.system, r"\n\n")).to_json());
    Ok(json::array(system.iter().chain(&messages.written)))
}

impl Messages {
    fn add(&mut self, item: &Object, namespaces: &Namespaces) -> Result<(), ApiError> {
        match input::reference(item) {
            Some(id) if id.starts_with("rs_") => return Ok(()),
            Some(id) => return Err(input::unknown_item(&id)),
            None => {}
        }
        let kind = item.text("type").unwrap_or_default();
        match ItemKind::of(item) {
            ItemKind::Message => self.add_message(item)?,
            ItemKind::Call => {
                let mut call = item::read_call(item);
                namespaces.rename(&mut call);
                self.reply.calls.push(calls::write(&call, None));
            }
            // Only a chat provider's reasoning means anything to a chat provider.
            ItemKind::Reasoning if item.text("id").is_some_and(|id| ids::is_own(&id)) => {
                self.reply.reasoning.push(text_of(item.get("summary"))?);
            }
            ItemKind::Reasoning => {}
            _ if kind == "additional_tools" => {}
            _ if kind == "function_call_output" || kind == "custom_tool_call_output" => {
                self.end_reply();
                let mut result = message("tool", format!("\"{}\"", text_of(item.get("output"))?));
                result.set("tool_call_id", item.get("call_id").unwrap_or("\"\""));
                self.written.push(result.to_json());
            }
            _ => {
                return Err(untranslatable(
                    "input",
                    &format!("an item of the type `{kind:.100}`"),
                ));
            }
        }
        Ok(())
    }

    fn add_message(&mut self, item: &Object) -> Result<(), ApiError> {
        let (role, content) = (item.text("role").unwrap_or_default(), item.get("content"));
        if role == "assistant" {
            self.reply.texts.push(text_of(content)?);
            return Ok(());
        }
        self.end_reply();
        let written = match role.as_str() {
            "system" | "developer" if self.written.is_empty() => {
                self.system.push(text_of(content)?);
                return Ok(());
            }
            // Most open templates do not know `developer`.
            "system" | "developer" => message("system", format!("\"{}\"", text_of(content)?)),
            role => message(role, with_attachments(content)?),
        };
        self.written.push(written.to_json());
        Ok(())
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

fn escaped(string: &str) -> Option<String> {
    Some(string.strip_prefix('"')?.strip_suffix('"')?.to_owned())
}

fn joined(texts: &[String], gap: &str) -> String {
    format!("\"{}\"", texts.join(gap))
}

fn text_in(part: &Object) -> Option<String> {
    escaped(part.get("text").or(part.get("refusal"))?)
}

/// Content in a place where chat takes only text.
fn text_of(content: Option<&str>) -> Result<String, ApiError> {
    let content = content.unwrap_or("[]");
    if !content.starts_with('[') {
        return Ok(escaped(content)
            .or_else(|| escaped(&quote(content)))
            .unwrap_or_default());
    }
    let parts: Vec<Object> = serde_json::from_str(content).map_err(unreadable)?;
    let text = |part| text_in(part).ok_or_else(|| unfit(part, " outside a user's message"));
    Ok(parts
        .iter()
        .map(text)
        .collect::<Result<Vec<_>, _>>()?
        .join(r"\n"))
}

/// A plain string where it can be, since not every provider takes parts.
fn with_attachments(content: Option<&str>) -> Result<String, ApiError> {
    if let Ok(text) = text_of(content) {
        return Ok(format!("\"{text}\""));
    }
    let parts: Vec<Object> = serde_json::from_str(content.unwrap_or("[]")).map_err(unreadable)?;
    Ok(json::array(
        parts.iter().map(part).collect::<Result<Vec<_>, _>>()?,
    ))
}

fn part(given: &Object) -> Result<String, ApiError> {
    if let Some(text) = text_in(given) {
        return Ok(format!(r#"{{"type":"text","text":"{text}"}}"#));
    }
    let (kind, members): (_, &[_]) = match given.text("type").as_deref() {
        Some("input_image") if given.get("image_url").is_some() => {
            ("image_url", &[("url", "image_url"), ("detail", "detail")])
        }
        Some("input_image") => return Err(unfit(given, " given by `file_id`")),
        Some("input_file") if given.get("file_url").is_some() => {
            return Err(unfit(given, " given by `file_url`"));
        }
        Some("input_file") => (
            "file",
            &[
                ("file_id", "file_id"),
                ("file_data", "file_data"),
                ("filename", "filename"),
            ],
        ),
        Some("input_audio") => return Ok(given.to_json()),
        _ => return Err(unfit(given, "")),
    };
    let mut inner = Object::default();
    for (name, from) in members {
        if let Some(raw) = given.get(from) {
            inner.set(*name, raw);
        }
    }
    Ok(format!(
        r#"{{"type":"{kind}","{kind}":{}}}"#,
        inner.to_json()
    ))
}

fn unfit(part: &Object, how: &str) -> ApiError {
    let kind = part.text("type").unwrap_or_default();
    untranslatable("input", &format!("a part of the type `{kind:.100}`{how}"))
}
