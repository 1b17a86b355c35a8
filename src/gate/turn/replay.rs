//! Judges a recorded call, where the model cannot be asked to try again.

use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::evidence::Indexer;
use crate::gate::{Options, Plan, Policy, Recalled, Step, Turn, TurnContext, Verdict};
use crate::wire::{Answer, ApiError, CLARIFY, Call, Message, Request};

static NOTHING: Recalled = Recalled {
    questions: Vec::new(),
    escalations: Vec::new(),
};

#[derive(Clone, Copy)]
pub struct Replay<'a> {
    pub policy: &'a Policy,
    pub indexer: &'a dyn Indexer,
    pub now: Timestamp,
    pub app_context: Option<&'a Map<String, Value>>,
}

impl<'a> Replay<'a> {
    /// Every task is judged as if it were enforced.
    pub fn context(self, plan: &'a Plan, messages: &'a [Message]) -> TurnContext<'a> {
        let options = Options {
            now: self.now,
            indexer: self.indexer,
            mode: None,
            on_gap: None,
            app_context: self.app_context,
            is_subagent: false,
        };
        TurnContext::new(
            self.policy,
            plan,
            &Request::default(),
            messages,
            &NOTHING,
            options,
        )
    }

    /// With no model. `look` stands for the answer to a second look, if the policy takes one.
    pub fn verdict(
        self,
        messages: &[Message],
        tools: &str,
        call: Call,
        look: &Answer,
    ) -> Result<Verdict, ApiError> {
        let plan = self.policy.plan(tools)?;
        let answer = Answer {
            calls: vec![call],
            ..Answer::default()
        };
        let context = self.context(&plan, messages);
        let mut turn = Turn::replaying(&context);
        Ok(*match turn.take(&answer) {
            Step::Done(verdict) => verdict,
            Step::SecondLook(_) | Step::Call(_) => turn.settle(look),
        })
    }
}

/// Whether a replayed call would have been held. A call of `clarify` is a question already.
pub fn is_stopped(verdict: &Verdict, call: &Call) -> bool {
    verdict.message.is_some() && call.name != CLARIFY
}
