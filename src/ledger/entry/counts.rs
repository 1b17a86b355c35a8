//! What one turn adds to its tasks' counters.
//!
//! Counters are stored by name. To add one, give [`Counts`] a field and count it in [`of`].

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::contract::infer::Effect;
use crate::gate::{JudgedCall, Mode, Outcome, Stop, Verdict};
use crate::ledger::text::stored_name;

/// Calls of tasks, of which one turn may have several.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub delivered: u64,
    /// Judged in observe mode, and found sound.
    pub observed: u64,
    /// Held, or would have been.
    pub stops: u64,
    /// The calls of each turn's last try, and those of them that got or would get a second look.
    pub judged: u64,
    pub looks: u64,
    /// Stops that a second look would decide, where none was taken.
    pub awaiting_look: u64,
}

/// A task, an effect, and their counters by name.
pub type Line<Name> = (String, Name, BTreeMap<Name, u64>);

/// `turn` is the turn's mode: if that is observe, so is each call's, whatever its contract says.
pub fn mode_of(own: Mode, turn: Mode) -> Mode {
    if turn == Mode::Observe { turn } else { own }
}

/// Whether the call was found sound, and reached the client.
pub fn went_ahead(call: &JudgedCall, verdict: &Verdict, turn: Mode) -> bool {
    !call.is_stopped && (turn == Mode::Observe || verdict.outcome == Outcome::Deliver)
}

/// The name under which the `look` column says what became of a call's second look.
pub fn look_name(is_wanted: bool, verdict: &Verdict) -> &'static str {
    match (is_wanted, &verdict.second_look) {
        (false, _) => "none",
        (true, Some(_)) => "taken",
        (true, None) => "awaited",
    }
}

/// Empty for a call of an undeclared tool.
pub fn task_of(stop: &Stop) -> &str {
    stop.faults.first().map_or("", |fault| &fault.task)
}

pub fn of(verdict: &Verdict, turn: Mode) -> Vec<Line<&'static str>> {
    let mut lines = BTreeMap::<_, BTreeMap<_, u64>>::new();
    let mut count = |task, effect: Effect, name| {
        let line = lines.entry((task, effect.as_str())).or_default();
        *line.entry(name).or_default() += 1;
    };
    for call in &verdict.judged {
        let task = call.task.as_str();
        count(task, call.effect, "judged");
        if call.look {
            count(task, call.effect, "looks");
        }
        match mode_of(call.mode, turn) {
            _ if !went_ahead(call, verdict, turn) => {}
            Mode::Enforce => count(task, call.effect, "delivered"),
            Mode::Observe => count(task, call.effect, "observed"),
        }
    }
    for stop in &verdict.stops {
        count(task_of(stop), stop.effect, "stops");
        if stop.look && verdict.second_look.is_none() {
            count(task_of(stop), stop.effect, "awaiting_look");
        }
    }
    let line = |((task, effect), names): ((&str, _), _)| (stored_name(task.into()), effect, names);
    lines.into_iter().map(line).collect()
}
