//! Lets a plain `async fn` write an HTTP response in parts. `Responder` is built on it.
//!
//! The function runs inside the reply's body, not in a task of its own. So it waits for a slow
//! reader, and when the client hangs up it is dropped, and its upstream call with it. One that
//! will keep a thread busy asks for a task, or else its connection could not notice the hang-up.

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use axum::body::Body;
use bytes::Bytes;
use http::{Response, StatusCode};
use http_body::Frame;
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;

use super::lock;

pub enum BodyPart {
    Whole(Response<Bytes>),
    /// The start of a reply that has more to come.
    First(Response<Bytes>),
    More(Bytes),
    /// Breaks the connection, so that a cut body does not look whole.
    Abort,
    /// Asks for a task. The guard is dropped with the reply.
    Detach(DropGuard),
}

#[derive(Clone, Default)]
pub struct BodyWriter(Arc<Mutex<Option<BodyPart>>>);

impl BodyWriter {
    /// Waits until the part has been taken.
    pub async fn send(&self, part: BodyPart) {
        self.send_last(part);
        // No waker is needed: whoever takes the part polls again when there is room for more.
        let mut waited = false;
        poll_fn(|_| match std::mem::replace(&mut waited, true) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        })
        .await;
    }

    /// Goes on in a task of its own. The token is cancelled when the client hangs up.
    pub async fn detach(&self) -> CancellationToken {
        let hung_up = CancellationToken::new();
        self.send(BodyPart::Detach(hung_up.clone().drop_guard()))
            .await;
        hung_up
    }

    /// Hands over the last part. It goes out once the writer has ended.
    pub fn send_last(&self, part: BodyPart) {
        *lock(&self.0) = Some(part);
    }

    fn take(&self) -> Option<BodyPart> {
        lock(&self.0).take()
    }
}

pub async fn reply_from<F>(write: impl FnOnce(BodyWriter) -> F) -> Response<Body>
where
    F: Future<Output = ()> + Send + 'static,
{
    let writer = BodyWriter::default();
    let mut written = WrittenBody {
        task: Some(Box::pin(write(writer.clone()))),
        writer,
        first: None,
    };
    match poll_fn(|context| written.poll_part(context)).await {
        Some(BodyPart::Whole(response)) => response.map(Body::from),
        Some(BodyPart::First(response)) => response.map(|first| {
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

struct WrittenBody {
    task: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
    writer: BodyWriter,
    first: Option<Bytes>,
}

impl WrittenBody {
    fn poll_part(&mut self, context: &mut Context) -> Poll<Option<BodyPart>> {
        let task = self.task.as_mut();
        if task.is_some_and(|task| task.as_mut().poll(context).is_ready()) {
            self.task = None;
        }
        match self.writer.take() {
            None if self.task.is_some() => Poll::Pending,
            Some(BodyPart::Detach(guard)) => {
                self.detach(guard);
                self.poll_part(context)
            }
            part => Poll::Ready(part),
        }
    }

    /// Moves the function to a new task, and puts one in its place that passes its parts on.
    fn detach(&mut self, guard: DropGuard) {
        let mut moved = Self {
            task: self.task.take(),
            writer: std::mem::take(&mut self.writer),
            first: None,
        };
        let (sender, mut parts) = mpsc::channel(1);
        let running = AbortOnDropHandle::new(tokio::spawn(async move {
            while let Some(part) = poll_fn(|context| moved.poll_part(context)).await
                && sender.send(part).await.is_ok()
            {}
        }));
        let writer = self.writer.clone();
        self.task = Some(Box::pin(async move {
            let _until_dropped = (running, guard);
            while let Some(part) = parts.recv().await {
                writer.send(part).await;
            }
        }));
    }
}

impl http_body::Body for WrittenBody {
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
            BodyPart::More(data) => Some(Ok(Frame::data(data))),
            _ => Some(Err(std::io::ErrorKind::ConnectionAborted.into())),
        })
    }
}

pub type ServiceResult = Result<Response<Body>, Infallible>;

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn a_busy_writer_learns_that_its_client_has_left() {
        let (tell, mut told) = mpsc::channel(1);
        let reply = reply_from(async move |writer| {
            let hung_up = writer.detach().await;
            writer
                .send(BodyPart::First(Response::new("a".into())))
                .await;
            tokio::task::block_in_place(|| {
                tell.blocking_send("busy").unwrap();
                while !hung_up.is_cancelled() {
                    std::thread::yield_now();
                }
                tell.blocking_send("stopped").unwrap();
            });
        });
        let reply = reply.await;
        assert_eq!(told.recv().await, Some("busy"));
        drop(reply);
        assert_eq!(told.recv().await, Some("stopped"));
    }
}
