//! Everyday words for values that schemas often list, from `data/thesaurus.txt`.

use std::sync::LazyLock;

use crate::text::{Table, split};

pub struct Meaning {
    /// Meanings of one family, such as genres, exclude each other.
    pub family: &'static str,
    /// The spellings of its names and its synonyms, each folded and run together.
    pub spellings: Vec<String>,
}

#[derive(Default)]
struct Thesaurus {
    meanings: Vec<Meaning>,
    by_name: Table<String, Vec<usize>>,
}

static THESAURUS: LazyLock<Thesaurus> = LazyLock::new(|| {
    let (mut all, mut family) = (Thesaurus::default(), "");
    for line in include_str!("../data/thesaurus.txt")
        .lines()
        .filter(|l| !l.starts_with('#'))
    {
        let Some((names, synonyms)) = line.split_once(':') else {
            family = line;
            continue;
        };
        let spell = |list: &'static str| list.split(',').map(|entry| split(entry).concat());
        for name in spell(names) {
            all.by_name
                .entry(name)
                .or_default()
                .push(all.meanings.len());
        }
        let spellings = spell(names)
            .chain(spell(synonyms))
            .filter(|s| s.len() > 1)
            .collect();
        all.meanings.push(Meaning { family, spellings });
    }
    all
});

/// What a folded name can mean.
pub fn meanings(spelling: &str) -> impl Iterator<Item = &'static Meaning> + Clone + use<> {
    let found = THESAURUS.by_name.get(spelling).into_iter().flatten();
    found.map(|at| &THESAURUS.meanings[*at])
}

/// Every meaning in the families of this name.
pub fn relatives(spelling: &str) -> impl Iterator<Item = &'static Meaning> + use<> {
    let own = meanings(spelling);
    THESAURUS
        .meanings
        .iter()
        .filter(move |other| own.clone().any(|m| m.family == other.family))
}
