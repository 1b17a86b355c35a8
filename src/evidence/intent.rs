//! Whether a person's message says yes, says no, or calls the task off.

use crate::text::{Class, Lexicon, Text, lexicon};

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
    let sentence = text
        .tokens
        .iter()
        .take_while(|token| token.sentence == 0)
        .count();
    let says_yes = |at: usize| {
        text.word(at).len() > 1
            && !text.tokens[at].in_question
            && yes()
                .at(&text, at)
                .or(lexicon!("casual_yes").at(&text, at))
                .is_some()
    };
    let denies = text
        .words(0..sentence)
        .any(|word| lexicon!("negations").has(word));
    // "Not ideal, but fine."
    let ends_in_yes = (2..sentence).any(|at| {
        let is_denied =
            (1..=3).any(|places| at > places && lexicon!("negations").has(text.back(at, places)));
        says_yes(at)
            && !is_denied
            && text
                .words(at + 1..text.len())
                .all(|word| courtesies().has(word))
    });
    if ends_in_yes && opens_with_no(&text) {
        Intent::Other
    } else if opens_with_no(&text) || denies && text.all_words().any(|word| word == "work") {
        Intent::Declines
    } else if consists_of(&text, yes())
        || (0..sentence.min(1)).any(says_yes)
        || !denies && (0..sentence.min(5)).any(says_yes)
    {
        Intent::Agrees
    } else if withdraws(&text) {
        Intent::Withdraws
    } else {
        Intent::Other
    }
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
    let is_hesitation = |at: &usize| {
        text.is(*at, Class::Sign) && text.word(*at) != "👎"
            || lexicon!("hesitations").has(text.word(*at))
    };
    let Some(start) = (0..text.len()).find(|at| !is_hesitation(at)) else {
        return false;
    };
    let harmless = lexicon!("like_no");
    no().at(text, start).is_some() && harmless.at(text, start).is_none()
}

fn withdraws(text: &Text) -> bool {
    let outright = lexicon!("withdrawals");
    let clause_ends = |end: usize| {
        text.trailing(&(end - 1..end))
            .all(|word| lexicon!("after_a_withdrawal").has(word))
    };
    let called_off = (0..text.len()).find_map(|at| {
        let (_, end) = outright.at(text, at)?;
        let names_the_task = matches!(text.word(end), "the" | "about")
            && text
                .trailing(&(at..end))
                .all(|word| lexicon!("the_task").has(word));
        (!matches!(text.back(at, 1), "dont" | "not") && (clause_ends(end) || names_the_task))
            .then_some(end)
    });
    let Some(end) = called_off else {
        return consists_of(text, lexicon!("bare_cancel"));
    };
    let instructs = lexicon!("new_instructions");
    let gives_a_value =
        (0..text.len()).any(|at| text.is(at, Class::Digits) || text.word(at) == "@");
    !gives_a_value && !instructs.within(text, end..text.len())
}
