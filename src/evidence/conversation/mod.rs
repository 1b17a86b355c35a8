//! A request's messages, the ways to go through them, and the day they count from.

pub mod cache;
pub mod indexed;
pub mod pages;

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value};

use crate::evidence::classify::intent::declines;
use crate::evidence::extract::day::Day;
use crate::evidence::extract::gazetteer::Family;
use crate::evidence::extract::{Class, Glance, Marks, Mention, Typed};
use crate::evidence::{CallOutcome, Indexer};
use crate::text::{Lexicon, Span, in_words, lexicon};
use crate::wire::{Call, Part, Role};
use indexed::{Indexed, Location};
use pages::Pages;

/// A value is sought in the whole conversation, and its rivals in about this many bytes of each role.
const SURVEYED: usize = 256 << 10;

#[derive(Clone)]
pub struct Conversation<'a> {
    pub messages: Arc<[Part<'a>]>,
    /// What the application vouches for.
    pub(super) app_context: Option<&'a Map<String, Value>>,
    /// The messages that count. The others keep their numbers.
    pub(super) visible: Span,
    pub(super) now: Timestamp,
    pub(super) pages: Arc<Pages<'a>>,
    /// The numbers of the person's messages.
    by_person: Arc<[usize]>,
    stated_today: OnceLock<Option<Date>>,
    today: OnceLock<Vec<Date>>,
}

impl<'a> Conversation<'a> {
    pub fn new(messages: Arc<[Part<'a>]>, now: Timestamp, indexer: &'a dyn Indexer) -> Self {
        Self {
            app_context: None,
            visible: 0..messages.len(),
            now,
            pages: Pages::new(Arc::clone(&messages), indexer).into(),
            by_person: (0..messages.len())
                .filter(|at| messages[*at].role == Role::User)
                .collect(),
            stated_today: OnceLock::new(),
            today: OnceLock::new(),
            messages,
        }
    }

    pub fn with_context(self, app_context: Option<&'a Map<String, Value>>) -> Self {
        Self {
            app_context,
            ..self
        }
    }

    /// The same conversation with only these messages in it.
    pub fn part(&self, visible: Span) -> Self {
        Self {
            visible,
            stated_today: OnceLock::new(),
            today: OnceLock::new(),
            ..self.clone()
        }
    }

    /// A message's first page.
    pub(super) fn get(&self, at: usize) -> Indexed<'a> {
        self.pages.get(at, 0)
    }

    pub(super) fn page_of(&self, place: &Location) -> Indexed<'a> {
        let page = self.pages.page_at(place.message, place.bytes.start);
        self.pages.get(place.message, page)
    }

    /// The numbers of one role's messages, newest first, back to `first`.
    pub(super) fn numbers(&self, first: usize, role: Role) -> impl Iterator<Item = usize> + Clone {
        let all = (first.max(self.visible.start)..self.visible.end).rev();
        all.filter(move |at| self.messages[*at].role == role && !self.messages[*at].text.is_empty())
    }

    /// The pages of a message that a glance does not rule out, from the last to the first.
    pub(super) fn search(
        &self,
        at: usize,
        may_matter: impl Fn(&Glance) -> bool,
    ) -> impl Iterator<Item = Indexed<'a>> {
        let pages = (0..self.pages.count(at)).rev();
        pages.filter_map(move |page| self.pages.get_if(at, page, &may_matter))
    }

    /// The pages of one role, newest first. Past [`SURVEYED`] bytes, it leaves out results and the
    /// middle of long messages.
    pub(super) fn by(&self, role: Role) -> impl Iterator<Item = Indexed<'a>> + Clone {
        self.since(0, role)
    }

    /// Like `by`, back to the message `first`.
    pub(super) fn since(
        &self,
        first: usize,
        role: Role,
    ) -> impl Iterator<Item = Indexed<'a>> + Clone {
        self.survey(first, role, |_| true)
    }

    /// Like `since`, without the pages that a glance rules out.
    pub(super) fn survey(
        &self,
        first: usize,
        role: Role,
        may_matter: impl Fn(&Glance) -> bool + Copy,
    ) -> impl Iterator<Item = Indexed<'a>> + Clone {
        let with_room = self.numbers(first, role).scan(SURVEYED, move |left, at| {
            let room = *left;
            *left = room.saturating_sub(self.messages[at].text.len());
            (room > 0 || role != Role::Tool).then_some((at, room))
        });
        with_room.flat_map(move |(at, room)| {
            let length = self.messages[at].text.len();
            let earliest = self.pages.page_at(at, length.saturating_sub(room));
            let pages = (earliest.max(1)..self.pages.count(at)).rev().chain([0]);
            pages.filter_map(move |page| self.pages.get_if(at, page, may_matter))
        })
    }

    /// The pages of the person's long messages, back to `first`, that have one of these marks.
    pub(super) fn marked(&self, first: usize, marks: Marks) -> impl Iterator<Item = Indexed<'a>> {
        let long = (self.numbers(first, Role::User)).filter(|at| self.pages.is_long(*at));
        long.flat_map(move |at| self.search(at, move |page| page.may_have(marks)))
    }

    /// Whether a page may have one of these marks, or its message opens with a no.
    pub(super) fn may_object(&self, page: &Glance, marks: Marks) -> bool {
        page.may_have(marks) || declines(self.messages[page.at].text)
    }

    /// Whether `by` may leave something out.
    pub(super) fn is_cut_short(&self, role: Role) -> bool {
        let mut all = self.numbers(0, role);
        let bytes: usize = all.clone().map(|at| self.messages[at].text.len()).sum();
        bytes > SURVEYED && (role == Role::Tool || all.any(|at| self.pages.is_long(at)))
    }

    /// The end of the assistant's message that the person answers with this one.
    pub(super) fn prompt_of(&self, reply: usize) -> Option<Indexed<'_>> {
        let mut earlier = (self.visible.start..reply).rev();
        let at = earlier.find(|at| !self.messages[*at].is_aside())?;
        let last_page = || self.pages.get(at, self.pages.count(at) - 1);
        (self.messages[at].role == Role::Assistant).then(last_page)
    }

    /// The person's answer to this message of the assistant's.
    pub(super) fn reply_to(&self, prompt: usize) -> Option<Indexed<'_>> {
        let next = self
            .by_person
            .get(self.by_person.partition_point(|at| *at <= prompt));
        next.filter(|at| **at < self.visible.end)
            .map(|at| self.get(*at))
    }

    /// The call that a result answers.
    pub fn call_of(&self, result: usize) -> Option<&'a Call> {
        self.messages[result].call
    }

    /// Each earlier call that has returned, newest first, with the number of its result.
    pub fn results(&self) -> impl Iterator<Item = (usize, &'a Call)> + use<'a, '_> {
        let all = self.visible.clone().rev();
        all.filter(|at| self.messages[*at].is_result)
            .filter_map(|at| Some((at, self.call_of(at)?)))
    }

    /// Tests a text that is no message, such as an earlier call's arguments.
    pub(super) fn read(&self, role: Role, text: &str, test: impl Fn(&Indexed) -> bool) -> bool {
        self.pages.any_of_text(role, text, test)
    }

    /// The date that the conversation states for today, else the date in UTC.
    pub fn date(&self) -> Date {
        self.stated_today()
            .unwrap_or_else(|| self.now.to_zoned_datetime(TimeZone::UTC).date())
    }

    /// Like `date`, for a business's rules: a user's message can only say which of the clock's dates holds.
    pub fn trusted_date(&self) -> Date {
        let is_applications = |part: &Part| part.whole.role == Role::System && !part.is_relayed;
        let local = || Some(self.date()).filter(|date| dates_by_clock(self.now).contains(date));
        (self.today_by(is_applications).or_else(local))
            .unwrap_or_else(|| self.now.to_zoned_datetime(TimeZone::UTC).date())
    }

    pub fn outcome_of(&self, result: usize) -> CallOutcome {
        CallOutcome::of_result(&self.messages[result])
    }

    /// The days that a date in words can mean.
    pub(super) fn readings(&self, day: Day) -> Vec<Date> {
        match day {
            Day::Written { year: Some(_), .. } => day.absolute(),
            _ => self
                .today()
                .iter()
                .flat_map(|today| day.readings(*today))
                .collect(),
        }
    }

    /// The time zone that the person last named, or else the system prompt.
    pub(super) fn stated_zone(&self) -> Option<TimeZone> {
        let named = |name: &str| TimeZoneDatabase::bundled().get(name).ok();
        let mut messages = self.by(Role::User).chain(self.by(Role::System));
        messages.find_map(|message| {
            let is_part = |sign: char| sign.is_alphabetic() || "/_".contains(sign);
            let mut names = message
                .page_text()
                .split(|sign| !is_part(sign))
                .filter(|word| word.contains('/'));
            let mut mentions = message
                .mentions(Class::Offset)
                .iter()
                .chain(message.mentions(Class::Known));
            names.find_map(named).or_else(|| {
                mentions.find_map(|mention| match mention.value {
                    Typed::Offset(minutes) => {
                        Some(Offset::from_seconds(minutes * 60).ok()?.to_time_zone())
                    }
                    Typed::Known(place)
                        if place.family == Family::Zone
                            || message.trailing(&mention.span()).next() == Some("time") =>
                    {
                        named(place.zones.split(' ').next()?)
                    }
                    _ => None,
                })
            })
        })
    }

    /// Today's date. It has two readings while the clock shows different dates around the world.
    pub(super) fn today(&self) -> &[Date] {
        self.today.get_or_init(|| match self.stated_today() {
            Some(date) => vec![date],
            None => dates_by_clock(self.now),
        })
    }

    fn stated_today(&self) -> Option<Date> {
        *self.stated_today.get_or_init(|| self.today_by(|_| true))
    }

    /// The system prompt says it, or else the person, or else a tool that tells the date.
    /// A record that merely holds a date never moves the clock.
    fn today_by(&self, counts: impl Fn(&Part) -> bool) -> Option<Date> {
        let date = |mention: &Mention| match mention.value {
            Typed::Date(day) => day.absolute().first().copied(),
            _ => None,
        };
        let said = |role| {
            self.numbers(0, role)
                .flat_map(|at| self.search(at, may_state_today))
        };
        let said = said(Role::System).chain(said(Role::User));
        let mut said = said.filter(|message| counts(&self.messages[message.at]));
        let stated = said.find_map(|message| {
            let dates = message.mentions(Class::Date).iter();
            dates
                .filter(|m| states_today(&message, &m.span()))
                .find_map(date)
        });
        stated.or_else(|| {
            let mut clocks = self.results().filter(|(_, call)| tells_the_date(call));
            clocks.find_map(|(at, _)| self.get(at).mentions(Class::Date).iter().find_map(date))
        })
    }
}

pub(super) fn tells_the_date(call: &Call) -> bool {
    let is_of_a_clock = |word| lexicon!("reading").has(word) || lexicon!("clocks").has(word);
    let name = in_words(&call.name);
    name.split(' ').all(is_of_a_clock) && name.split(' ').any(|word| lexicon!("clocks").has(word))
}

fn may_state_today(page: &Glance) -> bool {
    // The longest word of each phrase, and the word of a heading.
    static CUES: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
        let longest =
            |phrase: &'static str| phrase.split([' ', '\'']).max_by_key(|word| word.len());
        let words = Lexicon::rows("today")
            .into_iter()
            .flatten()
            .filter_map(longest);
        let words = words.map(|word| word.trim_end_matches(':')).chain(["date"]);
        let words = BTreeSet::from_iter(words.filter(|word| word.is_ascii()));
        AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .build(words)
            .ok()
    });
    // The automaton is many times slower where it has to ignore case.
    let has_cue = |cues: &AhoCorasick| cues.is_match(&page.text.to_ascii_lowercase());
    // A heading has no mark.
    (!page.text.is_ascii() || CUES.as_ref().is_none_or(has_cue))
        && (page.role == Role::System || page.may_have(Marks::TODAY))
}

/// Whether these bytes follow "today is" or the like closely enough to be what it states.
/// "Date:" says so only where it opens a line of a system prompt with no other date.
pub(super) fn states_today(message: &Indexed, bytes: &Span) -> bool {
    let start = message.words_in(bytes).start;
    let is_marked = |at: usize| message.marks_of(at).contains(Marks::TODAY);
    let mut before = (0..start).rev().take_while(|at| is_marked(*at));
    let is_heading = || {
        let sentence = message.around(&(start..start), Marks::OPENS_SENTENCE);
        message.role == Role::System
            && message.mentions(Class::Date).len() == 1
            && matches!(
                message.spelling(&(sentence.start..start)),
                "date" | "thedateis"
            )
    };
    is_marked(start) && before.nth(8).is_none() || is_heading()
}

/// From Honolulu to Auckland.
fn dates_by_clock(now: Timestamp) -> Vec<Date> {
    let date_at = |hours| {
        let there = now.checked_add(SignedDuration::from_hours(hours)).ok()?;
        Some(there.to_zoned_datetime(TimeZone::UTC).date())
    };
    let mut dates: Vec<_> = [-10, 13].into_iter().filter_map(date_at).collect();
    dates.dedup();
    dates
}
