//! The `/metrics` route. It gathers the state of the gateway and the ledger's measures, and has
//! `telemetry` render them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::get;
use http::header::CONTENT_TYPE;
use jiff::{SignedDuration, Timestamp};

use crate::ledger::{Filter, Measures};
use crate::server::Gateway;
use crate::telemetry;

/// Alerts over the whole retention period would react too late.
const WINDOW: SignedDuration = SignedDuration::from_hours(24);
/// A scrape waits this long for new measures, and then serves the last ones.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(2);
/// After a read that takes longer than this, the next is delayed, so that scrapes cannot overload
/// the ledger.
const CHEAP: Duration = Duration::from_millis(250);
const REST_FACTOR: u32 = 20;

struct Scraper {
    gateway: Arc<Gateway>,
    latest: Mutex<Latest>,
}

struct Latest {
    measures: Option<Arc<Measures>>,
    /// None while a read is under way.
    next_read: Option<Instant>,
}

pub fn routes(gateway: Arc<Gateway>) -> Router {
    let latest = Mutex::new(Latest {
        measures: None,
        next_read: Some(Instant::now()),
    });
    let scraper = Arc::new(Scraper { gateway, latest });
    Router::new()
        .route("/metrics", get(scrape))
        .with_state(scraper)
}

impl Scraper {
    fn latest(&self) -> MutexGuard<'_, Latest> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn read_measures(self: Arc<Self>) {
        let started = Instant::now();
        let filter = Filter {
            since: Timestamp::now().checked_sub(WINDOW).ok(),
            ..Filter::default()
        };
        let measures = self.gateway.ledger.measures(&filter).await;
        *self.latest() = Latest {
            measures: measures.ok().map(Arc::new),
            next_read: Some(Instant::now() + started.elapsed().saturating_sub(CHEAP) * REST_FACTOR),
        };
    }
}

async fn scrape(State(scraper): State<Arc<Scraper>>) -> impl IntoResponse {
    let is_due = scraper
        .latest()
        .next_read
        .take_if(|at| *at <= Instant::now())
        .is_some();
    if is_due {
        let reading = tokio::spawn(Arc::clone(&scraper).read_measures());
        let _ = tokio::time::timeout(RESPONSE_TIMEOUT, reading).await;
    }
    let (gateway, measures) = (&scraper.gateway, scraper.latest().measures.clone());
    let live = gateway.live();
    let budgets = gateway
        .budgets()
        .await
        .into_iter()
        .map(|line| (line.key, line.budget.cost, line.spent));
    let contracts = live.policy.contracts.values().filter(|own| !own.exempt);
    let text = gateway.telemetry.render(&telemetry::State {
        providers: &live.providers.health(),
        shared_limits_up: live.access.shared_limits_up(),
        ledger: gateway.ledger.health(),
        contracts: &Vec::from_iter(contracts.map(|own| own.task())),
        budgets: &Vec::from_iter(budgets),
        measures: measures.as_deref(),
    });
    (
        [(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")],
        text,
    )
}
