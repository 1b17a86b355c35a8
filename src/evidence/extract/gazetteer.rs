//! Cities, countries, states, time zones, currencies and languages, by their names and codes.

use std::sync::LazyLock;

use iso_currency::{Currency, IntoEnumIterator};

use crate::text::{Lexicon, Span, Table, Text, is_filler, lexicon};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    City,
    State,
    Country,
    Zone,
    Currency,
    Language,
}

#[derive(Debug)]
pub struct Entry {
    pub family: Family,
    /// The IANA time zones in use there, apart by spaces.
    pub zones: String,
    /// ISO 3166-1 alpha-2, or empty.
    pub country: &'static str,
    /// A city's airports, compact.
    pub airports: Vec<String>,
    /// A currency's smallest coin, as a share of the whole one.
    pub minor_unit: f64,
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

#[derive(Default)]
struct Gazetteer {
    entries: Vec<Entry>,
    /// Matched in any case.
    names: Lexicon,
    /// Matched in capitals only, since "in", "or" and "all" are codes too.
    codes: Lexicon,
    /// Names and codes, compact.
    spellings: Table<String, Vec<usize>>,
}

static GAZETTEER: LazyLock<Gazetteer> = LazyLock::new(Gazetteer::build);

/// All that a compact name or code can stand for.
pub fn lookup(compact: &str) -> Vec<&'static Entry> {
    let indexes = GAZETTEER.spellings.get(compact).into_iter().flatten();
    indexes
        .filter_map(|index| GAZETTEER.entries.get(*index))
        .collect()
}

/// All that a text names. An ambiguous name comes once for each meaning.
pub fn scan(text: &Text) -> Vec<(Span, &'static Entry)> {
    let mut found = GAZETTEER.names.scan(text);
    let is_zone = |index: &usize| {
        GAZETTEER
            .entries
            .get(*index)
            .is_some_and(|entry| entry.family == Family::Zone)
    };
    let is_code = |span: &Span, index: &usize| {
        !text.slice(span).contains(char::is_lowercase)
            || text.len() == 1 && !is_filler(text.word(0))
            || is_zone(index) && matches!(text.back(span.start, 1), "am" | "pm")
    };
    found.extend(
        GAZETTEER
            .codes
            .scan(text)
            .into_iter()
            .filter(|(span, index)| {
                is_code(span, index)
                    && !matches!(text.word(span.start), "am" | "pm" | "ok" | "id" | "tv")
            }),
    );
    found.retain(|(span, index)| {
        // The first word of "Pacific/Auckland" and of "Central Park" names nothing by itself.
        let opens_a_name = super::zone::name_at(text, span.start).is_some()
            || is_zone(index)
                && span.len() == 1
                && text.word(span.start).len() > 4
                && text.tokens.get(span.end).is_some_and(|next| next.capital);
        !opens_a_name && (text.stands_alone(span, "@_") || !text.is_alphanumeric(span.start))
    });
    found.sort_by_key(|(span, _)| span.start);
    found
        .into_iter()
        .filter_map(|(span, index)| Some((span, GAZETTEER.entries.get(index)?)))
        .collect()
}

impl Gazetteer {
    fn build() -> Self {
        let mut all = Self::default();
        for country in rust_iso3166::ALL {
            let short = country
                .name
                .split([',', '('])
                .next()
                .unwrap_or(country.name)
                .trim();
            let index = all.add(
                Family::Country,
                if short == "Korea" {
                    country.name
                } else {
                    short
                },
                country.alpha2,
            );
            all.spell(index, country.alpha2, true);
            all.spell(index, country.alpha3, true);
            for state in country
                .subdivisions()
                .filter(|_| matches!(country.alpha2, "US" | "CA" | "AU"))
                .unwrap_or(&[])
            {
                let index = all.add(Family::State, state.name, country.alpha2);
                all.spell(index, state.code, true);
                all.spell(index, state.code.rsplit('-').next().unwrap_or(""), true);
            }
        }
        for currency in Currency::iter() {
            let index = all.add(Family::Currency, currency.name(), "");
            all.spell(index, currency.code(), true);
            all.entries[index].minor_unit = 0.1_f64.powi(currency.exponent().unwrap_or(2).into());
        }
        for language in isolang::languages() {
            let Some(code) = language.to_639_1() else {
                continue;
            };
            let index = all.add(
                Family::Language,
                language.to_name().split(" (").next().unwrap_or(""),
                "",
            );
            all.spellings
                .entry(code.to_owned())
                .or_default()
                .push(index);
            all.spellings
                .entry(language.to_639_3().to_owned())
                .or_default()
                .push(index);
            all.spell(index, language.to_autonym().unwrap_or(""), false);
        }
        all.add_listed(include_str!("../data/places.txt"));
        for zone in jiff::tz::TimeZoneDatabase::bundled().available() {
            let zone = zone.as_str();
            let Some((_, city)) = zone.rsplit_once('/').filter(|(area, _)| {
                matches!(
                    area.to_lowercase().as_str(),
                    "africa" | "america" | "asia" | "australia" | "europe" | "pacific"
                )
            }) else {
                continue;
            };
            let city = city.replace('_', " ");
            if all.find(Family::City, &city).is_none()
                && city.len() > 3
                && !lexicon!("zone_cities_like_words").has(&city.to_lowercase())
            {
                let index = all.add(Family::City, &city, "");
                all.entries[index].zones = zone.to_owned();
            }
        }
        all
    }

    /// Lines of `names | zones | country | airports` under a `[family]` heading. The first name may be the code of an entry that exists.
    fn add_listed(&mut self, listed: &'static str) {
        let mut family = Family::City;
        for line in listed
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            let headings = [
                ("[cities]", Family::City),
                ("[states]", Family::State),
                ("[countries]", Family::Country),
                ("[zones]", Family::Zone),
                ("[currencies]", Family::Currency),
                ("[languages]", Family::Language),
            ];
            if let Some((_, next)) = headings.iter().find(|(heading, _)| *heading == line) {
                family = *next;
                continue;
            }
            let column = |at| line.split('|').nth(at).unwrap_or("").trim();
            let mut names = column(0).split(',').map(str::trim);
            let first = names.next().unwrap_or("");
            let index = self
                .find(family, first)
                .unwrap_or_else(|| self.add(family, first, column(2)));
            for name in names.chain(column(3).split_whitespace()) {
                let is_a_word =
                    |code: &str| is_filler(code) || lexicon!("codes_like_words").has(code);
                self.spell(
                    index,
                    name,
                    !name.contains(char::is_lowercase) && is_a_word(&name.to_lowercase()),
                );
            }
            self.entries[index].zones = column(1).to_owned();
            self.entries[index].airports = column(3)
                .split_whitespace()
                .map(str::to_lowercase)
                .collect();
        }
    }

    fn find(&self, family: Family, name: &str) -> Option<usize> {
        self.spellings
            .get(&compact(name))?
            .iter()
            .copied()
            .find(|index| self.entries[*index].family == family)
    }

    fn add(&mut self, family: Family, name: &str, country: &'static str) -> usize {
        self.entries.push(Entry {
            family,
            zones: String::new(),
            country,
            airports: Vec::new(),
            minor_unit: 0.01,
        });
        self.spell(self.entries.len() - 1, name, false);
        self.entries.len() - 1
    }

    fn spell(&mut self, index: usize, name: &str, capitals_only: bool) {
        (if capitals_only {
            &mut self.codes
        } else {
            &mut self.names
        })
        .add(name, index);
        let meanings = self.spellings.entry(compact(name)).or_default();
        if !meanings.contains(&index) {
            meanings.push(index);
        }
    }
}

fn compact(name: &str) -> String {
    let text = Text::new(name);
    Some(text.compact(0..text.len()))
        .filter(|compact| !compact.is_empty())
        .unwrap_or_else(|| name.to_owned())
}
