//! The turn as a pure state machine: a request or reply goes in, the next step comes out.

mod asking;
mod confirm;
mod counting;
mod digest;
mod fates;
mod guard;
mod judge;
mod memory;
mod models_question;
mod own_clarify;
mod plan;
mod policy;
mod present;
mod prompt;
mod prose_question;
mod scene;
#[cfg(test)]
mod tests;
mod thread;
mod turn;
mod verdict;
mod wording;

pub use digest::Digest;
pub use memory::{EarlierQuestion, Fate, KnownQuestion, OwnerAnswer, Recalled};
pub use plan::Plan;
pub use policy::{Phrasing, Policy};
pub use present::{Presented, report};
pub use scene::Scene;
pub use thread::fingerprints;
pub use turn::{Step, Turn, replay};
pub use verdict::{
    Assumption, Citation, Escalation, EscalationReason, Mode, Outcome, Question, QuestionKind,
    Verdict, Violation, ViolationKind,
};
