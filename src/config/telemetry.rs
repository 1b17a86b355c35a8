//! The `[telemetry]` section.
