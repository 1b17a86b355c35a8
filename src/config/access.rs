//! The `[[key]]` and `[access]` sections: gateway keys, their limits, and who may reach each
//! address. `server::access` enforces them.

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;
use url::Url;
use wildmatch::WildMatch;

use super::Checker;
use super::budget::{self, Budget};
use super::upstream::check_name;
use crate::contract::{Mode, OnGap};

/// The name of whoever calls a gateway that has no keys.
pub const ANONYMOUS: &str = "anonymous";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeySection {
    name: Spanned<String>,
    secret_env: Spanned<String>,
    models: Option<Vec<String>>,
    contracts: Option<Vec<String>>,
    mode: Option<Mode>,
    on_gap: Option<OnGap>,
    #[serde(default)]
    context: toml::Table,
    budget: Option<Spanned<Budget>>,
    requests_per_minute: Option<Spanned<u32>>,
    tokens_per_minute: Option<Spanned<u32>>,
    concurrent_requests: Option<Spanned<u32>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AccessSection {
    admin_token_env: Option<Spanned<String>>,
    valkey_url: Option<Spanned<String>>,
    valkey_url_env: Option<Spanned<String>>,
    /// How long Valkey keeps Responses conversations, which hold users' text.
    #[serde(deserialize_with = "super::optional_duration")]
    share_responses_for: Option<Duration>,
    allow_open: bool,
    allowed_origins: Vec<Spanned<String>>,
    allowed_hosts: Vec<Spanned<String>>,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub keys: Vec<Key>,
    pub admin_token: Option<SecretString>,
    pub valkey_url: Option<SecretString>,
    /// How long Valkey keeps Responses conversations; unset, it gets none.
    pub share_responses_for: Option<Duration>,
    /// Anyone who reaches the proxy address may spend the providers' keys.
    pub allow_open: bool,
    /// Web pages that may call the proxy address, spelt as a browser's `Origin` is.
    pub allowed_origins: Vec<String>,
    /// In lower case, without a port.
    pub allowed_hosts: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Key {
    pub name: String,
    pub secret: SecretString,
    /// Unset, every model is allowed.
    pub models: Option<Vec<WildMatch>>,
    /// Unset, every written contract is allowed.
    pub contracts: Option<Vec<WildMatch>>,
    pub mode: Option<Mode>,
    pub on_gap: Option<OnGap>,
    /// What every request of the key vouches for, whatever its header says.
    pub context: Map<String, Value>,
    pub budget: Option<Budget>,
    pub limits: Limits,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub requests_per_minute: Option<NonZeroU32>,
    pub tokens_per_minute: Option<NonZeroU32>,
    pub concurrent_requests: Option<NonZeroU32>,
}

/// Checks the keys' budgets against the prices, and returns whether any key has one. `also` is the
/// second look's model, which any key may cause a call of.
pub fn check_budgets(
    keys: &[KeySection],
    also: Option<&String>,
    upstream: &super::upstream::Settings,
    checker: &mut Checker,
) -> bool {
    for (key, written) in keys
        .iter()
        .filter_map(|key| Some((key, key.budget.as_ref()?)))
    {
        let mut models = key.models.clone().unwrap_or_else(|| vec!["*".into()]);
        models.extend(also.cloned());
        budget::check(written, &models, upstream, checker);
    }
    keys.iter().any(|key| key.budget.is_some())
}

pub fn check(keys: Vec<KeySection>, access: AccessSection, checker: &mut Checker) -> Settings {
    let keys = check_keys(keys, checker);
    let admin_token = access.admin_token_env.as_ref().and_then(|variable| {
        let token = checker.secret(variable)?;
        if let Some(key) = key_with(&token, &keys) {
            let message = format!("the admin token is also the secret of the key `{key}`");
            checker.problem(variable.span(), message);
        }
        Some(token)
    });

    Settings {
        keys,
        share_responses_for: access.share_responses_for,
        admin_token,
        valkey_url: check_valkey_url(&access, checker),
        allow_open: access.allow_open,
        allowed_origins: (access.allowed_origins.iter())
            .filter_map(|origin| check_origin(origin, checker))
            .collect(),
        allowed_hosts: (access.allowed_hosts.iter())
            .filter_map(|host| check_host(host, checker))
            .collect(),
    }
}

impl Settings {
    /// Refuses addresses that would open the providers' keys or the console to a network.
    pub fn check_exposure(
        &self,
        listen: SocketAddr,
        admin: SocketAddr,
        holds_provider_keys: bool,
    ) -> Result<(), String> {
        let is_exposed = |address: SocketAddr| !address.ip().to_canonical().is_loopback();
        if is_exposed(listen) && holds_provider_keys && self.keys.is_empty() && !self.allow_open {
            return Err(format!(
                "anyone who reaches {listen} could spend the providers' keys; add a gateway key \
                 ([[key]]), listen on loopback, or set `allow_open = true` under [access]"
            ));
        }
        if is_exposed(admin) && self.admin_token.is_none() {
            return Err(format!(
                "the admin address {admin} is beyond loopback and needs a token; set \
                 CLARIGATE_ADMIN_TOKEN, or `admin_token_env` under [access]"
            ));
        }
        Ok(())
    }
}

fn check_keys(sections: Vec<KeySection>, checker: &mut Checker) -> Vec<Key> {
    let mut names = std::collections::HashSet::new();
    let mut keys = Vec::new();
    for section in sections {
        let name = &section.name;
        check_name(name, checker);
        if name.get_ref() == ANONYMOUS {
            checker.problem(name.span(), "this name is kept for callers without a key");
        } else if !names.insert(name.get_ref().clone()) {
            checker.problem(name.span(), format!("two keys are named `{name}`"));
        }
        let limits = Limits {
            requests_per_minute: check_limit(section.requests_per_minute, checker),
            tokens_per_minute: check_limit(section.tokens_per_minute, checker),
            concurrent_requests: check_limit(section.concurrent_requests, checker),
        };
        let Some(secret) = checker.secret(&section.secret_env) else {
            continue;
        };
        if let Some(other) = key_with(&secret, &keys) {
            let message = format!("the key `{other}` has the same secret");
            checker.problem(section.secret_env.span(), message);
        }
        let patterns = |list: Vec<String>| list.iter().map(|p| WildMatch::new(p)).collect();
        keys.push(Key {
            name: section.name.into_inner(),
            secret,
            models: section.models.map(patterns),
            contracts: section.contracts.map(patterns),
            mode: section.mode,
            on_gap: section.on_gap,
            context: members(section.context),
            budget: section.budget.map(Spanned::into_inner),
            limits,
        });
    }
    keys
}

fn members(table: toml::Table) -> Map<String, Value> {
    let members = table.into_iter();
    members
        .map(|(name, value)| (name, in_json(value)))
        .collect()
}

fn in_json(value: toml::Value) -> Value {
    match value {
        toml::Value::Datetime(date) => date.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(in_json).collect(),
        toml::Value::Table(table) => members(table).into(),
        plain => serde_json::json!(plain),
    }
}

fn key_with<'a>(secret: &SecretString, keys: &'a [Key]) -> Option<&'a str> {
    let is_same = |key: &&Key| key.secret.expose_secret() == secret.expose_secret();
    keys.iter().find(is_same).map(|key| key.name.as_str())
}

fn check_limit(written: Option<Spanned<u32>>, checker: &mut Checker) -> Option<NonZeroU32> {
    let written = written?;
    let limit = NonZeroU32::new(*written.get_ref());
    if limit.is_none() {
        checker.problem(
            written.span(),
            "a limit is 1 or more; for none, leave it out",
        );
    }
    limit
}

fn check_valkey_url(access: &AccessSection, checker: &mut Checker) -> Option<SecretString> {
    let (url, span) = match (&access.valkey_url, &access.valkey_url_env) {
        (None, None) => return None,
        (Some(url), None) => (url.get_ref().as_str().into(), url.span()),
        (None, Some(variable)) => (checker.secret(variable)?, variable.span()),
        (Some(url), Some(_)) => {
            checker.problem(url.span(), "set `valkey_url` or `valkey_url_env`, not both");
            return None;
        }
    };
    if let Err(message) = valkey_client(&url) {
        checker.problem(span, message);
    }
    Some(url)
}

/// Reads the URL and connects to nothing. The message leaves out the URL, and so its password.
pub fn valkey_client(url: &SecretString) -> Result<redis::Client, String> {
    redis::Client::open(url.expose_secret()).map_err(|_| {
        "the Valkey URL cannot be read; write one such as redis://127.0.0.1:6379".to_owned()
    })
}

fn check_origin(written: &Spanned<String>, checker: &mut Checker) -> Option<String> {
    let origin = Url::parse(written.get_ref())
        .ok()
        .filter(|url| matches!(url.path(), "" | "/") && url.query().is_none())
        .filter(|url| url.host_str().is_some_and(|host| !host.contains('*')))
        .map(|url| format!("{}://{}", url.scheme(), url.authority()));
    if origin.is_none() {
        let message = "an origin is a scheme and one host, such as \"https://app.example.com\"";
        checker.problem(written.span(), message);
    }
    origin
}

fn check_host(written: &Spanned<String>, checker: &mut Checker) -> Option<String> {
    let host = url::Host::parse(written.get_ref())
        .ok()
        .map(|host| host.to_string())
        .filter(|host| !host.contains('*'));
    if host.is_none() {
        let message = "a host is one name without scheme or port, such as \"llm.example.com\"";
        checker.problem(written.span(), message);
    }
    host
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct File {
        key: Vec<KeySection>,
        access: AccessSection,
    }

    const SHOP: &str = "[[key]]\nname = 'shop'\nsecret_env = 'A'\n";

    fn load(text: &str) -> (Settings, Vec<String>) {
        let file: File = toml::from_str(text).unwrap();
        let environment = |name: &str| Some(format!("secret-{name}"));
        let mut checker = Checker::new(".".as_ref(), &environment);
        let settings = check(file.key, file.access, &mut checker);
        (
            settings,
            checker.problems.into_iter().map(|p| p.message).collect(),
        )
    }

    #[test]
    fn each_fault_is_named() {
        for (more, expected) in [
            (
                "[[key]]\nname = 'shop'\nsecret_env = 'B'",
                "two keys are named",
            ),
            (
                "[[key]]\nname = 'b'\nsecret_env = 'A'",
                "has the same secret",
            ),
            ("[[key]]\nname = 'a b'\nsecret_env = 'B'", "a name has"),
            ("tokens_per_minute = 0", "a limit is 1 or more"),
            (
                "[access]\nadmin_token_env = 'A'",
                "also the secret of the key",
            ),
            (
                "[access]\nvalkey_url_env = 'B'",
                "Valkey URL cannot be read",
            ),
            ("[access]\nallowed_origins = ['*']", "an origin is"),
            ("[access]\nallowed_hosts = ['a.example:80']", "a host is"),
        ] {
            let (_, problems) = load(&format!("{SHOP}{more}"));
            let fits = |one: &str| one.contains(expected) && !one.contains("secret-");
            assert!(
                matches!(&problems[..], [one] if fits(one)),
                "{more}: {problems:?}"
            );
        }
    }

    #[test]
    fn only_a_guarded_address_may_face_a_network() {
        let may = |text: &str, listen: &str, admin: &str, holds_keys| {
            let (listen, admin) = (listen.parse().unwrap(), admin.parse().unwrap());
            load(text)
                .0
                .check_exposure(listen, admin, holds_keys)
                .is_ok()
        };
        let local = "127.0.0.1:1";
        assert!(may("", "[::1]:1", "[::ffff:127.0.0.1]:1", true));
        for open in ["0.0.0.0:1", "[::]:1", "192.0.2.1:1"] {
            assert!(!may("", open, local, true) && may("", open, local, false));
            assert!(may(SHOP, open, local, true) && !may(SHOP, local, open, false));
            assert!(may("access.allow_open = true", open, local, true));
            assert!(!may("access.allow_open = true", local, open, true));
            assert!(may("access.admin_token_env = 'B'", local, open, true));
        }
    }
}
