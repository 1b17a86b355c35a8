//! Passes over one JSON value, and checks its grammar and its depth on the way.
//!
//! It says only where a sound value ends. Where it finds none, serde reads the text and names the fault.

use serde::de::IgnoredAny;

use super::scan::MAX_DEPTH;
use super::take_value;

/// Takes the raw value that a text starts with. It must leave one level for the object around it.
pub fn take_raw<'a>(text: &mut &'a str) -> Option<&'a str> {
    let raw;
    (raw, *text) = text.split_at_checked(end_of_value(text)?)?;
    Some(raw)
}

fn end_of_value(text: &str) -> Option<usize> {
    // For each open bracket, `objects` has a bit that is set if it is an object's.
    let (bytes, mut at, mut depth, mut objects) = (text.as_bytes(), 0, 0, 0_u128);
    loop {
        if objects & 1 == 1 {
            at = end_of_string(bytes, after(bytes, at, b'"')?)?;
            at = after(bytes, at, b':')?;
        }
        at = after_space(bytes, at);
        at = match *bytes.get(at)? {
            b'"' => end_of_string(bytes, at + 1)?,
            b'{' | b'[' if depth + 1 == MAX_DEPTH => return None,
            opening @ (b'{' | b'[') => match after(bytes, at + 1, closing(opening == b'{')) {
                Some(end) => end,
                None => {
                    objects = objects << 1 | u128::from(opening == b'{');
                    (at, depth) = (at + 1, depth + 1);
                    continue;
                }
            },
            _ => at + take_value::<IgnoredAny>(&mut text.get(at..)?)?.1.len(),
        };
        loop {
            if depth == 0 {
                return Some(at);
            }
            if let Some(next) = after(bytes, at, b',') {
                at = next;
                break;
            }
            at = after(bytes, at, closing(objects & 1 == 1))?;
            (depth, objects) = (depth - 1, objects >> 1);
        }
    }
}

fn closing(is_object: bool) -> u8 {
    if is_object { b'}' } else { b']' }
}

fn after_space(bytes: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\n' | b'\r' | b'\t') = bytes.get(at) {
        at += 1;
    }
    at
}

/// The place after a sign, if that is the next thing but white space.
fn after(bytes: &[u8], at: usize, sign: u8) -> Option<usize> {
    let at = after_space(bytes, at);
    (bytes.get(at) == Some(&sign)).then_some(at + 1)
}

/// The place after the closing quote of a string whose inside starts here.
fn end_of_string(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += plain_run(bytes.get(at..)?);
        at += match &bytes[at..] {
            [b'"', ..] => return Some(at + 1),
            [
                b'\\',
                b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't',
                ..,
            ] => 2,
            [b'\\', b'u', code @ ..] if code.get(..4)?.iter().all(u8::is_ascii_hexdigit) => 6,
            _ => return None,
        };
    }
}

/// How many bytes come before a quote, a backslash or a control character. It tests eight at a time.
fn plain_run(bytes: &[u8]) -> usize {
    const EACH: u64 = u64::MAX / 255;
    // The lowest byte below the limit gets its top bit set, and none before it does.
    let below = |word: u64, limit: u64| word.wrapping_sub(EACH * limit) & !word & (EACH << 7);
    let equal = |word: u64, sign: u8| below(word ^ (EACH * u64::from(sign)), 1);
    let (blocks, rest) = bytes.as_chunks();
    for (at, word) in blocks.iter().copied().map(u64::from_le_bytes).enumerate() {
        let found = below(word, 0x20) | equal(word, b'"') | equal(word, b'\\');
        if found != 0 {
            return 8 * at + found.trailing_zeros() as usize / 8;
        }
    }
    let is_plain = |byte: &&u8| !matches!(byte, ..0x20 | b'"' | b'\\');
    8 * blocks.len() + rest.iter().take_while(is_plain).count()
}
