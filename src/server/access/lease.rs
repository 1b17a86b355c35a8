//! Counts one request against the limits that replicas share. `limits.lua` runs them in Valkey, and
//! the request's `Permit` holds the [`Lease`].

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use redis::Cmd;

use super::limiter::{LONGEST_DEBT, Limit, LimitStatus, refill_time};
use crate::config::access::{Key, Limits};
use crate::server::valkey::{SCRIPT, Valkey};

/// If a replica dies, its requests stop counting as running after this long.
const LEASE_LIFETIME: Duration = Duration::from_secs(15);

/// One request's entry in the shared limits. Dropping it frees the request's concurrency slot.
pub struct Lease {
    valkey: Valkey,
    /// The request budget, the token budget and the running requests.
    keys: [String; 3],
    limits: Limits,
    id: u64,
    renewal: Option<Arc<Cmd>>,
}

impl Lease {
    pub fn new(valkey: &Valkey, key: &Key) -> Self {
        let name = |part| format!("clarigate:{{{}}}:{part}", key.name);
        let mut lease = Self {
            valkey: valkey.clone(),
            keys: ["requests", "tokens", "running"].map(name),
            limits: key.limits,
            id: getrandom::u64().unwrap_or_else(|_| fastrand::u64(..)),
            renewal: None,
        };
        let renewal = || Arc::new(lease.lease_command("renew"));
        lease.renewal = key.limits.concurrent_requests.map(|_| renewal());
        lease
    }

    /// `None` where Valkey is down or slow.
    pub async fn start(&self) -> Option<LimitStatus> {
        let one = |rate: Option<NonZeroU32>| rate.map_or(0, |r| micros(refill_time(1, r)).max(1));
        let mut command = self.lease_command("start");
        command
            .arg(one(self.limits.requests_per_minute))
            .arg(one(self.limits.tokens_per_minute))
            .arg(self.limits.concurrent_requests.map_or(0, NonZeroU32::get));
        let renewal = self.renewal.as_ref().map(Arc::downgrade);
        let (exceeded, requests, tokens): (String, u64, u64) =
            self.valkey.query_and_renew(command, renewal).await?;
        Some(LimitStatus {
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
        self.valkey.send(command);
    }

    fn script(&self, action: &str) -> Cmd {
        let mut command = redis::cmd("EVALSHA");
        command.arg(SCRIPT.get_hash()).arg(self.keys.len());
        command.arg(&self.keys[..]).arg(action);
        command
    }

    fn lease_command(&self, action: &str) -> Cmd {
        let mut command = self.script(action);
        command.arg(self.id).arg(micros(LEASE_LIFETIME));
        command
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.renewal.take().is_some() {
            let [.., running] = &self.keys;
            self.valkey.send(Cmd::zrem(running, self.id));
        }
    }
}

fn micros(span: Duration) -> u64 {
    u64::try_from(span.as_micros()).unwrap_or(u64::MAX)
}
