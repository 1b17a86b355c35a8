//! Translates a Responses request into a chat request, and refuses what chat cannot express.

use super::namespaces::Namespaces;
use super::output::ResponseOutput;
use super::{messages, untranslatable};
use crate::wire::chat::translate::Translator;
use crate::wire::json::{self, Object};
use crate::wire::request::{flag, list, parse_body};
use crate::wire::responses::ResponseStore;
use crate::wire::responses::input::{self, Input};
use crate::wire::{ApiError, GeneratedId, declared};

/// Members that chat cannot express, and that would change the reply if they were left out.
const REFUSED: [&str; 4] = [
    "conversation",
    "prompt",
    "context_management",
    "top_logprobs",
];

/// Translated below, or of no effect on what the model says. All other members go on as they are.
const LEFT_OUT: [&str; 15] = [
    "background",
    "include",
    "input",
    "instructions",
    "max_output_tokens",
    "max_tool_calls",
    "metadata",
    "previous_response_id",
    "reasoning",
    "store",
    "stream_options",
    "text",
    "tool_choice",
    "tools",
    "truncation",
];

/// They mean nothing in a Responses request, so the gate has not read them.
const CHAT_ONLY: [&str; 3] = ["functions", "function_call", "n"];

/// The chat request's body, and the translator for its reply.
pub fn to_chat(
    body: &[u8],
    store: &dyn ResponseStore,
    generated_id: GeneratedId,
) -> Result<(String, Translator), ApiError> {
    let given = parse_body(body)?;
    check(&given)?;
    let input = Input::new(&given, store)?;
    if input.lacks_previous {
        return Err(input::unknown_response());
    }
    let mut chat = given.clone();
    for name in LEFT_OUT.iter().chain(&REFUSED).chain(&CHAT_ONLY) {
        chat.remove(name);
    }
    // Without it, the provider's own setting would decide what is kept.
    if given.get("store") == Some("false") {
        chat.set("store", "false");
    }
    let declared =
        declared::with_later(list(&given, "tools")?.unwrap_or("[]"), &input.added_tools());
    let (namespaces, tools) = Namespaces::flatten(entries(&declared, "tools")?);
    let messages = messages::from_items(given.get("instructions"), &input.to_array(), &namespaces)?;
    chat.set("messages", messages);
    if !tools.is_empty() {
        chat.set("tools", each(tools, "tools")?);
        if let Some(choice) = given.get("tool_choice") {
            chat.set("tool_choice", tool_choice(choice)?);
        }
    } else {
        // Providers refuse it where there are no tools.
        chat.remove("parallel_tool_calls");
    }
    let (text, reasoning) = (given.object("text"), given.object("reasoning"));
    for (name, raw) in [
        ("max_tokens", given.original("max_output_tokens")),
        ("reasoning_effort", reasoning.original("effort")),
        ("verbosity", text.original("verbosity")),
    ] {
        if let Some(raw) = raw {
            chat.set(name, raw);
        }
    }
    let format = text.object("format");
    match format.text("type").as_deref() {
        None | Some("text") => {}
        Some("json_schema") => chat.set("response_format", nested(format, "json_schema")),
        Some(_) => chat.set("response_format", format.to_json()),
    }
    if flag(&given, "stream")? {
        chat.set("stream_options", r#"{"include_usage":true}"#);
    }
    let output = ResponseOutput::new(&given, namespaces, &generated_id);
    Ok((chat.to_json(), Translator::new(output, generated_id.id)))
}

fn check(given: &Object) -> Result<(), ApiError> {
    let is_set = |name: &&str| {
        given
            .get(name)
            .is_some_and(|raw| !matches!(raw, "0" | "[]"))
    };
    if let Some(name) = REFUSED.into_iter().find(is_set) {
        return Err(untranslatable(name, &format!("`{name}`")));
    }
    if flag(given, "background")? {
        return Err(untranslatable("background", "`background`"));
    }
    if given
        .get("include")
        .is_some_and(|raw| raw.contains("logprobs"))
    {
        return Err(untranslatable("include", "`message.output_text.logprobs`"));
    }
    Ok(())
}

/// Chat keeps all but the `type` one level down, under the type's name.
fn nested(mut flat: Object, kind: &str) -> String {
    flat.remove("type");
    format!(r#"{{"type":"{kind}","{kind}":{}}}"#, flat.to_json())
}

fn entries<'a>(list: &'a str, param: &'static str) -> Result<Vec<Object<'a>>, ApiError> {
    serde_json::from_str(list)
        .map_err(|error| ApiError::invalid(param, format!("`{param}` cannot be read: {error}.")))
}

fn each(entries: Vec<Object>, param: &'static str) -> Result<String, ApiError> {
    let entries = entries.into_iter().map(|entry| tool(entry, param));
    Ok(json::array(entries.collect::<Result<Vec<_>, _>>()?))
}

/// A tool's definition, or a mention of it in `tool_choice`.
fn tool(given: Object, param: &'static str) -> Result<String, ApiError> {
    let kind = given.text("type").unwrap_or_else(|| "function".into());
    if kind != "function" && kind != "custom" {
        return Err(untranslatable(
            param,
            &format!("a tool of the type `{kind:.100}`"),
        ));
    }
    if given.has(&kind) {
        return Ok(given.to_json());
    }
    let mut tool = Object::default();
    for name in ["name", "description", "parameters", "strict", "format"] {
        if let Some(raw) = given.get(name) {
            tool.set(name, raw);
        }
    }
    let format = given.object("format");
    if format.get("type") == Some("\"grammar\"") {
        tool.set("format", nested(format, "grammar"));
    }
    Ok(nested(tool, &kind))
}

fn tool_choice(raw: &str) -> Result<String, ApiError> {
    let Ok(mut choice) = Object::parse(raw) else {
        return Ok(raw.to_owned());
    };
    if choice.get("type") != Some("\"allowed_tools\"") {
        return tool(choice, "tool_choice");
    }
    let allowed = each(
        entries(choice.get("tools").unwrap_or("[]"), "tool_choice")?,
        "tool_choice",
    )?;
    choice.set("tools", allowed);
    Ok(nested(choice, "allowed_tools"))
}
