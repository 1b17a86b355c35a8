//! Builds the URL of an upstream call from the provider's base URL, the path, the model and the
//! client's query. No part that a client chose can lead to another route.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

use super::credentials::{is_credential, plain_name};
use crate::wire::ApiError;

/// `{model}`, as it stands in a parsed path.
const MODEL_SLOT: &str = "%7Bmodel%7D";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub fn with_path(base: &Url, model: &str, path: &str) -> Result<Url, ApiError> {
    let mut whole = base.path().trim_end_matches('/').to_owned();
    if whole.contains(MODEL_SLOT) {
        // A server may decode an escaped slash, and then follow the dots.
        if matches!(model, "" | ".") || model.contains("..") {
            let message =
                "The provider's URL needs a model's name, and this request has no usable one.";
            return Err(ApiError::invalid("model", message));
        }
        whole = whole.replace(MODEL_SLOT, &utf8_percent_encode(model, ESCAPED).to_string());
    }
    whole.push('/');
    whole.push_str(path.trim_start_matches('/'));
    let mut url = base.clone();
    url.set_path(&whole);
    // Dot segments or backslashes would have led to another route than the one that was allowed.
    if !percent_decode_str(url.path()).eq(percent_decode_str(&whole)) {
        let message = "The path has a segment that leads elsewhere.";
        return Err(ApiError::new(400, "invalid_request", message));
    }
    Ok(url)
}

/// Adds the client's query. The provider's own parameters win.
pub fn add_query(url: &mut Url, client: &str, gets_client_key: bool) {
    if client.is_empty() {
        return;
    }
    let own: Vec<&str> = url.query().into_iter().flat_map(pairs).collect();
    let goes_on = |pair: &&str| {
        let name = plain_name(pair);
        (gets_client_key || !is_credential(&name)) && !own.iter().any(|own| plain_name(own) == name)
    };
    let all = own.iter().copied().chain(pairs(client).filter(goes_on));
    let query = all.collect::<Vec<_>>().join("&");
    url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
}

fn pairs(query: &str) -> impl Iterator<Item = &str> {
    query.split('&').filter(|pair| !pair.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn azure() -> Url {
        Url::parse("https://a.example/deployments/{model}/?api-version=1").unwrap()
    }

    #[test]
    fn a_model_name_stays_one_segment() {
        let url = with_path(&azure(), "a/b?c#d", "/chat/completions").unwrap();
        assert_eq!(url.path(), "/deployments/a%2Fb%3Fc%23d/chat/completions");
        for model in ["", ".", "..", "../files"] {
            assert!(
                with_path(&azure(), model, "/embeddings").is_err(),
                "{model}"
            );
        }
    }

    #[test]
    fn a_path_cannot_lead_elsewhere() {
        for path in ["/files/../chat", "/files/%2e%2E/chat", "/files\\..\\chat"] {
            assert!(with_path(&azure(), "m", path).is_err(), "{path}");
        }
        assert!(with_path(&azure(), "m", "/models/ft:a%20b/é").is_ok());
    }

    #[test]
    fn a_key_in_the_query_goes_only_where_the_clients_key_does() {
        let query = |gets_key| {
            let mut url = azure();
            add_query(&mut url, "api-version=2&API%5Fkey=s&limit=3", gets_key);
            url.query().unwrap().to_owned()
        };
        assert_eq!(query(false), "api-version=1&limit=3");
        assert_eq!(query(true), "api-version=1&API%5Fkey=s&limit=3");
    }
}
