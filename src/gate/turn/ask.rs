//! The steps of a turn that end in a question: one for a gap in a call, or the model's own.

use super::{Phase, Step, Turn};
use crate::contract::{OnGap, Task};
use crate::gate::check::Gap;
use crate::gate::check::gap::Route;
use crate::gate::check::model_question::{ModelQuestion, Subject};
use crate::gate::question::{guard, prompt};
use crate::gate::{
    Cause, EscalatedCall, Escalation, EscalationReason, Outcome, Phrasing, Question, QuestionKind,
    Verdict, Violation, ViolationKind,
};
use crate::wire::{Amendment, Answer, CLARIFY};

impl<'a> Turn<'a> {
    /// The step for any route but the one to the person.
    pub(super) fn follow(&mut self, route: Route, task: &Task, answer: &Answer) -> Option<Step> {
        Some(match route {
            Route::Person => return None,
            Route::Model(fault) => self.repair_or_reject(answer, &[fault]),
            Route::Escalate(escalation, message) => {
                Step::Done(self.record.escalate(Some(task), *escalation, message))
            }
            Route::Ended(words) => Step::Done(self.record.say(task, words)),
            Route::Declined { id, words } => {
                let mut verdict = self.record.say(task, words);
                verdict.tells_declines.push(id);
                Step::Done(verdict)
            }
        })
    }

    /// Deals with a gap that the model has not worded a question for.
    pub(super) fn ask(&mut self, gap: Gap<'a>, answer: &Answer) -> Step {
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
            let words = self.look.question.take();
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
    pub(super) fn ask_openly(&mut self, gap: &Gap, words: Option<&str>) -> Box<Verdict> {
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

    pub(super) fn take_question(&mut self, asked: &ModelQuestion, answer: &Answer) -> Step {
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
                    call: EscalatedCall::default(),
                    arguments: None,
                    proposed: None,
                };
                Step::Done(self.record.escalate(None, escalation, message))
            }
        }
    }
}

fn about(gap: &Gap, kind: ViolationKind, detail: String) -> Violation {
    Violation {
        kind,
        rule: Cause::Kind(kind),
        detail,
        ..gap.violation.clone()
    }
}
