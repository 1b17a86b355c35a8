//! Codes as speech recognition writes them: digits in words, letters one by one, and a pause that
//! cuts a code over two turns.

use crate::evidence::argument::Argument;
use crate::evidence::indexed::{Indexed, Location};
use crate::text::lexicon;

/// Where a code starts in what the person said, given their messages from first to last.
pub fn find(argument: &Argument, messages: &[Indexed]) -> Option<Location> {
    let mut words = Vec::new();
    for message in messages {
        let said = (0..message.word_count()).map(|at| (*message, at));
        words.extend(said.filter(|(_, at)| !lexicon!("spoken_signs").has(message.word(*at))));
    }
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
        (0..words.len()).rev().find_map(|start| {
            let length = spells(&words[start..], wanted)?;
            let ((message, first), (last_message, last)) =
                (words[start], words[start + length - 1]);
            let end = if last_message.at == message.at {
                last + 1
            } else {
                message.word_count()
            };
            Some(message.locate(message.bytes_of(&(first..end))))
        })
    })
}

/// How many words spell the code. It is none where they do so as typed, since `code` judges that.
fn spells(words: &[(Indexed, usize)], mut rest: &str) -> Option<usize> {
    let (mut times, mut is_spoken) = (1, false);
    for (count, (message, at)) in words.iter().enumerate() {
        let word = message.word(*at);
        if let Some(row) = lexicon!("spoken_repeats").row(word) {
            times = row + 2;
            continue;
        }
        let digit = lexicon!("spoken_digits")
            .row(word)
            .map(|digit| digit.to_string());
        let digit = digit.filter(|digit| rest.starts_with(digit));
        let follows_a_sign = count > 0 && words[count - 1].1 + 1 != *at;
        is_spoken |= digit.is_some() || follows_a_sign;
        rest = rest.strip_prefix(&digit.as_deref().unwrap_or(word).repeat(times))?;
        times = 1;
        if rest.is_empty() {
            return is_spoken.then_some(count + 1);
        }
    }
    None
}
