//! Access control: who may call, and how much. `proxy` asks [`Access`] to check a request's origin,
//! identify its key and admit it under the key's limits, before the body is read.

mod browser;
mod identity;
mod lease;
mod limiter;
mod named_model;
mod permit;

use std::net::SocketAddr;
use std::sync::Arc;

use http::{HeaderMap, Method};
use secrecy::ExposeSecret;
use subtle::{ConditionallySelectable, ConstantTimeEq};

pub use identity::Identity;
pub use named_model::named_model;
pub use permit::{LimitExceeded, Permit};

use super::valkey::Valkey;
use crate::config::access::{Limits, Settings};
use crate::provider::credentials;
use crate::wire::ApiError;
use browser::OriginPolicy;
use identity::{Fingerprint, KeyState, fingerprint, presented_keys};
use limiter::Limiter;

pub struct Access {
    key_states: Vec<Arc<KeyState>>,
    admin_token: Option<Fingerprint>,
    pages: OriginPolicy,
    valkey: Option<Valkey>,
}

impl Access {
    /// Needs a tokio runtime. A key that `previous` had too keeps what it has used.
    pub fn new(settings: &Settings, previous: Option<&Self>) -> Result<Self, String> {
        let earlier = previous.map_or(&[][..], |previous| &previous.key_states);
        let key_states = settings.keys.iter().map(|key| {
            let same = earlier
                .iter()
                .find(|key_state| key_state.key.name == key.name);
            Arc::new(KeyState {
                fingerprint: fingerprint(key.secret.expose_secret().as_bytes()),
                limiter: Limiter::new(key.limits, same.map(|key_state| &key_state.limiter)),
                key: key.clone(),
            })
        });
        let connected = previous.and_then(|previous| previous.valkey.as_ref());
        let valkey = settings.valkey_url.as_ref().map(|url| {
            let kept = connected.filter(|valkey| valkey.is_at(url));
            kept.cloned().map_or_else(|| Valkey::connect(url), Ok)
        });
        let admin_token = settings.admin_token.as_ref();
        let admin_token = admin_token.map(|token| token.expose_secret().trim());
        if admin_token == Some("") {
            return Err("the admin token is empty".into());
        }
        Ok(Self {
            key_states: key_states.collect(),
            admin_token: admin_token.map(|token| fingerprint(token.as_bytes())),
            pages: OriginPolicy::new(settings),
            valkey: valkey.transpose()?,
        })
    }

    /// Keeps web pages away from the proxy address, but for those in `allowed_origins`.
    pub fn guard_proxy(&self, headers: &HeaderMap, listen: SocketAddr) -> Result<(), ApiError> {
        let needs_key = !self.key_states.is_empty();
        self.pages.check_host(headers, listen, needs_key)?;
        self.pages.check_proxy(headers)
    }

    /// What a reply to a page in `allowed_origins` must carry, a preflight's too.
    pub fn cors_headers(&self, headers: &HeaderMap) -> Option<HeaderMap> {
        self.pages.cors_headers(headers)
    }

    /// Keeps other sites' pages away from the admin address, and asks for the token where set.
    pub fn guard_admin(
        &self,
        method: &Method,
        path: &str,
        headers: &HeaderMap,
        listen: SocketAddr,
    ) -> Result<(), ApiError> {
        let room = path.split('/').find(|part| !part.is_empty());
        let holds_data = room.is_some_and(|room| {
            room.eq_ignore_ascii_case("api") || room.eq_ignore_ascii_case("metrics")
        });
        let only_reads = matches!(*method, Method::GET | Method::HEAD);
        let needs_token = self.admin_token.is_some();
        self.pages.check_host(headers, listen, needs_token)?;
        self.pages.check_admin(headers, only_reads)?;
        match &self.admin_token {
            Some(token) if holds_data || !only_reads => {
                let is_token = |sent| bool::from(fingerprint(sent).ct_eq(token));
                let message = "This needs the admin token, as `Authorization: Bearer TOKEN`.";
                (presented_keys(headers).any(is_token).then_some(()))
                    .ok_or_else(|| ApiError::new(401, "invalid_admin_token", message))
            }
            _ => Ok(()),
        }
    }

    pub fn identify(&self, headers: &HeaderMap, query: Option<&str>) -> Result<Identity, ApiError> {
        if self.key_states.is_empty() {
            return Ok(Identity::with_own_credentials(&credentials(headers, query)));
        }
        let mut presented = presented_keys(headers).peekable();
        let message = match presented.peek() {
            Some(_) => "This API key is not one of the gateway's keys.",
            None => "This gateway needs an API key, as `Authorization: Bearer KEY`.",
        };
        let key_state = presented.find_map(|key| self.state_of(key));
        (key_state.map(Identity::of)).ok_or_else(|| ApiError::new(401, "invalid_api_key", message))
    }

    /// Finds a key. It compares every key's hash, so that timing reveals nothing about any key.
    fn state_of(&self, key: &[u8]) -> Option<&Arc<KeyState>> {
        let sent = fingerprint(key);
        let mut found = u64::MAX;
        for (place, key_state) in (0..).zip(&self.key_states) {
            found.conditional_assign(&place, key_state.fingerprint.ct_eq(&sent));
        }
        self.key_states.get(usize::try_from(found).ok()?)
    }

    /// Counts a request against its key's limits.
    pub async fn admit(&self, identity: &Identity) -> Result<Permit, LimitExceeded> {
        match identity.key_state() {
            Some(key_state) if key_state.key.limits != Limits::default() => {
                Permit::request(key_state, self.valkey.as_ref()).await
            }
            _ => Ok(Permit::default()),
        }
    }

    pub fn valkey(&self) -> Option<&Valkey> {
        self.valkey.as_ref()
    }

    /// Whether Valkey answers, where one is configured.
    pub fn shared_limits_up(&self) -> Option<bool> {
        self.valkey.as_ref().map(Valkey::is_up)
    }
}
