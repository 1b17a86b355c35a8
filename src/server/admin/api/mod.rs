//! The `/api` routes of the admin address. They read and write the ledger, for the console and for
//! operators' own tools.

mod input;
mod reviews;

use std::sync::Arc;

use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, Path, RawQuery, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Extension, Json, Router};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::ledger::{Answer, EventQuery, Ledger, LedgerError, QuestionQuery, Reviewed};
use crate::server::Gateway;
use crate::wire::ApiError;
use crate::wire::json::quote_long_integers;
use input::Parameters;

const LARGEST_BODY: usize = 64 * 1024;

type Reply = Result<Response, Failure>;
type Body = Result<Bytes, BytesRejection>;

pub fn routes(ledger: Ledger) -> Router {
    Router::new()
        .route("/api/status", get(status))
        .route("/api/measures", get(measures))
        .route("/api/series", get(series))
        .route("/api/events", get(events))
        .route(
            "/api/questions",
            get(|ledger, query| list(ledger, query, false)),
        )
        .route("/api/questions/{id}", get(timeline))
        .route(
            "/api/escalations",
            get(|ledger, query| list(ledger, query, true)),
        )
        .route("/api/escalations/{id}", get(timeline))
        .route("/api/escalations/{id}/answer", post(answer))
        .route("/api/escalations/{id}/close", post(close))
        .merge(reviews::routes(Reviewed::Stops, "/api/cases"))
        .merge(reviews::routes(
            Reviewed::Deliveries,
            "/api/deliveries/cases",
        ))
        .route("/api/runs", get(sample))
        .route("/api/runs/{id}", get(run))
        .route("/api/runs/{id}/notes", post(add_note))
        .route("/api/{*unknown}", any(unknown))
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .with_state(ledger)
}

async fn status(State(ledger): State<Ledger>) -> Reply {
    let store = ledger.store().await;
    let mut status = json!(ledger.health());
    status["fault"] = ledger.fault().into();
    status["lost"] = ledger.lost().into();
    status["database"] = store.database_name().into();
    status["store_text"] = store.settings.store_text.into();
    status["store_cases"] = store.settings.store_cases.into();
    status["sample_actions"] = ledger.samples_actions().into();
    status["show_arguments"] = (store.settings.show_arguments || store.settings.store_text).into();
    reply(status)
}

async fn measures(State(ledger): State<Ledger>, RawQuery(query): RawQuery) -> Reply {
    let filter = Parameters::read(query, Parameters::filter)?;
    reply(ledger.measures(&filter).await?)
}

async fn series(State(ledger): State<Ledger>, RawQuery(query): RawQuery) -> Reply {
    let (filter, step) = Parameters::read(query, |given| {
        Ok((
            given.filter()?,
            given.parsed("step", humantime::parse_duration)?,
        ))
    })?;
    reply(ledger.store().await.series(&filter, step).await?)
}

async fn events(State(ledger): State<Ledger>, RawQuery(query): RawQuery) -> Reply {
    let query = Parameters::read(query, |given| {
        Ok(EventQuery {
            filter: given.filter()?,
            kind: given.text("kind"),
            session: given.text("session"),
            paging: given.paging()?,
        })
    })?;
    reply(ledger.store().await.events(query).await?)
}

async fn list(State(ledger): State<Ledger>, RawQuery(query): RawQuery, escalations: bool) -> Reply {
    let query = Parameters::read(query, |given| {
        Ok(QuestionQuery {
            escalations,
            filter: given.filter()?,
            state: given.text("state"),
            field: given.text("field"),
            owner: given.text("owner"),
            session: given.text("session"),
            paging: given.paging()?,
        })
    })?;
    reply(ledger.store().await.questions(query).await?)
}

async fn timeline(State(ledger): State<Ledger>, Path(id): Path<String>) -> Reply {
    reply(ledger.store().await.timeline(&id).await?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Note {
    text: String,
    author: Option<String>,
}

/// Parses a JSON body, of which an empty one is `{}`. `shape` tells the client what was expected.
fn read<T: serde::de::DeserializeOwned>(body: Body, shape: &str) -> Result<T, ApiError> {
    let body = body.map_err(|refusal| {
        ApiError::new(
            refusal.status().as_u16(),
            "invalid_request",
            refusal.body_text(),
        )
    })?;
    crate::server::body::json(if body.is_empty() { b"{}" } else { &body }, shape)
}

async fn answer(
    State(ledger): State<Ledger>,
    gateway: Option<Extension<Arc<Gateway>>>,
    Path(id): Path<String>,
    body: Body,
) -> Reply {
    let shape = r#"{"approve": true}, {"value": …} or {"decline": "…"}, with an "author""#;
    let exact = |bytes: Bytes| {
        let quoted = str::from_utf8(&bytes).ok().and_then(quote_long_integers);
        quoted.map_or(bytes, Bytes::from)
    };
    let given: Answer = read(body.map(exact), shape)?;
    if let Some((Extension(gateway), value)) = gateway.zip(given.value.as_ref()) {
        check_rules(&gateway, &id, value).await?;
    }
    ledger.answer(&id, given).await?;
    timeline(State(ledger), Path(id)).await
}

/// Refuses a value that the gate would refuse on the session's next turn, with nobody to tell.
async fn check_rules(gateway: &Gateway, id: &str, value: &Value) -> Result<(), LedgerError> {
    let entry = gateway.ledger.store().await.timeline(id).await?.question;
    let (live, arguments) = (gateway.live(), entry.arguments.map(|stored| stored.0));
    let tool = crate::wire::ToolName::new(&entry.task, None);
    let (contract, now) = (live.policy.contract_of(&tool), jiff::Timestamp::now());
    match contract.and_then(|it| it.refusal(&entry.field, value, arguments, now)) {
        Some(why) => Err(LedgerError::Invalid(format!(
            "this value grants nothing: {why}"
        ))),
        None => Ok(()),
    }
}

async fn close(State(ledger): State<Ledger>, Path(id): Path<String>, body: Body) -> Reply {
    // The route needs no body, so one that says nothing of use is no error.
    let given: Answer = read(body, "").unwrap_or_default();
    ledger.store().await.close_escalation(&id, given).await?;
    timeline(State(ledger), Path(id)).await
}

async fn sample(State(ledger): State<Ledger>, RawQuery(query): RawQuery) -> Reply {
    let (filter, count) = Parameters::read(query, |given| {
        Ok((given.filter()?, given.parsed("sample", str::parse)?))
    })?;
    let runs = ledger
        .store()
        .await
        .sample(&filter, count.unwrap_or(10))
        .await?;
    reply(json!({"data": runs}))
}

async fn run(State(ledger): State<Ledger>, Path(id): Path<String>) -> Reply {
    reply(ledger.store().await.run_of(&id).await?)
}

async fn add_note(State(ledger): State<Ledger>, Path(id): Path<String>, body: Body) -> Reply {
    let Note { text, author } = read(body, r#"{"text": "…", "author": "…"}"#)?;
    ledger
        .store()
        .await
        .add_note(&id, &text, author.as_deref())
        .await?;
    run(State(ledger), Path(id)).await
}

async fn unknown() -> Failure {
    Failure(ApiError::new(
        404,
        "not_found",
        "the admin API has no such route",
    ))
}

fn reply(body: impl Serialize) -> Reply {
    Ok(([(header::CACHE_CONTROL, "no-store")], Json(body)).into_response())
}

struct Failure(ApiError);

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        Self(error)
    }
}

impl From<LedgerError> for Failure {
    fn from(error: LedgerError) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.0.status);
        (
            status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
            Json(self.0.to_json()),
        )
            .into_response()
    }
}
