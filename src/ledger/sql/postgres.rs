//! The [`Driver`] for PostgreSQL. The client library is async, so each connection has a small
//! runtime of its own that the calling thread blocks on.

use std::collections::HashMap;
use std::error::Error;
use std::time::Duration;

use bytes::BytesMut;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use tokio::runtime::Runtime;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, Config, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Dialect, Driver, Param, Row, Sql, tls};
use crate::config::ledger::is_postgres_url;
use crate::ledger::error::{LedgerError, Result, with_causes};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_STATEMENTS: usize = 256;
/// The timeouts free the locks of a replica that froze, and end queries that nobody waits for.
const SESSION_SETTINGS: &str = "SET search_path = clarigate; SET client_min_messages = warning;
    SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '10s'; SET statement_timeout = '120s'";

pub struct Server {
    config: Config,
    tls: MakeRustlsConnect,
}

impl Server {
    pub fn parse(url: &str) -> Result<Self> {
        if !is_postgres_url(url) {
            let cause = "its URL must begin with postgres://; for SQLite, give none";
            return Err(LedgerError::Setting(cause.into()));
        }
        // The client library knows neither the verifying modes nor `sslrootcert`.
        let host_start = url.find('@').unwrap_or(0);
        let query_start = url[host_start..].find('?').map(|at| host_start + at);
        let (address, query) = url.split_at(query_start.unwrap_or(url.len()));
        let (mut mode, mut roots, mut others) = (None, None, Vec::new());
        for pair in query.trim_start_matches('?').split('&') {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", file)) => {
                    roots = Some(percent_decode_str(file).decode_utf8_lossy());
                }
                _ if pair.is_empty() => {}
                _ => others.push(pair),
            }
        }
        let mut config: Config = format!("{address}?{}", others.join("&"))
            .parse()
            .map_err(|error| LedgerError::Setting(format!("its URL: {}", with_causes(&error))))?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            return Err(LedgerError::Setting("its URL names no host".into()));
        }
        let (mode, tls) = tls::connector(mode, roots.as_deref())?;
        config.ssl_mode(mode);
        if config.get_application_name().is_none() {
            config.application_name("clarigate");
        }
        Ok(Self { config, tls })
    }

    pub fn connect(&self) -> Result<Sql> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| LedgerError::Unavailable(error.to_string()))?;
        let blocking = BlockingRuntime {
            runtime: Some(runtime),
            timeout: CONNECT_TIMEOUT,
        };
        let client = blocking.wait(async {
            let (client, connection) = self.config.connect(self.tls.clone()).await?;
            tokio::spawn(connection);
            client.batch_execute(SESSION_SETTINGS).await?;
            Ok(client)
        })?;
        Ok(Sql(Box::new(Postgres {
            client,
            statements: HashMap::new(),
            blocking,
        })))
    }
}

/// Drives one connection, on whichever thread uses it.
struct BlockingRuntime {
    runtime: Option<Runtime>,
    timeout: Duration,
}

impl BlockingRuntime {
    fn wait<T>(&self, work: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        let limited = async { tokio::time::timeout(self.timeout, work).await };
        match self
            .runtime
            .as_ref()
            .map(|runtime| runtime.block_on(limited))
        {
            Some(Ok(result)) => Ok(result?),
            _ => Err(LedgerError::Unavailable(format!(
                "PostgreSQL did not answer within {:?}",
                self.timeout
            ))),
        }
    }
}

impl Drop for BlockingRuntime {
    fn drop(&mut self) {
        // A plain drop would panic on a thread of another runtime.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

struct Postgres {
    client: Client,
    statements: HashMap<String, Statement>,
    blocking: BlockingRuntime,
}

impl Postgres {
    fn prepare(&mut self, text: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.get(text) {
            return Ok(statement.clone());
        }
        if self.statements.len() >= MAX_STATEMENTS {
            self.statements.clear();
        }
        let statement = self
            .blocking
            .wait(self.client.prepare(&text.replace('?', "$")))?;
        self.statements.insert(text.to_owned(), statement.clone());
        Ok(statement)
    }
}

impl Driver for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn set_timeout(&mut self, timeout: Duration) -> Result<()> {
        self.blocking.timeout = timeout;
        Ok(())
    }

    fn script(&mut self, statements: &str) -> Result<()> {
        self.blocking.wait(self.client.batch_execute(statements))
    }

    fn execute(&mut self, statement: &str, params: &[Param]) -> Result<u64> {
        let statement = self.prepare(statement)?;
        self.blocking
            .wait(self.client.execute_raw(&statement, params))
    }

    fn query(&mut self, statement: &str, params: &[Param]) -> Result<Vec<Row>> {
        let statement = self.prepare(statement)?;
        let params: Vec<_> = params.iter().map(|param| param as _).collect();
        let rows = self.blocking.wait(self.client.query(&statement, &params))?;
        rows.iter().map(read).collect()
    }
}

fn read(found: &tokio_postgres::Row) -> Result<Row> {
    let mut row = Row::new();
    for (index, column) in found.columns().iter().enumerate() {
        let value: Value = match *column.type_() {
            Type::INT4 => found.try_get::<_, Option<i32>>(index)?.into(),
            Type::INT8 => found.try_get::<_, Option<i64>>(index)?.into(),
            Type::FLOAT8 => found.try_get::<_, Option<f64>>(index)?.into(),
            _ => found.try_get::<_, Option<String>>(index)?.into(),
        };
        row.insert(column.name().to_owned(), value);
    }
    Ok(row)
}

impl ToSql for Param<'_> {
    fn to_sql(
        &self,
        to: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        match *self {
            Self::Null => Ok(IsNull::Yes),
            Self::Int(number) => number.to_sql_checked(to, out),
            Self::Real(number) => number.to_sql_checked(to, out),
            // PostgreSQL's text cannot hold a NUL.
            Self::Text(text) if text.contains('\0') => {
                text.replace('\0', "\u{fffd}").to_sql_checked(to, out)
            }
            Self::Text(text) => text.to_sql_checked(to, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl From<tokio_postgres::Error> for LedgerError {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(refusal) = error.as_db_error() else {
            return Self::Unavailable(with_causes(&error));
        };
        // The refusal's detail is left out, because it may quote a row.
        let (code, message) = (refusal.code().code(), refusal.message());
        let cause = format!("PostgreSQL says: {message} ({code})");
        // Bad data, a broken constraint, or a value over a limit.
        if ["22", "23", "54"]
            .iter()
            .any(|class| code.starts_with(class))
        {
            Self::BadRecord(cause)
        } else {
            Self::Unavailable(cause)
        }
    }
}
