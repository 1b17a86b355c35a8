//! Works out what a request will hold beside its body, before it does.

use memchr::memmem;

use crate::wire::{Message, Role};

/// Smaller requests are left to `concurrent_requests`, apart from their copies.
const COUNTED: usize = 64 << 10;
/// What one object of a request takes once it is parsed, however short it is.
const OBJECT_BYTES: usize = 512;
/// The pages that a judgement has in hand at one time.
const PAGES_IN_HAND: usize = 2 << 20;

/// A body may be rewritten for its provider, and a translation takes three more copies. `recalled`
/// is the size of the stored responses that it refers to.
pub fn for_sending(body: &[u8], recalled: usize, may_be_translated: bool) -> usize {
    let size = body.len() + recalled;
    match may_be_translated {
        true => recalled + 4 * size + for_objects(body),
        false => recalled + size,
    }
}

/// The history is one copy, and another is made on the way to the amended body.
pub fn for_history(body: &[u8], size: usize) -> usize {
    2 * size + for_objects(body)
}

fn for_objects(body: &[u8]) -> usize {
    let counted = Some(body).filter(|body| body.len() > COUNTED);
    OBJECT_BYTES * counted.map_or(0, |body| memmem::find_iter(body, b"{\"").count())
}

/// A long message has an outline, which for a result is up to three times its size.
pub fn for_judging(history: &[Message]) -> usize {
    let long = history.iter().filter(|it| it.text.len() > COUNTED);
    let outlines: usize = long
        .map(|it| it.text.len() * if it.role == Role::Tool { 3 } else { 1 })
        .sum();
    outlines + outlines.min(PAGES_IN_HAND)
}
