//! A contract's conditions on the whole call: `confirm`, `after`, its records and its rules.

use wildmatch::WildMatch;

use super::document::Node;
use super::reader::Reader;
use crate::contract::expression::is_free_name;
use crate::contract::{Confirm, Contract, OnFail, Record, ReferenceKind, Rule};

/// Makes each record's name known to the expressions that are read after it.
pub fn records(reader: &mut Reader, root: &Node) -> Vec<Record> {
    let mut records = Vec::new();
    for node in reader.list(root.get("record"), "`record`") {
        reader.only_keys(node, "a record", &["name", "tool", "where"]);
        let [name, tool] =
            ["name", "tool"].map(|key| reader.required_text(node, key, "this record"));
        let place = |key| node.get(key).unwrap_or(node);
        reader.variables.push("call".into());
        let matches =
            (node.get("where")).and_then(|condition| reader.expression(condition, "`where`"));
        reader.variables.pop();
        let Some(name) = name else { continue };
        if reader.variables.contains(&name) {
            reader.fault(place("name"), format!("two records are named `{name}`"));
        } else if !is_free_name(&name) {
            let cause = format!(
                "`{name}` cannot name a record; choose one word that expressions do not use already"
            );
            reader.fault(place("name"), cause);
        }
        reader.variables.push(name.clone());
        let Some(tool) = tool else { continue };
        reader.refer(place("tool"), ReferenceKind::Tool, &tool);
        records.push(Record {
            name,
            tool: WildMatch::new(&tool),
            matches,
        });
    }
    records
}

pub fn read(reader: &mut Reader, root: &Node, contract: &mut Contract) {
    let confirm = root.get("confirm");
    contract.confirm = match confirm.map(|node| (node, node.to_value().as_bool())) {
        None | Some((_, Some(false))) => Confirm::Never,
        Some((_, Some(true))) => Confirm::Always,
        Some((node, None)) => reader
            .expression(node, "`confirm`, unless it is true or false,")
            .map_or(Confirm::Always, Confirm::When),
    };
    for node in reader.list(root.get("after"), "`after`") {
        if let Some(tool) = reader.text(node, "a tool's name") {
            reader.refer(node, ReferenceKind::Tool, &tool);
            contract.after.push(tool);
        }
    }
    for node in reader.list(root.get("rule"), "`rule`") {
        let rule = rule(reader, node, contract);
        contract.rules.extend(rule);
    }
}

fn rule(reader: &mut Reader, node: &Node, contract: &Contract) -> Option<Rule> {
    reader.only_keys(
        node,
        "a rule",
        &["name", "check", "field", "say", "on_fail"],
    );
    let [name, field] = ["name", "field"].map(|key| reader.optional_text(node, key));
    let say = reader.localized(node, "say");
    let on_fail = reader.choice(node, "on_fail", &["ask", "deny", "retry", "escalate"]);
    let Some(check) = node.get("check") else {
        reader.fault(node, "this rule has no `check`");
        return None;
    };
    let (check, on_fail) = (
        reader.expression(check, "`check`")?,
        on_fail.unwrap_or_default(),
    );
    let first = contract
        .arguments_of(&check)
        .into_iter()
        .find(|path| !path.is_empty());
    let field = field.or(first.map(str::to_owned)).unwrap_or_default();
    if !field.is_empty() {
        reader.refer(
            node.get("field").unwrap_or(node),
            ReferenceKind::Argument,
            &field,
        );
    } else if on_fail == OnFail::Ask {
        reader.fault(
            node,
            "this rule has no `field` to ask for; name one, or set `on_fail`",
        );
    }
    Some(Rule {
        name: name.unwrap_or_else(|| check.source.clone()),
        check,
        field,
        say,
        on_fail,
    })
}
