//! What the model is told. The same contracts give the same bytes, so prompt caches keep working.

use serde_json::json;

use super::OwnerAnswer;
use crate::contract::{Blocker, Task};
use crate::wire::CLARIFY;

const RULES: &str = "Some tools need facts that must come from the conversation. Never invent or \
guess one, and never use a placeholder. If one is missing, call `clarify` with one short question \
about the first missing field, in the person's language. Never ask for anything already given, nor \
for any field not listed here. When all are given, call the tool. Answer other messages as usual, \
and stop asking if the person calls the task off.\nFacts needed, in order:";

pub fn system(tasks: &[&Task]) -> String {
    let mut prompt = RULES.to_owned();
    for task in tasks {
        let blockers = task.contract.blockers.iter();
        let needs: Vec<_> = blockers.map(|blocker| names(task, blocker)).collect();
        prompt += &format!("\n- {}: {}", task.name(), needs.join(", "));
    }
    prompt
}

/// The prompt, and after it what people answered to this session's escalations.
pub fn with_answers(prompt: &str, answers: &[OwnerAnswer]) -> String {
    let mut prompt = prompt.to_owned();
    for OwnerAnswer { task, field, text } in answers {
        prompt += &format!(
            "\nA person has supplied {field} for {task}: {}",
            json!(text)
        );
    }
    prompt
}

pub fn clarify(tasks: &[&Task]) -> String {
    let mut fields = Vec::new();
    for contract in tasks.iter().map(|task| &task.contract) {
        for field in contract.all_blockers().flat_map(|b| contract.members(b)) {
            if !fields.contains(&field.name.as_str()) {
                fields.push(&field.name);
            }
        }
    }
    let tasks: Vec<_> = tasks.iter().map(|task| task.name()).collect();
    definition(
        "Ask the person one question about one missing field.",
        &fields,
        &tasks,
    )
}

/// `clarify`, narrowed to one field. It never mentions the guess that was held back.
pub fn forced_clarify(task: &Task, blocker: &Blocker) -> String {
    let (field, why) = (
        names(task, blocker),
        task.contract.pending(blocker).why_blocking,
    );
    let description = format!(
        "Ask the person for {field}, which {} needs ({why}). Write one short question about \
         this alone, in the person's language, and suggest no value.",
        task.name()
    );
    definition(&description, &[&task.contract.lead(blocker).name], &[])
}

fn names(task: &Task, blocker: &Blocker) -> String {
    let members = task.contract.members(blocker);
    let names: Vec<_> = members.map(|field| field.name.as_str()).collect();
    names.join(" or ")
}

fn definition(description: &str, fields: &[&str], tasks: &[&str]) -> String {
    let mut parameters = json!({
        "type": "object",
        "properties": {
            "field": {"type": "string", "enum": fields},
            "question": {"type": "string", "description": "One question for the person"},
        },
        "required": ["field", "question"],
    });
    if tasks.len() > 1 {
        parameters["properties"]["task"] = json!({"type": "string", "enum": tasks});
        parameters["required"] = json!(["task", "field", "question"]);
    }
    json!({"name": CLARIFY, "description": description, "parameters": parameters}).to_string()
}
