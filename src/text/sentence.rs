//! Finds the sentences, clauses and questions among a text's tokens.

use super::{Class, Token, lexicon};

pub fn mark_sentences(tokens: &mut [Token], words: &str) {
    let (mut sentence, mut clause, mut opened) = (0, 0, 0);
    for at in 0..tokens.len() {
        let runs_on = tokens
            .get(at + 1)
            .is_some_and(|next| next.glued && matches!(next.class, Class::Word | Class::Digits));
        let abbreviated = || {
            let previous = at
                .checked_sub(1)
                .map_or("", |at| &words[tokens[at].folded.clone()]);
            lexicon!("abbreviations").has(previous)
        };
        let word = &words[tokens[at].folded.clone()];
        let (ends_sentence, ends_clause) = match word {
            "." => (!runs_on && !abbreviated(), false),
            "?" | "!" | "。" | "\n" => (true, false),
            "," | ";" | "—" => (
                false,
                !runs_on || at > 0 && tokens[at - 1].class != Class::Digits,
            ),
            "but" => (false, true),
            _ => (false, false),
        };
        tokens[at].sentence = sentence;
        tokens[at].clause = clause;
        if word == "?" {
            tokens[opened..=at]
                .iter_mut()
                .for_each(|token| token.in_question = true);
        }
        if ends_sentence {
            sentence += 1;
            opened = at + 1;
        }
        clause += usize::from(ends_sentence || ends_clause);
    }
}
