//! The state machine of one turn. Its driver makes each upstream call that it names, until it has
//! a verdict.

use super::check::call::{Judge, Judgement};
use super::check::confirm::ReadBack;
use super::check::gap::{Route, declined};
use super::check::model_question::{ModelQuestion, Subject};
use super::check::prose::{self, Prose};
use super::check::{Doubt, Gap, mend, second_look};
use super::question::{guard, prompt};
use super::record::Record;
use super::verdict::{Mended, SecondLookOutcome, SecondLookReport};
use super::{
    Binding, Citation, Decision, Escalation, EscalationReason, Outcome, Phrasing, Question,
    QuestionKind, Stop, TurnContext, Verdict, Violation, ViolationKind,
};
use crate::contract::{Mode, OnGap, SecondLook, Task};
use crate::evidence::Ruling;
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

    /// The second look, where the settings call for one and it could change something.
    fn second_look(&mut self, judged: &[Judgement<'a>], answer: &Answer) -> Option<Step> {
        let (context, gap) = (self.context, self.next_gap(judged));
        let is_sound = judged.iter().all(|call| call.faults().next().is_none());
        let is_open = |gap: &Gap| {
            !gap.violation.is_final
                && gap.field.is_requesters()
                && context.second_look(gap.task) >= SecondLook::Stops
        };
        if !self.may_look
            || !(is_sound || gap.is_some_and(is_open))
            || judged.iter().any(|call| self.is_called_off(call))
        {
            return None;
        }
        let is_doubted = |(call, doubt): &(&Judgement, &Doubt)| match doubt.finding.rule.ruling {
            Ruling::Assumed => {
                context.second_look(call.task) >= SecondLook::Doubts
                    || call
                        .gaps
                        .iter()
                        .any(|gap| gap.blocker.members.contains(&doubt.field))
            }
            _ => true,
        };
        let doubts = judged
            .iter()
            .flat_map(|call| call.notes.doubts.iter().map(move |doubt| (call, doubt)));
        self.cited = doubts
            .filter(is_doubted)
            .map(|(_, doubt)| doubt.clone())
            .collect();
        self.cited
            .sort_by_key(|doubt| doubt.finding.rule.ruling == Ruling::Given);
        self.cited.first()?;
        (self.may_look, self.phase) = (false, Phase::Citing(Box::new(answer.clone()), !is_sound));
        Some(Step::SecondLook(second_look::request(
            context,
            judged,
            &mut self.cited,
        )))
    }

    fn take_citations(&mut self, citations: &Answer, answer: &Answer, was_stopped: bool) -> Step {
        let question = second_look::read(citations, &mut self.cited);
        let (judged, slips) = self.judge_all(&answer.calls);
        let outcome = match (
            &question,
            was_stopped,
            judged.iter().any(|call| !call.gaps.is_empty()),
        ) {
            (None, ..) => SecondLookOutcome::Failed,
            (_, true, false) => SecondLookOutcome::Cleared,
            (_, false, true) => SecondLookOutcome::Stopped,
            _ => SecondLookOutcome::Upheld,
        };
        self.record.second_look = Some(SecondLookReport {
            outcome,
            values: judged
                .iter()
                .flat_map(|call| call.notes.claims.clone())
                .collect(),
        });
        // The model has seen the held values, and its question must give none of them away.
        let gives_one_away = |text: &String| {
            judged
                .iter()
                .flat_map(|call| &call.gaps)
                .any(|gap| gap.is_suggested_in(self.context, text))
        };
        let first_guess = self.cited.iter().find(|doubt| {
            doubt
                .claims
                .iter()
                .any(|claim| claim.how == crate::evidence::How::Guessed)
        });
        let is_for_next = self.next_gap(&judged).is_some_and(|gap| {
            first_guess.is_none_or(|doubt| gap.blocker.members.contains(&doubt.field))
        });
        self.cited_question = question
            .flatten()
            .filter(|text| is_for_next && !text.trim().is_empty() && !gives_one_away(text));
        self.decide(answer, judged, slips)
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

    /// The step for any route but the one to the person.
    fn follow(&mut self, route: Route, task: &Task, answer: &Answer) -> Option<Step> {
        Some(match route {
            Route::Person => return None,
            Route::Model(fault) => self.repair_or_reject(answer, &[fault]),
            Route::Escalate(escalation, message) => {
                Step::Done(self.record.escalate(Some(task), *escalation, message))
            }
            Route::Ended(words) => Step::Done(self.record.say(task, words)),
        })
    }

    /// Deals with a gap that the model has not worded a question for.
    fn ask(&mut self, gap: Gap<'a>, answer: &Answer) -> Step {
        let context = self.context;
        if let Some(step) = self.follow(gap.route(context, &self.record.evidence), gap.task, answer)
        {
            return step;
        }
        if let Some(check) = gap.check(context) {
            return Step::Done(self.record.ask(Some(gap.task), check));
        }
        // The second look has had the call that a forced `clarify` would take.
        let has_looked = self.record.second_look.is_some();
        if !self.may_call
            || has_looked
            || context.several_choices
            || context.policy.phrasing == Phrasing::Template
        {
            let words = self.cited_question.take();
            return Step::Done(self.ask_openly(&gap, words.as_deref()));
        }
        let clarify = Some(prompt::forced_clarify(gap.task, gap.blocker, &gap.part).into());
        self.phase = Phase::Forced(Box::new(gap));
        Step::Call(Amendment {
            clarify,
            forced: true,
            ..context.amendment()
        })
    }

    /// Ships the model's words if they pass the guard, and the contract's own otherwise.
    fn ask_openly(&mut self, gap: &Gap, words: Option<&str>) -> Box<Verdict> {
        let words = words.filter(|_| self.context.policy.phrasing == Phrasing::Model);
        let fit = words.filter(|text| gap.accepts(self.context, text));
        if words.is_some() && fit.is_none() {
            self.record.add_violation(&about(
                gap,
                ViolationKind::PoorQuestion,
                "the model's question did not pass the guard".into(),
            ));
        }
        let mut question = gap.question(self.context, fit);
        let earlier_reason = self
            .reasons
            .iter()
            .rfind(|(field, _)| *field == question.field)
            .map(|(_, reason)| reason);
        if let Some(reason) = gap.reason.as_ref().or(earlier_reason) {
            // A paragraph of its own, so that the question keeps its fingerprint.
            question.text = format!("{reason}\n\n{}", question.text);
        }
        self.record.ask(Some(gap.task), question)
    }

    fn take_question(&mut self, asked: &ModelQuestion, answer: &Answer) -> Step {
        let mut step = match asked.subject(self.context) {
            Subject::Blocker(gap) => self.question_about_blocker(*gap, asked, answer),
            Subject::Draft(task, field) => self.question_about_draft(task, &field, asked, answer),
            Subject::Unknown => self.question_about_nothing(asked, answer),
        };
        // A good call of the client's own `clarify` tool goes out as the model wrote it.
        if let (Step::Done(verdict), Some(own)) = (&mut step, &self.context.plan.own_clarify)
            && let Some(call) = answer.calls.iter().find(|call| call.name == CLARIFY)
            && verdict.outcome == Outcome::Ask
            && verdict.message == asked.text
            && own.accepts(&call.arguments)
        {
            verdict.calls = vec![call.clone()];
        }
        step
    }

    fn question_about_blocker(
        &mut self,
        mut gap: Gap<'a>,
        asked: &ModelQuestion,
        answer: &Answer,
    ) -> Step {
        let context = self.context;
        let needless = asked
            .why_needless(context, &mut gap)
            .filter(|_| !context.history.is_just_withdrawn(gap.task));
        if let Some(step) = needless.clone().and_then(|detail| {
            self.repair(
                answer,
                &[about(&gap, ViolationKind::NeedlessQuestion, detail)],
            )
        }) {
            return step;
        }
        // Something that the person really has not given makes a better question.
        if (needless.is_some() || !gap.field.is_requesters())
            && let Some(missing) = Gap::first_missing(context, gap.task)
                .filter(|missing| needless.is_some() || missing.field.is_requesters())
            && context
                .history
                .due_default(missing.task, missing.blocker)
                .is_none()
        {
            return self.ask(missing, answer);
        }
        let step = self.follow(gap.route(context, &self.record.evidence), gap.task, answer);
        step.unwrap_or_else(|| Step::Done(self.ask_openly(&gap, asked.text.as_deref())))
    }

    fn question_about_draft(
        &mut self,
        task: &'a Task,
        field: &str,
        asked: &ModelQuestion,
        answer: &Answer,
    ) -> Step {
        let detail = format!("{field} is never asked for; write it yourself or leave it out");
        let slips = [Violation::new(
            task.name(),
            field,
            ViolationKind::NeedlessQuestion,
            detail,
        )];
        self.repair(answer, &slips).unwrap_or_else(|| {
            match Gap::first_missing(self.context, task) {
                Some(missing) => self.ask(missing, answer),
                None if !task.contract.is_strict() => self.question_about_nothing(asked, answer),
                None => Step::Done(self.record.reject(self.context.plan, &slips)),
            }
        })
    }

    fn question_about_nothing(&mut self, asked: &ModelQuestion, answer: &Answer) -> Step {
        let (context, text) = (self.context, asked.text.as_deref().unwrap_or_default());
        if let Some(task) = asked
            .tasks(context)
            .into_iter()
            .find(|task| context.history.is_just_withdrawn(task))
        {
            return Step::Done(
                self.record
                    .say(task, context.wording().say("stands_down", &[])),
            );
        }
        if guard::is_one_question(text) {
            // No contract caps this question, but a contract's own question has a cap.
            return match (context.history.times_said(text) >= 2)
                .then(|| asked.better_subject(context))
                .flatten()
            {
                Some(missing) => self.ask(missing, answer),
                None => self.ask_untied(text, answer),
            };
        }
        let slips = [Violation::new(
            "",
            "",
            ViolationKind::PoorQuestion,
            "ask exactly one question, about one field, with one question mark",
        )];
        // With no tools there is nothing to protect, and the first question will do.
        let repair = (!context.plan.tasks.is_empty())
            .then(|| self.repair(answer, &slips))
            .flatten();
        repair.unwrap_or_else(|| {
            match (asked.better_subject(context), guard::first_question(text)) {
                (Some(missing), _) => self.ask(missing, answer),
                (None, first)
                    if guard::is_one_question(first)
                        || context.plan.tasks.is_empty() && !first.is_empty() =>
                {
                    self.ask_untied(first, answer)
                }
                (None, _) => Step::Done(self.record.reject(context.plan, &slips)),
            }
        })
    }

    /// Ships a question that belongs to no field.
    fn ask_untied(&mut self, text: &str, answer: &Answer) -> Step {
        let question = Question::new(
            QuestionKind::Open,
            text.split_whitespace().collect::<Vec<_>>().join(" "),
            None,
        );
        match self.context.on_gap(None) {
            OnGap::Ask => Step::Done(self.record.ask(None, question)),
            OnGap::Retry => self.repair_or_reject(
                answer,
                &[Violation::new(
                    "",
                    "",
                    ViolationKind::NeedlessQuestion,
                    "nobody can be asked; go on without, or say what is missing",
                )],
            ),
            OnGap::Escalate => {
                let message = self.context.wording().say("hands_over", &[]);
                let escalation = Escalation {
                    reason: EscalationReason::OnGap,
                    question,
                    binding: Binding::default(),
                    arguments: None,
                    proposed: None,
                    is_requested: false,
                };
                Step::Done(self.record.escalate(None, escalation, message))
            }
        }
    }
}

fn about(gap: &Gap, kind: ViolationKind, detail: String) -> Violation {
    Violation {
        kind,
        rule: kind.as_str(),
        detail,
        ..gap.violation.clone()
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
