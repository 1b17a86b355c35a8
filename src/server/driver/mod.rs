//! Serves one request of a governed API: makes the upstream calls and writes the reply.
//!
//! There are two paths. [`enforce`] holds the model's calls and does what the gate says. [`relay`]
//! copies the provider's bytes, for a request with no task and in `observe` mode. A third,
//! [`check`], judges a reply that the client brings.

mod additions;
mod check;
mod claim;
mod conclude;
mod enforce;
mod memory;
mod read;
mod relay;
mod upstream_call;

use std::sync::Arc;

use bytes::Bytes;
use http::{Method, StatusCode};
use jiff::Timestamp;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::blocking::{LARGE, run_blocking_if_large};
use super::indexes::RequestIndexer;
use super::live_config::LiveConfig;
use super::pass_through;
use super::request_context::RequestContext;
use super::responder::Responder;
use super::route::Cost;
use super::stored_responses::KeyResponses;
use crate::gate::{self, Mode, Options, Plan, Recalled, TurnContext};
use crate::provider::{self, Caller};
use crate::wire::{Api, ApiError, Exchange, Message, Role, other_models};

const SESSION_HEADER: &str = "x-clarigate-session";
/// Judging what has been read before takes about this many times as long as parsing it.
const JUDGING_WEIGHT: usize = 2;
/// The same for a reply, each of whose values is sought in the history.
const REPLY_WEIGHT: usize = 32;

struct Driver<'a> {
    client: &'a mut Responder,
    live: &'a LiveConfig,
    plan: &'a Plan,
    /// For the tools that the conversation began with, if it has others too.
    first_plan: Option<&'a Plan>,
    /// The key's or the gateway's, for tasks whose contract sets none.
    default_mode: Mode,
    api: Api,
    caller: &'a Caller,
    body: &'a Bytes,
    store: &'a KeyResponses<'a>,
    indexer: &'a RequestIndexer<'a>,
    exchange: Box<dyn Exchange + 'a>,
    /// The models that the request lets the provider call beside its own.
    other_models: Vec<String>,
    now: Timestamp,
    app_context: &'a Map<String, Value>,
    /// Written, but not sent until there is something to see: till then a provider may fall back.
    unsent: Vec<u8>,
    /// The body's bytes, and those of the stored responses that it refers to.
    size: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Job {
    /// Get the model's reply, and judge it.
    Reply(Api),
    /// Judge the reply that the request ends in.
    Check,
}

/// An error means that nothing has been written to the client.
pub async fn drive(
    client: &mut Responder,
    job: Job,
    mut caller: Caller,
    body: Bytes,
) -> Result<(), ApiError> {
    let api = match job {
        Job::Reply(api) => api,
        Job::Check => run_blocking_if_large(body.len(), || {
            Api::of_checked(str::from_utf8(&body).unwrap_or_default())
        }),
    };
    let (live, now) = (Arc::clone(&client.context.live), Timestamp::now());
    let gateway = Arc::clone(&client.context.gateway);
    let scope = client.context.identity.scope().to_owned();
    let app_context = client.context.identity.context(&caller.headers)?;
    let shared = live
        .access
        .valkey()
        .zip(live.config.access.share_responses_for);
    let store = KeyResponses::new(&gateway.responses, &scope, shared);
    if api == Api::Responses {
        store
            .fetch(|| crate::wire::responses::references(&body))
            .await;
    }
    let exchange = run_blocking_if_large(body.len(), || {
        api.open(&body, &store, provider::generated_id())
    });
    let exchange = match exchange {
        Err(error) if job != Job::Check && may_pass_unread(&client.context, &error) => {
            let passing = pass_through::serve(
                client,
                Method::POST,
                api.path(),
                Cost::Tokens,
                &caller,
                body.clone(),
            );
            return Box::pin(passing).await;
        }
        exchange => exchange?,
    };
    let (request, context) = (exchange.request(), &mut client.context);
    context.model = request.model.clone();
    context.stream = request.stream && job != Job::Check;
    let other_models = match context.minds_models() {
        true => run_blocking_if_large(body.len(), || other_models(&body, Some(&request.tools))),
        false => Vec::new(),
    };
    // A check that can call no model spends nothing.
    if job != Job::Check || check::may_look(&live, &request.model, &caller) {
        client
            .check_key(Some(&request.model), &other_models)
            .await?;
    }
    if live.providers.is_weighted(&request.model) {
        caller.conversation =
            run_blocking_if_large(body.len(), || conversation_id(&scope, &caller, &*exchange));
    }
    let context = &mut client.context;
    let plan = live.policy.plan_with(&request.tools, |compile| {
        // Even a short schema can take long to compile.
        run_blocking_if_large(usize::MAX, compile)
            .inspect(|plan| gateway.telemetry.count_unchecked_parts(&plan.unchecked))
    });
    let plan = match plan {
        Err(_) if context.mode == Mode::Observe => Arc::default(),
        plan => plan?,
    };
    for task in plan
        .tasks
        .iter()
        .filter(|task| task.contract.written && task.is_declared)
    {
        context.identity.allow_contract(task.name())?;
    }
    let default_mode = context.mode;
    // One enforced task is enough to hold the whole reply.
    let task_mode = plan
        .modes(&request.choice, default_mode)
        .max_by_key(|mode| *mode == Mode::Enforce);
    let (has_task, mode) = (task_mode.is_some(), task_mode.unwrap_or(default_mode));
    context.mode = mode;
    if mode == Mode::Enforce && job != Job::Check {
        exchange.check_enforceable(!plan.tasks.is_empty())?;
    }
    let first_plan = request.first_tools.as_deref().and_then(|tools| {
        let compile = |compile: &dyn Fn() -> _| run_blocking_if_large(usize::MAX, compile);
        live.policy.plan_with(tools, compile).ok()
    });
    // An agent with no tools can still ask with the marker, where its client expects that.
    let reads_marker = request.tools.is_empty()
        && (context.local_memory().is_some() || live.providers.reads_marker(&request.model));
    let limits = &live.config.limits;
    let room = limits.buffered_bytes.max(limits.request_bytes);
    let indexer = RequestIndexer::new(
        &gateway.indexes,
        &gateway.buffered_bytes,
        &scope,
        body.len(),
        room,
    );
    let recalled = exchange.recalled_bytes();
    let may_be_translated = job != Job::Check && live.providers.may_translate(api);
    let reserved = indexer.require(memory::for_sending(&body, recalled, may_be_translated));
    // What is only observed goes on as it came, in the room that its body has already.
    if mode == Mode::Enforce || may_be_translated || recalled > 0 {
        reserved?;
    }
    let size = body.len() + recalled;
    if has_task && size > LARGE {
        let hung_up = client.detach().await;
        indexer.hung_up.get_or_init(|| hung_up);
    }
    let mut driver = Driver {
        client,
        live: &live,
        plan: &plan,
        first_plan: first_plan.as_deref(),
        default_mode,
        api,
        caller: &caller,
        body: &body,
        store: &store,
        indexer: &indexer,
        exchange,
        other_models,
        now,
        app_context: &app_context,
        unsent: Vec::new(),
        size,
    };
    let result = match mode {
        _ if job == Job::Check => Box::pin(driver.check()).await,
        Mode::Observe => Box::pin(driver.observe(has_task)).await,
        Mode::Enforce if has_task || reads_marker => driver.enforce(default_mode).await,
        Mode::Enforce => driver.relay().await,
    };
    match result {
        Ok(rest) => driver.finish(rest).await,
        Err(failure) if mode == Mode::Observe => driver.fail(failure),
        Err(failure) => driver.fail(conclude::without_failed_call(failure)),
    }
    Ok(())
}

/// Where no call can be held, it is for the provider to say whether a request is wrong. A key's
/// limits, though, rest on reading it, and no provider knows the gateway's own ids.
fn may_pass_unread(context: &RequestContext, error: &ApiError) -> bool {
    let is_about_form =
        ["invalid_json", "json_too_complex", "invalid_request"].contains(&error.code);
    is_about_form && !context.holds_calls() && !context.identity.is_limited_by_model()
}

/// A hash of the session's name, or else of the conversation up to the person's first message.
fn conversation_id(scope: &str, caller: &Caller, exchange: &dyn Exchange) -> [u8; 32] {
    let mut hash = Sha256::new_with_prefix(scope);
    if let Some(session) = caller.headers.get(SESSION_HEADER) {
        return hash.chain_update(session).finalize().into();
    }
    hash.update(exchange.request().user.as_deref().unwrap_or_default());
    for message in exchange.history().unwrap_or_default() {
        hash.update(&message.text);
        if message.role == Role::User {
            break;
        }
    }
    hash.finalize().into()
}

impl<'a> Driver<'a> {
    fn header(&self, name: &str) -> Option<&'a str> {
        let value = str::from_utf8(self.caller.headers.get(name)?.as_bytes()).ok()?;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    /// The client's own name for the conversation, or else its harness's.
    fn session(&self) -> Option<&'a str> {
        let mut harnesses = self.live.policy.harnesses.session_headers();
        let fits = |name: &&str| name.len() <= enforce::LONGEST_SESSION;
        (self.header(SESSION_HEADER))
            .or_else(|| harnesses.find_map(|name| self.header(name).filter(fits)))
    }

    fn is_subagent(&self) -> bool {
        let mut headers = self.live.policy.harnesses.subagent_headers();
        headers.any(|name| self.header(name).is_some())
    }

    /// The request's history, and what the ledger knows about it.
    async fn history(&mut self) -> Result<(Vec<Message>, Recalled), ApiError> {
        let messages = self.read_history()?;
        let recalled = self.recall(&messages).await;
        Ok((messages, recalled))
    }

    fn read_history(&mut self) -> Result<Vec<Message>, ApiError> {
        self.indexer
            .require(memory::for_history(self.body, self.size))?;
        let messages = run_blocking_if_large(self.size, || self.exchange.history())?;
        self.indexer.require(memory::for_judging(&messages))?;
        Ok(messages)
    }

    async fn recall(&mut self, messages: &[Message]) -> Recalled {
        let (session, context) = (self.session(), &self.client.context);
        let fingerprints = gate::fingerprints(messages);
        match context.local_memory() {
            Some(recalled) => recalled.clone(),
            None if session.is_none() && fingerprints.is_empty() => Recalled::default(),
            None => {
                let (key, turn) = (context.identity.scope(), || gate::Digest::of_turn(messages));
                context
                    .gateway
                    .ledger
                    .recall(key, session, turn, &fingerprints)
                    .await
            }
        }
    }

    /// `mode` applies to tasks whose contract sets none. With `None`, every task is judged as
    /// enforced.
    fn turn_context<'s>(
        &self,
        messages: &'s [Message],
        recalled: &'s Recalled,
        mode: Option<Mode>,
    ) -> TurnContext<'s>
    where
        'a: 's,
    {
        let (policy, request) = (&self.live.policy, self.exchange.request());
        let options = Options {
            now: self.now,
            indexer: self.indexer,
            mode,
            on_gap: self.client.context.identity.on_gap(),
            app_context: Some(self.app_context),
            is_subagent: self.is_subagent(),
        };
        TurnContext::new(policy, self.plan, request, messages, recalled, options)
    }

    /// The history followed by the results of tools that the provider ran itself, if there are any.
    fn with_tool_results(&self, messages: &[Message]) -> Option<Vec<Message>> {
        let results = self.exchange.tool_results();
        (!results.is_empty()).then(|| [messages, &results].concat())
    }

    /// Runs work that grows with the request and the reply.
    fn run_blocking<T>(&self, work: impl FnOnce() -> T) -> T {
        run_blocking_if_large(self.size.max(self.client.context.reply_bytes), work)
    }

    /// Runs a step that may read the whole history for evidence.
    fn judge<T>(&self, work: impl FnOnce() -> T) -> T {
        let reply = self.client.context.reply_bytes.saturating_mul(REPLY_WEIGHT);
        run_blocking_if_large(reply.max(self.size * JUDGING_WEIGHT), work)
    }

    /// Sends what is still unsent, and then `rest`.
    async fn finish(&mut self, rest: String) {
        self.store.share().await;
        let data = if self.unsent.is_empty() {
            rest.into()
        } else {
            self.unsent.extend_from_slice(rest.as_bytes());
            std::mem::take(&mut self.unsent).into()
        };
        self.client.finish(StatusCode::OK, data);
    }
}
