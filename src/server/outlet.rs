//! Lets one plain `async fn` write a reply as it goes.
//!
//! The function runs inside the reply's body, not in a task of its own. So it waits for a slow
//! reader, and when the client hangs up it is dropped, and its upstream call with it.

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};

use axum::body::Body;
use bytes::Bytes;
use http::{Response, StatusCode};
use http_body::Frame;

pub enum Part {
    Whole(Response<Bytes>),
    /// The start of a reply that has more to come.
    First(Response<Bytes>),
    More(Bytes),
    /// Breaks the connection, so that a cut body does not look whole.
    Abort,
}

#[derive(Clone, Default)]
pub struct Outlet(Arc<Mutex<Option<Part>>>);

impl Outlet {
    /// Waits until the part has been taken.
    pub async fn send(&self, part: Part) {
        self.leave(part);
        // No waker is needed: whoever takes the part polls again when there is room for more.
        let mut waited = false;
        poll_fn(|_| match std::mem::replace(&mut waited, true) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        })
        .await;
    }

    /// Hands over the last part. It goes out once the writer has ended.
    pub fn leave(&self, part: Part) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(part);
    }

    fn take(&self) -> Option<Part> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

pub async fn reply_from<F>(write: impl FnOnce(Outlet) -> F) -> Response<Body>
where
    F: Future<Output = ()> + Send + 'static,
{
    let outlet = Outlet::default();
    let mut written = Written {
        writer: Some(Box::pin(write(outlet.clone()))),
        outlet,
        first: None,
    };
    match poll_fn(|context| written.poll_part(context)).await {
        Some(Part::Whole(response)) => response.map(Body::from),
        Some(Part::First(response)) => response.map(|first| {
            written.first = Some(first);
            Body::new(written)
        }),
        _ => {
            let mut response = Response::new(Body::empty());
            *response.status_mut() = StatusCode::BAD_GATEWAY;
            response
        }
    }
}

struct Written {
    writer: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
    outlet: Outlet,
    first: Option<Bytes>,
}

impl Written {
    fn poll_part(&mut self, context: &mut Context) -> Poll<Option<Part>> {
        let writer = self.writer.as_mut();
        if writer.is_some_and(|writer| writer.as_mut().poll(context).is_ready()) {
            self.writer = None;
        }
        match self.outlet.take() {
            None if self.writer.is_some() => Poll::Pending,
            part => Poll::Ready(part),
        }
    }
}

impl http_body::Body for Written {
    type Data = Bytes;
    type Error = std::io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        if let Some(first) = self.first.take() {
            return Poll::Ready(Some(Ok(Frame::data(first))));
        }
        self.poll_part(context).map(|part| match part? {
            Part::More(data) => Some(Ok(Frame::data(data))),
            _ => Some(Err(std::io::ErrorKind::ConnectionAborted.into())),
        })
    }
}

pub type Served = Result<Response<Body>, Infallible>;
