//! Calls the providers. [`Providers`] maps a model to a route, and gives the driver a
//! [`FallbackChain`] for each upstream call.
//!
//! `fallback` chooses the provider of each attempt, `discovery` the API to call it with, and
//! `endpoint` sends the request. The result is an [`Upstream`] to read, or an `AttemptError`.

mod adaptation;
mod attempt_error;
mod billing;
mod bound_thinking;
mod credentials;
mod discovery;
mod endpoint;
mod fallback;
mod fault;
mod headers;
mod health;
mod quirks;
mod request_url;
mod translation;
mod transport;
mod upstream;
mod weights;

use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderMap, Method};

pub use credentials::credentials;
pub use discovery::generated_id;
pub use fallback::{Attempt, FallbackChain};
pub use fault::{Failure, Fault};
pub use quirks::with_model;
pub use upstream::Upstream;

use crate::config::upstream::{ApiSupport, Price, Questions, Retry, Route, RouteTarget, Settings};
use crate::wire::responses::ResponseStore;
use crate::wire::{Api, ApiError, Purpose, Spend};
use endpoint::{Endpoint, Target};

/// What an upstream call needs to know about the client.
#[derive(Clone, Default)]
pub struct Caller {
    /// The client's, as received.
    pub headers: HeaderMap,
    pub query: Option<String>,
    /// Its credentials are the gateway's own, and go to no provider.
    pub uses_gateway_key: bool,
    /// The same in every turn of one conversation. It is set only for a route with weights.
    pub conversation: [u8; 32],
}

/// A governed request, before any provider's quirks.
pub struct Outbound<'a> {
    pub api: Api,
    pub caller: &'a Caller,
    /// Uncompressed JSON.
    pub body: Bytes,
    pub stream: bool,
    pub purpose: Purpose,
    /// The body has this one tool, and requires a call.
    pub forced_tool: Option<&'static str>,
    /// The tools that the gate knows, where it has amended the request and judges the reply.
    pub judged_tools: Option<&'a Arc<[String]>>,
    /// The gateway adds to this conversation, so a refusal of its earlier thinking may be our doing.
    pub is_amended: bool,
    /// The gateway asked for usage, and the client did not.
    pub adds_usage: bool,
    /// What a Responses request may refer to by id.
    pub store: &'a dyn ResponseStore,
    /// The most bytes of a reply that translation may take in.
    pub reply_limit: usize,
}

/// Every provider of one loaded config.
pub struct Providers {
    endpoints: Vec<Arc<Endpoint>>,
    routes: Vec<Route>,
    prices: Vec<Price>,
    retry: Retry,
}

impl Providers {
    /// A provider that `previous` had too, at the same URL and with the same key, keeps its breaker.
    pub fn new(settings: &Settings, previous: Option<&Self>) -> Result<Self, String> {
        let mut clients = transport::Clients::default();
        let earlier = previous.map_or(&[][..], |previous| &previous.endpoints);
        let mut endpoints = Vec::new();
        for provider in &settings.providers {
            let name = &provider.name;
            let client = clients
                .build(provider)
                .map_err(|cause| format!("provider `{name}`: {cause}"))?;
            let health = earlier.iter().find_map(|old| old.health_for(provider));
            endpoints.push(Arc::new(Endpoint {
                takes_client_key: endpoints.is_empty() && !provider.has_own_key,
                settings: provider.clone(),
                client,
                health: health.unwrap_or_default(),
                discovery: Default::default(),
                learned: Default::default(),
            }));
        }
        Ok(Self {
            endpoints,
            routes: settings.routes.clone(),
            prices: settings.prices.clone(),
            retry: settings.retry,
        })
    }

    /// The providers for one upstream call of a turn.
    pub fn chain(&self, model: &str, caller: &Caller) -> Result<FallbackChain, ApiError> {
        let route = self.route(model)?;

        Ok(FallbackChain::new(
            self.targets(route, model, caller),
            self.retry,
        ))
    }

    pub fn is_weighted(&self, model: &str) -> bool {
        self.route(model).is_ok_and(Route::is_weighted)
    }

    /// Whether the model's route has `questions = "marker"`.
    pub fn asks_with_marker(&self, model: &str) -> bool {
        self.route(model)
            .is_ok_and(|route| route.questions == Questions::Marker)
    }

    /// Anthropic's `count_tokens`. None where the provider has nothing of the kind.
    pub async fn count_tokens(
        &self,
        caller: &Caller,
        model: &str,
        body: Bytes,
    ) -> Result<Option<Upstream>, Failure> {
        let target = self
            .targets(self.route(model)?, model, caller)
            .into_iter()
            .next()
            .ok_or_else(no_provider)?;
        if target.endpoint.support(Api::Messages) == Some(ApiSupport::Translate) {
            return Ok(None);
        }
        match target
            .pass(Method::POST, "/messages/count_tokens", caller, body)
            .await
        {
            Err(error) if error.may_be_unknown_route() => Ok(None),
            reply => reply.map(Some).map_err(|error| error.failure),
        }
    }

    /// Whether a model's marker is read as a question even in a request with no tools.
    pub fn reads_marker(&self, model: &str) -> bool {
        self.route(model)
            .is_ok_and(|route| route.reads_marker || route.questions == Questions::Marker)
    }

    /// Whether some provider may need this API's requests translated.
    pub fn may_translate(&self, api: Api) -> bool {
        (self.endpoints.iter()).any(|endpoint| endpoint.may_translate(api))
    }

    /// Each provider, and whether its breaker is closed.
    pub fn health(&self) -> Vec<(String, bool)> {
        let state = |e: &Arc<Endpoint>| (e.settings.name.to_string(), e.health.is_closed());
        self.endpoints.iter().map(state).collect()
    }

    /// For each provider, in the same order: what its latest calls show to be wrong, and whether it
    /// has answered any.
    pub fn troubles(&self) -> impl Iterator<Item = (Option<&'static str>, bool)> {
        self.endpoints
            .iter()
            .map(|endpoint| (endpoint.health.trouble(), endpoint.health.has_answered()))
    }

    /// Refuses a request that this very process sent.
    pub fn check_loop(&self, headers: &HeaderMap) -> Result<(), ApiError> {
        if !headers::came_from_here(headers) {
            return Ok(());
        }
        let message = "Clarigate is pointed at itself: a provider's URL leads back to this \
                       gateway, in a loop. Set it to the provider's own address.";
        Err(ApiError::new(508, "loop_detected", message))
    }

    /// Serves a route that carries no tool calls. It has no fallback: another provider has other
    /// files, and its embeddings do not mix with the first one's.
    pub async fn pass_through(
        &self,
        method: Method,
        path_and_query: &str,
        caller: &Caller,
        model: Option<&str>,
        body: Bytes,
        spend: &mut Vec<Spend>,
    ) -> Result<Upstream, Failure> {
        let target = match model {
            Some(model) => self
                .targets(self.route(model)?, model, &Caller::default())
                .into_iter()
                .next(),
            None => self.endpoints.first().map(|endpoint| Target {
                endpoint: Arc::clone(endpoint),
                model: "".into(),
                renames: false,
            }),
        };
        let target = target.ok_or_else(no_provider)?;
        spend.push(Spend::estimate(
            target.provider(),
            &target.model,
            Purpose::Reply,
            &body,
        ));
        let reply = target.pass(method, path_and_query, caller, body).await;
        reply.map_err(|error| {
            spend.pop_if(|_| !error.may_be_billed());
            error.failure
        })
    }

    fn route(&self, model: &str) -> Result<&Route, ApiError> {
        if self.endpoints.is_empty() {
            let message = "This gateway has no provider, and serves only POST /v1/clarigate/check. \
                           Start it with --upstream URL, or a config file with a [[provider]].";
            return Err(ApiError::new(404, "model_not_found", message));
        }
        let route = self.routes.iter().find(|route| route.model.matches(model));
        route.ok_or_else(|| {
            let message = format!("No route of this gateway serves the model `{model:.100}`.");
            ApiError {
                param: Some("model"),
                ..ApiError::new(404, "model_not_found", message)
            }
        })
    }

    fn targets(&self, route: &Route, model: &str, caller: &Caller) -> Vec<Target> {
        let asked: Arc<str> = model.into();
        let mut order: Vec<_> = route.targets.iter().collect();
        if route.is_weighted() && caller.conversation != [0; 32] {
            let rank = |target: &RouteTarget| {
                let provider = self
                    .endpoints
                    .get(target.provider)
                    .map_or("", |endpoint| &endpoint.settings.name);
                weights::rank(
                    &caller.conversation,
                    provider,
                    target.model.as_deref().unwrap_or_default(),
                    target.weight,
                )
            };
            order.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
        }
        let targets = order.into_iter().filter_map(|target| {
            let there = target.model.as_ref().unwrap_or(&asked);
            Some(Target {
                endpoint: Arc::clone(self.endpoints.get(target.provider)?),
                model: Arc::clone(there),
                renames: *there != asked,
            })
        });
        targets.collect()
    }
}

fn no_provider() -> ApiError {
    ApiError::new(502, "no_provider", "No provider can serve this request.")
}
