//! What the gate asks of the ledger before a turn, answered from memory where that is safe.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use quick_cache::sync::Cache;
use serde::Deserialize;

use super::entry::Entry;
use super::error::{LedgerError, Result};
use super::names::{self, RETRY_WINDOW};
use super::shipped::Shipped;
use super::sql::{Param, Sql, params};
use super::{Shared, lock};
use crate::gate::{Decision, Digest, KnownQuestion, Outcome, OwnerAnswer, QuestionKind, Recalled};

const WAIT: Duration = Duration::from_secs(1);
const TEXTS_REMEMBERED: usize = 16_384;
const MAX_TEXTS_A_TURN: usize = 256;
const MAX_MEANINGS: usize = 32;
const MAX_SESSIONS: usize = 4096;
/// For how long after an escalation its decline keeps the same call from being escalated again.
const DECLINE_LASTS: i64 = 30 * names::DAY;

pub struct Memory {
    pub shipped: Shipped,
    texts: Cache<i64, Text>,
    /// How long the database's word on a text is trusted. Another replica may add to it.
    freshness: Duration,
    is_shared: bool,
    /// The sessions that may have an answer; None where only the database knows.
    answered: Mutex<Option<HashSet<i64>>>,
    /// Sessions whose latest turn was given an unused answer.
    given_answers: Cache<i64, ()>,
}

/// A text with no meanings has never been shipped as a question.
#[derive(Clone, Default)]
struct Text {
    meanings: Arc<Vec<Meaning>>,
    checked: Option<Instant>,
}

#[derive(Clone, PartialEq, Deserialize)]
struct Meaning {
    id: i64,
    key: String,
    task: String,
    field: String,
    kind: QuestionKind,
}

#[derive(Deserialize)]
struct Answer {
    id: String,
    task: String,
    field: String,
    answer: Option<String>,
    decision: Option<String>,
    binding: Option<String>,
    proposed_hash: Option<String>,
    delivered_by: Option<String>,
    delivered_position: Option<i64>,
}

impl Memory {
    pub fn new(is_shared: bool) -> Self {
        Self {
            shipped: Shipped::default(),
            texts: Cache::new(TEXTS_REMEMBERED),
            freshness: Duration::from_secs(if is_shared { 2 } else { 60 }),
            is_shared,
            answered: Mutex::default(),
            given_answers: Cache::new(MAX_SESSIONS),
        }
    }

    pub fn learn(&self, entry: &Entry) {
        if let Some(asked) = entry
            .question
            .as_ref()
            .filter(|asked| asked.reason.is_none())
        {
            let meaning = Meaning {
                id: asked.fingerprint,
                key: entry.key.clone(),
                task: entry.task().to_owned(),
                field: asked.field.clone(),
                kind: asked.kind,
            };
            self.shipped.add(asked.fingerprint);
            self.merge(asked.fingerprint, [&meaning], None);
        }
    }

    pub fn uses_answer(&self, entry: &Entry) -> bool {
        entry.outcome == Outcome::Deliver
            && entry.session.is_some()
            && self.given_answers.contains_key(&entry.origin)
    }

    pub fn expect_answer(&self, origin: i64) {
        if let Some(answered) = &mut *lock(&self.answered) {
            answered.insert(origin);
        }
    }

    /// Spares the turns of all other sessions a query. Replicas cannot wait for it.
    pub fn refresh_answered(&self, sql: &mut Sql, now: i64) -> Result<()> {
        if !self.is_shared {
            // Held across the query, so that an answer given meanwhile is not overwritten.
            let mut answered = lock(&self.answered);
            let origins: Vec<i64> = sql.column(
                "SELECT origin FROM questions WHERE answer IS NOT NULL
                 AND (state = 'answered' OR delivered_at >= ?1)
                 UNION SELECT origin FROM questions WHERE reason IS NOT NULL AND state = 'declined' AND at >= ?3 LIMIT ?2",
                &params![now - RETRY_WINDOW, MAX_SESSIONS as i64, now - DECLINE_LASTS],
            )?;
            *answered = (origins.len() < MAX_SESSIONS).then(|| origins.into_iter().collect());
        }
        Ok(())
    }

    fn may_have_answer(&self, origin: i64) -> bool {
        lock(&self.answered)
            .as_ref()
            .is_none_or(|answered| answered.contains(&origin))
    }

    fn is_fresh(&self, text: &Text) -> bool {
        text.checked
            .is_some_and(|checked| checked.elapsed() < self.freshness)
    }

    /// Adds to what is known, because the database lacks what was shipped while it was down.
    fn merge<'a>(
        &self,
        id: i64,
        meanings: impl IntoIterator<Item = &'a Meaning>,
        checked: Option<Instant>,
    ) -> Text {
        let mut text = self.texts.get(&id).unwrap_or_default();
        for meaning in meanings {
            if !text.meanings.contains(meaning) {
                let known = Arc::make_mut(&mut text.meanings);
                if known.len() >= MAX_MEANINGS {
                    known.remove(0);
                }
                known.push(meaning.clone());
            }
        }
        text.checked = checked.or(text.checked);
        self.texts.insert(id, text.clone());
        text
    }
}

pub async fn recall(
    shared: &Shared,
    key: &str,
    session: Option<&str>,
    position: impl FnOnce() -> Digest,
    fingerprints: &[Digest],
) -> Recalled {
    let memory = &shared.memory;
    let mut texts: Vec<(Digest, i64, Text)> = Vec::new();
    let id_of = names::fingerprint_ids(key);
    let knows_all = !fingerprints.is_empty() && memory.shipped.knows_all();
    for &fingerprint in fingerprints.iter().rev().take(MAX_TEXTS_A_TURN) {
        let id = id_of(fingerprint);
        let may_be_shipped = !knows_all || memory.shipped.may_hold(id);
        if may_be_shipped && texts.iter().all(|(known, ..)| *known != fingerprint) {
            texts.push((fingerprint, id, memory.texts.get(&id).unwrap_or_default()));
        }
    }
    let stale = texts.iter().filter(|(.., text)| !memory.is_fresh(text));
    let stale: Vec<i64> = stale.map(|(_, id, _)| *id).collect();
    let origin = session.map(|session| names::session_origin(key, session));
    let origin = origin.filter(|origin| memory.may_have_answer(*origin));
    let key = names::name(key.to_owned());

    let mut recalled = Recalled::default();
    if (origin.is_some() || !stale.is_empty()) && shared.monitor.is_up() {
        let position = names::short(position());
        match look_up(shared, key.clone(), origin, position, &stale).await {
            Ok((meanings, answers)) => {
                for (_, id, text) in texts.iter_mut().filter(|(_, id, _)| stale.contains(id)) {
                    let found = meanings.iter().filter(|meaning| meaning.id == *id);
                    *text = memory.merge(*id, found, Some(Instant::now()));
                }
                if let Some(origin) = origin {
                    if answers.iter().any(|answer| answer.delivered_by.is_none()) {
                        memory.given_answers.insert(origin, ());
                    } else {
                        memory.given_answers.remove(&origin);
                    }
                }
                recalled.answers = answers
                    .into_iter()
                    .filter_map(|answer| answer.read(position))
                    .collect();
            }
            Err(error) => shared.monitor.went_down(&error),
        }
    }
    for (fingerprint, _, text) in texts.iter().rev() {
        let meanings = text.meanings.iter().filter(|meaning| meaning.key == key);
        recalled
            .questions
            .extend(meanings.map(|meaning| KnownQuestion {
                fingerprint: *fingerprint,
                task: meaning.task.clone(),
                field: meaning.field.clone(),
                kind: meaning.kind,
            }));
    }
    recalled
}

async fn look_up(
    shared: &Shared,
    key: String,
    origin: Option<i64>,
    position: i64,
    texts: &[i64],
) -> Result<(Vec<Meaning>, Vec<Answer>)> {
    let texts: Vec<Param<'static>> = texts.iter().map(|id| Param::Int(*id)).collect();
    let work = move |sql: &mut Sql| {
        let query = "SELECT id, key, task, field, kind FROM fingerprints WHERE id IN {list}
                     ORDER BY at";
        let meanings = sql.rows_among(query, &texts)?;
        let Some(origin) = origin else {
            return Ok((meanings, Vec::new()));
        };
        let answers = sql.rows(
            "SELECT id, task, field, answer, decision, binding, proposed_hash, delivered_by, delivered_position FROM questions
             WHERE origin = ?1 AND key = ?2 AND (state = 'declined' OR answer IS NOT NULL
             AND (state = 'answered' OR (delivered_position = ?3 AND delivered_at >= ?4)))
             ORDER BY answered_at DESC LIMIT 64",
            &params![origin, &key, position, names::now() - RETRY_WINDOW],
        )?;
        Ok((meanings, answers))
    };
    let found = tokio::time::timeout(WAIT, shared.store.run(WAIT, work)).await;
    found.map_err(|_| LedgerError::Unavailable("a look-up took over 1s".into()))?
}

impl Answer {
    /// `position` is the present turn's. A retry of the turn that told of a decline tells it again.
    fn read(self, position: i64) -> Option<OwnerAnswer> {
        let decision = match self.decision.as_deref() {
            Some("decline") => Decision::Decline {
                message: self.answer.unwrap_or_default(),
                is_told: self.delivered_position.is_some_and(|told| told != position),
            },
            Some("approve") if self.answer.as_deref() == Some("") => {
                Decision::Approval(self.proposed_hash?)
            }
            Some("value" | "approve") => Decision::Value(self.answer?.parse().ok()?),
            _ => Decision::Text(self.answer?),
        };
        Some(OwnerAnswer {
            binding: super::write::binding_of(self.binding.as_deref()),
            id: self.id,
            task: self.task,
            field: self.field,
            decision,
        })
    }
}
