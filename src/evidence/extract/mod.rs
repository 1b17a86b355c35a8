//! The first stage: one message becomes an [`Index`], whatever call is judged later.
//!
//! `structure` cuts a tool's result into leaves, and `prose` reads the words and the typed
//! mentions of each leaf or other message. A long message is read a page at a time, by its
//! `outline`, and `glance` says which pages need not be, from their `letters` and a `skim`. The other
//! files each read one kind of value.

mod date;
pub mod day;
mod excerpt;
pub mod gazetteer;
mod glance;
mod index;
mod letters;
mod numeral;
mod outline;
pub mod phone;
mod prose;
pub mod quantity;
mod russian;
mod skim;
mod structure;
pub mod time;
pub mod zone;

pub use glance::{Glance, Notes, Summary};
pub use index::{Class, Index, Key, Leaf, Marks, Mention, Typed};
use letters::Letters;
pub use letters::SHORT;
pub use outline::{Outline, PAGE};
pub use skim::{FEW_WORDS, Hints};

use crate::wire::Role;
use excerpt::Excerpt;

impl Index {
    /// Reads a short text as one page.
    pub fn new(role: Role, text: &str) -> Self {
        if role == Role::Tool {
            let outline = Outline::new(role, text, text.len(), &|| true);
            return outline.index(role, text, &outline.pages[0]);
        }
        let mut index = Self::of(0..text.len());
        prose::read(&Excerpt::whole(text), prose::Form::Speech, &mut index);
        index.seal()
    }

    /// Reads only a text's words, and no typed values.
    pub fn of_words(text: &str) -> Self {
        let mut index = Self::of(0..text.len());
        prose::read_words(&Excerpt::whole(text), &mut index);
        index
    }
}
