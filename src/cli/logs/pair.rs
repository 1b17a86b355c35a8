//! Makes a request and its response of what a trace has as a model's input and output.

use serde_json::{Value, json};

use super::messages::{self, in_chat_form, member};
use super::unread::holds_call;
use super::unwrapped;

/// A call of a model as a record with `request` and `response`, or why it cannot be read.
pub type Pair = Result<Value, String>;

pub const NO_MESSAGES: &str =
    "a call of a model was logged without its messages; have the tracer record their content";

/// `tools` are those that the trace has beside the input. None where the reply is plain text.
pub fn pair(input: &Value, output: &Value, tools: Vec<Value>) -> Option<Pair> {
    let (input, output) = (unwrapped(input), unwrapped(output));
    if output.is_null() {
        return Some(Err(NO_MESSAGES.into()));
    } else if output.is_string() && !holds_call(&output) {
        return None;
    }
    let said = match member(&input, &["messages", "input"]).unwrap_or(&input) {
        // LangChain logs a batch of one conversation.
        Value::Array(batch) if matches!(&batch[..], [Value::Array(_)]) => {
            batch[0].as_array()?.clone()
        }
        Value::Array(said) if !said.is_empty() => said.clone(),
        Value::String(text) if !text.starts_with(['{', '[']) => {
            vec![json!({"role": "user", "content": text})]
        }
        _ => {
            return Some(Err(
                "the input of a call of a model is missing, cut short or in no known form".into(),
            ));
        }
    };
    // LangChain's handler logs each tool's definition as a message.
    let is_definition = |message: &Value| {
        message["role"] == "tool"
            && member(&message["content"], &["function", "input_schema"]).is_some()
    };
    let (definitions, said): (Vec<_>, Vec<_>) = said.into_iter().partition(is_definition);
    let definitions = definitions.iter().map(|message| message["content"].clone());
    let tools = tools_in(&input).unwrap_or_else(|| definitions.chain(tools).collect());
    let tools = Value::from_iter(tools.iter().map(messages::tool));

    let is_response = output["output"].is_array();
    let outputs = output
        .as_array()
        .cloned()
        .unwrap_or_else(|| vec![output.clone()]);
    let system = member(&input, &["system", "instructions"]);
    let system = system.map(|content| json!({"role": "system", "content": content}));
    if is_response || said.iter().chain(&outputs).any(is_item) {
        let as_item = |item: &Value| match item.get("type") {
            Some(_) => vec![item.clone()],
            None => in_chat_form(item),
        };
        let input = Value::from_iter(system.iter().chain(&said).flat_map(as_item));
        let response = if is_response {
            output
        } else {
            json!({"status": "completed", "output": outputs})
        };
        return Some(Ok(
            json!({"request": {"input": input, "tools": tools}, "response": response}),
        ));
    }
    let messages = Value::from_iter(system.iter().chain(&said).flat_map(in_chat_form));
    Some(completion(&output, outputs).map(
        |response| json!({"request": {"messages": messages, "tools": tools}, "response": response}),
    ))
}

pub fn tools_in(holder: &Value) -> Option<Vec<Value>> {
    let holder = unwrapped(holder);
    unwrapped(member(&holder, &["tools", "functions"])?)
        .as_array()
        .cloned()
}

/// It is an item that only the Responses API has.
fn is_item(value: &Value) -> bool {
    let kind = value["type"].as_str().unwrap_or_default();
    kind.starts_with("function_call") || kind.starts_with("custom_tool_call") || kind == "reasoning"
}

/// `outputs` are a reply's blocks, or a message for each of its choices.
fn completion(output: &Value, mut outputs: Vec<Value>) -> Pair {
    if output.get("choices").is_some() {
        return Ok(output.clone());
    }
    if outputs.iter().any(|block| block["type"] == "tool_use") {
        outputs = vec![json!({"role": "assistant", "content": outputs})];
    }
    let replies = outputs
        .iter()
        .flat_map(in_chat_form)
        .filter(|message| message["role"] == "assistant");
    let replies: Vec<_> = replies.collect();
    if holds_call(output) && replies.iter().all(|reply| reply["tool_calls"] == json!([])) {
        return Err("the output of a call of a model holds a tool call that is cut short or in no known form".into());
    } else if replies.is_empty() {
        return Err(NO_MESSAGES.into());
    }
    let choices = replies
        .iter()
        .map(|reply| json!({"message": reply, "finish_reason": "stop"}));
    Ok(json!({"choices": Value::from_iter(choices)}))
}

/// Names a pair, and says when it was made.
pub fn labelled(pair: Pair, id: Option<&Value>, now: Option<Value>) -> Pair {
    let mut pair = pair?;
    (pair["id"], pair["now"]) = (json!(id), json!(now));
    Ok(pair)
}
