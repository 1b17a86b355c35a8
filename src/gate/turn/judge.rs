//! Finds what each call of a reply is for, and has it judged.

use super::Turn;
use crate::contract::{Mode, Task};
use crate::gate::check::call::{Judge, Judgement};
use crate::gate::check::repeat;
use crate::gate::history::EarlierCalls;
use crate::gate::{Unjudged, Violation, ViolationKind};
use crate::wire::Call;

impl<'a> Turn<'a> {
    /// Also returns a slip for each call of a tool that is not on offer, or of a task from code.
    pub(super) fn judge_all(&self, calls: &[Call]) -> (Vec<Judgement<'a>>, Vec<Violation>) {
        let (context, mut judged, mut slips) = (self.context, Vec::new(), Vec::new());
        let earlier = EarlierCalls::of(&context.history);
        for (at, call) in calls.iter().enumerate() {
            let target = context.plan.resolve(call);
            let is_declared = context.plan.declares(call)
                || target.as_ref().is_some_and(|(task, _)| !task.is_declared);
            if !is_declared || !context.choice.allows(&call.name) {
                slips.push(Violation {
                    call: at,
                    ..Violation::undeclared(&call.name)
                });
                continue;
            }
            slips.extend(self.task_in_code(call).map(|task| {
                let detail = format!(
                    "call {} directly, as a tool of its own, and not from {}",
                    task.name(),
                    call.name
                );
                Violation {
                    call: at,
                    ..Violation::new(task.name(), "", ViolationKind::InCode, detail)
                }
            }));
            // A router's own contract holds beside that of the tool behind it.
            let outer = context.plan.called(call).filter(|outer| {
                let inner = target.as_ref().map(|(task, _)| &task.written_as);
                outer.contract.written && inner != Some(&outer.written_as)
            });
            let outer = outer.map(|task| (task, call.arguments.as_str().into()));
            let judge = Judge {
                context,
                look: &self.look,
                may_retry: self.may_repair(),
                earlier: &earlier,
                before: &calls[..at],
            };
            for (task, arguments) in target.into_iter().chain(outer) {
                let mut judgement = judge.judge(task, at, &arguments);
                judgement.hold_if_repeated(&judged);
                let mut objections = self.look.objections.iter();
                let objected = objections.find_map(|objection| objection.against(&judgement));
                judgement.objection = repeat(context, &judgement, &judged).or(objected);
                judged.push(judgement);
            }
        }
        (judged, slips)
    }

    /// Of the written tasks that a call's code names, one that is enforced comes first.
    fn task_in_code(&self, call: &Call) -> Option<&'a Task> {
        let plan = self.context.plan;
        let named = plan
            .runs_code(call)
            .then(|| plan.named_in(&call.arguments))?;
        named
            .into_iter()
            .min_by_key(|task| self.context.mode(task) != Mode::Enforce)
    }

    pub(super) fn mode_of(&self, slip: &Violation) -> Mode {
        let task = self.context.plan.task(&slip.task);
        task.map_or(Mode::Enforce, |task| self.context.mode(task))
    }

    pub(super) fn unjudged(&self, calls: &[Call]) -> Vec<Unjudged> {
        let code = calls.iter().enumerate();
        let code = code.filter(|(_, call)| self.context.plan.runs_code(call));
        code.map(|(call, made)| Unjudged {
            call,
            tool: made.name.clone(),
        })
        .collect()
    }
}
