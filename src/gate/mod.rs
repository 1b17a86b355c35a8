//! The turn as a pure state machine: a request or reply goes in, the next step comes out.

mod digest;
mod memory;
mod verdict;

pub use digest::Digest;
pub use memory::{EarlierQuestion, Fate, KnownQuestion, OwnerAnswer, Recalled};
pub use verdict::{
    Assumption, Citation, Escalation, EscalationReason, Mode, Outcome, Question, QuestionKind,
    Verdict, Violation, ViolationKind,
};
