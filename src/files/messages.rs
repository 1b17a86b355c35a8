//! The `messages` file, in which an operator rewords the gate's own sentences.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use toml::Spanned;

use super::text;
use crate::contract::{LoadError, SourceFile, hint};
use crate::text::catalogue::{Catalogue, ENGLISH, Sentences, slots};

type File = BTreeMap<Spanned<String>, BTreeMap<Spanned<String>, String>>;

pub fn load(path: &Path) -> Result<Catalogue, LoadError> {
    let (name, text) = (path.display().to_string(), text::read(path)?);
    let source = SourceFile::new(&name, &text);
    let file: File = toml::from_str(source.text).map_err(|error| {
        source.fault_at(error.span().map_or(0, |span| span.start), error.message())
    })?;
    let built_in = Catalogue::built_in();
    let all = || {
        [ENGLISH, "de"]
            .into_iter()
            .filter_map(|language| built_in.get(language))
            .flatten()
    };
    let (mut own, mut faults) = (Sentences::new(), Vec::new());
    for (language, sentences) in file {
        if !built_in.contains_key(language.get_ref()) {
            let known: Vec<_> = built_in.keys().map(String::as_str).collect();
            faults.push(source.fault_at(
                language.span().start,
                format!(
                    "the gate does not tell the language `{language}`; {}",
                    hint(language.get_ref(), &known)
                ),
            ));
        }
        for (key, sentence) in sentences {
            let (used, known) = (
                BTreeSet::from_iter(slots(&sentence)),
                all().find(|(known, _)| *known == key.get_ref()),
            );
            let cause = match known.map(|(_, original)| BTreeSet::from_iter(slots(original))) {
                None => Some(format!(
                    "unknown message `{key}`; {}",
                    hint(
                        key.get_ref(),
                        &Vec::from_iter(all().map(|(key, _)| key.as_str()))
                    )
                )),
                // A question that left out its value or its field would get a yes for anything.
                Some(wanted)
                    if !used.is_subset(&wanted)
                        || used != wanted && MUST_KEEP_SLOTS.contains(&key.get_ref().as_str()) =>
                {
                    Some(format!(
                        "`{key}` takes these slots: {}",
                        Vec::from_iter(wanted.iter().map(|slot| format!("{{{slot}}}"))).join(", ")
                    ))
                }
                Some(_) if sentence.trim().is_empty() || sentence.contains('\n') => {
                    Some(format!("`{key}` must be one line of text"))
                }
                Some(_) => None,
            };
            faults.extend(cause.map(|cause| source.fault_at(key.span().start, cause)));
            own.entry(language.get_ref().clone())
                .or_default()
                .insert(key.into_inner(), sentence.trim().to_owned());
        }
    }
    faults.sort_by_key(|fault| fault.line);
    if faults.is_empty() {
        Ok(Catalogue::new(own))
    } else {
        Err(LoadError(faults))
    }
}

const MUST_KEEP_SLOTS: [&str; 5] = ["ask", "ask_flag", "check", "confirm", "call_with"];
