//! The stored spend that budgets are checked against.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::fixture::*;
use crate::ledger::Ledger;
use crate::wire::Purpose;

super::on_both_databases!(
    a_keys_cost_adds_up_across_replicas_and_restarts,
    retention_keeps_the_spend_of_a_monthly_budget,
);

async fn cost(ledger: &Ledger, key: &str, days: i64) -> f64 {
    let since = Timestamp::now() - SignedDuration::from_hours(24 * days);
    ledger.store().await.cost_since(key, since).await.unwrap()
}

/// A turn that cost 0.25.
async fn spend_days_ago(ledger: &Ledger, days: u64) {
    let chat = Conversation {
        ago: days * 86_400,
        ..Conversation::new(None)
    };
    ledger.record(chat.deliver()).await;
}

async fn a_keys_cost_adds_up_across_replicas_and_restarts(db: TestDatabase) {
    for replica in [db.open().await, db.open().await] {
        spend_days_ago(&replica, 0).await;
        spend_days_ago(&replica, 3).await;
        replica.meter("shop", &[spend("small", Purpose::SecondLook)]);
        replica.meter("bank", &[spend("small", Purpose::Reply)]);
        replica.close().await;
    }
    let ledger = db.open().await;
    assert_eq!(cost(&ledger, "shop", 1).await, 1.0);
    assert_eq!(cost(&ledger, "shop", 4).await, 1.5);
    assert_eq!(cost(&ledger, "bank", 1).await, 0.5);
    assert_eq!(cost(&ledger, "unused", 1).await, 0.0);
}

async fn retention_keeps_the_spend_of_a_monthly_budget(mut db: TestDatabase) {
    let ledger = db.open().await;
    for days in [0, 20, 40] {
        spend_days_ago(&ledger, days).await;
    }
    ledger.close().await;

    db.settings.retention = Duration::from_secs(86_400);
    for (keeps_month, expected) in [(true, 0.5), (false, 0.25)] {
        db.settings.keeps_month = keeps_month;
        let ledger = db.open().await;
        eventually(async || cost(&ledger, "shop", 50).await <= expected).await;
        assert_eq!(cost(&ledger, "shop", 50).await, expected);
        ledger.close().await;
    }
}
