//! Refuses requests that a web page in the operator's browser makes to the gateway. `Access`
//! applies these checks to both addresses.
//!
//! A page cannot forge `Origin`, `Sec-Fetch-*` or `Host`, and SDKs send neither `Origin` nor
//! `Sec-Fetch-Site`.

use std::net::{IpAddr, SocketAddr};

use http::header::{self, HeaderMap, HeaderValue};

use crate::config::access::Settings;
use crate::wire::ApiError;

pub struct OriginPolicy {
    origins: Vec<String>,
    hosts: Vec<String>,
}

impl OriginPolicy {
    pub fn new(settings: &Settings) -> Self {
        Self {
            origins: settings.allowed_origins.clone(),
            hosts: settings.allowed_hosts.clone(),
        }
    }

    /// A page whose own name was pointed at this address (DNS rebinding) is same-origin with it.
    /// Only the name in `Host` gives it away.
    pub fn check_host(
        &self,
        headers: &HeaderMap,
        listen: SocketAddr,
        needs_secret: bool,
    ) -> Result<(), ApiError> {
        let Some(host) = text(headers, "host").map(without_port) else {
            return Ok(());
        };
        if cannot_be_rebound(host) || self.lists_host(host) {
            return Ok(());
        }
        // On a network the gateway has names that it cannot know, such as a container's.
        let knows_its_names = listen.ip().to_canonical().is_loopback() || !self.hosts.is_empty();
        let is_browser = text(headers, "user-agent").is_some_and(|ua| ua.starts_with("Mozilla/"));
        if !knows_its_names && (needs_secret || !is_browser) {
            return Ok(());
        }
        let message = "The request's Host is not a name of this gateway. If it should be, add it \
                       to `allowed_hosts` under [access].";
        Err(ApiError::new(403, "host_not_allowed", message))
    }

    pub fn check_proxy(&self, headers: &HeaderMap) -> Result<(), ApiError> {
        let is_from_a_page = headers.contains_key(header::ORIGIN)
            || text(headers, "sec-fetch-site").is_some_and(|site| site != "none");
        if !is_from_a_page || self.allowed_origin(headers).is_some() {
            return Ok(());
        }
        let message = "Web pages may not call this gateway. To let one, add its origin to \
                       `allowed_origins` under [access].";
        Err(ApiError::new(403, "origin_not_allowed", message))
    }

    pub fn check_admin(&self, headers: &HeaderMap, only_reads: bool) -> Result<(), ApiError> {
        let site = text(headers, "sec-fetch-site");
        let is_own = |origin: &str| {
            origin.split_once("://").is_some_and(|(_, authority)| {
                text(headers, "host").is_some_and(|host| host.eq_ignore_ascii_case(authority))
                    // A reverse proxy in front may have rewritten `Host`.
                    || (site == Some("same-origin") && self.lists_host(without_port(authority)))
            })
        };
        let follows_a_link = only_reads
            && text(headers, "sec-fetch-mode") == Some("navigate")
            && text(headers, "sec-fetch-dest").is_none_or(|dest| dest == "document");
        if text(headers, "origin").is_none_or(is_own)
            && (matches!(site, None | Some("none" | "same-origin")) || follows_a_link)
        {
            return Ok(());
        }
        let message = "Only the console's own pages may call the admin address.";
        Err(ApiError::new(403, "origin_not_allowed", message))
    }

    pub fn cors_headers(&self, request: &HeaderMap) -> Option<HeaderMap> {
        let fixed = HeaderValue::from_static;
        let origin = self.allowed_origin(request)?.clone();
        let mut reply = HeaderMap::new();
        reply.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        reply.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, fixed("*"));
        reply.insert(header::VARY, fixed("origin"));
        if request.contains_key(header::ACCESS_CONTROL_REQUEST_METHOD) {
            reply.insert(header::ACCESS_CONTROL_ALLOW_METHODS, fixed("*"));
            reply.insert(header::ACCESS_CONTROL_MAX_AGE, fixed("600"));
        }
        // `*` would not cover `Authorization`.
        if let Some(wanted) = request.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
            reply.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, wanted.clone());
        }
        Some(reply)
    }

    fn allowed_origin<'a>(&self, headers: &'a HeaderMap) -> Option<&'a HeaderValue> {
        let is_listed = |origin: &&HeaderValue| self.origins.iter().any(|listed| *origin == listed);
        headers.get(header::ORIGIN).filter(is_listed)
    }

    fn lists_host(&self, host: &str) -> bool {
        (self.hosts.iter()).any(|listed| listed.eq_ignore_ascii_case(host))
    }
}

/// A header's value. One that is not valid text counts as present, and matches no allowed value.
fn text<'a>(headers: &'a HeaderMap, name: &'static str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

fn without_port(authority: &str) -> &str {
    match authority.strip_prefix('[') {
        Some(ipv6) => ipv6.split(']').next(),
        None => authority.split(':').next(),
    }
    .unwrap_or_default()
    .trim_end_matches('.')
}

/// Whether DNS rebinding cannot use this host: it is an IP address, or a name outside public DNS.
fn cannot_be_rebound(host: &str) -> bool {
    let top = host.rsplit('.').next().unwrap_or_default();
    host.parse::<IpAddr>().is_ok()
        || top.eq_ignore_ascii_case("localhost")
        || host.eq_ignore_ascii_case("host.docker.internal")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_a_network_only_a_browser_at_an_unguarded_address_needs_a_known_name() {
        let passes = |hosts: &[&str], agent: &'static str, needs_secret| {
            let pages = OriginPolicy {
                origins: Vec::new(),
                hosts: hosts.iter().map(ToString::to_string).collect(),
            };
            let headers = [(header::HOST, "gateway:8787"), (header::USER_AGENT, agent)];
            let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value)));
            let listen = SocketAddr::from(([0, 0, 0, 0], 8787));
            pages
                .check_host(&HeaderMap::from_iter(headers), listen, needs_secret)
                .is_ok()
        };
        assert!(passes(&[], "OpenAI/Python", false));
        assert!(!passes(&[], "Mozilla/5.0", false));
        assert!(passes(&[], "Mozilla/5.0", true));
        assert!(passes(&["gateway"], "Mozilla/5.0", false));
        assert!(!passes(&["other"], "OpenAI/Python", true));
    }
}
