//! Brings a database to the latest schema whenever a connection opens. A released migration is
//! never edited: add the next one.

use super::{Sql, params};
use crate::ledger::error::{LedgerError, Result};

const MIGRATIONS: &[&str] = &[
    include_str!("001_first.sql"),
    include_str!("002_stops.sql"),
    include_str!("003_claims_and_counts.sql"),
];
const LATEST: i64 = MIGRATIONS.len() as i64;
/// A migration may read every stored turn.
const MIGRATION_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(600);
const LOCK: i64 = i64::from_be_bytes(*b"clarigat");

/// 0 for a database that has never been a ledger.
fn version(sql: &mut Sql) -> Result<i64> {
    let has_table = if sql.is_postgres() {
        "SELECT 1 FROM pg_tables WHERE schemaname = 'clarigate' AND tablename = 'migrations'"
    } else {
        "SELECT 1 FROM sqlite_master WHERE name = 'migrations'"
    };
    if !sql.exists(has_table, &[])? {
        return Ok(0);
    }
    let found = sql.value("SELECT COALESCE(MAX(version), 0) FROM migrations", &[])?;
    match found.unwrap_or(0) {
        found if found > LATEST => Err(LedgerError::NewerSchema {
            found,
            known: LATEST,
        }),
        found => Ok(found),
    }
}

/// Shows a reader the latest schema without changing it under a running server. An older ledger is
/// migrated in a transaction that is never committed, and then the result is true.
pub fn view_as_latest(sql: &mut Sql) -> Result<bool> {
    match version(sql)? {
        LATEST => Ok(false),
        0 => Err(LedgerError::Absent("in this database".into())),
        _ => {
            sql.begin()?;
            apply(sql).map(|()| true)
        }
    }
}

/// Applies the missing migrations in one transaction, under a lock that other replicas wait for.
pub fn migrate(sql: &mut Sql) -> Result<()> {
    if version(sql)? == LATEST {
        return Ok(());
    }
    sql.transaction(apply)
}

fn apply(sql: &mut Sql) -> Result<()> {
    sql.0.set_timeout(MIGRATION_TIMEOUT)?;
    if sql.is_postgres() {
        let seconds = MIGRATION_TIMEOUT.as_secs();
        sql.0
            .script(&format!("SET LOCAL statement_timeout = '{seconds}s'"))?;
    }
    sql.lock([LOCK])?;
    let mut serial = "INTEGER PRIMARY KEY";
    if sql.is_postgres() {
        serial = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY";
        // `IF NOT EXISTS` would need the right to create one even where it exists.
        if !sql.exists(
            "SELECT 1 FROM pg_namespace WHERE nspname = 'clarigate'",
            &[],
        )? {
            sql.0.script("CREATE SCHEMA clarigate")?;
        }
    }
    // Another replica may have done the work while this one waited for the lock.
    let done = version(sql)?;
    if done == 0 {
        sql.0
            .script("CREATE TABLE migrations (version BIGINT PRIMARY KEY)")?;
    }
    for (number, script) in (1..).zip(MIGRATIONS).filter(|(number, _)| *number > done) {
        sql.0.script(&script.replace("{serial}", serial))?;
        sql.execute("INSERT INTO migrations VALUES (?1)", &params![number])?;
    }
    Ok(())
}
