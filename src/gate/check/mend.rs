//! Puts right the slips that models make by habit and that have only one possible meaning.
//!
//! A valid call is never touched, and a mended one is judged like any other.

use serde_json::Value;

use crate::contract::Task;
use crate::contract::infer::Property;
use crate::gate::Plan;
use crate::wire::Call;
use crate::wire::json::{self, Object};

/// Mends the name, and the text that should be one JSON object. Returns the parts that changed.
pub fn form(plan: &Plan, call: &mut Call) -> Vec<String> {
    let mut parts = Vec::new();
    let is_callable = |name: &&str| {
        plan.callable
            .binary_search_by(|tool| tool.as_str().cmp(name))
            .is_ok()
    };
    if !is_callable(&call.name.as_str()) {
        // "functions.weather:0<|channel|>commentary"
        let bare = call
            .name
            .trim()
            .split(['<', ' ', '\n', '('])
            .next()
            .unwrap_or_default();
        let bare = bare
            .rsplit_once(':')
            .filter(|(_, index)| index.parse::<u32>().is_ok())
            .map_or(bare, |(name, _)| name);
        let last = bare.split_once(['.', '/', ':']).filter(|(prefix, _)| {
            ["functions", "function", "tools", "tool", "default_api"].contains(prefix)
        });
        let found = [bare]
            .into_iter()
            .chain(last.map(|(_, name)| name))
            .find(is_callable)
            .map(str::to_owned);
        if let Some(name) = found {
            call.name = name;
            parts.push("name".to_owned());
        }
    }
    let is_object =
        call.arguments.trim_start().starts_with('{') && json::is_complete(&call.arguments);
    if let Some(object) = (!call.custom && !is_object)
        .then(|| one_object(&call.arguments, 2))
        .flatten()
    {
        call.arguments = object;
        parts.push("arguments".to_owned());
    }
    parts
}

/// The object in a text that holds it encoded again, more than once, or before a control token.
fn one_object(text: &str, depth: usize) -> Option<String> {
    let (mut rest, mut object) = (text.trim(), None);
    let is_control =
        |rest: &str| rest.starts_with("<|") && rest.ends_with("|>") && !rest.contains('{');
    while !rest.is_empty() && !is_control(rest) {
        let (serde::de::IgnoredAny, raw) = json::take_value(&mut rest)?;
        let next = match json::string(raw) {
            Some(inner) => one_object(&inner, depth.checked_sub(1)?)?,
            None => Some(raw.trim())
                .filter(|raw| raw.starts_with('{'))?
                .to_owned(),
        };
        // Some streams open with an empty object.
        if object
            .as_ref()
            .is_some_and(|first| *first != next && first != "{}")
        {
            return None;
        }
        (object, rest) = (Some(next), rest.trim_start());
    }
    object
}

/// The arguments with the named members mended, and which of them changed.
pub fn values(task: &Task, arguments: &str, broken: &[&str]) -> Option<(String, Vec<String>)> {
    let (mut object, mut parts) = (Object::parse(arguments).ok()?, Vec::new());
    for (field, property) in task.contract.fields.iter().zip(&task.properties) {
        let raw = object
            .iter()
            .find(|(name, _)| *name == field.name && broken.contains(name))
            .map(|(_, raw)| raw);
        // Parsing would round a very long number.
        let Some(before) = raw
            .filter(|raw| json::quote_long_integers(raw).is_none())
            .and_then(|raw| json::strict(raw).ok())
        else {
            continue;
        };
        let mut after = before.clone();
        mend_value(&mut after, property);
        if is_unused(&before, property) && !task.requires(&field.name) {
            object.remove(&field.name);
        } else if after != before {
            object.set(field.name.clone(), after.to_string());
        } else {
            continue;
        }
        parts.push(field.name.clone());
    }
    (!parts.is_empty()).then(|| (object.to_json(), parts))
}

/// Null or blank, where the schema takes neither.
fn is_unused(value: &Value, property: &Property) -> bool {
    let takes_any_text = || {
        property.has_type("string")
            && property.choices.is_empty()
            && !["format", "pattern", "minLength"]
                .iter()
                .any(|key| property.schema.to_string().contains(&format!("\"{key}\":")))
    };
    match value {
        Value::Null => !property.is_nullable(),
        Value::String(text) if text.trim().is_empty() => !takes_any_text(),
        Value::String(text) => {
            ["null", "None"].contains(&text.as_str()) && !property.has_type("string")
        }
        _ => false,
    }
}

fn mend_value(value: &mut Value, property: &Property) {
    let takes = |value: &Value| match value {
        Value::Number(number) => {
            property.has_type("number")
                || property.has_type("integer") && number.as_f64().is_some_and(|n| n.fract() == 0.0)
        }
        Value::Bool(_) => property.has_type("boolean"),
        Value::Array(_) => property.has_type("array"),
        Value::Object(_) => property.has_type("object"),
        Value::Null | Value::String(_) => false,
    };
    match &*value {
        Value::String(text)
            if !property.has_type("string") && json::quote_long_integers(text).is_none() =>
        {
            let inner =
                json::strict(text).or_else(|_| text.to_lowercase().trim().parse().map(Value::Bool));
            *value = inner.ok().filter(takes).unwrap_or_else(|| value.take());
        }
        Value::Number(number)
            if !number.is_f64() && property.has_type("string") && !takes(value) =>
        {
            *value = number.to_string().into()
        }
        _ => {}
    }
    match (value, &property.item) {
        (Value::Array(items), Some(item)) => {
            items.iter_mut().for_each(|value| mend_value(value, item))
        }
        (Value::Object(members), _) => members.retain(|name, value| {
            let member = property.members.iter().find(|member| member.name == *name);
            member
                .into_iter()
                .for_each(|member| mend_value(value, member));
            !member.is_some_and(|member| {
                member.optional && is_unused(value, member) && member.schema.get("type").is_some()
            })
        }),
        _ => {}
    }
}
