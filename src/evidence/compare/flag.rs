//! Flags, which a message sets by naming the thing: "with insurance", "no insurance".

use super::{Add, Fit};
use crate::evidence::argument::Argument;
use crate::evidence::extract::Marks;
use crate::evidence::indexed::Indexed;
use crate::text::{is_everyday, lexicon};
use crate::wire::Role;

pub fn find(argument: &Argument, wanted: bool, message: Indexed, add: Add) {
    let cues = &argument.property.cues;
    let noun = cues.iter().rfind(|cue| !is_everyday(cue)).or(cues.last());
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
        let mut before = message.leading(&bytes).take_while(|word| *word != "mind");
        let is_denied = before.any(|word| lexicon!("negations").has(word));
        let is_asked = message
            .slice(&(bytes.end..message.text.len()))
            .split(['.', '!'])
            .next()
            .is_some_and(|rest| rest.contains('?'));
        if (is_denied == is_inverted) == wanted {
            let is_open = is_asked && message.marks_of(words.start).contains(Marks::QUESTION);
            add(bytes, if is_open { Fit::Likely } else { Fit::Same });
        }
    }
}
