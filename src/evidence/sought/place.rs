//! Other names for one place or time zone.

use super::*;

impl Sought {
    /// Adds other names of the same place, and drops those that belong to another: York is not New York.
    pub(super) fn with_aliases(
        &self,
        passage: &Passage,
        mut found: Vec<(Span, Fit)>,
    ) -> Vec<(Span, Fit)> {
        let (text, ours) = (&passage.text, self.known());
        if ours.is_empty() && (self.kind != Kind::Place || found.is_empty()) {
            return found;
        }
        let is_ours = |span: &Span| {
            passage
                .known()
                .iter()
                .any(|(named, entry)| named == span && ours.contains(entry))
        };
        found.retain(|(span, _)| {
            let mut covering = passage
                .known()
                .iter()
                .filter(|(named, _)| named.start <= span.start && span.end <= named.end);
            !covering.any(|(named, _)| !is_ours(named) && (named != span || !ours.is_empty()))
        });
        let code = self.written.to_lowercase();
        for (span, entry) in passage
            .known()
            .iter()
            .filter(|(_, entry)| ours.contains(entry))
        {
            let is_other_airport = entry.airports.contains(&code)
                && entry
                    .airports
                    .iter()
                    .any(|said| *said != code && said == text.word(span.start));
            if !is_other_airport {
                found.retain(|(other, fit)| {
                    *fit == Fit::Same && other != span || !overlap(other, span)
                });
                found.push((span.clone(), Fit::Same));
            }
        }
        if let Shape::Name(name) = &self.shape {
            found.retain(|(span, _)| !names_another_region(passage, span, &name.qualifier));
        }
        found
    }
}

/// "Portland, Maine" is not "Portland, OR".
fn names_another_region(passage: &Passage, place: &Span, qualifier: &str) -> bool {
    let next = place.end + usize::from(passage.text.word(place.end) == ",");
    let is_region = |entry: &&Entry| matches!(entry.family, Family::State | Family::Country);
    let said: Vec<_> = passage
        .known()
        .iter()
        .filter(|(span, _)| span.start == next)
        .map(|(_, entry)| *entry)
        .filter(is_region)
        .collect();
    let ours: Vec<_> = known::lookup(qualifier)
        .into_iter()
        .filter(is_region)
        .collect();
    let agree = |one: &Entry, other: &Entry| {
        one == other || one.family != other.family && one.country == other.country
    };
    !said.is_empty()
        && !ours.is_empty()
        && !said
            .iter()
            .any(|one| ours.iter().any(|other| agree(one, other)))
}

pub(super) fn as_zone(
    passage: &Passage,
    zone: &Zone,
    conversation: &Conversation,
) -> Vec<(Span, Fit)> {
    let text = &passage.text;
    let offsets: Vec<_> = (0..text.len())
        .filter_map(|at| zone::offset_at(text, at, false))
        .collect();
    let places = passage
        .known()
        .iter()
        .filter(|(span, _)| !offsets.iter().any(|(offset, _)| overlap(span, offset)));
    let mut found: Vec<_> = places
        .filter_map(|(span, place)| {
            Some((span.clone(), zone.fit_of_place(place, conversation.now)?))
        })
        .collect();
    for (span, _) in &mut found {
        // All of "Europe/Berlin" is cited.
        if let Some(name) = zone::name_at(text, span.start.saturating_sub(2))
            .filter(|name| name.contains(&span.start))
        {
            *span = name;
        }
    }
    found.extend(
        offsets
            .into_iter()
            .filter_map(|(span, minutes)| Some((span, zone.fit_of_offset(minutes)?))),
    );
    found
}
