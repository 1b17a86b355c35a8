//! Metrics, logs and traces, the dashboard's queries, and several replicas.

mod logs;
mod metrics;
mod prometheus;
mod replicas;
mod traces;

use serde_json::{Value, json};

use crate::support::{Gateway, Provider, Setup, eventually, guessing};

const NO_DATE: &str = "Please move order A-7731.";
const WITH_DATE: &str = "Please move order A-7731 to 2027-01-05.";

fn rebooking() -> Value {
    json!({"order_id": "A-7731", "new_date": "2027-01-05"})
}

/// A model that rebooks the order whether or not a date was given.
async fn eager_model() -> Provider {
    Provider::start(guessing("rebook_order", &rebooking())).await
}

fn with_json_log(setup: Setup) -> Setup {
    setup.args(&["--log-format", "json"])
}

/// A request is counted as it ends, which can be just after its client has the last byte.
async fn counted(gateway: &Gateway, series: &str, expected: f64) {
    eventually(&format!("{series} to be {expected}"), async || {
        (gateway.metric(series).await == Some(expected)).then_some(())
    })
    .await;
}

fn from_step(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is set by this test's CI step"))
}
