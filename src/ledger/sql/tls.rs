//! The TLS settings for PostgreSQL connections. `sslmode` and `sslrootcert` mean what they mean in
//! libpq, so that a URL that works with `psql` works here.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_parser::prelude::{ASN1Time, FromDer, GeneralName, X509Certificate};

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

fn load_roots(file: Option<&str>) -> Result<Vec<CertificateDer<'static>>> {
    let found = match file {
        Some(file) => rustls_native_certs::load_certs_from_paths(Some(file.as_ref()), None),
        None => rustls_native_certs::load_native_certs(),
    };
    let roots = found.certs;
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
    roots: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

fn parse<'a>(certificate: &'a CertificateDer) -> Result<X509Certificate<'a>, Error> {
    let parsed =
        X509Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)?;
    Ok(parsed.1)
}

fn public_key<'a>(certificate: &'a CertificateDer) -> Result<SubjectPublicKeyInfoDer<'a>, Error> {
    Ok(parse(certificate)?.tbs_certificate.subject_pki.raw.into())
}

impl Verifier {
    fn verify_as_web_pki(
        &self,
        roots: &[CertificateDer],
        certificate: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        now: UnixTime,
    ) -> Result<(), Error> {
        let (parsed, mut store) = (
            ParsedCertificate::try_from(certificate)?,
            RootCertStore::empty(),
        );
        store.add_parsable_certificates(roots.iter().cloned());
        verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &store,
            chain,
            now,
            self.algorithms.all,
        )?;
        if self.checks_name {
            verify_server_name(&parsed, name)
        } else {
            Ok(())
        }
    }

    /// The recipes in PostgreSQL's manual give certificates that the Web PKI refuses: of version
    /// 1, self-signed, or with the host only as their common name. libpq takes one that is a
    /// trusted root itself, or is signed by one.
    fn verify_as_libpq(
        &self,
        roots: &[CertificateDer],
        certificate: &CertificateDer,
        name: &ServerName,
        now: UnixTime,
    ) -> Option<()> {
        let (own, now) = (
            parse(certificate).ok()?,
            ASN1Time::from_timestamp(now.as_secs().try_into().ok()?).ok()?,
        );
        let signed_it = |root: X509Certificate| {
            root.subject() == own.issuer()
                && root.validity().is_valid_at(now)
                && (root.is_ca() || root.version().0 == 0)
                && root
                    .name_constraints()
                    .is_ok_and(|constraints| constraints.is_none())
                && own.verify_signature(Some(root.public_key())).is_ok()
        };
        let is_trusted = roots
            .iter()
            .any(|root| root == certificate || parse(root).is_ok_and(signed_it));
        let serves = own
            .extended_key_usage()
            .ok()?
            .is_none_or(|usage| usage.value.server_auth);
        let host = name.to_str();
        let is_host = |written: &str| written.eq_ignore_ascii_case(&host);
        let has_name = match own.subject_alternative_name().ok()? {
            Some(names) => names.value.general_names.iter().any(|name| match name {
                GeneralName::DNSName(written) => is_host(written),
                GeneralName::IPAddress(bytes) => <[u8; 4]>::try_from(*bytes)
                    .is_ok_and(|ip| is_host(&std::net::Ipv4Addr::from(ip).to_string())),
                _ => false,
            }),
            None => own
                .subject()
                .iter_common_name()
                .any(|name| name.as_str().is_ok_and(is_host)),
        };
        (is_trusted && serves && own.validity().is_valid_at(now) && (has_name || !self.checks_name))
            .then_some(())
    }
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
            let checked = self.verify_as_web_pki(roots, certificate, chain, name, now);
            checked.or_else(|error| {
                self.verify_as_libpq(roots, certificate, name, now)
                    .ok_or(error)
            })?;
        }
        Ok(ServerCertVerified::assertion())
    }

    // Both check against the bare key, since rustls cannot read a certificate of version 1.
    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = parse(certificate)?
            .tbs_certificate
            .subject_pki
            .subject_public_key
            .data;
        let schemes = self
            .algorithms
            .mapping
            .iter()
            .filter(|(scheme, _)| *scheme == signature.scheme);
        let mut algorithms = schemes.flat_map(|(_, algorithms)| algorithms.iter());
        match algorithms.any(|algorithm| {
            algorithm
                .verify_signature(&key, message, signature.signature())
                .is_ok()
        }) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature_with_raw_key(
            message,
            &public_key(certificate)?,
            signature,
            &self.algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
