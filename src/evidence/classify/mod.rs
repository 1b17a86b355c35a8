//! What one text is by itself: a value's form, a reply's intent, and a result's outcome.

pub mod form;
pub mod intent;
pub mod outcome;
