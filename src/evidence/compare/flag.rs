//! Flags, which a message sets by naming the thing: "with insurance", "no insurance".

use super::argument::Argument;
use super::{Add, Fit};
use crate::evidence::conversation::indexed::Indexed;
use crate::evidence::extract::Marks;
use crate::text::{is_filler, lexicon};
use crate::wire::Role;

pub fn find(argument: &Argument, wanted: bool, message: &Indexed, add: Add) {
    let cues = &argument.property.cues;
    let noun = cues.iter().rfind(|cue| !is_filler(cue)).or(cues.last());
    let Some(noun) = noun.filter(|_| message.role == Role::User) else {
        return;
    };
    // `no_reply: true` says what "no reply" says.
    let is_inverted = argument
        .property
        .name
        .split('_')
        .any(|word| lexicon!("negations").has(word));
    for (words, _) in message
        .starting_with(noun)
        .filter(|(words, _)| words.len() == 1)
    {
        let bytes = message.bytes_of(&words);
        // "I don't mind" denies nothing.
        let mut before = message
            .leading(&bytes)
            .take(5)
            .take_while(|word| *word != "mind");
        let is_denied = before.any(|word| lexicon!("negations").has(word));
        if (is_denied == is_inverted) == wanted {
            let is_open = message.marks_of(words.start).contains(Marks::QUESTION)
                && message.text.trim_end().ends_with('?');
            add(bytes, if is_open { Fit::Loose } else { Fit::Same });
        }
    }
}
