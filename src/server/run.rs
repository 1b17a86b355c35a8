//! Starts and stops the server for `clarigate serve` and `demo`: it binds both addresses, handles
//! signals, and lets open requests finish.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{Gateway, Reloader, StartError, admin, listener, proxy};
use crate::config::Config;
use crate::gate::Policy;
use crate::ledger::Ledger;

const BACKLOG: u32 = 4096;
const SIGXFSZ: i32 = 25;

pub struct Server {
    pub gateway: Arc<Gateway>,
    proxy: TcpListener,
    admin: TcpListener,
}

impl Server {
    /// The gateway's config then holds the addresses that were really bound.
    pub fn bind(mut config: Config, policy: Policy, ledger: Ledger) -> Result<Self, StartError> {
        let proxy = bind(config.listen, "--listen")?;
        let admin = bind(config.admin_listen, "--admin-listen")?;
        (config.listen, config.admin_listen) = (proxy.local_addr()?, admin.local_addr()?);
        let gateway = Gateway::new(config, policy, ledger)?;
        Ok(Self {
            gateway,
            proxy,
            admin,
        })
    }

    /// Serves until SIGTERM or SIGINT. `pages` joins the admin address's own routes.
    pub async fn run(self, pages: Router, reloader: Option<Reloader>) -> Result<(), StartError> {
        let Self {
            gateway,
            proxy,
            admin,
        } = self;
        let mut hangup = signal(SignalKind::hangup())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        // Unhandled, it would end the process when the ledger's file meets a size limit.
        let _file_too_large = signal(SignalKind::from_raw(SIGXFSZ))?;
        // Each stream takes two descriptors, and the usual soft limit is 1,024.
        if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
            tracing::warn!(%error, "the limit on open files could not be raised");
        }
        let reloader = reloader.map(Arc::new);
        let _watching = reloader.clone().map(|reloader| {
            let loaded = reloader.snapshot(&gateway);
            AbortOnDropHandle::new(tokio::spawn(reloader.watch(Arc::clone(&gateway), loaded)))
        });

        let service = proxy::service(Arc::clone(&gateway));
        let stop = gateway.stopping.clone();
        let proxying = tokio::spawn(listener::serve(proxy, service, Arc::clone(&gateway), stop));
        // The admin address stays up to the end, so that probes and scrapes see the draining.
        let routes = admin::routes(Arc::clone(&gateway), pages);
        let serving = listener::serve(
            admin,
            routes,
            Arc::clone(&gateway),
            CancellationToken::new(),
        );
        let _administering = AbortOnDropHandle::new(tokio::spawn(serving));
        announce(&gateway);

        loop {
            tokio::select! {
                _ = hangup.recv() => reloader.iter().for_each(|reloader| reloader.reload(&gateway)),
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
            }
        }
        tracing::info!("stopping; open requests may finish");
        gateway.stopping.cancel();
        let patience = gateway.live().config.limits.shutdown_timeout;
        tokio::select! {
            _ = proxying => {}
            _ = interrupt.recv() => {}
            () = tokio::time::sleep(patience) => tracing::warn!("requests were still open at `shutdown_timeout`"),
        }
        gateway.ledger.close().await;
        Ok(())
    }
}

fn bind(address: SocketAddr, flag: &str) -> Result<TcpListener, StartError> {
    let listen = || {
        let socket = if address.is_ipv4() {
            TcpSocket::new_v4()
        } else {
            TcpSocket::new_v6()
        }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    listen().map_err(|error| format!("cannot listen on {address} ({flag}): {error}").into())
}

fn announce(gateway: &Gateway) {
    let live = gateway.live();
    tracing::info!(
        base_url = format!("http://{}/v1", live.config.listen),
        admin = format!("http://{}", live.config.admin_listen),
        mode = live.config.mode.as_str(),
        contracts = live.policy.contracts.len(),
        "listening"
    );
    if live.config.upstream.is_empty() {
        tracing::warn!(
            "there is no provider, so only POST /v1/clarigate/check is served; to proxy a model, \
             give --upstream URL or a config file with a [[provider]]"
        );
    }
}
