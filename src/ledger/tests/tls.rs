//! `sslmode`, against a server whose certificate names localhost and comes from a private CA.

use super::fixture::{TestDatabase, postgres_server};
use crate::ledger::Ledger;

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/steps/postgres runs it"]
async fn each_sslmode_checks_what_it_promises() {
    let ours = std::env::var("CLARIGATE_TEST_POSTGRES_CA").expect("run .ci/steps/postgres");
    let mut db = TestDatabase::sqlite();
    let other = db.folder.path().join("other.pem");
    let stranger = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    std::fs::write(&other, stranger.cert.pem()).unwrap();
    let other = other.display();
    for (host, query, fault) in [
        ("127.0.0.1", String::new(), None),
        ("127.0.0.1", "sslmode=require".into(), None),
        (
            "127.0.0.1",
            format!("sslmode=verify-ca&sslrootcert={ours}"),
            None,
        ),
        (
            "localhost",
            format!("sslmode=verify-full&sslrootcert={ours}"),
            None,
        ),
        ("127.0.0.1", "sslmode=disable".into(), Some("no encryption")),
        (
            "127.0.0.1",
            format!("sslmode=verify-full&sslrootcert={ours}"),
            Some("certificate"),
        ),
        (
            "localhost",
            format!("sslmode=require&sslrootcert={other}"),
            Some("certificate"),
        ),
        (
            "localhost",
            "sslmode=verify-full".into(),
            Some("certificate"),
        ),
    ] {
        // This database refuses connections without TLS.
        let server = postgres_server().replace("127.0.0.1", host);
        db.settings.url = Some(format!("{server}/tls_only?{query}").into());
        let ledger = Ledger::open(&db.settings, db.folder.path()).await.unwrap();
        match (ledger.fault(), fault) {
            (Some(found), Some(fault)) => assert!(found.contains(fault), "{query}: {found}"),
            (found, fault) => assert_eq!(found.as_deref(), fault, "{query}"),
        }
    }
}
