//! Chooses the API in which a provider is called. A Responses or Messages request is sent as it is,
//! or translated to chat completions if the config or a 404 shows that the provider lacks that API.

use std::borrow::Cow;
use std::sync::atomic::Ordering;

use bytes::Bytes;

use super::attempt_error::AttemptError;
use super::endpoint::Endpoint;
use super::endpoint::{AttemptResult, Discovery, Target};
use super::translation::Translation;
use super::{Outbound, headers};
use crate::config::upstream::ApiSupport;
use crate::wire::chat::translate::without_extras;
use crate::wire::chat::without_null_refusals;
use crate::wire::{Api, GeneratedId, messages, responses, thinking};

impl Endpoint {
    fn discovery(&self, api: Api) -> &Discovery {
        &self.discovery[usize::from(api == Api::Messages)]
    }

    /// None while it is not known.
    pub(super) fn support(&self, api: Api) -> Option<ApiSupport> {
        let quirks = &self.settings.quirks;
        let configured = if api == Api::Messages {
            quirks.messages_api
        } else {
            quirks.responses_api
        };
        configured.or(self
            .discovery(api)
            .lacks_route
            .load(Ordering::Relaxed)
            .then_some(ApiSupport::Translate))
    }

    pub(super) fn may_translate(&self, api: Api) -> bool {
        api != Api::Chat
            && match self.support(api) {
                Some(support) => support == ApiSupport::Translate,
                None => !self.discovery(api).has_served.load(Ordering::Relaxed),
            }
    }
}

impl Target {
    /// Sends a governed request, in the form that this provider takes. `is_last_resort` says that
    /// no other provider of the route could take the request untranslated.
    pub async fn call(&self, outbound: &Outbound<'_>, is_last_resort: bool) -> AttemptResult {
        match outbound.api {
            Api::Chat => match self.post_untranslated(outbound).await {
                Err(error) if error.refuses("refusal") => {
                    Box::pin(self.post_without_refusals(outbound, error)).await
                }
                sent => sent,
            },
            Api::Responses | Api::Messages => {
                Box::pin(self.call_natively_or_translated(outbound, is_last_resort)).await
            }
        }
    }

    async fn post_untranslated(&self, outbound: &Outbound<'_>) -> AttemptResult {
        match self.post_adapting(outbound, None).await {
            Err(error) if outbound.is_amended && error.refuses(thinking::MISMATCH) => {
                Box::pin(self.post_past_bound_thinking(outbound, error)).await
            }
            sent => sent,
        }
    }

    /// A request that is otherwise copied may still echo a `"refusal": null` of the gateway's own.
    async fn post_without_refusals(
        &self,
        outbound: &Outbound<'_>,
        error: Box<AttemptError>,
    ) -> AttemptResult {
        let Cow::Owned(body) =
            without_null_refusals(str::from_utf8(&outbound.body).unwrap_or_default())
        else {
            return Err(error);
        };
        let body = body.into();
        self.post_adapting(&Outbound { body, ..*outbound }, None)
            .await
    }

    async fn call_natively_or_translated(
        &self,
        outbound: &Outbound<'_>,
        is_last_resort: bool,
    ) -> AttemptResult {
        let Discovery {
            has_served,
            lacks_route,
        } = self.endpoint.discovery(outbound.api);
        match self.endpoint.support(outbound.api) {
            Some(ApiSupport::Native) => return self.call_natively(outbound).await,
            Some(ApiSupport::Translate) => {
                return self.call_translated(outbound, is_last_resort).await;
            }
            None => {}
        }
        match self.call_natively(outbound).await {
            Err(error) if error.may_be_unknown_route() => {}
            reply => {
                has_served.fetch_or(reply.is_ok(), Ordering::Relaxed);
                return reply;
            }
        }
        // A 404 may as well be about the model. Only a chat call that works tells them apart.
        let upstream = self.call_translated(outbound, is_last_resort).await?;
        if !has_served.load(Ordering::Relaxed) && !lacks_route.swap(true, Ordering::Relaxed) {
            let (provider, api) = (self.provider(), outbound.api.name());
            tracing::info!(
                provider,
                api,
                "the provider lacks this API; translating to chat completions"
            );
        }
        Ok(upstream)
    }

    async fn call_natively(&self, outbound: &Outbound<'_>) -> AttemptResult {
        let body = match outbound.api {
            Api::Messages => messages::translate::without_translated_parts(&outbound.body),
            _ => responses::without_own_ids(&outbound.body),
        };
        let body = body.map_or_else(|| outbound.body.clone(), Bytes::from);
        self.post_untranslated(&Outbound { body, ..*outbound })
            .await
    }

    async fn call_translated(
        &self,
        outbound: &Outbound<'_>,
        is_last_resort: bool,
    ) -> AttemptResult {
        let translate = |body: &[u8]| match outbound.api {
            Api::Messages => messages::translate::to_chat(body, generated_id()),
            _ => responses::translate::to_chat(body, outbound.store, generated_id()),
        };
        let translated = translate(&outbound.body).or_else(|error| {
            let plainer = is_last_resort
                .then(|| without_extras(&outbound.body))
                .flatten();
            translate(plainer.ok_or(error)?.as_bytes())
        });
        let caller = match outbound.api {
            Api::Messages => &headers::as_chat_client(outbound.caller),
            _ => outbound.caller,
        };
        let (body, mut translator) = translated.map_err(AttemptError::of_translation)?;
        translator.judged_tools = outbound.judged_tools.cloned();
        let chat = Outbound {
            api: Api::Chat,
            body: body.into(),
            caller,
            ..*outbound
        };
        let sent = self.post_adapting(&chat, Some(outbound.api)).await;
        let mut upstream = sent.map_err(|error| error.with_standard_overflow())?;
        let translation = Translation::new(translator, &mut upstream.headers, outbound);
        upstream.translate(translation);
        Ok(upstream)
    }
}

/// A random id for a reply that the gateway writes. It must be hard to guess, since whoever has it
/// may continue the conversation.
pub fn generated_id() -> GeneratedId {
    let mut random = [0; 16];
    getrandom::fill(&mut random).unwrap_or_else(|_| fastrand::fill(&mut random));
    GeneratedId {
        id: hex::encode(random),
        created: jiff::Timestamp::now().as_second(),
    }
}
