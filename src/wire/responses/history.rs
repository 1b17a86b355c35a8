//! `instructions` and `input`, read for the gate as the messages that chat completions would have.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::input::{self, unreadable};
use super::item::{self, ItemKind};
use crate::wire::json::{self, Object};
use crate::wire::{Api, ApiError, CLARIFY, Message, Role};

pub fn history(instructions: Option<String>, items: &str) -> Result<Vec<Message>, ApiError> {
    let items: Vec<Object> = serde_json::from_str(items).map_err(unreadable)?;
    let mut history = Vec::with_capacity(items.len() + 1);
    history.extend(instructions.map(|text| Message::new(Role::System, text)));
    let (mut clarify_calls, mut programs) = (HashMap::new(), Programs::default());
    for item in &items {
        if let Some(id) = input::reference(item) {
            // Reasoning is no evidence, so the gate can do without it.
            if id.starts_with("rs_") {
                continue;
            }
            return Err(input::unknown_item(&id));
        }
        let message = match ItemKind::of(item) {
            ItemKind::Message => read_message(item)?,
            ItemKind::Call => {
                let call = item::read_call(item);
                if call.name == CLARIFY {
                    clarify_calls.insert(call.id.clone(), call.arguments.clone());
                } else {
                    clarify_calls.remove(&call.id);
                }
                Message {
                    calls: vec![call],
                    ..Message::new(Role::Assistant, "")
                }
            }
            ItemKind::Reasoning | ItemKind::Action => continue,
            ItemKind::Other => match result(item, &mut programs)? {
                Some(mut result) => {
                    let answered = result.answers_call.as_ref();
                    if let Some(asked) = answered.and_then(|id| clarify_calls.get(id)) {
                        result.mark_as_answer_to(asked);
                    }
                    result
                }
                None => continue,
            },
        };
        add(&mut history, message);
    }
    Ok(history)
}

/// The items of one reply make one message.
fn add(history: &mut Vec<Message>, message: Message) {
    match history.last_mut() {
        Some(last) if last.role == Role::Assistant && message.role == Role::Assistant => {
            if !last.text.is_empty() && !message.text.is_empty() {
                last.text.push_str("\n\n");
            }
            last.text.push_str(&message.text);
            last.calls.extend(message.calls);
        }
        _ => history.push(message),
    }
}

fn read_message(item: &Object) -> Result<Message, ApiError> {
    let role = match item.text("role").as_deref() {
        Some("system" | "developer") => Role::System,
        Some("user") => Role::User,
        // An unknown role is trusted least: the model's own words are no evidence.
        _ => Role::Assistant,
    };
    with_content(role, item.get("content"))
}

fn with_content(role: Role, content: Option<&str>) -> Result<Message, ApiError> {
    let Some(parts) = content.filter(|raw| !raw.starts_with('"')) else {
        let text = content.and_then(json::string);
        return Ok(Message::new(role, text.unwrap_or_default()));
    };
    let mut message = Message::new(role, "");
    for part in serde_json::from_str::<Vec<Object>>(parts).map_err(unreadable)? {
        match part.text("text") {
            Some(text) => message.add_block(text),
            None if part.has("refusal") => {}
            None => message.attach(Api::Responses, &part),
        }
    }
    Ok(message)
}

const MAX_CHECKED_LINES: usize = 256;

/// The code of each program so far, by its `call_id`.
pub type Programs = HashMap<String, String>;

/// What a tool yielded, whether the client or the provider ran it. The query, the code and the
/// arguments in such an item are the model's own words, and are left out.
pub fn result(item: &Object, programs: &mut Programs) -> Result<Option<Message>, ApiError> {
    let mut message = Message::new(Role::Tool, "");
    match item.text("type").unwrap_or_default().as_str() {
        "function_call_output" | "custom_tool_call_output" => match item.get("output") {
            Some(object) if object.starts_with('{') => message.text = object.to_owned(),
            output => message = with_content(Role::Tool, output)?,
        },
        "mcp_list_tools"
        | "mcp_approval_response"
        | "tool_search_call"
        | "image_generation_call" => return Ok(None),
        "program" => {
            programs.extend(item.text("call_id").zip(item.text("code")));
            return Ok(None);
        }
        "current_time_reminder" => {
            let time = item.text("current_time").unwrap_or_default();
            return Ok(Some(Message::new(
                Role::System,
                format!("The current time is {time}."),
            )));
        }
        kind if input::DECLARING.contains(&kind) => return Ok(None),
        kind => {
            let yielded = ["output", "outputs", "result", "results"].map(|name| item.get(name));
            for raw in yielded.into_iter().flatten() {
                gather(&serde_json::from_str(raw).unwrap_or_default(), &mut message);
            }
            // What the model's own code spells out is still the model's word when printed.
            let program = || programs.remove(&item.text("call_id")?);
            if let Some(code) = item.text("code").or_else(program) {
                let lines = message.text.lines().take(MAX_CHECKED_LINES);
                let echoes: Vec<_> = lines.filter(|line| code.contains(line.trim())).collect();
                let stored = message.text.lines().filter(|line| !echoes.contains(line));
                message.text = stored.collect::<Vec<_>>().join("\n");
            }
            // A web search or a compacted history shows the model what it does not show us.
            let is_opaque = ["web_search", "file_search", "compaction"]
                .iter()
                .any(|name| kind.starts_with(name));
            message.has_attachment |= is_opaque && yielded.iter().all(Option::is_none);
            // Such as a deadline or a hosted tool's request, which says nothing and answers no call.
            if !message.has_attachment
                && yielded.iter().all(Option::is_none)
                && !kind.ends_with("_output")
            {
                return Ok(None);
            }
        }
    }
    // A hosted tool's item holds its own call, and answers none of the client's.
    message.answers_call = item
        .text("call_id")
        .or(item.text("id"))
        .or(Some("hosted".into()));
    message.is_error =
        item.get("error").is_some() || item.text("status").is_some_and(|status| status == "failed");
    Ok(Some(message))
}

/// A screenshot or a program's plot, as a part that a user's message could have.
fn attach_picture(picture: &Value, message: &mut Message) {
    let url = picture["image_url"].as_str().or(picture["url"].as_str());
    let part = match (url, picture["file_id"].as_str()) {
        (Some(url), _) => json!({"type": "input_image", "image_url": url}),
        (None, Some(id)) => json!({"type": "input_image", "file_id": id}),
        (None, None) => json!({}),
    };
    let part = part.to_string();
    message.attach(Api::Responses, &Object::parse(&part).unwrap_or_default());
}

fn gather(yielded: &Value, message: &mut Message) {
    match yielded {
        Value::String(text) if message.text.is_empty() => message.text.push_str(text),
        Value::String(text) => message.text.extend(["\n", text]),
        Value::Array(entries) => entries.iter().for_each(|entry| gather(entry, message)),
        Value::Object(members) => {
            let kind = yielded["type"].as_str().unwrap_or_default();
            if kind.contains("image") || kind.contains("screenshot") {
                return attach_picture(yielded, message);
            }
            let facts = members.iter().filter(|(name, _)| *name != "type");
            facts.for_each(|(_, value)| gather(value, message));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_read_as_the_same_conversation_does_in_chat() {
        let items = r#"[{"role":"user","content":[{"type":"input_text","text":"a"},{"type":"input_image"}]},
            {"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"guess"}]},
            {"type":"message","role":"assistant","content":[{"type":"output_text","text":"Sure."}]},
            {"type":"function_call","call_id":"1","name":"clarify","arguments":"{}"},
            {"type":"custom_tool_call","call_id":"2","name":"run","input":"ls"},
            {"type":"function_call_output","call_id":"1","output":"Friday"},
            {"type":"custom_tool_call_output","call_id":"2","output":[{"type":"input_text","text":"x"}]}]"#;
        let messages = r#"[{"role":"system","content":"Be brief."},
            {"role":"user","content":[{"type":"text","text":"a"},{"type":"image_url"}]},
            {"role":"assistant","content":"Sure.","tool_calls":[
              {"id":"1","function":{"name":"clarify","arguments":"{}"}},
              {"id":"2","custom":{"name":"run","input":"ls"}}]},
            {"role":"tool","tool_call_id":"1","content":"Friday"},
            {"role":"tool","tool_call_id":"2","content":"x"}]"#;
        let mut both = [
            history(Some("Be brief.".into()), items),
            crate::wire::chat::history(messages),
        ]
        .map(Result::unwrap);
        // Each API has its own form for them.
        both.iter_mut()
            .for_each(|read| assert!(read[1].attachments.pop().is_some()));
        assert_eq!(both[0], both[1]);
    }

    #[test]
    fn a_hosted_tool_gives_its_results_and_not_the_models_query() {
        let items = r#"[{"type":"mcp_call","name":"find","arguments":"guess","output":"A-1"},
            {"type":"file_search_call","queries":["guess"],"results":[{"text":"B-2","score":1}]},
            {"type":"code_interpreter_call","code":"guess","outputs":[{"type":"logs","logs":"C-3"}]},
            {"type":"web_search_call","action":{"query":"guess"}}]"#;
        let messages = history(None, items).unwrap();
        assert!(messages.iter().all(|message| message.role == Role::Tool));
        let read = messages.iter().map(|m| (m.text.as_str(), m.has_attachment));
        let expected = [("A-1", false), ("B-2", false), ("C-3", false), ("", true)];
        assert_eq!(read.collect::<Vec<_>>(), expected);
    }
}
