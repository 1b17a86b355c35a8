//! What is said: the gate's own sentences, its prompt, and the guard on a model's question.

pub mod guard;
pub mod prompt;
pub mod wording;
