//! Yes and no, said of the thing that a flag is named for.

use crate::contract::infer::{Property, among, cue};
use crate::evidence::text::{Span, Text};

/// Each place where the text speaks of the flag, and what it says.
pub fn statements(text: &Text, flag: &Property) -> Vec<(Span, bool)> {
    let is_topic = |cue: &&String| {
        !among!(
            cue,
            "includ enabl allow need want requir flag use add send show has"
        )
    };
    let topics: Vec<_> = flag.cues.iter().filter(is_topic).collect();
    // In `shared_ride` the first word is what is chosen; the last is there either way.
    let telling = &topics[..topics
        .len()
        .min(if flag.name.contains("ed") { 1 } else { 3 })];
    let named = |word: &str| {
        telling.iter().any(|topic| {
            *topic == cue(word) || topic.len() >= 5 && word.starts_with(topic.as_str())
        })
    };
    let denied = |word: &str| {
        ["non", "un"]
            .iter()
            .any(|prefix| word.strip_prefix(prefix).is_some_and(named))
    };
    let is_negative_flag = flag.name.to_lowercase().starts_with("no_");
    let statement = |at: usize| {
        let word = text.word(at);
        if !named(word) && !denied(word) {
            return None;
        }
        let span = at..at + 1;
        let before: Vec<_> = text
            .leading(at)
            .take(6)
            .take_while(|word| *word != "and")
            .collect();
        let negated_before = !before.contains(&"mind")
            && before.iter().any(|word| {
                among!(
                    word,
                    "no not non dont without never skip disable exclude off wont neither nor remove"
                )
            });
        let negated_after = text
            .trailing(&span)
            .take(3)
            .take_while(|word| *word != "and")
            .any(|word| among!(word, "off false no not isnt disabled unnecessary free"));
        Some((
            span,
            (denied(word) || negated_before || negated_after) == is_negative_flag,
        ))
    };
    (0..text.len()).filter_map(statement).collect()
}
