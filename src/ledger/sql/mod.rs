//! One blocking interface over SQLite and PostgreSQL, so that each query is written once.
//!
//! Statements number their parameters `?1`, `?2`, and rows are read by column name.

mod database;
mod migrations;
mod postgres;
mod sqlite;
mod tls;
mod value;

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use database::{Database, IfAbsent};
pub(super) use value::params;
pub use value::{Json, Param, Time};

use super::error::{LedgerError, Result};

type Row = Map<String, Value>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Sqlite,
    Postgres,
}

trait Driver: Send {
    fn dialect(&self) -> Dialect;
    /// How long one statement may wait for the database.
    fn set_timeout(&mut self, timeout: Duration) -> Result<()>;
    fn script(&mut self, statements: &str) -> Result<()>;
    fn execute(&mut self, statement: &str, params: &[Param]) -> Result<u64>;
    fn query(&mut self, statement: &str, params: &[Param]) -> Result<Vec<Row>>;
}

/// A connection.
pub struct Sql(Box<dyn Driver>);

impl Sql {
    /// Returns how many rows changed.
    pub fn execute(&mut self, statement: &str, params: &[Param]) -> Result<u64> {
        self.0.execute(statement, params)
    }

    pub fn rows<T: DeserializeOwned>(&mut self, query: &str, params: &[Param]) -> Result<Vec<T>> {
        let rows = self.0.query(query, params)?;
        rows.into_iter().map(|row| decode(row.into())).collect()
    }

    pub fn row<T: DeserializeOwned>(&mut self, query: &str, params: &[Param]) -> Result<Option<T>> {
        Ok(self.rows(query, params)?.into_iter().next())
    }

    /// The first column of each row.
    pub fn column<T: DeserializeOwned>(&mut self, query: &str, params: &[Param]) -> Result<Vec<T>> {
        let rows = self.0.query(query, params)?.into_iter();
        let firsts = rows.filter_map(|row| row.into_values().next());
        firsts.map(decode).collect()
    }

    pub fn value<T: DeserializeOwned>(&mut self, query: &str, with: &[Param]) -> Result<Option<T>> {
        Ok(self.column(query, with)?.into_iter().next())
    }

    pub fn exists(&mut self, query: &str, params: &[Param]) -> Result<bool> {
        Ok(!self.0.query(query, params)?.is_empty())
    }

    /// Runs a query whose `{list}` stands for the given values, a fixed number at a time, so that
    /// one prepared statement serves lists of any length.
    pub fn rows_in_list<T: DeserializeOwned>(
        &mut self,
        query: &str,
        of: &[Param],
    ) -> Result<Vec<T>> {
        const WIDTH: usize = 16;
        let mut rows = Vec::new();
        if !of.is_empty() {
            let query = query.replace("{list}", &placeholders(0, WIDTH));
            for chunk in of.chunks(WIDTH) {
                let mut padded = chunk.to_vec();
                padded.resize(WIDTH, Param::Null);
                rows.extend(self.rows(&query, &padded)?);
            }
        }
        Ok(rows)
    }

    /// Inserts rows in few statements of few shapes, and skips those that are there already.
    pub fn insert_all<const N: usize>(&mut self, into: &str, rows: &[[Param; N]]) -> Result<()> {
        let mut rest = rows;
        // SQLite has no round trips to save.
        let sizes: &[usize] = if self.is_postgres() {
            &[64, 8, 1]
        } else {
            &[1]
        };
        for &size in sizes {
            if rest.len() < size {
                continue;
            }
            let tuples: Vec<_> = (0..size).map(|row| placeholders(row * N, N)).collect();
            let tuples = tuples.join(", ");
            let statement = format!("INSERT INTO {into} VALUES {tuples} ON CONFLICT DO NOTHING");
            let mut chunks = rest.chunks_exact(size);
            for chunk in &mut chunks {
                self.execute(&statement, chunk.as_flattened())?;
            }
            rest = chunks.remainder();
        }
        Ok(())
    }

    fn begin(&mut self) -> Result<()> {
        self.0.script(match self.0.dialect() {
            Dialect::Postgres => "BEGIN",
            Dialect::Sqlite => "BEGIN IMMEDIATE",
        })
    }

    /// Commits if `work` succeeds, and rolls back if it fails.
    pub fn transaction<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.begin()?;
        let result = work(self).and_then(|value| self.0.script("COMMIT").map(|()| value));
        let is_lost = self.is_postgres() && matches!(result, Err(LedgerError::Unavailable(_)));
        if result.is_err() && !is_lost {
            // This fails only where SQLite has rolled back by itself.
            let _ = self.0.script("ROLLBACK");
        }
        result
    }

    /// A transaction whose commit also survives a power cut, as every one does on PostgreSQL.
    pub fn durable_transaction<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.is_postgres() {
            return self.transaction(work);
        }
        self.0.script("PRAGMA synchronous = FULL")?;
        let result = self.transaction(work);
        // If this fails, later commits on the connection are only slower.
        let _ = self.0.script("PRAGMA synchronous = NORMAL");
        result
    }

    /// Takes an advisory lock on each id until the transaction ends. SQLite has one writer and
    /// needs none.
    pub fn lock(&mut self, ids: impl IntoIterator<Item = i64>) -> Result<()> {
        if self.is_postgres() {
            // Every replica locks in the same order, which prevents deadlocks.
            for id in ids.into_iter().collect::<std::collections::BTreeSet<_>>() {
                self.execute("SELECT pg_advisory_xact_lock(?1)", &params![id])?;
            }
        }
        Ok(())
    }

    /// The clause that makes a query skip the rows that another replica is working on.
    pub fn skip_locked(&self) -> &'static str {
        if self.is_postgres() {
            "FOR UPDATE SKIP LOCKED"
        } else {
            ""
        }
    }

    /// The column by which any table's rows can be named.
    pub fn row_id(&self) -> &'static str {
        if self.is_postgres() { "ctid" } else { "rowid" }
    }

    /// Empties SQLite's write-ahead log, which would otherwise keep erased text.
    pub fn truncate_wal(&mut self) -> Result<()> {
        if !self.is_postgres() {
            // A long report must not hold the writer up.
            self.0.set_timeout(Duration::from_millis(100))?;
            self.0.query("PRAGMA wal_checkpoint(TRUNCATE)", &[])?;
        }
        Ok(())
    }

    fn is_postgres(&self) -> bool {
        self.0.dialect() == Dialect::Postgres
    }
}

fn decode<T: DeserializeOwned>(value: Value) -> Result<T> {
    // serde's message would quote the value.
    let name = std::any::type_name::<T>();
    serde_json::from_value(value)
        .map_err(|_| LedgerError::BadRecord(format!("a stored row is no {name}")))
}

fn placeholders(after: usize, count: usize) -> String {
    let numbers: Vec<_> = (1..=count).map(|n| format!("?{}", after + n)).collect();
    format!("({})", numbers.join(", "))
}
