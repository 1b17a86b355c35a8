//! The `[[provider]]`, `[[route]]`, `[[price]]` and `[retry]` sections, checked together into the
//! [`Settings`] from which `provider::Providers` is built.

mod price;
mod provider;
mod quirks;
mod retry;
mod route;
#[cfg(test)]
mod tests;

pub use price::{Price, PriceSection};
pub use provider::{Provider, ProviderSection, Timeouts};
pub use quirks::{ApiSupport, Quirks, Reasoning};
pub use retry::{Retry, RetrySection};
pub use route::{Questions, Route, RouteSection, RouteTarget};

use toml::Spanned;

use super::Checker;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub providers: Vec<Provider>,
    /// The first match wins. Never empty where there is a provider.
    pub routes: Vec<Route>,
    /// The first match wins.
    pub prices: Vec<Price>,
    pub retry: Retry,
}

pub fn check(
    providers: Vec<ProviderSection>,
    routes: Vec<RouteSection>,
    prices: Vec<PriceSection>,
    retry: RetrySection,
    checker: &mut Checker,
) -> Settings {
    let mut names: Vec<String> = Vec::new();
    for name in providers.iter().map(|provider| &provider.name) {
        if names.contains(name.get_ref()) {
            checker.problem(name.span(), format!("two providers are named `{name}`"));
        }
        names.push(name.get_ref().clone());
    }
    let routes = if routes.is_empty() {
        vec![Route::to_all(names.len())]
    } else {
        route::check(routes, &names, checker)
    };
    Settings {
        providers: providers
            .into_iter()
            .filter_map(|provider| provider.check(checker))
            .collect(),
        routes,
        prices: prices
            .into_iter()
            .map(|price| price.check(&names, checker))
            .collect(),
        retry: retry.check(checker),
    }
}

impl Settings {
    /// Replaces every provider and route, so that no configured key goes to the new address.
    pub fn use_only(&mut self, base_url: &str) -> Result<(), String> {
        self.providers = vec![Provider::at(base_url)?];
        self.routes = vec![Route::to_all(1)];
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.providers.is_empty()
    }

    pub fn holds_keys(&self) -> bool {
        let mut headers = self.providers.iter().flat_map(|p| p.headers.values());
        headers.any(http::HeaderValue::is_sensitive)
    }

    /// Each provider that may serve a model, with the model's name there.
    pub fn targets<'s>(
        &'s self,
        route: &'s Route,
        model: &'s str,
    ) -> impl Iterator<Item = (&'s str, &'s str)> {
        route.targets.iter().filter_map(move |target| {
            Some((
                &*self.providers.get(target.provider)?.name,
                target.model.as_deref().unwrap_or(model),
            ))
        })
    }

    /// A provider of this model that has no price for it or for one of the `others` that the
    /// request lets it call, with that model's name there. A request with no model goes to the
    /// first provider.
    pub fn unpriced<'s>(
        &'s self,
        model: Option<&'s str>,
        others: &'s [String],
    ) -> Option<(&'s str, &'s str)> {
        let lacks_price = |(provider, model): &(&str, &str)| {
            !self
                .prices
                .iter()
                .any(|price| price.covers(provider, model))
        };
        let Some(model) = model else {
            return Some((&*self.providers.first()?.name, "")).filter(lacks_price);
        };
        let route = self
            .routes
            .iter()
            .find(|route| route.model.matches(model))?;
        let others = others
            .iter()
            .map(String::as_str)
            .filter(|name| !name.is_empty());
        self.targets(route, model)
            .flat_map(|(provider, model)| {
                [model]
                    .into_iter()
                    .chain(others.clone())
                    .map(move |model| (provider, model))
            })
            .find(lacks_price)
    }

    pub fn has_prices(&self) -> bool {
        !self.prices.is_empty()
    }
}

/// The position of the provider that a route or a price names.
fn find_provider(name: &str, names: &[String]) -> Result<usize, String> {
    names.iter().position(|known| known == name).ok_or_else(|| {
        let nearest = names
            .iter()
            .min_by_key(|known| strsim::damerau_levenshtein(known, name));
        match nearest {
            Some(nearest) => format!("no provider is named `{name}`; did you mean `{nearest}`?"),
            None => format!("no provider is named `{name}`; add a [[provider]] section"),
        }
    })
}

/// The names of providers and keys go into headers, metric labels and logs.
pub(super) fn check_name(name: &Spanned<String>, checker: &mut Checker) {
    let fits = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if !(1..=64).contains(&name.get_ref().len()) || !name.get_ref().chars().all(fits) {
        let message = "a name has 1 to 64 ASCII letters, digits, hyphens, underscores or dots";
        checker.problem(name.span(), message);
    }
}
