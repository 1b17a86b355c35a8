//! Reads and decompresses a request's body, within the limits on size, time and memory.

use std::io::Read;
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use http::HeaderMap;
use http::header::CONTENT_ENCODING;
use http_body::Body as _;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout, timeout_at};

use super::blocking::{LARGE, run_blocking_if_large};
use super::capacity::{Reservation, overloaded};
use crate::config::Limits;
use crate::wire::ApiError;

/// A sender slower than this, in bytes a second, uses up its `client_timeout`.
const SLOWEST_PACE: f64 = 8192.0;

/// The whole body, decompressed. Its bytes count against `reservation`.
pub async fn read(
    mut body: Body,
    headers: &mut HeaderMap,
    limits: &Limits,
    reservation: &mut Reservation,
) -> Result<Bytes, ApiError> {
    let collected = collect(&mut body, limits, reservation).await;
    let bytes = collected.inspect_err(|_| discard(body))?;
    let Some(encoding) = headers.remove(CONTENT_ENCODING) else {
        return Ok(bytes);
    };
    let encoding = String::from_utf8_lossy(encoding.as_bytes())
        .trim()
        .to_lowercase();
    let decoder: Box<dyn Read> = match encoding.as_str() {
        "" | "identity" => return Ok(bytes),
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(&bytes[..])),
        "deflate" => Box::new(ZlibDecoder::new(&bytes[..])),
        "zstd" => Box::new(zstd_decoder(&bytes).map_err(broken)?),
        other => {
            let message = format!(
                "The content encoding `{other:.40}` is not read; use gzip, deflate, zstd or none."
            );
            return Err(ApiError::new(415, "unsupported_encoding", message));
        }
    };
    // A small body can unpack to a large one.
    run_blocking_if_large(usize::MAX, || unpack(decoder, limits, reservation))
}

async fn collect(
    body: &mut Body,
    limits: &Limits,
    reservation: &mut Reservation,
) -> Result<Bytes, ApiError> {
    if body.size_hint().lower() > limits.request_bytes as u64 {
        return Err(too_large(limits));
    }
    let (started, mut whole) = (Instant::now(), Vec::new());
    loop {
        let earned = Duration::from_secs_f64(whole.len() as f64 / SLOWEST_PACE);
        let deadline = Instant::now().min(started + earned) + limits.client_timeout;
        let Ok(frame) = timeout_at(deadline, body.frame()).await else {
            let message = "The request's body came more slowly than `client_timeout` allows.";
            return Err(ApiError::new(408, "request_timeout", message));
        };
        let data = match frame {
            None => return Ok(whole.into()),
            Some(Ok(frame)) => frame.into_data().unwrap_or_default(),
            Some(Err(_)) => {
                return Err(ApiError::new(
                    400,
                    "broken_body",
                    "The request's body broke off.",
                ));
            }
        };
        admit(whole.len(), data.len(), limits, reservation)?;
        if whole.is_empty() && body.is_end_stream() {
            return Ok(data);
        }
        whole.reserve(data.len() + (body.size_hint().lower() as usize).min(LARGE));
        whole.extend_from_slice(&data);
    }
}

fn unpack(
    mut decoder: impl Read,
    limits: &Limits,
    reservation: &mut Reservation,
) -> Result<Bytes, ApiError> {
    let (mut whole, mut piece) = (Vec::new(), vec![0; 64 << 10]);
    loop {
        let length = decoder.read(&mut piece).map_err(broken)?;
        if length == 0 {
            return Ok(whole.into());
        }
        admit(whole.len(), length, limits, reservation)?;
        whole.extend_from_slice(&piece[..length]);
    }
}

fn zstd_decoder(bytes: &[u8]) -> std::io::Result<impl Read> {
    let mut decoder = zstd::Decoder::with_buffer(bytes)?;
    // A frame chooses how much memory its reader takes. HTTP allows it 8 MiB.
    decoder.window_log_max(23)?;
    Ok(decoder)
}

fn broken(error: std::io::Error) -> ApiError {
    let message = format!("The request's body cannot be decompressed: {error}.");
    ApiError::new(400, "broken_body", message)
}

fn admit(
    held: usize,
    more: usize,
    limits: &Limits,
    reservation: &mut Reservation,
) -> Result<(), ApiError> {
    if held + more > limits.request_bytes {
        return Err(too_large(limits));
    }
    let room = limits.buffered_bytes.max(limits.request_bytes);
    reservation
        .grow(more, room)
        .then_some(())
        .ok_or_else(|| overloaded("buffered_bytes"))
}

pub fn too_large(limits: &Limits) -> ApiError {
    let limit = limits.request_bytes;
    let message =
        format!("The request's body is over the limit of {limit} bytes (`request_bytes`).");
    ApiError::new(413, "request_too_large", message)
}

/// Reads on for a moment after a refusal. Closing at once would reset a client that is still
/// sending, and it would never see why.
pub fn discard(mut body: Body) {
    if !body.is_end_stream() {
        let drain = async move { while let Some(Ok(_)) = body.frame().await {} };
        tokio::spawn(timeout(Duration::from_secs(2), drain));
    }
}

/// A small JSON body. `shape` tells the client what was expected.
pub fn json<T: serde::de::DeserializeOwned>(body: &[u8], shape: &str) -> Result<T, ApiError> {
    serde_json::from_slice(body).map_err(|cause| {
        ApiError::new(
            400,
            "invalid_request",
            format!("the body must be {shape}: {cause}"),
        )
    })
}
