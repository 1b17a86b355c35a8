//! Everything that is built from the config. A reload builds another [`LiveConfig`], and the
//! `Gateway` swaps it in.

use super::StartError;
use super::access::Access;
use crate::config::Config;
use crate::gate::Policy;
use crate::provider::Providers;

/// The part that a reload replaces. A request keeps the one that it began with.
pub struct LiveConfig {
    pub config: Config,
    pub policy: Policy,
    pub providers: Providers,
    pub access: Access,
}

/// Refuses settings that cannot be served, or not safely.
pub fn check(config: &Config) -> Result<(), StartError> {
    if config.upstream.is_empty() {
        let cause =
            "there is no provider: give --upstream URL, or a config file with a [[provider]]";
        return Err(cause.into());
    }
    if config.access.share_responses_for.is_some() && config.access.valkey_url.is_none() {
        return Err("`share_responses_for` needs Valkey: give `valkey_url` or --valkey-url".into());
    }
    let holds_keys = config.upstream.holds_keys();
    Ok(config
        .access
        .check_exposure(config.listen, config.admin_listen, holds_keys)?)
}

impl LiveConfig {
    pub(super) fn new(
        config: Config,
        policy: Policy,
        previous: Option<&Self>,
    ) -> Result<Self, StartError> {
        check(&config)?;
        Ok(Self {
            providers: Providers::new(&config.upstream, previous.map(|live| &live.providers))?,
            access: Access::new(&config.access, previous.map(|live| &live.access))?,
            config,
            policy,
        })
    }
}
