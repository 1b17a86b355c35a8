//! Another value put forward with no word of correction: "use ap@x.io", "lower it to 20".

use super::*;
use crate::contract::infer::Unit;
use crate::evidence::kinds::quantity::Quantity;

impl Reading<'_> {
    /// Whether the person offers this value against the one sought, and says little else.
    pub(super) fn counters_with(&self, other: &Span) -> bool {
        let text = &self.passage.text;
        let task = in_words(self.field.subject.task);
        let is_plain = |word: &str| {
            among!(
                word,
                "use try do go send set lower raise drop bump increase decrease reduce it to with just now ok please then"
            ) || task.split(' ').next() == Some(word)
        };
        let mut clause = text.leading(other.start).chain(text.trailing(other));
        if !self.field.is_alone_of_its_kind() || !clause.all(is_plain) {
            return false;
        }
        let before = (text.back(other.start, 2), text.back(other.start, 1));
        let redirects = before == ("it", "to") && self.sought.kind != Kind::Identifier;
        match self.question() {
            Some(prompt) => {
                (redirects || uptake(text) != Uptake::Takes) && self.is_read_back_in(prompt)
            }
            None => redirects || before.1 == "try" || before == ("go", "to"),
        }
    }

    /// "20 minutes earlier" and "push it back a day" name no value, and still outdate one.
    pub(super) fn shifts_it(&self) -> bool {
        let (text, kind) = (&self.passage.text, self.sought.kind);
        let is_shift = |(span, said): (&Span, Quantity)| {
            let seconds = said
                .size()
                .filter(|_| said.measure() == Some(Measure::Duration));
            let moves = text
                .leading(span.start)
                .any(|word| among!(word, "push move make do shift bring postpone delay"));
            moves
                && seconds.is_some_and(|seconds| (seconds >= Unit::DAY) == (kind == Kind::Date))
                && (among!(text.word(span.end), "earlier later sooner")
                    || among!(text.back(span.start, 1), "back forward"))
        };
        matches!(kind, Kind::Date | Kind::Time)
            && self.passage.quantities().any(is_shift)
            && !self.field.in_list
            && self.field.is_alone_of_its_kind()
    }

    /// "Any other orders?" asks for a value beside the first.
    pub(super) fn is_asked_for_more(&self) -> bool {
        self.question().is_some_and(|prompt| {
            phrases!("any other, any more, anything else, anyone else").occur_in(&prompt.text)
        })
    }

    /// The end of the assistant's message before this one, if it asks something.
    fn question(&self) -> Option<&Passage> {
        let conversation = self.field.conversation;
        let parts = conversation.parts(conversation.prompt_of(self.message)?);
        Some(parts.last()?.passage()).filter(|prompt| !prompt.text.request().is_empty())
    }

    fn is_read_back_in(&self, prompt: &Passage) -> bool {
        let question = prompt.text.request();
        let is_open = |word: &str| among!(word, "what which when where who how else other another");
        // "Buy 20 shares. Go ahead?"
        let is_asked_about = |(span, _): &(Span, Fit)| {
            prompt.text.tokens[span.start].in_question || question.len() <= 3
        };
        let mentions = self.sought.occurrences(prompt, self.field.conversation);
        !question.iter().any(|word| is_open(word)) && mentions.iter().any(is_asked_about)
    }
}
