//! Time zones that are written as an offset or as an IANA name.

use crate::text::{Class, Span, Text, lexicon};

/// "UTC+2" or "GMT-05:30", as minutes. `bare` allows "+02:00".
pub fn offset_at(text: &Text, at: usize, bare: bool) -> Option<(Span, i32)> {
    let named = matches!(text.word(at), "utc" | "gmt");
    let sign_at = at + usize::from(named);
    if !named && (!bare || at > 0) || !matches!(text.word(sign_at), "+" | "-") {
        return None;
    }
    let number: i32 = text
        .word(sign_at + 1)
        .parse()
        .ok()
        .filter(|number| *number <= 1400)?;
    let (minutes, end) = match text.word(sign_at + 3).parse::<u8>() {
        Ok(minutes) if text.joins(sign_at + 2, ":") => {
            (number * 60 + i32::from(minutes), sign_at + 4)
        }
        _ if text.word(sign_at + 1).len() > 2 => (number / 100 * 60 + number % 100, sign_at + 2),
        _ => (number * 60, sign_at + 2),
    };
    Some((
        at..end,
        if text.word(sign_at) == "-" {
            -minutes
        } else {
            minutes
        },
    ))
}

/// An IANA name, whether or not it exists.
pub fn name_at(text: &Text, at: usize) -> Option<Span> {
    if !text.joins(at + 1, "/") || !lexicon!("zone_areas").has(text.word(at)) {
        return None;
    }
    let last = (at + 2..)
        .step_by(2)
        .take(6)
        .take_while(|next| text.joins(next - 1, "/_-") && text.is(*next, Class::Word))
        .last()?;
    Some(at..last + 1)
}
