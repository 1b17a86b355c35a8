//! Finishes a call's check: the schema's remaining errors, what an escalation would be about, and `confirm`.

use super::{CallCheck, Judgement, MAX_UNKNOWN};
use crate::contract::Confirm;
use crate::gate::{Binding, Cause, Violation, ViolationKind};

impl<'a> CallCheck<'a, '_> {
    pub(super) fn rest(mut self) -> Judgement<'a> {
        for error in std::mem::take(&mut self.errors) {
            self.slip(
                &error.member.unwrap_or_default(),
                ViolationKind::Schema,
                error.detail,
            );
        }
        let task = self.result.task;
        self.order();
        self.rules();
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
                self.meets(condition) != Some(false)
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
        self.result
    }
}
