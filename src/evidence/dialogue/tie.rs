//! Whether some words were said of this field or of another.

use std::borrow::Cow;

use super::correction::replaces;
use crate::contract::infer::{
    End, Kind, Measure, Naming, Property, Unit, among, cue, is_function_word, measure_named,
    measures_asked,
};
use crate::evidence::field::Field;
use crate::evidence::kinds::quantity::Quantity;
use crate::evidence::passage::Passage;
use crate::evidence::text::{Class, Span, Text, Tongue, is_everyday, overlap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    /// Said of something else.
    Foreign,
    /// Said of the other end of the journey or period.
    Opposite,
    /// Probably said of something else.
    Doubtful,
    /// Nothing says what it is for.
    Loose,
    /// It answers a question about this field.
    Asked,
    /// The words around it name this field.
    Own,
}

/// What the assistant had just asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Open,
    This,
    /// Another field that the same words could fill.
    Other,
}

pub fn topic(field: &Field, message: usize) -> Topic {
    let conversation = field.conversation;
    let Some(prompt) = conversation.prompt_of(message) else {
        return Topic::Open;
    };
    let subject = field.subject;
    let mut known = subject
        .asked
        .iter()
        .rev()
        .take(64)
        .filter(|asked| asked.message == prompt)
        .peekable();
    if known.peek().is_some() && subject.property.leaf().kind != Kind::Object {
        let fields: Vec<_> = known.map(|asked| &asked.field).collect();
        return match () {
            _ if fields.contains(&&subject.property.name) => Topic::This,
            _ if contestants(field).any(|peer| fields.contains(&&peer.name)) => Topic::Other,
            _ => Topic::Open,
        };
    }
    // A client's own `clarify` tool carries the question in its arguments.
    let words = match conversation.parts(prompt).last() {
        Some(part) => part.passage().text.request(),
        None => crate::contract::infer::split(
            &conversation.arguments(prompt)
                [..conversation.arguments(prompt).floor_char_boundary(400)],
        ),
    };
    topic_of(field, &words)
}

/// The other fields that an answer could have been meant for.
fn contestants<'f>(field: &'f Field) -> impl Iterator<Item = &'f Property> {
    field.peers().chain(
        field
            .others()
            .filter(|other| !other.is_composed() && repeats(field, other)),
    )
}

fn topic_of(field: &Field, words: &[Cow<str>]) -> Topic {
    let own = field.property.named_by(words);
    let peer = contestants(field)
        .map(|peer| peer.named_by(words))
        .max()
        .unwrap_or(Naming::No);
    let measure = field.property.unit.measure;
    let is_measured = field.property.kind == Kind::Number
        && !matches!(measure, Measure::Unknown | Measure::Count);
    let asks_another_number = || {
        measures_asked(words).next().is_some()
            || words.iter().any(|word| among!(word, "id age zip floor"))
    };
    match own {
        _ if peer > own => Topic::Other,
        Naming::No if is_measured && asks_another_number() => Topic::Other,
        Naming::No => Topic::Open,
        _ => Topic::This,
    }
}

pub fn tie(
    field: &Field,
    kind: Kind,
    passage: &Passage,
    span: &Span,
    topic: impl FnOnce() -> Topic,
) -> Tie {
    let text = &passage.text;
    let quantity = passage
        .quantities()
        .find(|(said, _)| *said == span)
        .map(|(_, quantity)| quantity)
        .filter(|_| kind == Kind::Number);
    let by_words = quantity
        .and_then(|quantity| by_unit(field, text, span, quantity))
        .or_else(|| by_end(field, kind, passage, span))
        .or_else(|| by_label(field, kind, text, span));
    if let Some(settled @ (Tie::Own | Tie::Foreign | Tie::Opposite)) = by_words {
        return settled;
    }
    let is_short = || {
        text.all_words().filter(|word| !is_everyday(word)).count()
            <= text.words(span.clone()).count()
            && text.len() <= span.len() + 6
    };
    match (by_words, topic()) {
        (Some(Tie::Doubtful), Topic::This) => Tie::Asked,
        // "3 people" in answer to "How many children?"
        (Some(Tie::Loose) | None, Topic::This) => Tie::Asked,
        (Some(Tie::Loose) | None, Topic::Other)
            if is_short()
                && (by_words.is_none()
                    || field
                        .peers()
                        .any(|peer| peer.unit.measure == field.property.unit.measure)) =>
        {
            Tie::Foreign
        }
        (Some(Tie::Loose), _) => Tie::Own,
        (Some(tie), _) => tie,
        (None, _) => quantity.map_or(Tie::Loose, |_| bare_number(field, passage, span)),
    }
}

/// By what a number counts. `Loose` here means the right measure, and no more.
fn by_unit(field: &Field, text: &Text, span: &Span, quantity: Quantity) -> Option<Tie> {
    let own = field.property;
    let nouns = text.words(span.clone()).skip(1).chain(
        text.trailing(span)
            .take(2 - usize::from(quantity.unit.is_some()))
            .take_while(|word| !is_function_word(word)),
    );
    for noun in nouns.map(cue) {
        match (
            own.has_cue(noun),
            field.peers().any(|peer| peer.has_cue(noun)),
        ) {
            (true, false) => return Some(Tie::Own),
            (false, true) => return Some(Tie::Foreign),
            _ => {}
        }
    }
    let said = quantity.measure()?;
    let suits_a_peer = || field.peers().any(|peer| peer.unit.measure == said);
    match own.unit.measure {
        measure if measure == said => by_label(field, Kind::Number, text, span)
            .filter(|_| suits_a_peer())
            .or(Some(Tie::Loose)),
        Measure::Age | Measure::Calendar if said == Measure::Duration => None,
        // "30m" is read as minutes.
        Measure::Length | Measure::Unknown if text.back(span.end, 1) == "m" => None,
        Measure::Unknown | Measure::Count
            if among!(text.back(span.end, 1), "people persons guests") =>
        {
            Some(if suits_a_peer() {
                Tie::Foreign
            } else {
                Tie::Doubtful
            })
        }
        Measure::Unknown | Measure::Coordinate if !suits_a_peer() => None,
        Measure::Count
            if matches!(
                said,
                Measure::People | Measure::Weight | Measure::Rooms | Measure::Data
            ) && !suits_a_peer() =>
        {
            None
        }
        Measure::Unknown | Measure::Count if said != Measure::Money && !suits_a_peer() => {
            Some(Tie::Doubtful)
        }
        _ => Some(Tie::Foreign),
    }
}

/// By "from" and "to", where the task has both ends.
fn by_end(field: &Field, kind: Kind, passage: &Passage, span: &Span) -> Option<Tie> {
    let text = &passage.text;
    let opposite = field
        .peers()
        .find(|peer| peer.end != field.property.end && !passage.is_data)?;
    let own = field
        .property
        .end
        .unwrap_or(if opposite.end == Some(End::From) {
            End::To
        } else {
            End::From
        });
    let is_temporal = matches!(kind, Kind::Date | Kind::Time);
    let is_stay = [field.property, opposite]
        .iter()
        .any(|property| property.cues.iter().any(|cue| cue.starts_with("check")));
    let before: Vec<_> = text.leading(span.start).take(7).collect();
    let changes = before
        .iter()
        .any(|word| among!(word, "change switch update set move make"));
    let follows_its_kind = || {
        field
            .candidates(kind, passage)
            .iter()
            .any(|other| other.end < span.start && span.start - other.end <= 3)
    };
    let said = before
        .iter()
        .enumerate()
        .take_while(|(_, word)| **word != "and")
        .find_map(|(at, word)| {
            let checks = before
                .get(at + 1)
                .is_some_and(|word| word.starts_with("check"));
            let is_next = before[..at].iter().all(|word| among!(word, "the my our"));
            match *word {
                "in" if checks => Some(End::From),
                "out" if checks => Some(End::To),
                "from" if is_next && !changes => Some(End::From),
                "to" | "into" if is_next && !changes && (!is_temporal || follows_its_kind()) => {
                    Some(End::To)
                }
                "for"
                    if is_next
                        && kind == Kind::Place
                        && before.get(at + 1).is_some_and(|word| cue(word) == "depart") =>
                {
                    Some(End::To)
                }
                _ if is_temporal
                    && among!(word, "checkin start starts starting beginning since") =>
                {
                    Some(End::From)
                }
                _ if is_temporal
                    && among!(
                        word,
                        "checkout until till through thru extend end ends ending return returning back"
                    ) =>
                {
                    Some(End::To)
                }
                _ if is_temporal && cue(word) == "depart" => {
                    Some(if is_stay { End::To } else { End::From })
                }
                _ if is_temporal && cue(word) == "arriv" && is_stay => Some(End::From),
                _ if at < 3 && !is_temporal && among!(word, "origin departure") => Some(End::From),
                _ if at < 3 && !is_temporal && among!(word, "destination arrival") => Some(End::To),
                _ => None,
            }
        })?;
    Some(if said == own { Tie::Own } else { Tie::Opposite })
}

/// By a field's name just before the words: "order A-1182", `"price": 30`.
fn by_label(field: &Field, kind: Kind, text: &Text, span: &Span) -> Option<Tie> {
    let own = field.property;
    let is_number = kind == Kind::Number;
    let labels = text
        .leading(span.start)
        .take(5)
        .take_while(|word| *word != "and" && !word.starts_with(char::is_numeric));
    for (distance, word) in labels.enumerate() {
        let label = cue(word);
        let is_next = distance == 0
            || text
                .leading(span.start)
                .take(distance)
                .all(|word| among!(word, "is of id number no was"));
        let peer = field.peers().find(|peer| peer.has_cue(label));
        match (own.has_cue(label), peer) {
            (true, None) if label != "id" || own.cues.len() == 1 => return Some(Tie::Own),
            (false, Some(peer)) if is_next && label != "id" => {
                return Some(if repeats(field, peer) {
                    Tie::Foreign
                } else {
                    Tie::Doubtful
                });
            }
            _ if is_number && is_next && !matches!(own.unit.measure, Measure::Unknown) => {
                let named = measure_named(word).or_else(|| {
                    Some(Unit::named(word)?.measure).filter(|measure| *measure == Measure::People)
                });
                match named {
                    Some(measure) if measure == own.unit.measure && measure != Measure::Count => {
                        return Some(Tie::Loose);
                    }
                    Some(Measure::Money | Measure::Age | Measure::Degrees) => {
                        return Some(Tie::Foreign);
                    }
                    _ if distance == 0
                        && among!(
                            word,
                            "room flight gate floor table apartment suite id seat line route version"
                        ) =>
                    {
                        return Some(Tie::Foreign);
                    }
                    _ if word == "order" && own.unit.measure != Measure::Count => {
                        return Some(Tie::Foreign);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    None
}

/// The call uses one value for both fields.
fn repeats(field: &Field, peer: &Property) -> bool {
    let written = |property| {
        let value = field.value_of(property)?;
        // Writing out a list for each of its items would take quadratic time.
        (!value.is_array() && !value.is_object()).then(|| crate::evidence::sought::written(value))
    };
    field
        .value_of(peer)
        .is_some_and(|value| value.is_string() || value.is_number())
        && written(peer) == written(field.property)
}

/// A number that nothing labels is weak evidence for a field that has a unit.
fn bare_number(field: &Field, passage: &Passage, span: &Span) -> Tie {
    let text = &passage.text;
    let measure = field.property.unit.measure;
    if matches!(
        measure,
        Measure::Unknown | Measure::Coordinate | Measure::Calendar
    ) {
        return Tie::Loose;
    }
    let next = span.end + usize::from(text.joins(span.end, "-"));
    let counts_a_thing = text.is(next, Class::Word)
        && !is_everyday(text.word(next))
        && passage.tongue() == Tongue::English;
    let is_street = counts_a_thing
        && text.tokens[next].capital
        && text.trailing(span).take(4).any(|word| {
            among!(
                word,
                "street st avenue ave road rd boulevard drive way lane"
            )
        });
    // "A table for 4 tonight" counts people.
    let is_for_people = measure == Measure::People && text.back(span.start, 1) == "for";
    let is_time =
        (passage.times()).any(|(time, _)| overlap(time, span) && !(is_for_people && time == span));
    match measure {
        _ if is_street => Tie::Foreign,
        Measure::Count => {
            if is_time {
                Tie::Doubtful
            } else {
                Tie::Loose
            }
        }
        Measure::Money => {
            // "Fifty canadian dollars."
            let is_currency =
                Unit::named(text.word(next + 1)).is_some_and(|unit| unit.measure == Measure::Money);
            if counts_a_thing && !text.tokens[next].capital && !is_currency {
                Tie::Foreign
            } else {
                Tie::Loose
            }
        }
        Measure::Duration if counts_a_thing || is_time => Tie::Foreign,
        _ if is_time => Tie::Foreign,
        Measure::Duration | Measure::Rooms if field.peers().any(|peer| repeats(field, peer)) => {
            Tie::Foreign
        }
        Measure::Duration | Measure::Rooms if !replaces(text, 0..span.end + 1) => Tie::Doubtful,
        _ if counts_a_thing => Tie::Doubtful,
        _ if is_for_people && field.peers().all(|peer| peer.unit.measure != measure) => Tie::Own,
        _ => Tie::Loose,
    }
}
