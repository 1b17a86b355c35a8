//! Tests: dialogue.
