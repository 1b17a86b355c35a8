//! The admin API over the ledger.
