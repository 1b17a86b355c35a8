//! The `[ledger]` and `[escalation]` sections, checked into the settings that the ledger opens
//! with.

use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use toml::Spanned;
use url::Url;

use super::Checker;

const DEFAULT_RETENTION: Duration = Duration::from_secs(30 * 24 * 3600);
const SHORTEST_SECRET: usize = 16;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LedgerSection {
    url: Option<Spanned<String>>,
    url_env: Option<Spanned<String>>,
    retention: Option<Spanned<Retention>>,
    store_text: bool,
    store_cases: bool,
    sample_actions: bool,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Retention(#[serde(deserialize_with = "super::duration")] Duration);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EscalationSection {
    webhook_url: Option<Spanned<String>>,
    secret_env: Option<Spanned<String>>,
    show_arguments: bool,
}

#[derive(Clone, Debug)]
pub struct Settings {
    /// A PostgreSQL URL. Without one, the ledger is SQLite in the data folder.
    pub url: Option<SecretString>,
    pub store_text: bool,
    /// Keep the whole request of each stopped turn.
    pub store_cases: bool,
    /// Keep the whole request of a sample of the actions that go ahead.
    pub sample_actions: bool,
    /// Keep a month's spend whatever the retention, because a budget counts it.
    pub keeps_month: bool,
    /// Keep an escalated call's arguments, for whoever answers it.
    pub show_arguments: bool,
    pub retention: Duration,
    pub webhook: Option<Webhook>,
}

#[derive(Clone, Debug)]
pub struct Webhook {
    /// A secret, because many services put a token in it.
    pub url: SecretString,
    pub secret: SecretString,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            keeps_month: false,
            url: None,
            store_text: false,
            store_cases: false,
            sample_actions: false,
            show_arguments: false,
            retention: DEFAULT_RETENTION,
            webhook: None,
        }
    }
}

pub fn check(
    ledger: LedgerSection,
    escalation: EscalationSection,
    checker: &mut Checker,
) -> Settings {
    let mut retention = DEFAULT_RETENTION;
    if let Some(written) = &ledger.retention {
        retention = written.get_ref().0;
        if retention.is_zero() {
            let message = "a retention of 0 would keep nothing; write one such as \"30d\"";
            checker.problem(written.span(), message);
        }
    }
    Settings {
        keeps_month: false,
        url: check_url(&ledger, checker),
        store_text: ledger.store_text,
        store_cases: ledger.store_cases,
        sample_actions: ledger.sample_actions,
        show_arguments: escalation.show_arguments,
        retention,
        webhook: check_webhook(escalation, checker),
    }
}

pub fn is_postgres_url(url: &str) -> bool {
    url.starts_with("postgres://") || url.starts_with("postgresql://")
}

fn check_url(ledger: &LedgerSection, checker: &mut Checker) -> Option<SecretString> {
    let (span, url) = match (&ledger.url, &ledger.url_env) {
        (None, None) => return None,
        (Some(url), None) => (url.span(), url.get_ref().as_str().into()),
        (None, Some(variable)) => (variable.span(), checker.secret(variable)?),
        (Some(_), Some(variable)) => {
            checker.problem(variable.span(), "give `url` or `url_env`, not both");
            return None;
        }
    };
    if !is_postgres_url(url.expose_secret()) {
        let message = "the ledger's URL must begin with postgres://; for SQLite, leave it out";
        checker.problem(span, message);
    }
    Some(url)
}

fn check_webhook(section: EscalationSection, checker: &mut Checker) -> Option<Webhook> {
    let (url, variable) = match (section.webhook_url, section.secret_env) {
        (None, None) => return None,
        (Some(url), Some(variable)) => (url, variable),
        (Some(url), None) => {
            let message = "a webhook is signed, so `secret_env` must name its secret's variable";
            checker.problem(url.span(), message);
            return None;
        }
        (None, Some(variable)) => {
            checker.problem(variable.span(), "there is no `webhook_url` to sign for");
            return None;
        }
    };
    if !Url::parse(url.get_ref()).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        checker.problem(url.span(), "`webhook_url` must be an http or https URL");
    }
    let secret = checker.secret(&variable)?;
    if secret.expose_secret().len() < SHORTEST_SECRET {
        let message = format!("the webhook's secret must have {SHORTEST_SECRET} bytes or more");
        checker.problem(variable.span(), message);
    }
    let url = url.into_inner().into();
    Some(Webhook { url, secret })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn checked(ledger: &str, escalation: &str) -> (Settings, Vec<String>) {
        let environment = |name: &str| match name {
            "DB" => Some("postgres://u:hunter2@db/x".to_owned()),
            "LONG" => Some("0123456789abcdef".to_owned()),
            "SHORT" => Some("hunter2".to_owned()),
            _ => None,
        };
        let mut checker = Checker::new(Path::new("."), &environment);
        let ledger = toml::from_str(ledger).unwrap();
        let settings = check(ledger, toml::from_str(escalation).unwrap(), &mut checker);
        let problems = checker.problems.into_iter().map(|problem| problem.message);
        (settings, problems.collect())
    }

    #[test]
    fn reads_every_key_and_hides_secrets() {
        let (settings, problems) = checked(
            "url_env = 'DB'\nretention = '7d'\nstore_text = true",
            "webhook_url = 'https://desk.example/hunter2'\nsecret_env = 'LONG'",
        );
        assert_eq!(problems, [""; 0]);
        assert_eq!(settings.retention.as_secs(), 7 * 24 * 3600);
        assert!(settings.store_text && settings.url.is_some() && settings.webhook.is_some());
        assert!(!format!("{settings:?}").contains("hunter2"));
    }

    #[test]
    fn names_each_fault() {
        let hook = |url, secret| format!("webhook_url = '{url}'\nsecret_env = '{secret}'");
        for (ledger, escalation, expected) in [
            ("url = 'mysql://u:hunter2@db'", "", "postgres://"),
            ("url = 'postgres://db'\nurl_env = 'DB'", "", "not both"),
            ("retention = '0s'", "", "keep nothing"),
            ("", "webhook_url = 'http://desk'", "secret_env"),
            ("", "secret_env = 'LONG'", "webhook_url"),
            ("", &hook("desk", "LONG"), "http or https"),
            ("", &hook("http://desk", "SHORT"), "16 bytes"),
        ] {
            let (_, problems) = checked(ledger, escalation);
            assert_eq!(problems.len(), 1, "{problems:?}");
            assert!(problems[0].contains(expected), "{problems:?}");
            assert!(!problems[0].contains("hunter2"));
        }
    }
}
