//! Tracks what each key with a budget has spent in its day or month. A request is checked before
//! its first upstream call, and charged when it ends.
//!
//! The ledger holds the figure across restarts, and across replicas where it is PostgreSQL. Valkey,
//! where there is one, counts as well. The highest of these and this process's own count decides,
//! so an outage of either never frees a key. While a part of the spend may be unknown, the key is
//! refused.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use http::header::{HeaderMap, HeaderValue, RETRY_AFTER};
use jiff::Timestamp;
use serde::Serialize;
use tokio::time::timeout;

use super::access::{Identity, LimitExceeded};
use super::live_config::LiveConfig;
use crate::config::budget::Budget;
use crate::ledger::Ledger;
use crate::wire::ApiError;

/// How old the figure of the other replicas' spend may be.
const FRESH_FOR: Duration = Duration::from_secs(1);
/// The longest that a request waits for the ledger's figure.
const LEDGER_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Budgets(Mutex<HashMap<String, Spent>>);

#[derive(Clone, Copy)]
struct Spent {
    period: (Timestamp, Timestamp),
    cost: f64,
    read_at: Option<Instant>,
    /// `cost` holds all that earlier processes and other replicas have spent.
    is_known: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct BudgetStatus {
    pub key: String,
    #[serde(flatten)]
    pub budget: Budget,
    pub spent: f64,
    pub resets_at: Timestamp,
    #[serde(skip)]
    is_known: bool,
}

fn valkey_key(key: &str, (start, end): (Timestamp, Timestamp)) -> String {
    format!(
        "clarigate:budget:{key}:{}:{}",
        start.as_second(),
        end.as_second()
    )
}

impl Budgets {
    fn update(&self, key: &str, budget: Budget, change: impl FnOnce(&mut Spent)) -> Spent {
        let fresh = Spent {
            period: budget.per.around(Timestamp::now()),
            cost: 0.0,
            read_at: None,
            is_known: false,
        };
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let spent = all.entry(key.to_owned()).or_insert(fresh);
        if spent.period != fresh.period {
            // This process has seen the new period begin.
            *spent = Spent {
                is_known: spent.is_known,
                ..fresh
            };
        }
        change(spent);
        *spent
    }

    pub fn charge(&self, live: &LiveConfig, identity: &Identity, cost: f64) {
        let Some(budget) = identity.budget().filter(|_| cost > 0.0) else {
            return;
        };
        let period = self
            .update(identity.name(), budget, |spent| spent.cost += cost)
            .period;
        if let Some(valkey) = live.access.valkey() {
            let key = valkey_key(identity.name(), period);
            valkey.send(redis::cmd("INCRBYFLOAT").arg(&key).arg(cost).clone());
            valkey.send(
                redis::cmd("EXPIREAT")
                    .arg(&key)
                    .arg(period.1.as_second())
                    .clone(),
            );
        }
    }

    async fn status(
        &self,
        ledger: &Ledger,
        live: &LiveConfig,
        key: &str,
        budget: Budget,
    ) -> BudgetStatus {
        let mut is_due = false;
        let Spent { period, .. } = self.update(key, budget, |spent| {
            // Only one request refreshes the figure, but all of them wait for the very first
            // reading.
            is_due = spent.read_at.is_none_or(|at| at.elapsed() > FRESH_FOR);
            spent.read_at = spent
                .read_at
                .map(|at| if is_due { Instant::now() } else { at });
        });
        let stored = match is_due {
            true => timeout(LEDGER_WAIT, ledger.cost_since(key, period.0))
                .await
                .ok()
                .and_then(Result::ok),
            false => None,
        };
        let shared: Option<f64> = match live.access.valkey() {
            Some(valkey) => valkey.query(redis::Cmd::get(valkey_key(key, period))).await,
            None => None,
        };
        let spent = self.update(key, budget, |spent| {
            if spent.period == period {
                spent.cost = stored.into_iter().chain(shared).fold(spent.cost, f64::max);
                spent.read_at.get_or_insert_with(Instant::now);
                // A ledger that only this process writes has nothing new to tell after one reading.
                if is_due {
                    spent.is_known = stored.is_some() || spent.is_known && !ledger.is_shared();
                }
            }
        });
        BudgetStatus {
            key: key.to_owned(),
            budget,
            spent: spent.cost,
            resets_at: spent.period.1,
            is_known: spent.is_known || shared.is_some(),
        }
    }

    /// Every key that has a budget.
    pub async fn all(&self, ledger: &Ledger, live: &LiveConfig) -> Vec<BudgetStatus> {
        let mut all = Vec::new();
        for (key, budget) in live
            .config
            .access
            .keys
            .iter()
            .filter_map(|key| Some((&key.name, key.budget?)))
        {
            all.push(self.status(ledger, live, key, budget).await);
        }
        all
    }

    pub async fn check(
        &self,
        ledger: &Ledger,
        live: &LiveConfig,
        identity: &Identity,
        model: Option<&str>,
        others: &[String],
    ) -> Result<(), LimitExceeded> {
        let (Some(budget), key) = (identity.budget(), identity.name()) else {
            return Ok(());
        };
        let refusal = |error, headers| LimitExceeded {
            error,
            headers,
            limit: "budget",
        };
        if let Some((provider, model)) = live.config.upstream.unpriced(model, others) {
            let cause = match model {
                "" => "this request names no model whose price could be charged".to_owned(),
                _ => format!("the model `{model:.100}` has no price at `{provider}`"),
            };
            let message = format!("The key `{key}` has a budget, and {cause}.");
            let error = ApiError::new(403, "model_not_priced", message);
            return Err(refusal(
                ApiError {
                    param: Some("model"),
                    ..error
                },
                HeaderMap::new(),
            ));
        }
        let BudgetStatus {
            spent,
            resets_at,
            is_known,
            ..
        } = Box::pin(self.status(ledger, live, key, budget)).await;
        if spent < budget.cost {
            let message = || {
                format!(
                    "The key `{key}` has a budget, and the ledger cannot tell what it has spent. Try again shortly."
                )
            };
            return is_known.then_some(()).ok_or_else(|| {
                let headers = HeaderMap::from_iter([(RETRY_AFTER, 2.into())]);
                refusal(ApiError::new(503, "budget_unavailable", message()), headers)
            });
        }
        let mut headers = HeaderMap::new();
        headers.insert(
            RETRY_AFTER,
            (resets_at.as_second() - Timestamp::now().as_second())
                .max(1)
                .into(),
        );
        // The official SDKs would otherwise try again at once.
        headers.insert("x-should-retry", HeaderValue::from_static("false"));
        let message = format!(
            "The key `{key}` has used its budget of {} a {}. It resets at {resets_at}.",
            budget.cost,
            budget.per.as_str()
        );
        Err(refusal(
            ApiError::new(429, "insufficient_quota", message),
            headers,
        ))
    }
}
