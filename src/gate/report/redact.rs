//! Takes the names that a model wrote out of a verdict, before it is stored, logged or counted.
//!
//! The keys of a free-form map, such as people's names, are users' text like any value. Only a name
//! that the tool or its contract declares is kept, and `*` stands for any other.

use crate::contract::Task;
use crate::contract::infer::Property;
use crate::contract::path::{self, is_within};
use crate::gate::{Plan, Verdict, Violation};

const ANY: &str = "*";

impl Verdict {
    /// None where it has no such names. `keeps_paths` leaves those of its faults' paths, for a
    /// ledger that may hold text. Its calls, quotes and sentences stay, since nothing shows them
    /// unless the operator opts in.
    pub fn redacted(&self, plan: &Plan, keeps_paths: bool) -> Option<Self> {
        let names = |fault: &Violation| {
            let (field, path) = declared(plan.task(&fault.task), &fault.field, &fault.path);
            (
                field,
                if keeps_paths {
                    fault.path.clone()
                } else {
                    path
                },
            )
        };
        let is_declared = |field: &str| {
            let mut tasks = self.judged.iter().filter_map(|call| plan.task(&call.task));
            tasks.any(|task| task.contract.field_index(field).is_some())
        };
        let of_stops = self.stops.iter().flat_map(|stop| &stop.faults);
        let mut faults = self.violations.iter().chain(of_stops);
        if faults.all(|fault| names(fault) == (fault.field.clone(), fault.path.clone()))
            && self.assumptions.iter().all(|it| is_declared(&it.field))
        {
            return None;
        }
        let mut verdict = self.clone();
        let of_stops = verdict.stops.iter_mut().flat_map(|stop| &mut stop.faults);
        for fault in verdict.violations.iter_mut().chain(of_stops) {
            (fault.field, fault.path) = names(fault);
        }
        for assumption in &mut verdict.assumptions {
            if !is_declared(&assumption.field) {
                assumption.field = ANY.into();
            }
        }
        Some(verdict)
    }
}

/// A fault's field and path, as far as they are declared.
fn declared(task: Option<&Task>, field: &str, path: &str) -> (String, String) {
    if field.is_empty() && path.is_empty() {
        return Default::default();
    }
    let property = task.and_then(|task| task.properties.get(task.contract.field_index(field)?));
    let Some(property) = property else {
        return (ANY.into(), ANY.into());
    };
    // A field such as `items[].sku` is `items[1].sku` in a path.
    let mut ends = path.match_indices(['.', '[']).map(|(at, _)| at).take(64);
    let is_field = |end: &usize| path::without_indexes(&path[..*end]) == field;
    let path = match ends.find(is_field).or(Some(path.len()).filter(is_field)) {
        Some(end) => format!("{}{}", &path[..end], below(property, &path[end..])),
        None => field.to_owned(),
    };
    (field.to_owned(), path)
}

/// A key may itself hold a dot, so nothing after an undeclared name is kept.
fn below(property: &Property, rest: &str) -> String {
    if rest.is_empty() {
        return String::new();
    }
    if let Some(item) = &property.item
        && let Some((index, rest)) = rest.strip_prefix('[').and_then(|it| it.split_once(']'))
        && index.bytes().all(|byte| byte.is_ascii_digit())
    {
        return format!("[{index}]{}", below(item, rest));
    }
    let member = rest.strip_prefix('.').and_then(|rest| {
        let mut members = property.members.iter();
        let member = members.find(|member| is_within(rest, &member.name))?;
        Some((member, &rest[member.name.len()..]))
    });
    match member {
        Some((member, rest)) => format!(".{}{}", member.name, below(member, rest)),
        None => format!(".{ANY}"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::gate::Policy;

    #[test]
    fn a_path_is_kept_as_far_as_the_tool_declares_it() {
        let map = json!({"type": "object", "additionalProperties": {"type": "string"}});
        let item = json!({"type": "object", "properties": {"sku": {}, "tags": map}});
        let properties = json!({"shares": map, "items": {"type": "array", "items": item}});
        let function = json!({"name": "split", "parameters": {"properties": properties}});
        let tools = json!([{"type": "function", "function": function}]).to_string();
        let plan = Policy::default().plan(&tools).unwrap();
        for (field, path, kept) in [
            ("", "", ""),
            ("items", "items[1].sku", "items[1].sku"),
            ("items", "items[1].tags.Greta", "items[1].tags.*"),
            ("items", "items[1].sku.Greta", "items[1].sku.*"),
            ("shares", "shares.greta@mail.example", "shares.*"),
            ("shares", "shares[4915112345]", "shares.*"),
            ("shares", "Greta", "shares"),
            ("Greta", "Greta", "*"),
        ] {
            assert_eq!(declared(plan.task("split"), field, path).1, kept, "{path}");
        }
    }
}
