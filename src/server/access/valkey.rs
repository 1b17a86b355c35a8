//! Limits that replicas share through Valkey or Redis.
//!
//! One task sends every command, in order, so that the end of a request is counted before the
//! start of the same client's next one.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock, Weak};
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{Cmd, RedisResult, Script, Value};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout};

use super::limiter::{LONGEST_DEBT, Limit, Reading, refill_time};
use crate::config::access::{Key, Limits, valkey_client};

/// The longest that a request waits for Valkey before local limits decide.
const PATIENCE: Duration = Duration::from_millis(500);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// How often an idle connection is checked, and a lost one tried again.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// A replica that dies gives its running requests' places back after this long.
const LEASE_LIFETIME: Duration = Duration::from_secs(15);
const RENEW_EVERY: Duration = Duration::from_secs(5);
const QUEUE: usize = 8192;
const BATCH: usize = 256;

const SOURCE: &str = include_str!("limits.lua");
static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(SOURCE));

#[derive(Clone)]
pub struct Valkey {
    url: Arc<SecretString>,
    jobs: mpsc::Sender<Job>,
    status: Arc<Status>,
}

/// Unset until the first attempt to connect has ended.
#[derive(Default)]
struct Status(OnceLock<AtomicBool>);

impl Status {
    fn is_up(&self) -> Option<bool> {
        self.0.get().map(|up| up.load(Ordering::Relaxed))
    }

    /// Tells whether this is news.
    fn set(&self, up: bool) -> bool {
        let state = self.0.get_or_init(|| AtomicBool::new(!up));
        state.swap(up, Ordering::Relaxed) != up
    }
}

struct Job {
    command: Cmd,
    reply: Option<oneshot::Sender<Value>>,
    /// To be sent again and again, for as long as its request runs.
    renewal: Option<Weak<Cmd>>,
}

/// One request's dealings with Valkey. Dropping it gives its place back.
pub struct Lease {
    valkey: Valkey,
    /// The request budget, the token budget and the running requests.
    keys: [String; 3],
    limits: Limits,
    id: u64,
    renewal: Option<Arc<Cmd>>,
}

impl Valkey {
    /// Connects in the background, and again whenever the connection is lost.
    pub fn connect(url: &SecretString) -> Result<Self, String> {
        // The client takes the process's provider for `rediss://`.
        crate::config::install_crypto();
        let (jobs, queue) = mpsc::channel(QUEUE);
        let status = Arc::new(Status::default());
        tokio::spawn(keep_connected(valkey_client(url)?, queue, status.clone()));
        let url = Arc::new(url.clone());
        Ok(Self { url, jobs, status })
    }

    pub fn is_at(&self, url: &SecretString) -> bool {
        self.url.expose_secret() == url.expose_secret()
    }

    pub fn is_up(&self) -> bool {
        self.status.is_up() == Some(true)
    }

    pub fn lease(&self, key: &Key) -> Lease {
        let name = |part| format!("clarigate:{{{}}}:{part}", key.name);
        let mut lease = Lease {
            valkey: self.clone(),
            keys: ["requests", "tokens", "running"].map(name),
            limits: key.limits,
            id: getrandom::u64().unwrap_or_else(|_| fastrand::u64(..)),
            renewal: None,
        };
        let renewal = || Arc::new(lease.holding("renew"));
        lease.renewal = key.limits.concurrent_requests.map(|_| renewal());
        lease
    }

    /// A job that is dropped here ends in local limits, or in a lease that runs out.
    fn send(
        &self,
        command: Cmd,
        reply: Option<oneshot::Sender<Value>>,
        renewal: Option<Weak<Cmd>>,
    ) {
        if self.status.is_up() != Some(false) {
            _ = self.jobs.try_send(Job {
                command,
                reply,
                renewal,
            });
        }
    }
}

impl Lease {
    /// `None` where Valkey is down or slow.
    pub async fn start(&self) -> Option<Reading> {
        let one = |rate: Option<NonZeroU32>| rate.map_or(0, |r| micros(refill_time(1, r)).max(1));
        let mut command = self.holding("start");
        command
            .arg(one(self.limits.requests_per_minute))
            .arg(one(self.limits.tokens_per_minute))
            .arg(self.limits.concurrent_requests.map_or(0, NonZeroU32::get));
        let (reply, answer) = oneshot::channel();
        let renewal = self.renewal.as_ref().map(Arc::downgrade);
        self.valkey.send(command, Some(reply), renewal);
        let answer = timeout(PATIENCE, answer).await.ok()?.ok()?;
        let (exceeded, requests, tokens): (String, u64, u64) =
            redis::from_redis_value(answer).ok()?;
        Some(Reading {
            exceeded: match exceeded.as_str() {
                "requests" => Some(Limit::Requests),
                "tokens" => Some(Limit::Tokens),
                "concurrency" => Some(Limit::Concurrency),
                _ => None,
            },
            requests_refill: Duration::from_micros(requests),
            tokens_refill: Duration::from_micros(tokens),
        })
    }

    pub fn charge(&self, refill: Duration) {
        let mut command = self.script("charge");
        command.arg(micros(refill)).arg(micros(LONGEST_DEBT));
        self.valkey.send(command, None, None);
    }

    fn script(&self, action: &str) -> Cmd {
        let mut command = redis::cmd("EVALSHA");
        command.arg(SCRIPT.get_hash()).arg(self.keys.len());
        command.arg(&self.keys[..]).arg(action);
        command
    }

    fn holding(&self, action: &str) -> Cmd {
        let mut command = self.script(action);
        command.arg(self.id).arg(micros(LEASE_LIFETIME));
        command
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.renewal.take().is_some() {
            let [.., running] = &self.keys;
            self.valkey.send(Cmd::zrem(running, self.id), None, None);
        }
    }
}

fn micros(span: Duration) -> u64 {
    u64::try_from(span.as_micros()).unwrap_or(u64::MAX)
}

/// Runs until the last `Valkey` is dropped.
async fn keep_connected(
    client: redis::Client,
    mut queue: mpsc::Receiver<Job>,
    status: Arc<Status>,
) {
    let mut renewals = Vec::new();
    while !queue.is_closed() {
        let served = async {
            let connection = open(&client).await?;
            if status.set(true) {
                tracing::info!("Valkey answers; limits are shared across replicas");
            }
            serve(connection, &mut queue, &mut renewals).await
        };
        let Err(error) = served.await else { return };
        if status.set(false) {
            tracing::warn!(%error, "Valkey does not answer; each replica applies the limits alone");
        }
        while queue.try_recv().is_ok() {}
        sleep(HEARTBEAT).await;
    }
}

async fn open(client: &redis::Client) -> RedisResult<MultiplexedConnection> {
    let config = redis::AsyncConnectionConfig::new()
        .set_connection_timeout(Some(CONNECT_TIMEOUT))
        .set_response_timeout(Some(PATIENCE));
    let mut connection = (client.get_multiplexed_async_connection_with_config(&config)).await?;
    SCRIPT.load_async(&mut connection).await?;
    Ok(connection)
}

async fn serve(
    mut connection: MultiplexedConnection,
    queue: &mut mpsc::Receiver<Job>,
    renewals: &mut Vec<Weak<Cmd>>,
) -> RedisResult<()> {
    let mut next_renewal = Instant::now();
    let mut jobs = Vec::new();
    while timeout(HEARTBEAT, queue.recv_many(&mut jobs, BATCH)).await != Ok(0) {
        let mut pipeline = redis::pipe();
        let mut replies = Vec::new();
        for job in jobs.drain(..) {
            pipeline.add_command(job.command);
            replies.push(job.reply);
            renewals.extend(job.renewal);
        }
        if next_renewal <= Instant::now() {
            next_renewal = Instant::now() + RENEW_EVERY;
            renewals.retain(|renewal| {
                let renew = |command: Arc<Cmd>| _ = pipeline.add_command(Cmd::clone(&command));
                renewal.upgrade().map(renew).is_some()
            });
        }
        if pipeline.is_empty() {
            pipeline.cmd("PING");
        }
        let answers: Vec<Value> = pipeline.query_async(&mut connection).await?;
        for (reply, answer) in replies.into_iter().zip(answers) {
            if let Some(reply) = reply {
                _ = reply.send(answer);
            }
        }
    }
    Ok(())
}
