//! The model that takes the second look for `eval`, and drafts rules for `init`.

use std::cell::Cell;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderValue;
use http::header::AUTHORIZATION;
use serde_json::Value;
use tokio::runtime::Runtime;

use super::terminal::on_one_line;
use crate::config::Config;
use crate::provider::{Caller, Failure, Fault, Outbound, Providers};
use crate::server::SecondLook;
use crate::wire::json::Object;
use crate::wire::responses::NoStore;
use crate::wire::{Answer, Api, Consultation, Message, Purpose, Subject};

const LARGEST_REPLY: usize = 1 << 20;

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
                request: &Object::default(),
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

    /// For a request that the command cannot do without.
    pub fn ask(&self, consultation: &Consultation) -> Result<Answer, String> {
        let subject = Subject {
            request: &Object::default(),
            history: &[],
        };
        let body = consultation
            .bodies(Api::Chat, &self.name, subject)
            .swap_remove(0);
        let sent =
            async { tokio::time::timeout(self.timeout, self.send(body, consultation)).await };
        let waited = humantime::format_duration(self.timeout);
        let late = |_| format!("the model gave no answer within {waited}; see --timeout");
        let answer = self.runtime.block_on(sent).map_err(late)?;
        answer.map_err(|failure| self.in_words(&failure))
    }

    async fn send(&self, body: String, consultation: &Consultation) -> Result<Answer, Failure> {
        let tool = consultation.tool.name;
        let tools: Arc<[String]> = [tool.to_owned()].into();
        let outbound = Outbound {
            api: Api::Chat,
            caller: &self.caller,
            body: body.into(),
            stream: false,
            purpose: Purpose::Reply,
            forced_tool: Some(tool),
            judged_tools: Some(&tools),
            is_amended: false,
            adds_usage: false,
            store: &NoStore,
            reply_limit: LARGEST_REPLY,
        };
        let mut chain = self.providers.chain(&self.name, &self.caller)?;
        let (mut upstream, mut reply) = (chain.next(&outbound, &mut Vec::new()).await?, Vec::new());
        while let Some(chunk) = upstream.chunk().await.map_err(|fault| fault.to_error())? {
            reply.extend_from_slice(&chunk);
            if reply.len() > LARGEST_REPLY {
                return Err(Fault::TooLarge(LARGEST_REPLY).to_error().into());
            }
        }
        let reply = consultation.read(Api::Chat, &String::from_utf8_lossy(&reply));
        let (reply, _) = reply.map_err(|error| Fault::from(error).to_error())?;
        Ok(reply.answers.into_iter().next().unwrap_or_default())
    }

    fn in_words(&self, failure: &Failure) -> String {
        let body = match failure {
            Failure::Gateway(error) => return error.message.clone(),
            Failure::Provider { body, .. } => String::from_utf8_lossy(body),
        };
        let parsed: Value = body.parse().unwrap_or_default();
        let mut said = on_one_line(parsed["error"]["message"].as_str().unwrap_or(&body));
        // Some providers repeat the key that they refuse.
        let bearer = self.caller.headers.get(AUTHORIZATION);
        let key = bearer.and_then(|bearer| bearer.to_str().ok()?.strip_prefix("Bearer "));
        if let Some(key) = key.filter(|key| !key.is_empty()) {
            said = said.replace(key, "…");
        }
        let status = failure.status();
        let hint = match status {
            401 | 403 if key.is_none() => " (name the key's variable with --api-key-env)",
            _ => "",
        };
        format!("the provider answered {status}: {said:.300}{hint}")
    }
}
