//! The `[ledger]` and `[escalation]` sections.
