//! Identifiers, email addresses and links, which must be copied exactly.

use crate::contract::infer::among;
use crate::evidence::text::{Class, Span, Text};

/// The signs that hold an identifier together.
const JOINERS: &str = "-_.@+";

/// No identifier has more tokens.
const MAX_TOKENS: usize = 96;

/// The end of the run of letters and digits that starts here, held together by `signs`.
fn run_end(text: &Text, at: usize, signs: &str) -> usize {
    let continues =
        |next: &usize| text.joins(*next, signs) || text.glued(*next) && text.is_alphanumeric(*next);
    (at + 1..)
        .take(MAX_TOKENS)
        .find(|next| !continues(next))
        .unwrap_or(at + MAX_TOKENS)
}

/// An address, complete or not: "bob@" is what somebody said.
pub fn email(text: &Text, at: usize) -> Option<Span> {
    let sign = run_end(text, at, "-_.+'");
    if !text.is_alphanumeric(at) || text.word(sign) != "@" || !text.glued(sign) {
        return None;
    }
    Some(
        at..if text.joins(sign, "@") {
            run_end(text, sign + 1, "-.")
        } else {
            sign + 1
        },
    )
}

pub fn url(text: &Text, at: usize) -> Option<Span> {
    let opens = matches!(text.word(at), "http" | "https") && text.word(at + 1) == ":"
        || text.word(at) == "www" && text.joins(at + 1, ".");
    if !opens {
        return None;
    }
    let inside = |next: &usize| {
        text.glued(*next)
            && !"\"'<>),".contains(text.word(*next))
            && !text.is(*next, Class::Unspaced)
    };
    let last = (at + 1..)
        .take(MAX_TOKENS)
        .take_while(inside)
        .filter(|next| text.is_alphanumeric(*next))
        .last()?;
    Some(at..last + 1)
}

/// A run with digits in it that is more than a number.
pub fn identifier(text: &Text, at: usize) -> Option<Span> {
    let span = at..run_end(text, at, "-_.");
    let has_digits = span.clone().any(|at| text.is(at, Class::Digits));
    (text.is_alphanumeric(at) && span.len() > 1 && has_digits && text.word(at) != "no")
        .then_some(span)
}

/// Where an identifier stands, with any case or spacing.
pub fn occurrences(text: &Text, wanted: &Text) -> Vec<Span> {
    let compact = wanted.compact(0..wanted.len());
    let mut spans = spelt(text, wanted, &compact);
    // A version is the same with or without its "v".
    let number = wanted.raw.strip_prefix(['v', 'V']).unwrap_or(&wanted.raw);
    if spans.is_empty() && number.starts_with(char::is_numeric) && number.contains('.') {
        let other = compact
            .strip_prefix('v')
            .map_or_else(|| format!("v{compact}"), str::to_owned);
        spans = spelt(text, &Text::new(number), &other);
    }
    spans
}

fn spelt(text: &Text, wanted: &Text, compact: &str) -> Vec<Span> {
    let skips = |sign: &str| matches!(sign, "-" | "_" | "#") || wanted.raw.contains(sign);
    let mut spans = text.spellings(compact, skips);
    let keeps_points = |span: &Span| {
        wanted.raw.matches('.').count() == text.slice(span).matches('.').count()
            || !wanted.raw.starts_with(char::is_numeric)
    };
    let numbered =
        |span: &Span| text.back(span.start, 1) == "." && among!(text.back(span.start, 2), "no nr");
    let in_a_number = |span: &Span| {
        [
            (
                span.start.wrapping_sub(1),
                span.start.wrapping_sub(2),
                span.start,
            ),
            (span.end, span.end + 1, span.end - 1),
        ]
        .iter()
        .any(|(sign, beyond, own)| {
            text.joins(*sign, ":")
                && text.is(*beyond, Class::Digits)
                && text.is(*own, Class::Digits)
                && text.word(*own).len() <= 2
        })
    };
    spans.retain(|span| {
        (text.stands_alone(span, JOINERS) || numbered(span))
            && keeps_points(span)
            && !in_a_number(span)
    });
    spans
}

/// Where an address stands sign for sign, written or spoken ("ann at x dot io").
pub fn addresses(text: &Text, wanted: &Text) -> Vec<Span> {
    let is_at = |start: &usize| {
        let same = |offset: usize| match (wanted.word(offset), text.word(start + offset)) {
            ("@", "at") | (".", "dot") => true,
            (one, other) => one == other,
        };
        (0..wanted.len()).all(same)
    };
    let spans = (0..text.len())
        .filter(is_at)
        .map(|start| start..start + wanted.len());
    let cut_short = |span: &Span| {
        text.glued(span.end) && (text.is_alphanumeric(span.end) || text.word(span.end) == "@")
    };
    spans
        .filter(|span| !span.is_empty() && text.stands_alone(span, JOINERS) && !cut_short(span))
        .collect()
}

/// Where a link stands, with or without its scheme.
pub fn links(text: &Text, wanted: &str) -> Vec<Span> {
    let bare = wanted.split_once("://").map_or(wanted, |(_, rest)| rest);
    let bare = bare.trim_start_matches("www.").trim_end_matches('/');
    let mut spans = [bare, &format!("www.{bare}")]
        .iter()
        .flat_map(|link| addresses(text, &Text::new(link)))
        .collect::<Vec<_>>();
    spans.retain(|span| !text.joins(span.end, "/?"));
    spans
}

/// One was probably meant for the other. Both are compact.
pub fn is_near_miss(said: &str, wanted: &str) -> bool {
    let (shorter, longer) = if said.len() < wanted.len() {
        (said, wanted)
    } else {
        (wanted, said)
    };
    if shorter.len() < 3 || longer.len() > 128 {
        return false;
    }
    longer.contains(shorter) && longer.len() - shorter.len() <= 4
        || strsim::damerau_levenshtein(said, wanted) <= 1 + usize::from(shorter.len() >= 12)
}

/// Two identifiers of one series, such as A-1182 and B-2040. Both are compact.
pub fn have_one_shape(one: &str, other: &str) -> bool {
    let has_letters = |code: &str| code.contains(char::is_alphabetic);
    has_letters(one) == has_letters(other) && one.len().abs_diff(other.len()) <= 2
}
