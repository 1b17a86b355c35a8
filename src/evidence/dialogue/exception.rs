//! Values that are named to be left out: "all except B-7", "do not cancel B-7", "avoid Monday".

use crate::contract::infer::{Kind, among, in_words, stem};
use crate::evidence::field::Field;
use crate::evidence::passage::Passage;
use crate::evidence::text::{Class, Span, Text, phrases};

/// How far back a list of exceptions is followed, in items.
const LONGEST_LIST: usize = 12;

/// Whether the speaker leaves it out of the task. A field that is meant for exceptions takes it.
pub fn is_left_out(field: &Field, kind: Kind, passage: &Passage, span: &Span) -> bool {
    let text = &passage.text;
    if !may_leave_out(text, span.start.saturating_sub(64)..span.start) {
        return false;
    }
    let names = in_words(&format!("{} {}", field.subject.task, field.property.name));
    let sentence = Sentence {
        text,
        kind,
        names: names.split(' ').collect(),
    };
    let start = sentence.list_start(span, || field.candidates(kind, passage));
    !sentence.takes_exceptions()
        && (sentence.excepts(start, span)
            || sentence.forbids(start)
            || sentence.avoids(start)
            || sentence.keeps(start, field.property.purpose.undoes))
}

/// A quick test for the words that `is_left_out` needs.
pub fn may_leave_out(text: &Text, mut span: Span) -> bool {
    span.any(|at| {
        among!(
            text.word(at),
            "except other apart aside excluding but not dont never avoid keep außer sauf excepto tranne кроме"
        )
    })
}

struct Sentence<'s> {
    text: &'s Text,
    kind: Kind,
    /// The words of the task's name, its verb first, and of the field's.
    names: Vec<&'s str>,
}

impl Sentence<'_> {
    fn takes_exceptions(&self) -> bool {
        self.names.iter().any(|word| {
            among!(
                stem(word),
                "except exception exclud exclusion skip skipp ignor omit avoid keep not without allow"
            )
        })
    }

    fn is_verb(&self, word: &str) -> bool {
        self.names.first() == Some(&word)
    }

    fn is_noun(&self, word: &str) -> bool {
        let mut nouns = self.names.iter().skip(1);
        word.len() > 2 && nouns.any(|noun| stem(noun).starts_with(stem(word)))
    }

    fn is_temporal(&self) -> bool {
        matches!(self.kind, Kind::Date | Kind::Time | Kind::DateTime)
    }

    /// Where "for the invoice number" begins before a value.
    fn label_start(&self, value: usize) -> usize {
        let is_label = |at: &usize| {
            let word = self.text.back(*at, 1);
            among!(word, "the a an on at in to for my our order number # dr")
                || self.is_noun(word) && !self.is_verb(word)
        };
        let mut starts = (0..=value).rev().take(5);
        starts.find(|at| !is_label(at)).unwrap_or(value)
    }

    /// Where the list that holds this value begins, or else the value itself.
    fn list_start(&self, span: &Span, values: impl FnOnce() -> Vec<Span>) -> usize {
        let text = self.text;
        let is_joiner = |word| among!(word, "and or nor ,");
        let mut start = self.label_start(span.start);
        // "Don't cancel B-6, B-7 is the one" is no list.
        let goes_on = is_joiner(text.word(span.end));
        let is_last = text.back(start, 1) != "," && !text.is(span.end, Class::Word);
        if !is_joiner(text.back(start, 1)) || !goes_on && !is_last {
            return start;
        }
        let values = values();
        for _ in 0..LONGEST_LIST {
            let joiners = (1..=2).take_while(|places| is_joiner(text.back(start, *places)));
            let end = joiners.last().map(|places| start - places);
            match values.iter().find(|value| Some(value.end) == end) {
                Some(earlier) => start = self.label_start(earlier.start),
                None => break,
            }
        }
        start
    }

    fn excepts(&self, start: usize, span: &Span) -> bool {
        let text = self.text;
        let cues = phrases!(
            "except, other than, apart from, aside from, excluding|but|außer, sauf, excepto, tranne, кроме"
        );
        let Some((row, cue)) = cues.before(text, start) else {
            return false;
        };
        let whole = self.whole_before(cue, span);
        let holds = |test: fn(&str) -> bool| whole.iter().any(|word| test(word));
        // "Nothing except B-7" means B-7 alone.
        let means_only = holds(|word| {
            among!(
                word,
                "no not none nothing nobody never dont cant cannot wont isnt arent didnt havent
                 nicht nichts kein keine keinen rien aucun nada ningún niente nessun ничего не нет"
            )
        });
        // "I saw them all, but B-7 is the one."
        let is_conjunction = row == 1
            && (text.back(cue, 1) == ","
                || !holds(is_quantifier)
                || text.is_alphanumeric(span.end) && !among!(text.word(span.end), "and or please"));
        !means_only && !is_conjunction && (row == 2 || self.is_wanted(&whole))
    }

    /// The words of what an exception is made from, which may also follow it.
    fn whole_before(&self, cue: usize, span: &Span) -> Vec<&str> {
        let text = self.text;
        let end = cue - usize::from(text.back(cue, 1) == ",");
        let mut words: Vec<_> = text.leading(end).collect();
        words.reverse();
        if words.is_empty() && text.word(span.end) == "," {
            words.push(text.word(span.end + 1));
            words.extend(text.trailing(&(span.end + 1..span.end + 2)));
        }
        words
    }

    /// "Cancel all" and "any day" want the whole. "All are healthy" and "keep all" point at the exception.
    fn is_wanted(&self, whole: &[&str]) -> bool {
        let holds = |test: &dyn Fn(&str) -> bool| whole.iter().any(|word| test(word));
        if self.is_temporal() {
            return !holds(&|word| {
                among!(
                    word,
                    "busy away booked full closed out work working taken unavailable"
                )
            });
        }
        let mut words = whole.iter().filter(|word| {
            !among!(
                word,
                "please just now then yes can could would you i we d to"
            )
        });
        let is_order = words.next().is_some_and(|verb| {
            !among!(
                verb,
                "keep leave spare skip ignore have got ve did paid sent"
            ) && !verb.ends_with("ed")
        }) && words.next().is_some_and(|word| is_quantifier(word))
            && !holds(&|word| among!(word, "is are was were"));
        let is_bare = !holds(&|word| {
            !is_quantifier(word)
                && !self.is_noun(word)
                && !among!(
                    word,
                    "the of my our them these those others rest yes please"
                )
        });
        is_order
            || is_bare
            || whole.iter().enumerate().any(|(at, word)| {
                // "Everyone got an invite" orders no invitation.
                self.is_verb(word) && !(at > 0 && among!(whole[at - 1], "a an the their my"))
            })
            || holds(&|word| among!(word, "any anything anyone anywhere whichever wherever"))
    }

    fn forbids(&self, start: usize) -> bool {
        let (text, verb) = (self.text, self.text.back(start, 1));
        (self.is_verb(verb) || among!(verb, "use touch"))
            && phrases!("dont, do not, never")
                .before(text, start - 1)
                .is_some_and(|(_, at)| self.opens_clause(at))
    }

    /// "Cancel B-6 and keep B-7", "stop them all but leave db-1".
    fn keeps(&self, start: usize, task_undoes: bool) -> bool {
        let (text, verb) = (self.text, self.text.back(start, 1));
        let is_of_all =
            || text.back(start, 2) == "but" && text.leading(start - 2).any(is_quantifier);
        self.kind == Kind::Identifier
            && among!(verb, "keep leave")
            && (is_of_all() || verb == "keep" && task_undoes && self.opens_clause(start - 1))
    }

    /// "Should I avoid Porto?" is about Porto.
    fn avoids(&self, start: usize) -> bool {
        self.text.back(start, 1) == "avoid"
            && (self.is_temporal()
                || matches!(self.kind, Kind::Place | Kind::Identifier)
                    && self.opens_clause(start - 1))
    }

    fn opens_clause(&self, at: usize) -> bool {
        let leading = self.text.leading(at);
        leading
            .take_while(|word| !among!(word, "and but"))
            .all(|word| among!(word, "please so just no"))
    }
}

fn is_quantifier(word: &str) -> bool {
    among!(
        word,
        "all every everything everyone everybody everywhere each any anything anyone anywhere anytime whenever"
    )
}
