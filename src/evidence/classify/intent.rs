//! Whether a person's message says yes, says no, or calls the task off.

use crate::text::{Class, Lexicon, Text, fold, is_filler, lexicon};

/// No plain yes or no is longer than this, in bytes.
const LONGEST: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// A plain yes, with no change or condition.
    Agrees,
    Declines,
    /// Calls the task off and gives no new instruction for it.
    Withdraws,
    Other,
}

pub fn intent(text: &str) -> Intent {
    let is_short = text.len() <= LONGEST;
    let text = Text::new(&text[..text.floor_char_boundary(LONGEST)]);
    if withdraws(&text) {
        Intent::Withdraws
    } else if is_short && consists_of(&text, yes()) && !only_resembles_yes(&text) {
        Intent::Agrees
    } else if opens_with_no(&text) {
        Intent::Declines
    } else {
        Intent::Other
    }
}

/// How a message opens, whatever follows: "Yes, and add a bag" agrees.
pub fn opening_intent(text: &str) -> Intent {
    let text = Text::new(&text[..text.floor_char_boundary(LONGEST / 2)]);
    let opening = (0..text.len().min(6)).take_while(|at| text.tokens[*at].sentence == 0);
    let mut undenied = opening.take_while(|at| !lexicon!("negations").has(text.word(*at)));
    let says_yes = |at: usize| {
        text.word(at).len() > 1 && !text.tokens[at].in_question && yes().at(&text, at).is_some()
    };
    if opens_with_no(&text) {
        Intent::Declines
    } else if withdraws(&text) {
        Intent::Withdraws
    } else if undenied.any(says_yes) || consists_of(&text, yes()) {
        Intent::Agrees
    } else {
        Intent::Other
    }
}

/// Whether a text opens with a no.
pub fn declines(text: &str) -> bool {
    may_decline(text) && opening_intent(text) == Intent::Declines
}

/// A quick test for `declines`, which the first word of most texts fails.
fn may_decline(text: &str) -> bool {
    let is_gap = |sign: char| sign.is_ascii() && !sign.is_ascii_alphabetic() && sign != '\'';
    let words = text[..text.floor_char_boundary(LONGEST)].split(is_gap);
    for word in words.filter(|word| !word.is_empty()) {
        let (is_plain, word) = (word.is_ascii() && !word.contains('\''), fold(word));
        if !is_plain || no().may_start_with(&word) {
            return true;
        }
        if !courtesies().has(&word) {
            break;
        }
    }
    false
}

/// The words of a yes, put together as a question, a request to mend or a narrowing.
fn only_resembles_yes(text: &Text) -> bool {
    matches!(text.word(0), "is" | "ist") || lexicon!("like_yes").occurs_in(text)
}

fn yes() -> &'static Lexicon {
    lexicon!("yes")
}

fn no() -> &'static Lexicon {
    lexicon!("no")
}

/// The message holds one of these phrases, and nothing else but courtesies.
fn consists_of(text: &Text, phrases: &Lexicon) -> bool {
    let (mut at, mut met) = (0, false);
    while at < text.len() {
        if let Some((_, end)) = phrases.at(text, at) {
            (at, met) = (end, true);
        } else if let Some((_, end)) = courtesies().at(text, at) {
            at = end;
        } else if text.is(at, Class::Sign) && ".,!'-。\n;¡🙏🙂😊\u{fe0f}".contains(text.word(at))
        {
            at += 1;
        } else {
            return false;
        }
    }
    met
}

fn courtesies() -> &'static Lexicon {
    lexicon!("courtesies")
}

fn opens_with_no(text: &Text) -> bool {
    let is_courtesy = |at: &usize| {
        no().at(text, *at).is_none()
            && (text.is(*at, Class::Sign) || courtesies().has(text.word(*at)))
    };
    let Some(start) = (0..text.len()).find(|at| !is_courtesy(at)) else {
        return false;
    };
    let harmless = lexicon!("like_no");
    no().at(text, start).is_some() && harmless.at(text, start).is_none()
}

/// A withdrawal that ends its clause, with no value or new instruction beside it.
fn withdraws(text: &Text) -> bool {
    let is_empty = |word| courtesies().has(word) || is_filler(word);
    let called_off = (0..text.len()).find_map(|at| {
        let (_, end) = lexicon!("withdrawals").at(text, at)?;
        let rest = Vec::from_iter(text.trailing(&(at..end)));
        // "Never mind the meeting" names the task, and "never mind the date" may not.
        let names_the_task = matches!(rest[..], ["the", noun] if !lexicon!("kinds").has(noun));
        let is_denied = lexicon!("negations").has(text.back(at, 1));
        (!is_denied && (names_the_task || rest.into_iter().all(is_empty))).then_some(end)
    });
    let Some(end) = called_off else {
        return consists_of(text, lexicon!("bare_cancel"));
    };
    let gives_a_value =
        (0..text.len()).any(|at| text.is(at, Class::Digits) || text.word(at) == "@");
    !gives_a_value && !lexicon!("new_instructions").within(text, end..text.len())
}
