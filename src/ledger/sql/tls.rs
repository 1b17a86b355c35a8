//! TLS to PostgreSQL, with libpq's meanings of `sslmode` and `sslrootcert`.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::ledger::error::{LedgerError, Result};

pub fn connector(mode: Option<&str>, roots: Option<&str>) -> Result<(SslMode, MakeRustlsConnect)> {
    // The system's roots sign for anybody, so they mean nothing without a check of the name.
    let system_roots = roots == Some("system");
    let default = if system_roots {
        "verify-full"
    } else {
        "prefer"
    };
    let (mode, checks_chain, checks_name) = match mode.unwrap_or(default) {
        "disable" => (SslMode::Disable, false, false),
        "allow" | "prefer" => (SslMode::Prefer, false, false),
        "require" => (SslMode::Require, roots.is_some(), system_roots),
        "verify-ca" => (SslMode::Require, true, system_roots || roots.is_none()),
        "verify-full" => (SslMode::Require, true, true),
        _ => {
            let cause = "sslmode must be disable, prefer, require, verify-ca or verify-full";
            return Err(LedgerError::Setting(cause.into()));
        }
    };
    let provider = Arc::new(crate::config::crypto());
    let file = roots.filter(|_| !system_roots);
    let verifier = Verifier {
        roots: checks_chain.then(|| load_roots(file)).transpose()?,
        checks_name,
        algorithms: provider.signature_verification_algorithms,
    };
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| LedgerError::Setting(error.to_string()))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    Ok((mode, MakeRustlsConnect::new(config)))
}

fn load_roots(file: Option<&str>) -> Result<RootCertStore> {
    let found = match file {
        Some(file) => rustls_native_certs::load_certs_from_paths(Some(file.as_ref()), None),
        None => rustls_native_certs::load_native_certs(),
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(found.certs);
    if roots.is_empty() {
        let place = file.unwrap_or("the system's store");
        let cause = format!("sslrootcert: no certificate could be read from {place}");
        return Err(LedgerError::Setting(cause));
    }
    Ok(roots)
}

#[derive(Debug)]
struct Verifier {
    /// None where the mode encrypts without asking who the server is.
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            let algorithms = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, algorithms)?;
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
