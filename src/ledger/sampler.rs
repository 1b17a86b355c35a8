//! Picks the delivered actions that are kept for review.

use quick_cache::sync::Cache;

use super::Ledger;
use super::entry::counts::went_ahead;
use super::ids::hash;
use super::time::{HOUR, now};
use crate::contract::infer::Effect;
use crate::gate::{JudgedCall, Mode, Verdict};

/// So many of a task's calls are kept in each hour, and the `n`th after them with this chance in
/// `n`. A quiet task gets enough to review, and a million calls leave about 240.
const KEPT_IN_FULL: u64 = 20;
const MAX_TASKS: usize = 4096;

/// By a hash of the key and the task: the hour, and the calls seen in it.
pub struct Sampler(Cache<i64, (i64, u64)>);

impl Default for Sampler {
    fn default() -> Self {
        Self(Cache::new(MAX_TASKS))
    }
}

impl Sampler {
    fn picks(&self, task: i64, hour: i64) -> bool {
        let earlier = self.0.get(&task).filter(|(at, _)| *at == hour);
        let seen = earlier.map_or(0, |(_, seen)| seen) + 1;
        self.0.insert(task, (hour, seen));
        fastrand::u64(..seen) < KEPT_IN_FULL
    }
}

impl Ledger {
    /// Without their text, nobody could review them.
    pub fn samples_actions(&self) -> bool {
        self.settings().sample_actions || self.settings().store_text
    }

    /// The places in the reply of the calls to keep.
    pub fn sample_actions(&self, key: &str, verdict: &Verdict, mode: Mode) -> Vec<usize> {
        let is_picked = |call: &&JudgedCall| {
            self.samples_actions()
                && call.effect == Effect::Action
                && went_ahead(call, verdict, mode)
                && (self.shared.sampler).picks(hash([key, &call.task]), now() / HOUR)
        };
        let picked = verdict.judged.iter().filter(is_picked);
        picked.map(|call| call.call).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quiet_task_is_kept_whole_and_a_busy_one_in_part() {
        fastrand::seed(1);
        let sampler = Sampler::default();
        let kept = |task, hour, calls| (0..calls).filter(|_| sampler.picks(task, hour)).count();
        assert!((120..220).contains(&kept(1, 0, 30_000)));
        assert_eq!([kept(2, 0, 20), kept(1, 1, 20)], [20, 20]);
    }
}
