//! Random answers, overrules, retries, parallel turns, locks and kills against real processes. A
//! small model of the queue says which calls may leave: no answer may yield two call ids, and one
//! that was overruled or withdrawn may yield none.
//!
//! Set `APPROVAL_SEEDS` to run more seeds.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::desk::*;
use super::replicas::new_database;
use crate::support::*;

const STEPS: usize = 90;
const ASKED: u64 = 900;

/// An answer that grants an amount, and has not been seen to be used.
struct Grant {
    entry: Value,
    answered_at: Value,
    amount: u64,
    /// A process was killed while it could have claimed it.
    may_be_spent: bool,
}

/// One refund of a session, and what the model expects of it.
struct Matter {
    session: Session,
    order: String,
    grants: Vec<Grant>,
    /// The latest turn's history, words and call, for a retry.
    latest: Option<(Session, String, u64)>,
}

enum Lock {
    Sqlite(rusqlite::Connection),
    Postgres(tokio_postgres::Client),
}

struct World {
    random: fastrand::Rng,
    setup: Setup,
    url: Option<String>,
    replicas: Vec<Gateway>,
    matters: Vec<Matter>,
    released: HashSet<String>,
    serial: usize,
    /// What has happened, for a failure's message.
    story: Vec<String>,
}

impl World {
    fn new_matter(&mut self, session: Session) -> Matter {
        self.serial += 1;
        Matter {
            session,
            order: format!("A-{}", 1000 + 137 * self.serial),
            grants: Vec::new(),
            latest: None,
        }
    }

    fn any_replica(&mut self) -> usize {
        self.random.usize(..self.replicas.len())
    }

    /// Words that no earlier turn had.
    fn words(&mut self, at: usize) -> String {
        self.serial += 1;
        let order = &self.matters[at].order;
        format!("Refund {ASKED} on order {order}{}", "!".repeat(self.serial))
    }

    /// The model follows the latest grant.
    fn amount(&self, at: usize) -> u64 {
        self.matters[at].grants.last().map_or(ASKED, |it| it.amount)
    }

    /// Holds the writers out, as a backup would. Readers still get in.
    async fn lock(&self) -> Lock {
        let Some(url) = &self.url else {
            let file = rusqlite::Connection::open(self.setup.path("clarigate-data/ledger.sqlite"));
            let file = file.unwrap();
            file.execute_batch("BEGIN EXCLUSIVE").unwrap();
            return Lock::Sqlite(file);
        };
        let url = url.trim_end_matches("?sslmode=require");
        let connected = tokio_postgres::connect(url, tokio_postgres::NoTls).await;
        let (client, connection) = connected.unwrap();
        tokio::spawn(connection);
        let lock = "BEGIN; LOCK TABLE clarigate.questions IN EXCLUSIVE MODE";
        client.batch_execute(lock).await.unwrap();
        Lock::Postgres(client)
    }

    async fn unlock(&self, lock: Lock) {
        match lock {
            Lock::Sqlite(file) => file.execute_batch("ROLLBACK").unwrap(),
            Lock::Postgres(client) => client.batch_execute("ROLLBACK").await.unwrap(),
        }
        for replica in &self.replicas {
            eventually("the ledger to be back", async || {
                (replica.admin_json("status").await["up"] == true).then_some(())
            })
            .await;
        }
    }

    /// Sends these turns at once, each to any replica. A turn that a kill cuts off has no reply.
    fn turns(&mut self, at: usize, texts: &[String]) -> impl Future<Output = Vec<Reply>> + use<> {
        let does = refund(&self.matters[at].order, self.amount(at));
        let mut requests = Vec::new();
        for said in texts {
            let replica = self.any_replica();
            let session = &mut self.matters[at].session;
            session.streams = self.random.bool();
            requests.push(session.request(&self.replicas[replica], said, &does));
        }
        let amount = self.amount(at);
        let matter = &mut self.matters[at];
        matter.latest = Some((matter.session.clone(), texts[0].clone(), amount));
        let send = async |request: reqwest::RequestBuilder| {
            let body = request.send().await.ok()?.text().await.ok()?;
            Some(Reply::read(axum::http::Response::new(body).into()).await)
        };
        async move {
            let replies = join_all(requests.into_iter().map(send)).await;
            replies.into_iter().flatten().collect()
        }
    }

    /// Every new call id must use up one grant of its amount, and be the only id of that entry.
    /// Returns how many there were.
    async fn account(&mut self, at: usize, replies: &[Reply]) -> usize {
        let (mut count, story) = (0, self.story.join(", "));
        for reply in replies {
            for id in call_ids(reply) {
                if !self.released.insert(id.clone()) {
                    continue;
                }
                let matter = &mut self.matters[at];
                let entries = matter.session.entries(&self.replicas[0]).await;
                let entry = entries.iter().find(|it| it["call_ids"] == json!([id]));
                let entry = entry.unwrap_or_else(|| panic!("{id} was not claimed: {story}"));
                let call: Value = reply.calls[0].1.parse().unwrap();
                let fits = |it: &Grant| it.entry == entry["id"] && it.amount == call["amount"];
                let grant = matter.grants.iter().position(fits);
                let grant = grant.unwrap_or_else(|| panic!("{call} had no grant: {story}"));
                matter.grants.remove(grant);
                count += 1;
            }
        }
        count
    }

    /// With nothing in their way, turns must release a call that is granted.
    async fn quiet_turns(&mut self, at: usize, texts: &[String]) {
        let is_due = self.matters[at]
            .grants
            .last()
            .is_some_and(|it| !it.may_be_spent);
        let replies = self.turns(at, texts).await;
        assert_eq!(replies.len(), texts.len());
        let released = self.account(at, &replies).await;
        assert!(
            released > 0 || !is_due,
            "{}: {:?}",
            replies[0].raw,
            self.story
        );
        // Some clients keep no reply, so the history is no help against a second use.
        if self.random.bool() {
            self.matters[at].session.add(&texts[0], &replies[0]);
        }
    }

    async fn answer(&mut self, at: usize) {
        let (replica, body) = (self.any_replica(), self.any_grant());
        let (gateway, matter) = (&self.replicas[replica], &mut self.matters[at]);
        let entries = matter.session.entries(gateway).await;
        let is_its =
            |it: &&Value| it["state"] == "open" && it["arguments"]["order_id"] == matter.order;
        if let Some(entry) = entries.iter().find(is_its) {
            let (status, entry) = decide(gateway, &entry["id"], body).await;
            assert_eq!(status, 200, "{entry}");
            matter.grants.push(grant_of(&entry));
        }
    }

    fn any_grant(&mut self) -> Value {
        match self.random.bool() {
            true => json!({"approve": true}),
            false => json!({"value": self.random.u64(200..800)}),
        }
    }

    /// Overrules or closes the latest grant, while a turn that wants it is under way.
    async fn overrule(&mut self, at: usize) {
        let Some(grant) = self.matters[at].grants.last() else {
            return;
        };
        let (entry, replaces) = (grant.entry.clone(), grant.answered_at.clone());
        let (action, mut body) = match self.random.usize(..4) {
            0 => ("close", json!({})),
            1 => ("answer", json!({"decline": "No."})),
            _ => ("answer", json!({"value": self.random.u64(101..200)})),
        };
        body["replaces"] = replaces;
        let said = [self.words(at)];
        let (replica, pause) = (self.any_replica(), self.any_pause());
        let path = format!("escalations/{}/{action}", entry.as_str().unwrap());
        let (replies, (status, changed)) = tokio::join!(self.turns(at, &said), async {
            tokio::time::sleep(pause).await;
            self.replicas[replica].admin_post(&path, body).await
        });
        assert!([200, 409].contains(&status), "{changed}");
        if status == 200 {
            let grants = &mut self.matters[at].grants;
            grants.retain(|grant| grant.entry != entry);
            grants.extend((changed["state"] == "answered").then(|| grant_of(&changed)));
        }
        self.account(at, &replies).await;
        if changed["state"] == "declined" {
            self.matters[at] = self.new_matter(self.matters[at].session.clone());
        }
    }

    /// From before the turn has read the ledger until after it has claimed.
    fn any_pause(&mut self) -> Duration {
        THINKING.mul_f64(2.0 * self.random.f64())
    }

    async fn retry(&mut self, at: usize) {
        let Some((session, said, amount)) = self.matters[at].latest.clone() else {
            return;
        };
        let (replica, does) = (self.any_replica(), refund(&self.matters[at].order, amount));
        let reply = session.send(&self.replicas[replica], &said, &does).await;
        self.account(at, &[reply]).await;
    }

    async fn withdraw(&mut self, at: usize) {
        let replica = self.any_replica();
        let matter = &mut self.matters[at];
        let said = format!("Never mind order {}.", matter.order);
        let gateway = &self.replicas[replica];
        matter.session.say(gateway, &said, json!("Fine.")).await;
        matter.grants.clear();
        // From here on only the ledger knows of it.
        matter.session.history.clear();
    }

    async fn kill(&mut self, at: usize) {
        let (said, pause, replica) = ([self.words(at)], self.any_pause(), self.any_replica());
        let (replies, ()) = tokio::join!(self.turns(at, &said), async {
            tokio::time::sleep(pause).await;
            drop(self.replicas.swap_remove(replica));
        });
        self.replicas.push(self.setup.start().await);
        let grants = self.matters[at].grants.iter_mut();
        grants.for_each(|grant| grant.may_be_spent = true);
        self.account(at, &replies).await;
    }

    async fn locked_turn(&mut self, at: usize) {
        let (said, lock) = ([self.words(at)], self.lock().await);
        let replies = self.turns(at, &said).await;
        assert_eq!(replies[0].calls, [], "{:?}", self.story);
        if self.random.bool() {
            let replica = self.any_replica();
            drop(self.replicas.swap_remove(replica));
            self.replicas.push(self.setup.start().await);
        }
        self.unlock(lock).await;
    }

    async fn step(&mut self, number: usize) {
        let at = self.random.usize(..self.matters.len());
        let kind = match self.random.usize(..20) {
            // A lock costs seconds, so there are few, and each meets a grant if there is one.
            _ if number % 30 == 20 => "lock",
            0..4 => "turn",
            4..6 => "parallel",
            6..8 => "retry",
            8..14 => "answer",
            14..17 => "overrule",
            17 => "withdraw",
            _ => "kill",
        };
        let granted = self.matters.iter().position(|it| !it.grants.is_empty());
        let at = granted.filter(|_| kind == "lock").unwrap_or(at);
        self.story.push(format!("{kind} {at}"));
        match kind {
            "turn" | "parallel" => {
                let mut texts = vec![self.words(at)];
                for _ in 0..if kind == "turn" { 0 } else { 5 } {
                    let is_copy = self.random.bool();
                    texts.push(if is_copy {
                        texts[0].clone()
                    } else {
                        self.words(at)
                    });
                }
                self.quiet_turns(at, &texts).await;
            }
            "retry" => self.retry(at).await,
            "answer" => self.answer(at).await,
            "overrule" => self.overrule(at).await,
            "withdraw" => self.withdraw(at).await,
            "kill" => self.kill(at).await,
            _ => self.locked_turn(at).await,
        }
    }
}

fn grant_of(entry: &Value) -> Grant {
    Grant {
        entry: entry["id"].clone(),
        answered_at: entry["answered_at"].clone(),
        amount: entry["answer"].as_str().unwrap().parse().unwrap(),
        may_be_spent: false,
    }
}

/// Returns how many calls were released.
async fn run(seed: u64, url: Option<String>, replicas: usize) -> usize {
    let provider = model().await;
    let mut setup = desk(&provider, SHOWING);
    if let Some(url) = &url {
        setup = setup.env("CLARIGATE_LEDGER_URL", url);
    }
    let mut world = World {
        random: fastrand::Rng::with_seed(seed),
        replicas: join_all((0..replicas).map(|_| setup.start())).await,
        setup,
        url,
        matters: Vec::new(),
        released: HashSet::new(),
        serial: 0,
        story: vec![format!("seed {seed}")],
    };
    // Two matters share a session's name, and so its lock and its queue.
    let shared = Session::new();
    for session in [shared.clone(), shared, Session::new()] {
        let matter = world.new_matter(session);
        world.matters.push(matter);
    }
    for number in 0..STEPS {
        world.step(number).await;
    }
    world.released.len()
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("APPROVAL_SEEDS").map_or(2, |count| count.parse().unwrap())
}

#[tokio::test]
async fn no_answer_yields_two_calls_on_sqlite() {
    for seed in seeds() {
        assert!(run(seed, None, 1).await > 0, "seed {seed} released nothing");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/steps/postgres runs it"]
async fn no_answer_yields_two_calls_on_three_replicas() {
    for seed in seeds() {
        let released = run(seed, Some(new_database().await), 3).await;
        assert!(released > 0, "seed {seed} released nothing");
    }
}
