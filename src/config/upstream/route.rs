//! `[[route]]`: which providers serve a model, in which order.

use std::fmt;
use std::sync::Arc;

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;
use wildmatch::WildMatch;

use super::find_provider;
use crate::config::Checker;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RouteSection {
    model: Spanned<String>,
    providers: Spanned<Vec<Spanned<NameOrTable>>>,
    #[serde(default)]
    questions: Questions,
    #[serde(default)]
    reads_marker: bool,
}

/// The form in which a question reaches the client.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Questions {
    #[default]
    Text,
    /// A `---CLARIFICATION---` block.
    Marker,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct TargetSection {
    name: String,
    model: Option<String>,
    #[serde(default)]
    weight: u32,
}

/// Read by hand because an untagged enum would hide which key was misspelt.
#[derive(Debug)]
struct NameOrTable(TargetSection);

impl<'de> Deserialize<'de> for NameOrTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = TargetSection;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(r#"a provider's name, or { name = "…", model = "…" }"#)
            }

            fn visit_str<E>(self, name: &str) -> Result<TargetSection, E> {
                let name = name.to_owned();
                Ok(TargetSection {
                    name,
                    model: None,
                    weight: 0,
                })
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<TargetSection, A::Error> {
                TargetSection::deserialize(MapAccessDeserializer::new(table))
            }
        }
        deserializer.deserialize_any(Either).map(Self)
    }
}

#[derive(Clone, Debug)]
pub struct Route {
    pub model: WildMatch,
    pub targets: Vec<RouteTarget>,
    pub questions: Questions,
    pub reads_marker: bool,
}

#[derive(Clone, Debug)]
pub struct RouteTarget {
    /// A position in `Settings::providers`.
    pub provider: usize,
    /// The model's name there, where it is not the client's.
    pub model: Option<Arc<str>>,
    /// Its share of the route's conversations; 0 for a fallback.
    pub weight: u32,
}

impl Route {
    pub fn is_weighted(&self) -> bool {
        self.targets.iter().any(|target| target.weight > 0)
    }

    pub(super) fn to_all(providers: usize) -> Self {
        let target = |provider| RouteTarget {
            provider,
            model: None,
            weight: 0,
        };
        Self {
            model: WildMatch::new("*"),
            targets: (0..providers).map(target).collect(),
            questions: Questions::default(),
            reads_marker: false,
        }
    }
}

pub(super) fn check(
    sections: Vec<RouteSection>,
    providers: &[String],
    checker: &mut Checker,
) -> Vec<Route> {
    let mut routes: Vec<Route> = Vec::new();
    for RouteSection {
        model,
        providers: written,
        questions,
        reads_marker,
    } in sections
    {
        // `?` would match the `*` of a wider pattern, so it proves nothing.
        let hides = |earlier: &&Route| {
            earlier.model.matches(model.get_ref()) && !earlier.model.pattern().contains('?')
        };
        if let Some(earlier) = routes.iter().find(hides) {
            let message = format!(
                "this route is never used, because `{}` above matches first; move it up",
                earlier.model.pattern()
            );
            checker.problem(model.span(), message);
        }
        if written.get_ref().is_empty() {
            checker.problem(written.span(), "a route needs at least one provider");
        }
        let mut targets = Vec::new();
        for target in written.into_inner() {
            let span = target.span();
            let TargetSection {
                name,
                model,
                weight,
            } = target.into_inner().0;
            if model.as_ref().is_some_and(|model| model.trim().is_empty()) {
                checker.problem(span.clone(), "`model` is empty; name one, or leave it out");
            }
            match find_provider(&name, providers) {
                Ok(provider) => targets.push(RouteTarget {
                    provider,
                    model: model.map(Arc::from),
                    weight,
                }),
                Err(message) => checker.problem(span, message),
            }
        }
        let model = WildMatch::new(model.get_ref());
        routes.push(Route {
            model,
            targets,
            questions,
            reads_marker,
        });
    }
    routes
}
