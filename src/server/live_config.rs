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
        // That is how a file looks while an editor is halfway through saving it.
        let is_bare = |config: &Config| config.upstream.is_empty() && config.access.keys.is_empty();
        if is_bare(&config) && previous.is_some_and(|live| !is_bare(&live.config)) {
            return Err("there is no provider and no key left; restart if that is meant".into());
        }
        Ok(Self {
            providers: Providers::new(&config.upstream, previous.map(|live| &live.providers))?,
            access: Access::new(&config.access, previous.map(|live| &live.access))?,
            config,
            policy,
        })
    }
}
