//! Finds the calls of a model in Langfuse's observations. They may come from its blob storage
//! export, its table export or its API.

use serde_json::{Value, json};

use super::messages::member;
use super::pair::{Pair, labelled, pair, tools_in};
use super::unwrapped;

/// None where the record is not Langfuse's.
pub fn pairs(record: &Value) -> Option<Vec<Pair>> {
    if let Some(inner) = ["data", "observations"]
        .iter()
        .find_map(|key| record[key].as_array())
    {
        let unknown = || {
            vec![Err(
                "an observation is in no known form; export whole ones, not their ids".into(),
            )]
        };
        return Some(
            inner
                .iter()
                .flat_map(|one| pairs(one).unwrap_or_else(unknown))
                .collect(),
        );
    }
    let is_langfuses =
        member(record, &["traceId", "trace_id", "projectId", "project_id"]).is_some();
    let has_both = record.get("input").and(record.get("output")).is_some();
    let kind = record["type"].as_str();
    let is_generation = kind.is_none_or(|kind| kind.eq_ignore_ascii_case("generation"));
    let has_failed = record["level"] == "ERROR" && record["output"].is_null();
    (has_both || is_langfuses && kind.is_some()).then(|| {
        Vec::from_iter(
            (is_generation && !has_failed)
                .then(|| generation(record))
                .flatten(),
        )
    })
}

fn generation(record: &Value) -> Option<Pair> {
    let in_column = member(record, &["tool_definitions", "toolDefinitions"]).map(unwrapped);
    let in_column = in_column.iter().filter_map(Value::as_object).flatten().map(|(name, definition)| {
        let definition = unwrapped(definition);
        json!({"name": name, "description": definition["description"], "parameters": definition["parameters"]})
    });
    let holders = ["metadata", "modelParameters", "model_parameters"];
    let tools = holders.iter().find_map(|key| tools_in(&record[key]));
    let pair = pair(
        &record["input"],
        &record["output"],
        tools.unwrap_or_else(|| in_column.collect()),
    )?;
    let started = member(record, &["startTime", "start_time", "timestamp"]);
    Some(labelled(
        pair,
        record.get("id"),
        started.filter(|time| time.is_string()).cloned(),
    ))
}
