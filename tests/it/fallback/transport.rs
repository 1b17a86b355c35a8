//! TLS, proxy variables, and a gateway that is pointed at itself.

use std::sync::atomic::{AtomicUsize, Ordering};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use super::*;

type Authority = CertifiedIssuer<'static, KeyPair>;

pub fn authority() -> Authority {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
        .distinguished_name
        .push(DnType::CommonName, "Test CA");
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

fn address_of(url: &str) -> String {
    url.split('/').nth(2).unwrap().to_owned()
}

/// Puts TLS, with a certificate for `name`, in front of a provider, and gives the new URL.
async fn behind_tls(provider: &Provider, authority: &Authority, name: &str) -> String {
    let key = KeyPair::generate().unwrap();
    let params = CertificateParams::new([name.to_owned()]).unwrap();
    let chain = vec![params.signed_by(&key, authority).unwrap().der().clone()];
    #[expect(deprecated, reason = "the gateway itself is built on ring")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(ring);
    let config = config
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let config = config.with_single_cert(chain, key.serialize_der().try_into().unwrap());
    let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, plain) = (listener.local_addr().unwrap(), address_of(&provider.url));
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (handshake, plain) = (acceptor.accept(stream), plain.clone());
            tokio::spawn(async move {
                let (mut outer, mut inner) = (handshake.await?, TcpStream::connect(plain).await?);
                copy_bidirectional(&mut outer, &mut inner).await
            });
        }
    });
    format!("https://{url}/v1")
}

/// A proxy that tunnels to one address. Gives its URL and its count of tunnels.
async fn tunnel_to(target: String) -> (String, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, count) = (
        listener.local_addr().unwrap(),
        Arc::<AtomicUsize>::default(),
    );
    let counted = count.clone();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (mut outer, mut head) = (BufReader::new(stream), String::new());
            while !head.ends_with("\r\n\r\n") {
                assert!(outer.read_line(&mut head).await.unwrap() > 0);
            }
            assert!(head.starts_with(&format!("CONNECT {target} ")), "{head}");
            counted.fetch_add(1, Ordering::SeqCst);
            outer.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            let mut inner = TcpStream::connect(&target).await.unwrap();
            tokio::spawn(async move { copy_bidirectional(&mut outer, &mut inner).await });
        }
    });
    (format!("http://{address}"), count)
}

#[tokio::test]
async fn a_certificate_needs_a_trusted_root_and_the_right_name() {
    let (main, ours) = (rebooker().await, authority());
    let url = behind_tls(&main, &ours, "127.0.0.1").await;
    let misnamed = behind_tls(&main, &ours, "other.test").await;
    for (url, system_roots, more, is_trusted) in [
        (&url, "other.pem", "ca_file = 'ours.pem'", true),
        (&url, "ours.pem", "", true),
        (&url, "ours.pem", "ca_file = 'other.pem'", true),
        (&url, "other.pem", "", false),
        (&misnamed, "ours.pem", "", false),
    ] {
        let setup = Setup::new().config(&section("main", url, more));
        setup.write("ours.pem", &ours.pem());
        setup.write("other.pem", &authority().pem());
        let gateway = setup.env("SSL_CERT_FILE", system_roots).start().await;
        let reply = gateway.chat(&with_date(true)).await;
        if is_trusted {
            reply.assert_delivers("rebook_order", rebooking());
        } else {
            assert_eq!(
                (reply.status, reply.error_code()),
                (502, "upstream_unreachable")
            );
            assert!(reply.raw.contains("certificate"), "{}", reply.raw);
        }
    }
}

#[tokio::test]
async fn only_an_https_provider_needs_root_certificates() {
    let main = rebooker().await;
    let start = async |url: &str| {
        let setup = Setup::new().args(&["--upstream", url]);
        setup.write("none.pem", "");
        setup
            .env("SSL_CERT_FILE", "none.pem")
            .try_start()
            .await
            .err()
    };
    assert_eq!(start(&main.url).await, None);
    let refusal = start(&main.url.replace("http:", "https:")).await.unwrap();
    assert!(refusal.contains("no root certificates"), "{refusal}");
}

#[tokio::test]
async fn http_proxy_is_used_unless_no_proxy_says_otherwise() {
    let (main, proxy) = (rebooker().await, rebooker().await);
    let setup = || Setup::upstream(&main).env("HTTP_PROXY", proxy.url.trim_end_matches("/v1"));
    assert_eq!(
        setup().start().await.chat(&with_date(false)).await.status,
        200
    );
    assert_eq!(
        proxy.take_seen()[0].path,
        format!("{}/chat/completions", main.url)
    );
    assert!(main.seen().is_empty());
    setup()
        .env("NO_PROXY", "127.0.0.1")
        .start()
        .await
        .chat(&with_date(false))
        .await;
    assert_eq!((main.seen().len(), proxy.seen().len()), (1, 0));
}

#[tokio::test]
async fn https_proxy_is_tunnelled_through() {
    let (main, ours) = (rebooker().await, authority());
    let url = behind_tls(&main, &ours, "127.0.0.1").await;
    let (proxy, tunnels) = tunnel_to(address_of(&url)).await;
    let setup = Setup::new().config(&section("main", &url, "ca_file = 'ours.pem'"));
    setup.write("ours.pem", &ours.pem());
    let gateway = setup.env("https_proxy", &proxy).start().await;
    gateway
        .chat(&with_date(false))
        .await
        .assert_delivers("rebook_order", rebooking());
    assert_eq!(tunnels.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn an_unreachable_provider_is_named_with_the_cause_but_not_its_url() {
    let (_socket, address) = closed_port();
    let config = section("main", &format!("http://{address}/v1?sig=hunter2"), "");
    let gateway = Setup::new().config(&config).start().await;
    let reply = gateway.chat(&small_talk(false)).await;
    assert_eq!(
        (reply.status, reply.error_code()),
        (502, "upstream_unreachable")
    );
    assert!(
        reply.raw.contains("`main`") && reply.raw.contains("refused"),
        "{}",
        reply.raw
    );
    assert!(!reply.raw.contains("hunter2") && !gateway.log().contains("hunter2"));
}

#[tokio::test]
async fn a_gateway_pointed_at_itself_says_so_even_through_another() {
    let (main, _) = hesitant().await;
    let first = lone(&main, "").await;
    let own_url = format!("{}/v1", first.url);
    let second = Setup::new().args(&["--upstream", &own_url]).start().await;
    assert_eq!(second.chat(&small_talk(false)).await.status, 200);
    for url in [own_url.clone(), format!("{}/v1", second.url)] {
        reconfigure(&first, &section("main", &url, "")).await;
        let models = first.http.get(format!("{own_url}/models")).send().await;
        for reply in [
            first.chat(&small_talk(true)).await,
            Reply::read(models.unwrap()).await,
        ] {
            assert_eq!((reply.status, reply.error_code()), (508, "loop_detected"));
            assert!(reply.raw.contains("pointed at itself"));
        }
    }
}
