//! Makes one attempt at one provider: applies its quirks, builds the URL and the headers, and sends
//! the request. An [`Endpoint`] holds what the process knows about that provider.

use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use tokio::time::{Instant, timeout, timeout_at};

use super::attempt_error::AttemptError;
use super::health::{Health, QuotaKey};
use super::upstream::FIRST_TOKEN_TIMEOUT;
use super::{
    Caller, Failure, Fault, Outbound, Upstream, adaptation, credentials, headers, quirks,
    request_url,
};
use crate::config::upstream::{Provider, Quirks};
use crate::wire::Api;
use crate::wire::chat::failed_call;

const LARGEST_ERROR: usize = 1 << 20;
/// The status has said enough, so a stalled error body must not hold up the fallback.
const ERROR_BODY_TIMEOUT: Duration = Duration::from_secs(2);

/// How often one request is changed and sent again.
const MAX_ADAPTATIONS: usize = 3;

pub struct Learned(quick_cache::sync::Cache<Arc<str>, Arc<Quirks>>);

impl Default for Learned {
    fn default() -> Self {
        Self(quick_cache::sync::Cache::new(64))
    }
}

/// What a provider's answers have shown about one API, where the config does not say.
#[derive(Default)]
pub struct Discovery {
    pub has_served: AtomicBool,
    pub lacks_route: AtomicBool,
}

pub struct Endpoint {
    pub settings: Provider,
    pub client: reqwest::Client,
    pub health: Arc<Health>,
    /// For the Responses API and the Messages API.
    pub discovery: [Discovery; 2],
    /// By model: what its errors have shown about the gateway's own additions.
    pub learned: Learned,
    /// It is the config's first provider, and has no key of its own.
    pub takes_client_key: bool,
}

impl Endpoint {
    /// Its health, if that still describes `provider` after a reload.
    pub fn health_for(&self, provider: &Provider) -> Option<Arc<Health>> {
        let old = &self.settings;
        (old.name == provider.name && old.url == provider.url && old.headers == provider.headers)
            .then(|| Arc::clone(&self.health))
    }
}

/// A provider, and the model to ask it for.
pub struct Target {
    pub endpoint: Arc<Endpoint>,
    pub model: Arc<str>,
    /// The client asked for another name.
    pub renames: bool,
}

pub type AttemptResult = Result<Upstream, Box<AttemptError>>;

impl Target {
    pub fn provider(&self) -> &str {
        &self.endpoint.settings.name
    }

    pub fn quota_key(&self, caller: &Caller) -> QuotaKey {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        let key = (self.gets_key_of(caller))
            .then(|| credentials(&caller.headers, caller.query.as_deref()));
        HASHER.hash_one((&self.model, key))
    }

    /// Sends a request, and sends it again without any addition of ours that is refused.
    pub(super) async fn post_adapting(
        &self,
        outbound: &Outbound<'_>,
        translated_from: Option<Api>,
    ) -> AttemptResult {
        if translated_from.is_none() && !outbound.adds_usage && outbound.judged_tools.is_none() {
            return self.post(outbound).await;
        }
        let (learned, mut tries) = (&self.endpoint.learned.0, 0..MAX_ADAPTATIONS);
        let mut quirks = learned.get(&self.model).unwrap_or_default();
        loop {
            let body =
                quirks::rewrite(outbound, &quirks, None).map_err(AttemptError::of_request)?;
            let error = match self.post(&Outbound { body, ..*outbound }).await {
                Err(error) => error,
                // Remember only quirks that led to a reply, so that a bad request cannot set any.
                upstream if tries.start > 0 => {
                    learned.insert(Arc::clone(&self.model), quirks);
                    return upstream;
                }
                upstream => return upstream,
            };
            let Failure::Provider {
                status: StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY,
                body,
                headers,
                ..
            } = &error.failure
            else {
                return Err(error);
            };
            let text = String::from_utf8_lossy(body);
            if let Some(reply) = outbound
                .judged_tools
                .filter(|_| outbound.api == Api::Chat)
                .and_then(|tools| failed_call::as_reply(&text, tools))
            {
                let mut response = http::Response::new(reply);
                response.headers_mut().clone_from(headers);
                return Ok(self.upstream(response.into(), Instant::now(), false));
            }
            match adaptation::learn(&quirks, &text, outbound, translated_from).zip(tries.next()) {
                Some((more, _)) => quirks = more.into(),
                None => return Err(error),
            }
        }
    }

    pub(super) async fn post(&self, outbound: &Outbound<'_>) -> AttemptResult {
        let model = self.renames.then_some(&*self.model);
        let body = quirks::rewrite(outbound, &self.endpoint.settings.quirks, model)
            .map_err(AttemptError::of_request)?;
        let path = outbound.api.path();
        let caller = outbound.caller;
        let mut request = self.request(Method::POST, path, caller.query.as_deref(), caller)?;
        let headers = request.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        // A repair under the same idempotency key would get the first reply again.
        headers.remove("idempotency-key");
        *request.body_mut() = Some(body.into());
        self.send(request, caller, outbound.stream).await
    }

    /// Sends any other request as it is, but for the model's name.
    pub async fn pass(
        &self,
        method: Method,
        path_and_query: &str,
        caller: &Caller,
        mut body: Bytes,
    ) -> AttemptResult {
        let (path, query) = match path_and_query.split_once('?') {
            Some((path, query)) => (path, Some(query)),
            None => (path_and_query, caller.query.as_deref()),
        };
        let mut request = self.request(method, path, query, caller)?;
        if self.renames && body.trim_ascii_start().starts_with(b"{") {
            body = quirks::with_model(&body, &self.model).map_err(AttemptError::of_request)?;
        }
        *request.body_mut() = Some(body.into());
        self.send(request, caller, false).await
    }

    fn gets_key_of(&self, caller: &Caller) -> bool {
        self.endpoint.takes_client_key && !caller.uses_gateway_key
    }

    fn request(
        &self,
        method: Method,
        path: &str,
        query: Option<&str>,
        caller: &Caller,
    ) -> Result<reqwest::Request, Box<AttemptError>> {
        let (settings, gets_key) = (&self.endpoint.settings, self.gets_key_of(caller));
        let mut url = request_url::with_path(&settings.url, &self.model, path)
            .map_err(AttemptError::of_request)?;
        request_url::add_query(&mut url, query.unwrap_or_default(), gets_key);
        let mut request = reqwest::Request::new(method, url);
        *request.headers_mut() =
            headers::for_provider(&caller.headers, gets_key, &settings.headers);
        if path.starts_with(Api::Messages.path()) {
            headers::add_for_messages_api(request.headers_mut(), &settings.headers);
        }
        Ok(request)
    }

    async fn send(
        &self,
        request: reqwest::Request,
        caller: &Caller,
        is_events: bool,
    ) -> AttemptResult {
        let Endpoint {
            settings, client, ..
        } = &*self.endpoint;
        let failed = |fault| Box::new(AttemptError::of_fault(&settings.name, &fault));
        let sent = Instant::now();
        let response = timeout_at(
            sent + settings.timeouts.first_token,
            client.execute(request),
        )
        .await
        .map_err(|_| failed(FIRST_TOKEN_TIMEOUT))?
        .map_err(|error| failed(transport_fault(error)))?;
        let status = response.status();
        if status.is_success() {
            return Ok(self.upstream(response, sent, is_events));
        }
        if status.as_u16() < 400 {
            return Err(failed(Fault::Redirect(status.as_u16())));
        }
        let mut headers = headers::for_client(response.headers());
        let limit = ERROR_BODY_TIMEOUT.min(settings.timeouts.idle);
        let body = match timeout(limit, read_error(response)).await {
            Ok(Some(body)) => without_secrets(body, &settings.headers),
            _ => self.stand_in_error(status, &mut headers),
        };
        let (name, sent_key) = (Arc::clone(&settings.name), self.gets_key_of(caller));
        Err(AttemptError::of_status(name, status, headers, body, sent_key).into())
    }

    fn upstream(&self, response: reqwest::Response, sent: Instant, is_events: bool) -> Upstream {
        let Endpoint {
            settings, health, ..
        } = &*self.endpoint;
        Upstream::new(settings, health, response, sent, is_events)
    }

    fn stand_in_error(&self, status: StatusCode, headers: &mut HeaderMap) -> Bytes {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.remove(CONTENT_ENCODING);
        let message = format!(
            "Provider `{}` answered {status}, with a body that was cut, late or over 1 MiB.",
            self.provider()
        );
        let error = crate::wire::ApiError::new(status.as_u16(), "upstream_error", message);
        error.to_json().to_string().into()
    }
}

async fn read_error(mut response: reqwest::Response) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.ok()? {
        if body.len() + chunk.len() > LARGEST_ERROR {
            return None;
        }
        body.extend_from_slice(&chunk);
    }
    Some(body)
}

/// Some providers quote the key that they refuse.
fn without_secrets(body: Vec<u8>, sent: &HeaderMap) -> Bytes {
    // A shorter one is a placeholder such as "none", and may be an ordinary word of the error.
    const SHORTEST_SECRET: usize = 8;
    let text = match String::from_utf8(body) {
        Ok(text) => text,
        Err(binary) => return binary.into_bytes().into(),
    };
    (sent.values().filter(|value| value.is_sensitive()))
        .filter_map(|value| value.to_str().ok())
        .map(|value| value.trim_start_matches("Bearer "))
        .filter(|secret| secret.len() >= SHORTEST_SECRET)
        .fold(text, |text, secret| text.replace(secret, "[redacted]"))
        .into()
}

fn transport_fault(error: reqwest::Error) -> Fault {
    if !error.is_connect() {
        return Fault::Cut;
    }
    if error.is_timeout() {
        return Fault::Timeout("connect_timeout");
    }
    // The URL may hold a secret, and the innermost error is the one that names the cause.
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |cause| (*cause).source());
    Fault::Unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
}
