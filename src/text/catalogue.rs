//! The sentences that the gate says to a person, in each language, and how to recognise them.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

pub const ENGLISH: &str = "en";

/// By language code, then by key: a sentence with `{slots}`.
pub type Sentences = BTreeMap<String, BTreeMap<String, String>>;

static BUILT_IN: LazyLock<Sentences> =
    LazyLock::new(|| toml::from_str(include_str!("messages.toml")).unwrap_or_default());

/// The built-in sentences, with an operator's own in front of them.
#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    own: Sentences,
    /// Every request reads its history with these, so they are cut into pieces once.
    by_key: OnceLock<BTreeMap<String, Vec<Template>>>,
}

#[derive(Clone, Debug)]
struct Template {
    language: String,
    pieces: Vec<(String, Option<String>)>,
}

impl Catalogue {
    pub fn new(own: Sentences) -> Self {
        Self {
            own,
            by_key: OnceLock::new(),
        }
    }

    /// Every sentence as it is built in. German has every noun, and English every sentence.
    pub fn built_in() -> &'static Sentences {
        &BUILT_IN
    }

    pub fn is_built_in(&self) -> bool {
        self.own.is_empty()
    }

    pub fn languages(&self) -> impl Iterator<Item = &'static str> + use<> {
        BUILT_IN.keys().map(String::as_str)
    }

    /// The sentence in this very language, if there is one.
    pub fn get(&self, language: &str, key: &str) -> Option<&str> {
        let mut found = [&self.own, &BUILT_IN].into_iter();
        found
            .find_map(|sentences| sentences.get(language)?.get(key))
            .map(String::as_str)
    }

    /// Fills a sentence's slots. A value is never searched for further slots.
    pub fn say(&self, language: &str, key: &str, values: &[(&str, &str)]) -> String {
        let template = self.get(language, key).or_else(|| self.get(ENGLISH, key));
        let value = |slot| {
            values
                .iter()
                .find(|(name, _)| *name == slot)
                .map_or("", |(_, value)| value)
        };
        pieces(template.unwrap_or_default())
            .flat_map(|(text, slot)| [text, slot.map_or("", value)])
            .collect()
    }

    /// Each reading of `text` as the sentence `key`: its language, and what fills `slot`.
    pub fn read<'c, 't>(
        &'c self,
        key: &'c str,
        slot: &'c str,
        text: &'t str,
    ) -> impl Iterator<Item = (&'c str, &'t str)> {
        let templates = self.by_key.get_or_init(|| self.templates()).get(key);
        templates.into_iter().flatten().filter_map(move |template| {
            Some((template.language.as_str(), template.slot_in(slot, text)?))
        })
    }

    fn templates(&self) -> BTreeMap<String, Vec<Template>> {
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        for (language, sentences) in self.own.iter().chain(BUILT_IN.iter()) {
            for (key, sentence) in sentences {
                let owned =
                    |(text, slot): (&str, Option<&str>)| (text.into(), slot.map(Into::into));
                by_key.entry(key.clone()).or_default().push(Template {
                    language: language.clone(),
                    pieces: pieces(sentence).map(owned).collect(),
                });
            }
        }
        by_key
    }
}

/// The names of a sentence's slots.
pub fn slots(template: &str) -> impl Iterator<Item = &str> {
    pieces(template).filter_map(|(_, slot)| slot)
}

/// Each stretch of fixed text, with the slot after it.
fn pieces(template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    template
        .split('}')
        .map(|piece| match piece.split_once('{') {
            Some((text, slot)) => (text, Some(slot)),
            None => (piece, None),
        })
}

impl Template {
    /// None where the text is not this sentence. It is empty where the sentence has no such slot.
    fn slot_in<'t>(&self, wanted: &str, text: &'t str) -> Option<&'t str> {
        if !text.ends_with(&self.pieces.last()?.0) {
            return None;
        }
        let (mut rest, mut found, mut open) = (text, "", None);
        for (fixed, slot) in &self.pieces {
            let slot = slot.as_deref();
            // A quoted value may hold any words, so a value's slot takes as much as it can.
            let at = match (open, slot) {
                (None, _) => rest.starts_with(fixed).then_some(0)?,
                (Some(_), None) => rest.strip_suffix(fixed)?.len(),
                (Some("value"), _) => rest.rfind(fixed)?,
                (Some(_), _) => rest.find(fixed)?,
            };
            if open == Some(wanted) {
                found = &rest[..at];
            }
            (rest, open) = (&rest[at + fixed.len()..], slot);
        }
        rest.is_empty().then_some(found)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_language_has_the_same_sentences_with_the_same_slots() {
        assert!(BUILT_IN.len() > 9);
        for (language, sentences) in BUILT_IN.iter().filter(|(code, _)| *code != ENGLISH) {
            assert!(sentences.keys().eq(BUILT_IN["de"].keys()), "{language}");
            for (key, sentence) in sentences {
                let english = BUILT_IN[ENGLISH].get(key).map_or("", String::as_str);
                assert_eq!(
                    BTreeSet::from_iter(slots(sentence)),
                    BTreeSet::from_iter(slots(english)),
                    "{language}.{key}"
                );
            }
        }
    }

    #[test]
    fn a_sentence_reads_back_in_its_language_whatever_its_value_holds() {
        let catalogue = Catalogue::default();
        for language in catalogue.languages() {
            let text = catalogue.say(
                language,
                "check",
                &[("value", "\"{field} as the x\""), ("field", "day")],
            );
            assert_eq!(
                Vec::from_iter(catalogue.read("check", "field", &text)),
                [(language, "day")]
            );
        }
    }
}
