//! What the gate needs from the ledger before a turn: which texts in the history were its own
//! questions, and how the session's escalations stand.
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
use super::ids::{fingerprint_ids, session_origin};
use super::sql::{Json, Param, Sql, params};
use super::text::stored_name;
use super::time::{DECLINE_LASTS, RETRY_WINDOW, now};
use super::write::StoredBinding;
use super::{Shared, lock};
use crate::gate::{Decision, Digest, KnownEscalation, KnownQuestion, QuestionKind, Recalled};

const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(1);
const CACHED_TEXTS: usize = 16_384;
const MAX_TEXTS_PER_TURN: usize = 256;
const MAX_QUESTIONS_PER_TEXT: usize = 32;
const MAX_SESSIONS: usize = 4096;

pub struct RecallCache {
    pub filter: FingerprintFilter,
    texts: Cache<i64, CachedText>,
    /// How long a cached look-up is trusted. Another replica may store the same text for another
    /// field.
    max_age: Duration,
    is_shared: bool,
    /// The origins of the sessions that may have an escalation. `None` means that any session may.
    escalated: Mutex<Option<HashSet<i64>>>,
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
struct StoredEscalation {
    id: String,
    task: String,
    field: String,
    state: String,
    #[serde(flatten)]
    call: StoredBinding,
    arguments: Option<Json>,
    position: i64,
    raised_position: i64,
    raised_at: i64,
    /// The latest `raised_at` of the session.
    latest: i64,
    answer: Option<String>,
    decision: Option<String>,
    answered_at: Option<i64>,
    delivered_position: Option<i64>,
}

impl RecallCache {
    pub fn new(is_shared: bool) -> Self {
        Self {
            filter: FingerprintFilter::default(),
            texts: Cache::new(CACHED_TEXTS),
            max_age: Duration::from_secs(if is_shared { 2 } else { 60 }),
            is_shared,
            escalated: Mutex::default(),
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

    /// Makes the session's next turn look for its escalations.
    pub fn expect_escalation(&self, origin: i64) {
        if let Some(escalated) = &mut *lock(&self.escalated) {
            escalated.insert(origin);
        }
    }

    /// Reloads which sessions have an escalation, so that all others need no query. On PostgreSQL
    /// it does nothing: another replica can add one at any time.
    pub fn refresh_escalated(&self, sql: &mut Sql, now: i64) -> Result<()> {
        if !self.is_shared {
            // Held across the query, so that a session added meanwhile is not overwritten.
            let mut escalated = lock(&self.escalated);
            let origins: Vec<i64> = sql.column(
                "SELECT origin FROM questions WHERE reason IS NOT NULL AND session IS NOT NULL
                    AND state IN ('open', 'halted', 'answered')
                 UNION ALL SELECT origin FROM questions
                    WHERE reason IS NOT NULL AND state = 'declined' AND COALESCE(answered_at, at) >= ?3
                 UNION ALL SELECT origin FROM questions
                    WHERE call_ids IS NOT NULL AND delivered_at >= ?1 LIMIT ?2",
                &params![now - RETRY_WINDOW, MAX_SESSIONS as i64, now - DECLINE_LASTS],
            )?;
            *escalated = (origins.len() < MAX_SESSIONS).then(|| origins.into_iter().collect());
        }
        Ok(())
    }

    fn may_have_escalation(&self, origin: i64) -> bool {
        lock(&self.escalated)
            .as_ref()
            .is_none_or(|escalated| escalated.contains(&origin))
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
    turn: impl FnOnce() -> Digest,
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
    let origin = origin.filter(|origin| cache.may_have_escalation(*origin));
    let key = stored_name(key.to_owned());

    let mut recalled = Recalled::default();
    if (origin.is_some() || !stale.is_empty()) && shared.monitor.is_up() {
        let turn = turn().short();
        match look_up(shared, key.clone(), origin, turn, &stale).await {
            Ok((questions, escalations)) => {
                for (_, id, text) in texts.iter_mut().filter(|(_, id, _)| stale.contains(id)) {
                    let found = questions.iter().filter(|question| question.id == *id);
                    *text = cache.merge(*id, found, Some(Instant::now()));
                }
                let escalations = escalations.into_iter();
                recalled.escalations = escalations.map(|row| row.for_gate(turn)).collect();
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
    turn: i64,
    texts: &[i64],
) -> Result<(Vec<StoredFingerprint>, Vec<StoredEscalation>)> {
    let texts: Vec<Param<'static>> = texts.iter().map(|id| Param::Int(*id)).collect();
    let work = move |sql: &mut Sql| {
        let query = "SELECT id, key, task, field, kind FROM fingerprints WHERE id IN {list}
                     ORDER BY at";
        let questions = sql.rows_in_list(query, &texts)?;
        let Some(origin) = origin else {
            return Ok((questions, Vec::new()));
        };
        let now = now();
        // A used answer is there only for a retry of the turn that claimed it.
        let escalations = sql.rows(
            "SELECT id, task, field, state, binding, proposed_hash, is_requested, arguments,
                position, raised_position, raised_at, answer, decision, answered_at,
                delivered_position,
                (SELECT MAX(raised_at) FROM questions WHERE origin = ?1 AND reason IS NOT NULL)
                    AS latest
             FROM questions WHERE origin = ?1 AND key = ?2 AND reason IS NOT NULL
             AND (state IN ('open', 'halted', 'answered') OR state = 'declined' AND COALESCE(answered_at, at) >= ?5
                OR call_ids IS NOT NULL AND delivered_position = ?3 AND delivered_at >= ?4)
             ORDER BY COALESCE(answered_at, 0) DESC, at DESC LIMIT 64",
            &params![origin, &key, turn, now - RETRY_WINDOW, now - DECLINE_LASTS],
        )?;
        Ok((questions, escalations))
    };
    let found =
        tokio::time::timeout(LOOK_UP_TIMEOUT, shared.store.run(LOOK_UP_TIMEOUT, work)).await;
    found.map_err(|_| LedgerError::Unavailable("a look-up took over 1s".into()))?
}

impl StoredEscalation {
    fn for_gate(self, turn: i64) -> KnownEscalation {
        let call = self.call.read();
        KnownEscalation {
            decision: self.decision(call.proposed.as_deref(), turn),
            id: self.id,
            task: self.task,
            field: self.field,
            call,
            arguments: self.arguments.map(|stored| stored.0),
            positions: [self.position, self.raised_position],
            is_latest: self.raised_at == self.latest,
            answered_at: self.answered_at,
        }
    }

    /// `turn` is the current one, so that a retry of the turn that passed on a decline passes it on
    /// again.
    fn decision(&self, proposed: Option<&str>, turn: i64) -> Option<Decision> {
        if self.state == "declined" {
            return Some(Decision::Decline {
                message: self.answer.clone().unwrap_or_default(),
                is_told: self.delivered_position.is_some_and(|told| told != turn),
            });
        }
        Some(match (self.decision.as_deref(), self.answer.as_deref()?) {
            (Some("approve"), "") => Decision::Approval(proposed?.to_owned()),
            (Some("value" | "approve"), value) => Decision::Value(value.parse().ok()?),
            (_, words) => Decision::Text(words.to_owned()),
        })
    }
}
