//! The deciding code: a request and the model's reply go in, and a [`Verdict`] comes out.
//!
//! It does no I/O and reads no clock, so streaming, replay and every API share it. Each folder uses
//! only those before it in this list.
//!
//! - `question` words what is said, and `verdict` has the types of a turn's result.
//! - `harness` knows who is speaking, and `plan` pairs a request's tools with their contracts.
//! - `history` knows what has been asked so far.
//! - `check` holds a call or a question against its contract, and `look` is the second look.
//! - `turn` is the state machine, and `report` shapes its verdict for the client and the ledger.

mod check;
mod harness;
mod history;
mod look;
mod plan;
mod question;
mod report;
#[cfg(test)]
mod tests;
mod turn;
mod verdict;

pub use check::context::{Options, TurnContext};
pub use harness::{Harness, Harnesses};
pub use history::held::{NOT_CARRIED_OUT, Proposal, forget_held, tells_of_held_call};
pub use history::{
    Decision, EarlierQuestion, Ending, KnownEscalation, KnownQuestion, NO_RESULT, QuestionOutcome,
    Recalled, fingerprints,
};
pub use plan::Plan;
pub use plan::policy::{Phrasing, Policy};
pub use report::present::{Presented, present, report};
pub use turn::record::public_cause;
pub use turn::replay::{Replay, is_stopped};
pub use turn::{Checked, Step, Turn};
pub use verdict::binding::{Binding, EscalatedCall};
pub use verdict::digest::Digest;
pub use verdict::{
    Assumption, Cause, Citation, Escalation, EscalationReason, JudgedCall, Outcome, Question,
    QuestionKind, Stop, Unjudged, UsedAnswer, Verdict, Violation, ViolationKind,
};

pub use crate::contract::Mode;
