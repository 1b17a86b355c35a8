//! A contract file's text to a checked contract.

mod conditions;
mod document;
mod fields;
mod reader;

use std::time::Duration;

use document::Node;
use reader::Reader;
pub use reader::hint;

use super::remedy::Source;
use super::{Contract, Field, LoadError, ReferenceKind, SourceFile};
use crate::wire::CLARIFY;

const SHORT_FORM_KEYS: [&str; 3] = ["required", "optional", "constraints"];

const KEYS: [&str; 23] = [
    "$schema",
    "task",
    "label",
    "exempt",
    "effect",
    "mode",
    "second_look",
    "on_gap",
    "after",
    "record",
    "rule",
    "extends",
    "required",
    "optional",
    "constraints",
    "field",
    "any_of",
    "approved_by",
    "reversible_until",
    "silence_window",
    "max_asks",
    "confirm",
    "schema_name",
];

const LONGEST_SILENCE: Duration = Duration::from_secs(365 * 24 * 3600);

impl Contract {
    /// Reads a contract, in the short or the long form, from JSON.
    pub fn from_json(text: &str) -> Result<Self, LoadError> {
        Self::read_json(SourceFile::new("contract", text))
    }

    /// Reads a contract, in the short or the long form, from TOML.
    pub fn from_toml(text: &str) -> Result<Self, LoadError> {
        Self::read_toml(SourceFile::new("contract", text))
    }

    pub(crate) fn read_json(source: SourceFile) -> Result<Self, LoadError> {
        read(source, &Node::from_json(source)?)
    }

    pub(crate) fn read_toml(source: SourceFile) -> Result<Self, LoadError> {
        read(source, &Node::from_toml(source)?)
    }
}

fn read(source: SourceFile, root: &Node) -> Result<Contract, LoadError> {
    let reader = &mut Reader::new(source);
    reader.only_keys(root, "a contract", &KEYS);
    let task = reader.required_text(root, "task", "the contract");
    if let Some(node) = root
        .get("task")
        .filter(|_| task.as_deref() == Some(CLARIFY))
    {
        reader.fault(
            node,
            "`clarify` is the tool for asking, and cannot be a task",
        );
    }
    if let Some((node, task)) = root.get("task").zip(task.as_ref()) {
        reader.refer(node, ReferenceKind::Task, task);
    }
    let records = conditions::records(reader, root);
    let is_long = root.get("field").is_some();
    let mut fields = if is_long {
        for node in SHORT_FORM_KEYS.iter().filter_map(|key| root.get(key)) {
            reader.fault(
                node,
                "this key is the short form's, and `field` the long form's; use one form",
            );
        }
        reader.required_text(root, "approved_by", "a contract in the long form");
        fields::long_form(reader, root)
    } else {
        fields::short_form(reader, root)
    };
    let groups = groups(reader, root, &mut fields, is_long);
    if !is_long {
        fields::short_constraints(reader, root, &mut fields);
    }
    let mut contract = Contract::new(&task.unwrap_or_default(), fields, &groups);
    contract.written = true;
    contract.source = Some(Source::new(source, root.to_value()).into());
    settings(reader, root, &mut contract);
    contract.records = records;
    conditions::read(reader, root, &mut contract);
    contract.references = std::mem::take(&mut reader.references);
    if reader.faults.is_empty() {
        return Ok(contract);
    }
    reader.faults.sort_by_key(|fault| fault.line);
    reader.faults.dedup();
    Err(LoadError(std::mem::take(&mut reader.faults)))
}

/// In the short form a group may bring fields of its own.
fn groups(
    reader: &mut Reader,
    root: &Node,
    fields: &mut Vec<Field>,
    is_long: bool,
) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for group in reader.list(root.get("any_of"), "`any_of`") {
        let what = "each entry of `any_of`, as in [[\"order_number\", \"email\"]],";
        let nodes = reader.list(Some(group), what);
        if nodes.len() < 2 && matches!(group.content, document::Content::List(_)) {
            reader.fault(group, "an `any_of` group needs at least two fields");
        }
        let mut members = Vec::new();
        for node in nodes {
            let Some(name) = reader.text(node, "a field's name") else {
                continue;
            };
            if !is_long && fields.iter().all(|field| field.name != name) {
                reader.refer(node, ReferenceKind::Argument, &name);
                fields.push(Field::new(&name, true));
            }
            let Some(at) = fields::index_of(reader, fields, &name, node) else {
                continue;
            };
            if groups
                .iter()
                .flatten()
                .chain(&members)
                .any(|&other| other == at)
            {
                reader.fault(node, format!("`{name}` stands in `any_of` twice"));
            } else if fields[at].composed {
                reader.fault(
                    node,
                    format!("the model composes `{name}`, so it would fill any group"),
                );
            }
            fields[at].stops = true;
            members.push(at);
        }
        groups.push(members);
    }
    groups
}

fn settings(reader: &mut Reader, root: &Node, contract: &mut Contract) {
    contract.approved_by = reader.optional_text(root, "approved_by");
    contract.reversible_until = reader.optional_text(root, "reversible_until");
    contract.extends_inferred = reader
        .one_of(root, "extends", &["inferred", "none"])
        .as_deref()
        != Some("none");
    contract.effect = reader.choice(root, "effect", &["read", "action"]);
    contract.schema_name = reader.optional_text(root, "schema_name");
    contract.label = reader.localized(root, "label");
    contract.mode = reader.choice(root, "mode", &["enforce", "observe"]);
    contract.second_look = reader.choice(
        root,
        "second_look",
        &["actions", "stops", "doubts", "always", "off"],
    );
    contract.on_gap = reader.choice(root, "on_gap", &["ask", "retry", "escalate"]);
    if let Some(node) = root.get("exempt") {
        let flag = node.to_value().as_bool();
        contract.exempt = flag
            .or_else(|| reader.wrong(node, "`exempt`", "true or false"))
            .unwrap_or_default();
        if contract.exempt
            && [
                "field", "required", "any_of", "confirm", "after", "record", "rule",
            ]
            .iter()
            .any(|key| root.get(key).is_some())
        {
            reader.fault(
                node,
                "an exempt tool is not judged, so its fields and conditions would do nothing",
            );
        }
    }
    if let Some(node) = root.get("max_asks") {
        let count = node.to_value().as_u64().filter(|n| (1..=10).contains(n));
        let count =
            count.or_else(|| reader.wrong(node, "`max_asks`", "a whole number from 1 to 10"));
        contract.max_asks = count.unwrap_or_default() as usize;
    }
    if let Some(node) = root.get("silence_window") {
        let value = node.to_value();
        let span = value
            .as_str()
            .and_then(|text| humantime::parse_duration(text).ok());
        let span = span.filter(|span| span.as_millis() > 0 && *span <= LONGEST_SILENCE);
        let expected = "a duration of up to a year, such as \"90s\" or \"15m\"";
        let span = span.or_else(|| reader.wrong(node, "`silence_window`", expected));
        contract.silence_window = span.unwrap_or_default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REBOOK: &str = include_str!("../../../config/contracts/rebook_order.toml");

    fn faults(result: Result<Contract, LoadError>) -> String {
        result.unwrap_err().to_string()
    }

    #[test]
    fn the_builder_takes_the_first_blocker_in_the_order_given() {
        let contract = Contract::from_toml(REBOOK).unwrap();
        let asked = contract.clarification(["new_date", "order_id"]).unwrap();
        let expected = serde_json::json!({
            "asked_field": "new_date",
            "why_blocking": "a rebooking needs a target date",
            "on_silence": "the agent halts and changes nothing",
            "owner": "requester",
            "stop_condition": "no new date within 15 minutes",
        });
        assert_eq!(serde_json::json!(asked.pending), expected);
        assert_eq!(contract.clarification(["customer_note"]), None);
    }

    #[test]
    fn the_long_form_has_no_defaults_for_what_a_person_must_decide() {
        for key in ["approved_by", "why", "on_silence"] {
            let kept: Vec<_> = REBOOK.lines().filter(|l| !l.starts_with(key)).collect();
            let error = faults(Contract::from_toml(&kept.join("\n")));
            assert!(error.contains(&format!("has no `{key}`")), "{error}");
        }
    }

    #[test]
    fn every_fault_is_reported_with_its_line_and_the_nearest_key() {
        let text = "\u{feff}{\"task\": \"t\",\r\n \"requierd\": [\"a\"],\r\n \"optional\": [\"size\"],\r\n \
                    \"constraints\": {\"sise\": \"integer\",\r\n \"size\": {\"minimun\": 1}}}";
        assert_eq!(
            faults(Contract::from_json(text)),
            "contract:2: unknown key `requierd` in a contract; did you mean `required`?\n\
             contract:4: `sise` is not a field of this contract; did you mean `size`?\n\
             contract:5: unknown keyword `minimun`; did you mean `minimum`?"
        );
    }

    #[test]
    fn a_fault_in_a_field_names_that_line() {
        let text = "task = 't'\napproved_by = 'x'\n[[field]]\nname = 'a'\nwhy = 'w'\n\
                    on_silence = 'stpo'\nconstraint = 'integer > 0'\ndefault = 0\n\n[[field]]\nname = 'b'\nwhy = 'w'";
        let error = faults(Contract::from_toml(text));
        let lines: Vec<_> = error.lines().collect();
        assert_eq!(
            lines[0],
            "contract:6: `on_silence` cannot be `stpo`; did you mean `stop`?"
        );
        assert!(lines[1].starts_with("contract:8: the default breaks the constraint"));
        assert_eq!(lines[2], "contract:10: the field `b` has no `on_silence`");
    }

    #[test]
    fn remote_references_are_off() {
        let text = r#"{"task": "t", "required": ["a"], "constraints": {"a": {"$ref": "file:///schema.json"}}}"#;
        assert!(faults(Contract::from_json(text)).contains("not a usable JSON Schema"));
    }
}
