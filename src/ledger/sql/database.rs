//! Opens connections to the configured database, migrates it, and pools the idle connections.
//! `Store` and the writer thread bound how many are in use.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};

use super::{Sql, migrations, postgres, sqlite};
use crate::ledger::error::{LedgerError, Result};
use crate::ledger::lock;

const FILE_NAME: &str = "ledger.sqlite";

/// What to do where there is no ledger yet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfAbsent {
    Create,
    /// For `clarigate report`, where a mistyped folder must not look like an empty ledger.
    Refuse,
}

enum Location {
    Memory(Mutex<Sql>),
    File(PathBuf),
    Postgres(Box<postgres::Server>),
}

pub struct Database {
    location: Location,
    if_absent: IfAbsent,
    idle: Mutex<Vec<Sql>>,
    has_older_schema: AtomicBool,
}

impl Database {
    /// Checks the settings, and does not connect yet.
    pub fn new(url: Option<&SecretString>, data_dir: &Path, if_absent: IfAbsent) -> Result<Self> {
        let location = match url {
            Some(url) => {
                Location::Postgres(Box::new(postgres::Server::parse(url.expose_secret())?))
            }
            // An absolute path is never read as one of SQLite's `file:` URIs.
            None => Location::File(
                std::path::absolute(data_dir.join(FILE_NAME))
                    .map_err(|error| LedgerError::Setting(format!("its folder: {error}")))?,
            ),
        };
        let idle = Mutex::default();
        Ok(Self {
            location,
            if_absent,
            idle,
            has_older_schema: AtomicBool::new(false),
        })
    }

    pub fn in_memory() -> Result<Self> {
        let mut sql = sqlite::open_in_memory()?;
        migrations::migrate(&mut sql)?;
        Ok(Self {
            location: Location::Memory(Mutex::new(sql)),
            if_absent: IfAbsent::Create,
            idle: Mutex::default(),
            has_older_schema: AtomicBool::new(false),
        })
    }

    pub fn name(&self) -> &'static str {
        match self.location {
            Location::Memory(_) => "memory",
            Location::File(_) => "sqlite",
            Location::Postgres(_) => "postgresql",
        }
    }

    pub fn file(&self) -> Option<&Path> {
        match &self.location {
            Location::File(file) => Some(file),
            Location::Memory(_) | Location::Postgres(_) => None,
        }
    }

    /// True for a reader of a ledger that no server has migrated yet. Its writes are rolled back.
    pub fn has_older_schema(&self) -> bool {
        self.has_older_schema.load(Ordering::Relaxed)
    }

    /// Other replicas may write to it at any moment.
    pub fn is_shared(&self) -> bool {
        matches!(self.location, Location::Postgres(_))
    }

    /// Runs `work` on a connection, blocking the thread. On PostgreSQL it runs a second time if an
    /// idle connection turns out to be dead.
    pub fn with<T>(
        &self,
        timeout: Duration,
        mut work: impl FnMut(&mut Sql) -> Result<T>,
    ) -> Result<T> {
        if let Location::Memory(sql) = &self.location {
            return work(&mut lock(sql));
        }
        let mut attempt = |mut sql: Sql| {
            sql.0.set_timeout(timeout)?;
            let result = work(&mut sql);
            match result {
                Err(LedgerError::Unavailable(_)) => lock(&self.idle).clear(),
                _ => lock(&self.idle).push(sql),
            }
            result
        };
        let started = std::time::Instant::now();
        let idle = lock(&self.idle).pop();
        match idle.map(&mut attempt) {
            Some(Err(LedgerError::Unavailable(_)))
                if self.is_shared() && started.elapsed() < timeout => {}
            Some(result) => return result,
            None => {}
        }
        attempt(self.connect(timeout)?)
    }

    /// Closing the last connection folds SQLite's log into the file.
    pub fn disconnect(&self) {
        lock(&self.idle).clear();
    }

    fn connect(&self, timeout: Duration) -> Result<Sql> {
        let must_exist = self.if_absent == IfAbsent::Refuse;
        let mut sql = match &self.location {
            Location::Memory(_) => sqlite::open_in_memory()?,
            Location::File(file) if must_exist && matches!(file.try_exists(), Ok(false)) => {
                return Err(LedgerError::Absent(format!("at {}", file.display())));
            }
            Location::File(file) => sqlite::open(file, timeout)?,
            Location::Postgres(server) => server.connect()?,
        };
        sql.0.set_timeout(timeout)?;
        match self.if_absent {
            IfAbsent::Create => migrations::migrate(&mut sql)?,
            IfAbsent::Refuse => {
                let is_older = migrations::view_as_latest(&mut sql)?;
                self.has_older_schema.store(is_older, Ordering::Relaxed);
            }
        }
        Ok(sql)
    }
}
