//! The verdict alone: [`Gate`] judges calls that the application already has, with no server.

mod case;
mod verdict;

use std::fmt;
use std::path::Path;

use quick_cache::sync::Cache;
use serde::Serialize;
use serde_json::Value;

pub use case::Case;
pub use verdict::{Fault, ToolCall, Verdict};

use crate::contract::{Contract, LoadError, Mode};
use crate::evidence::IndexCache;
use crate::files::{load_contracts, load_messages};
use crate::gate::{
    self, Checked, Digest, KnownQuestion, Options, Policy, Proposal, Recalled, Turn, TurnContext,
};
use crate::wire::responses::NoStore;
use crate::wire::{ApiError, GeneratedId, Message, Subject};

const KNOWN_QUESTIONS: usize = 4096;

/// Judges a model's tool calls against the conversation, as the proxy would.
///
/// It holds no conversation and opens no connection. Keep one and share it, because it caches the
/// tools and messages that it has read.
///
/// ```
/// use clarigate::{Gate, Outcome};
/// use serde_json::json;
///
/// let tools = json!([{"name": "cancel_order", "parameters": {
///     "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}}]);
/// let messages = json!([
///     {"role": "user", "content": "Cancel my order."},
///     {"role": "assistant", "tool_calls": [{"id": "1", "function": {
///         "name": "cancel_order", "arguments": {"order_id": "A-1182"}}}]},
/// ]);
/// let verdict = Gate::default().check(&messages, &tools, None)?;
/// assert_eq!((verdict.outcome, verdict.allowed), (Outcome::Ask, false));
/// # Ok::<(), clarigate::CheckError>(())
/// ```
pub struct Gate {
    pub(crate) policy: Policy,
    indexes: IndexCache,
    /// What a model's own wording asked for, which the proxy keeps in its ledger.
    questions: Cache<Digest, KnownQuestion>,
}

/// The messages, the tools or the context cannot be read, or there is no call to check.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct CheckError {
    /// The check route's code for the same fault, such as `no_tool_call`.
    pub code: &'static str,
    /// Names the cause.
    pub message: String,
}

impl From<ApiError> for CheckError {
    fn from(ApiError { code, message, .. }: ApiError) -> Self {
        Self { code, message }
    }
}

impl Default for Gate {
    fn default() -> Self {
        Self::new([])
    }
}

impl fmt::Debug for Gate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut gate = f.debug_struct("Gate");
        gate.field("contracts", &self.policy.contracts.keys())
            .finish_non_exhaustive()
    }
}

impl Gate {
    /// Tools that have none of these contracts get an inferred one.
    pub fn new(contracts: impl IntoIterator<Item = Contract>) -> Self {
        Self {
            policy: Policy::new(Vec::from_iter(contracts)),
            indexes: IndexCache::default(),
            questions: Cache::new(KNOWN_QUESTIONS),
        }
    }

    /// With the contract in a file, or every one in and below a folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        load_contracts(path.as_ref()).map(Self::new)
    }

    /// Rewords the gate's own sentences, as the config's `messages` file does.
    pub fn wording(mut self, path: impl AsRef<Path>) -> Result<Self, LoadError> {
        self.policy.catalogue = load_messages(path.as_ref())?;
        Ok(self)
    }

    /// The rules' verdict on the calls of the last message. `context` is a JSON object that the
    /// application vouches for.
    pub fn check(
        &self,
        messages: impl Serialize,
        tools: impl Serialize,
        context: Option<&Value>,
    ) -> Result<Verdict, CheckError> {
        self.check_case(&Case::new(messages, tools)?.context(context)?)
    }

    /// Like [`check`](Self::check), for a case that may have its own time or a second look.
    pub fn check_case(&self, case: &Case) -> Result<Verdict, CheckError> {
        let id = GeneratedId::default();
        let exchange = case.api.open(case.request.as_bytes(), &NoStore, id)?;
        let request = exchange.request();
        let proposal = Proposal::new(exchange.history()?, request)?;
        let plan = self.policy.plan(&request.tools)?;
        let recalled = self.recall(&proposal.history);
        let options = Options {
            now: case.now,
            indexer: &self.indexes,
            mode: Some(Mode::Enforce),
            on_gap: None,
            app_context: case.context.as_ref(),
            is_subagent: false,
        };
        let history = &proposal.history;
        let context = TurnContext::new(&self.policy, &plan, request, history, &recalled, options);
        let mut turn = Turn::checking(&context, &proposal.tries, case.model.is_some());
        let (mut answer, mut look_requests) = (proposal.reply, Vec::new());
        let mut verdict = loop {
            match turn.check(&answer) {
                Checked::Done(verdict) => break verdict,
                Checked::SecondLook(consultation) => {
                    let request = exchange.body();
                    look_requests = case.look_requests(&consultation, Subject { request, history });
                    answer = case.look_answer(&consultation);
                }
            }
        };
        if case.look_reply.is_some() {
            look_requests.clear();
            self.remember(&verdict);
        } else {
            verdict.second_look = None;
        }
        Ok(Verdict::new(&verdict, None, look_requests))
    }

    fn recall(&self, history: &[Message]) -> Recalled {
        let mut recalled = Recalled::default();
        if !self.questions.is_empty() {
            let asked = gate::fingerprints(history);
            recalled.questions = Vec::from_iter(asked.iter().filter_map(|q| self.questions.get(q)));
        }
        recalled
    }

    fn remember(&self, verdict: &gate::Verdict) {
        if let (Some(question), Some(task)) = (&verdict.question, &verdict.task) {
            let known = KnownQuestion {
                fingerprint: question.fingerprint,
                task: task.clone(),
                field: question.field.clone(),
                kind: question.kind,
            };
            self.questions.insert(question.fingerprint, known);
        }
    }
}
