//! The [`Identity`] of whoever sent a request: which key they used, and which models and contracts
//! it allows. `Access::identify` makes one for each request.

use std::sync::Arc;

use http::HeaderMap;
use http::header::AUTHORIZATION;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use wildmatch::WildMatch;

use super::limiter::Limiter;
use crate::config::access::{ANONYMOUS, Key};
use crate::config::budget::Budget;
use crate::contract::{Mode, OnGap};
use crate::wire::{ApiError, json};

const CONTEXT_HEADER: &str = "x-clarigate-context";
const LONGEST_CONTEXT: usize = 8192;

pub type Fingerprint = [u8; 32];

pub fn fingerprint(secret: &[u8]) -> Fingerprint {
    Sha256::digest(secret).into()
}

/// The keys in the headers that OpenAI's, Azure's and Anthropic's clients use.
pub fn presented_keys(headers: &HeaderMap) -> impl Iterator<Item = &[u8]> {
    let bearer = headers.get(AUTHORIZATION).and_then(|value| {
        let (scheme, key) = value.as_bytes().split_at_checked("bearer ".len())?;
        scheme.eq_ignore_ascii_case(b"bearer ").then_some(key)
    });
    let plain = ["api-key", "x-api-key"].map(|name| Some(headers.get(name)?.as_bytes()));
    (bearer.into_iter().chain(plain.into_iter().flatten()))
        .map(<[u8]>::trim_ascii)
        .filter(|key| !key.is_empty())
}

/// A gateway key, and what it has used in this process.
pub struct KeyState {
    pub key: Key,
    pub fingerprint: Fingerprint,
    pub limiter: Limiter,
}

#[derive(Clone)]
pub struct Identity(Kind);

#[derive(Clone)]
enum Kind {
    Anonymous,
    /// The gateway has no keys. Holds a short hash of the client's own credentials.
    OwnKey(Arc<str>),
    GatewayKey(Arc<KeyState>),
}

impl Identity {
    pub fn anonymous() -> Self {
        Self(Kind::Anonymous)
    }

    pub(super) fn with_own_credentials(secrets: &[Vec<u8>]) -> Self {
        if secrets.is_empty() {
            return Self::anonymous();
        }
        // The ledger has records under this hash of a lone key, so that must not change. No header
        // can hold a line break.
        let key = &secrets.join(&b'\n');
        // The colon keeps it apart from every gateway key's name.
        let scope = format!("key:{}", hex::encode(&fingerprint(key)[..8]));
        Self(Kind::OwnKey(scope.into()))
    }

    pub(super) fn of(key_state: &Arc<KeyState>) -> Self {
        Self(Kind::GatewayKey(Arc::clone(key_state)))
    }

    pub(super) fn key_state(&self) -> Option<&Arc<KeyState>> {
        match &self.0 {
            Kind::GatewayKey(key_state) => Some(key_state),
            Kind::Anonymous | Kind::OwnKey(_) => None,
        }
    }

    fn key(&self) -> Option<&Key> {
        self.key_state().map(|key_state| &key_state.key)
    }

    /// The key's name. There are only so many of these, so it can be a metric's label.
    pub fn name(&self) -> &str {
        self.key().map_or(ANONYMOUS, |key| &key.name)
    }

    /// The name under which this caller's records are stored, apart from other callers'.
    pub fn scope(&self) -> &str {
        match &self.0 {
            Kind::OwnKey(scope) => scope,
            Kind::Anonymous | Kind::GatewayKey(_) => self.name(),
        }
    }

    pub fn uses_gateway_key(&self) -> bool {
        self.key_state().is_some()
    }

    pub fn mode(&self) -> Option<Mode> {
        self.key()?.mode
    }

    pub fn on_gap(&self) -> Option<OnGap> {
        self.key()?.on_gap
    }

    /// The header's context, with the key's own members in place of any of the same name.
    pub fn context(&self, headers: &HeaderMap) -> Result<Map<String, Value>, ApiError> {
        let broken = |cause: &str| {
            let message = format!("The header {CONTEXT_HEADER} {cause}.");
            ApiError::new(400, "invalid_context", message)
        };
        let mut context = match Vec::from_iter(headers.get_all(CONTEXT_HEADER))[..] {
            [] => Map::new(),
            [value] if value.len() > LONGEST_CONTEXT => {
                return Err(broken(&format!("is over {LONGEST_CONTEXT} bytes long")));
            }
            [value] => match str::from_utf8(value.as_bytes()).map(json::exact) {
                Ok(Ok(Value::Object(members))) => members,
                _ => {
                    return Err(broken(
                        "must be one JSON object in UTF-8, with no key twice",
                    ));
                }
            },
            _ => return Err(broken("was sent more than once")),
        };
        context.extend(self.key().into_iter().flat_map(|key| key.context.clone()));
        Ok(context)
    }

    pub fn budget(&self) -> Option<Budget> {
        self.key()?.budget
    }

    /// Whether it matters to the key which models a request can reach.
    pub fn is_limited_by_model(&self) -> bool {
        (self.key()).is_some_and(|key| key.budget.is_some() || key.models.is_some())
    }

    pub fn limits_tokens(&self) -> bool {
        (self.key()).is_some_and(|key| key.limits.tokens_per_minute.is_some())
    }

    /// `None` is a request whose model cannot be read, which only `*` allows.
    pub fn allow_model(&self, model: Option<&str>) -> Result<(), ApiError> {
        let allowed = self.key().and_then(|key| key.models.as_deref());
        if allows(allowed, model.unwrap_or_default()) {
            return Ok(());
        }
        let name = self.name();
        let message = match model {
            Some(model) => format!("The key `{name}` may not use the model `{model:.100}`."),
            None => {
                format!("The key `{name}` may use only some models, and this request names none.")
            }
        };
        Err(ApiError {
            param: Some("model"),
            ..ApiError::new(403, "model_not_allowed", message)
        })
    }

    /// For the models that the provider may call by itself, such as a fallback.
    pub fn allow_other_models(&self, others: &[String]) -> Result<(), ApiError> {
        others.iter().try_for_each(|model| match self.allow_model(Some(model)) {
            Err(error) if model.is_empty() => Err(ApiError {
                message: format!("The key `{}` may use only some models, so a request must name its fallbacks.", self.name()),
                ..error
            }),
            allowed => allowed,
        })
    }

    /// Refuses a written contract that is outside the key's list, rather than inferring a looser
    /// one.
    pub fn allow_contract(&self, task: &str) -> Result<(), ApiError> {
        if allows(self.key().and_then(|key| key.contracts.as_deref()), task) {
            return Ok(());
        }
        let name = self.name();
        let message = format!("The key `{name}` may not use the task `{task}`.");
        Err(ApiError {
            param: Some("tools"),
            ..ApiError::new(403, "contract_not_allowed", message)
        })
    }
}

fn allows(patterns: Option<&[WildMatch]>, name: &str) -> bool {
    patterns.is_none_or(|patterns| patterns.iter().any(|pattern| pattern.matches(name)))
}
