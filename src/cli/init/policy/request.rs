//! The request that has a model draft rules, and the reading of its answer.

use serde::Deserialize;
use serde_json::{Value, json};

use super::document::Document;
use super::logs::Logs;
use crate::wire::{Answer, Consultation, Function, Tool};

pub const TOOL: &str = "draft_rules";
const MAX_RULES: usize = 100;

/// In bytes, for all the tools together.
const ROOM_FOR_TOOLS: usize = 128 << 10;
const ROOM_FOR_SAMPLES: usize = 32 << 10;

#[derive(Deserialize)]
pub struct Reply {
    /// Each is read by itself, so that a faulty one does not lose the others.
    pub rules: Vec<Value>,
    #[serde(default)]
    pub not_expressed: Value,
}

/// What the model is given to work from.
pub fn material(document: &Document, logs: &Logs) -> Result<Value, String> {
    let describe = |tool: &Tool| {
        let description = format!("{:.600}", tool.description);
        json!({"name": tool.name, "description": description, "parameters": tool.parameters})
    };
    let mut tools: Vec<_> = logs.tools.iter().map(describe).collect();
    let bytes = json!(tools).to_string().len();
    if bytes > ROOM_FOR_TOOLS {
        return Err(format!(
            "the tools take {bytes} bytes, and a model is sent at most {ROOM_FOR_TOOLS}; give files with fewer tools"
        ));
    }
    // Every tool gets its first sample before any gets a second.
    let mut samples = Vec::new();
    for (at, tool) in logs.tools.iter().enumerate() {
        let own = logs.samples.get(&tool.name).into_iter().flatten();
        samples.extend(own.enumerate().map(|(rank, sample)| (rank, at, sample)));
    }
    samples.sort_by_key(|(rank, at, _)| (*rank, *at));
    let (mut room, mut chosen) = (ROOM_FOR_SAMPLES, vec![Vec::new(); tools.len()]);
    for (_, at, sample) in samples {
        if let Some(left) = room.checked_sub(sample.to_string().len()) {
            room = left;
            chosen[at].push(sample);
        }
    }
    for (tool, samples) in tools.iter_mut().zip(chosen) {
        tool["sample_results"] = json!(samples);
    }
    Ok(json!({"policy": document.text, "tools": tools, "context": logs.context}))
}

pub fn consultation(material: &Value) -> Consultation {
    let text = json!({"type": "string"});
    let list = |required: &[&str], properties: Value| json!({"type": "array", "items": {"type": "object", "required": required, "properties": properties}});
    let rule = json!({
        "quote": text,
        "task": text,
        "name": text,
        "records": list(&["name", "tool"], json!({"name": text, "tool": text, "where": text})),
        "check": text,
        "on_fail": {"type": "string", "enum": ["deny", "ask", "retry", "escalate"]},
        "field": {"type": "string", "description": "The argument to ask for, with `ask`."},
        "say": text,
    });
    let properties = json!({
        "rules": list(&["quote", "task", "name", "check", "on_fail", "say"], rule),
        "not_expressed": list(&["quote", "reason"], json!({"quote": text, "reason": text})),
    });
    Consultation {
        instructions: include_str!("instructions.txt"),
        input: material.to_string(),
        tool: Function {
            name: TOOL,
            description: "Hand in the rules.",
            parameters: json!({"type": "object", "required": ["rules", "not_expressed"], "properties": properties}).to_string(),
        },
        attachments: Vec::new(),
    }
}

/// A model may spread its rules over several calls.
pub fn read(answer: &Answer) -> Result<Vec<Reply>, String> {
    let calls = answer.calls.iter().filter(|call| call.name == TOOL);
    let replies = calls.map(|call| serde_json::from_str::<Reply>(&call.arguments));
    match replies.collect::<Result<Vec<_>, _>>() {
        Ok(replies) if replies.is_empty() => Err(format!("it made no call of `{TOOL}`")),
        Ok(replies) if replies.iter().map(|it| it.rules.len()).sum::<usize>() > MAX_RULES => {
            Err(format!("it has more than {MAX_RULES} rules"))
        }
        Ok(replies) => Ok(replies),
        Err(error) if error.is_eof() => {
            Err("it breaks off, perhaps at the model's limit on output".into())
        }
        Err(error) => Err(format!("its arguments cannot be read: {error}")),
    }
}
