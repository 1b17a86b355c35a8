//! The ledger's errors, and their HTTP statuses. No message holds a password or a user's text.

use crate::wire::ApiError;

pub type Result<T, E = LedgerError> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum LedgerError {
    #[error("the ledger cannot work with this setting: {0}")]
    Setting(String),
    #[error(
        "the ledger's schema is version {found}, and this Clarigate knows only up to {known}: \
         upgrade Clarigate, or give it another database"
    )]
    NewerSchema { found: i64, known: i64 },
    #[error("there is no ledger {0}: give the --data-dir, --ledger-url or --config of the server")]
    Absent(String),
    /// Trying again later may work.
    #[error("the ledger is unavailable: {0}")]
    Unavailable(String),
    /// The database works, and will never take this data.
    #[error("the ledger could not use a record: {0}")]
    BadRecord(String),
    #[error("the ledger has no {0} with this id")]
    NotFound(&'static str),
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Invalid(String),
}

impl From<LedgerError> for ApiError {
    fn from(error: LedgerError) -> Self {
        let (status, code) = match error {
            LedgerError::Invalid(_) => (400, "invalid_request"),
            LedgerError::NotFound(_) => (404, "not_found"),
            LedgerError::Conflict(_) => (409, "conflict"),
            _ => (503, "ledger_unavailable"),
        };
        Self::new(status, code, error.to_string())
    }
}

/// An error with its causes: the database client's own messages say little more than "db error".
pub(super) fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    let parts: Vec<_> = chain.map(ToString::to_string).collect();
    parts.join(": ")
}
