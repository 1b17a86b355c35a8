//! Translates `instructions` and `input` into a chat request's `messages`.

use serde_json::json;

use super::namespaces::Namespaces;
use super::untranslatable;
use crate::wire::ApiError;
use crate::wire::chat::calls;
use crate::wire::chat::translate::{Transcript, escaped, text_part};
use crate::wire::json::{self, Object, quote};
use crate::wire::responses::ids;
use crate::wire::responses::input::{self, unreadable};
use crate::wire::responses::item::{self, ItemKind};

pub fn from_items(
    instructions: Option<&str>,
    items: &str,
    namespaces: &Namespaces,
) -> Result<String, ApiError> {
    let mut transcript = Transcript::default();
    if let Some(text) = instructions.and_then(escaped) {
        transcript.add_system(text);
    }
    for item in serde_json::from_str::<Vec<Object>>(items).map_err(unreadable)? {
        add(&item, namespaces, &mut transcript)?;
    }
    Ok(transcript.into_json())
}

fn add(
    item: &Object,
    namespaces: &Namespaces,
    transcript: &mut Transcript,
) -> Result<(), ApiError> {
    match input::reference(item) {
        Some(id) if id.starts_with("rs_") => return Ok(()),
        Some(id) => return Err(input::unknown_item(&id)),
        None => {}
    }
    let (kind, content) = (item.text("type").unwrap_or_default(), item.get("content"));
    match ItemKind::of(item) {
        ItemKind::Message => match item.text("role").unwrap_or_default().as_str() {
            "assistant" => transcript.reply.texts.push(text_of(content)?),
            // Most open templates do not know `developer`.
            "system" | "developer" => transcript.add_system(text_of(content)?),
            role => transcript.add(role, with_attachments(content)?),
        },
        ItemKind::Call => {
            let mut call = item::read_call(item);
            namespaces.rename(&mut call);
            transcript.reply.calls.push(calls::write(&call, None));
        }
        // Only a chat provider's reasoning means anything to a chat provider.
        ItemKind::Reasoning if item.text("id").is_some_and(|id| ids::is_own(&id)) => {
            transcript
                .reply
                .reasoning
                .push(text_of(item.get("summary"))?);
        }
        ItemKind::Reasoning => {}
        _ if kind == "additional_tools" => {}
        _ if kind == "function_call_output" || kind == "custom_tool_call_output" => {
            let (text, attachments) = result_content(item.get("output"))?;
            transcript.add_result(item.get("call_id"), &text, attachments);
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
    let text =
        |part| text_in(part).ok_or_else(|| unsupported_content(part, " outside a user's message"));
    Ok(parts
        .iter()
        .map(text)
        .collect::<Result<Vec<_>, _>>()?
        .join(r"\n"))
}

/// A result's text, and its attachments as chat's parts.
fn result_content(output: Option<&str>) -> Result<(String, Vec<String>), ApiError> {
    let Some(parts) = output.filter(|raw| raw.starts_with('[')) else {
        return Ok((text_of(output)?, Vec::new()));
    };
    let (mut texts, mut attachments) = (Vec::new(), Vec::new());
    for part in serde_json::from_str::<Vec<Object>>(parts).map_err(unreadable)? {
        match text_in(&part) {
            Some(text) => texts.push(text),
            None => attachments.push(chat_part(&part)?),
        }
    }
    Ok((texts.join(r"\n"), attachments))
}

/// A plain string where it can be, since not every provider takes parts.
fn with_attachments(content: Option<&str>) -> Result<String, ApiError> {
    if let Ok(text) = text_of(content) {
        return Ok(format!("\"{text}\""));
    }
    let parts: Vec<Object> = serde_json::from_str(content.unwrap_or("[]")).map_err(unreadable)?;
    Ok(json::array(
        parts.iter().map(chat_part).collect::<Result<Vec<_>, _>>()?,
    ))
}

/// A part of a user's message as chat has it.
pub fn chat_part(given: &Object) -> Result<String, ApiError> {
    if let Some(text) = text_in(given) {
        return Ok(text_part(&text));
    }
    let (kind, members): (_, &[_]) = match given.text("type").as_deref() {
        Some("input_image") if given.get("image_url").is_some() => {
            ("image_url", &[("url", "image_url"), ("detail", "detail")])
        }
        Some("input_image") => return Err(unsupported_content(given, " given by `file_id`")),
        Some("input_file") if given.get("file_url").is_some() => {
            return Err(unsupported_content(given, " given by `file_url`"));
        }
        Some("input_file") => (
            "file",
            &[
                ("file_id", "file_id"),
                ("file_data", "file_data"),
                ("filename", "filename"),
            ],
        ),
        Some("input_audio") if given.has("input_audio") => return Ok(given.to_json()),
        Some("input_audio") => return audio_part(given),
        _ => return Err(unsupported_content(given, "")),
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

/// Chat takes a recording as its data and its format, not as a URL that holds both.
fn audio_part(given: &Object) -> Result<String, ApiError> {
    let url = given.text("audio_url").unwrap_or_default();
    let inline = url.strip_prefix("data:audio/");
    let (format, data) = inline
        .and_then(|rest| rest.split_once(";base64,"))
        .ok_or_else(|| unsupported_content(given, " that is not inline"))?;
    let format = if format == "mpeg" { "mp3" } else { format };
    let audio = json!({"data": data, "format": format});
    Ok(json!({"type": "input_audio", "input_audio": audio}).to_string())
}

fn unsupported_content(part: &Object, how: &str) -> ApiError {
    let kind = part.text("type").unwrap_or_default();
    untranslatable("input", &format!("a part of the type `{kind:.100}`{how}"))
}
