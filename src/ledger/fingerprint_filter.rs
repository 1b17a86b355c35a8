//! A bitmap of the stored question fingerprints, which lets `recall` skip a query for a text that
//! the gate never sent.
//!
//! Most questions in a history are the model's own, so this saves a query on most turns. The bitmap
//! is complete only while this process is the only server on its SQLite file. In every other case
//! `recall` asks the database.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use super::error::Result;
use super::lock;
use super::sql::{Sql, params};

/// The size of the bitmap. Fingerprints that share a bit only cost a query.
const WORDS: usize = 1 << 15;
const PAGE: i64 = 10_000;

pub struct FingerprintFilter {
    bits: Box<[AtomicU64]>,
    /// The id at which the next page of stored fingerprints starts.
    next_id: Mutex<i64>,
    is_complete: AtomicBool,
    registration: OnceLock<Option<ServerRegistration>>,
}

impl Default for FingerprintFilter {
    fn default() -> Self {
        Self {
            bits: (0..WORDS).map(|_| AtomicU64::new(0)).collect(),
            next_id: Mutex::new(i64::MIN),
            is_complete: AtomicBool::new(false),
            registration: OnceLock::new(),
        }
    }
}

impl FingerprintFilter {
    pub fn add(&self, id: i64) {
        let (word, bit) = self.word_and_bit(id);
        word.fetch_or(bit, Relaxed);
    }

    pub fn may_contain(&self, id: i64) -> bool {
        let (word, bit) = self.word_and_bit(id);
        word.load(Relaxed) & bit != 0
    }

    /// Whether `may_contain` can be trusted now.
    pub fn is_reliable(&self) -> bool {
        self.is_complete.load(Relaxed)
            && self
                .registration()
                .is_some_and(ServerRegistration::is_only_server)
    }

    /// Registers this process as a server on the file, so that any other server stops trusting its
    /// own bitmap.
    pub fn register_server(&self, database: &Path) {
        self.registration
            .get_or_init(|| ServerRegistration::begin(database));
    }

    /// Adds the next page of stored fingerprints. It does nothing once all are loaded.
    pub fn load_next_page(&self, sql: &mut Sql) -> Result<()> {
        if self.is_complete.load(Relaxed) || self.registration().is_none() {
            return Ok(());
        }
        let mut next_id = lock(&self.next_id);
        let query = "SELECT DISTINCT id FROM fingerprints WHERE id >= ?1 ORDER BY id LIMIT ?2";
        let ids: Vec<i64> = sql.column(query, &params![*next_id, PAGE])?;
        ids.iter().for_each(|id| self.add(*id));
        match ids.get(PAGE as usize - 1) {
            Some(last) => *next_id = *last,
            None => self.is_complete.store(true, Relaxed),
        }
        Ok(())
    }

    fn registration(&self) -> Option<&ServerRegistration> {
        self.registration.get()?.as_ref()
    }

    fn word_and_bit(&self, id: i64) -> (&AtomicU64, u64) {
        let id = id.cast_unsigned();
        (&self.bits[(id / 64) as usize % WORDS], 1 << (id % 64))
    }
}

/// Detects other servers on the same SQLite file. Each server appends a byte to `ledger.servers`,
/// and holds a shared lock on it.
struct ServerRegistration {
    file: File,
    /// The file's length after our byte, unless another server was there first.
    length_if_alone: Option<u64>,
}

impl ServerRegistration {
    fn begin(database: &Path) -> Option<Self> {
        // Locking the folder makes servers that start together register one at a time.
        let folder = File::open(database.parent()?).ok()?;
        folder.lock().ok()?;
        let path = database.with_extension("servers");
        let mut file = File::options().append(true).create(true).open(path).ok()?;
        file.write_all(b".").ok()?;
        let length = file.stream_position().ok()?;
        let length_if_alone = file.try_lock().is_ok().then_some(length);
        file.lock_shared().ok()?;
        Some(Self {
            file,
            length_if_alone,
        })
    }

    fn is_only_server(&self) -> bool {
        let has_length = |length| self.file.metadata().is_ok_and(|now| now.len() == length);
        self.length_if_alone.is_some_and(has_length)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::ledger::sql::Database;

    #[test]
    fn it_is_trusted_once_every_page_is_read_and_until_another_server_comes() {
        let folder = tempfile::TempDir::new().unwrap();
        let (file, database) = (folder.path().join("a"), Database::in_memory().unwrap());
        let fill = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
                    INSERT INTO fingerprints SELECT 2 * i - 9, '', '', '', '', 0 FROM n";
        let filter = FingerprintFilter::default();
        filter.register_server(&file);
        let work = |sql: &mut Sql| {
            sql.execute(fill, &params![PAGE])?;
            filter.load_next_page(sql)?;
            assert!(!filter.is_reliable());
            filter.load_next_page(sql)
        };
        database.with(Duration::ZERO, work).unwrap();
        assert!(filter.is_reliable() && !filter.may_contain(0));
        assert!((0..=PAGE).all(|at| filter.may_contain(2 * at - 9)));

        assert!(!ServerRegistration::begin(&file).unwrap().is_only_server());
        assert!(!filter.is_reliable());
    }
}
