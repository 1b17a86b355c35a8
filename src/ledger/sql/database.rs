//! Where the ledger is, and the connections to it. Callers bound how many are in use.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};

use super::{Sql, migrations, postgres, sqlite};
use crate::ledger::error::{LedgerError, Result};
use crate::ledger::lock;

const FILE_NAME: &str = "ledger.sqlite";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfAbsent {
    Create,
    /// A report on a mistyped folder must not pass as a clean one.
    Refuse,
}

enum Place {
    Memory(Mutex<Sql>),
    File(PathBuf),
    Postgres(Box<postgres::Server>),
}

pub struct Database {
    place: Place,
    if_absent: IfAbsent,
    idle: Mutex<Vec<Sql>>,
}

impl Database {
    /// Checks the settings, and does not connect yet.
    pub fn new(url: Option<&SecretString>, data_dir: &Path, if_absent: IfAbsent) -> Result<Self> {
        let place = match url {
            Some(url) => Place::Postgres(Box::new(postgres::Server::parse(url.expose_secret())?)),
            // An absolute path is never read as one of SQLite's `file:` URIs.
            None => Place::File(
                std::path::absolute(data_dir.join(FILE_NAME))
                    .map_err(|error| LedgerError::Setting(format!("its folder: {error}")))?,
            ),
        };
        let idle = Mutex::default();
        Ok(Self {
            place,
            if_absent,
            idle,
        })
    }

    pub fn in_memory() -> Result<Self> {
        let mut sql = sqlite::open_in_memory()?;
        migrations::migrate(&mut sql)?;
        Ok(Self {
            place: Place::Memory(Mutex::new(sql)),
            if_absent: IfAbsent::Create,
            idle: Mutex::default(),
        })
    }

    pub fn name(&self) -> &'static str {
        match self.place {
            Place::Memory(_) => "memory",
            Place::File(_) => "sqlite",
            Place::Postgres(_) => "postgresql",
        }
    }

    pub fn file(&self) -> Option<&Path> {
        match &self.place {
            Place::File(file) => Some(file),
            Place::Memory(_) | Place::Postgres(_) => None,
        }
    }

    /// Other replicas may write to it at any moment.
    pub fn is_shared(&self) -> bool {
        matches!(self.place, Place::Postgres(_))
    }

    /// Blocks. `work` runs a second time if an idle connection turns out to be dead.
    pub fn with<T>(
        &self,
        patience: Duration,
        mut work: impl FnMut(&mut Sql) -> Result<T>,
    ) -> Result<T> {
        if let Place::Memory(sql) = &self.place {
            return work(&mut lock(sql));
        }
        let mut attempt = |mut sql: Sql| {
            sql.0.set_patience(patience)?;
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
                if self.is_shared() && started.elapsed() < patience => {}
            Some(result) => return result,
            None => {}
        }
        attempt(self.connect(patience)?)
    }

    /// Closing the last connection folds SQLite's log into the file.
    pub fn disconnect(&self) {
        lock(&self.idle).clear();
    }

    fn connect(&self, patience: Duration) -> Result<Sql> {
        let must_exist = self.if_absent == IfAbsent::Refuse;
        let mut sql = match &self.place {
            Place::Memory(_) => sqlite::open_in_memory()?,
            Place::File(file) if must_exist && matches!(file.try_exists(), Ok(false)) => {
                return Err(LedgerError::Absent(format!("at {}", file.display())));
            }
            Place::File(file) => sqlite::open(file, patience)?,
            Place::Postgres(server) => server.connect()?,
        };
        sql.0.set_patience(patience)?;
        match self.if_absent {
            IfAbsent::Create => migrations::migrate(&mut sql)?,
            IfAbsent::Refuse => migrations::view_as_latest(&mut sql)?,
        }
        Ok(sql)
    }
}
