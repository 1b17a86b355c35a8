//! The entry point of every request to the proxy address. It checks access, reads the body, and
//! hands the request to `driver`, `pass_through` or `feedback`.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use http::header::UPGRADE;
use http::request::Parts;
use http::{HeaderMap, Method, Request, Response, StatusCode};
use tower::{Service, ServiceBuilder};

use super::body_writer::{ServiceResult, reply_from};
use super::capacity::Reservation;
use super::driver::Job;
use super::load_shed::{IncomingRequest, LoadShed};
use super::request_context::RequestContext;
use super::responder::{JSON, Responder};
use super::route::{Route, refuse_listing, route, without_azure_prefix};
use super::{Gateway, body, driver, feedback, pass_through};
use crate::provider::Caller;
use crate::wire::{Api, ApiError};

pub fn service(
    gateway: Arc<Gateway>,
) -> impl Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future: Send>
+ Clone
+ Send {
    let arrive = move |mut request: Request<Body>| IncomingRequest {
        context: RequestContext::new(Arc::clone(&gateway), request.headers_mut()),
        request,
    };
    ServiceBuilder::new()
        .map_request(arrive)
        .layer_fn(LoadShed)
        .service_fn(serve)
}

impl Gateway {
    /// Serves a request from inside the process, just as the proxy address would.
    pub async fn respond(self: &Arc<Self>, request: Request<Body>) -> Response<Body> {
        let Ok(response) = tower::ServiceExt::oneshot(service(Arc::clone(self)), request).await;
        response
    }
}

async fn serve(IncomingRequest { context, request }: IncomingRequest) -> ServiceResult {
    let write = |writer| async move {
        let client = &mut Responder::new(context, writer);
        let (head, body) = request.into_parts();
        let mut body = Some(body);
        if let Err(error) = dispatch(client, head, &mut body).await {
            body::discard(body.unwrap_or_default());
            client.refuse(&error);
        }
    };
    Ok(reply_from(write).await)
}

/// Takes the body once the request has been let in.
async fn dispatch(
    client: &mut Responder,
    mut head: Parts,
    body: &mut Option<Body>,
) -> Result<(), ApiError> {
    let live = Arc::clone(&client.context.live);
    if head
        .uri
        .path()
        .trim_start_matches("/v1")
        .starts_with(Api::Messages.path())
    {
        client.api = Api::Messages;
    }
    live.providers.check_loop(&head.headers)?;
    live.access.guard_proxy(&head.headers, live.config.listen)?;
    if let Some(cors) = live.access.cors_headers(&head.headers) {
        client.own_headers.extend(cors);
        if head.method == Method::OPTIONS {
            client.finish(StatusCode::NO_CONTENT, Bytes::new());
            return Ok(());
        }
    }
    let (path, deployment) = without_azure_prefix(head.uri.path());
    let identity = live.access.identify(&head.headers, head.uri.query());
    let key_mode = identity.as_ref().ok().and_then(|identity| identity.mode());
    client.context.mode = key_mode.unwrap_or(client.context.mode);
    refuse_websocket(&head.headers)?;
    let route = route(
        &head.method,
        path,
        &live.config.pass_through,
        client.context.holds_calls(),
    )?;
    let context = &mut client.context;
    context.route = match route {
        Route::Governed(api) => api.name(),
        Route::Check => "check",
        Route::CountTokens => "count_tokens",
        Route::Feedback => "feedback",
        Route::Open(..) => "passthrough",
    };
    context.verdict_handle = head.extensions.remove();
    context.identity = identity?;
    if let Route::Open(path, _) = route
        && live.config.access.keys.len() > 1
    {
        refuse_listing(&head.method, path, &live.config.pass_through)?;
    }
    match live.access.admit(&context.identity).await {
        Ok(permit) => context.permit = Some(permit),
        Err(refusal) => {
            context.limited = Some(refusal.limit);
            client.own_headers.extend(refusal.headers);
            return Err(refusal.error);
        }
    }

    let mut reservation = Reservation::of(&context.gateway.buffered_bytes);
    let body = body.take().unwrap_or_default();
    let reading = body::read(
        body,
        &mut head.headers,
        &live.config.limits,
        &mut reservation,
    );
    let body = context.wait_for(reading).await?;
    // At Azure the deployment decides, whatever model the body names.
    let renamed = deployment.and_then(|model| crate::provider::with_model(&body, &model).ok());
    let body = renamed.unwrap_or(body);
    let caller = Caller {
        headers: head.headers,
        query: head.uri.query().map(str::to_owned),
        uses_gateway_key: context.identity.uses_gateway_key(),
        ..Caller::default()
    };
    match route {
        Route::Governed(api) => driver::drive(client, Job::Reply(api), caller, body).await,
        Route::Check => Box::pin(driver::drive(client, Job::Check, caller, body)).await,
        Route::CountTokens => Box::pin(pass_through::count_tokens(client, &caller, body)).await,
        Route::Open(path, cost) => {
            Box::pin(pass_through::serve(
                client,
                head.method,
                path,
                cost,
                &caller,
                body,
            ))
            .await
        }
        Route::Feedback => {
            let feedback =
                feedback::feedback(&context.gateway.ledger, context.identity.scope(), &body);
            let receipt = Box::pin(feedback).await?;
            client.set_content_type(JSON);
            client.finish(StatusCode::OK, receipt.to_string().into());
            Ok(())
        }
    }
}

/// On this status Codex turns to HTTP at once. On any other it tries again for a while.
fn refuse_websocket(headers: &HeaderMap) -> Result<(), ApiError> {
    match headers.get(UPGRADE) {
        Some(protocol) if protocol.as_bytes().eq_ignore_ascii_case(b"websocket") => {
            let message = "This gateway serves no WebSockets. Send the request over HTTP.";
            Err(ApiError::new(426, "websocket_unsupported", message))
        }
        _ => Ok(()),
    }
}
