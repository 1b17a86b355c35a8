//! The year of a date that was said without one.

use super::*;
use crate::evidence::kinds::day::days_between;
use crate::evidence::text::phrases;

/// A day only just past may be a slip of the person's own, which the tool can tell them of.
const JUST_PAST_DAYS: i32 = 31;

/// How well `wanted` fits, given that its day and month do. `is_ahead` where the field is for a day to come.
pub(super) fn fit(
    wanted: Date,
    by_day: Fit,
    is_ahead: bool,
    (text, span): (&Text, &Span),
    conversation: &Conversation,
) -> Option<Fit> {
    let today = conversation.today();
    let now = *today.dates.first()?;
    let ahead = days_between(now, wanted);
    // A look-up may be about the past, and the clock not the conversation's own, as in a replayed log.
    if !is_ahead && !today.stated && ahead < -366 {
        return Some(by_day);
    }
    let years = phrases!(
        "last year, letzten jahres, прошлого года, 去年|this year, dieses jahres, этого года, 今年
        |next year, nächsten jahres, nächstes jahr, следующего года, 明年"
    );
    let after = span.end + usize::from(among!(text.word(span.end), ", of"));
    let beside = years
        .at(text, after)
        .or_else(|| years.before(text, span.start));
    if let Some((row, _)) = beside {
        let is_it = |now: &Date| wanted.year() - now.year() == row as i16 - 1;
        return today.dates.iter().any(is_it).then_some(Fit::Same);
    }
    let is_near = match by_day {
        _ if is_ahead && ahead < -JUST_PAST_DAYS => false,
        Fit::Same => true,
        Fit::Likely => (-366..0).contains(&ahead),
    };
    let is_spoken_of = || {
        wanted.year() != now.year()
            && (!today.stated || !is_ahead || ahead > 0)
            && conversation.names_year(wanted.year())
    };
    (is_near || is_spoken_of()).then_some(by_day)
}
