//! Codes as speech recognition writes them: digits in words, letters one by one, and a pause that
//! cuts a code over two turns.

use super::argument::Argument;
use crate::evidence::conversation::indexed::{Indexed, Location};
use crate::text::lexicon;

/// Where a code starts in what the person said, given their messages from first to last.
pub fn find(argument: &Argument, messages: &[Indexed]) -> Option<Location> {
    // A caller may leave out their country's code.
    let wanted = argument.spelling.as_str();
    let cuts = if argument.written.starts_with('+') {
        0..4
    } else {
        0..1
    };
    let mut wanted = cuts
        .filter_map(|cut| wanted.get(cut..))
        .filter(|rest| rest.len() >= 4);
    wanted.find_map(|wanted| {
        let mut newest_first = (0..messages.len()).rev();
        newest_first.find_map(|at| starting_in(&messages[at..], wanted))
    })
}

/// The last place in the first of these messages where the code starts.
fn starting_in(messages: &[Indexed], wanted: &str) -> Option<Location> {
    let (message, later) = messages.split_first()?;
    let starts_with_digit = wanted.starts_with(|first: char| first.is_ascii_digit());
    let may_start = |word: &str| {
        word.as_bytes().first() == wanted.as_bytes().first() && !lexicon!("spoken_signs").has(word)
            || starts_with_digit && lexicon!("spoken_digits").has(word)
            || lexicon!("spoken_repeats").has(word)
    };
    let mut starts = (0..message.word_count())
        .rev()
        .filter(|at| may_start(message.word(*at)));
    starts.find_map(|first| {
        let own = (first..message.word_count()).map(|at| (message, at));
        let later = later
            .iter()
            .flat_map(|next| (0..next.word_count()).map(move |at| (next, at)));
        let (last_message, last) = spells(own.chain(later), wanted)?;
        let end = if last_message == message.at {
            last + 1
        } else {
            message.word_count()
        };
        Some(message.locate(message.bytes_of(&(first..end))))
    })
}

/// The message and the word at which these words have spelt the code. It is none where they do so
/// as typed, since `code` judges that.
fn spells<'a>(
    words: impl Iterator<Item = (&'a Indexed<'a>, usize)>,
    mut rest: &str,
) -> Option<(usize, usize)> {
    let (mut times, mut is_spoken, mut previous) = (1, false, None);
    for (message, at) in words {
        let word = message.word(at);
        if lexicon!("spoken_signs").has(word) {
            continue;
        }
        // A sign or a pause stands between two words that are not neighbours.
        is_spoken |= previous.replace(at).is_some_and(|before| before + 1 != at);
        if let Some(row) = lexicon!("spoken_repeats").row(word).filter(|_| times == 1) {
            times = row + 2;
            continue;
        }
        let digit = lexicon!("spoken_digits")
            .row(word)
            .and_then(|digit| "0123456789".get(digit..=digit));
        let digit = digit.filter(|digit| rest.starts_with(digit));
        is_spoken |= digit.is_some();
        for _ in 0..std::mem::replace(&mut times, 1) {
            rest = rest.strip_prefix(digit.unwrap_or(word))?;
        }
        if rest.is_empty() {
            return is_spoken.then_some((message.at, at));
        }
    }
    None
}
