//! Stored questions and events.
