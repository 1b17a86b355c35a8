//! What is known of the programs that run agents: `known.toml`, and whatever the operator adds.
//!
//! Every harness's entry applies to every request, because a log has no headers to tell them apart.

mod answers;
mod speakers;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use serde::Deserialize;

use crate::wire::Tool;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Harness {
    pub name: String,
    session_header: Option<String>,
    /// A request with this header comes from a subagent, whose user is another model.
    subagent_header: Option<String>,
    /// Its built-in tools, whose settings are the model's own.
    tools: Vec<String>,
    namespaces: Vec<String>,
    /// Built-in tools whose results only repeat what the model wrote.
    notes: Vec<String>,
    /// Those through which the model only gives its final answer, which changes nothing.
    answers: Vec<String>,
    /// Function tools that run code which can call other tools. Any custom tool is taken for one.
    code: Vec<String>,
    ask: Vec<Ask>,
    marker: Vec<Marker>,
}

/// A tool that puts a question to the person.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Ask {
    tool: String,
    /// False where the call returns before the person has answered.
    waits: Option<bool>,
    /// Words in its description that say that a call would fail.
    unless_described: Option<String>,
}

/// Words at the start of a line that change who is speaking.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Marker {
    opens: String,
    /// Without this, the marker holds to the end of its block.
    closes: Option<String>,
    speaker: Speaker,
    #[serde(default = "in_user_messages")]
    within: Vec<Place>,
}

fn in_user_messages() -> Vec<Place> {
    vec![Place::User]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Speaker {
    Person,
    /// The person, in JSON that answers an earlier call of an ask tool.
    Answer,
    Application,
    Tool,
    Relay,
    Model,
    Nobody,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Place {
    User,
    System,
    Tool,
    ResultStart,
    /// Inside another marker.
    Marker,
}

impl Harness {
    /// What is wrong with an operator's entry.
    pub fn fault(&self) -> Option<String> {
        let is_blank = |text: &String| text.trim().is_empty();
        let is_header = |name: &&String| {
            !name.is_empty()
                && (name.bytes()).all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
        };
        let mut headers = self.session_header.iter().chain(&self.subagent_header);
        let mut words = (self.marker.iter()).flat_map(|m| m.closes.iter().chain([&m.opens]));
        match headers.find(|name| !is_header(name)) {
            _ if is_blank(&self.name) => Some("this harness has no `name`".into()),
            Some(name) => Some(format!("`{name}` is not a header's name")),
            None => (words.any(is_blank)).then(|| "a marker's `opens` or `closes` is blank".into()),
        }
    }
}

#[derive(Clone)]
pub struct Harnesses {
    all: Vec<Harness>,
    markers: Vec<Marker>,
    /// Finds the markers' opening words. Only thousands of them could make it fail to build.
    openings: Option<AhoCorasick>,
}

impl Default for Harnesses {
    fn default() -> Self {
        static KNOWN: LazyLock<Harnesses> = LazyLock::new(|| {
            #[derive(Default, Deserialize)]
            struct File {
                harness: Vec<Harness>,
            }
            let file: File = toml::from_str(include_str!("known.toml")).unwrap_or_default();
            Harnesses::of(file.harness)
        });
        KNOWN.clone()
    }
}

impl Harnesses {
    /// The known ones and the operator's, whose markers win where both have the same words.
    pub fn with(own: &[Harness]) -> Self {
        Self::of([own, &Self::default().all].concat())
    }

    fn of(all: Vec<Harness>) -> Self {
        let markers: Vec<_> = all.iter().flat_map(|own| own.marker.clone()).collect();
        let openings = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(markers.iter().map(|marker| &marker.opens));
        Self {
            all,
            markers,
            openings: openings.ok(),
        }
    }

    pub fn session_headers(&self) -> impl Iterator<Item = &str> {
        (self.all.iter()).filter_map(|own| own.session_header.as_deref())
    }

    pub fn subagent_headers(&self) -> impl Iterator<Item = &str> {
        (self.all.iter()).filter_map(|own| own.subagent_header.as_deref())
    }

    fn lists(&self, list: impl Fn(&Harness) -> &Vec<String>, name: &str) -> bool {
        self.all.iter().flat_map(list).any(|own| own == name)
    }

    fn ask(&self, tool: &str) -> Option<&Ask> {
        let mut all = self.all.iter().flat_map(|own| &own.ask);
        all.find(|ask| ask.tool == tool)
    }

    pub(super) fn mark(&self, tool: &mut Tool) {
        let namespace = tool.namespace.as_deref().unwrap_or_default();
        // An MCP server's tool may have the name of a built-in one.
        if namespace.starts_with("mcp_") {
            return;
        }
        let is_answer = self.lists(|own| &own.answers, &tool.name);
        tool.is_built_in = is_answer
            || self.lists(|own| &own.tools, &tool.name)
            || self.lists(|own| &own.notes, &tool.name)
            || self.lists(|own| &own.namespaces, namespace);
        tool.is_read_only = tool.is_read_only.or(is_answer.then_some(true));
    }

    pub(super) fn runs_code(&self, tool: &Tool) -> bool {
        tool.is_custom && !tool.is_built_in || self.lists(|own| &own.code, &tool.name)
    }

    /// None unless it is an ask tool, and then whether it can carry a question of the gate's.
    pub(super) fn asks(&self, tool: &Tool) -> Option<bool> {
        let ask = self.ask(&tool.name)?;
        let is_off = |words: &String| tool.description.contains(words);
        Some(ask.waits != Some(false) && !ask.unless_described.as_ref().is_some_and(is_off))
    }
}
