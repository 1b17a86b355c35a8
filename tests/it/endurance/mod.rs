//! Tests: endurance.
