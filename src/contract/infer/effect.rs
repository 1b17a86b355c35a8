//! Whether a tool only looks something up. That decides who has the benefit of the doubt.

use serde::{Deserialize, Serialize};

use crate::text::{in_words, lexicon};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// A look-up, in which a wrong guess costs a second search.
    Read,
    Action,
}

impl Effect {
    /// None for a name with no known verb, which is judged as an action all the same.
    ///
    /// The second row of each list holds verbs that are nouns too. So `get_refund` only reads,
    /// and `deposit_check` does not.
    pub fn of_name(tool: &str) -> Option<Self> {
        // An MCP server's name says nothing of its tools.
        let name = in_words(tool.rsplit("__").next().unwrap_or(tool));
        let words: Vec<_> = name.split(' ').collect();
        let reads = (0..words.len()).find(|at| {
            match (lexicon!("reading").row(words[*at]), words.get(at + 1)) {
                (_, Some(&"in" | &"out")) if words[*at] == "check" => false,
                (Some(1), None) => *at == 0,
                (row, _) => row.is_some(),
            }
        });
        let acts = |at: usize| match lexicon!("acting").row(words[at]) {
            Some(1) => {
                reads.is_none_or(|verb| at < verb || matches!(words[at - 1], "and" | "or" | "then"))
            }
            row => row.is_some(),
        };
        match (0..words.len()).any(acts) {
            true => Some(Self::Action),
            false => reads.map(|_| Self::Read),
        }
    }

    /// Whether a tool of this name makes or rewrites something, whose title is then the agent's to write.
    pub fn makes(tool: &str) -> bool {
        let makes =
            |word| lexicon!("acting").row(word) == Some(2) || matches!(word, "schedule" | "post");
        in_words(tool).split(' ').any(makes)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Action => "action",
        }
    }
}
