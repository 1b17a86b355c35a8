//! Keeps a conversation going whose earlier thinking the provider refuses, because the gateway's
//! additions have changed since. `wire::thinking` has the background.

use http::HeaderValue;

use super::Outbound;
use super::attempt_error::AttemptError;
use super::endpoint::{AttemptResult, Target};
use crate::wire::{Api, thinking};

const BETAS: &str = "anthropic-beta";

impl Target {
    /// Has the provider drop the blocks that do not fit. Where it cannot, all of them are left out.
    pub(super) async fn post_past_bound_thinking(
        &self,
        outbound: &Outbound<'_>,
        error: Box<AttemptError>,
    ) -> AttemptResult {
        let dropping =
            (outbound.api == Api::Messages).then(|| thinking::dropping_misfits(&outbound.body));
        if let Some(body) = dropping.flatten() {
            let mut caller = outbound.caller.clone();
            let own = caller
                .headers
                .get_all(BETAS)
                .iter()
                .map(HeaderValue::as_bytes);
            let betas: Vec<_> = own.chain([thinking::BETA.as_bytes()]).collect();
            if let Ok(betas) = HeaderValue::from_bytes(&betas.join(&b',')) {
                caller.headers.insert(BETAS, betas);
            }
            let (body, caller) = (body.into(), &caller);
            match self
                .post_adapting(
                    &Outbound {
                        body,
                        caller,
                        ..*outbound
                    },
                    None,
                )
                .await
            {
                Err(error) if error.failure.status() == 400 => {}
                sent => return sent,
            }
        }
        let body = thinking::without_any(&outbound.body).ok_or(error)?.into();
        self.post_adapting(&Outbound { body, ..*outbound }, None)
            .await
    }
}
