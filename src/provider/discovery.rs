//! A Responses request, at a provider that may have only chat completions.

use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;

use super::Outbound;
use super::attempt_error::AttemptError;
use super::endpoint::{AttemptResult, Target};
use super::translation::Translation;
use crate::config::upstream::ResponsesApi;
use crate::wire::responses::{self, translate};
use crate::wire::{Api, GeneratedId};

/// What a provider's answers have shown, where its `responses_api` is unset.
#[derive(Default)]
pub struct Discovery {
    has_served: AtomicBool,
    lacks_route: AtomicBool,
}

impl Target {
    pub(super) async fn call_responses(&self, outbound: &Outbound<'_>) -> AttemptResult {
        let Discovery {
            has_served,
            lacks_route,
        } = &self.endpoint.discovery;
        match self.endpoint.settings.quirks.responses_api {
            Some(ResponsesApi::Native) => return self.call_natively(outbound).await,
            None if !lacks_route.load(Ordering::Relaxed) => {}
            _ => return self.call_translated(outbound).await,
        }
        match self.call_natively(outbound).await {
            Err(error) if error.may_be_unknown_route() => {}
            reply => {
                has_served.fetch_or(reply.is_ok(), Ordering::Relaxed);
                return reply;
            }
        }
        // A 404 may as well be about the model. Only a chat call that works tells them apart.
        let upstream = self.call_translated(outbound).await?;
        if !has_served.load(Ordering::Relaxed) && !lacks_route.swap(true, Ordering::Relaxed) {
            let provider = self.provider();
            tracing::info!(
                provider,
                "no Responses API; translating to chat completions"
            );
        }
        Ok(upstream)
    }

    async fn call_natively(&self, outbound: &Outbound<'_>) -> AttemptResult {
        let body = responses::without_own_ids(&outbound.body);
        let body = body.map_or_else(|| outbound.body.clone(), Bytes::from);
        self.post(&Outbound { body, ..*outbound }).await
    }

    async fn call_translated(&self, outbound: &Outbound<'_>) -> AttemptResult {
        let (body, mut translator) =
            translate::to_chat(&outbound.body, outbound.store, generated_id())
                .map_err(AttemptError::of_translation)?;
        translator.judged_tools = outbound.judged_tools.cloned();
        let chat = Outbound {
            api: Api::Chat,
            body: body.into(),
            ..*outbound
        };
        let mut upstream = self.post_adapting(&chat, true).await?;
        let translation = Translation::new(translator, &mut upstream.headers, outbound);
        upstream.translate(translation);
        Ok(upstream)
    }
}

/// For a response that the gateway names. Whoever has its id may continue from it.
pub fn generated_id() -> GeneratedId {
    let random = || getrandom::u64().unwrap_or_else(|_| fastrand::u64(..));
    GeneratedId {
        id: format!("{:016x}{:016x}", random(), random()),
        created: jiff::Timestamp::now().as_second(),
    }
}
