//! Server certificates that libpq accepts and the Web PKI does not: version 1, self-signed, or with
//! the host only as the common name. The server here speaks just enough PostgreSQL to start TLS.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    SigningKey,
};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ServerConfig, ServerConnection, SupportedProtocolVersion, version};

use crate::ledger::sql::{Database, IfAbsent};

struct Certificate {
    params: CertificateParams,
    key: KeyPair,
    der: Vec<u8>,
}

/// A certificate with no alternative names. With no issuer it is self-signed.
fn issue(
    common_name: &str,
    issuer: Option<&Certificate>,
    edit: impl FnOnce(&mut CertificateParams),
) -> Certificate {
    let (mut params, key) = (CertificateParams::default(), KeyPair::generate().unwrap());
    let name = &mut params.distinguished_name;
    name.push(DnType::CommonName, common_name);
    edit(&mut params);
    let signed = match issuer {
        Some(by) => params.signed_by(&key, &Issuer::from_params(&by.params, &by.key)),
        None => params.self_signed(&key),
    };
    let der = signed.unwrap().der().to_vec();
    Certificate { params, key, der }
}

/// What `openssl req -x509` makes: self-signed, and marked as a CA.
fn self_signed(common_name: &str) -> Certificate {
    issue(common_name, None, |params| {
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    })
}

/// The lengths of a DER element's header and of its content.
fn lengths(der: &[u8]) -> (usize, usize) {
    match usize::from(der[1]) {
        0x81 => (3, der[2].into()),
        0x82 => (4, u16::from_be_bytes([der[2], der[3]]).into()),
        short => (2, short),
    }
}

fn members(sequence: &[u8]) -> Vec<&[u8]> {
    let (mut rest, mut found) = (&sequence[lengths(sequence).0..], Vec::new());
    while !rest.is_empty() {
        let (header, content) = lengths(rest);
        found.push(rest.split_off(..header + content).unwrap());
    }
    found
}

fn element(tag: u8, content: &[u8]) -> Vec<u8> {
    let header = match u16::try_from(content.len()).unwrap().to_be_bytes() {
        [0, low @ 0..0x80] => vec![tag, low],
        [0, low] => vec![tag, 0x81, low],
        [high, low] => vec![tag, 0x82, high, low],
    };
    [&header, content].concat()
}

/// rcgen writes only version 3, so this drops the version and the extensions and signs again.
fn version_1(
    common_name: &str,
    issuer: Option<&Certificate>,
    edit: impl FnOnce(&mut CertificateParams),
) -> Certificate {
    const SEQUENCE: u8 = 0x30;
    const BIT_STRING: u8 = 0x03;
    const VERSION_AND_EXTENSIONS: [u8; 2] = [0xa0, 0xa3];
    let original = issue(common_name, issuer, edit);
    let parts = members(&original.der);
    let mut fields = members(parts[0]);
    fields.retain(|field| !VERSION_AND_EXTENSIONS.contains(&field[0]));
    let body = element(SEQUENCE, &fields.concat());
    let signature = issuer.unwrap_or(&original).key.sign(&body).unwrap();
    let signature = element(BIT_STRING, &[&[0], &signature[..]].concat());
    let der = element(SEQUENCE, &[&body[..], parts[1], &signature[..]].concat());
    assert_eq!(
        x509_parser::parse_x509_certificate(&der)
            .unwrap()
            .1
            .version(),
        x509_parser::x509::X509Version::V1
    );
    Certificate { der, ..original }
}

fn pem(der: &[u8]) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let bits: String = der.iter().map(|byte| format!("{byte:08b}")).collect();
    let digit = |at: usize| {
        let six = format!("{:0<6.6}", &bits[at..]);
        char::from(DIGITS[usize::from_str_radix(&six, 2).unwrap()])
    };
    let base64: String = (0..bits.len()).step_by(6).map(digit).collect();
    let padding = "=".repeat(base64.len().next_multiple_of(4) - base64.len());
    format!("-----BEGIN CERTIFICATE-----\n{base64}{padding}\n-----END CERTIFICATE-----\n")
}

/// Whether the ledger goes on to log in at a server with this certificate.
fn is_accepted_over(
    tls: &'static SupportedProtocolVersion,
    served: &Certificate,
    sslmode: &str,
    root: Option<&Certificate>,
) -> bool {
    let provider = Arc::new(crate::config::crypto());
    let key = PrivatePkcs8KeyDer::from(served.key.serialize_der());
    let key = provider.key_provider.load_private_key(key.into()).unwrap();
    let identity = CertifiedKey::new(vec![served.der.clone().into()], key);
    let config = ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&[tls])
        .unwrap()
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let server = std::thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        let mut ssl_request = [0; 8];
        socket.read_exact(&mut ssl_request).unwrap();
        socket.write_all(b"S").unwrap();
        let mut connection = ServerConnection::new(Arc::new(config)).unwrap();
        let mut stream = rustls::Stream::new(&mut connection, &mut socket);
        stream.read_exact(&mut [0; 4]).is_ok()
    });

    let folder = tempfile::TempDir::new().unwrap();
    let mut url = format!("postgres://u@localhost:{port}/db?hostaddr=127.0.0.1&sslmode={sslmode}");
    if let Some(root) = root {
        let file = folder.path().join("root.pem");
        std::fs::write(&file, pem(&root.der)).unwrap();
        url += &format!("&sslrootcert={}", file.display());
    }
    let database = Database::new(Some(&url.into()), folder.path(), IfAbsent::Create).unwrap();
    let connected = database.with(Duration::from_secs(5), |_| Ok(()));
    let (cause, is_accepted) = (connected.unwrap_err().to_string(), server.join().unwrap());
    assert!(is_accepted || cause.contains("certificate"), "{cause}");
    is_accepted
}

fn is_accepted(served: &Certificate, sslmode: &str, root: Option<&Certificate>) -> bool {
    let [old, new] =
        [&version::TLS12, &version::TLS13].map(|tls| is_accepted_over(tls, served, sslmode, root));
    assert_eq!(old, new, "TLS 1.2 and 1.3 differ");
    new
}

#[test]
fn a_version_1_certificate_is_checked_against_its_ca() {
    let ca = self_signed("ca");
    let served = version_1("localhost", Some(&ca), |_| {});
    assert!(is_accepted(&served, "require", None));
    assert!(is_accepted(&served, "verify-full", Some(&ca)));
    let same_name_other_key = self_signed("ca");
    assert!(!is_accepted(
        &served,
        "verify-ca",
        Some(&same_name_other_key)
    ));
}

#[test]
fn a_self_signed_certificate_is_trusted_as_its_own_root() {
    let other = self_signed("localhost");
    for served in [
        self_signed("localhost"),
        version_1("localhost", None, |_| {}),
    ] {
        assert!(is_accepted(&served, "prefer", None));
        assert!(is_accepted(&served, "verify-full", Some(&served)));
        assert!(!is_accepted(&served, "verify-full", Some(&other)));
    }
}

#[test]
fn the_common_name_counts_only_without_alternative_names() {
    let ca = self_signed("ca");
    let misnamed = version_1("db.example", Some(&ca), |_| {});
    let overruled = issue("localhost", Some(&ca), |params| {
        let name = rcgen::SanType::DnsName("db.example".try_into().unwrap());
        params.subject_alt_names.push(name);
    });
    for served in [misnamed, overruled] {
        assert!(is_accepted(&served, "verify-ca", Some(&ca)));
        assert!(!is_accepted(&served, "verify-full", Some(&ca)));
    }
}

#[test]
fn an_expired_certificate_or_a_clients_is_refused() {
    let ca = self_signed("ca");
    let expired = version_1("localhost", Some(&ca), |params| {
        params.not_after = rcgen::date_time_ymd(2001, 1, 1);
    });
    let for_clients = issue("localhost", Some(&ca), |params| {
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
    });
    for served in [expired, for_clients] {
        assert!(!is_accepted(&served, "verify-ca", Some(&ca)));
    }
}

#[test]
fn a_server_must_hold_the_key_of_its_certificate() {
    let ca = self_signed("ca");
    let copied = Certificate {
        key: KeyPair::generate().unwrap(),
        ..version_1("localhost", Some(&ca), |_| {})
    };
    assert!(!is_accepted(&copied, "verify-full", Some(&ca)));
}
