//! Translates a Messages request into a chat request, and refuses what chat cannot express.

use serde_json::json;

use super::OWN_SIGNATURE;
use super::output::MessageOutput;
use crate::wire::chat::calls;
use crate::wire::chat::translate::{Transcript, Translator, escaped, text_part, untranslatable};
use crate::wire::json::{self, Object, quote};
use crate::wire::messages::block::Block;
use crate::wire::messages::history::unreadable;
use crate::wire::messages::{output_format, thinks, thread};
use crate::wire::request::{flag, list, parse_body};
use crate::wire::{ApiError, GeneratedId};

/// Members that chat cannot express, and that would change the reply if they were left out.
const REFUSED: [&str; 5] = [
    "mcp_servers",
    "container",
    "inference_geo",
    "compaction",
    "billing_policy",
];
/// Translated below, or of no effect on what the model says. Those after them mean nothing in a
/// Messages request, so the gate has not read them. All other members go on as they are.
const LEFT_OUT: [&str; 23] = [
    "anthropic_beta",
    "anthropic_version",
    "cache_control",
    "context_management",
    "diagnostics",
    "fallback_credit_token",
    "fallbacks",
    "metadata",
    "output_config",
    "output_format",
    "resumption",
    "server_timeout_minutes",
    "service_tier",
    "speed",
    "stop_sequences",
    "system",
    "thinking",
    "thread",
    "tool_choice",
    "tools",
    "functions",
    "function_call",
    "n",
];

fn refuse(param: &'static str, what: &str) -> ApiError {
    untranslatable("Messages", param, what)
}

/// The chat request's body, and the translator for its reply.
pub fn to_chat(body: &[u8], id: GeneratedId) -> Result<(String, Translator), ApiError> {
    let given = parse_body(body)?;
    if let Some(name) = REFUSED
        .into_iter()
        .find(|name| given.get(name).is_some_and(|raw| raw != "[]"))
    {
        return Err(refuse(name, &format!("`{name}`")));
    }
    if given
        .get("context_management")
        .is_some_and(|raw| raw.contains("\"compact"))
    {
        return Err(refuse(
            "context_management",
            "compaction in `context_management`",
        ));
    }
    if thread::previous(&given).is_some() {
        return Err(thread::lost());
    }
    let mut chat = given.clone();
    chat.retain(|name, raw| raw != "null" && !LEFT_OUT.contains(&name) && !REFUSED.contains(&name));
    if let Some(stop) = given.original("stop_sequences") {
        chat.set("stop", stop);
    }
    chat.set("messages", messages(&given)?);
    if let Some(tools) = list(&given, "tools")? {
        let tools: Vec<Object> = serde_json::from_str(tools).map_err(|error| {
            ApiError::invalid("tools", format!("`tools` cannot be read: {error}."))
        })?;
        chat.set(
            "tools",
            json::array(tools.iter().map(tool).collect::<Result<Vec<_>, _>>()?),
        );
        set_choice(&given.object("tool_choice"), &mut chat);
    }
    if let Some(schema) =
        output_format(&given).and_then(|format| Object::parse(format).ok()?.original("schema"))
    {
        chat.set(
            "response_format",
            format!(
                r#"{{"type":"json_schema","json_schema":{{"name":"output","schema":{schema}}}}}"#
            ),
        );
    }
    if let Some(effort) = effort(&given) {
        chat.set("reasoning_effort", quote(effort));
    }
    if flag(&given, "stream")? {
        chat.set("stream_options", r#"{"include_usage":true}"#);
    }
    let output = MessageOutput::new(
        &id.id,
        &given.text("model").unwrap_or_default(),
        thinks(&given),
    );
    Ok((chat.to_json(), Translator::new(output, id.id)))
}

fn effort(given: &Object) -> Option<&'static str> {
    let (named, budget) = (
        given.object("output_config").text("effort"),
        given.object("thinking").read::<u64>("budget_tokens"),
    );
    Some(match (named.as_deref(), budget) {
        (None, None) => return None,
        (Some("low"), _) | (None, Some(..4096)) => "low",
        (Some("medium"), _) | (None, Some(..16384)) => "medium",
        _ => "high",
    })
}

fn tool(given: &Object) -> Result<String, ApiError> {
    if let Some(kind) = given.text("type").filter(|kind| kind != "custom") {
        return Err(refuse(
            "tools",
            &format!("a tool of the type `{kind:.100}`"),
        ));
    }
    let names = [
        ("name", "name"),
        ("description", "description"),
        ("input_schema", "parameters"),
        ("strict", "strict"),
    ];
    let function = Object::of(
        names
            .into_iter()
            .filter_map(|(own, there)| Some((there, given.get(own)?))),
    );
    Ok(format!(
        r#"{{"type":"function","function":{}}}"#,
        function.to_json()
    ))
}

fn set_choice(given: &Object, chat: &mut Object) {
    let choice = match given.text("type").as_deref() {
        None => return,
        Some("any") => json!("required"),
        Some("tool") => json!({"type": "function", "function": {"name": given.text("name")}}),
        Some(mode) => json!(mode),
    };
    chat.set("tool_choice", choice.to_string());
    if given.get("disable_parallel_tool_use") == Some("true") {
        chat.set("parallel_tool_calls", "false");
    }
}

fn messages(given: &Object) -> Result<String, ApiError> {
    let mut transcript = Transcript::default();
    if let Some(system) = given.get("system") {
        transcript.add_system(text_of(system)?);
    }
    for entry in blocks(given.get("messages").unwrap_or("[]"))? {
        let content = entry.get("content").unwrap_or("[]");
        match (entry.text("role").as_deref(), escaped(content)) {
            (Some("system"), _) => transcript.add_system(text_of(content)?),
            (Some("assistant"), Some(text)) => transcript.reply.texts.push(text),
            (Some("assistant"), None) => blocks(content)?
                .iter()
                .try_for_each(|block| add_to_reply(block, &mut transcript))?,
            (_, Some(_)) => transcript.add("user", content.to_owned()),
            (_, None) => add_user_blocks(blocks(content)?, &mut transcript)?,
        }
    }
    Ok(transcript.into_json())
}

fn blocks(content: &str) -> Result<Vec<Object<'_>>, ApiError> {
    serde_json::from_str(content).map_err(unreadable)
}

fn add_to_reply(block: &Object, transcript: &mut Transcript) -> Result<(), ApiError> {
    let reply = &mut transcript.reply;
    match block.text("type").as_deref() {
        Some("tool_use") => {
            let mut call = Block::new(block).to_call(false);
            call.extra.retain(|(name, _)| name == "extra_content");
            reply.calls.push(calls::write(&call, None));
        }
        // Only a chat provider's reasoning means anything to a chat provider.
        Some("thinking") if block.text("signature").as_deref() == Some(OWN_SIGNATURE) => reply
            .reasoning
            .extend(block.get("thinking").and_then(escaped)),
        Some("thinking" | "redacted_thinking") => {}
        _ => reply
            .texts
            .push(text_in(block).ok_or_else(|| unsupported_content(block, ""))?),
    }
    Ok(())
}

fn add_user_blocks(blocks: Vec<Object>, transcript: &mut Transcript) -> Result<(), ApiError> {
    let (results, rest): (Vec<_>, Vec<_>) = blocks
        .iter()
        .partition(|block| block.get("type") == Some("\"tool_result\""));
    for result in results {
        let mark = if result.get("is_error") == Some("true")
            || result.get("status") == Some("\"failed\"")
        {
            "Error: "
        } else {
            ""
        };
        let (text, attachments) = result_content(result.get("content").unwrap_or("[]"))?;
        transcript.add_result(
            result.get("tool_use_id"),
            &(mark.to_owned() + &text),
            attachments,
        );
    }
    // A plain string where it can be, since not every provider takes parts.
    match rest
        .iter()
        .map(|block| text_in(block))
        .collect::<Option<Vec<_>>>()
    {
        Some(texts) if texts.is_empty() => {}
        Some(texts) => transcript.add("user", format!("\"{}\"", texts.join(r"\n"))),
        None => transcript.add(
            "user",
            json::array(
                rest.into_iter()
                    .map(chat_part)
                    .collect::<Result<Vec<_>, _>>()?,
            ),
        ),
    }
    Ok(())
}

/// A result's text, and its attachments as chat's parts. Any other block is shown as its JSON.
fn result_content(content: &str) -> Result<(String, Vec<String>), ApiError> {
    if let Some(text) = escaped(content) {
        return Ok((text, Vec::new()));
    }
    let (mut texts, mut attachments) = (Vec::new(), Vec::new());
    for block in blocks(content)? {
        match (text_in(&block), block.text("type").as_deref()) {
            (Some(text), _) => texts.push(text),
            (None, Some("image" | "document")) => attachments.push(chat_part(&block)?),
            (None, _) => texts.extend(escaped(&quote(&block.to_json()))),
        }
    }
    Ok((texts.join(r"\n"), attachments))
}

/// The text of a text block or a plain-text document, as it stands between JSON's quotes.
fn text_in(block: &Object) -> Option<String> {
    let source = block.object("source");
    let is_plain = source.get("type") == Some("\"text\"")
        && block.object("citations").get("enabled") != Some("true");
    escaped(
        block
            .get("text")
            .or(source.get("data").filter(|_| is_plain))?,
    )
}

/// Content in a place where chat takes only text.
fn text_of(content: &str) -> Result<String, ApiError> {
    if let Some(text) = escaped(content) {
        return Ok(text);
    }
    let text = |block: &Object| {
        text_in(block).ok_or_else(|| unsupported_content(block, " outside a user's message"))
    };
    Ok(blocks(content)?
        .iter()
        .map(text)
        .collect::<Result<Vec<_>, _>>()?
        .join(r"\n"))
}

/// A block of a user's message as chat has it.
pub fn chat_part(block: &Object) -> Result<String, ApiError> {
    if let Some(text) = text_in(block) {
        return Ok(text_part(&text));
    }
    let source = block.object("source");
    let member = |name| source.text(name).unwrap_or_default();
    let data = format!("data:{};base64,{}", member("media_type"), member("data"));
    let part = match (block.text("type").as_deref(), member("type").as_str()) {
        (_, _) if block.object("citations").get("enabled") == Some("true") => {
            return Err(unsupported_content(block, " with `citations`"));
        }
        (Some("image"), "base64") => json!({"type": "image_url", "image_url": {"url": data}}),
        (Some("image"), "url") => json!({"type": "image_url", "image_url": {"url": member("url")}}),
        (Some("document"), "base64") => {
            json!({"type": "file", "file": {"filename": "document.pdf", "file_data": data}})
        }
        (_, "") => return Err(unsupported_content(block, "")),
        (_, kind) => {
            return Err(unsupported_content(
                block,
                &format!(" whose source is a `{kind:.100}`"),
            ));
        }
    };
    Ok(part.to_string())
}

fn unsupported_content(block: &Object, how: &str) -> ApiError {
    refuse(
        "messages",
        &format!(
            "a block of the type `{:.100}`{how}",
            block.text("type").unwrap_or_default()
        ),
    )
}
