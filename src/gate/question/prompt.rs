//! What the model is told. The same contracts give the same bytes, so prompt caches keep working.

use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::contract::{Blocker, Task};
use crate::wire::CLARIFY;

/// With more fields than this, `clarify` lists none, and the prompt only those of written contracts.
/// The others are what their tools require, which the model can see.
const MAX_LISTED: usize = 12;

/// `has_clarify` is false where the request has no room for another tool.
pub fn system(tasks: &[&Task], has_clarify: bool) -> String {
    let ask = if has_clarify {
        "call `clarify` with"
    } else {
        "reply with"
    };
    let lists_all = fields(tasks).len() <= MAX_LISTED;
    let mut listed = (tasks.iter())
        .filter(|task| lists_all || task.contract.written)
        .peekable();
    let (facts, unlisted) = match (lists_all, listed.peek()) {
        (true, _) => ("a fact listed below", " or not listed"),
        (false, Some(_)) => ("a fact listed below, or one that a tool requires", ""),
        (false, None) => (
            "a fact that a tool requires, such as an id, an address, an amount or a date",
            "",
        ),
    };
    let mut prompt = format!(
        "Never invent or guess {facts}. If one is missing and no tool can find it, {ask} one short \
         question about the first such fact, in the person's language. Do not ask for anything already \
         given{unlisted}, nor once the person calls the task off."
    );
    if listed.peek().is_some() {
        prompt += "\nFacts needed, in order:";
    }
    for task in listed {
        let need = |blocker: &Blocker| match &task.contract.lead(blocker).when {
            Some(when) => format!("{} (if {})", names(task, blocker), when.source),
            None => names(task, blocker),
        };
        let needs: Vec<_> = for_a_person(task).map(need).collect();
        prompt += &format!("\n- {}: {}", task.name(), needs.join(", "));
        if !task.contract.after.is_empty() {
            prompt += &format!(" (call {} first)", task.contract.after.join(", "));
        }
    }
    prompt
}

/// The blockers that a person can fill: the one who asked, or the field's owner.
pub fn for_a_person(task: &Task) -> impl Iterator<Item = &Blocker> {
    let may_fill = |blocker: &&Blocker| {
        task.contract
            .members(blocker)
            .any(|field| field.sources.user || !field.is_requesters())
    };
    task.contract.blockers.iter().filter(may_fill)
}

fn fields<'t>(tasks: &[&'t Task]) -> IndexSet<&'t str> {
    let contracts = tasks.iter().map(|task| &task.contract);
    let fields = contracts.flat_map(|contract| {
        contract
            .all_blockers()
            .flat_map(|blocker| contract.members(blocker))
    });
    let fields = fields.filter(|field| !field.composed);
    fields.map(|field| field.name.as_str()).collect()
}

pub fn clarify(tasks: &[&Task]) -> String {
    let fields = fields(tasks);
    let names: Vec<_> = tasks.iter().map(|task| task.name()).collect();
    let one_of = |names: Value| match fields.len() <= MAX_LISTED {
        true => json!({"type": "string", "enum": names}),
        false => json!({"type": "string"}),
    };
    let task = (tasks.len() > 1).then(|| one_of(json!(names)));
    definition(
        "Ask the person one question about one missing field.",
        one_of(json!(fields)),
        task,
    )
}

/// `clarify`, narrowed to one field, or to the `part` of it that is missing. It never mentions the guess.
pub fn forced_clarify(task: &Task, blocker: &Blocker, part: &str) -> String {
    let (field, why) = (
        names(task, blocker),
        task.contract.pending(blocker).why_blocking,
    );
    let part = if part.contains('.') { part } else { "" };
    let description = format!(
        "Ask the person for {field}{part}, which {} needs ({why}). Write one short question about \
         this alone, in the person's language, and suggest no value.",
        task.name()
    );
    definition(
        &description,
        json!({"type": "string", "enum": [task.contract.lead(blocker).name]}),
        None,
    )
}

fn names(task: &Task, blocker: &Blocker) -> String {
    let members = task.contract.members(blocker);
    let names: Vec<_> = members.map(|field| field.name.as_str()).collect();
    names.join(" or ")
}

fn definition(description: &str, field: Value, task: Option<Value>) -> String {
    let mut parameters = json!({
        "type": "object",
        "properties": {"field": field, "question": {"type": "string"}},
        "required": ["field", "question"],
    });
    if let Some(task) = task {
        parameters["properties"]["task"] = task;
        parameters["required"] = json!(["task", "field", "question"]);
    }
    json!({"name": CLARIFY, "description": description, "parameters": parameters}).to_string()
}
