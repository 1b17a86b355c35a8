//! What the gate needs from the ledger before a turn: which texts in the history were its own
//! questions, and how the session's escalations were answered.
//!
//! Most turns are served from [`RecallCache`] with no query. If a query fails, the turn goes on
//! with what the cache holds.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use quick_cache::sync::Cache;
use serde::Deserialize;

use super::entry::Entry;
use super::error::{LedgerError, Result};
use super::fingerprint_filter::FingerprintFilter;
use super::ids::{fingerprint_ids, session_origin, short_hash};
use super::sql::{Param, Sql, params};
use super::text::stored_name;
use super::time::{DAY, RETRY_WINDOW, now};
use super::{Shared, lock};
use crate::gate::{Decision, Digest, KnownQuestion, Outcome, OwnerAnswer, QuestionKind, Recalled};

const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(1);
const CACHED_TEXTS: usize = 16_384;
const MAX_TEXTS_PER_TURN: usize = 256;
const MAX_QUESTIONS_PER_TEXT: usize = 32;
const MAX_SESSIONS: usize = 4096;
/// For how long after an escalation its decline keeps the same call from being escalated again.
const DECLINE_LASTS: i64 = 30 * DAY;

pub struct RecallCache {
    pub filter: FingerprintFilter,
    texts: Cache<i64, CachedText>,
    /// How long a cached look-up is trusted. Another replica may store the same text for another
    /// field.
    max_age: Duration,
    is_shared: bool,
    /// The origins of the sessions that may have an answer. `None` means that any session may.
    answered: Mutex<Option<HashSet<i64>>>,
    /// Sessions whose latest turn was given an unused answer.
    given_answers: Cache<i64, ()>,
}

/// The questions that were sent with one text. Empty if it was never sent as a question.
#[derive(Clone, Default)]
struct CachedText {
    questions: Arc<Vec<StoredFingerprint>>,
    checked: Option<Instant>,
}

/// A row of `fingerprints`: the task and field that a text asked about.
#[derive(Clone, PartialEq, Deserialize)]
struct StoredFingerprint {
    id: i64,
    key: String,
    task: String,
    field: String,
    kind: QuestionKind,
}

#[derive(Deserialize)]
struct StoredAnswer {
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

impl RecallCache {
    pub fn new(is_shared: bool) -> Self {
        Self {
            filter: FingerprintFilter::default(),
            texts: Cache::new(CACHED_TEXTS),
            max_age: Duration::from_secs(if is_shared { 2 } else { 60 }),
            is_shared,
            answered: Mutex::default(),
            given_answers: Cache::new(MAX_SESSIONS),
        }
    }

    /// Caches the turn's question, so that it is recognised even if it is never written.
    pub fn add_question(&self, entry: &Entry) {
        if let Some(asked) = entry
            .question
            .as_ref()
            .filter(|asked| asked.reason.is_none())
        {
            let question = StoredFingerprint {
                id: asked.fingerprint,
                key: entry.key.clone(),
                task: entry.task().to_owned(),
                field: asked.field.clone(),
                kind: asked.kind,
            };
            self.filter.add(asked.fingerprint);
            self.merge(asked.fingerprint, [&question], None);
        }
    }

    /// Whether this turn may deliver a call with an escalation's answer.
    pub fn uses_answer(&self, entry: &Entry) -> bool {
        entry.outcome == Outcome::Deliver
            && entry.session.is_some()
            && self.given_answers.contains_key(&entry.origin)
    }

    /// Makes the session's next turn look for an answer.
    pub fn expect_answer(&self, origin: i64) {
        if let Some(answered) = &mut *lock(&self.answered) {
            answered.insert(origin);
        }
    }

    /// Reloads which sessions have an answer, so that all others need no query. On PostgreSQL it
    /// does nothing: another replica can add an answer at any time.
    pub fn refresh_answered(&self, sql: &mut Sql, now: i64) -> Result<()> {
        if !self.is_shared {
            // Held across the query, so that an answer given meanwhile is not overwritten.
            let mut answered = lock(&self.answered);
            let origins: Vec<i64> = sql.column(
                "SELECT origin FROM questions WHERE answer IS NOT NULL
                 AND (state = 'answered' OR delivered_at >= ?1)
                 UNION SELECT origin FROM questions
                 WHERE reason IS NOT NULL AND state = 'declined' AND at >= ?3 LIMIT ?2",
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

    fn is_fresh(&self, text: &CachedText) -> bool {
        text.checked
            .is_some_and(|checked| checked.elapsed() < self.max_age)
    }

    /// Adds to the cached questions and never replaces them, because the database lacks those that
    /// were sent while it was down.
    fn merge<'a>(
        &self,
        id: i64,
        questions: impl IntoIterator<Item = &'a StoredFingerprint>,
        checked: Option<Instant>,
    ) -> CachedText {
        let mut text = self.texts.get(&id).unwrap_or_default();
        for question in questions {
            if !text.questions.contains(question) {
                let known = Arc::make_mut(&mut text.questions);
                if known.len() >= MAX_QUESTIONS_PER_TEXT {
                    known.remove(0);
                }
                known.push(question.clone());
            }
        }
        text.checked = checked.or(text.checked);
        self.texts.insert(id, text.clone());
        text
    }
}

/// See [`Ledger::recall`](super::Ledger::recall).
pub async fn recall(
    shared: &Shared,
    key: &str,
    session: Option<&str>,
    position: impl FnOnce() -> Digest,
    fingerprints: &[Digest],
) -> Recalled {
    let cache = &shared.cache;
    let mut texts: Vec<(Digest, i64, CachedText)> = Vec::new();
    let id_of = fingerprint_ids(key);
    let is_reliable = !fingerprints.is_empty() && cache.filter.is_reliable();
    for &fingerprint in fingerprints.iter().rev().take(MAX_TEXTS_PER_TURN) {
        let id = id_of(fingerprint);
        let may_be_question = !is_reliable || cache.filter.may_contain(id);
        if may_be_question && texts.iter().all(|(known, ..)| *known != fingerprint) {
            texts.push((fingerprint, id, cache.texts.get(&id).unwrap_or_default()));
        }
    }
    let stale = texts.iter().filter(|(.., text)| !cache.is_fresh(text));
    let stale: Vec<i64> = stale.map(|(_, id, _)| *id).collect();
    let origin = session.map(|session| session_origin(key, session));
    let origin = origin.filter(|origin| cache.may_have_answer(*origin));
    let key = stored_name(key.to_owned());

    let mut recalled = Recalled::default();
    if (origin.is_some() || !stale.is_empty()) && shared.monitor.is_up() {
        let position = short_hash(position());
        match look_up(shared, key.clone(), origin, position, &stale).await {
            Ok((questions, answers)) => {
                for (_, id, text) in texts.iter_mut().filter(|(_, id, _)| stale.contains(id)) {
                    let found = questions.iter().filter(|question| question.id == *id);
                    *text = cache.merge(*id, found, Some(Instant::now()));
                }
                if let Some(origin) = origin {
                    if answers.iter().any(|answer| answer.delivered_by.is_none()) {
                        cache.given_answers.insert(origin, ());
                    } else {
                        cache.given_answers.remove(&origin);
                    }
                }
                recalled.answers = answers
                    .into_iter()
                    .filter_map(|answer| answer.into_owner_answer(position))
                    .collect();
            }
            Err(error) => shared.monitor.mark_down(&error),
        }
    }
    for (fingerprint, _, text) in texts.iter().rev() {
        let questions = text.questions.iter().filter(|question| question.key == key);
        recalled
            .questions
            .extend(questions.map(|question| KnownQuestion {
                fingerprint: *fingerprint,
                task: question.task.clone(),
                field: question.field.clone(),
                kind: question.kind,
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
) -> Result<(Vec<StoredFingerprint>, Vec<StoredAnswer>)> {
    let texts: Vec<Param<'static>> = texts.iter().map(|id| Param::Int(*id)).collect();
    let work = move |sql: &mut Sql| {
        let query = "SELECT id, key, task, field, kind FROM fingerprints WHERE id IN {list}
                     ORDER BY at";
        let questions = sql.rows_in_list(query, &texts)?;
        let Some(origin) = origin else {
            return Ok((questions, Vec::new()));
        };
        let now = now();
        let answers = sql.rows(
            "SELECT id, task, field, answer, decision, binding, proposed_hash, delivered_by,
                delivered_position
             FROM questions WHERE origin = ?1 AND key = ?2
             AND (state = 'declined' AND at >= ?5 OR answer IS NOT NULL
                AND (state = 'answered' OR (delivered_position = ?3 AND delivered_at >= ?4)))
             ORDER BY answered_at DESC LIMIT 64",
            &params![
                origin,
                &key,
                position,
                now - RETRY_WINDOW,
                now - DECLINE_LASTS
            ],
        )?;
        Ok((questions, answers))
    };
    let found =
        tokio::time::timeout(LOOK_UP_TIMEOUT, shared.store.run(LOOK_UP_TIMEOUT, work)).await;
    found.map_err(|_| LedgerError::Unavailable("a look-up took over 1s".into()))?
}

impl StoredAnswer {
    /// Converts the row for the gate. `position` is the current turn's, so that a retry of the turn
    /// that passed on a decline passes it on again.
    fn into_owner_answer(self, position: i64) -> Option<OwnerAnswer> {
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
