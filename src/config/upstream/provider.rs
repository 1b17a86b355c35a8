//! `[[provider]]`: an address, its key, its timeouts and its quirks.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use http::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::value::to_raw_value;
use toml::Spanned;
use url::Url;

use super::{ApiSupport, Quirks, Reasoning, check_name};
use crate::config::{Checker, Problem, duration};
use crate::files::read_text;
use crate::wire::Forcing;

/// The headers in which providers take a key.
const CREDENTIAL_HEADERS: [&str; 4] = ["authorization", "api-key", "x-api-key", "x-goog-api-key"];

/// The gate's verdict rests on these, so no setting may add or drop them.
const JUDGED_PARAMS: [&str; 10] = [
    "model",
    "messages",
    "input",
    "tools",
    "functions",
    "stream",
    "n",
    "instructions",
    "system",
    "previous_response_id",
];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProviderSection {
    pub(super) name: Spanned<String>,
    url: Spanned<String>,
    api_key_env: Option<Spanned<String>>,
    api_key_file: Option<Spanned<PathBuf>>,
    api_key_header: Option<Spanned<String>>,
    #[serde(default)]
    headers: BTreeMap<Spanned<String>, String>,
    #[serde(default)]
    headers_env: BTreeMap<Spanned<String>, Spanned<String>>,
    ca_file: Option<Spanned<PathBuf>>,
    connect_timeout: Option<Spanned<Timeout>>,
    first_token_timeout: Option<Spanned<Timeout>>,
    idle_timeout: Option<Spanned<Timeout>>,
    responses_api: Option<ApiSupport>,
    messages_api: Option<ApiSupport>,
    #[serde(default)]
    force_clarify: Forcing,
    #[serde(default)]
    one_system_message: bool,
    #[serde(default)]
    reasoning_history: Reasoning,
    #[serde(default)]
    short_call_ids: bool,
    #[serde(default)]
    mend_arguments: bool,
    #[serde(default)]
    drop_params: Vec<Spanned<String>>,
    #[serde(default)]
    rename_params: BTreeMap<Spanned<String>, Spanned<String>>,
    #[serde(default)]
    default_params: BTreeMap<Spanned<String>, serde_json::Value>,
}

#[derive(Debug, Deserialize)]
#[serde(transparent)]
struct Timeout(#[serde(deserialize_with = "duration")] Duration);

#[derive(Clone, Debug)]
pub struct Provider {
    pub name: Arc<str>,
    /// The base URL. Its path may hold `{model}`.
    pub url: Url,
    /// Sent with every call, the key among them. Secret values are marked sensitive.
    pub headers: HeaderMap,
    pub has_own_key: bool,
    /// The file that holds the key. A change to it causes a reload.
    pub key_file: Option<PathBuf>,
    /// Trusted beside the system's roots.
    pub private_roots: Vec<CertificateDer<'static>>,
    pub timeouts: Timeouts,
    pub quirks: Quirks,
}

#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    pub connect: Duration,
    pub first_token: Duration,
    pub idle: Duration,
}

impl Default for Timeouts {
    /// A local or reasoning model may work for minutes without sending a byte.
    fn default() -> Self {
        Self {
            connect: Duration::from_secs(5),
            first_token: Duration::from_secs(600),
            idle: Duration::from_secs(300),
        }
    }
}

impl Provider {
    /// The provider of `--upstream`.
    pub(super) fn at(base_url: &str) -> Result<Self, String> {
        Ok(Self {
            name: "upstream".into(),
            url: parse_base_url(base_url)?,
            headers: HeaderMap::new(),
            has_own_key: false,
            key_file: None,
            private_roots: Vec::new(),
            timeouts: Timeouts::default(),
            quirks: Quirks::default(),
        })
    }
}

impl ProviderSection {
    /// Reports every fault, and yields nothing where the URL is one of them.
    pub(super) fn check(self, checker: &mut Checker) -> Option<Provider> {
        check_name(&self.name, checker);
        let headers = self.check_headers(checker);
        let private_roots = self.check_roots(checker);
        let timeouts = self.check_timeouts(checker);
        let quirks = self.check_quirks(checker);
        let url = parse_base_url(self.url.get_ref())
            .map_err(|message| checker.problem(self.url.span(), message))
            .ok()?;
        Some(Provider {
            name: self.name.into_inner().into(),
            url,
            key_file: self
                .api_key_file
                .as_ref()
                .map(|file| checker.path(file.get_ref())),
            has_own_key: self.api_key_env.is_some()
                || self.api_key_file.is_some()
                || CREDENTIAL_HEADERS.iter().any(|h| headers.contains_key(*h)),
            headers,
            private_roots,
            timeouts,
            quirks,
        })
    }

    fn check_headers(&self, checker: &mut Checker) -> HeaderMap {
        let mut headers = HeaderMap::new();
        for (written, value) in &self.headers {
            let Some(name) = header_name(written, checker) else {
                continue;
            };
            match HeaderValue::from_str(value) {
                Ok(mut value) => {
                    value.set_sensitive(CREDENTIAL_HEADERS.contains(&name.as_str()));
                    headers.insert(name, value);
                }
                Err(_) => checker.problem(written.span(), "this value cannot go in a header"),
            }
        }
        for (name, variable) in &self.headers_env {
            let name = header_name(name, checker);
            headers.extend(name.zip(secret_value("", variable, checker)));
        }
        let key_header = match &self.api_key_header {
            Some(written) => header_name(written, checker),
            None => Some(AUTHORIZATION),
        };
        let scheme = if key_header == Some(AUTHORIZATION) {
            "Bearer "
        } else {
            ""
        };
        let key = match (&self.api_key_env, &self.api_key_file, &self.api_key_header) {
            (Some(_), Some(file), _) => {
                checker.problem(
                    file.span(),
                    "give `api_key_env` or `api_key_file`, not both",
                );
                None
            }
            (Some(variable), ..) => secret_value(scheme, variable, checker),
            (_, Some(file), _) => key_in_file(scheme, file, checker),
            (.., header) => {
                let message = "`api_key_header` needs `api_key_env` or `api_key_file`";
                header
                    .iter()
                    .for_each(|header| checker.problem(header.span(), message));
                None
            }
        };
        headers.extend(key_header.zip(key));
        headers
    }

    fn check_roots(&self, checker: &mut Checker) -> Vec<CertificateDer<'static>> {
        let Some(written) = &self.ca_file else {
            return Vec::new();
        };
        let path = checker.path(written.get_ref());
        let cause = match CertificateDer::pem_file_iter(&path).and_then(Iterator::collect) {
            Ok(roots) if Vec::is_empty(&roots) => "it holds no PEM certificate".to_owned(),
            Ok(roots) => return roots,
            Err(error) => error.to_string(),
        };
        let message = format!("cannot use {}: {cause}", path.display());
        checker.problem(written.span(), message);
        Vec::new()
    }

    fn check_timeouts(&self, checker: &mut Checker) -> Timeouts {
        let mut timeout = |written: &Option<Spanned<Timeout>>, usual| {
            let Some(written) = written else { return usual };
            if written.get_ref().0.is_zero() {
                checker.problem(written.span(), "a timeout of zero would fail every call");
            }
            written.get_ref().0
        };
        let usual = Timeouts::default();
        Timeouts {
            connect: timeout(&self.connect_timeout, usual.connect),
            first_token: timeout(&self.first_token_timeout, usual.first_token),
            idle: timeout(&self.idle_timeout, usual.idle),
        }
    }

    fn check_quirks(&self, checker: &mut Checker) -> Quirks {
        let renamed = self.rename_params.iter().flat_map(|(old, new)| [old, new]);
        for param in self
            .drop_params
            .iter()
            .chain(self.default_params.keys())
            .chain(renamed)
        {
            if JUDGED_PARAMS.contains(&param.get_ref().as_str()) {
                let message = format!("the gate reads `{param}`, so it cannot be changed here");
                checker.problem(param.span(), message);
            }
        }
        let name = |param: &Spanned<String>| param.get_ref().clone();
        Quirks {
            responses_api: self.responses_api,
            messages_api: self.messages_api,
            force_clarify: self.force_clarify,
            one_system_message: self.one_system_message,
            reasoning_history: self.reasoning_history,
            short_call_ids: self.short_call_ids,
            mend_arguments: self.mend_arguments,
            drop_params: self.drop_params.iter().map(name).collect(),
            rename_params: self
                .rename_params
                .iter()
                .map(|(old, new)| (name(old), name(new)))
                .collect(),
            default_params: self
                .default_params
                .iter()
                .filter_map(|(param, value)| Some((name(param), to_raw_value(value).ok()?)))
                .collect(),
        }
    }
}

fn header_name(written: &Spanned<String>, checker: &mut Checker) -> Option<HeaderName> {
    let message = match HeaderName::try_from(written.get_ref()) {
        Ok(name) => match name.as_str() {
            "content-length" | "transfer-encoding" | "connection" | "accept-encoding" | "via" => {
                format!("Clarigate sets `{name}` itself")
            }
            _ => return Some(name),
        },
        Err(_) => "this is not a header's name".to_owned(),
    };
    checker.problem(written.span(), message);
    None
}

fn secret_value(
    scheme: &str,
    variable: &Spanned<String>,
    checker: &mut Checker,
) -> Option<HeaderValue> {
    let secret = checker.secret(variable)?;
    let Ok(mut value) = HeaderValue::try_from(format!("{scheme}{}", secret.expose_secret())) else {
        let message = format!("{variable} holds a character that cannot go in a header");
        checker.problem(variable.span(), message);
        return None;
    };
    value.set_sensitive(true);
    Some(value)
}

/// Like an unset variable, a file that is not there yet is a fault only when serving.
fn key_in_file(
    scheme: &str,
    file: &Spanned<PathBuf>,
    checker: &mut Checker,
) -> Option<HeaderValue> {
    let path = checker.path(file.get_ref());
    let key = read_text(&path)
        .map_err(|fault| fault.cause)
        .and_then(|text| match text.trim() {
            "" => Err("is empty".to_owned()),
            key => HeaderValue::try_from(format!("{scheme}{key}"))
                .map_err(|_| "must hold one line, the key".to_owned()),
        });
    let mut key = key
        .map_err(|cause| {
            let message = format!("{} {cause}", path.display());
            checker.unset.push(Problem {
                span: file.span(),
                message,
            });
        })
        .ok()?;
    key.set_sensitive(true);
    Some(key)
}

/// The messages do not repeat the URL, which may hold a secret.
fn parse_base_url(written: &str) -> Result<Url, String> {
    const EXAMPLE: &str = "write one such as http://127.0.0.1:8080/v1";
    let url = Url::parse(written.trim())
        .map_err(|error| format!("the provider's address is no URL ({error}); {EXAMPLE}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(format!(
            "the provider's URL must start with http:// or https://; {EXAMPLE}"
        ));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(
            "the provider's URL holds credentials; use `api_key_env` or `headers_env`".into(),
        );
    }
    if url.host_str().is_some_and(|host| host.contains('{')) {
        return Err("`{model}` may stand only in the path of the provider's URL".into());
    }
    if url
        .path()
        .trim_end_matches('/')
        .ends_with("/chat/completions")
    {
        return Err("the provider's URL is a base URL; leave out /chat/completions".into());
    }
    Ok(url)
}
