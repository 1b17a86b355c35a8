//! Sends the second look, which is one unstreamed request of the gateway's own. The gate builds the
//! request and checks the answer. The driver and `clarigate eval` both send it through here.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::provider::{self, Attempt, Caller, FallbackChain, Fault, Outbound, Providers, Upstream};
use crate::wire::responses::NoStore;
use crate::wire::{
    Answer, Api, CITE, Consultation, Purpose, Spend, TextCallFilter, Usage, read_whole,
};

const LARGEST_REPLY: usize = 1 << 20;

pub struct SecondLook<'a> {
    pub providers: &'a Providers,
    pub api: Api,
    pub caller: &'a Caller,
    pub model: &'a str,
    pub timeout: Duration,
}

#[derive(Default)]
pub struct Consulted {
    /// None where the request failed or ran out of time.
    pub answer: Option<Answer>,
    pub spend: Option<Spend>,
    /// In the API's own form.
    pub usage: Option<Value>,
    pub tries: Vec<Attempt>,
}

impl SecondLook<'_> {
    pub async fn consult(&self, consultation: &Consultation) -> Consulted {
        let mut consulted = Consulted::default();
        if let Ok(mut chain) = self.providers.chain(self.model, self.caller) {
            let body = self.api.consultation_body(self.model, consultation);
            let _ =
                tokio::time::timeout(self.timeout, self.call(&mut chain, &body, &mut consulted))
                    .await;
            consulted.tries = chain.tries().to_vec();
        }
        consulted
    }

    async fn call(
        &self,
        chain: &mut FallbackChain,
        body: &str,
        consulted: &mut Consulted,
    ) -> Option<()> {
        let tools: Arc<[String]> = [CITE.to_owned()].into();
        let outbound = Outbound {
            api: self.api,
            caller: self.caller,
            body: body.to_owned().into(),
            stream: false,
            forced_tool: Some(CITE),
            judged_tools: Some(&tools),
            adds_usage: false,
            store: &NoStore,
            reply_limit: LARGEST_REPLY,
        };
        let mut upstream = chain.next(&outbound).await.ok()?;
        let spend = consulted.spend.insert(Spend::estimate(
            &upstream.provider,
            &upstream.model,
            Purpose::SecondLook,
            body.len(),
        ));
        // A reply that is junk says nothing of the provider's health, and is not worth another try.
        let text = read(&mut upstream).await.ok()?;
        chain.succeeded(&upstream);
        let mut exchange = self
            .api
            .open(body.as_bytes(), &NoStore, provider::generated_id())
            .ok()?;
        let reply = read_whole(
            &mut *exchange,
            &text,
            TextCallFilter::new(Some(Arc::clone(&tools)), false),
        )
        .ok()?;
        spend.estimated = reply.usage.is_none();
        spend.usage = reply.usage.unwrap_or(Usage {
            output: Usage::tokens_in(text.len()),
            ..spend.usage
        });
        spend.cost = self
            .providers
            .cost(&spend.provider, &spend.model, spend.usage);
        (consulted.usage, consulted.answer) =
            (exchange.usage().take(), reply.answers.into_iter().next());
        Some(())
    }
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
