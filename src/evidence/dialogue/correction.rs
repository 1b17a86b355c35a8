//! Words that take a value back, or put another in its place.

use crate::contract::infer::among;
use crate::evidence::text::{Span, Text, phrases};

/// The value is named only to be ruled out: "not Tuesday", "instead of Tuesday", "Tuesday doesn't work".
pub fn is_ruled_out(text: &Text, span: &Span) -> bool {
    let start = before_fillers(text, span);
    let before = phrases!(
        "not, instead of, rather than, no longer, cant, cannot, dont, dont want, do not want,
         dont like, dont need, dont invite, dont book, dont send it, forget, scratch, replace, without, nicht, statt, anstatt,
         pas, au lieu de, en vez de, en lugar de, не, 不是, 不要"
    );
    let after = phrases!(
        "doesnt work, does not work, wont work, will not work, is no good, is not good, isnt good, is wrong, was wrong, is out,
         was a typo, was a mistake, no longer works, isnt possible, is not possible, isnt right, is impossible,
         is too late, is too early, is too soon, is not an option, isnt an option, geht nicht, ではなく, じゃなくて"
    );
    // "If you don't book it, …" asks for it.
    let is_condition = |at| {
        text.leading(at)
            .skip_while(|word| *word == "do")
            .take(2)
            .eq(["you", "if"])
    };
    let denied = before.before(text, start).is_some_and(|(_, at)| {
        let is_reminder = text.word(at) == "forget" && among!(text.back(at, 1), "dont not");
        !among!(text.back(at, 1), "why if or") && !is_condition(at) && !is_reminder
    });
    denied || after.at(text, span.end).is_some()
}

/// Where the small words that lead up to a value begin.
fn before_fillers(text: &Text, span: &Span) -> usize {
    let is_filler = |at: &usize| {
        among!(
            text.back(*at, 1),
            "the a an on at in to for from my order number # use do make be am le book want invite"
        )
    };
    (0..=span.start)
        .rev()
        .take(4)
        .find(|at| !is_filler(at))
        .unwrap_or(span.start)
}

/// It is the first half of "move it from Tuesday to Thursday".
pub fn is_moved_from(text: &Text, span: &Span) -> bool {
    let mut before = text.leading(span.start).filter(|word| *word != "the");
    before.next() == Some("from")
        && text.word(span.end) == "to"
        && before.take(8).any(|word| {
            among!(
                word,
                "change changed move moved switch reschedule rebook push shift update postpone"
            )
        })
}

/// It is how things stood: "raise it from 10 to 20", "it used to be 10", "the old one was 10".
pub fn is_former(text: &Text, span: &Span) -> bool {
    let leads = |test: fn(&str) -> bool| text.leading(span.start).take(8).any(test);
    let is_changed = text.back(span.start, 1) == "from"
        && text.trailing(span).take(2).any(|word| word == "to")
        && leads(|word| {
            among!(
                word,
                "raise increase bump lower reduce decrease drop cut adjust scale resize upgrade downgrade reroute redirect reassign rename"
            )
        });
    is_changed
        || phrases!("used to be").before(text, span.start).is_some()
        || text.back(span.start, 1) == "was" && leads(|word| among!(word, "old previous former"))
}

/// The speaker mends a slip, or replaces what was said.
pub fn replaces(text: &Text, span: Span) -> bool {
    phrases!(
        "instead, actually, i meant, i mean, correction, make it, make that, scratch that, second thought, second thoughts, typo,
         my mistake, my bad, oops, wrong, sorry, rather, no wait, wait no, changed my mind, change it, change that, change to,
         switch to, stattdessen, doch, lieber, ich meinte, plutôt, finalement, en fait, mejor, perdón, en realidad, invece, anzi,
         na verdade, лучше, 改成, 改为, 改到, 换成, 还是, やっぱり, 変更"
    )
    .within(text, span)
}

/// The speaker turns to something else, which may or may not replace what was said.
pub fn turns(text: &Text) -> bool {
    phrases!("what about, how about, else, other, another, different, change, changed, switch, update, move, but, prefer, try, better, let's do, go with, only")
        .occur_in(text)
}

/// The speaker adds to what was said.
pub fn adds(text: &Text, span: &Span) -> bool {
    text.leading(span.start)
        .chain(text.trailing(span))
        .any(|word| {
            among!(
                word,
                "also too add plus additionally compare both auch aussi también"
            )
        })
        || text.word(0) == "and" && span.start < 4
        || phrases!("as well, by the way, btw").occur_in(text)
}

/// It is told as news or as a reason, not as an instruction: "I ordered it on Monday".
pub fn is_aside(text: &Text, span: &Span) -> bool {
    let leads = |test: fn(&str) -> bool| text.leading(span.start).any(test);
    leads(|word| {
        among!(
            word,
            "was were placed ordered bought born birthday live lives because since"
        )
    }) || leads(|word| among!(word, "my his her"))
        && leads(|word| word == "is")
        && !leads(|word| among!(word, "new preference choice"))
}

/// The value is only an illustration.
pub fn is_example(text: &Text, span: &Span) -> bool {
    let leads = phrases!(
        "e.g, eg, for example, for instance, such as, example, looks like, look like, something like, format, z.b"
    );
    let clause = span.start.saturating_sub(6)..span.start;
    let sentence = text.tokens.get(span.start).map(|token| token.sentence);
    clause
        .filter(|at| Some(text.tokens[*at].sentence) == sentence)
        .any(|at| leads.at(text, at).is_some())
}
