//! Finds the sets of changes that would end one stop.

use indexmap::IndexMap;

use super::replay::{self, Case, Fault, Kind};
use crate::contract::infer::Effect;
use crate::contract::remedy::{self, Change};
use crate::contract::{Contract, path};
use crate::evidence::IndexCache;
use crate::evidence::Rule;
use crate::gate::Policy;
use crate::wire::ToolName;

/// Ending one fault may show the next, or call for a stronger change.
const MAX_ROUNDS: usize = 8;

pub struct Search<'a> {
    pub task: &'a str,
    pub today: &'a Policy,
    /// Without the stop's own case, no change can be tried.
    pub case: Option<&'a Case>,
    pub indexes: &'a IndexCache,
}

pub struct Remedy {
    pub changes: Vec<Change>,
    pub contract: Contract,
    pub ends_the_stop: Option<bool>,
}

impl Search<'_> {
    pub fn written(&self) -> Option<&Contract> {
        self.today.contract_of(&ToolName::new(self.task, None))
    }

    /// The mildest first. Each mends all the faults that it can, in one file.
    pub fn remedies(&self, faults: &[Fault], effect: Option<Effect>) -> Vec<Remedy> {
        let mut found: Vec<_> = [false, true]
            .into_iter()
            .filter_map(|is_blunt| self.mend(faults, is_blunt))
            .collect();
        found.dedup_by(|a, b| a.changes == b.changes);
        // A name with no known verb is only taken for an action.
        let is_unmarked = effect == Some(Effect::Action)
            && Effect::of_name(self.task).is_none()
            && self
                .written()
                .is_none_or(|it| it.effect.is_none() && it.task == self.task);
        let as_look_up = is_unmarked.then(|| self.tried(vec![Change::LookUp]));
        let as_look_up = as_look_up.flatten().map(|(remedy, _)| remedy);
        found.extend(as_look_up.filter(|remedy| remedy.ends_the_stop == Some(true)));
        found
    }

    /// The changes that bear on a fault, the mildest first.
    pub fn changes_for(&self, fault: &Fault) -> Vec<Change> {
        match fault.kind {
            Kind::NoEvidence if !matches!(&*fault.field, "" | "*") => {
                // Where the contract does not name the field, only its faulty part need go ahead.
                let written = self.written();
                let part = path::without_indexes(fault.path.trim_end_matches(".*"));
                let is_named = written.is_some_and(|it| it.field_index(&fault.field).is_some());
                let is_whole = is_named || !part.contains('.');
                let field = if is_whole { &fault.field } else { &part };
                remedy::changes_for(written, field, fault.is(Rule::WrongSource))
            }
            Kind::Unconfirmed => vec![Change::NoConfirmation],
            Kind::Objection if !fault.is_repeat() => vec![Change::NoLookAtPicks],
            _ => Vec::new(),
        }
    }

    /// Goes on to a field's next change for as long as its fault remains. `is_blunt` begins with
    /// the last.
    fn mend(&self, faults: &[Fault], is_blunt: bool) -> Option<Remedy> {
        // By the last change that bears on a fault: those still to be tried, this one first.
        let mut chosen = IndexMap::<String, Vec<Change>>::new();
        let (mut faults, mut best) = (faults.to_vec(), None);
        for _ in 0..MAX_ROUNDS {
            let mut open = IndexMap::new();
            for mut changes in faults.iter().map(|fault| self.changes_for(fault)) {
                if let Some(last) = changes.last() {
                    let subject = last.summary();
                    changes.drain(..if is_blunt { changes.len() - 1 } else { 0 });
                    open.insert(subject, changes);
                }
            }
            let before = chosen.clone();
            for (subject, changes) in open {
                let left = chosen.entry(subject);
                left.and_modify(|left| drop(left.drain(..left.len().min(1))))
                    .or_insert(changes);
            }
            if chosen == before {
                break;
            }
            let changes = chosen.values().filter_map(|left| left.first().cloned());
            let (remedy, left) = self.tried(changes.collect())?;
            (best, faults) = (Some(remedy), left);
        }
        best
    }

    /// The remedy, and the faults that it leaves.
    fn tried(&self, changes: Vec<Change>) -> Option<(Remedy, Vec<Fault>)> {
        let contract = remedy::changed(self.task, self.written(), &changes)?;
        let policy = replay::policy(self.today, Some(&contract));
        let left = self.case.and_then(|it| it.faults(&policy, self.indexes));
        let remedy = Remedy {
            changes,
            contract,
            ends_the_stop: left.as_ref().map(Vec::is_empty),
        };
        Some((remedy, left.unwrap_or_default()))
    }
}
