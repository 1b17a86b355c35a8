//! The routes that list, show, review and export stops, and the same for sampled deliveries.

use axum::extract::{Path, RawQuery, State};
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Extension, Router};
use serde::Deserialize;

use super::input::Parameters;
use super::{Body, Reply, read, reply};
use crate::ledger::{Ledger, LedgerError, Review, Reviewed, StopQuery};
use crate::wire::ApiError;

type Of = Extension<Reviewed>;

/// `export` is the path of their cases.
pub fn routes(of: Reviewed, export: &str) -> Router<Ledger> {
    let path = format!("/api/{}", of.name());
    Router::new()
        .route(&path, get(list))
        .route(&format!("{path}/{{id}}"), get(one))
        .route(&format!("{path}/{{id}}/review"), post(review))
        .route(export, get(cases))
        .route_layer(Extension(of))
}

fn read_query(of: Reviewed, query: Option<String>) -> Result<StopQuery, ApiError> {
    Parameters::read(query, |given| {
        Ok(StopQuery {
            of,
            filter: given.filter()?,
            paging: given.paging()?,
            mode: given.text("mode"),
            effect: given.text("effect"),
            look: given.text("look"),
            field: given.text("field"),
            rule: given.text("rule"),
            review: given.text("review"),
        })
    })
}

async fn list(State(ledger): State<Ledger>, Extension(of): Of, RawQuery(query): RawQuery) -> Reply {
    reply(ledger.store().await.stops(read_query(of, query)?).await?)
}

async fn one(State(ledger): State<Ledger>, Extension(of): Of, Path(id): Path<String>) -> Reply {
    reply(ledger.store().await.stop(of, &id).await?)
}

async fn review(ledger: State<Ledger>, of: Of, Path(id): Path<String>, body: Body) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Given {
        /// It may be null, and may not be left out.
        #[serde(deserialize_with = "Option::deserialize")]
        verdict: Option<Review>,
        author: Option<String>,
    }
    let shape = r#"{"verdict": "right", "wrong" or null, "author": "…"}"#;
    let Given { verdict, author } = read(body, shape)?;
    let store = ledger.store().await;
    store.review((*of, &id), verdict, author.as_deref()).await?;
    one(ledger, of, Path(id)).await
}

/// The reviewed calls as JSON Lines, read from the ledger a few at a time.
async fn cases(
    State(ledger): State<Ledger>,
    Extension(of): Of,
    RawQuery(query): RawQuery,
) -> Reply {
    let mut query = read_query(of, query)?;
    query.review.get_or_insert_with(|| "any".into());
    query.paging.limit = Some(16);
    let first = ledger.store().await.cases(query.clone()).await?;
    let pages = futures_util::stream::try_unfold(Some(first), move |page| {
        let (ledger, mut query) = (ledger.clone(), query.clone());
        async move {
            let Some(page) = page else {
                return Ok::<_, LedgerError>(None);
            };
            let lines: String = page
                .data
                .iter()
                .map(|case| case.to_line(of) + "\n")
                .collect();
            query.paging.cursor = page.next;
            let next = if query.paging.cursor.is_some() {
                Some(ledger.store().await.cases(query).await?)
            } else {
                None
            };
            Ok(Some((lines, next)))
        }
    });
    let headers = [
        (header::CONTENT_TYPE, "application/jsonl"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    Ok((headers, axum::body::Body::from_stream(pages)).into_response())
}
