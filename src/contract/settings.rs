//! Settings that a contract may choose for its own task, in place of the gateway's.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Enforce,
    /// Requests and replies pass unchanged, and verdicts are only recorded.
    Observe,
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Enforce => "enforce",
            Self::Observe => "observe",
        }
    }
}

/// Which values a model is asked to show its source for. Each includes the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SecondLook {
    Off,
    /// Those that may be guesses, and that would stop the call if they were.
    Stops,
    /// An action's picks.
    Actions,
    /// Those that would go ahead as assumptions.
    Doubts,
    /// Every blocking value.
    Always,
}

/// What happens where a person would be asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnGap {
    #[default]
    Ask,
    /// The model is told, and the turn is rejected if that does not help.
    Retry,
    Escalate,
}

/// What happens to a call that breaks a rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnFail {
    /// The person is asked for the rule's field.
    #[default]
    Ask,
    /// The model is told once, and then the person hears the rule's sentence.
    Deny,
    /// The model is told, and the turn is rejected if that does not help.
    Retry,
    /// Somebody else can approve the call.
    Escalate,
}
