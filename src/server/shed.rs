//! Past the stated concurrency a request is refused at once, never queued.
//!
//! tower's own limit frees a slot when the reply's head is ready; a stream must keep it to its end.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use axum::body::Body;
use futures_util::future::Either;
use http::Response;
use tower::Service;

use super::body::discard;
use super::client::Client;
use super::outlet::{Served, reply_from};
use super::proxy::Arrival;
use crate::wire::ApiError;

pub fn overloaded(limit: &str) -> ApiError {
    let message = format!("The gateway is at its limit of `{limit}`. Try again shortly.");
    ApiError::new(503, "overloaded", message)
}

#[derive(Clone)]
pub struct Shed<S>(pub S);

impl<S> Service<Arrival> for Shed<S>
where
    S: Service<Arrival, Response = Response<Body>, Error = Infallible>,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = Either<S::Future, Pin<Box<dyn Future<Output = Served> + Send>>>;

    fn poll_ready(&mut self, context: &mut Context) -> Poll<Result<(), S::Error>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, mut arrival: Arrival) -> Self::Future {
        let limit = arrival.visit.live.config.limits.concurrent_requests;
        if arrival.visit.slot.grow(1, limit) {
            return Either::Left(self.0.call(arrival));
        }
        discard(arrival.request.into_body());
        let refuse = |outlet| async move {
            Client::new(arrival.visit, outlet).refuse(&overloaded("concurrent_requests"));
        };
        Either::Right(Box::pin(async { Ok(reply_from(refuse).await) }))
    }
}
