//! The ledger's tests. Most run on both databases; `.ci/steps/postgres` runs the PostgreSQL half.

mod admin_api;
mod answers;
mod certificates;
mod escalations;
mod fixture;
mod lifecycle;
mod migration;
mod robustness;
mod spend;
mod stops;
mod tls;

/// Runs each named `async fn(TestDatabase)` on SQLite and on PostgreSQL.
macro_rules! on_both_databases {
    ($($name:ident),* $(,)?) => {
        mod on_sqlite {$(
            #[tokio::test]
            async fn $name() {
                super::$name(super::TestDatabase::sqlite()).await;
            }
        )*}
        mod on_postgres {$(
            #[tokio::test]
            #[ignore = "needs PostgreSQL: .ci/steps/postgres runs it"]
            async fn $name() {
                super::$name(super::TestDatabase::postgres().await).await;
            }
        )*}
    };
}
use on_both_databases;
