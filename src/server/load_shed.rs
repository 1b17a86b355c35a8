//! The tower layer in front of `proxy` that enforces `concurrent_requests`. A request over the
//! limit is refused at once, never queued.
//!
//! tower's own limit frees a slot when the reply's head is ready; a stream must keep it to its end.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use axum::body::Body;
use futures_util::future::Either;
use http::{Request, Response};
use tower::Service;

use super::body::discard;
use super::body_writer::{ServiceResult, reply_from};
use super::capacity::overloaded;
use super::request_context::RequestContext;
use super::responder::Responder;

/// A request with its context, as it passes through this layer to `proxy`.
pub struct IncomingRequest {
    pub context: RequestContext,
    pub request: Request<Body>,
}

#[derive(Clone)]
pub struct LoadShed<S>(pub S);

impl<S> Service<IncomingRequest> for LoadShed<S>
where
    S: Service<IncomingRequest, Response = Response<Body>, Error = Infallible>,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = Either<S::Future, Pin<Box<dyn Future<Output = ServiceResult> + Send>>>;

    fn poll_ready(&mut self, context: &mut Context) -> Poll<Result<(), S::Error>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, mut incoming: IncomingRequest) -> Self::Future {
        let limit = incoming.context.live.config.limits.concurrent_requests;
        if incoming.context.slot.grow(1, limit) {
            return Either::Left(self.0.call(incoming));
        }
        discard(incoming.request.into_body());
        let refuse = |writer| async move {
            Responder::new(incoming.context, writer).refuse(&overloaded("concurrent_requests"));
        };
        Either::Right(Box::pin(async { Ok(reply_from(refuse).await) }))
    }
}
