//! Sends the second look, which is one unstreamed request of the gateway's own. The gate builds the
//! request and checks the answer. The driver and `clarigate eval` both send it through here.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::blocking::run_blocking_if_large;
use crate::provider::{
    Attempt, Caller, Failure, FallbackChain, Fault, Outbound, Providers, Upstream,
};
use crate::wire::responses::NoStore;
use crate::wire::{Answer, Api, CITE, Consultation, Purpose, Spend, Subject, other_models};

const LARGEST_REPLY: usize = 1 << 20;

pub struct SecondLook<'a> {
    pub providers: &'a Providers,
    pub api: Api,
    pub caller: &'a Caller,
    pub model: &'a str,
    pub timeout: Duration,
    pub subject: Subject<'a>,
}

#[derive(Default)]
pub struct Consulted {
    /// None where the request failed or ran out of time.
    pub answer: Option<Answer>,
    /// In the API's own form.
    pub usage: Option<Value>,
    pub tries: Vec<Attempt>,
}

impl SecondLook<'_> {
    /// What the look costs goes into `spend` as it arises, since the caller may be dropped.
    pub async fn consult(&self, consultation: &Consultation, spend: &mut Vec<Spend>) -> Consulted {
        let (mut consulted, deadline) = (Consulted::default(), Instant::now() + self.timeout);
        let size = self.subject.request.iter().map(|(_, raw)| raw.len()).sum();
        let bodies = run_blocking_if_large(size, || {
            consultation.bodies(self.api, self.model, self.subject)
        });
        for body in bodies {
            let Ok(mut chain) = self.providers.chain(self.model, self.caller) else {
                break;
            };
            let call = self.call(consultation, &mut chain, body.into(), &mut consulted, spend);
            let sent = timeout_at(deadline, call).await;
            consulted.tries.extend_from_slice(chain.tries());
            if !matches!(sent, Ok(Err(failure)) if may_be_about_the_body(&failure)) {
                break;
            }
        }
        consulted
    }

    async fn call(
        &self,
        consultation: &Consultation,
        chain: &mut FallbackChain,
        body: Bytes,
        consulted: &mut Consulted,
        spend: &mut Vec<Spend>,
    ) -> Result<(), Failure> {
        let tools: Arc<[String]> = [CITE.to_owned()].into();
        let outbound = Outbound {
            api: self.api,
            caller: self.caller,
            body: body.clone(),
            stream: false,
            purpose: Purpose::SecondLook,
            forced_tool: Some(CITE),
            judged_tools: Some(&tools),
            is_amended: false,
            adds_usage: false,
            store: &NoStore,
            reply_limit: LARGEST_REPLY,
        };
        let mut upstream = chain.next(&outbound, spend).await?;
        // A reply that is junk says nothing of the provider's health, and is not worth another try.
        let Ok(text) = read(&mut upstream).await else {
            return Ok(());
        };
        chain.succeeded(&upstream);
        let (reply, usage) = consultation.read(self.api, &text).unwrap_or_default();
        self.providers
            .settle(spend, &reply, &other_models(&body, None));
        (consulted.usage, consulted.answer) = (usage, reply.answers.into_iter().next());
        Ok(())
    }
}

/// A model that cannot see images says so with a 400, at OpenRouter with a 404, and at llama.cpp
/// with a 500.
fn may_be_about_the_body(failure: &Failure) -> bool {
    matches!(failure.status(), 400 | 404 | 413 | 415 | 422 | 500)
}

async fn read(upstream: &mut Upstream) -> Result<String, Fault> {
    let mut body = Vec::new();
    while let Some(chunk) = upstream.chunk().await? {
        if body.len() + chunk.len() > LARGEST_REPLY {
            return Err(Fault::TooLarge(LARGEST_REPLY));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(String::from_utf8_lossy(&body).into_owned())
}
