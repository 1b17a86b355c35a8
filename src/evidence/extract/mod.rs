//! The first stage: one message becomes an [`Index`], whatever call is judged later.
//!
//! `structure` cuts a tool's result into leaves, and `prose` reads the words and the typed
//! mentions of each leaf or other message. The remaining files each read one kind of value.

mod date;
pub mod day;
mod excerpt;
pub mod gazetteer;
mod index;
mod numeral;
pub mod phone;
mod prose;
pub mod quantity;
mod russian;
mod structure;
pub mod time;
pub mod zone;

pub use index::{Class, Index, Key, Leaf, Marks, Mention, Typed};

use crate::wire::Role;
use excerpt::Excerpt;

impl Index {
    pub fn new(role: Role, text: &str) -> Self {
        // Offsets are kept in 32 bits.
        let text = Excerpt::whole(&text[..text.floor_char_boundary(u32::MAX as usize)]);
        let mut index = Self::default();
        match role {
            Role::Tool => structure::read(&text, &mut index),
            _ => prose::read(&text, prose::Form::Speech, &mut index),
        }
        index.seal()
    }
}
