//! The state machine. Its driver makes each upstream call that it names, until it has a verdict.

use jiff::Timestamp;

use super::judge::{Gap, Judgement, is_blank, judge};
use super::models_question::Asked;
use super::{Citation, Outcome, Policy, Recalled, Scene, Verdict, Violation, ViolationKind};
use super::{prompt, wording};
use crate::contract::Task;
use crate::evidence::Indexer;

use crate::wire::{Amendment, Answer, ApiError, CLARIFY, Call, Message, Repair, Request, json};

pub enum Step {
    /// Call the provider with this change to the client's request.
    Call(Amendment),
    Done(Box<Verdict>),
}

#[derive(Clone)]
pub(super) enum Phase<'a> {
    /// The model may answer, ask or call.
    Free,
    /// The model has been told to ask about this gap.
    Forced(Box<Gap<'a>>),
    /// The model has been told what was wrong with this answer.
    Repairing(Box<Answer>),
}

#[derive(Clone)]
pub struct Turn<'a> {
    pub(super) scene: &'a Scene<'a>,
    pub(super) phase: Phase<'a>,
    pub(super) may_follow_up: bool,
    pub(super) violations: Vec<Violation>,
    /// By field: why a value of the person's would not do.
    pub(super) reasons: Vec<(String, String)>,
    repairs: Vec<Repair>,
    /// Optional values that the model was told to leave out.
    left_out: Vec<Gap<'a>>,
    held: Vec<Call>,
    pub(super) evidence: Vec<Citation>,
}

/// A call of a task, by its place in the answer.
type Judged<'a> = (usize, &'a Task, Judgement<'a>);

/// The verdict on the calls of a recorded reply, where the model cannot be asked for more.
pub fn replay(
    messages: &[Message],
    tools: &str,
    calls: Vec<Call>,
    policy: &Policy,
    now: Timestamp,
    indexer: &dyn Indexer,
) -> Result<Verdict, ApiError> {
    let (plan, recalled) = (policy.plan(tools)?, Recalled::default());
    let scene = Scene::new(
        policy,
        &plan,
        &Request::default(),
        messages,
        &recalled,
        now,
        indexer,
    );
    let answer = Answer {
        calls,
        ..Answer::default()
    };
    Ok(*Turn::new(&scene).settle(&answer))
}

impl Scene<'_> {
    /// The prompt and the tool that every call of this turn carries.
    pub(super) fn amendment(&self) -> Amendment {
        let (mut prompt, mut clarify) = (self.plan.prompt.clone(), self.plan.clarify.clone());
        if self.extracts {
            (prompt, clarify) = (None, None);
        } else if !self.answers.is_empty() {
            prompt = prompt.map(|text| prompt::with_answers(&text, &self.answers).into());
        }
        Amendment {
            prompt,
            clarify,
            meter: true,
            ..Amendment::default()
        }
    }
}

impl<'a> Turn<'a> {
    pub fn new(scene: &'a Scene<'a>) -> Self {
        Self {
            scene,
            phase: Phase::Free,
            may_follow_up: true,
            violations: Vec::new(),
            reasons: Vec::new(),
            repairs: Vec::new(),
            left_out: Vec::new(),
            held: Vec::new(),
            evidence: Vec::new(),
        }
    }

    /// Where the client pinned a task that certainly lacks something, the question comes first.
    pub fn start(&mut self) -> Step {
        let scene = self.scene;
        if let Some(task) = scene.pinned.filter(|task| task.contract.is_strict())
            && !scene.several_choices
            && scene.thread.withdrawal(task.name()).is_none()
            && let Some(gap) = scene.first_missing(task)
            && scene.asks(task, gap.blocker) == 0
        {
            self.violations.push(gap.violation.clone());
            return self.ask(gap);
        }
        Step::Call(scene.amendment())
    }

    /// Takes the answer to the last `Step::Call`.
    pub fn take(&mut self, answer: &Answer) -> Step {
        let asked = Asked::in_answer(answer);
        if let Phase::Forced(gap) = std::mem::replace(&mut self.phase, Phase::Free) {
            let words = asked.as_ref().and_then(|asked| asked.words_for(&gap));
            return Step::Done(self.ask_openly(&gap, words));
        }
        if answer.calls.iter().any(|call| call.name != CLARIFY) {
            self.held = answer.calls.clone();
        }
        if let Some(call) = self.scene.as_clarify_call(answer) {
            return self.take(&call);
        }
        match asked {
            Some(asked) => self.take_question(&asked, answer),
            None => self.take_calls(answer),
        }
    }

    /// The verdict on an answer, with no further upstream call.
    pub fn settle(&mut self, answer: &Answer) -> Box<Verdict> {
        self.may_follow_up = false;
        match self.take(answer) {
            Step::Done(verdict) => verdict,
            Step::Call(_) => self.reject(&[]),
        }
    }

    /// The verdict when the last `Step::Call` failed; none if it was the client's own call.
    pub fn without_answer(&mut self) -> Option<Box<Verdict>> {
        match std::mem::replace(&mut self.phase, Phase::Free) {
            Phase::Free => None,
            Phase::Forced(gap) => Some(self.ask_openly(&gap, None)),
            Phase::Repairing(answer) => Some(self.settle(&answer)),
        }
    }

    fn take_calls(&mut self, answer: &Answer) -> Step {
        let (judged, mut slips) = self.judge_all(&answer.calls);
        slips.extend(judged.iter().flat_map(|(_, _, j)| j.slips.clone()));
        let gaps: Vec<_> = judged.iter().flat_map(|(_, _, j)| &j.gaps).collect();
        self.violations
            .extend(gaps.iter().map(|gap| gap.violation.clone()));
        self.violations.extend(slips.clone());
        self.evidence = judged
            .iter()
            .flat_map(|(_, _, j)| j.evidence.clone())
            .collect();
        for gap in &gaps {
            let field = &gap.task.contract.lead(gap.blocker).name;
            self.reasons
                .extend(gap.reason.clone().map(|reason| (field.clone(), reason)));
        }

        if let Some((_, task, _)) = judged.iter().find(|call| self.is_called_off(call)) {
            return Step::Done(self.say(task, wording::STANDS_DOWN));
        }
        let read_back = read_back(&judged);
        if let Some(step) = read_back
            .as_ref()
            .and_then(|r| self.hold_to_confirmed(r, answer))
        {
            return step;
        }
        // The call is dropped in any case, so a slip beside a real gap is not worth a repair.
        if let Some(gap) = gaps.iter().find(|gap| !gap.retry_first) {
            return self.ask((*gap).clone());
        }
        if let Some(gap) = self.left_out.iter().find(|gap| is_needed(gap, &judged)) {
            return self.ask(gap.clone());
        }
        self.left_out = gaps
            .iter()
            .filter(|gap| gap.is_optional)
            .map(|gap| (*gap).clone())
            .collect();
        if !gaps.is_empty() || !slips.is_empty() {
            let faults = gaps.iter().map(|gap| gap.violation.clone());
            let faults: Vec<_> = faults.chain(slips.clone()).collect();
            return self
                .repair(answer, &faults)
                .unwrap_or_else(|| match gaps.first() {
                    Some(gap) => self.ask((*gap).clone()),
                    None => Step::Done(self.reject(&slips)),
                });
        }
        if let Some(verdict) = read_back.and_then(|(task, text)| self.confirm(task, text)) {
            return Step::Done(verdict);
        }
        Step::Done(self.deliver(answer, judged))
    }

    /// "I changed my mind" is no withdrawal where it is the very reason that was asked for.
    fn is_called_off(&self, (_, task, judgement): &Judged) -> bool {
        let thread = &self.scene.thread;
        let is_latest = |cited: &Citation| {
            cited.message.is_some() && cited.message == thread.last_user_message()
        };
        thread.is_just_withdrawn(task)
            && !(judgement.gaps.is_empty() && judgement.evidence.iter().any(is_latest))
    }

    /// Also returns a slip for each call of a tool that is not on offer.
    fn judge_all(&self, calls: &[Call]) -> (Vec<Judged<'a>>, Vec<Violation>) {
        let (scene, mut judged, mut slips) = (self.scene, Vec::new(), Vec::new());
        for (at, call) in calls.iter().enumerate() {
            if !scene.plan.declares(call) || !scene.choice.allows(&call.name) {
                slips.push(Violation {
                    call: at,
                    ..Violation::undeclared(&call.name)
                });
            } else if let Some(task) = scene.plan.task(&call.name) {
                let judgement = judge(scene, task, (at, &call.arguments), self.may_repair());
                judged.push((at, task, judgement));
            }
        }
        (judged, slips)
    }

    fn deliver(&mut self, answer: &Answer, judged: Vec<Judged>) -> Box<Verdict> {
        if !answer.calls.is_empty() && self.repairs.is_empty() {
            self.held.clear();
        } else if let Some(repair) = self.repairs.last() {
            self.held = repair.calls.clone();
        }
        // Of parallel calls, the measures want the one that questions were asked for.
        let tasks = judged.iter().map(|(_, task, _)| task.name());
        let task = tasks.min_by_key(|task| self.scene.thread.current(task).is_empty());
        let outcome = task.map_or(Outcome::Pass, |_| Outcome::Deliver);
        let mut verdict = self.conclude(outcome, task);
        verdict.calls = answer.calls.clone();
        verdict.schema_only = self.scene.extracts && outcome == Outcome::Deliver;
        for (at, _, judgement) in judged {
            verdict.assumptions.extend(judgement.assumptions);
            if let Some(arguments) = judgement.with_defaults {
                verdict.calls[at].arguments = arguments;
            }
        }
        verdict
    }

    fn may_repair(&self) -> bool {
        self.may_follow_up && self.repairs.len() < self.scene.policy.repairs
    }

    /// Tells the model what was wrong, if it has a try left.
    pub(super) fn repair(&mut self, answer: &Answer, faults: &[Violation]) -> Option<Step> {
        if !self.may_repair() {
            return None;
        }
        let details: Vec<_> = faults.iter().take(12).map(|f| f.detail.as_str()).collect();
        let asked = answer
            .marker
            .as_ref()
            .map(|marker| marker.question.as_str());
        self.repairs.push(Repair {
            text: [&answer.text, asked.unwrap_or_default()].concat(),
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
            ..self.scene.amendment()
        }))
    }

    /// The message names fields and kinds only: not one byte of a held call may reach the client.
    pub(super) fn reject(&mut self, slips: &[Violation]) -> Box<Verdict> {
        let task = slips
            .iter()
            .find_map(|slip| self.scene.plan.task(&slip.task));
        let mut causes: Vec<_> = slips
            .iter()
            .take(8)
            .map(|s| s.in_public(self.scene.plan))
            .collect();
        causes.dedup();
        let mut verdict = self.conclude(Outcome::Reject, task.map(Task::name));
        verdict.message = Some(format!(
            "The model's reply was held back: {}.",
            causes.join("; ")
        ));
        verdict
    }

    pub(super) fn note(&mut self, gap: &Gap, kind: ViolationKind, detail: &str) -> Violation {
        let violation = Violation {
            kind,
            rule: kind.as_str(),
            detail: detail.to_owned(),
            ..gap.violation.clone()
        };
        self.violations.push(violation.clone());
        violation
    }

    pub(super) fn conclude(&mut self, outcome: Outcome, task: Option<&str>) -> Box<Verdict> {
        let mut violations: Vec<Violation> = Vec::new();
        for violation in self.violations.drain(..) {
            let is_same = |v: &Violation| {
                (&v.task, v.call, &v.path, v.kind)
                    == (
                        &violation.task,
                        violation.call,
                        &violation.path,
                        violation.kind,
                    )
            };
            if violations.len() < 64 && !violations.iter().any(is_same) {
                violations.push(violation);
            }
        }
        Box::new(Verdict {
            outcome,
            task: task.map(str::to_owned),
            held: std::mem::take(&mut self.held),
            evidence: std::mem::take(&mut self.evidence),
            violations,
            ..Verdict::default()
        })
    }
}

/// Whether a call makes no sense without an optional value: nothing else is left of it, or its
/// schema wants the value after all.
fn is_needed(gap: &Gap, judged: &[Judged]) -> bool {
    let mut calls = judged
        .iter()
        .filter(|(_, task, _)| task.name() == gap.task.name());
    calls.any(|(_, _, call)| call.arguments.values().all(is_blank) || !call.slips.is_empty())
}

/// One read-back for all the calls that need a yes, under the first one's task.
fn read_back<'a>(judged: &[Judged<'a>]) -> Option<(&'a Task, String)> {
    let needing = judged.iter().filter(|(_, task, _)| task.contract.confirm);
    let calls: Vec<_> = needing.map(|(_, task, j)| (*task, &j.arguments)).collect();
    Some((calls.first()?.0, wording::read_back(&calls)))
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
