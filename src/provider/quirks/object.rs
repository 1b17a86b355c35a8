//! A JSON object whose untouched members keep their bytes and their order.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::{RawValue, to_raw_value};

#[derive(Default, Serialize)]
pub struct Object<'a>(IndexMap<String, Cow<'a, RawValue>>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let members = IndexMap::<String, &RawValue>::deserialize(deserializer)?;
        let borrowed = |(name, value)| (name, Cow::Borrowed(value));
        Ok(Self(members.into_iter().map(borrowed).collect()))
    }
}

impl Object<'_> {
    /// A member, unless it is missing or has another shape.
    pub fn get<'s, T: Deserialize<'s>>(&'s self, name: &str) -> Option<T> {
        serde_json::from_str(self.0.get(name)?.get()).ok()
    }

    /// Null counts as missing.
    pub fn has(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| value.get() != "null")
    }

    pub fn set(&mut self, name: &str, value: &(impl Serialize + ?Sized)) {
        if let Ok(value) = to_raw_value(value) {
            self.set_raw(name, value);
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.0.shift_remove(name);
    }

    /// Changes a member that is an object.
    pub fn edit(&mut self, name: &str, change: impl FnOnce(&mut Object)) {
        let changed = self.get(name).and_then(|mut member: Object| {
            change(&mut member);
            to_raw_value(&member).ok()
        });
        if let Some(changed) = changed {
            self.set_raw(name, changed);
        }
    }

    /// Changes a member that is an array of objects.
    pub fn edit_list(&mut self, name: &str, change: impl FnOnce(&mut Vec<Object>)) {
        let changed = self.get(name).and_then(|mut list: Vec<Object>| {
            change(&mut list);
            to_raw_value(&list).ok()
        });
        if let Some(changed) = changed {
            self.set_raw(name, changed);
        }
    }

    fn set_raw(&mut self, name: &str, value: Box<RawValue>) {
        self.0.insert(name.to_owned(), Cow::Owned(value));
    }
}
