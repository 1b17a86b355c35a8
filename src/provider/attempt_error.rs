//! Classifies a failed attempt by its status and body: whose fault it is, and whether to retry.
//! `fallback` and `health` act on the result.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, StatusCode};
use serde_json::Value;

use super::{Failure, Fault};
use crate::wire::{ApiError, overflow};

/// One mistaken header must not take a provider away for days.
const LONGEST_PAUSE: Duration = Duration::from_secs(15 * 60);

/// Parts of the error codes that speak of the caller's account, and not of the request.
const ACCOUNT_WORDS: [&str; 4] = [
    "organization",
    "billing",
    "api_access",
    "FAILED_PRECONDITION",
];

const KEY_REFUSED: &str = "key_refused";
const NOT_FOUND: &str = "not_found";
pub const UNTRANSLATABLE: &str = "untranslatable";

pub struct AttemptError {
    pub label: &'static str,
    pub blame: Blame,
    /// The same provider may do better in a moment.
    pub is_transient: bool,
    /// How long the provider asked to be left alone.
    pub pause: Option<Duration>,
    pub failure: Failure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The request is wrong, and the error goes to the client.
    Client,
    /// The provider is sound, but another may do better with this request.
    Request,
    /// This key has used up its share of this model.
    Quota,
    Provider,
}

impl AttemptError {
    pub fn of_request(error: ApiError) -> Self {
        Self {
            label: "client_error",
            blame: Blame::Client,
            is_transient: false,
            pause: None,
            failure: error.into(),
        }
    }

    /// Another provider may take the request as it is.
    pub fn of_translation(error: ApiError) -> Self {
        Self {
            label: UNTRANSLATABLE,
            blame: Blame::Request,
            ..Self::of_request(error)
        }
    }

    /// An error that names a part of the request shows that the route is there.
    pub fn may_be_unknown_route(&self) -> bool {
        let Failure::Provider { status, body, .. } = &self.failure else {
            return false;
        };
        let error = error_in(body);
        let names_model = error["type"] == "not_found_error"
            && error["message"]
                .as_str()
                .is_some_and(|text| text.starts_with("model:"));
        let names_part = error["param"].as_str().is_some_and(|name| !name.is_empty());
        matches!(status.as_u16(), 404 | 405 | 501)
            && !names_part
            && error["code"] != "model_not_found"
            && !names_model
    }

    /// Whether the model may have worked on the request before it failed.
    pub fn may_be_billed(&self) -> bool {
        let is_late = matches!(self.failure, Failure::Provider { .. })
            && matches!(self.failure.status(), 408 | 504 | 524);
        is_late || matches!(self.label, "first_token_timeout" | "cut" | "bad_generation")
    }

    /// Whether the provider refused the request, and its error holds this word.
    pub fn refuses(&self, word: &str) -> bool {
        matches!(&self.failure, Failure::Provider { body, .. }
        if self.blame == Blame::Client && String::from_utf8_lossy(body).contains(word))
    }

    /// Lets a 404 fall back. It is for cases where the route, not the client, chose the provider or
    /// the model's name.
    pub fn fall_back_if_not_found(&mut self) {
        if self.label == NOT_FOUND {
            self.blame = Blame::Request;
        }
    }

    /// Whether this error, shown in place of another provider's failure, would wrongly tell the
    /// client that its key, model or request is at fault.
    pub fn would_mislead(&self) -> bool {
        self.blame != Blame::Client
            && matches!(self.label, KEY_REFUSED | NOT_FOUND | UNTRANSLATABLE)
    }

    pub fn of_fault(provider: &str, fault: &Fault) -> Self {
        let (blame, is_transient) = match fault {
            Fault::TooLarge(_) => (Blame::Request, false),
            Fault::Redirect(_) => (Blame::Provider, false),
            _ => (Blame::Provider, true),
        };
        let mut error = fault.to_error();
        error.message = format!("Provider `{provider}` failed: {fault}.");
        Self {
            label: fault.label(),
            blame,
            is_transient,
            pause: None,
            failure: error.into(),
        }
    }

    /// An error inside a 2xx reply gets the status that it should have had.
    pub fn of_error_in_body(provider: &Arc<str>, headers: &HeaderMap, body: Bytes) -> Self {
        let status = fitting_status(&error_in(&body));
        let mut headers = headers.clone();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let provider = Arc::clone(provider);
        let mut error = Self::of_status(provider, status, headers, body, false);
        error.label = "error_in_body";
        if error.blame == Blame::Client {
            error.blame = Blame::Request;
        }
        error.with_standard_overflow()
    }

    /// Gives the error for too long a conversation the code that clients know. It is for errors
    /// that are not passed on as they came in any case.
    pub fn with_standard_overflow(mut self) -> Self {
        if let Failure::Provider {
            status,
            headers,
            body,
            is_streamed_overflow,
            ..
        } = &mut self.failure
            && self.blame != Blame::Quota
            && overflow::is_overflow(body)
        {
            // Anthropic's own error has the words that its clients know.
            if error_in(body)["code"] != overflow::CODE && !is_anthropics(body) {
                *body = overflow::with_code(body).into();
            }
            (*status, *is_streamed_overflow) = (StatusCode::BAD_REQUEST, true);
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            if self.blame == Blame::Provider {
                (self.blame, self.is_transient) = (Blame::Request, false);
            }
        }
        self
    }

    pub fn of_status(
        provider: Arc<str>,
        status: StatusCode,
        mut headers: HeaderMap,
        body: Bytes,
        sent_client_key: bool,
    ) -> Self {
        let error = error_in(&body);
        let says = |word: &str| error["code"] == word || error["type"] == word;
        let message = error["message"]
            .as_str()
            .or(error.as_str())
            .unwrap_or_default()
            .to_lowercase();
        let opens_with =
            |openings: &[&str]| openings.iter().any(|opening| message.starts_with(opening));
        // Anthropic and Gemini report these two as a 400.
        let lacks_credit = says("insufficient_quota")
            || says("billing_error")
            || says("billing_hard_limit_reached")
            || opens_with(&[
                "your credit balance is too low",
                "you have reached your specified",
                "insufficient balance",
            ]);
        let mut details = error["details"].as_array().into_iter().flatten();
        let has_bad_key = details.any(|detail| {
            detail["reason"]
                .as_str()
                .is_some_and(|r| r.starts_with("API_KEY_"))
        }) || opens_with(&[
            "api key not valid",
            "api key expired",
            "please pass a valid api key",
            "incorrect api key",
        ]);
        // Several providers report a blocked account or region as if the request were wrong.
        let names =
            ["code", "type", "status"].map(|member| error[member].as_str().unwrap_or_default());
        let is_about_account = ACCOUNT_WORDS
            .iter()
            .any(|word| names.concat().contains(word))
            || message.contains("organization has been");
        // llama.cpp and Ollama parse the model's call themselves, and report its slip as a 500.
        let is_bad_call = message.contains("pars") && message.contains("tool call");
        let (label, blame, is_transient) = match status.as_u16() {
            402 => ("no_credit", Blame::Quota, false),
            400 | 403 | 429 if lacks_credit => ("no_credit", Blame::Quota, false),
            429 => ("rate_limited", Blame::Quota, true),
            // This one request is larger than the key's tokens for a minute.
            413 if says("rate_limit_exceeded") => ("rate_limited", Blame::Request, false),
            400 if is_about_account => (KEY_REFUSED, Blame::Request, false),
            500 if is_bad_call => ("bad_generation", Blame::Request, true),
            // Groq's flex tier is full.
            498 => ("rate_limited", Blame::Quota, true),
            // A conflict, or Bedrock's word for a model that failed.
            409 | 424 => ("server_error", Blame::Request, true),
            400 if has_bad_key && !sent_client_key => (KEY_REFUSED, Blame::Provider, false),
            408 => ("request_timeout", Blame::Provider, true),
            508 => ("loop", Blame::Provider, false),
            500.. => ("server_error", Blame::Provider, true),
            401 if !sent_client_key => (KEY_REFUSED, Blame::Provider, false),
            // It may be about this one request's content, so it must not open the breaker.
            403 if !sent_client_key => (KEY_REFUSED, Blame::Request, false),
            // Groq checks the model's call itself, and reports the model's slip as a 400.
            400 if says("tool_use_failed") || says("json_validate_failed") => {
                ("bad_generation", Blame::Request, true)
            }
            404 => (NOT_FOUND, Blame::Client, false),
            _ => ("client_error", Blame::Client, false),
        };
        let mut pause = pause_in_headers(&headers);
        if pause.is_none()
            && let Some(delay) = pause_in_error(&error)
        {
            // SDKs look for it in the header only.
            headers.insert(RETRY_AFTER, (delay.as_secs_f64().ceil() as u64).into());
            pause = Some(delay);
        }
        Self {
            label,
            blame,
            is_transient,
            pause: pause.map(|pause| pause.min(LONGEST_PAUSE)),
            failure: Failure::Provider {
                provider,
                status,
                headers,
                body,
                is_streamed_overflow: false,
            },
        }
    }
}

/// The `error` object of a body. Gemini wraps its bodies in an array.
fn error_in(body: &[u8]) -> Value {
    let mut json: Value = serde_json::from_slice(body).unwrap_or_default();
    if let Some(first) = json.get_mut(0) {
        json = first.take();
    }
    json.get_mut("error").map(Value::take).unwrap_or(json)
}

fn is_anthropics(body: &[u8]) -> bool {
    serde_json::from_slice::<Value>(body).is_ok_and(|body| body["type"] == "error")
}

fn fitting_status(error: &Value) -> StatusCode {
    let numeric = (error["code"].as_u64())
        .and_then(|code| u16::try_from(code).ok())
        .filter(|code| (400..600).contains(code))
        .and_then(|code| StatusCode::from_u16(code).ok());
    let named = |member: &str| match error[member].as_str()? {
        "rate_limit_exceeded" | "rate_limit_error" | "insufficient_quota" => {
            Some(StatusCode::TOO_MANY_REQUESTS)
        }
        "overloaded_error" => StatusCode::from_u16(529).ok(),
        "context_length_exceeded" | "tool_use_failed" | "content_filter" => {
            Some(StatusCode::BAD_REQUEST)
        }
        // The Responses API has many codes for a prompt or an image that it will not take.
        code if code.starts_with("invalid_")
            || code.contains("image")
            || code.ends_with("_policy")
            || code.ends_with("_violation") =>
        {
            Some(StatusCode::BAD_REQUEST)
        }
        _ => None,
    };
    numeric
        .or_else(|| named("code"))
        .or_else(|| named("type"))
        .unwrap_or(StatusCode::BAD_GATEWAY)
}

fn pause_in_headers(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let until_date = |date| {
        let date = httpdate::parse_http_date(date).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    };
    let milliseconds = text("retry-after-ms").and_then(seconds).map(|n| n / 1000);
    milliseconds.or_else(|| {
        let after = text("retry-after")?;
        seconds(after).or_else(|| until_date(after))
    })
}

/// Gemini's `"details": [{"retryDelay": "45.8s"}]`.
fn pause_in_error(error: &Value) -> Option<Duration> {
    let delay = |detail: &Value| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?);
    error["details"].as_array()?.iter().find_map(delay)
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pause(headers: &[(&'static str, &str)], body: &'static str) -> Option<Duration> {
        let pair = |(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
        let headers = headers.iter().map(pair).collect();
        let status = StatusCode::TOO_MANY_REQUESTS;
        AttemptError::of_status("main".into(), status, headers, body.into(), false).pause
    }

    #[test]
    fn a_pause_is_read_in_every_form() {
        let ms = |n| Some(Duration::from_millis(n));
        assert_eq!(pause(&[("retry-after", "2")], ""), ms(2000));
        assert_eq!(pause(&[("retry-after", "0.5")], ""), ms(500));
        let both = [("retry-after", "2"), ("retry-after-ms", "30")];
        assert_eq!(pause(&both, ""), ms(30));
        let past = "Sun, 06 Nov 1994 08:49:37 GMT";
        assert_eq!(pause(&[("retry-after", past)], ""), ms(0));
        let soon = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(100));
        assert!(pause(&[("retry-after", &soon)], "") > ms(60_000));
        let gemini = r#"[{"error":{"code":429,"details":[{},{"retryDelay":"45.5s"}]}}]"#;
        assert_eq!(pause(&[], gemini), ms(45_500));
    }

    #[test]
    fn a_fault_of_one_account_or_one_request_moves_on_and_spares_the_breaker() {
        for (status, error) in [
            (400, r#"{"code":"blocked_api_access"}"#),
            (400, r#"{"code":"organization_restricted"}"#),
            (400, r#"{"message":"This organization has been disabled."}"#),
            (400, r#"{"code":400,"status":"FAILED_PRECONDITION"}"#),
            (413, r#"{"code":"rate_limit_exceeded"}"#),
            (
                500,
                r#"{"message":"Failed to parse tool call arguments as JSON"}"#,
            ),
            (500, r#""error parsing tool call: raw='{'""#),
        ] {
            let (status, body) = (
                StatusCode::from_u16(status).unwrap(),
                format!(r#"{{"error":{error}}}"#),
            );
            let failed =
                AttemptError::of_status("main".into(), status, HeaderMap::new(), body.into(), true);
            assert_eq!(failed.blame, Blame::Request, "{error}");
        }
    }

    #[test]
    fn an_absurd_pause_is_capped_or_ignored() {
        assert_eq!(pause(&[("retry-after", "1e15")], ""), Some(LONGEST_PAUSE));
        for absurd in ["-1", "NaN", "inf", "1e300", "soon", ""] {
            assert_eq!(pause(&[("retry-after", absurd)], "[]"), None, "{absurd}");
        }
    }

    #[test]
    fn an_error_inside_a_200_gets_a_fitting_status() {
        for (body, status) in [
            (r#"{"error":{"code":402}}"#, 402),
            (r#"{"error":{"code":200}}"#, 502),
            (r#"{"error":{"code":"rate_limit_exceeded"}}"#, 429),
            (r#"{"error":{"type":"invalid_request_error"}}"#, 400),
            (r#"[{"error":{"code":503}}]"#, 503),
            (r#"{"error":"overloaded"}"#, 502),
        ] {
            assert_eq!(fitting_status(&error_in(body.as_bytes())), status, "{body}");
        }
    }
}
