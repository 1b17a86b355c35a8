//! The fault run: many clients at once, two faulty providers, a lead who answers escalations,
//! reloads and a ledger outage.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use futures_util::future::join_all;

use super::case::Case;
use super::faults;
use super::oracle::{Tally, hand_over};
use crate::support::{Gateway, Provider, Setup, eventually};

const CLIENTS: usize = 48;
const CONTRACT: &str = include_str!("../../../config/contracts/rebook_order.toml");

const REFUND: &str = "task = 'refund'\napproved_by = 'x'\nextends = 'inferred'\n\
    [[field]]\nname = 'amount'\nwhy = 'w'\non_silence = 'stop'\nwhen = 'args.amount > 100'\nsource = 'system'\nowner = 'lead'\n\
    [[rule]]\ncheck = 'args.amount != 13'";

struct Run {
    seed: u64,
    turns: u64,
    gateway: Gateway,
    providers: [Provider; 2],
    begun: Cell<u64>,
    tally: RefCell<Tally>,
}

fn config(providers: &[Provider; 2], version: u64) -> String {
    let phrasing = ["model", "model", "template"][version as usize % 3];
    let mut config = format!("phrasing = '{phrasing}'\nrepairs = {}\n", 1 + version % 2);
    config +=
        "second_look_timeout = '500ms'\n[retry]\nbackoff = '2ms'\nbreaker_cooldown = '50ms'\n";
    // Either comes first in turn.
    for at in [version % 2, 1 - version % 2] {
        let (url, api) = (&providers[at as usize].url, ["native", "translate"]);
        config += &format!(
            "[[provider]]\nname = 'p{at}'\nurl = '{url}'\nresponses_api = '{0}'\nmessages_api = '{0}'\n\
             first_token_timeout = '1s'\nidle_timeout = '1s'\n",
            api[at as usize]
        );
    }
    config
}

impl Run {
    async fn start(seed: u64, turns: u64, mode: &str) -> Self {
        let provider = |at| Provider::start(move |seen| faults::reply(seed, at, seen));
        let providers = [provider(0).await, provider(1).await];
        let setup = Setup::new()
            .config(&config(&providers, 0))
            .contract("refund.toml", REFUND);
        Self {
            seed,
            turns,
            gateway: setup.args(&["--mode", mode]).start().await,
            providers,
            begun: Cell::new(0),
            tally: RefCell::default(),
        }
    }

    async fn clients(&self, shows_faults: bool) {
        let client = async || {
            while self.begun.get() < self.turns {
                let number = self.begun.replace(self.begun.get() + 1);
                let mut next = Some(Case::new(self.seed, number));
                while let Some(case) = next {
                    let raw = self.turn(&case).await;
                    self.count(&case, &raw, shows_faults);
                    next = self.answer_escalation(&case, &raw).await;
                }
                self.providers.iter().for_each(|p| drop(p.take_seen()));
            }
        };
        join_all((0..CLIENTS).map(|_| client())).await;
    }

    fn count(&self, case: &Case, raw: &str, shows_faults: bool) {
        let mut tally = self.tally.borrow_mut();
        let before = tally.faults() + tally.calm_missed;
        tally.add(case, raw);
        if shows_faults && tally.faults() + tally.calm_missed > before && before < 20 {
            println!("turn {}: {}\n{raw}\n", case.number, case.request());
        }
    }

    /// Answers as a lead, and returns the person's next turn. While the ledger is down there is none.
    async fn answer_escalation(&self, case: &Case, raw: &str) -> Option<Case> {
        let (id, words) = hand_over(raw).filter(|_| !raw.contains(r#""recorded":false"#))?;
        let next = case.follow_up(self.seed, &words)?;
        let (path, answer) = (
            format!("escalations/{id}/answer"),
            next.leads_answer.clone()?,
        );
        let (status, _) = self.gateway.admin_post(&path, answer).await;
        (status == 200).then_some(next)
    }

    async fn turn(&self, case: &Case) -> String {
        let url = format!("{}{}", self.gateway.url, case.path());
        let mut post = self.gateway.http.post(url).json(&case.request());
        if let Some(session) = case.session() {
            post = post.header("x-clarigate-session", session);
        }
        let mut response = post.send().await.unwrap();
        let mut raw = Vec::new();
        while let Some(chunk) = response.chunk().await.unwrap() {
            raw.extend(chunk);
            if case.hangs_up {
                break;
            }
        }
        String::from_utf8_lossy(&raw).into_owned()
    }

    async fn reach(&self, turn: u64) {
        while self.begun.get() < turn.min(self.turns) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    /// Good files and broken ones in turn. No version changes which calls are bad.
    async fn reloads(&self) {
        let setup = &self.gateway.setup;
        let replace = |file: &str, text: &str| {
            setup.write("draft", text);
            std::fs::rename(setup.path("draft"), setup.path(file)).unwrap();
        };
        let every = (self.turns / 12).clamp(1, 500);
        for step in 1..self.turns / every {
            self.reach(step * every).await;
            let mut config = config(&self.providers, step / 2);
            let mut contract = format!("max_asks = {}\n{CONTRACT}", 2 + step % 5);
            match step % 4 {
                1 => config += "[limits",
                3 => contract = contract.replace("\"stop\"", "\"stpo\""),
                _ => {}
            }
            replace("clarigate.toml", &config);
            replace("contracts/rebook_order.toml", &contract);
            self.gateway.signal("HUP");
        }
    }

    /// Another process holds the database's lock for a tenth of the run, and until it shows.
    async fn ledger_outage(&self) {
        self.reach(self.turns / 3).await;
        let file = self.gateway.setup.path("clarigate-data/ledger.sqlite");
        let rival = tokio::task::spawn_blocking(|| {
            let rival = rusqlite::Connection::open(file).unwrap();
            rival.busy_timeout(Duration::from_secs(60)).unwrap();
            rival.execute_batch("BEGIN EXCLUSIVE").unwrap();
            rival
        });
        let _rival = rival.await.unwrap();
        let shows = async || (self.tally.borrow().unrecorded > 0).then_some(());
        eventually("a turn that the ledger missed", shows).await;
        self.reach(self.begun.get() + self.turns / 10).await;
    }
}

fn setting(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().expect(variable))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn no_fault_lets_a_bad_call_through() {
    let turns = setting("ENDURANCE_TURNS", 1200);
    let run = Run::start(setting("ENDURANCE_SEED", 1), turns, "enforce").await;
    tokio::join!(run.clients(true), run.reloads(), run.ledger_outage());
    let (gateway, tally) = (&run.gateway, run.tally.take());
    println!("seed {}: {tally:#?}", run.seed);
    for result in ["ok", "failed"] {
        let series = format!("clarigate_config_reloads_total{{result=\"{result}\"}}");
        let reloads = gateway.metric(&series).await.unwrap();
        println!("reloads {result}: {reloads}");
        assert!(reloads > 0.0);
    }
    assert_eq!((tally.turns - tally.follow_ups, tally.faults()), (turns, 0));
    assert!(!gateway.log().contains("panicked"));
    for series in [
        r#"clarigate_second_looks_total{outcome="upheld"}"#,
        r#"clarigate_second_looks_total{outcome="failed"}"#,
    ] {
        let count = gateway.metric(series).await.unwrap();
        println!("{series}: {count}");
        assert!(count > 0.0);
    }

    // A gateway that refused everything would have got this far.
    assert!(tally.good_calls > turns / 6 && tally.asks > turns / 6);
    assert!(tally.granted_calls > 0 && tally.follow_ups > tally.granted_calls);
    // On a busy machine even a calm provider may run into the short timeouts.
    assert!(tally.calm_missed <= tally.calm / 20);

    eventually("the ledger to be back, and no call open", async || {
        let is_idle = run.providers.iter().all(|p| p.open_replies() == 0);
        (is_idle && gateway.metric("clarigate_ledger_up").await == Some(1.0)).then_some(())
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_oracle_notices_a_gate_that_is_off() {
    let run = Run::start(setting("ENDURANCE_SEED", 1), 400, "observe").await;
    run.clients(false).await;
    let tally = run.tally.take();
    println!("{tally:#?}");
    assert!(tally.bad_calls > 100 && tally.leaks > 0 && tally.calm_missed > tally.calm / 4);
    assert_eq!(tally.wrong_client, 0);
}

#[tokio::test]
async fn the_oracle_notices_another_clients_reply() {
    let run = Run::start(1, 0, "enforce").await;
    let cases = (0..).map(|number| Case::new(1, number));
    let calm = cases.filter(|case| case.is_calm && !case.hangs_up);
    let mut tally = Tally::default();
    for case in calm.take(30) {
        tally.add(&Case::new(1, case.number + 1), &run.turn(&case).await);
    }
    assert_eq!(tally.wrong_client, 30);
}
