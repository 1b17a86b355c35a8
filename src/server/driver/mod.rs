//! Does what the gate says: makes the upstream calls, and writes the reply.

mod conclude;
mod read;
mod upstream_call;

use std::sync::Arc;

use bytes::Bytes;
use http::StatusCode;
use jiff::Timestamp;

use super::body::off_io_thread;
use super::client::Client;
use super::gateway::Live;
use super::indexes::RequestIndexer;
use crate::gate::{self, Mode, Plan, Recalled, Scene, Step, Turn, Verdict};
use crate::provider::{self, Api, Caller, Failure};
use crate::wire::chat::ChatExchange;
use crate::wire::responses::{ResponsesExchange, Shelf};
use crate::wire::{Amendment, ApiError, Audience, Exchange, Message, Purpose, Stamp};

const SESSION_HEADER: &str = "x-clarigate-session";
const TASK_HEADER: &str = "x-clarigate-task";
const LONGEST_SESSION: usize = 256;
const JUDGING_WEIGHT: usize = 2;

struct Driver<'a> {
    client: &'a mut Client,
    live: &'a Live,
    plan: &'a Plan,
    api: Api,
    caller: &'a Caller,
    body: &'a Bytes,
    shelf: Shelf<'a>,
    indexer: &'a RequestIndexer<'a>,
    exchange: Box<dyn Exchange + 'a>,
    now: Timestamp,
    /// Written, but not sent until there is something to see: till then a provider may fall back.
    unsent: Vec<u8>,
}

/// An error means that nothing has been written to the client.
pub async fn drive(
    client: &mut Client,
    api: Api,
    caller: &Caller,
    body: Bytes,
) -> Result<(), ApiError> {
    let (live, now) = (Arc::clone(&client.visit.live), Timestamp::now());
    let gateway = Arc::clone(&client.visit.gateway);
    let scope = client.visit.identity.scope().to_owned();
    let shelf = Shelf {
        archive: &gateway.archive,
        scope: &scope,
    };
    let exchange = off_io_thread(body.len(), || open(api, &body, shelf, now))?;
    let (request, visit) = (exchange.request(), &mut client.visit);
    visit.model = request.model.clone();
    visit.stream = request.stream;
    visit.identity.allow_model(Some(&request.model))?;
    // Even a short schema can take long to compile.
    let compile = || off_io_thread(usize::MAX, || live.policy.plan(request.tools));
    let plan = match live
        .policy
        .known_plan(request.tools)
        .map_or_else(compile, Ok)
    {
        Err(_) if visit.mode == Mode::Observe => Arc::default(),
        plan => plan?,
    };
    for task in plan.tasks.iter().filter(|task| task.contract.written) {
        visit.identity.allow_contract(task.name())?;
    }
    let governs = plan.governs(&request.choice);
    let limits = &live.config.limits;
    let room = limits.buffered_bytes.max(limits.request_bytes);
    let indexer = RequestIndexer::new(&gateway, &scope, body.len(), room);
    let mut driver = Driver {
        client,
        live: &live,
        plan: &plan,
        api,
        caller,
        body: &body,
        shelf,
        indexer: &indexer,
        exchange,
        now,
        unsent: Vec::new(),
    };
    let result = if governs {
        driver.govern().await
    } else {
        driver.copy().await
    };
    if let Err(failure) = result {
        driver.fail(failure);
    }
    Ok(())
}

fn open<'a>(
    api: Api,
    body: &'a [u8],
    shelf: Shelf<'a>,
    now: Timestamp,
) -> Result<Box<dyn Exchange + 'a>, ApiError> {
    Ok(match api {
        Api::Chat => {
            let (id, created) = (format!("{:016x}", fastrand::u64(..)), now.as_second());
            Box::new(ChatExchange::new(body, Stamp { id, created })?)
        }
        Api::Responses => Box::new(ResponsesExchange::new(body, shelf, provider::stamp())?),
    })
}

impl<'a> Driver<'a> {
    fn header(&self, name: &str) -> Option<&'a str> {
        let value = str::from_utf8(self.caller.headers.get(name)?.as_bytes()).ok()?;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    fn observes(&self) -> bool {
        self.client.visit.mode == Mode::Observe
    }

    /// A request with no task: the bytes pass through.
    async fn copy(&mut self) -> Result<(), Failure> {
        // Asking for usage changes the request, so it is done only where something depends on it.
        let needs_usage =
            self.client.visit.identity.limits_tokens() || self.live.config.upstream.has_prices();
        let amendment = Amendment {
            meter: needs_usage && !self.observes(),
            ..Amendment::default()
        };
        self.call(&amendment, Audience::Copied).await?;
        self.client.visit.verdict = Some(Arc::default());
        self.finish(String::new());
        Ok(())
    }

    async fn govern(&mut self) -> Result<(), Failure> {
        match self.indexer.reserve_history() {
            Err(_) if self.observes() => return Box::pin(self.copy()).await,
            reserved => reserved?,
        }
        let messages = match off_io_thread(self.body.len(), || self.exchange.history()) {
            Err(_) if self.observes() => return Box::pin(self.copy()).await,
            messages => messages?,
        };
        let session = self.header(SESSION_HEADER);
        if session.is_some_and(|name| name.len() > LONGEST_SESSION) && !self.observes() {
            let message =
                format!("The header {SESSION_HEADER} is over {LONGEST_SESSION} bytes long.");
            return Err(ApiError::new(400, "invalid_session", message).into());
        }
        let recalled = self.recall(session, &messages).await;
        let scene = self.scene(&messages, &recalled)?;
        if self.observes() {
            let reply = self.call(&Amendment::default(), Audience::Copied).await?;
            let longer = self.with_tool_results(&messages);
            let later = longer.as_ref().map(|all| self.scene(all, &recalled));
            let later = later.transpose()?;
            let settle = |answer| *Turn::new(later.as_ref().unwrap_or(&scene)).settle(answer);
            let verdicts = self.judge(|| reply.answers.iter().map(settle).collect::<Vec<_>>());
            let leading = verdicts.into_iter().min_by_key(conclude::precedence);
            if let Some(verdict) = leading.filter(|_| self.indexer.had_room().is_ok()) {
                self.record(&scene, &messages, Arc::new(verdict)).await;
            }
            self.finish(String::new());
            return Ok(());
        }
        let verdicts = self.run(&scene, &messages, &recalled).await?;
        self.conclude(&scene, &messages, verdicts).await;
        Ok(())
    }

    fn scene<'s>(
        &self,
        messages: &'s [Message],
        recalled: &'s Recalled,
    ) -> Result<Scene<'s>, ApiError>
    where
        'a: 's,
    {
        let (policy, request) = (&self.live.policy, self.exchange.request());
        let mut scene = Scene::new(
            policy,
            self.plan,
            request,
            messages,
            recalled,
            self.now,
            self.indexer,
        );
        if let Some(task) = self.header(TASK_HEADER).filter(|_| !self.observes()) {
            scene.pin(task)?;
        }
        Ok(scene)
    }

    /// The history, and what the provider's own tools found while it replied, if they did.
    fn with_tool_results(&self, messages: &[Message]) -> Option<Vec<Message>> {
        let results = self.exchange.tool_results();
        (!results.is_empty()).then(|| [messages, &results].concat())
    }

    async fn recall(&mut self, session: Option<&str>, messages: &[Message]) -> Recalled {
        if let Some(recalled) = self.client.visit.own_record() {
            return recalled.clone();
        }
        let fingerprints = gate::fingerprints(messages);
        if session.is_none() && fingerprints.is_empty() {
            return Recalled::default();
        }
        let visit = &self.client.visit;
        let (key, position) = (visit.identity.scope(), || gate::Digest::position(messages));
        visit
            .gateway
            .ledger
            .recall(key, session, position, &fingerprints)
            .await
    }

    /// One verdict for each answer of the reply.
    async fn run(
        &mut self,
        scene: &Scene<'_>,
        messages: &[Message],
        recalled: &Recalled,
    ) -> Result<Vec<Arc<Verdict>>, Failure> {
        let mut turn = Turn::new(scene);
        let reply = match self.weigh(|| turn.start()) {
            Step::Call(amendment) if amendment.purpose() == Purpose::Reply => {
                self.call(&amendment, Audience::Client).await?
            }
            step => return Ok(vec![self.follow(turn, step, 0).await?]),
        };
        let longer = self.with_tool_results(messages);
        let later = longer.as_ref().map(|all| self.scene(all, recalled));
        let later = later.transpose()?;
        let turn = later.as_ref().map_or(turn, Turn::new);
        let mut verdicts = Vec::new();
        for (at, answer) in reply.answers.iter().enumerate() {
            let mut turn = turn.clone();
            let step = self.judge(|| turn.take(answer));
            verdicts.push(self.follow(turn, step, at).await?);
        }
        Ok(verdicts)
    }

    async fn follow(
        &mut self,
        mut turn: Turn<'_>,
        mut step: Step,
        answer: usize,
    ) -> Result<Arc<Verdict>, Failure> {
        loop {
            self.indexer.had_room()?;
            let amendment = match step {
                Step::Done(verdict) => return Ok(verdict.into()),
                Step::Call(amendment) => amendment,
            };
            step = match Box::pin(self.call(&amendment, Audience::Gate { answer })).await {
                Ok(reply) => {
                    let answer = reply.answers.into_iter().next().unwrap_or_default();
                    self.judge(|| turn.take(&answer))
                }
                Err(failure) if !can_do_without(&amendment, &failure) => return Err(failure),
                Err(failure) => Step::Done(self.weigh(|| turn.without_answer()).ok_or(failure)?),
            };
        }
    }

    /// Runs the gate, whose work grows with the request and the reply.
    fn weigh<T>(&self, work: impl FnOnce() -> T) -> T {
        off_io_thread(self.body.len().max(self.client.visit.reply_bytes), work)
    }

    /// Runs a step that may read the whole history for evidence, which is slower than to parse it.
    fn judge<T>(&self, work: impl FnOnce() -> T) -> T {
        let bytes = self.body.len().max(self.client.visit.reply_bytes);
        off_io_thread(bytes.saturating_mul(JUDGING_WEIGHT), work)
    }

    fn finish(&mut self, rest: String) {
        let data = if self.unsent.is_empty() {
            rest.into()
        } else {
            self.unsent.extend_from_slice(rest.as_bytes());
            std::mem::take(&mut self.unsent).into()
        };
        self.client.finish(StatusCode::OK, data);
    }
}

/// A question can ship without the model. A repair that the provider refuses is a repair that
/// failed, but an outage is the client's to see, since it may retry that and not a `reject`.
fn can_do_without(amendment: &Amendment, failure: &Failure) -> bool {
    let status = match failure {
        Failure::Provider { status, .. } => status.as_u16(),
        Failure::Gateway(error) if error.code == "model_not_found" => return false,
        Failure::Gateway(error) => error.status,
    };
    match amendment.purpose() {
        Purpose::Clarify => !matches!(status, 401 | 403),
        Purpose::Repair => matches!(status, 400 | 413 | 422),
        Purpose::Reply => false,
    }
}
