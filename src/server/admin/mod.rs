//! The routes of the admin address: probes, `/metrics`, the admin API and the console's pages.

pub mod api;
mod metrics;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Json, Router};
use http::StatusCode;

use super::Gateway;
use crate::wire::ApiError;

pub fn routes(gateway: Arc<Gateway>, pages: Router) -> Router {
    let unknown = || async {
        refusal(&ApiError::new(
            404,
            "unknown_route",
            "The admin address has no such route.",
        ))
    };
    Router::new()
        .route("/healthz", get(|| async { "ok\n" }))
        .route("/readyz", get(readiness))
        .with_state(Arc::clone(&gateway))
        .merge(metrics::routes(Arc::clone(&gateway)))
        .merge(api::routes(gateway.ledger.clone()).layer(Extension(Arc::clone(&gateway))))
        .merge(pages)
        .fallback(unknown)
        .layer(middleware::from_fn_with_state(gateway, guard))
}

pub fn refusal(error: &ApiError) -> Response {
    let status = StatusCode::from_u16(error.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (status, Json(error.to_json())).into_response()
}

async fn guard(State(gateway): State<Arc<Gateway>>, request: Request, next: Next) -> Response {
    let live = gateway.live();
    let (method, path) = (request.method(), request.uri().path());
    match live
        .access
        .guard_admin(method, path, request.headers(), live.config.admin_listen)
    {
        Ok(()) => next.run(request).await,
        Err(error) => refusal(&error),
    }
}

/// A ledger or a provider that is down is no reason to take a replica out: the gate still judges.
async fn readiness(State(gateway): State<Arc<Gateway>>) -> (StatusCode, &'static str) {
    match gateway.stopping.is_cancelled() {
        true => (StatusCode::SERVICE_UNAVAILABLE, "stopping\n"),
        false => (StatusCode::OK, "ready\n"),
    }
}
