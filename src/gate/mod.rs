//! The deciding code: a request and the model's reply go in, and a [`Verdict`] comes out.
//!
//! It does no I/O and reads no clock, so streaming, replay and every API share it. [`Turn`] is the
//! state machine, and it uses four folders. `history` knows what has been asked so far, `check`
//! holds a call or a question against its contract, `look` is the second look, and `question` words
//! what is said.

mod answers;
mod binding;
mod check;
mod context;
mod digest;
mod harness;
mod held;
mod history;
mod look;
mod outcomes;
mod plan;
mod policy;
mod present;
mod question;
mod record;
mod redact;
mod replay;
#[cfg(test)]
mod tests;
mod turn;
mod verdict;

pub use binding::{Binding, EscalatedCall};
pub use context::{Options, TurnContext};
pub use digest::Digest;
pub use harness::{Harness, Harnesses};
pub use held::{NOT_CARRIED_OUT, Proposal, forget_held, tells_of_held_call};
pub use history::{
    Decision, EarlierQuestion, Ending, KnownEscalation, KnownQuestion, NO_RESULT, QuestionOutcome,
    Recalled, fingerprints,
};
pub use plan::Plan;
pub use policy::{Phrasing, Policy};
pub use present::{Presented, present, report};
pub use record::public_cause;
pub use replay::{Replay, is_stopped};
pub use turn::{Checked, Step, Turn};
pub use verdict::{
    Assumption, Cause, Citation, Escalation, EscalationReason, JudgedCall, Outcome, Question,
    QuestionKind, Stop, Unjudged, UsedAnswer, Verdict, Violation, ViolationKind,
};

pub use crate::contract::Mode;
