//! Checks what a contract says of the whole call: `after`, each `[[rule]]` and `confirm`.

use wildmatch::WildMatch;

use super::{CallCheck, MAX_UNKNOWN};
use crate::contract::Confirm;
use crate::gate::check::Gap;
use crate::gate::{Binding, Cause, Violation, ViolationKind};

impl CallCheck<'_, '_> {
    /// The schema's remaining errors, and then the contract's conditions on the whole call.
    pub(super) fn rest(&mut self) {
        for error in std::mem::take(&mut self.errors) {
            self.slip(
                &error.member.unwrap_or_default(),
                ViolationKind::Schema,
                error.detail,
            );
        }
        let (context, task) = (self.judge.context, self.result.task);
        let has_returned = |tool: &&String| {
            let mut results = context.history.conversation.results();
            results.any(|(_, call)| WildMatch::new(tool).matches(&call.name))
        };
        if let Some(tool) = task.contract.after.iter().find(|tool| !has_returned(tool)) {
            self.slip(
                "",
                ViolationKind::OutOfOrder,
                format!(
                    "call {tool} first, and {} only once that has returned",
                    task.name()
                ),
            );
            // The look-up may well fill them.
            self.result
                .gaps
                .iter_mut()
                .for_each(|gap| gap.retry_first = true);
        }
        // An owner is not bothered with a call that a rule would refuse anyway.
        let is_sound = self.result.slips.is_empty()
            && self
                .result
                .gaps
                .iter()
                .all(|gap| !gap.field.is_requesters() && gap.guess.is_some());
        for rule in task.contract.rules.iter().filter(|_| is_sound) {
            if let (Some(false), Some(blocker)) = (
                self.holds(&rule.check),
                task.contract.blocker_of(&rule.field),
            ) {
                let detail = format!(
                    "{} breaks the contract's rule `{}`",
                    rule.field, rule.check.source
                );
                let violation = Violation {
                    rule: Cause::ContractRule,
                    ..self.violation(&rule.field, ViolationKind::Constraint, detail)
                };
                let (wording, at) = (
                    context.wording(),
                    task.contract.field_index(&rule.field).unwrap_or_default(),
                );
                let plain = || {
                    wording.say(
                        "refusal_of_text",
                        &[
                            ("field", &wording.label(task, at, "")),
                            ("rule", &wording.say("invalid", &[])),
                        ],
                    )
                };
                let reason = Some(
                    rule.say
                        .get(wording.language)
                        .map_or_else(plain, str::to_owned),
                );
                // The value is the person's to change, whoever must approve it afterwards.
                let own = &task.contract.fields[at];
                let field = own
                    .otherwise
                    .as_deref()
                    .filter(|_| !own.is_requesters())
                    .unwrap_or(self.field(at));
                self.result.gaps = vec![Gap {
                    violation,
                    reason,
                    field,
                    ..Gap::missing(task, blocker)
                }];
                break;
            }
        }
        let open: Vec<_> = self
            .result
            .gaps
            .iter()
            .map(|gap| (gap.field.name.clone(), None))
            .collect();
        for gap in self.result.gaps.iter_mut().take(MAX_UNKNOWN) {
            let mut binding = Binding::of_call(task, self.arguments, &gap.field.name);
            binding.values.extend(
                open.iter()
                    .filter(|(name, _)| *name != gap.field.name)
                    .cloned(),
            );
            gap.call = Some((self.exact.as_object().cloned().unwrap_or_default(), binding));
            gap.proposed = self
                .arguments
                .get(&gap.field.name)
                .filter(|_| gap.guess.is_some())
                .cloned();
        }
        let confirms = match &task.contract.confirm {
            Confirm::Never => false,
            Confirm::When(condition) if self.result.gaps.is_empty() => {
                self.holds(condition) != Some(false)
            }
            Confirm::When(_) | Confirm::Always => true,
        };
        // A call that has been read back stays bound by the answer, whatever made it need one.
        self.result.unconfirmed = (confirms || self.read_back.is_some()).then(|| Violation {
            rule: Cause::Confirm,
            ..self.violation(
                "",
                ViolationKind::Unconfirmed,
                "the call must be confirmed".into(),
            )
        });
    }
}
