//! The reply to one client: the one place where statuses, headers and errors are written.

use bytes::Bytes;
use http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, Response, StatusCode};

use super::outlet::{Outlet, Part};
use super::visit::Visit;
use crate::provider::Failure;
use crate::wire::ApiError;

pub const JSON: HeaderValue = HeaderValue::from_static("application/json");
pub const EVENT_STREAM: HeaderValue = HeaderValue::from_static("text/event-stream");

pub struct Client {
    pub visit: Visit,
    /// Those of the provider's latest reply.
    pub provider_headers: HeaderMap,
    /// The gateway's own, which take the place of the provider's.
    pub own_headers: HeaderMap,
    outlet: Outlet,
    begun: Option<StatusCode>,
}

impl Client {
    pub fn new(visit: Visit, outlet: Outlet) -> Self {
        Self {
            visit,
            provider_headers: HeaderMap::new(),
            own_headers: HeaderMap::new(),
            outlet,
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

    /// Sends a part of a reply that has more to come.
    pub async fn send(&mut self, status: StatusCode, data: Bytes) {
        let part = match self.begun.replace(status) {
            Some(_) => Part::More(data),
            None => {
                // Asks proxies in front of us not to hold the stream back.
                self.own_headers
                    .insert("x-accel-buffering", HeaderValue::from_static("no"));
                self.own_headers
                    .insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
                Part::First(self.response(status, data))
            }
        };
        self.visit.wait_for(self.outlet.send(part)).await;
    }

    /// Sends the rest of a reply, or all of it.
    pub fn finish(&mut self, status: StatusCode, data: Bytes) {
        self.visit.status = self.begun.unwrap_or(status).as_u16();
        let part = match self.begun {
            Some(_) => Part::More(data),
            None => Part::Whole(self.response(status, data)),
        };
        self.outlet.leave(part);
    }

    pub fn refuse(&mut self, error: &ApiError) {
        self.refuse_with(error, error.to_json().to_string());
    }

    pub fn refuse_with(&mut self, error: &ApiError, body: String) {
        self.visit.error = Some(error.code);
        self.set_content_type(JSON);
        match error.code {
            "method_not_allowed" => {
                self.own_headers
                    .insert(ALLOW, HeaderValue::from_static("POST"));
            }
            "overloaded" => {
                self.visit.limited = Some("overload");
                self.own_headers
                    .insert(RETRY_AFTER, HeaderValue::from_static("1"));
            }
            _ => {}
        }
        let status = StatusCode::from_u16(error.status).unwrap_or(StatusCode::BAD_GATEWAY);
        self.finish(status, body.into());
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
            } => {
                self.visit.error = Some("provider_error");
                self.visit.provider = Some(provider);
                self.provider_headers = headers;
                self.own_headers.remove(CONTENT_TYPE);
                self.finish(status, body);
            }
        }
    }

    /// Ends a reply that has begun and has no way to carry an error.
    pub fn abort(&mut self, error: &ApiError) {
        self.visit.status = error.status;
        self.visit.error = Some(error.code);
        self.outlet.leave(Part::Abort);
    }

    fn response(&mut self, status: StatusCode, data: Bytes) -> Response<Bytes> {
        let mut headers = std::mem::take(&mut self.provider_headers);
        headers.extend(std::mem::take(&mut self.own_headers));
        for (name, value) in self.visit.permit.iter().flat_map(|permit| permit.headers()) {
            headers.insert(name, value.clone());
        }
        if let Some(Ok(provider)) = self.visit.provider.as_deref().map(HeaderValue::from_str) {
            headers.insert("x-clarigate-provider", provider);
        }
        if let Ok(id) = HeaderValue::from_str(self.visit.trace.request_id()) {
            // The provider's own id is what its support asks for, so it stays.
            headers.entry("x-request-id").or_insert_with(|| id.clone());
            headers.insert("x-clarigate-request-id", id);
        }
        let mut response = Response::new(data);
        *response.status_mut() = status;
        *response.headers_mut() = headers;
        response
    }
}
