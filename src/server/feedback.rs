//! The feedback route, on which an application rates a reply by its id. The rating goes to the
//! ledger.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::ledger::{Ledger, LedgerError, Rating};
use crate::wire::ApiError;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Feedback {
    id: String,
    rating: Rating,
}

pub async fn feedback(ledger: &Ledger, key: &str, body: &[u8]) -> Result<Value, ApiError> {
    let shape = r#"{"id": the reply's clarigate.id, "rating": "up" or "down"}"#;
    let given: Feedback = super::body::json(body, shape)?;
    // The cause may name the database's host or file, which is the operator's to know.
    let down = || {
        ApiError::new(
            503,
            "ledger_unavailable",
            "the ledger is down; try again later",
        )
    };
    if !ledger.health().up {
        return Err(down());
    }
    match ledger
        .store()
        .await
        .rate(key, &given.id, given.rating)
        .await
    {
        Ok(()) => Ok(json!(given)),
        Err(error @ LedgerError::NotFound(_)) => Err(error.into()),
        Err(error) => {
            tracing::error!("a rating was not recorded: {error}");
            Err(down())
        }
    }
}
