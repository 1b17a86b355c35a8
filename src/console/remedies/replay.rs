//! Judges a stored case again, under today's contracts or changed ones.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::contract::{Contract, SecondLook};
use crate::evidence::IndexCache;
use crate::evidence::Rule;
use crate::gate::{Policy, Replay, is_stopped};
use crate::ledger::StoredCase;
use crate::wire::{Answer, CITE, Call, Message};

/// A stop's fault, as it is stored. Its rule may be one that is gone.
#[derive(Clone, Deserialize)]
pub struct Fault {
    pub field: String,
    pub path: String,
    pub kind: Kind,
    pub rule: Value,
    /// Where the words stand that speak against the call.
    message: Option<usize>,
    #[serde(default)]
    start: usize,
    #[serde(default)]
    end: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[serde(alias = "missing", alias = "undecided", alias = "miscopied")]
    NoEvidence,
    Unconfirmed,
    Objection,
    /// No change to a field's evidence ends it.
    #[serde(other)]
    Other,
}

impl Fault {
    pub fn list(faults: &Value) -> Vec<Self> {
        Vec::deserialize(faults).unwrap_or_default()
    }

    pub fn is(&self, rule: Rule) -> bool {
        Rule::deserialize(&self.rule).is_ok_and(|own| own == rule)
    }

    /// A second look's objection has a quote. The rule against repeats has none.
    pub fn is_repeat(&self) -> bool {
        self.kind == Kind::Objection && self.message.is_none()
    }
}

/// Today's policy for a replay, with `changed` in the place of its task's contract.
pub fn policy(today: &Policy, changed: Option<&Contract>) -> Policy {
    let contracts = today.contracts.values().chain(changed).cloned();
    let mut policy = Policy::new(contracts.collect());
    policy.infer = today.infer;
    policy.second_look = today.second_look.or(Some(SecondLook::Actions));
    policy
}

pub struct Case {
    now: jiff::Timestamp,
    messages: Vec<Message>,
    tools: String,
    pub call: Call,
    /// What its second look said against it, if it said anything.
    look: Answer,
}

impl Case {
    pub fn read(stored: &StoredCase) -> Option<Self> {
        let (now, messages, tools, call) = stored.parts()?;
        Some(Self {
            look: look_again(&Fault::list(&stored.faults.0), &messages),
            now,
            messages,
            tools,
            call,
        })
    }

    /// The faults that would stop it, with declared names only. None if it cannot be judged.
    pub fn faults(&self, policy: &Policy, indexer: &IndexCache) -> Option<Vec<Fault>> {
        let (plan, now) = (policy.plan(&self.tools).ok()?, self.now);
        let replay = Replay {
            app_context: None,
            policy,
            indexer,
            now,
        };
        let verdict = replay.verdict(&self.messages, &self.tools, self.call.clone(), &self.look);
        let verdict = verdict.ok()?;
        let verdict = verdict.redacted(&plan, false).unwrap_or(verdict);
        let stop = verdict.stops.first();
        let stop = stop.filter(|_| is_stopped(&verdict, &self.call));
        Some(stop.map_or(Vec::new(), |stop| Fault::list(&json!(stop.faults))))
    }
}

/// No model is asked in a replay. A stop that a second look made would then seem to be gone under any
/// contract, so the look is taken to say again what it said.
fn look_again(faults: &[Fault], messages: &[Message]) -> Answer {
    let guessed = faults.iter().filter(|fault| fault.is(Rule::Guessed));
    let values = guessed.map(|fault| json!({"field": fault.path, "how": "guessed"}));
    let mut objections = faults.iter().filter(|fault| fault.kind == Kind::Objection);
    let objection = objections.find_map(|fault| {
        let quote = messages
            .get(fault.message?)?
            .text
            .get(fault.start..fault.end)?;
        Some(json!({"kind": fault.rule, "field": fault.path, "quotes": [quote]}))
    });
    let arguments = json!({"values": Value::from_iter(values), "objection": objection});
    let call = Call {
        name: CITE.into(),
        arguments: arguments.to_string(),
        ..Call::default()
    };
    Answer {
        calls: vec![call],
        ..Answer::default()
    }
}
