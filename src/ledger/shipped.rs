//! Rules out, with no query, that a text was ever shipped as a question.
//!
//! Most question marks in a history are the model's own. Only a process that has its SQLite file
//! to itself knows every question in it; any other asks the database.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use super::error::Result;
use super::lock;
use super::sql::{Sql, params};

/// One bit for each text. Texts that share a bit only cost a query.
const WORDS: usize = 1 << 15;
const PAGE: i64 = 10_000;

pub struct Shipped {
    bits: Box<[AtomicU64]>,
    /// The id from which stored texts have yet to be read.
    unread: Mutex<i64>,
    is_complete: AtomicBool,
    tenancy: OnceLock<Option<Tenancy>>,
}

impl Default for Shipped {
    fn default() -> Self {
        Self {
            bits: (0..WORDS).map(|_| AtomicU64::new(0)).collect(),
            unread: Mutex::new(i64::MIN),
            is_complete: AtomicBool::new(false),
            tenancy: OnceLock::new(),
        }
    }
}

impl Shipped {
    pub fn add(&self, id: i64) {
        let (word, bit) = self.place(id);
        word.fetch_or(bit, Relaxed);
    }

    pub fn may_hold(&self, id: i64) -> bool {
        let (word, bit) = self.place(id);
        word.load(Relaxed) & bit != 0
    }

    /// Whether `may_hold` can be trusted now.
    pub fn knows_all(&self) -> bool {
        self.is_complete.load(Relaxed) && self.tenancy().is_some_and(Tenancy::is_sole)
    }

    /// Called at start, so that a server which is there already learns of this one in time.
    pub fn move_in(&self, database: &Path) {
        self.tenancy.get_or_init(|| Tenancy::begin(database));
    }

    /// Reads the next page of the stored texts, until all are read.
    pub fn read_on(&self, sql: &mut Sql) -> Result<()> {
        if self.is_complete.load(Relaxed) || self.tenancy().is_none() {
            return Ok(());
        }
        let mut unread = lock(&self.unread);
        let query = "SELECT DISTINCT id FROM fingerprints WHERE id >= ?1 ORDER BY id LIMIT ?2";
        let ids: Vec<i64> = sql.column(query, &params![*unread, PAGE])?;
        ids.iter().for_each(|id| self.add(*id));
        match ids.get(PAGE as usize - 1) {
            Some(last) => *unread = *last,
            None => self.is_complete.store(true, Relaxed),
        }
        Ok(())
    }

    fn tenancy(&self) -> Option<&Tenancy> {
        self.tenancy.get()?.as_ref()
    }

    fn place(&self, id: i64) -> (&AtomicU64, u64) {
        let id = id.cast_unsigned();
        (&self.bits[(id / 64) as usize % WORDS], 1 << (id % 64))
    }
}

/// Each server adds a byte to a file beside the database, and keeps a shared lock on it.
struct Tenancy {
    file: File,
    /// The file's length after our byte, unless another server was there first.
    sole_length: Option<u64>,
}

impl Tenancy {
    fn begin(database: &Path) -> Option<Self> {
        // Servers that start together take turns, until this is dropped.
        let folder = File::open(database.parent()?).ok()?;
        folder.lock().ok()?;
        let path = database.with_extension("servers");
        let mut file = File::options().append(true).create(true).open(path).ok()?;
        file.write_all(b".").ok()?;
        let length = file.stream_position().ok()?;
        let sole_length = file.try_lock().is_ok().then_some(length);
        file.lock_shared().ok()?;
        Some(Self { file, sole_length })
    }

    fn is_sole(&self) -> bool {
        let has_length = |length| self.file.metadata().is_ok_and(|now| now.len() == length);
        self.sole_length.is_some_and(has_length)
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
        let shipped = Shipped::default();
        shipped.move_in(&file);
        let work = |sql: &mut Sql| {
            sql.execute(fill, &params![PAGE])?;
            shipped.read_on(sql)?;
            assert!(!shipped.knows_all());
            shipped.read_on(sql)
        };
        database.with(Duration::ZERO, work).unwrap();
        assert!(shipped.knows_all() && !shipped.may_hold(0));
        assert!((0..=PAGE).all(|at| shipped.may_hold(2 * at - 9)));

        assert!(!Tenancy::begin(&file).unwrap().is_sole());
        assert!(!shipped.knows_all());
    }
}
