//! Two replicas that share their limits through a real Valkey.

use std::process::{Child, Command, Stdio};

use futures_util::future::join_all;

use super::*;
use crate::fallback::closed_port;
use crate::support::signal;

struct Valkey {
    process: Child,
    port: String,
}

impl Valkey {
    fn start() -> Self {
        let (_, address) = closed_port();
        Self::start_on(address.rsplit(':').next().unwrap())
    }

    fn start_on(port: &str) -> Self {
        let server =
            std::env::var("VALKEY_SERVER").expect("VALKEY_SERVER names the server's binary");
        let process = Command::new(server)
            .args(["--bind", "127.0.0.1", "--port", port, "--save", ""])
            .args(["--requirepass", "hunter2"])
            .stdout(Stdio::null())
            .spawn();
        Self {
            process: process.unwrap(),
            port: port.to_owned(),
        }
    }

    fn signal(&self, name: &str) {
        signal(&self.process, name);
    }

    async fn replicas(&self, main: &Provider, limit: &str) -> [Gateway; 2] {
        let more = format!(
            "{limit}\n[access]\nvalkey_url = 'redis://:hunter2@127.0.0.1:{}'",
            self.port
        );
        let replicas = [keyed(main, &more).await, keyed(main, &more).await];
        wait_until_shared(&replicas, true).await;
        replicas
    }
}

impl Drop for Valkey {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

async fn wait_until_shared(replicas: &[Gateway], is_shared: bool) {
    for replica in replicas {
        let state = async || replica.metric("clarigate_shared_limits_up").await;
        let has_changed = async || (state().await == Some(is_shared.into())).then_some(());
        eventually("a replica to notice Valkey's state", has_changed).await;
    }
}

/// How many of 20 requests at once, spread over the replicas, are served. The rest get 429.
async fn served_of_a_burst(replicas: &[Gateway; 2]) -> usize {
    let statuses = join_all(replicas.iter().cycle().take(20).map(shop_status)).await;
    assert!(
        statuses.iter().all(|status| matches!(status, 200 | 429)),
        "{statuses:?}"
    );
    statuses.iter().filter(|status| **status == 200).count()
}

#[tokio::test]
#[ignore = "needs Valkey: .ci/steps/valkey runs it"]
async fn replicas_share_a_request_budget() {
    let (valkey, (main, _)) = (Valkey::start(), hesitant().await);
    let replicas = valkey.replicas(&main, "requests_per_minute = 4").await;
    let first = chat_as(&replicas[0], "shop", &small_talk(false)).await;
    assert_eq!(header(&first, "x-ratelimit-remaining-requests"), "3");
    assert_eq!(served_of_a_burst(&replicas).await, 3);
    let refused = chat_as(&replicas[1], "shop", &small_talk(false)).await;
    assert_eq!(header(&refused, "x-ratelimit-remaining-requests"), "0");
    assert!((1..=15).contains(&header(&refused, "retry-after").parse().unwrap()));
}

#[tokio::test]
#[ignore = "needs Valkey: .ci/steps/valkey runs it"]
async fn replicas_share_a_token_budget() {
    let (valkey, (main, _)) = (Valkey::start(), hesitant().await);
    let [one, other] = valkey.replicas(&main, "tokens_per_minute = 10").await;
    assert_eq!(
        [shop_status(&one).await, shop_status(&one).await],
        [200, 429]
    );
    let refused = chat_as(&other, "shop", &small_talk(false)).await;
    assert_eq!(
        (
            refused.status,
            header(&refused, "x-ratelimit-remaining-tokens")
        ),
        (429, "0")
    );
}

#[tokio::test]
#[ignore = "needs Valkey: .ci/steps/valkey runs it"]
async fn replicas_share_their_running_requests() {
    let (valkey, (main, go_on)) = (Valkey::start(), hesitant().await);
    let [one, other] = valkey.replicas(&main, "concurrent_requests = 1").await;
    for _ in 0..100 {
        assert_eq!(shop_status(&one).await, 200);
    }
    let stream = begin(&one, "shop", &small_talk(true)).await;
    assert_eq!(shop_status(&other).await, 429);
    go_on.notify_one();
    Reply::read(stream).await;
    wait_until_admitted(&other).await;
}

#[tokio::test]
#[ignore = "needs Valkey: .ci/steps/valkey runs it"]
async fn a_long_stream_keeps_its_place_and_a_dead_replica_loses_it() {
    let (valkey, (main, _never)) = (Valkey::start(), hesitant().await);
    let [one, other] = valkey.replicas(&main, "concurrent_requests = 1").await;
    let _stream = begin(&one, "shop", &small_talk(true)).await;
    let longer_than_a_lease = std::time::Duration::from_secs(17);
    tokio::time::sleep(longer_than_a_lease).await;
    assert_eq!(shop_status(&other).await, 429);
    drop(one);
    wait_until_admitted(&other).await;
}

#[tokio::test]
#[ignore = "needs Valkey: .ci/steps/valkey runs it"]
async fn local_limits_apply_during_an_outage_and_sharing_resumes() {
    let (valkey, (main, _)) = (Valkey::start(), hesitant().await);
    let replicas = valkey.replicas(&main, "requests_per_minute = 2").await;
    assert_eq!(shop_status(&replicas[0]).await, 200);
    let port = valkey.port.clone();
    drop(valkey);
    // Each replica has the whole budget, less what it has served itself.
    assert_eq!(served_of_a_burst(&replicas).await, 1 + 2);
    wait_until_shared(&replicas, false).await;

    let _restarted = Valkey::start_on(&port);
    wait_until_shared(&replicas, true).await;
    assert_eq!(served_of_a_burst(&replicas).await, 2);
}

#[tokio::test]
#[ignore = "needs Valkey: .ci/steps/valkey runs it"]
async fn a_frozen_valkey_fails_no_request() {
    let (valkey, (main, _)) = (Valkey::start(), hesitant().await);
    let replicas = valkey.replicas(&main, "requests_per_minute = 2").await;
    valkey.signal("STOP");
    assert_eq!(served_of_a_burst(&replicas).await, 2 + 2);
    wait_until_shared(&replicas, false).await;
    valkey.signal("CONT");
    wait_until_shared(&replicas, true).await;
}

#[tokio::test]
#[ignore = "needs Valkey: .ci/steps/valkey runs it"]
async fn replicas_share_a_cost_budget() {
    let (valkey, (main, _)) = (Valkey::start(), hesitant().await);
    let [one, other] = valkey.replicas(&main, budgets::BUDGET).await;
    assert_eq!(
        [shop_status(&one).await, shop_status(&other).await],
        [200, 200]
    );
    for replica in [&one, &other] {
        let is_used = async || {
            replica
                .metric(r#"clarigate_budget_spent{key="shop"}"#)
                .await
                .filter(|spent| *spent == 2.0)
        };
        eventually("the other replica's spend", is_used).await;
        assert_eq!(shop_status(replica).await, 429);
    }
}

#[tokio::test]
#[ignore = "needs Valkey: .ci/steps/valkey runs it"]
async fn a_response_goes_on_at_another_replica_only_where_the_operator_opts_in() {
    let (valkey, main) = (
        Valkey::start(),
        Provider::always(crate::support::Script::text("Hi")).await,
    );
    for (setting, status) in [("share_responses_for = '1h'", 200), ("", 400)] {
        let access = format!(
            "responses_api = 'translate'\n[access]\nvalkey_url = 'redis://:hunter2@127.0.0.1:{}'\n{setting}",
            valkey.port
        );
        let start = async || {
            crate::support::Setup::new()
                .config(&crate::fallback::section("main", &main.url, &access))
                .start()
                .await
        };
        let replicas = [start().await, start().await];
        wait_until_shared(&replicas, true).await;
        let send = async |at: usize, body: Value| {
            replicas[at]
                .http
                .post(format!("{}/v1/responses", replicas[at].url))
                .json(&body)
                .send()
                .await
                .unwrap()
        };
        let first: Value = send(0, json!({"model": "m", "input": "I am Ann."}))
            .await
            .json()
            .await
            .unwrap();
        let second = send(
            1,
            json!({"model": "m", "input": "Who am I?", "previous_response_id": first["id"]}),
        )
        .await;
        assert_eq!(second.status(), status);
        assert_eq!(
            main.seen().pop().unwrap().json["messages"][0]["content"],
            "I am Ann."
        );
    }
}
