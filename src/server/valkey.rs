//! The connection to Valkey or Redis, through which replicas share limits and stored responses.
//!
//! One task sends every command, in order, so that the end of a request is counted before the
//! start of the same client's next one.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock, Weak};
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{Cmd, FromRedisValue, RedisResult, Script, Value};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout};

use crate::config::access::valkey_client;

/// The longest that a request waits for Valkey before local limits decide.
const RESPONSE_TIMEOUT: Duration = Duration::from_millis(500);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// How often an idle connection is checked, and a lost one tried again.
const HEARTBEAT: Duration = Duration::from_secs(1);
const RENEW_EVERY: Duration = Duration::from_secs(5);
const QUEUE: usize = 8192;
const BATCH: usize = 256;

const SOURCE: &str = include_str!("access/limits.lua");
pub static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(SOURCE));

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

    /// Sets the status, and returns whether it changed.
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

    /// None where Valkey is down or slow, or has no value of that type.
    pub async fn query<T: FromRedisValue>(&self, command: Cmd) -> Option<T> {
        self.query_and_renew(command, None).await
    }

    /// Like `query`. `renewal` is then sent every few seconds, for as long as it lives.
    pub async fn query_and_renew<T: FromRedisValue>(
        &self,
        command: Cmd,
        renewal: Option<Weak<Cmd>>,
    ) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.enqueue(command, Some(reply), renewal);
        let answer = timeout(RESPONSE_TIMEOUT, answer).await.ok()?.ok()?;
        redis::from_redis_value(answer).ok()
    }

    /// Sends a command whose answer nobody waits for.
    pub fn send(&self, command: Cmd) {
        self.enqueue(command, None, None);
    }

    /// Queues a command. If the queue drops it, local limits apply, or the request's lease expires.
    fn enqueue(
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
        .set_response_timeout(Some(RESPONSE_TIMEOUT));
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
