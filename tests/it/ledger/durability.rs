//! The ledger after a kill, while it is down or full, and what it keeps private.

use std::fs::{self, File};
use std::process::{Child, Command};

use super::fixture::*;
use crate::support::*;

#[tokio::test]
async fn what_a_client_has_seen_survives_a_kill() {
    let provider = guesser().await;
    let setup = shop(&provider, "max_asks = 1", "");
    let mut customer = Customer {
        streams: true,
        ..Customer::named("s")
    };
    let asked = customer.says(&setup.start().await, OPENING).await;
    let escalated = customer.says(&setup.start().await, "Hmm.").await;
    let gateway = setup.start().await;
    assert_eq!(timeline(&gateway, &asked).await, "asked answered escalated");
    assert_eq!(timeline(&gateway, &escalated).await, "escalated");
}

#[tokio::test]
async fn a_clean_stop_writes_every_turn() {
    let provider = guesser().await;
    let setup = shop(&provider, "", "");
    let mut gateway = setup.start().await;
    Customer::default()
        .says(&gateway, &format!("Rebook order A-1042 to {DATE}."))
        .await;
    gateway.signal("TERM");
    assert!(gateway.exit_status().await.success());
    assert!(
        report(&setup, &["--format", "csv"])
            .1
            .contains("turns.deliver,1,")
    );
}

#[tokio::test]
async fn with_the_ledger_down_the_gate_judges_and_says_what_it_missed() {
    let provider = guesser().await;
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let url = format!("postgres://u:hunter2@{closed}/db");
    let unreachable = shop(&provider, "", "").env("CLARIGATE_LEDGER_URL", &url);
    let unwritable = shop(&provider, "", "");
    unwritable.write("clarigate-data", "a file, where a folder should be");
    let corrupt = shop(&provider, "", "");
    fs::create_dir(corrupt.path("clarigate-data")).unwrap();
    corrupt.write("clarigate-data/ledger.sqlite", &"no database ".repeat(1000));

    for setup in [unreachable, unwritable, corrupt] {
        let gateway = setup.start().await;
        let mut customer = Customer::named("s");
        let escalated = customer.stalls([&gateway; 3]).await;
        assert_escalates(&escalated);
        assert_eq!(escalated.clarigate["recorded"], false);
        customer
            .says(&gateway, DATE)
            .await
            .assert_delivers("rebook_order", rebooking());
        assert!(
            gateway
                .logged("could not record")
                .await
                .contains("new_date")
        );
        assert_eq!(gateway.metric("clarigate_ledger_up").await, Some(0.0));
        assert_eq!(api(&gateway, "status").await["unrecorded"], 4);
        assert!(!gateway.log().contains("hunter2"));
        assert_eq!(
            report(&setup, &["--gate"]).0,
            1,
            "a ledger that is down passes no gate"
        );
    }
}

struct Killed(Child);

impl Drop for Killed {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[tokio::test]
async fn a_full_ledger_stops_no_verdict_and_keeps_what_it_took() {
    let provider = guesser().await;
    let setup = shop(&provider, "", "");
    // No file of this process may grow past 1,000 blocks.
    let serve = Command::new("sh")
        .args(["-c", "ulimit -f 1000; exec \"$@\"", "sh"])
        .args([
            env!("CARGO_BIN_EXE_clarigate"),
            "serve",
            "--contracts",
            "contracts",
        ])
        .args(["--upstream", &provider.url])
        .args(["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"])
        .current_dir(setup.path(""))
        .stderr(File::create(setup.path("log")).unwrap())
        .spawn();
    let server = Killed(serve.unwrap());
    let log = || fs::read_to_string(setup.path("log")).unwrap();
    let url = eventually("the gateway to listen", async || {
        let log = log();
        let (address, _) = log.split_once("http://")?.1.split_once("/v1")?;
        Some(format!("http://{address}/v1/chat/completions"))
    })
    .await;

    let (client, mut recorded) = (http(), Vec::new());
    for session in 0..40 {
        let post = client.post(&url).header("x-clarigate-session", session);
        let response = post.json(&request(&[user(OPENING)], false)).send().await;
        let reply = Reply::read(response.unwrap()).await;
        reply.assert_asks("new_date");
        if reply.clarigate["recorded"] != false {
            recorded.push(reply);
        }
    }
    assert!(
        (1..40).contains(&recorded.len()),
        "{} were recorded",
        recorded.len()
    );
    eventually("a line for each question that was missed", async || {
        (log().matches("could not record").count() == 40 - recorded.len()).then_some(())
    })
    .await;
    drop(server);
    let gateway = setup.start().await;
    for reply in recorded {
        assert_eq!(timeline(&gateway, &reply).await, "asked");
    }
}

#[tokio::test]
async fn a_newer_schema_stops_the_start() {
    let provider = guesser().await;
    let setup = shop(&provider, "", "");
    drop(setup.start().await);
    let database = rusqlite::Connection::open(setup.path("clarigate-data/ledger.sqlite")).unwrap();
    database
        .execute_batch("INSERT INTO migrations VALUES (99)")
        .unwrap();
    let refusal = setup.try_start().await.err().unwrap();
    assert!(refusal.contains("version 99"), "{refusal}");
}

#[tokio::test]
async fn text_and_values_are_stored_only_by_choice() {
    let provider = guesser().await;
    for store_text in [false, true] {
        let config = format!("[ledger]\nstore_text = {store_text}");
        let setup = shop(&provider, "confirm = true", "").config(&config);
        let gateway = setup.start().await;
        let mut customer = Customer {
            user: Some("ann@x.io"),
            ..Customer::named("s")
        };
        for words in [OPENING, DATE, "Yes."] {
            customer.says(&gateway, words).await;
        }
        assert_eq!(api(&gateway, "measures").await["turns"]["deliver"], 1);
        let files = fs::read_dir(setup.path("clarigate-data")).unwrap();
        let bytes: Vec<_> = files
            .flat_map(|file| fs::read(file.unwrap().path()).unwrap())
            .collect();
        let stored = String::from_utf8_lossy(&bytes);
        for text in ["Please rebook", "A-1042", DATE, "Could you tell me"] {
            assert_eq!(stored.contains(text), store_text, "{text}");
        }
        assert!(stored.contains("new_date") && !stored.contains("ann@x.io"));
    }
}

#[tokio::test]
async fn one_key_never_sees_anothers_records() {
    let provider = guesser().await;
    let gateway = with_two_keys(shop(&provider, "", "")).start().await;
    let of = |key| Customer {
        key: Some(key),
        ..Customer::named("s")
    };
    let at_shop = of(SHOP_KEY).says(&gateway, OPENING).await;
    let at_bank = of(BANK_KEY).says(&gateway, OPENING).await;
    assert_ne!(id(&at_shop), id(&at_bank));
    assert_eq!(rate(&gateway, BANK_KEY, &at_shop, "down").await, 404);
    assert_eq!(
        rate(&gateway, "no key of ours", &at_shop, "down").await,
        401
    );
    assert_eq!(rate(&gateway, SHOP_KEY, &at_shop, "up").await, 200);
    let banks = api(&gateway, "measures?key=bank").await;
    assert_eq!(
        [&banks["questions"]["asked"], &banks["thumbs"]["up"]],
        [1, 0]
    );
}
