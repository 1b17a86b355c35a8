//! The record that goes with every question.

use serde::{Deserialize, Serialize};

/// What is being asked, why, of whom, and what happens without an answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pending {
    /// The field that is asked for; for an `any_of` group, its first member.
    pub asked_field: String,
    /// Why the task cannot go ahead without it.
    pub why_blocking: String,
    /// What happens if nobody answers.
    pub on_silence: String,
    /// Who is expected to answer.
    pub owner: String,
    /// When the asking ends.
    pub stop_condition: String,
}
