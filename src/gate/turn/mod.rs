//! The state machine of one turn. Its driver makes each upstream call that it names, until it has
//! a verdict.
//!
//! This file takes a reply's calls to a delivery or a repair. `look` has the steps of the second
//! look, and `ask` those that end in a question.

mod ask;
mod look;

use super::check::call::{Judge, Judgement};
use super::check::confirm::ReadBack;
use super::check::gap::declined;
use super::check::model_question::ModelQuestion;
use super::check::prose::{self, Prose};
use super::check::{Doubt, Gap, mend};
use super::record::Record;
use super::verdict::Mended;
use super::{Citation, Decision, Outcome, Stop, TurnContext, Verdict, Violation, ViolationKind};
use crate::contract::{Mode, OnGap};
use crate::wire::{Amendment, Answer, CLARIFY, Call, Consultation, Repair, Role, json};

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
    /// It has been asked for the sources of this answer's calls. The flag says that the rules stop them.
    Citing(Box<Answer>, bool),
}

#[derive(Clone)]
pub struct Turn<'a> {
    context: &'a TurnContext<'a>,
    phase: Phase<'a>,
    /// The model can be asked to repair or to clarify.
    may_call: bool,
    /// The turn's one second look is still to be had.
    may_look: bool,
    record: Record,
    repairs: Vec<Repair>,
    mended: Vec<Mended>,
    /// By field: why a value of the person's would not do.
    reasons: Vec<(String, String)>,
    /// Optional values that the model was told to leave out.
    left_out: Vec<Gap<'a>>,
    /// What the second look claimed, and the question that it brought.
    cited: Vec<Doubt<'a>>,
    cited_question: Option<String>,
}

impl<'a> Turn<'a> {
    pub fn new(context: &'a TurnContext<'a>) -> Self {
        Self {
            context,
            phase: Phase::Free,
            may_call: true,
            may_look: true,
            record: Record::default(),
            repairs: Vec::new(),
            mended: Vec::new(),
            reasons: Vec::new(),
            left_out: Vec::new(),
            cited: Vec::new(),
            cited_question: None,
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
        for answer in history.answers.iter().filter(|_| {
            history
                .messages
                .last()
                .is_some_and(|last| last.role == Role::User)
        }) {
            if let (
                Decision::Decline {
                    message,
                    is_told: false,
                },
                Some(task),
            ) = (&answer.decision, context.plan.task(&answer.task))
            {
                let mut verdict = self.record.say(task, declined(context, message));
                verdict.tells_decline = Some(answer.id.clone());
                return Step::Done(verdict);
            }
        }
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
        match std::mem::replace(&mut self.phase, Phase::Free) {
            Phase::Forced(gap) => {
                let asked = ModelQuestion::in_answer(&self.mend(answer));
                Step::Done(
                    self.ask_openly(&gap, asked.as_ref().and_then(|asked| asked.words_for(&gap))),
                )
            }
            Phase::Citing(cited, was_stopped) => self.take_citations(answer, &cited, was_stopped),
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

    /// Also returns a slip for each call of a tool that is not on offer.
    fn judge_all(&self, calls: &[Call]) -> (Vec<Judgement<'a>>, Vec<Violation>) {
        let (context, mut judged, mut slips) = (self.context, Vec::new(), Vec::new());
        let judge = Judge {
            context,
            cited: &self.cited,
            may_retry: self.may_repair(),
        };
        for (at, call) in calls.iter().enumerate() {
            if !context.plan.declares(call) || !context.choice.allows(&call.name) {
                slips.push(Violation {
                    call: at,
                    ..Violation::undeclared(&call.name)
                });
            } else if let Some(task) = context.plan.task_of(call) {
                let mut judgement = judge.judge(task, at, &call.arguments);
                judgement.hold_if_repeated(&judged);
                judged.push(judgement);
            }
        }
        (judged, slips)
    }

    fn take_calls(&mut self, answer: &Answer) -> Step {
        let (judged, slips) = self.judge_all(&answer.calls);
        match self.second_look(&judged, answer) {
            Some(step) => step,
            None => self.decide(answer, judged, slips),
        }
    }

    /// The gap that somebody would hear of now. An owner is asked last, about an otherwise sound call.
    fn next_gap<'j>(&self, judged: &'j [Judgement<'a>]) -> Option<&'j Gap<'a>> {
        let gaps = judged
            .iter()
            .flat_map(|call| &call.gaps)
            .filter(|gap| !(gap.retry_first && self.may_repair()));
        gaps.min_by_key(|gap| (!gap.field.is_requesters(), gap.retry_first))
    }

    /// From the judgements on a reply's calls to a question, a repair or a delivery.
    fn decide(
        &mut self,
        answer: &Answer,
        judged: Vec<Judgement<'a>>,
        mut slips: Vec<Violation>,
    ) -> Step {
        let context = self.context;
        let (judged, observed): (Vec<_>, Vec<_>) = judged
            .into_iter()
            .partition(|call| context.mode(call.task) == Mode::Enforce);
        for slip in &slips {
            let (call, faults) = (answer.calls[slip.call].clone(), vec![slip.clone()]);
            self.record.add_stop(Stop {
                call,
                mode: Mode::Enforce,
                faults,
                evidence: Vec::new(),
                assumptions: Vec::new(),
            });
        }
        for call in &observed {
            let unconfirmed = ReadBack::of(context, std::slice::from_ref(call))
                .map(|read_back| read_back.fault());
            self.add_stop(
                answer,
                call,
                unconfirmed.filter(|_| call.faults().next().is_none()),
            );
        }
        slips.extend(judged.iter().flat_map(|call| call.slips.clone()));
        let gaps: Vec<_> = judged.iter().flat_map(|call| &call.gaps).collect();
        let faults: Vec<_> = gaps
            .iter()
            .map(|gap| gap.violation.clone())
            .chain(slips.clone())
            .collect();
        faults
            .iter()
            .for_each(|fault| self.record.add_violation(fault));
        judged
            .iter()
            .for_each(|call| self.add_stop(answer, call, None));
        self.record.evidence = judged
            .iter()
            .chain(&observed)
            .flat_map(|call| call.evidence.clone())
            .collect();
        self.reasons.extend(
            gaps.iter()
                .filter_map(|gap| Some((gap.field.name.clone(), gap.reason.clone()?))),
        );

        if let Some(call) = judged.iter().find(|call| self.is_called_off(call)) {
            let fault = Violation::new(
                call.task.name(),
                "",
                ViolationKind::Unconfirmed,
                "the person called the task off",
            );
            self.add_stop(
                answer,
                call,
                Some(Violation {
                    rule: "called_off",
                    ..fault
                }),
            );
            return Step::Done(
                self.record
                    .say(call.task, context.wording().say("stands_down", &[])),
            );
        }
        let read_back = ReadBack::of(context, &judged);
        if let Some(step) = read_back
            .as_ref()
            .and_then(ReadBack::changed_after_yes)
            .and_then(|slip| self.repair(answer, &[slip]))
        {
            return step;
        }
        // The call is dropped in any case, so a slip beside the person's gap is not worth a repair.
        // An owner, though, is asked only about a call that could go ahead.
        let gap = self.next_gap(&judged).filter(|gap| {
            gap.field.is_requesters()
                || slips.is_empty()
                    && gaps
                        .iter()
                        .all(|gap| !gap.retry_first || !self.may_repair())
        });
        let is_out_of_order = slips
            .iter()
            .any(|slip| slip.kind == ViolationKind::OutOfOrder);
        let gap =
            gap.filter(|gap| !is_out_of_order || gap.violation.is_final && gap.may_be_asked());
        if let Some(gap) = gap.or_else(|| self.left_out.iter().find(|gap| is_needed(gap, &judged)))
        {
            return self.ask(gap.clone(), answer);
        }
        if !faults.is_empty() {
            self.left_out = gaps
                .iter()
                .filter(|gap| gap.is_optional)
                .map(|gap| (*gap).clone())
                .collect();
            return self.repair_or_reject(answer, &faults);
        }
        if let Some((read_back, route)) =
            read_back.and_then(|read_back| read_back.route().map(|route| (read_back, route)))
        {
            judged
                .iter()
                .filter(|call| call.needs_yes)
                .for_each(|call| self.add_stop(answer, call, Some(read_back.fault())));
            return self
                .follow(route, read_back.task, answer)
                .unwrap_or_else(|| {
                    Step::Done(self.record.ask(Some(read_back.task), read_back.question()))
                });
        }
        Step::Done(self.deliver(answer, judged, observed))
    }

    /// Notes a call as stopped, if it has a fault of its own or this one.
    fn add_stop(&mut self, answer: &Answer, call: &Judgement, more: Option<Violation>) {
        let faults: Vec<_> = call
            .faults()
            .cloned()
            .chain(more.map(|fault| Violation {
                call: call.call,
                ..fault
            }))
            .collect();
        if !faults.is_empty() {
            let (evidence, assumptions) = (call.evidence.clone(), call.assumptions.clone());
            self.record.add_stop(Stop {
                call: answer.calls[call.call].clone(),
                mode: self.context.mode(call.task),
                faults,
                evidence,
                assumptions,
            });
        }
    }

    /// "I changed my mind" is no withdrawal where it is the very reason that was asked for.
    fn is_called_off(&self, call: &Judgement) -> bool {
        let history = &self.context.history;
        let is_latest = |cited: &Citation| {
            cited.message.is_some() && cited.message == history.last_user_message()
        };
        history.is_just_withdrawn(call.task)
            && !(call.gaps.is_empty() && call.evidence.iter().any(is_latest))
    }

    fn deliver(
        &mut self,
        answer: &Answer,
        judged: Vec<Judgement>,
        observed: Vec<Judgement>,
    ) -> Box<Verdict> {
        self.record.held = self
            .repairs
            .last()
            .map(|repair| repair.calls.clone())
            .unwrap_or_default();
        // Of parallel calls, the measures want the one that questions were asked for.
        let tasks = judged.iter().chain(&observed).map(|call| call.task);
        let task = tasks
            .clone()
            .min_by_key(|task| self.context.history.current(task.name()).is_empty());
        let mut verdict = self
            .record
            .conclude(task.map_or(Outcome::Pass, |_| Outcome::Deliver), task);
        verdict.delivered = tasks.map(|task| task.name().to_owned()).collect();
        verdict.calls.clone_from(&answer.calls);
        verdict.mended = std::mem::take(&mut self.mended);
        verdict.schema_only = self.context.extracts && task.is_some();
        for call in judged {
            verdict.assumptions.extend(call.assumptions);
            verdict
                .mended
                .extend(call.mended.into_iter().map(|part| Mended {
                    call: call.call,
                    part,
                }));
            if let Some(arguments) = call.rewritten {
                verdict.calls[call.call].arguments = arguments;
            }
        }
        verdict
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
        self.repairs.push(Repair {
            text: [
                answer.text.as_str(),
                answer.marker.as_ref().map_or("", |marker| &marker.question),
            ]
            .concat(),
            calls: answer.calls.iter().map(fit_for_history).collect(),
            reasoning: answer.reasoning.clone(),
            feedback: format!(
                "Not carried out: {}. Try again, with values from the conversation only.",
                details.join("; ")
            ),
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

/// Whether a call makes no sense without an optional value: nothing else is left of it, or its
/// schema wants the value after all.
fn is_needed(gap: &Gap, judged: &[Judgement]) -> bool {
    judged.iter().any(|call| {
        call.task.name() == gap.task.name() && (call.is_empty() || !call.slips.is_empty())
    })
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
