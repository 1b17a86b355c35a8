//! The steps of a turn that judge a reply's calls, and choose a question, a repair or a delivery.

use super::answers;
use super::{Judged, Phase, Step, Turn};
use crate::contract::infer::Effect;
use crate::contract::{Mode, SecondLook};
use crate::gate::check::call::Judgement;
use crate::gate::check::confirm::ReadBack;
use crate::gate::check::{Gap, approval};
use crate::gate::verdict::Mended;
use crate::gate::{Cause, Citation, JudgedCall, Outcome, Stop, Verdict, Violation, ViolationKind};
use crate::wire::Answer;

impl<'a> Turn<'a> {
    pub(super) fn take_calls(&mut self, answer: &Answer) -> Step {
        let (calls, slips) = self.judge_all(&answer.calls);
        let Some(request) = self.second_look(&calls) else {
            return self.decide(answer, calls, slips);
        };
        self.phase = Phase::Citing(Box::new(Judged {
            answer: answer.clone(),
            calls,
            slips,
        }));
        Step::SecondLook(request)
    }

    /// The gap that somebody would hear of now. An owner is asked last, about an otherwise sound call.
    pub(super) fn next_gap<'j>(&self, judged: &'j [Judgement<'a>]) -> Option<&'j Gap<'a>> {
        let gaps = judged
            .iter()
            .flat_map(|call| &call.gaps)
            .filter(|gap| !(gap.retry_first && self.may_repair()));
        gaps.min_by_key(|gap| (!gap.field.is_requesters(), gap.retry_first))
    }

    /// From the judgements on a reply's calls to a question, a repair or a delivery.
    pub(super) fn decide(
        &mut self,
        answer: &Answer,
        judged: Vec<Judgement<'a>>,
        mut slips: Vec<Violation>,
    ) -> Step {
        let context = self.context;
        self.note_calls(&judged);
        let (judged, observed): (Vec<_>, Vec<_>) = judged
            .into_iter()
            .partition(|call| context.mode(call.task) == Mode::Enforce);
        for slip in &slips {
            let (call, faults) = (answer.calls[slip.call].clone(), vec![slip.clone()]);
            let mode = self.mode_of(slip);
            self.record.add_stop(Stop {
                call,
                effect: Effect::Action,
                look: false,
                mode,
                faults,
                evidence: Vec::new(),
                assumptions: Vec::new(),
            });
        }
        slips.retain(|slip| self.mode_of(slip) == Mode::Enforce);
        for call in &observed {
            self.add_stop(answer, call, self.unanswered(call));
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
        for call in &judged {
            // Where every call goes ahead, there is no later turn in which it would be read back.
            let is_stopped = |it: &JudgedCall| it.call == call.call && it.is_stopped;
            let is_due =
                context.options.mode.is_none() && self.record.judged.iter().any(is_stopped);
            let reasons = is_due.then(|| self.unanswered(call));
            self.add_stop(answer, call, reasons.unwrap_or_default());
        }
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
            let (rule, at) = (Cause::CalledOff, call.call);
            self.add_stop(
                answer,
                call,
                vec![Violation {
                    rule,
                    call: at,
                    ..fault
                }],
            );
            return Step::Done(
                self.record
                    .say(call.task, context.wording().say("stands_down", &[])),
            );
        }
        if let Some(step) = self.deny(answer, &judged) {
            return step;
        }
        let read_back = ReadBack::of(context, &judged);
        self.record.answers_used = answers::used_by(&judged, read_back.as_ref());
        if let Some(step) = read_back
            .as_ref()
            .and_then(ReadBack::changed_after_yes)
            .and_then(|slip| self.repair(answer, &[slip]))
        {
            return step;
        }
        // The model hears an objection first, and the person only if the model insists.
        let objected: Vec<_> = judged
            .iter()
            .filter(|call| call.objection.is_some())
            .collect();
        let is_released = || read_back.as_ref().is_some_and(|all| all.route().is_none());
        if !objected.is_empty() && self.may_repair() && !is_released() {
            let objections = objected.iter().filter_map(|call| call.objection.clone());
            let all: Vec<_> = objections.chain(faults.clone()).collect();
            for call in objected {
                self.add_stop(answer, call, Vec::from_iter(call.objection.clone()));
            }
            return self.repair_or_reject(answer, &all);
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
        if let Some((task, route)) =
            (judged.iter()).find_map(|call| Some((call.task, approval::route(context, call)?)))
        {
            let faults = judged.iter().flat_map(|call| &call.unapproved);
            faults.for_each(|unapproved| self.record.add_violation(&unapproved.fault));
            let step = self.follow(route, task, answer);
            return step.unwrap_or_else(|| self.repair_or_reject(answer, &[]));
        }
        if let Some((read_back, route)) =
            read_back.and_then(|read_back| read_back.route().map(|route| (read_back, route)))
        {
            for call in &judged {
                let doubts = call.objection.iter().chain(&call.unchecked);
                doubts.for_each(|fault| self.record.add_violation(fault));
                self.add_stop(answer, call, call.reasons_for_yes().cloned().collect());
            }
            return self
                .follow(route, read_back.task, answer)
                .unwrap_or_else(|| {
                    Step::Done(self.record.ask(Some(read_back.task), read_back.question()))
                });
        }
        Step::Done(self.deliver(answer, judged, observed))
    }

    /// The model hears a denial once, so that it can take an allowed way.
    fn deny(&mut self, answer: &Answer, judged: &[Judgement<'a>]) -> Option<Step> {
        let denials = || {
            judged
                .iter()
                .filter_map(|call| Some((call.task, call.denial.as_ref()?)))
        };
        let (task, (denial, words)) = denials().next()?;
        let faults: Vec<_> = denials().map(|(_, (fault, _))| fault.clone()).collect();
        faults
            .iter()
            .for_each(|fault| self.record.add_violation(fault));
        let is_new = !std::mem::replace(&mut self.has_heard_denial, true);
        let repair = is_new.then(|| self.repair(answer, &faults)).flatten();
        Some(repair.unwrap_or_else(|| Step::Done(self.record.deny(task, denial, words.clone()))))
    }

    /// Why an otherwise sound call would be read back.
    fn unanswered(&self, call: &Judgement) -> Vec<Violation> {
        let reasons = call
            .reasons_for_yes()
            .filter(|_| call.faults().next().is_none());
        reasons.cloned().collect()
    }

    /// Notes the effect of each call of this try, and whether a second look is taken at it.
    fn note_calls(&mut self, judged: &[Judgement<'a>]) {
        let wanted = self.doubts(judged, |_| SecondLook::Actions);
        let mut looked_at: Vec<_> = wanted
            .filter(|_| self.record.second_look.is_none())
            .map(|doubt| doubt.call)
            .collect();
        looked_at.extend(self.look.doubts.iter().map(|doubt| doubt.call));
        let note = |call: &Judgement| JudgedCall {
            call: call.call,
            task: call.task.name().to_owned(),
            contract: call.task.written_as.clone(),
            effect: call.effect,
            mode: self.context.mode(call.task),
            is_stopped: call.faults().next().is_some()
                || call.needs_yes()
                    && ReadBack::of(self.context, judged).is_some_and(|all| all.route().is_some()),
            look: looked_at.contains(&call.call),
        };
        // A model that answers a repair in words leaves its calls held.
        if !judged.is_empty() {
            self.record.judged = judged.iter().map(note).collect();
        }
        self.looked_at = looked_at;
    }

    /// Notes a call as stopped, if it has faults of its own or these.
    fn add_stop(&mut self, answer: &Answer, call: &Judgement, more: Vec<Violation>) {
        let faults: Vec<_> = call.faults().cloned().chain(more).collect();
        if !faults.is_empty() {
            let (evidence, assumptions) = (call.evidence.clone(), call.assumptions.clone());
            self.record.add_stop(Stop {
                call: answer.calls[call.call].clone(),
                effect: call.effect,
                look: self.looked_at.contains(&call.call),
                mode: self.context.mode(call.task),
                faults,
                evidence,
                assumptions,
            });
        }
    }

    /// "I changed my mind" is no withdrawal where it is the very reason that was asked for.
    pub(super) fn is_called_off(&self, call: &Judgement) -> bool {
        let history = &self.context.history;
        let is_latest =
            |cited: &Citation| cited.part.is_some() && cited.part == history.last_user_message();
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
        verdict.unjudged = self.unjudged(&answer.calls);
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
                let made = &mut verdict.calls[call.call];
                let router =
                    (self.context.plan.router_of(made)).filter(|_| call.task.name() != made.name);
                made.arguments = match router {
                    Some(router) => router.wrap(&made.arguments, &arguments),
                    None => arguments,
                };
            }
        }
        verdict
    }
}

/// Whether a call makes no sense without an optional value: nothing else is left of it, or its
/// schema wants the value after all.
fn is_needed(gap: &Gap, judged: &[Judgement]) -> bool {
    judged.iter().any(|call| {
        call.task.name() == gap.task.name() && (call.is_empty() || !call.slips.is_empty())
    })
}
