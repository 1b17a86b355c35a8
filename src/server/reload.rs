//! Watches the config, contract and key files, and replaces the gateway's `LiveConfig` when they
//! change. No request is dropped.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::{Gateway, StartError};
use crate::config::Config;
use crate::files::files_in;

/// Files are polled, which works on network mounts and through swapped links alike.
const POLL: Duration = Duration::from_millis(300);

pub struct Reloader {
    pub config_file: Option<PathBuf>,
    /// Reads the config again, with the command line's flags over it.
    pub load: Box<dyn Fn() -> Result<Config, StartError> + Send + Sync>,
}

type Snapshot = Vec<(PathBuf, Option<(SystemTime, u64)>)>;

impl Reloader {
    pub(super) fn snapshot(&self, gateway: &Gateway) -> Snapshot {
        let live = gateway.live();
        let key_files = live
            .config
            .upstream
            .providers
            .iter()
            .filter_map(|p| p.key_file.clone());
        let contracts = live.config.contracts.clone();
        let contracts = contracts.and_then(|folder| files_in(&folder).ok());
        let files = self
            .config_file
            .iter()
            .cloned()
            .chain(contracts.into_iter().flatten())
            .chain(key_files)
            .chain(live.config.messages.clone());
        let state = |path: PathBuf| {
            let about = path.metadata().ok();
            (
                path,
                about.and_then(|about| Some((about.modified().ok()?, about.len()))),
            )
        };
        files.map(state).collect()
    }

    pub(super) async fn watch(self: Arc<Self>, gateway: Arc<Gateway>, mut loaded: Snapshot) {
        let mut seen = loaded.clone();
        loop {
            tokio::time::sleep(POLL).await;
            let now = tokio::task::block_in_place(|| self.snapshot(&gateway));
            // Wait until the files have stopped changing, since one may be half written.
            if now == seen && now != loaded {
                self.reload(&gateway);
                loaded = now.clone();
            }
            seen = now;
        }
    }

    pub(super) fn reload(&self, gateway: &Gateway) {
        let result = tokio::task::block_in_place(|| {
            let config = (self.load)()?;
            let policy = config.policy()?;
            gateway.replace(config, policy)
        });
        gateway.telemetry.reloaded(result.is_ok());
        gateway.reload_fault.store(
            result
                .as_ref()
                .err()
                .map(|error| Arc::new(error.to_string())),
        );
        match result {
            Ok(()) => tracing::info!(
                contracts = gateway.live().policy.contracts.len(),
                "reloaded"
            ),
            Err(error) => {
                let cause = error.to_string();
                tracing::error!(cause, "reload failed; the old settings stay in force");
            }
        }
    }
}
