//! Runs one turn of the library: sends a chat request through the agent's gateway, updates the
//! history, and turns the verdict into events.

use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::history::QuestionRecord;
use super::{Agent, Completion, DialogueError, Event, History, ToolCall};
use crate::contract::Clarification;
use crate::gate::Verdict;
use crate::server::VerdictHandle;
use crate::wire::marker::HISTORY_TAG;

/// The history changes only where the turn succeeds.
pub async fn take<T: DeserializeOwned>(
    agent: &Agent<T>,
    history: &mut History,
    context: &Value,
) -> Result<Vec<Event<T>>, DialogueError> {
    let verdict_handle = VerdictHandle::in_place_of_ledger(history.recalled());
    let reply = exchange(agent, history, context, verdict_handle.clone()).await?;
    let verdict = verdict_handle.verdict().unwrap_or_default();
    let text = words_of(&reply);
    let calls = calls_of(&reply);

    if let Some((clarification, asked)) = question(&verdict, &text, &calls) {
        history.add_question(agent.name(), &clarification.question, asked);
        let completion = Event::Completion(Completion::empty());
        return Ok(vec![Event::Clarification(clarification), completion]);
    }
    let escalation = verdict.escalation.as_ref();
    let completion = Completion {
        output: output(agent, &calls)?,
        assumptions: verdict.assumptions.clone(),
        escalation: escalation.and_then(|to| to.question.pending.clone()),
        denied_by: verdict.denied_by.clone(),
        calls,
    };
    let has_words = !text.trim().is_empty();
    // Providers refuse a history with an empty reply in it.
    if has_words || !completion.calls.is_empty() {
        history.add_reply(agent.name(), reply);
    }
    let message = has_words.then_some(Event::Message(text));
    let events = message.into_iter().chain([Event::Completion(completion)]);
    Ok(events.collect())
}

/// The reply's message. It is not streamed, so no words of a dropped attempt are ever shown.
async fn exchange<T>(
    agent: &Agent<T>,
    history: &History,
    context: &Value,
    verdict_handle: VerdictHandle,
) -> Result<Map<String, Value>, DialogueError> {
    let gateway = agent.gateway().await?;
    let mut request = agent.request(history, context)?;
    request.extensions_mut().insert(verdict_handle);
    let (head, body) = gateway.respond(request).await.into_parts();
    let unreadable = |cause: &dyn std::fmt::Display| DialogueError {
        status: Some(502),
        ..DialogueError::new(
            "upstream_error",
            format!("the provider's reply cannot be read: {cause}"),
        )
    };
    let body = body.collect().await.map_err(|error| unreadable(&error))?;
    let body = body.to_bytes();
    if !head.status.is_success() {
        return Err(DialogueError::from_reply(head.status.as_u16(), &body));
    }
    let mut reply: Value = serde_json::from_slice(&body).map_err(|error| unreadable(&error))?;
    match reply.pointer_mut("/choices/0/message").map(Value::take) {
        Some(Value::Object(message)) => Ok(message),
        _ => Err(unreadable(&"it holds no message")),
    }
}

fn words_of(reply: &Map<String, Value>) -> String {
    match (reply.get("content"), reply.get("refusal")) {
        (_, Some(Value::String(refusal))) if !refusal.is_empty() => refusal.clone(),
        (Some(Value::String(text)), _) => text.clone(),
        (Some(Value::Array(parts)), _) => parts.iter().filter_map(|p| p["text"].as_str()).collect(),
        _ => String::new(),
    }
}

fn calls_of(reply: &Map<String, Value>) -> Vec<ToolCall> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let read = |call: &Value| {
        let (tool, input) = match call.get("custom") {
            Some(custom) => (custom, "input"),
            None => (&call["function"], "arguments"),
        };
        ToolCall {
            id: text(&call["id"]),
            name: text(&tool["name"]),
            arguments: text(&tool[input]),
        }
    };
    let calls = reply.get("tool_calls").and_then(Value::as_array);
    calls.into_iter().flatten().map(read).collect()
}

fn question(
    verdict: &Verdict,
    text: &str,
    calls: &[ToolCall],
) -> Option<(Clarification, Option<QuestionRecord>)> {
    let Some(question) = &verdict.question else {
        // A model may copy the tag from a history that the application wrote.
        let copied = text.trim().strip_prefix(HISTORY_TAG)?.trim();
        let clarification = Clarification {
            question: copied.to_owned(),
            pending: None,
            response_schema: json!({"type": "string"}),
        };
        return (calls.is_empty() && !copied.is_empty()).then_some((clarification, None));
    };
    let asked = verdict.task.clone().map(|task| QuestionRecord {
        task,
        field: question.field.clone(),
        kind: question.kind,
    });
    let clarification = Clarification {
        question: question.text.clone(),
        pending: question.pending.clone(),
        response_schema: question.response_schema.clone(),
    };
    Some((clarification, asked))
}

fn output<T: DeserializeOwned>(
    agent: &Agent<T>,
    calls: &[ToolCall],
) -> Result<Option<T>, DialogueError> {
    let is_output = |call: &&ToolCall| Some(call.name.as_str()) == agent.output_task();
    let read = |call: &ToolCall| {
        serde_json::from_str(&call.arguments).map_err(|error| {
            let name = &call.name;
            let message = format!("the call of `{name}` does not fit the output type: {error}");
            DialogueError::new("invalid_output", message)
        })
    };
    calls.iter().find(is_output).map(read).transpose()
}
