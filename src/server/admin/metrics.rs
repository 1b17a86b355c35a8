//! `/metrics`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::get;
use http::header::CONTENT_TYPE;
use jiff::{SignedDuration, Timestamp};
use tokio::sync::Mutex;

use crate::ledger::{Filter, Measures};
use crate::server::Gateway;
use crate::telemetry;

/// Alerts over the whole retention period would react too late.
const WINDOW: SignedDuration = SignedDuration::from_hours(24);
/// A scrape must not fail because the ledger is slow.
const PATIENCE: Duration = Duration::from_secs(2);
/// Measures are reused for this many times as long as they took to read.
const REST_FACTOR: u32 = 50;

struct Scraper {
    gateway: Arc<Gateway>,
    /// The latest measures, and until when they will do.
    measures: Mutex<(Option<Measures>, Instant)>,
}

pub fn routes(gateway: Arc<Gateway>) -> Router {
    let measures = Mutex::new((None, Instant::now()));
    let scraper = Arc::new(Scraper { gateway, measures });
    Router::new()
        .route("/metrics", get(scrape))
        .with_state(scraper)
}

async fn scrape(State(scraper): State<Arc<Scraper>>) -> impl IntoResponse {
    let gateway = &scraper.gateway;
    let mut latest = scraper.measures.lock().await;
    let started = Instant::now();
    if started >= latest.1 {
        let filter = Filter {
            since: Timestamp::now().checked_sub(WINDOW).ok(),
            ..Filter::default()
        };
        let read = tokio::time::timeout(PATIENCE, gateway.ledger.measures(&filter)).await;
        let measures = read.ok().and_then(Result::ok);
        let rest = started.elapsed().saturating_sub(Duration::from_millis(50)) * REST_FACTOR;
        *latest = (measures, Instant::now() + rest.min(Duration::from_secs(30)));
    }
    let live = gateway.live();
    let text = gateway.telemetry.render(&telemetry::State {
        providers: &live.providers.health(),
        shared_limits_up: live.access.shared_limits_up(),
        ledger: gateway.ledger.health(),
        measures: latest.0.as_ref(),
    });
    (
        [(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")],
        text,
    )
}
