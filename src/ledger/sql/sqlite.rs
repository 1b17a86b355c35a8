//! The [`Driver`] for SQLite, on a file in WAL mode or in memory.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, ToSql, params_from_iter};
use serde_json::Value;

use super::{Dialect, Driver, Param, Row, Sql};
use crate::ledger::error::{LedgerError, Result};

/// A commit survives the death of the process without waiting for the disk, and deleted text is
/// overwritten.
const FILE_SETTINGS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216; PRAGMA cache_size = -1024";
/// 256 MiB.
const MEMORY_SETTINGS: &str = "PRAGMA max_page_count = 65536";

struct Sqlite(Connection);

pub fn open(file: &Path, timeout: Duration) -> Result<Sql> {
    let unusable = |cause: String| LedgerError::Unavailable(format!("{}: {cause}", file.display()));
    create_privately(file).map_err(|error| unusable(error.to_string()))?;
    let connect = || {
        let connection = Connection::open(file)?;
        connection.busy_timeout(timeout)?;
        connection.execute_batch(FILE_SETTINGS)?;
        Ok::<_, rusqlite::Error>(connection)
    };
    let started = Instant::now();
    loop {
        match connect() {
            Ok(connection) => return Ok(wrap(connection)),
            // Two processes that switch to WAL mode at once are refused without the usual wait.
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && started.elapsed() < timeout =>
            {
                std::thread::sleep(Duration::from_millis(fastrand::u64(5..25)));
            }
            Err(error) => return Err(unusable(error.to_string())),
        }
    }
}

pub fn open_in_memory() -> Result<Sql> {
    let connection = Connection::open_in_memory()?;
    connection.execute_batch(MEMORY_SETTINGS)?;
    Ok(wrap(connection))
}

fn wrap(connection: Connection) -> Sql {
    connection.set_prepared_statement_cache_capacity(64);
    Sql(Box::new(Sqlite(connection)))
}

fn create_privately(file: &Path) -> io::Result<()> {
    if file.exists() {
        return Ok(());
    }
    let (mut folder, mut options) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    if let Some(parent) = file.parent() {
        folder.recursive(true).create(parent)?;
    }
    match options.write(true).create_new(true).open(file) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

impl Driver for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn set_timeout(&mut self, timeout: Duration) -> Result<()> {
        Ok(self.0.busy_timeout(timeout)?)
    }

    fn script(&mut self, statements: &str) -> Result<()> {
        Ok(self.0.execute_batch(statements)?)
    }

    fn execute(&mut self, statement: &str, params: &[Param]) -> Result<u64> {
        let mut statement = self.0.prepare_cached(statement)?;
        Ok(statement.execute(params_from_iter(params))? as u64)
    }

    fn query(&mut self, statement: &str, params: &[Param]) -> Result<Vec<Row>> {
        let mut statement = self.0.prepare_cached(statement)?;
        let mut found = statement.query(params_from_iter(params))?;
        let mut rows = Vec::new();
        while let Some(found) = found.next()? {
            let mut row = Row::new();
            for (index, name) in found.as_ref().column_names().enumerate() {
                let value = match found.get_ref(index)? {
                    ValueRef::Integer(number) => number.into(),
                    ValueRef::Real(number) => number.into(),
                    ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
                    ValueRef::Null | ValueRef::Blob(_) => Value::Null,
                };
                row.insert(name.to_owned(), value);
            }
            rows.push(row);
        }
        Ok(rows)
    }
}

impl ToSql for Param<'_> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        match *self {
            Self::Null => to.assign_null(),
            Self::Int(number) => to.assign_int(number),
            Self::Real(number) => to.assign_real(number),
            Self::Text(text) => text.to_sql(to),
        }
    }
}

impl From<rusqlite::Error> for LedgerError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::ConstraintViolation | ErrorCode::TooBig | ErrorCode::TypeMismatch) => {
                Self::BadRecord(error.to_string())
            }
            _ => Self::Unavailable(error.to_string()),
        }
    }
}
