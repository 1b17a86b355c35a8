//! A fresh database for each test, conversations that make turn records, and calls to the admin
//! API.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use http_body_util::BodyExt;
use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::TempDir;
use tower::ServiceExt;

use crate::config::ledger::Settings;
use crate::contract::Pending;
use crate::contract::infer::Effect;
use crate::gate::{
    Decision, Digest, EarlierQuestion, Escalation, EscalationReason, JudgedCall, KnownEscalation,
    Mode, Outcome, Question, QuestionKind, QuestionOutcome, UsedAnswer, Verdict,
};
use crate::ledger::sql::{Database, IfAbsent};
use crate::ledger::{Claimant, Filter, Ledger, Measures, SessionNews, TurnRecord, new_id};
use crate::wire::{Call, Purpose, Spend, Usage};

pub const TASK: &str = "rebook";

pub struct TestDatabase {
    pub folder: TempDir,
    pub settings: Settings,
}

/// A URL that ends with the server's port.
pub fn postgres_server() -> String {
    std::env::var("CLARIGATE_TEST_POSTGRES").expect("run .ci/steps/postgres")
}

impl TestDatabase {
    pub fn sqlite() -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            settings: Settings::default(),
        }
    }

    /// A new, empty database.
    pub async fn postgres() -> Self {
        let (server, name) = (postgres_server(), format!("test_{}", fastrand::u64(..)));
        let url = format!("{server}/postgres");
        let (client, connection) = tokio_postgres::connect(&url, tokio_postgres::NoTls)
            .await
            .unwrap();
        tokio::spawn(connection);
        client
            .batch_execute(&format!("CREATE DATABASE {name}"))
            .await
            .unwrap();
        let mut db = Self::sqlite();
        db.settings.url = Some(format!("{server}/{name}").into());
        db
    }

    pub async fn open(&self) -> Ledger {
        let ledger = Ledger::open(&self.settings, self.folder.path())
            .await
            .unwrap();
        assert_eq!(ledger.fault(), None);
        ledger
    }

    pub async fn execute(&self, statement: &'static str) {
        let url = self.settings.url.as_ref();
        let database = Database::new(url, self.folder.path(), IfAbsent::Create).unwrap();
        let work = move || database.with(Duration::from_secs(5), |sql| sql.execute(statement, &[]));
        tokio::task::spawn_blocking(work).await.unwrap().unwrap();
    }

    /// Runs statements on a connection of its own, which leaves the schema as it is.
    pub async fn execute_without_migrating(&self, statements: &str) {
        let Some(url) = &self.settings.url else {
            let file = rusqlite::Connection::open(self.folder.path().join("ledger.sqlite"));
            return file.unwrap().execute_batch(statements).unwrap();
        };
        let url = secrecy::ExposeSecret::expose_secret(url);
        let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls)
            .await
            .unwrap();
        tokio::spawn(connection);
        let statements = format!("SET search_path = clarigate; {statements}");
        client.batch_execute(&statements).await.unwrap();
    }

    /// Every byte that the database holds.
    pub fn dump(&self) -> String {
        let bytes = match &self.settings.url {
            Some(url) => {
                let url = secrecy::ExposeSecret::expose_secret(url);
                let dump = std::process::Command::new("pg_dump")
                    .arg(url)
                    .output()
                    .unwrap();
                assert!(dump.status.success());
                dump.stdout
            }
            None => {
                // Another process reads them: closing a file here would drop SQLite's locks on it.
                let files = std::fs::read_dir(self.folder.path()).unwrap();
                let files = files.map(|file| file.unwrap().path());
                std::process::Command::new("cat")
                    .args(files)
                    .output()
                    .unwrap()
                    .stdout
            }
        };
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

/// One person's conversation with the key "shop".
#[derive(Clone)]
pub struct Conversation {
    pub key: &'static str,
    pub session: Option<&'static str>,
    pub user: Option<&'static str>,
    pub mode: Mode,
    pub window: Duration,
    /// How many seconds ago its next turn happens.
    pub ago: u64,
    pub words: Vec<&'static str>,
    pub earlier: Vec<EarlierQuestion>,
}

pub fn fingerprint(field: &str) -> Digest {
    Digest::of([field])
}

impl Conversation {
    pub fn new(session: Option<&'static str>) -> Self {
        Self {
            key: "shop",
            session,
            user: None,
            mode: Mode::Enforce,
            window: Duration::from_secs(3600),
            ago: 0,
            words: vec!["rebook my order"],
            earlier: Vec::new(),
        }
    }

    pub fn position(&self) -> Digest {
        Digest::of(self.words.iter().copied())
    }

    /// The person replies to the question about this field.
    pub fn reply(&mut self, field: &str, words: &'static str, outcome: QuestionOutcome) {
        let position = self.position();
        self.words.push(words);
        self.earlier.push(EarlierQuestion {
            position,
            reply: self.position(),
            task: TASK.into(),
            field: field.into(),
            kind: kind_for(field),
            outcome,
        });
    }

    pub fn turn(&self, outcome: Outcome, edit: impl FnOnce(&mut Verdict)) -> TurnRecord {
        let at = Timestamp::now()
            .checked_sub(Duration::from_secs(self.ago))
            .unwrap();
        let mut verdict = Verdict {
            outcome,
            task: Some(TASK.into()),
            ..Verdict::default()
        };
        edit(&mut verdict);
        if outcome == Outcome::Deliver && verdict.judged.is_empty() {
            verdict.judged = Vec::from_iter(verdict.task.as_deref().map(|task| sound(task, 0)));
        }
        TurnRecord {
            id: new_id(
                if outcome == Outcome::Ask {
                    "ask"
                } else {
                    "turn"
                },
                at,
            ),
            at,
            key: self.key.into(),
            session: self.session.map(Into::into),
            user: self.user.map(Into::into),
            opening: Digest::of([self.words[0]]),
            position: self.position(),
            mode: self.mode,
            verdict: Arc::new(verdict),
            earlier: self.earlier.clone(),
            spend: vec![spend("small", Purpose::Reply)],
            transcript: None,
            tools: None,
            sampled: Vec::new(),
            escalations: SessionNews {
                turn: self.position().short(),
                ..SessionNews::default()
            },
        }
    }

    /// With no field, a confirmation.
    pub fn ask(&self, field: &str) -> TurnRecord {
        self.turn(Outcome::Ask, |verdict| {
            verdict.question = Some(self.question(field));
            verdict.held = vec![Call {
                name: TASK.into(),
                ..Call::default()
            }];
        })
    }

    pub fn escalate(&self, field: &str) -> TurnRecord {
        let (reason, question) = (EscalationReason::MaxAsks, self.question(field));
        self.turn(Outcome::Escalate, |verdict| {
            verdict.escalation = Some(Escalation {
                reason,
                question,
                call: Default::default(),
                arguments: None,
                proposed: None,
            });
        })
    }

    pub fn deliver(&self) -> TurnRecord {
        self.turn(Outcome::Deliver, |_| {})
    }

    pub fn question(&self, field: &str) -> Question {
        Question {
            kind: kind_for(field),
            field: field.into(),
            label: String::new(),
            field_count: 1,
            text: format!("Which {field} would you like?"),
            fingerprint: fingerprint(field),
            pending: Some(Pending {
                asked_field: field.into(),
                why_blocking: "a rebooking needs it".into(),
                on_silence: "nothing changes".into(),
                owner: "requester".into(),
                stop_condition: "an hour passes".into(),
            }),
            response_schema: json!({"type": "string"}),
            schema_name: TASK.into(),
            silence_window: self.window,
        }
    }

    pub async fn escalations(&self, ledger: &Ledger) -> Vec<KnownEscalation> {
        let recalled = ledger.recall(self.key, self.session, || self.position(), &[]);
        recalled.await.escalations
    }

    /// Claims an answer for a call with this id. Returns the id that the call may leave with.
    pub async fn claim(
        &self,
        ledger: &Ledger,
        known: &KnownEscalation,
        id: &str,
    ) -> Option<String> {
        let delivery = self.deliver();
        let claimant = Claimant {
            key: self.key,
            session: self.session.unwrap(),
            id: &delivery.id,
            turn: self.position(),
        };
        let answer = UsedAnswer {
            id: known.id.clone(),
            answered_at: known.answered_at,
            calls: vec![0],
        };
        let mut calls = [Call {
            id: id.into(),
            ..Call::default()
        }];
        let may_leave = ledger.claim(claimant, &[answer], &mut calls).await;
        may_leave.then_some(())?;
        let at = Timestamp::now() + Duration::from_millis(5);
        ledger.record(TurnRecord { at, ..delivery }).await;
        Some(calls[0].id.clone())
    }

    /// Delivers a call on the latest answer.
    pub async fn use_answer(&self, ledger: &Ledger) {
        let known = self.escalations(ledger).await;
        self.claim(ledger, &known[0], "call_1").await.unwrap();
    }

    pub async fn answers(&self, ledger: &Ledger) -> Vec<String> {
        let escalations = self.escalations(ledger).await.into_iter();
        escalations
            .filter_map(|escalation| escalation.decision)
            .map(|decision| match decision {
                Decision::Text(text) | Decision::Value(serde_json::Value::String(text)) => text,
                other => format!("{other:?}"),
            })
            .collect()
    }
}

/// An enforced action at this place in its reply, which nothing speaks against.
pub fn sound(task: &str, call: usize) -> JudgedCall {
    JudgedCall {
        call,
        task: task.into(),
        contract: None,
        effect: Effect::Action,
        mode: Mode::Enforce,
        is_stopped: false,
        look: false,
    }
}

fn kind_for(field: &str) -> QuestionKind {
    if field.is_empty() {
        QuestionKind::Confirmation
    } else {
        QuestionKind::Open
    }
}

pub fn spend(model: &str, purpose: Purpose) -> Spend {
    let usage = Usage {
        input: 90,
        cached_input: 40,
        output: 10,
        ..Usage::default()
    };
    Spend {
        provider: "main".into(),
        model: model.into(),
        purpose,
        usage,
        estimated: false,
        cost: 0.25,
    }
}

pub async fn measures(ledger: &Ledger) -> Measures {
    ledger.measures(&Filter::default()).await.unwrap()
}

/// Calls the admin API: a POST if there is a body.
pub async fn api(ledger: &Ledger, path: &str, body: Option<Value>) -> (u16, Value) {
    let request = http::Request::builder().uri(format!("/api/{path}"));
    let request = match body {
        Some(body) => request.method("POST").body(Body::from(body.to_string())),
        None => request.body(Body::empty()),
    };
    let routes = crate::server::admin::api::routes(ledger.clone());
    let response = routes.oneshot(request.unwrap()).await.unwrap();
    let status = response.status().as_u16();
    let body = response.into_body().collect().await.unwrap().to_bytes();
    (status, serde_json::from_slice(&body).unwrap())
}

pub async fn get(ledger: &Ledger, path: &str) -> Value {
    let (status, body) = api(ledger, path, None).await;
    assert_eq!(status, 200, "{path}: {body}");
    body
}

pub fn each(list: &Value, member: &str) -> Vec<String> {
    let items = list.as_array().unwrap().iter();
    items
        .map(|item| item[member].as_str().unwrap().to_owned())
        .collect()
}

pub async fn timeline(ledger: &Ledger, id: &str) -> Vec<String> {
    each(
        &get(ledger, &format!("questions/{id}")).await["events"],
        "kind",
    )
}

pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), wait)
        .await
        .expect("it never happened");
}
