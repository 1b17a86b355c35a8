//! Builds the HTTP client of each provider when a config is loaded: its trusted roots, its proxy,
//! and no redirects.

use std::sync::Arc;
use std::time::Duration;

use rustls::{ClientConfig, RootCertStore};

use crate::config::crypto;
use crate::config::upstream::Provider;

/// Builds clients, reading the system's roots once and only if one of them speaks TLS.
#[derive(Default)]
pub struct Clients {
    system_roots: Option<RootCertStore>,
}

impl Clients {
    pub fn build(&mut self, provider: &Provider) -> Result<reqwest::Client, String> {
        let mut tls = ClientConfig::builder_with_provider(Arc::new(crypto()))
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .with_root_certificates(self.roots(provider)?)
            .with_no_client_auth();
        // hyper keeps one HTTP/2 connection to a host, and a server allows only about a hundred
        // streams on it. So each call has an HTTP/1.1 connection, as with the official SDKs.
        tls.alpn_protocols = vec![b"http/1.1".to_vec()];
        reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            // A redirect would carry a key, and the conversation, to an address nobody configured.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(provider.timeouts.connect)
            .pool_idle_timeout(Duration::from_secs(30))
            .build()
            .map_err(|error| error.to_string())
    }

    fn roots(&mut self, provider: &Provider) -> Result<RootCertStore, String> {
        if provider.url.scheme() != "https" && !proxy_speaks_tls() {
            return Ok(RootCertStore::empty());
        }
        let mut roots = self.system_roots.get_or_insert_with(system_roots).clone();
        for root in &provider.private_roots {
            let unusable = |error| format!("a certificate in `ca_file` is unusable: {error}");
            roots.add(root.clone()).map_err(unusable)?;
        }
        if roots.is_empty() {
            return Err(
                "this system has no root certificates; install ca-certificates, \
                        or set SSL_CERT_FILE or `ca_file`"
                    .into(),
            );
        }
        Ok(roots)
    }
}

fn system_roots() -> RootCertStore {
    let found = rustls_native_certs::load_native_certs();
    for error in &found.errors {
        tracing::warn!(%error, "some of the system's root certificates cannot be read");
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(found.certs);
    roots
}

/// Whether a plain-HTTP provider may be reached through an `https://` proxy.
fn proxy_speaks_tls() -> bool {
    ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"]
        .iter()
        .any(|name| std::env::var(name).is_ok_and(|url| url.starts_with("https://")))
}
