//! Two processes on one PostgreSQL and one Valkey.

use std::time::Instant;

use serde_json::{Value, json};

use super::{NO_DATE, WITH_DATE, counted, eager_model, from_step, rebooking};
use crate::support::{Gateway, Provider, Reply, Setup, assistant, eventually, request, user};

const CONFIG: &str = "
[[key]]
name = 'talks'
secret_env = 'TALKS_KEY'

[[key]]
name = 'metered'
secret_env = 'METERED_KEY'
requests_per_minute = 4
";

/// Each replica has a folder of its own, so that only the two servers join them.
async fn replica(provider: &Provider) -> Gateway {
    let gateway = Setup::upstream(provider)
        .config(CONFIG)
        .env("TALKS_KEY", "talks-secret")
        .env("METERED_KEY", "metered-secret")
        .env("CLARIGATE_LEDGER_URL", &from_step("REPLICAS_LEDGER_URL"))
        .env("CLARIGATE_VALKEY_URL", &from_step("REPLICAS_VALKEY_URL"))
        .start()
        .await;
    counted(&gateway, "clarigate_ledger_up", 1.0).await;
    counted(&gateway, "clarigate_shared_limits_up", 1.0).await;
    gateway
}

struct Conversation {
    session: &'static str,
    messages: Vec<Value>,
}

impl Conversation {
    fn new(session: &'static str) -> Self {
        let messages = Vec::new();
        Self { session, messages }
    }

    async fn say(&mut self, gateway: &Gateway, words: &str) -> Reply {
        self.messages.push(user(words));
        let headers = [
            ("authorization", "Bearer talks-secret"),
            ("x-clarigate-session", self.session),
        ];
        let body = request(&self.messages, self.messages.len() > 1);
        let reply = gateway.chat_with(&body, &headers).await;
        self.messages.push(assistant(&reply.text));
        reply
    }
}

async fn metered(gateway: &Gateway) -> u16 {
    let body = request(&[user(WITH_DATE)], false);
    let key = [("authorization", "Bearer metered-secret")];
    gateway.chat_with(&body, &key).await.status
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Valkey: .ci/steps/replicas runs it"]
async fn the_cap_the_limits_and_the_counts_hold_when_a_replica_is_killed() {
    let provider = eager_model().await;
    let (first, second) = tokio::join!(replica(&provider), replica(&provider));
    let (mut unsure, mut sure) = (Conversation::new("unsure"), Conversation::new("sure"));

    unsure.say(&second, NO_DATE).await.assert_asks("new_date");
    sure.say(&first, NO_DATE).await.assert_asks("new_date");
    let started = Instant::now();
    for gateway in [&first, &second, &first, &second] {
        assert_eq!(metered(gateway).await, 200);
    }
    // A question is committed before it ships, and takes the earlier turns with it.
    unsure.say(&first, "Hm.").await.assert_asks("new_date");
    drop(first);

    // One ask came from each replica, so only the shared ledger knows of both.
    let third_try = unsure.say(&second, "No idea, sorry.").await;
    assert_eq!(third_try.outcome(), "escalate", "{}", third_try.raw);
    let third = replica(&provider).await;
    let answered = sure.say(&third, "2027-01-05").await;
    answered.assert_delivers("rebook_order", rebooking());

    // Alone, these two would have room for six more. The shared limit refills one in 15 s.
    let mut more = 0;
    for gateway in [&second, &third, &third, &second, &third, &third] {
        match metered(gateway).await {
            200 => more += 1,
            status => assert_eq!(status, 429),
        }
    }
    assert!(more <= started.elapsed().as_secs() / 15, "{more} got past");
    let admitted = 4.0 + more as f64;

    for gateway in [&second, &third] {
        for (series, value) in [
            ("clarigate_report_turns{outcome=\"ask\"}", 3.0),
            ("clarigate_report_turns{outcome=\"escalate\"}", 1.0),
            (
                "clarigate_report_turns{outcome=\"deliver\"}",
                1.0 + admitted,
            ),
            ("clarigate_report_questions{state=\"filled\"}", 1.0),
            ("clarigate_report_questions{state=\"escalated\"}", 2.0),
            ("clarigate_report_sessions{users=\"all\"}", 3.0),
            ("clarigate_report_escalations_waiting", 1.0),
            ("clarigate_report_proceeds_after_silence", 0.0),
        ] {
            counted(gateway, series, value).await;
        }
    }

    // A person's answer through one replica is evidence on the other.
    let id = third_try.clarigate["id"].as_str().unwrap();
    let route = format!("{}/api/escalations/{id}/answer", third.admin);
    let answer = third.http.post(route).json(&json!({"value": "2027-01-05"}));
    assert_eq!(answer.send().await.unwrap().status(), 200);
    let resumed = unsure.say(&second, "Any news?").await;
    resumed.assert_delivers("rebook_order", rebooking());

    eventually("the report to show both deliveries", async || {
        let mut report = third.setup.command();
        report.args(["report", "--format", "json", "--key", "talks"]);
        let report: Value = serde_json::from_slice(&report.output().unwrap().stdout).unwrap();
        (report["turns"]["deliver"] == 2 && report["questions"]["asked"] == 3).then_some(())
    })
    .await;
}
