//! Bounds on the names that clients and providers choose.

use std::collections::HashSet;
use std::sync::{PoisonError, RwLock};

/// Stands for every name that has no label value of its own.
pub const OTHER: &str = "other";

const LONGEST_NAME: usize = 128;

/// The values of one label, first come, first kept.
pub struct Names {
    most: usize,
    kept: RwLock<HashSet<Box<str>>>,
}

impl Names {
    pub fn new(most: usize) -> Self {
        let kept = RwLock::default();
        Self { most, kept }
    }

    /// The label value for a name, which is kept if there is room.
    pub fn admit<'a>(&self, name: &'a str) -> &'a str {
        if self.known(name) == name {
            return name;
        }
        if name.len() > LONGEST_NAME || name.contains(char::is_control) {
            return OTHER;
        }
        let mut kept = self.kept.write().unwrap_or_else(PoisonError::into_inner);
        if kept.len() < self.most {
            kept.insert(name.into());
        }
        if kept.contains(name) { name } else { OTHER }
    }

    /// The label value for a name that has not earned a place yet.
    pub fn known<'a>(&self, name: &'a str) -> &'a str {
        let kept = self.kept.read().unwrap_or_else(PoisonError::into_inner);
        let is_known = name.is_empty() || (name.len() <= LONGEST_NAME && kept.contains(name));
        if is_known { name } else { OTHER }
    }
}

/// A name cut to the length that a log line or a span takes.
pub fn clip(name: &str) -> &str {
    clip_to(name, LONGEST_NAME)
}

pub fn clip_to(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn late_names_become_other_and_early_ones_stay() {
        let names = Names::new(2);
        let seen = ["a", "", "b", "c", "a"].map(|name| names.admit(name));
        assert_eq!(seen, ["a", "", "b", OTHER, "a"]);
    }

    #[test]
    fn unfit_and_unearned_names_take_no_place() {
        let names = Names::new(1);
        assert_eq!(names.admit(&"x".repeat(129)), OTHER);
        assert_eq!(names.admit("two\rlines"), OTHER);
        assert_eq!(names.known("typo"), OTHER);
        assert_eq!(names.admit("real"), "real");
    }

    #[test]
    fn clipping_keeps_whole_characters() {
        assert_eq!(clip(&"語".repeat(50)), "語".repeat(42));
    }
}
