//! Writes the request for a second look in any API, and reads its reply.
//!
//! It starts from the client's own request and takes out what describes that conversation, its
//! tools and its output. So a setting for privacy, region or routing holds for the look too, even
//! one that no provider has today.

use serde_json::{Value, json};

use super::json::{self, Object, quote};
use super::responses::NoStore;
use super::{
    Api, GeneratedId, Message, Reply, ReplyError, Role, TextCallFilter, messages, read_whole,
};

const MAX_ATTACHMENTS: usize = 8;
const MAX_ATTACHMENT_BYTES: usize = 16 << 20;
/// The Messages API wants a limit.
const MAX_TOKENS: u64 = 2048;

const CONVERSATION: &[&str] = &[
    "add_generation_prompt",
    "cache_control",
    "compaction",
    "container",
    "context_management",
    "continue_final_message",
    "conversation",
    "diagnostics",
    "documents",
    "fallback_credit_token",
    "input",
    "instructions",
    "messages",
    "previous_response_id",
    "prompt",
    "resumption",
    "system",
    "thread",
];

const TOOLS: &[&str] = &[
    "data_sources",
    "enable_search",
    "function_call",
    "functions",
    "max_tool_calls",
    "mcp_servers",
    "multi_agent",
    "parallel_tool_calls",
    "search_parameters",
    "tool_choice",
    "tools",
    "web_search_options",
];

const OUTPUT: &[&str] = &[
    "audio",
    "background",
    "background_options",
    "best_of",
    "frequency_penalty",
    "grammar",
    "guided_choice",
    "guided_grammar",
    "guided_json",
    "guided_regex",
    "include",
    "json_schema",
    "logit_bias",
    "logprobs",
    "max_completion_tokens",
    "max_output_tokens",
    "max_tokens",
    "modalities",
    "n",
    "n_predict",
    "output_format",
    "prediction",
    "presence_penalty",
    "response_format",
    "stop",
    "stop_sequences",
    "stream",
    "stream_options",
    "structured_outputs",
    "temperature",
    "text",
    "top_k",
    "top_logprobs",
    "top_p",
    "verbosity",
];

/// Members that hold both kinds, and what goes from each.
const MIXED: [(&str, &[&str]); 2] = [
    ("output_config", &["format", "task_budget"]),
    (
        "prompt_cache_options",
        &["comparison_response_id", "prewarm"],
    ),
];

/// Chosen for the client's model. Another may refuse them, or be slowed down by them.
const FOR_ONE_MODEL: &[&str] = &[
    "chat_template_kwargs",
    "enable_thinking",
    "fallbacks",
    "include_reasoning",
    "models",
    "output_config",
    "reasoning",
    "reasoning_effort",
    "reasoning_format",
    "route",
    "speed",
    "thinking",
    "thinking_budget",
];

/// A request of the gateway's own, which must be answered with a call of its one tool.
pub struct Consultation {
    pub instructions: &'static str,
    pub input: String,
    pub tool: Function,
    /// The messages of the history whose attachments go along, newest first.
    pub attachments: Vec<usize>,
}

pub struct Function {
    pub name: &'static str,
    pub description: &'static str,
    /// Its JSON Schema, as text.
    pub parameters: String,
}

/// The turn that a consultation is about.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The client's body. It is empty for a recorded call.
    pub request: &'a Object<'a>,
    pub history: &'a [Message],
}

impl Consultation {
    /// The body to send, and then a plainer one if there is any, for a model that refuses the
    /// first. That one lacks only attachments and what was chosen for another model.
    pub fn bodies(&self, api: Api, model: &str, subject: Subject) -> Vec<String> {
        let client = subject.request;
        let mut full = settings(client);
        let mut plain = full.clone();
        if client.text("model").as_deref() != Some(model) {
            // Some models take tools only with their reasoning turned off.
            full.retain(|name, raw| !FOR_ONE_MODEL.contains(&name) || turns_off(raw));
            plain.retain(|name, _| !FOR_ONE_MODEL.contains(&name));
        }
        let own_limit = client.read("max_tokens").unwrap_or(0);
        let write = |mut body: Object, content: &str| {
            body.set("model", quote(model));
            self.complete(api, body, content, own_limit)
        };
        let (content, input) = (
            self.with_attachments(api, subject.history),
            quote(&self.input),
        );
        let is_plainer = content.is_some() || full.iter().ne(plain.iter());
        let mut bodies = vec![write(full, content.as_ref().unwrap_or(&input))];
        bodies.extend(is_plainer.then(|| write(plain, &input)));
        bodies
    }

    /// Reads the reply to one of the bodies. Also returns its usage, in the API's own form.
    pub fn read(&self, api: Api, reply: &str) -> Result<(Reply, Option<Value>), ReplyError> {
        // Nothing in the request bears on how its reply is read.
        let request = br#"{"messages":[{}],"input":""}"#;
        let exchange = api.open(request, &NoStore, GeneratedId::default());
        let mut exchange = exchange.map_err(|error| ReplyError::Garbled(error.message))?;
        let filter = TextCallFilter::new(Some([self.tool.name.to_owned()].into()), false);
        let reply = read_whole(&mut *exchange, reply, filter)?;
        Ok((reply, exchange.usage().take()))
    }

    fn complete(&self, api: Api, mut body: Object, content: &str, own_limit: u64) -> String {
        let (instructions, parameters) = (quote(self.instructions), &self.tool.parameters);
        let (name, description) = (quote(self.tool.name), quote(self.tool.description));
        let named = format!(r#""name":{name},"description":{description}"#);
        let user = format!(r#"{{"role":"user","content":{content}}}"#);
        let (tool, choice) = match api {
            Api::Chat => {
                let system = format!(r#"{{"role":"system","content":{instructions}}}"#);
                body.set("messages", json::array([system, user]));
                let function = format!(r#"{{{named},"parameters":{parameters}}}"#);
                let tool = format!(r#"{{"type":"function","function":{function}}}"#);
                (tool, quote("required"))
            }
            Api::Responses => {
                body.set("instructions", instructions);
                body.set("input", json::array([user]));
                body.set("store", "false");
                let kind = r#""type":"function","strict":false"#;
                let tool = format!(r#"{{{named},"parameters":{parameters},{kind}}}"#);
                (tool, quote("required"))
            }
            Api::Messages => {
                // A model that thinks cannot be forced, and needs the room that the client gave it.
                let (limit, choice) = match messages::thinks(&body) {
                    true => (own_limit.max(MAX_TOKENS), "auto"),
                    false => (MAX_TOKENS, "any"),
                };
                body.set("max_tokens", limit.to_string());
                body.set("system", instructions);
                body.set("messages", json::array([user]));
                let tool = format!(r#"{{{named},"input_schema":{parameters}}}"#);
                (tool, format!(r#"{{"type":"{choice}"}}"#))
            }
        };
        body.set("tools", json::array([tool]));
        body.set("tool_choice", choice);
        body.to_json()
    }

    /// The input, and after it each attachment that fits, under a line that says where it is from.
    /// None where there is no such attachment.
    fn with_attachments(&self, api: Api, history: &[Message]) -> Option<String> {
        let kind = match api {
            Api::Responses => "input_text",
            Api::Chat | Api::Messages => "text",
        };
        let text = |text: &str| json!({"type": kind, "text": text}).to_string();
        let named = self.attachments.iter();
        let all = named
            .filter_map(|at| Some((at, history.get(*at)?)))
            .flat_map(|(at, message)| {
                let attachments = message.attachments.iter();
                attachments.map(move |attachment| (at, message.role, attachment))
            });
        let mut room = MAX_ATTACHMENT_BYTES;
        let fitting = all.filter_map(|(at, role, attachment)| {
            let left = room.checked_sub(attachment.size())?;
            let part = attachment.to_part(api)?;
            room = left;
            let whose = match role {
                Role::System => "the application",
                Role::User => "the person",
                Role::Assistant => "the agent",
                Role::Tool => "a tool",
            };
            Some([text(&format!("From {whose}, in message {at}:")), part])
        });
        let parts: Vec<_> = fitting.take(MAX_ATTACHMENTS).flatten().collect();
        (!parts.is_empty()).then(|| json::array([text(&self.input)].into_iter().chain(parts)))
    }
}

/// What is left of a request without its conversation, its tools and the form of its output.
fn settings<'a>(client: &Object<'a>) -> Object<'a> {
    let mut settings = client.clone();
    let lists = [CONVERSATION, TOOLS, OUTPUT];
    settings.retain(|name, _| !lists.iter().any(|list| list.contains(&name)));
    for (member, parts) in MIXED {
        settings.edit(member, |inner| {
            inner.retain(|name, _| !parts.contains(&name))
        });
        settings.retain(|name, raw| name != member || raw != "{}");
    }
    // OpenRouter's web search is a tool. Its other plugins say who may read a file, for example.
    settings.edit_list("plugins", |plugins| {
        plugins.retain(|plugin| {
            plugin.get("id") != Some("\"web\"") || plugin.get("enabled") == Some("false")
        })
    });
    settings
}

fn turns_off(setting: &str) -> bool {
    let words = ["\"none\"", "\"disabled\"", "false"];
    words.iter().any(|word| setting.contains(word))
}
