//! What is known of the programs that run agents, from `harnesses.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::wire::Tool;

#[derive(Default, Deserialize)]
struct Harnesses {
    harness: Vec<Harness>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Harness {
    /// Its built-in tools, whose settings are the model's own.
    tools: Vec<String>,
    /// Those through which the model only gives its final answer, which changes nothing.
    answers: Vec<String>,
}

static KNOWN: LazyLock<Harnesses> =
    LazyLock::new(|| toml::from_str(include_str!("harnesses.toml")).unwrap_or_default());

pub fn mark(tool: &mut Tool) {
    for harness in &KNOWN.harness {
        let is_answer = harness.answers.contains(&tool.name);
        tool.is_built_in |= is_answer || harness.tools.contains(&tool.name);
        tool.is_read_only = tool.is_read_only.or(is_answer.then_some(true));
    }
}
