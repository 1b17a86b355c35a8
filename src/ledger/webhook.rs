//! The background task that posts each escalation to the webhook until it gets a 2xx.
//!
//! The `webhooks` table is its queue, so retries survive a restart. A replica takes a lease on a
//! row before sending, which keeps the other replicas from sending it too.

use std::sync::Arc;
use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use reqwest::Client;
use secrecy::ExposeSecret;
use serde::Deserialize;
use sha2::Sha256;

use super::Shared;
use super::error::{Result, with_causes};
use super::sql::{Sql, params};
use super::time::{millis, now};
use super::writer::QUERY_TIMEOUT;
use crate::config::ledger::Webhook;

const POLL: Duration = Duration::from_millis(500);
const TIMEOUT: Duration = Duration::from_secs(10);
/// Outlasts one attempt and the writing of its result.
const LEASE: Duration = Duration::from_secs(20);
const LONGEST_BACKOFF: i64 = 300_000;

#[derive(Deserialize)]
struct DueWebhook {
    id: String,
    body: String,
    attempts: i64,
}

pub async fn send_until_stopped(shared: Arc<Shared>, webhook: Webhook) {
    let mut client = None;
    while !shared.stop.is_cancelled() {
        // The writer reports a ledger that is down.
        let due = match shared.monitor.is_up() {
            true => shared
                .store
                .run(QUERY_TIMEOUT, claim)
                .await
                .unwrap_or_default(),
            false => Vec::new(),
        };
        if due.is_empty() {
            let _ = tokio::time::timeout(POLL, shared.webhook_due.notified()).await;
            continue;
        }
        // Loading the system's roots is put off until there is something to send.
        let built = client.take().map_or_else(build_client, Ok);
        let attempts = due
            .into_iter()
            .map(|due| attempt(&shared, &built, &webhook, due));
        futures_util::future::join_all(attempts).await;
        client = built.ok();
    }
}

fn build_client() -> Result<Client, String> {
    crate::config::install_crypto();
    Client::builder()
        .timeout(TIMEOUT)
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("clarigate/", env!("CARGO_PKG_VERSION")))
        .build()
        .map_err(|error| with_causes(&error))
}

/// Takes a lease on up to 16 webhooks that are due, and returns them.
fn claim(sql: &mut Sql) -> Result<Vec<DueWebhook>> {
    let due = "SELECT id FROM webhooks WHERE due_at <= ?1 ORDER BY due_at LIMIT 16";
    let now = now();
    if !sql.exists(due, &params![now])? {
        return Ok(Vec::new());
    }
    let statement = format!(
        "UPDATE webhooks SET due_at = ?2, attempts = attempts + 1
         WHERE id IN ({due} {}) AND due_at <= ?1 RETURNING id, body, attempts",
        sql.skip_locked()
    );
    sql.rows(&statement, &params![now, now + millis(LEASE)])
}

async fn attempt(
    shared: &Shared,
    client: &Result<Client, String>,
    webhook: &Webhook,
    due: DueWebhook,
) {
    let failure = send(client, webhook, &due).await.err();
    if let Some(cause) = &failure {
        let (id, attempts) = (&due.id, due.attempts);
        tracing::warn!(
            id,
            attempts,
            "the escalation webhook was not taken: {cause}"
        );
    }
    let save = move |sql: &mut Sql| match &failure {
        None => sql.execute(
            "UPDATE webhooks SET due_at = NULL, taken_at = ?1, last_error = NULL, body = ''
             WHERE id = ?2",
            &params![now(), &due.id],
        ),
        Some(cause) => sql.execute(
            "UPDATE webhooks SET due_at = ?1, last_error = ?2 WHERE id = ?3 AND taken_at IS NULL",
            &params![now() + backoff(due.attempts), cause, &due.id],
        ),
    };
    if let Err(error) = shared.store.run(QUERY_TIMEOUT, save).await {
        tracing::warn!("a webhook's result was not saved, so it will be sent again: {error}");
    }
}

async fn send(
    client: &Result<Client, String>,
    webhook: &Webhook,
    due: &DueWebhook,
) -> Result<(), String> {
    let signature = sign(webhook.secret.expose_secret(), now() / 1000, &due.body)?;
    let response = (client.as_ref()?.post(webhook.url.expose_secret()))
        .header("content-type", "application/json")
        .header("x-clarigate-id", &due.id)
        .header("x-clarigate-signature", signature)
        .body(due.body.clone())
        .send()
        .await
        .map_err(|error| with_causes(&error.without_url()))?;
    match response.status() {
        status if status.is_success() => Ok(()),
        status => Err(format!("the receiver answered {status}")),
    }
}

/// The time is signed too, so that a receiver can refuse a replay.
fn sign(secret: &str, second: i64, body: &str) -> Result<String, String> {
    let mut mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).map_err(|e| e.to_string())?;
    mac.update(format!("{second}.{body}").as_bytes());
    Ok(format!(
        "t={second},v1={}",
        hex::encode(mac.finalize().into_bytes())
    ))
}

/// Milliseconds: up to a second after the first failure, and twice as long after each further one.
fn backoff(attempts: i64) -> i64 {
    let longest = (500 << attempts.clamp(1, 10)).min(LONGEST_BACKOFF);
    fastrand::i64(longest / 2..=longest)
}
