//! Caps the distinct values of a label, and the length of a name, where clients or providers choose
//! them.

use std::collections::HashSet;
use std::sync::{PoisonError, RwLock};

/// Stands for every name that has no label value of its own.
pub const OTHER: &str = "other";

const LONGEST_NAME: usize = 128;

/// The values of one label. The first ones seen are kept, and later ones become [`OTHER`].
pub struct LabelValues {
    capacity: usize,
    kept: RwLock<HashSet<Box<str>>>,
}

impl LabelValues {
    pub fn new(capacity: usize) -> Self {
        let kept = RwLock::default();
        Self { capacity, kept }
    }

    /// Returns the name if it is kept or there is room to keep it, and otherwise [`OTHER`].
    pub fn get_or_add<'a>(&self, name: &'a str) -> &'a str {
        if self.get(name) == name {
            return name;
        }
        if name.len() > LONGEST_NAME || name.contains(char::is_control) {
            return OTHER;
        }
        let mut kept = self.kept.write().unwrap_or_else(PoisonError::into_inner);
        if kept.len() < self.capacity {
            kept.insert(name.into());
        }
        if kept.contains(name) { name } else { OTHER }
    }

    /// Returns the name if it is kept already, and otherwise [`OTHER`]. It never adds one.
    pub fn get<'a>(&self, name: &'a str) -> &'a str {
        let kept = self.kept.read().unwrap_or_else(PoisonError::into_inner);
        let is_known = name.is_empty() || (name.len() <= LONGEST_NAME && kept.contains(name));
        if is_known { name } else { OTHER }
    }
}

/// A name cut to the length that a log line or a span takes.
pub fn truncate(name: &str) -> &str {
    truncate_to(name, LONGEST_NAME)
}

pub fn truncate_to(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn late_names_become_other_and_early_ones_stay() {
        let names = LabelValues::new(2);
        let seen = ["a", "", "b", "c", "a"].map(|name| names.get_or_add(name));
        assert_eq!(seen, ["a", "", "b", OTHER, "a"]);
    }

    #[test]
    fn invalid_and_looked_up_names_are_not_kept() {
        let names = LabelValues::new(1);
        assert_eq!(names.get_or_add(&"x".repeat(129)), OTHER);
        assert_eq!(names.get_or_add("two\rlines"), OTHER);
        assert_eq!(names.get("typo"), OTHER);
        assert_eq!(names.get_or_add("real"), "real");
    }

    #[test]
    fn truncating_keeps_whole_characters() {
        assert_eq!(truncate(&"語".repeat(50)), "語".repeat(42));
    }
}
