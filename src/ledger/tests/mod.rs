//! One suite over both databases.

mod faults;
mod fixture;
mod life;
mod queue;
mod reading;
mod tls;

/// Runs each named `async fn(Place)` on SQLite and on PostgreSQL.
macro_rules! on_both_databases {
    ($($name:ident),* $(,)?) => {
        mod on_sqlite {$(
            #[tokio::test]
            async fn $name() {
                super::$name(super::Place::sqlite()).await;
            }
        )*}
        mod on_postgres {$(
            #[tokio::test]
            #[ignore = "needs PostgreSQL: .ci/steps/postgres runs it"]
            async fn $name() {
                super::$name(super::Place::postgres().await).await;
            }
        )*}
    };
}
use on_both_databases;
