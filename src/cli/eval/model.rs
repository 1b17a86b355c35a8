//! The model that takes the second look for `eval`.

use std::cell::Cell;
use std::error::Error;
use std::time::Duration;

use http::HeaderValue;
use http::header::AUTHORIZATION;
use tokio::runtime::Runtime;

use crate::config::Config;
use crate::provider::{Caller, Providers};
use crate::server::SecondLook;
use crate::wire::{Answer, Api, Consultation, Message, Subject};

pub struct Model {
    runtime: Runtime,
    providers: Providers,
    caller: Caller,
    name: String,
    timeout: Duration,
    pub tokens: Cell<u64>,
    /// What last went wrong with a request.
    pub fault: Cell<Option<&'static str>>,
}

impl Model {
    pub fn new(
        upstream: &str,
        name: &str,
        key: Option<String>,
        timeout: Duration,
    ) -> Result<Self, Box<dyn Error>> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let (mut config, mut caller) = (Config::default(), Caller::default());
        config
            .upstream
            .use_only(upstream)
            .map_err(|cause| format!("--upstream: {cause}"))?;
        if let Some(key) = key {
            let bearer = HeaderValue::try_from(format!("Bearer {}", key.trim()));
            caller.headers.insert(
                AUTHORIZATION,
                bearer.map_err(|_| "the key holds a control character")?,
            );
        }
        let providers = Providers::new(&config.upstream, None)?;
        Ok(Self {
            runtime,
            providers,
            caller,
            name: name.to_owned(),
            timeout,
            tokens: Cell::new(0),
            fault: Cell::new(None),
        })
    }

    /// An empty answer where the request fails.
    pub fn consult(&self, consultation: &Consultation, history: &[Message]) -> Answer {
        let look = SecondLook {
            providers: &self.providers,
            api: Api::Chat,
            caller: &self.caller,
            model: &self.name,
            timeout: self.timeout,
            subject: Subject {
                request: b"",
                history,
            },
        };
        let mut spend = Vec::new();
        let consulted = self
            .runtime
            .block_on(look.consult(consultation, &mut spend));
        let tokens: u64 = spend.iter().map(|spend| spend.usage.total()).sum();
        self.tokens.set(self.tokens.get() + tokens);
        if consulted.answer.is_none() {
            self.fault.set(
                consulted
                    .tries
                    .last()
                    .and_then(|attempt| attempt.fault)
                    .or(Some("timeout")),
            );
        }
        consulted.answer.unwrap_or_default()
    }
}
