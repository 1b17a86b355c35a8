//! What one turn adds to its tasks' counters.
//!
//! Counters are stored by name. To add one, give [`Counts`] a field and count it in [`of`].
//! The counter of a contract or of one of its rules has a prefix before that one's name.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::contract::infer::Effect;
use crate::gate::{JudgedCall, Mode, Outcome, Stop, Verdict, ViolationKind};
use crate::ledger::text::stored_name;

/// The calls that a written contract matched.
pub const CONTRACT: &str = "contract:";
/// The stops that a contract's rule made, and those of them that it denied.
pub const RULE_STOPS: &str = "stops:";
pub const RULE_DENIALS: &str = "denied:";

/// Calls of tasks, of which one turn may have several.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub delivered: u64,
    /// Judged in observe mode, and found sound.
    pub observed: u64,
    /// Held, or would have been.
    pub stops: u64,
    /// The stops that a rule refused outright.
    pub denied: u64,
    /// The calls of each turn's last try, and those of them that got or would get a second look.
    pub judged: u64,
    pub looks: u64,
    /// Stops that a second look would decide, where none was taken.
    pub awaiting_look: u64,
    /// Calls that went ahead though the gate could not judge them, such as code.
    pub unjudged: u64,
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

/// The name of the contract's rule that the call breaks. The first one that fails decides.
pub fn rule_of(stop: &Stop) -> Option<String> {
    let mut faults = stop.faults.iter();
    faults.find_map(|fault| fault.contract_rule.clone().map(stored_name))
}

pub fn is_denied(stop: &Stop) -> bool {
    (stop.faults.iter()).any(|fault| fault.kind == ViolationKind::Denied)
}

pub fn contract_counter(contract: &str) -> String {
    CONTRACT.to_owned() + &stored_name(contract.to_owned())
}

pub fn of(verdict: &Verdict, turn: Mode) -> Vec<Line<Cow<'static, str>>> {
    let mut lines = BTreeMap::<_, BTreeMap<_, u64>>::new();
    let mut count = |task, effect: Effect, name: Cow<'static, str>| {
        let line = lines.entry((task, Cow::from(effect.as_str()))).or_default();
        *line.entry(name).or_default() += 1;
    };
    for call in &verdict.judged {
        let task = call.task.as_str();
        count(task, call.effect, "judged".into());
        if let Some(contract) = &call.contract {
            count(task, call.effect, contract_counter(contract).into());
        }
        if call.look {
            count(task, call.effect, "looks".into());
        }
        match mode_of(call.mode, turn) {
            _ if !went_ahead(call, verdict, turn) => {}
            Mode::Enforce => count(task, call.effect, "delivered".into()),
            Mode::Observe => count(task, call.effect, "observed".into()),
        }
    }
    for stop in &verdict.stops {
        count(task_of(stop), stop.effect, "stops".into());
        if stop.look && verdict.second_look.is_none() {
            count(task_of(stop), stop.effect, "awaiting_look".into());
        }
        let Some(rule) = rule_of(stop) else { continue };
        count(
            task_of(stop),
            stop.effect,
            format!("{RULE_STOPS}{rule}").into(),
        );
        if is_denied(stop) {
            count(task_of(stop), stop.effect, "denied".into());
            count(
                task_of(stop),
                stop.effect,
                format!("{RULE_DENIALS}{rule}").into(),
            );
        }
    }
    for call in &verdict.unjudged {
        count(&call.tool, Effect::Action, "unjudged".into());
    }
    let line = |((task, effect), names): ((&str, _), _)| (stored_name(task.into()), effect, names);
    lines.into_iter().map(line).collect()
}
