//! The [`Agent`] builder: a model, its system prompt, tools and contracts. It starts the in-process
//! gateway that its turns go through.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use axum::body::Body;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderValue, Request};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Map, Value, json};
use tokio::sync::OnceCell;

use super::{DialogueError, History};
use crate::config::Config;
use crate::contract::Contract;
use crate::gate::Policy;
use crate::ledger::Ledger;
use crate::server::Gateway;

/// A model with an identity and tools, behind the gate. `T` is its [output](Self::output).
///
/// An agent holds no conversation, so one can serve many at once. Keep it: it starts its gate and
/// its connections on the first turn, where a faulty setting is reported as `invalid_agent`.
pub struct Agent<T = ()> {
    profile: Profile,
    gateway: OnceCell<Arc<Gateway>>,
    output: PhantomData<fn() -> T>,
}

#[derive(Default)]
struct Profile {
    name: String,
    upstream: String,
    model: String,
    key: Option<SecretString>,
    identity: Vec<String>,
    contracts: Vec<Contract>,
    tools: Vec<Value>,
    context: Value,
    output_task: Option<String>,
}

impl Agent {
    /// `upstream` is an OpenAI-compatible provider's base URL, such as `http://127.0.0.1:8080/v1`.
    pub fn new(
        name: impl Into<String>,
        upstream: impl Into<String>,
        model: impl Into<String>,
    ) -> Self {
        Self::of(Profile {
            name: name.into(),
            upstream: upstream.into(),
            model: model.into(),
            ..Profile::default()
        })
    }
}

impl<T> Agent<T> {
    /// The key that the provider gets as a bearer token.
    #[must_use]
    pub fn api_key(mut self, key: impl Into<String>) -> Self {
        self.profile.key = Some(key.into().into());
        Self::of(self.profile)
    }

    /// Adds a paragraph to the system prompt. What it states counts as evidence.
    #[must_use]
    pub fn identity(mut self, block: impl Into<String>) -> Self {
        self.profile.identity.push(block.into());
        Self::of(self.profile)
    }

    /// Adds a written contract. An agent with no [tool](Self::tool) gets one for each contract.
    #[must_use]
    pub fn contract(mut self, contract: Contract) -> Self {
        self.profile.contracts.push(contract);
        Self::of(self.profile)
    }

    /// Adds a tool: an entry of a chat completion's `tools`, or only its `function`.
    /// A tool with no written contract gets an inferred one.
    #[must_use]
    pub fn tool(mut self, definition: Value) -> Self {
        self.profile.tools.push(match definition.get("name") {
            Some(_) => json!({"type": "function", "function": definition}),
            None => definition,
        });
        Self::of(self.profile)
    }

    /// A JSON object that the application vouches for in every turn. Rules see it as `context`,
    /// and the model never does. Member by member, it wins over the context of
    /// [one turn](super::dialogue_with_context).
    #[must_use]
    pub fn context(mut self, context: Value) -> Self {
        self.profile.context = context;
        Self::of(self.profile)
    }

    /// Makes the arguments of a call of `task`, one of the agent's tools, its typed output.
    #[must_use]
    pub fn output<U>(mut self, task: impl Into<String>) -> Agent<U> {
        self.profile.output_task = Some(task.into());
        Agent::of(self.profile)
    }

    /// The name under which its replies stand in a history.
    pub fn name(&self) -> &str {
        &self.profile.name
    }

    fn of(profile: Profile) -> Self {
        Self {
            profile,
            gateway: OnceCell::new(),
            output: PhantomData,
        }
    }

    pub(super) fn output_task(&self) -> Option<&str> {
        self.profile.output_task.as_deref()
    }

    pub(crate) async fn gateway(&self) -> Result<&Arc<Gateway>, DialogueError> {
        self.gateway.get_or_try_init(|| self.profile.start()).await
    }

    pub(super) fn request(
        &self,
        history: &History,
        context: &Value,
    ) -> Result<Request<Body>, DialogueError> {
        let profile = &self.profile;
        let mut messages = history.for_model();
        if !profile.identity.is_empty() {
            let content = profile.identity.join("\n\n");
            messages.insert(0, json!({"role": "system", "content": content}));
        }
        let mut body = json!({"model": profile.model, "messages": messages});
        let tools = profile.offered();
        if !tools.is_empty() {
            body["tools"] = tools.into();
        }
        let mut request =
            Request::post("/v1/chat/completions").header(CONTENT_TYPE, "application/json");
        if let Some(bearer) = profile.bearer()? {
            request = request.header(AUTHORIZATION, bearer);
        }
        let mut context = members(context)?;
        context.extend(members(&profile.context)?);
        if !context.is_empty() {
            // JSON allows this one control character, and a header does not.
            let text = Value::from(context)
                .to_string()
                .replace('\u{7f}', "\\u007f");
            request = request.header("x-clarigate-context", text.as_bytes());
        }
        let request = request.body(body.to_string().into());
        request.map_err(DialogueError::invalid_agent)
    }
}

fn members(context: &Value) -> Result<Map<String, Value>, DialogueError> {
    match context {
        Value::Null => Ok(Map::new()),
        Value::Object(members) => Ok(members.clone()),
        _ => Err(DialogueError::new(
            "invalid_context",
            "the context must be a JSON object",
        )),
    }
}

impl Profile {
    fn offered(&self) -> Vec<Value> {
        if self.tools.is_empty() {
            self.contracts.iter().map(Contract::tool).collect()
        } else {
            self.tools.clone()
        }
    }

    fn bearer(&self) -> Result<Option<HeaderValue>, DialogueError> {
        let Some(key) = &self.key else {
            return Ok(None);
        };
        let mut bearer = HeaderValue::try_from(format!("Bearer {}", key.expose_secret().trim()))
            .map_err(|_| DialogueError::invalid_agent("the key holds a control character"))?;
        bearer.set_sensitive(true);
        Ok(Some(bearer))
    }

    fn policy(&self) -> Result<Policy, String> {
        let policy = Policy::new(self.contracts.clone());
        let mut tasks: Vec<_> = self.contracts.iter().map(Contract::task).collect();
        tasks.sort_unstable();
        if let Some(pair) = tasks.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(format!("the task `{}` has two contracts", pair[0]));
        }
        let plan = policy.plan(&Value::from(self.offered()).to_string());
        let plan = plan.map_err(|error| error.message)?;
        match &self.output_task {
            Some(task) if plan.task(task).is_none() => Err(format!(
                "the output is `{task}`, but the agent has no such tool"
            )),
            _ => Ok(policy),
        }
    }

    async fn start(&self) -> Result<Arc<Gateway>, DialogueError> {
        let mut config = Config::default();
        let upstream = config.upstream.use_only(&self.upstream);
        upstream.map_err(|cause| {
            DialogueError::invalid_agent(format!("the upstream URL is unusable: {cause}"))
        })?;
        self.bearer()?;
        let policy = self.policy().map_err(DialogueError::invalid_agent)?;
        let ledger = Ledger::in_memory().await;
        let ledger = ledger.map_err(DialogueError::invalid_agent)?;
        Gateway::new(config, policy, ledger).map_err(DialogueError::invalid_agent)
    }
}

/// Leaves out the context, the key, and the URL, which may hold one.
impl<T> fmt::Debug for Agent<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Agent")
            .field("name", &self.profile.name)
            .field("model", &self.profile.model)
            .finish_non_exhaustive()
    }
}
