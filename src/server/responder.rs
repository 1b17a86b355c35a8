//! Writes the HTTP response to one client. Every route of the proxy address sends its status,
//! headers and errors through the [`Responder`].

use bytes::Bytes;
use http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use tokio_util::sync::CancellationToken;

use super::body_writer::{BodyPart, BodyWriter};
use super::request_context::RequestContext;
use crate::provider::Failure;
use crate::wire::{Api, ApiError};

pub const JSON: HeaderValue = HeaderValue::from_static("application/json");
pub const EVENT_STREAM: HeaderValue = HeaderValue::from_static("text/event-stream");

pub struct Responder {
    pub context: RequestContext,
    /// The API in whose format errors are written.
    pub api: Api,
    /// The headers of the provider's latest reply.
    pub provider_headers: HeaderMap,
    /// The gateway's own headers, which override the provider's.
    pub own_headers: HeaderMap,
    writer: BodyWriter,
    begun: Option<StatusCode>,
}

impl Responder {
    pub fn new(context: RequestContext, writer: BodyWriter) -> Self {
        Self {
            context,
            api: Api::default(),
            provider_headers: HeaderMap::new(),
            own_headers: HeaderMap::new(),
            writer,
            begun: None,
        }
    }

    /// Whether the status has gone out, so that an error can only be an event.
    pub fn has_begun(&self) -> bool {
        self.begun.is_some()
    }

    pub fn set_content_type(&mut self, content_type: HeaderValue) {
        self.own_headers.insert(CONTENT_TYPE, content_type);
    }

    /// See [`BodyWriter::detach`].
    pub async fn detach(&self) -> CancellationToken {
        self.writer.detach().await
    }

    /// Sends a part of a reply that has more to come.
    pub async fn send(&mut self, status: StatusCode, data: Bytes) {
        let part = match self.begun.replace(status) {
            Some(_) => BodyPart::More(data),
            None => {
                // Asks proxies in front of us not to hold the stream back.
                self.own_headers
                    .insert("x-accel-buffering", HeaderValue::from_static("no"));
                self.own_headers
                    .insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
                BodyPart::First(self.response(status, data))
            }
        };
        self.context.wait_for(self.writer.send(part)).await;
    }

    /// Sends the rest of a reply, or all of it.
    pub fn finish(&mut self, status: StatusCode, data: Bytes) {
        self.context.status = self.begun.unwrap_or(status).as_u16();
        let part = match self.begun {
            Some(_) => BodyPart::More(data),
            None => BodyPart::Whole(self.response(status, data)),
        };
        self.writer.send_last(part);
    }

    /// Refuses a request that can reach a model outside its key's list or with no price, or whose
    /// key has used up its budget. `others` are the models that the provider may call by itself.
    pub async fn check_key(
        &mut self,
        model: Option<&str>,
        others: &[String],
    ) -> Result<(), ApiError> {
        let context = &mut self.context;
        context.identity.allow_model(model)?;
        context.identity.allow_other_models(others)?;
        let checked = context.gateway.budgets.check(
            &context.gateway.ledger,
            &context.live,
            &context.identity,
            model,
            others,
        );
        checked.await.map_err(|refusal| {
            context.limited = Some(refusal.limit);
            self.own_headers.extend(refusal.headers);
            refusal.error
        })
    }

    pub fn refuse(&mut self, error: &ApiError) {
        self.context.error = Some(error.code);
        self.set_content_type(JSON);
        match error.code {
            "method_not_allowed" => {
                self.own_headers
                    .insert(ALLOW, HeaderValue::from_static("POST"));
            }
            "overloaded" => {
                self.context.limited = Some("overload");
                self.own_headers
                    .insert(RETRY_AFTER, HeaderValue::from_static("1"));
            }
            _ => {}
        }
        let status = StatusCode::from_u16(error.status).unwrap_or(StatusCode::BAD_GATEWAY);
        self.finish(status, self.api.error_body(error).into());
    }

    /// Ends a reply that has not begun, with the provider's own error where there is one.
    pub fn fail(&mut self, failure: Failure) {
        match failure {
            Failure::Gateway(error) => self.refuse(&error),
            Failure::Provider {
                provider,
                status,
                headers,
                body,
                ..
            } => {
                self.context.error = Some("provider_error");
                self.context.provider = Some(provider);
                self.provider_headers = headers;
                self.own_headers.remove(CONTENT_TYPE);
                let reshaped = self
                    .api
                    .reshape_error(status.as_u16(), &body)
                    .inspect(|_| self.set_content_type(JSON));
                self.finish(status, reshaped.map_or(body, Bytes::from));
            }
        }
    }

    /// Ends a reply that has begun and has no way to carry an error.
    pub fn abort(&mut self, error: &ApiError) {
        self.context.status = error.status;
        self.context.error = Some(error.code);
        self.writer.send_last(BodyPart::Abort);
    }

    fn response(&mut self, status: StatusCode, data: Bytes) -> Response<Bytes> {
        let mut headers = std::mem::take(&mut self.provider_headers);
        headers.extend(std::mem::take(&mut self.own_headers));
        for (name, value) in self
            .context
            .permit
            .iter()
            .flat_map(|permit| permit.headers())
        {
            headers.insert(name, value.clone());
        }
        if let Some(Ok(provider)) = self.context.provider.as_deref().map(HeaderValue::from_str) {
            headers.insert("x-clarigate-provider", provider);
        }
        if let Ok(id) = HeaderValue::from_str(self.context.trace.request_id()) {
            // The provider's own id is what its support asks for, so it stays.
            headers.entry("x-request-id").or_insert_with(|| id.clone());
            if self.api == Api::Messages {
                headers.entry("request-id").or_insert_with(|| id.clone());
            }
            headers.insert("x-clarigate-request-id", id);
        }
        let mut response = Response::new(data);
        *response.status_mut() = status;
        *response.headers_mut() = headers;
        response
    }
}
