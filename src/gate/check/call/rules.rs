//! Checks what must have come before a call, and each `[[rule]]` of its contract.

use wildmatch::WildMatch;

use super::CallCheck;
use crate::contract::{Blocker, OnFail, Rule, path};
use crate::gate::check::Gap;
use crate::gate::check::approval::{self, Unapproved};
use crate::gate::check::conditions::Unmet;
use crate::gate::{Cause, Violation, ViolationKind};

impl<'a> CallCheck<'a, '_> {
    /// `after`, and the records that are wanted before any rule is read.
    pub(super) fn order(&mut self) {
        let contract = &self.result.task.contract;
        let mut tools = contract.after.iter();
        if let Some(tool) = tools.find(|tool| !self.conditions.has_run(&WildMatch::new(tool))) {
            self.call_first(tool);
        }
        for record in &contract.records {
            // A rule may be settled without its record, but a missing value may well be in it.
            let is_wanted = !self.result.gaps.is_empty() || !contract.reads_record(&record.name);
            match is_wanted.then(|| self.conditions.record(record)) {
                Some(Err(unmet @ Unmet::Lookup(_))) => self.unmet(unmet),
                Some(Err(unmet)) if self.result.gaps.is_empty() => self.unmet(unmet),
                _ => {}
            }
        }
    }

    pub(super) fn call_first(&mut self, tool: &str) {
        let task = self.result.task.name();
        let detail = format!(
            "call {tool} first, for what this call is about, and {task} only once that has succeeded"
        );
        self.slip("", ViolationKind::OutOfOrder, detail);
        // The look-up may well fill them.
        (self.result.gaps.iter_mut()).for_each(|gap| gap.retry_first = true);
    }

    /// The first rule that fails decides. Nobody is asked for a value, or for an approval, where a
    /// rule would refuse the call anyway.
    pub(super) fn rules(&mut self) {
        let is_owners = |gap: &Gap| !gap.field.is_requesters() && gap.guess.is_some();
        let is_sound = self.result.slips.is_empty() && self.result.gaps.iter().all(is_owners);
        let rules = &self.result.task.contract.rules;
        for rule in rules.iter().filter(|rule| rule.on_fail != OnFail::Escalate) {
            let holds = match rule.on_fail {
                _ if is_sound => self.keeps(&rule.check),
                OnFail::Deny if self.is_settled(rule) => self.conditions.keeps(&rule.check).ok(),
                _ => None,
            };
            if holds == Some(false) {
                return self.fail(rule);
            }
        }
        if self.result.faults().next().is_none() {
            self.approvals();
        }
    }

    /// One approval covers every rule that the call breaks.
    fn approvals(&mut self) {
        let (context, task) = (self.judge.context, self.result.task);
        let rules = task
            .contract
            .rules
            .iter()
            .filter(|rule| rule.on_fail == OnFail::Escalate);
        let broken: Vec<_> = rules
            .filter(|rule| self.keeps(&rule.check) == Some(false))
            .collect();
        let Some(first) = broken.first().filter(|_| self.result.slips.is_empty()) else {
            return;
        };
        if let Some((approval, true)) = approval::answer(context, task, self.arguments) {
            return self.result.answers_used.push(approval);
        }
        let says = broken
            .iter()
            .filter_map(|rule| rule.say.get(context.wording().language));
        let detail = format!("the rule `{}` wants this call approved", first.name);
        self.result.unapproved = Some(Unapproved {
            fault: self.breach(first, ViolationKind::Unapproved, detail),
            reasons: says.map(str::to_owned).collect(),
            arguments: self.exact.clone(),
        });
    }

    /// None of the arguments that the rule reads is at fault.
    fn is_settled(&self, rule: &Rule) -> bool {
        let read = self.result.task.contract.arguments_of(&rule.check);
        let touches = |field: &str| {
            let is_read = |own: &&str| {
                own.is_empty() || path::is_within(own, field) || path::is_within(field, own)
            };
            read.iter().any(is_read)
        };
        let is_named = |fault: &Violation| self.result.task.is_declared || fault.field.is_empty();
        let mut faults = self.result.faults().filter(|fault| !fault.field.is_empty());
        read.is_empty() || faults.all(|fault| is_named(fault) && !touches(&fault.field))
    }

    fn breach(&self, rule: &Rule, kind: ViolationKind, detail: String) -> Violation {
        Violation {
            rule: Cause::ContractRule,
            contract_rule: Some(rule.name.clone()),
            ..self.violation(&rule.field, kind, detail)
        }
    }

    fn fail(&mut self, rule: &'a Rule) {
        let (task, wording) = (self.result.task, self.judge.context.wording());
        let (name, say) = (task.name(), rule.say.get(wording.language));
        let why = say.map_or_else(
            || format!("`{}`", rule.check.source),
            |say| format!("{say:?}"),
        );
        match (rule.on_fail, task.contract.blocker_of(&rule.field)) {
            (OnFail::Ask, Some(blocker)) => self.ask(rule, blocker),
            (OnFail::Deny, _) => {
                let fault = self.breach(
                    rule,
                    ViolationKind::Denied,
                    format!("a rule does not allow this call of {name}: {why}"),
                );
                let words = say.map_or_else(|| wording.say("denied", &[]), str::to_owned);
                self.result.denial = Some((fault, words));
            }
            _ => {
                let fault = self.breach(
                    rule,
                    ViolationKind::Rule,
                    format!("this call of {name} breaks a rule: {why}"),
                );
                self.result.gaps.clear();
                self.result.slips.push(fault);
            }
        }
    }

    fn ask(&mut self, rule: &'a Rule, blocker: &'a Blocker) {
        let (task, wording) = (self.result.task, self.judge.context.wording());
        let at = task.contract.field_index(&rule.field).unwrap_or_default();
        let plain = || {
            let (field, rule) = (wording.label(task, at, ""), wording.say("invalid", &[]));
            wording.say("refusal_of_text", &[("field", &field), ("rule", &rule)])
        };
        let detail = format!(
            "{} breaks the contract's rule `{}`",
            rule.field, rule.check.source
        );
        // The value is the person's to change, whoever must approve it afterwards.
        let own = &task.contract.fields[at];
        let field = own.otherwise.as_deref().filter(|_| !own.is_requesters());
        self.result.gaps = vec![Gap {
            violation: self.breach(rule, ViolationKind::Constraint, detail),
            reason: Some(
                rule.say
                    .get(wording.language)
                    .map_or_else(plain, str::to_owned),
            ),
            field: field.unwrap_or(self.field(at)),
            ..Gap::missing(task, blocker)
        }];
    }
}
