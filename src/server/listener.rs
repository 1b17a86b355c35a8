//! Accepts connections and serves HTTP/1.1 on them. `run` starts it once for each address.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use http::{Request, Response};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;
use tower::{Service, ServiceExt};

use super::Gateway;

/// Beyond those with a request in flight, this many connections may sit idle or be refused.
const SPARE_CONNECTIONS: usize = 10_000;

/// Returns once `stop` is cancelled and the open requests have ended.
pub async fn serve<S>(
    listener: TcpListener,
    service: S,
    gateway: Arc<Gateway>,
    stop: CancellationToken,
) where
    S: Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future: Send>,
    S: Clone + Send + 'static,
{
    let service = service.map_request(|request: Request<Incoming>| request.map(Body::new));
    let connections = GracefulShutdown::new();
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        let limits = gateway.live().config.limits;
        let stream = match accepted {
            Ok(_)
                if connections.count()
                    >= limits.concurrent_requests.saturating_add(SPARE_CONNECTIONS) =>
            {
                continue;
            }
            Ok((stream, _)) => stream,
            Err(error) => {
                // Most likely out of file descriptors, which only time mends.
                tracing::warn!(%error, "a connection could not be accepted");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        // Without it, a small chunk would wait for the next. A failure costs only that.
        let _ = stream.set_nodelay(true);
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(limits.client_timeout));
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            // This also closes an idle connection, which must outlast a load balancer's 60 seconds.
            .header_read_timeout(
                limits
                    .client_timeout
                    .saturating_add(limits.client_timeout / 4),
            )
            .serve_connection(
                TokioIo::new(Box::pin(stream)),
                TowerToHyperService::new(service.clone()),
            );
        tokio::spawn(connections.watch(connection));
    }
    drop(listener);
    connections.shutdown().await;
}
