//! Runs drafts over the logs. Each runs by itself, so that its figures are its own.

use std::borrow::Cow;

use super::draft::Draft;
use super::logs::Logs;
use crate::cli::logs::Case;
use crate::evidence::IndexCache;
use crate::gate::{Policy, Replay, Verdict, ViolationKind, forget_held, tells_of_held_call};
use crate::wire::{Answer, Call};

const MAX_EXAMPLES: usize = 3;

#[derive(Default)]
pub struct Tally {
    /// The logged calls of its task.
    pub calls: usize,
    pub stopped: usize,
    /// Of those, the ones that the log marks as good.
    pub good_stopped: usize,
    pub examples: Vec<String>,
    /// Calls that came before the look-up of a record.
    pub too_early: usize,
    /// Calls that it could not be evaluated for, and the first cause.
    pub broken: usize,
    pub cause: Option<String>,
    /// The same, where it reads a context and the case has none.
    pub without_context: usize,
}

impl Tally {
    /// The cause, if it could be evaluated for no call at all.
    pub fn never_ran(&self) -> Option<&str> {
        self.cause
            .as_deref()
            .filter(|_| self.broken + self.too_early + self.without_context == self.calls)
    }

    fn add(&mut self, draft: &Draft, case: &Case, verdict: &Verdict) {
        self.calls += 1;
        let faults = || verdict.stops.iter().flat_map(|stop| &stop.faults);
        if faults().any(|fault| fault.contract_rule.is_some()) {
            self.stopped += 1;
            self.good_stopped += usize::from(case.is_good());
            let id = format!("{:.80}", case.id.get().trim_matches('"'));
            if self.examples.len() < MAX_EXAMPLES && !self.examples.contains(&id) {
                self.examples.push(id);
            }
        } else if faults().any(|fault| fault.kind == ViolationKind::OutOfOrder) {
            self.too_early += 1;
        } else if let Some(fault) = faults().find(|fault| fault.kind == ViolationKind::Expression) {
            if case.context.is_none() && draft.rule.reads_context() {
                self.without_context += 1;
            } else {
                self.broken += 1;
                self.cause.get_or_insert_with(|| fault.detail.clone());
            }
        }
    }
}

/// One tally for each draft.
pub fn run(drafts: &[Draft], logs: &Logs) -> Result<Vec<Tally>, String> {
    let alone = |draft: &Draft| {
        let mut contract = draft.contract.clone();
        contract.extends_inferred = false;
        let mut policy = Policy::new(vec![contract]);
        policy.infer = false;
        (policy, Tally::default())
    };
    let (mut runs, indexes) = (
        Vec::from_iter(drafts.iter().map(alone)),
        IndexCache::default(),
    );
    let mut replay = |case: &Case, (at, call): &(usize, Call)| {
        let mut history = Cow::from(&case.messages[..*at]);
        if history.iter().any(tells_of_held_call) {
            forget_held(history.to_mut());
        }
        let own = drafts.iter().zip(&mut runs);
        for (draft, (policy, tally)) in own.filter(|(draft, _)| draft.rule.task == call.name) {
            let replay = Replay {
                policy,
                indexer: &indexes,
                now: case.now,
                app_context: case.context.as_ref(),
            };
            match replay.verdict(&history, &case.tools, call.clone(), &Answer::default()) {
                Ok(verdict) => tally.add(draft, case, &verdict),
                Err(error) => {
                    (tally.calls, tally.broken) = (tally.calls + 1, tally.broken + 1);
                    tally.cause.get_or_insert(error.message);
                }
            }
        }
    };
    if !drafts.is_empty() {
        logs.each_case(|case| case.calls.iter().for_each(|call| replay(case, call)))?;
    }
    Ok(runs.into_iter().map(|(_, tally)| tally).collect())
}
