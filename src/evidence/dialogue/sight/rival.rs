//! Other values that a message puts in the place of the one sought.

use super::*;

impl Reading<'_> {
    /// The other values of its kind, in order.
    pub fn alternatives(&self) -> Vec<Span> {
        let (passage, text) = (self.passage, &self.passage.text);
        let mut spans = match (&self.sought.shape, self.sought.kind) {
            (Shape::Choice(choice), Kind::Category) if choice.is_listed() => {
                let rivals = passage
                    .concepts()
                    .iter()
                    .filter(|(_, group)| choice.is_rivalled_by(*group));
                rivals.map(|(span, _)| span.clone()).collect()
            }
            (_, kind) => self.field.candidates(kind, passage),
        };
        spans.extend(self.plain_replacement().filter(|_| spans.is_empty()));
        let is_known = |span: &Span, test: &dyn Fn(Family) -> bool| {
            passage
                .known()
                .iter()
                .any(|(named, entry)| named == span && test(entry.family))
        };
        let is_comparable = |span: &Span| match self.sought.kind {
            Kind::Identifier => code::have_one_shape(
                &text.compact(span.clone()),
                &self
                    .sought
                    .written
                    .replace(|sign: char| !sign.is_alphanumeric(), ""),
            ),
            Kind::Number => passage.quantities().any(|(said, number)| {
                said == span && (!number.implied || number.measure() == Some(Measure::Duration))
            }),
            Kind::Date => {
                passage
                    .dates()
                    .any(|(said, day)| said == span && !matches!(day, Day::Within(_)))
                    && !states_today(passage, span, self.role())
            }
            Kind::TimeZone => {
                !is_known(span, &|family| family != Family::Zone)
                    || among!(text.word(span.end), "time timezone")
                    || self.passage.replaces()
                    || self.topic() == Topic::This
            }
            Kind::Place if self.sought.written.starts_with(char::is_numeric) => {
                !is_known(span, &|_| true)
            }
            Kind::Place => match self
                .sought
                .known()
                .iter()
                .min_by_key(|own| own.family != Family::City)
            {
                Some(own) if own.family != Family::City => {
                    is_known(span, &|family| family == own.family)
                }
                _ => is_known(span, &|family| family == Family::City) || !is_known(span, &|_| true),
            },
            Kind::Name | Kind::Person | Kind::Category => !is_known(span, &|_| true),
            _ => true,
        };
        // A capital at the start of a sentence makes no name.
        let is_chance = |span: &Span| {
            let opens_sentence = span.start == 0
                || text.tokens[span.start - 1].sentence != text.tokens[span.start].sentence;
            opens_sentence
                && span.len() == 1
                && passage.names().contains(span)
                && matches!(self.sought.kind, Kind::Name | Kind::Person | Kind::Place)
                && !is_known(span, &|_| true)
                && text.len() > 2
        };
        spans.retain(|span| {
            !is_chance(span)
                && !self.occurrences.iter().any(|(own, _)| overlap(own, span))
                && is_comparable(span)
        });
        spans.truncate(MAX_SIGHTS);
        spans
    }

    /// "make it sushi instead", where no capital marks the new name and nothing else could be meant.
    fn plain_replacement(&self) -> Option<Span> {
        let (passage, text) = (self.passage, &self.passage.text);
        let is_named = matches!(
            self.sought.kind,
            Kind::Name | Kind::Person | Kind::Category | Kind::Place
        );
        if !is_named
            || text.len() > 10
            || !phrases!("instead, i meant").occur_in(text)
            || !passage.mentions().is_empty()
            || self
                .field
                .others()
                .any(|other| other.is_composed() || self.field.value_of(other).is_none())
        {
            return None;
        }
        let free = self.field.unexplained(passage);
        Some(*free.first()?..free.last()? + 1)
    }

    /// The alternatives that could be meant for this field, with how they are tied to it.
    fn contenders(&self) -> Vec<(Span, Tie)> {
        let spans = self.alternatives();
        let claimed = if spans.is_empty() {
            Vec::new()
        } else {
            self.field.claimed(self.passage)
        };
        let standing = spans
            .into_iter()
            .filter(|span| !self.rules_out(span) && !adds(&self.passage.text, span));
        let tied = standing.map(|span| (self.tie(&span), span));
        let is_free = |tie: Tie, span: &Span| {
            tie == Tie::Own && !matches!(self.sought.kind, Kind::Name | Kind::Category)
                || !claimed.iter().any(|other| overlap(other, span))
        };
        tied.filter(|(tie, span)| *tie >= Tie::Loose && is_free(*tie, span))
            .map(|(tie, span)| (span, tie))
            .collect()
    }

    /// "Tuesday, no wait, Thursday".
    pub fn is_corrected_after(&self, sight: &Sight) -> bool {
        let text = &self.passage.text;
        let says_no = |at: usize| {
            text.word(at) == "no" && !text.is_alphanumeric(at + 1) && !text.is_alphanumeric(at - 1)
        };
        let after = sight.span.end..text.len();
        if self.field.in_list || !replaces(text, after.clone()) && !after.clone().any(says_no) {
            return false;
        }
        self.contenders().iter().any(|(span, _)| {
            let between = sight.span.end..span.start;
            !between.is_empty()
                && (replaces(
                    text,
                    between.start.max(span.start.saturating_sub(8))..span.end + 1,
                ) || between.len() < 5 && between.clone().any(says_no))
        })
    }

    /// How surely a person's message puts another value in this field.
    pub fn rival(&self) -> Rival {
        let text = &self.passage.text;
        if let Shape::Flag(flag, _) = self.sought.shape
            && self.yes_or_no() == Some(!flag)
            && self.topic() == Topic::This
        {
            return Rival::Firm;
        }
        if self.shifts_it() {
            return Rival::Firm;
        }
        if self.field.in_list && !self.passage.replaces() {
            return Rival::None;
        }
        let contenders = self.contenders();
        let Some(tie) = contenders.iter().map(|(_, tie)| *tie).max() else {
            return Rival::None;
        };
        if self.adds_up(&contenders) {
            return Rival::None;
        }
        let is_mended = self.passage.replaces() || opens_with_no(text);
        let names_the_old = || self.alternatives().iter().any(|span| self.rules_out(span));
        let is_short = text.all_words().filter(|word| !is_everyday(word)).count()
            <= contenders[0].0.len()
            && text.len() <= contenders[0].0.len() + 5;
        let is_aside = contenders.iter().all(|(span, tie)| {
            is_aside(text, span) && (*tie != Tie::Asked || self.sought.kind == Kind::Person)
        });
        let is_code = matches!(
            self.sought.kind,
            Kind::Identifier | Kind::Email | Kind::Phone | Kind::Url
        );
        let counters = || contenders.len() == 1 && self.counters_with(&contenders[0].0);
        let firm_if = |firm: bool, otherwise| if firm { Rival::Firm } else { otherwise };
        match self.sought.kind {
            _ if is_aside
                && !(is_mended && (is_code || tie == Tie::Own || opens_with_no(text))) =>
            {
                Rival::None
            }
            _ if self.field.in_list => firm_if(!names_the_old(), Rival::None),
            _ if is_code => firm_if(
                (is_mended || counters()) && !names_the_old()
                    || self.topic() == Topic::This && !self.is_asked_for_more(),
                Rival::None,
            ),
            Kind::Name | Kind::Person => firm_if(
                is_mended || tie == Tie::Asked,
                if turns(text) {
                    Rival::Soft
                } else {
                    Rival::None
                },
            ),
            Kind::Number if tie == Tie::Loose => firm_if(
                is_mended || counters(),
                if turns(text) {
                    Rival::Soft
                } else {
                    Rival::None
                },
            ),
            _ => firm_if(
                is_mended || tie > Tie::Loose || turns(text) || is_short,
                Rival::Soft,
            ),
        }
    }

    /// "2 adults, 2 kids" is no other value than 4.
    fn adds_up(&self, parts: &[(Span, Tie)]) -> bool {
        let is_part = |span: &Span| parts.iter().any(|(part, _)| part == span);
        let said = self.passage.quantities().filter(|(span, _)| is_part(span));
        matches!(self.sought.shape, Shape::Number(whole, _)
            if parts.len() > 1 && said.map(|(_, part)| part.value).sum::<f64>() == whole)
    }

    /// It names other values, and only to rule them out.
    pub fn only_rules_out_others(&self) -> bool {
        let others = self.alternatives();
        self.occurrences.is_empty()
            && !others.is_empty()
            && others.iter().all(|span| self.rules_out(span))
    }

    /// Whether the assistant proposes another value for this field.
    pub fn proposes_another(&self) -> bool {
        let is_proposed = |(span, tie): &(Span, Tie)| {
            self.passage.text.tokens[span.start].in_question
                && (*tie == Tie::Own || self.sought.kind != Kind::Number)
        };
        matches!(self.sought.kind, Kind::Date | Kind::Time | Kind::Number)
            && !self.field.in_list
            && self.contenders().iter().any(is_proposed)
    }
}
