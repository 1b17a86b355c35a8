//! The changes to a contract that would let one field's values through.

use super::{Contract, Sources};

pub struct Remedy {
    pub summary: &'static str,
    /// What a person does with `lines`.
    pub instruction: String,
    /// TOML.
    pub lines: String,
    /// The task's contract as it would then be.
    pub contract: Contract,
}

const DRAFT: &str = "Let the value go ahead, labelled as an assumption where nobody gave it";

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// The mildest first. `written` is the contract that governs the task now, and `is_wrong_source` says
/// that the value was given, by somebody whom the contract does not allow.
pub fn remedies(
    task: &str,
    written: Option<&Contract>,
    field: &str,
    is_wrong_source: bool,
) -> Vec<Remedy> {
    match written.and_then(|contract| Some((contract, contract.field_index(field)?))) {
        Some((contract, at)) => for_named_field(contract, at, is_wrong_source),
        None => Vec::from_iter(for_inferred_field(task, written, field)),
    }
}

fn for_inferred_field(task: &str, written: Option<&Contract>, field: &str) -> Option<Remedy> {
    let head = format!("task = {}\napproved_by = \"your name\"\n\n", quoted(task));
    let entry = format!(
        "[[field]]\nname = {}\nwhy = \"the agent may choose it\"\non_silence = \"draft\"\n",
        quoted(field)
    );
    let new = Contract::from_toml(&format!("{head}{entry}")).ok()?;
    let Some(written) = written else {
        let instruction = "Save these lines as a new file in the contracts folder.".into();
        return Some(Remedy {
            summary: DRAFT,
            instruction,
            lines: head + &entry,
            contract: new,
        });
    };
    let mut contract = written.clone();
    contract.fields.extend(new.fields);
    let (instruction, lines) = match written.approved_by.is_some() && !is_short(written) {
        true => (
            format!(
                "Add these lines at the end of the contract for {}.",
                written.task
            ),
            entry,
        ),
        false => (
            format!("Set this in the contract for {}.", written.task),
            short_lists(&contract, false),
        ),
    };
    Some(Remedy {
        summary: DRAFT,
        instruction,
        lines,
        contract,
    })
}

fn is_short(contract: &Contract) -> bool {
    contract.fields.iter().any(|field| field.why.is_none())
}

fn short_lists(contract: &Contract, with_required: bool) -> String {
    let is_grouped = |at: usize| {
        contract
            .blockers
            .iter()
            .any(|group| group.members.len() > 1 && group.members.contains(&at))
    };
    let list = |stops: bool| {
        let fields = contract
            .fields
            .iter()
            .enumerate()
            .filter(|(at, field)| field.stops == stops && !is_grouped(*at));
        Vec::from_iter(fields.map(|(_, field)| quoted(&field.name))).join(", ")
    };
    let required = if with_required {
        format!("required = [{}]\n", list(true))
    } else {
        String::new()
    };
    format!("{required}optional = [{}]\n", list(false))
}

fn for_named_field(written: &Contract, at: usize, is_wrong_source: bool) -> Vec<Remedy> {
    let (field, mut all) = (&written.fields[at], Vec::new());
    let mut offer = |summary, lines: &str, change: &dyn Fn(&mut Contract)| {
        let mut contract = written.clone();
        change(&mut contract);
        let (instruction, lines) = match is_short(written) {
            true => (
                format!("Set these in the contract for {}.", written.task),
                short_lists(&contract, true),
            ),
            false => (
                format!(
                    "Set this in the entry for {} in the contract for {}.",
                    field.name, written.task
                ),
                format!("{lines}\n"),
            ),
        };
        all.push(Remedy {
            summary,
            instruction,
            lines,
            contract,
        });
    };
    if is_wrong_source {
        offer(
            "Take the value from anybody in the conversation",
            r#"source = ["user", "system", "tool"]"#,
            &|new| new.fields[at].sources = Sources::ALL,
        );
    } else if field.strict && !is_short(written) {
        offer(
            "Take a likely value without asking for a yes",
            r#"accept = "likely""#,
            &|new| new.fields[at].strict = false,
        );
    }
    if written
        .blockers
        .iter()
        .any(|blocker| blocker.members == [at])
    {
        offer(DRAFT, r#"on_silence = "draft""#, &|new| {
            new.fields[at].stops = false;
            new.blockers.retain(|blocker| blocker.members != [at]);
        });
    }
    all
}
