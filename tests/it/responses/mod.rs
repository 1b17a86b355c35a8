//! Tests: responses.
