//! The state machine of one turn. Its driver makes each upstream call that it names, until it has
//! a verdict.
//!
//! This file holds the turn's state, and passes each answer to its next step. `judge` has a
//! reply's calls judged, `calls` decides what follows, `look` has the steps of the second look, and `ask` those that end in a question.

mod answers;
mod ask;
mod calls;
mod check;
mod judge;
mod look;
pub mod record;
pub mod replay;

pub use check::Checked;

use crate::contract::{Mode, OnGap};
use crate::gate::check::model_question::ModelQuestion;
use crate::gate::check::prose::{self, Prose};
use crate::gate::check::{Gap, Look, mend};
use crate::gate::verdict::Mended;
use crate::gate::{TurnContext, Verdict, Violation, ViolationKind};
use crate::wire::{Amendment, Answer, CLARIFY, Call, Consultation, Repair, json};
use look::Judged;
use record::Record;

pub enum Step {
    /// Call the provider with this change to the client's request.
    Call(Amendment),
    /// Send this as a request of its own.
    SecondLook(Consultation),
    Done(Box<Verdict>),
}

/// What the next answer is an answer to.
#[derive(Clone)]
enum Phase<'a> {
    /// The model may answer, ask or call.
    Free,
    /// It has been told to ask about this gap.
    Forced(Box<Gap<'a>>),
    /// It has been told what was wrong with this answer.
    Repairing(Box<Answer>),
    /// It has been asked for the sources of these calls.
    Citing(Box<Judged<'a>>),
}

#[derive(Clone)]
pub struct Turn<'a> {
    context: &'a TurnContext<'a>,
    phase: Phase<'a>,
    /// The model can be asked to repair or to clarify.
    may_call: bool,
    /// The turn's one second look is still to be had.
    may_look: bool,
    has_heard_denial: bool,
    record: Record,
    repairs: Vec<Repair>,
    mended: Vec<Mended>,
    /// By field: why a value of the person's would not do.
    reasons: Vec<(String, String)>,
    /// Optional values that the model was told to leave out.
    left_out: Vec<Gap<'a>>,
    look: Look<'a>,
    /// The places of the calls that got a second look, or would by default.
    looked_at: Vec<usize>,
}

impl<'a> Turn<'a> {
    pub fn new(context: &'a TurnContext<'a>) -> Self {
        Self {
            context,
            phase: Phase::Free,
            may_call: true,
            may_look: true,
            has_heard_denial: false,
            record: Record::default(),
            repairs: Vec::new(),
            mended: Vec::new(),
            reasons: Vec::new(),
            left_out: Vec::new(),
            look: Look::default(),
            looked_at: Vec::new(),
        }
    }

    /// For a reply that is already final, as in a log. Its only further step can be the second look.
    pub fn replaying(context: &'a TurnContext<'a>) -> Self {
        Self {
            may_call: false,
            ..Self::new(context)
        }
    }

    /// The first step. It is the client's own call, unless the gate has something to say first.
    pub fn start(&mut self) -> Step {
        let (context, history) = (self.context, &self.context.history);
        // Where the client pinned a task that certainly lacks something, the question comes first.
        if let Some(task) = context
            .pinned
            .filter(|task| task.contract.is_strict() && context.mode(task) == Mode::Enforce)
            && !context.several_choices
            && context.on_gap(Some(task)) != OnGap::Retry
            && history.withdrawal(task.name()).is_none()
            && let Some(gap) = Gap::first_missing(context, task)
            && history.asks(task, gap.blocker) == 0
        {
            self.record.add_violation(&gap.violation);
            return self.ask(gap, &Answer::default());
        }
        Step::Call(context.amendment())
    }

    /// Takes the answer to the last step.
    pub fn take(&mut self, answer: &Answer) -> Step {
        let mut step = self.advance(answer);
        if let Step::Done(verdict) = &mut step {
            self.context.tell_declines(verdict, answer);
        }
        step
    }

    fn advance(&mut self, answer: &Answer) -> Step {
        match std::mem::replace(&mut self.phase, Phase::Free) {
            Phase::Forced(gap) => {
                let asked = ModelQuestion::in_answer(&self.mend(answer));
                Step::Done(
                    self.ask_openly(&gap, asked.as_ref().and_then(|asked| asked.words_for(&gap))),
                )
            }
            Phase::Citing(cited) => self.take_citations(answer, *cited),
            Phase::Free | Phase::Repairing(_) => {
                if answer.is_shown {
                    self.record.shown.clone_from(&answer.text);
                }
                let answer = self.mend(answer);
                self.take_reply(&answer)
            }
        }
    }

    /// The verdict on an answer, with no further upstream call.
    pub fn settle(&mut self, answer: &Answer) -> Box<Verdict> {
        (self.may_call, self.may_look) = (false, false);
        match self.take(answer) {
            Step::Done(verdict) => verdict,
            Step::Call(_) | Step::SecondLook(_) => self.record.reject(self.context.plan, &[]),
        }
    }

    /// The next step when the last one failed; none if that was the client's own call.
    pub fn without_answer(&mut self) -> Option<Step> {
        match &self.phase {
            Phase::Free => None,
            Phase::Forced(_) | Phase::Citing(..) => Some(self.take(&Answer::default())),
            Phase::Repairing(answer) => Some(Step::Done(self.settle(&answer.clone()))),
        }
    }

    fn mend(&mut self, answer: &Answer) -> Answer {
        let mut answer = answer.clone();
        self.mended.clear();
        for (at, call) in answer.calls.iter_mut().enumerate() {
            let is_untouched = self
                .context
                .plan
                .task_of(call)
                .is_some_and(|task| self.context.mode(task) == Mode::Observe);
            let parts = if is_untouched {
                Vec::new()
            } else {
                mend::form(self.context.plan, call)
            };
            self.mended
                .extend(parts.into_iter().map(|part| Mended { call: at, part }));
        }
        answer
    }

    fn take_reply(&mut self, answer: &Answer) -> Step {
        if answer.calls.iter().any(|call| call.name != CLARIFY) {
            self.record.held.clone_from(&answer.calls);
        }
        match (
            prose::read(self.context, answer),
            ModelQuestion::in_answer(answer),
        ) {
            (Some(Prose::AsCall(call)), _) => self.take_reply(&call),
            (Some(Prose::Shown(task, question)), _) => {
                Step::Done(self.record.ask(Some(task), *question))
            }
            (None, Some(asked)) => self.take_question(&asked, answer),
            (None, None) => self.take_calls(answer),
        }
    }

    fn may_repair(&self) -> bool {
        self.may_call && self.repairs.len() < self.context.policy.repairs
    }

    /// Tells the model what was wrong, if it has a try left.
    fn repair(&mut self, answer: &Answer, faults: &[Violation]) -> Option<Step> {
        faults
            .iter()
            .for_each(|fault| self.record.add_violation(fault));
        if !self.may_repair() {
            return None;
        }
        let details: Vec<_> = faults.iter().take(12).map(|f| f.detail.as_str()).collect();
        let advice = match faults
            .iter()
            .any(|fault| fault.kind == ViolationKind::Denied)
        {
            true => {
                "Take a way that is allowed and that the person wants, or tell them that it cannot be done."
            }
            false => "Try again, with values from the conversation only.",
        };
        self.repairs.push(Repair {
            text: [
                answer.text.as_str(),
                answer.marker.as_ref().map_or("", |marker| &marker.question),
            ]
            .concat(),
            calls: answer.calls.iter().map(fit_for_history).collect(),
            reasoning: answer.reasoning.clone(),
            feedback: format!("Not carried out: {}. {advice}", details.join("; ")),
        });
        self.phase = Phase::Repairing(Box::new(answer.clone()));
        Some(Step::Call(Amendment {
            repairs: self.repairs.clone(),
            ..self.context.amendment()
        }))
    }

    fn repair_or_reject(&mut self, answer: &Answer, faults: &[Violation]) -> Step {
        self.repair(answer, faults)
            .unwrap_or_else(|| Step::Done(self.record.reject(self.context.plan, faults)))
    }
}

/// Providers refuse a history that holds broken arguments or an ill-formed name.
fn fit_for_history(call: &Call) -> Call {
    let mut call = call.clone();
    if !call.custom && !json::strict(&call.arguments).is_ok_and(|value| value.is_object()) {
        call.arguments = "{}".into();
    }
    let is_fit = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    if !(1..=64).contains(&call.name.len()) || !call.name.bytes().all(is_fit) {
        call.name = "unknown_tool".into();
    }
    call
}
