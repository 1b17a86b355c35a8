//! What the gate learns from the ledger, and what it tells the ledger about earlier questions.

use serde_json::Value;

use crate::gate::{Binding, Digest, EscalatedCall, QuestionKind};

/// The ledger's part in a verdict. The gate works without it, only less exactly.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recalled {
    pub questions: Vec<KnownQuestion>,
    pub escalations: Vec<KnownEscalation>,
}

/// A text that has been shipped as a question. One text may stand for several fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownQuestion {
    pub fingerprint: Digest,
    pub task: String,
    pub field: String,
    pub kind: QuestionKind,
}

/// An escalation of this session that waits, has an unused answer, or was declined.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KnownEscalation {
    pub id: String,
    pub task: String,
    /// Empty for a confirmation.
    pub field: String,
    pub call: EscalatedCall,
    /// The held call's arguments, if whoever answers was shown them.
    pub arguments: Option<Value>,
    /// The positions of the first and the latest turn that spoke of it, as [`Digest::short`].
    pub positions: [i64; 2],
    /// No other escalation of the session was spoken of later.
    pub is_latest: bool,
    /// None while it waits.
    pub decision: Option<Decision>,
    /// Tells this answer from one that overrules it.
    pub answered_at: Option<i64>,
}

/// How a turn ends an escalation without using an answer to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The person called its call off, or put another in its place.
    Withdrawn,
    /// Its call went ahead on other evidence.
    Delivered,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// Words, which only ledger schemas 1 and 2 stored. They grant the value that they consist of.
    Text(String),
    Value(Value),
    /// The value that was proposed, by its [`Binding::hash`].
    Approval(String),
    Decline {
        message: String,
        is_told: bool,
    },
}

/// A question in the request's history, and what became of it. Later turns report it again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EarlierQuestion {
    /// The position of the turn that asked it.
    pub position: Digest,
    /// The position just after the person's reply; the question's own where none follows.
    pub reply: Digest,
    pub task: String,
    /// Empty for a confirmation, which is about the whole call.
    pub field: String,
    pub kind: QuestionKind,
    pub outcome: QuestionOutcome,
}

/// Every outcome but `Ignored` implies that the person replied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuestionOutcome {
    /// The person replied, and the reply is not known to hold the value.
    Answered,
    Filled,
    Confirmed,
    Cancelled,
    /// The history shows the task called without the value: a proceed after silence.
    Ignored {
        /// The position of the turn that made the call.
        called_at: Digest,
    },
}

impl Decision {
    /// Whether it grants the value with this [`Binding::hash`]. Words are not read here.
    pub(crate) fn grants(&self, hash: &str) -> bool {
        match self {
            Self::Value(value) => Binding::hash(value) == hash,
            Self::Approval(approved) => approved == hash,
            Self::Text(_) | Self::Decline { .. } => false,
        }
    }

    /// What it grants, in words for the model.
    pub(crate) fn granted(&self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.clone()),
            Self::Value(value) => Some(
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned),
            ),
            Self::Approval(_) => Some("the value that was asked for is approved".into()),
            Self::Decline { .. } => None,
        }
    }
}
