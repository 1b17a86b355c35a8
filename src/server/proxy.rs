//! The proxy address: who may call, and which route serves them.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use http::request::Parts;
use http::{Method, Request, Response, StatusCode};
use tower::{Service, ServiceBuilder};

use super::client::{Client, JSON};
use super::gateway::Share;
use super::outlet::{Served, reply_from};
use super::route::{Route, route};
use super::shed::Shed;
use super::visit::Visit;
use super::{Gateway, admin, body, driver, pass_through};
use crate::provider::{Api, Caller};
use crate::wire::ApiError;

pub struct Arrival {
    pub visit: Visit,
    pub request: Request<Body>,
}

pub fn service(
    gateway: Arc<Gateway>,
) -> impl Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future: Send>
+ Clone
+ Send {
    let arrive = move |mut request: Request<Body>| Arrival {
        visit: Visit::new(Arc::clone(&gateway), request.headers_mut()),
        request,
    };
    ServiceBuilder::new()
        .map_request(arrive)
        .layer_fn(Shed)
        .service_fn(serve)
}

impl Gateway {
    /// Serves a request from inside the process, just as the proxy address would.
    pub async fn respond(self: &Arc<Self>, request: Request<Body>) -> Response<Body> {
        let Ok(response) = tower::ServiceExt::oneshot(service(Arc::clone(self)), request).await;
        response
    }
}

async fn serve(Arrival { visit, request }: Arrival) -> Served {
    let write = |outlet| async move {
        let client = &mut Client::new(visit, outlet);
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
    client: &mut Client,
    mut head: Parts,
    body: &mut Option<Body>,
) -> Result<(), ApiError> {
    let live = Arc::clone(&client.visit.live);
    live.providers.check_loop(&head.headers)?;
    live.access.guard_proxy(&head.headers, live.config.listen)?;
    if let Some(cors) = live.access.cors_headers(&head.headers) {
        client.own_headers.extend(cors);
        if head.method == Method::OPTIONS {
            client.finish(StatusCode::NO_CONTENT, Bytes::new());
            return Ok(());
        }
    }
    let route = route(&head.method, head.uri.path(), &live.config.pass_through)?;
    let visit = &mut client.visit;
    visit.route = match route {
        Route::Governed(Api::Chat) => "chat",
        Route::Governed(Api::Responses) => "responses",
        Route::Feedback => "feedback",
        Route::Open(_) => "passthrough",
    };
    visit.witness = head.extensions.remove();
    visit.identity = live.access.identify(&head.headers)?;
    visit.mode = visit.identity.mode().unwrap_or(visit.mode);
    match live.access.admit(&visit.identity).await {
        Ok(permit) => visit.permit = Some(permit),
        Err(refusal) => {
            visit.limited = Some(refusal.limit);
            client.own_headers.extend(refusal.headers);
            return Err(refusal.error);
        }
    }

    let mut share = Share::of(&visit.gateway.buffered_bytes);
    let body = body.take().unwrap_or_default();
    let reading = body::read(body, &mut head.headers, &live.config.limits, &mut share);
    let body = visit.wait_for(reading).await?;
    let caller = Caller {
        headers: head.headers,
        query: head.uri.query().map(str::to_owned),
        uses_gateway_key: visit.identity.uses_gateway_key(),
    };
    match route {
        Route::Governed(api) => driver::drive(client, api, &caller, body).await,
        Route::Open(path) => {
            Box::pin(pass_through::serve(
                client,
                head.method,
                path,
                &caller,
                body,
            ))
            .await
        }
        Route::Feedback => {
            let feedback =
                admin::api::feedback(&visit.gateway.ledger, visit.identity.scope(), &body);
            let receipt = Box::pin(feedback).await?;
            client.set_content_type(JSON);
            client.finish(StatusCode::OK, receipt.to_string().into());
            Ok(())
        }
    }
}
