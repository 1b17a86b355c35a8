//! Trace context on upstream calls, and spans exported to a mock collector.

use super::{NO_DATE, WITH_DATE, eager_model};
use crate::support::{Gateway, Provider, Script, Setup, request, user};

const TRACE_ID: &str = "0af7651916cd43dd8448eb211c80319d";
const CLIENT_SPAN: &str = "b7ad6b7169203331";

fn traceparent() -> String {
    format!("00-{TRACE_ID}-{CLIENT_SPAN}-01")
}

/// The strings, bytes and messages at a path of field numbers in a protobuf message.
fn fields<'a>(mut message: &'a [u8], path: &[u64]) -> Vec<&'a [u8]> {
    fn varint(rest: &mut &[u8]) -> u64 {
        let last = rest.iter().position(|byte| byte & 0x80 == 0).unwrap();
        let bytes = rest.split_off(..=last).unwrap().iter().rev();
        bytes.fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f))
    }
    let Some((number, deeper)) = path.split_first() else {
        return vec![message];
    };
    let mut found = Vec::new();
    while !message.is_empty() {
        let tag = varint(&mut message);
        let length = match tag & 7 {
            0 => {
                varint(&mut message);
                0
            }
            1 => 8,
            2 => varint(&mut message) as usize,
            _ => 4,
        };
        let value = message.split_off(..length).unwrap();
        if tag == number << 3 | 2 {
            found.extend(fields(value, deeper));
        }
    }
    found
}

fn attribute<'a>(pairs: &[&'a [u8]], key: &str) -> &'a str {
    let mut pairs = pairs.iter();
    let pair = pairs.find(|pair| fields(pair, &[1]) == [key.as_bytes()]);
    str::from_utf8(fields(pair.expect(key), &[2, 1])[0]).unwrap()
}

#[tokio::test]
async fn the_clients_trace_reaches_every_upstream_call() {
    let provider = eager_model().await;
    let gateway = Gateway::start(&provider).await;
    let headers = [("traceparent", &*traceparent()), ("tracestate", "shop=1")];
    let body = request(&[user(NO_DATE)], false);
    gateway.chat_with(&body, &headers).await;

    let seen = provider.seen();
    assert_eq!(seen.len(), 2);
    for call in seen {
        assert_eq!(call.headers["traceparent"], traceparent());
        assert_eq!(call.headers["tracestate"], "shop=1");
    }
    gateway.logged(TRACE_ID).await;
}

#[tokio::test]
async fn a_span_between_client_and_provider_is_exported_before_exit() {
    let provider = eager_model().await;
    let collector = Provider::always(Script::json(200, "")).await;
    let base = collector.url.strip_suffix("/v1").unwrap();
    let config = format!("[telemetry]\notlp_endpoint = '{base}'");
    let by_config = Setup::upstream(&provider).config(&config);
    let by_variable = Setup::upstream(&provider).env("OTEL_EXPORTER_OTLP_ENDPOINT", base);
    for setup in [by_config, by_variable] {
        let setup = setup.env("OTEL_EXPORTER_OTLP_HEADERS", "x-team=shop");
        let mut gateway = setup.start().await;
        let body = request(&[user(WITH_DATE)], true);
        let parent = [("traceparent", &*traceparent())];
        gateway.chat_with(&body, &parent).await;
        gateway.signal("TERM");
        assert!(gateway.exit_status().await.success());

        let export = collector.take_seen().pop().expect("an export");
        assert_eq!(export.path, "/v1/traces");
        assert_eq!(export.headers["x-team"], "shop");
        let resource = fields(&export.body, &[1, 1, 1]);
        assert_eq!(attribute(&resource, "service.name"), "clarigate");
        let [span] = fields(&export.body, &[1, 2, 2])[..] else {
            panic!("not one span");
        };
        let [trace, own, parent] = [1, 2, 4].map(|id| hex::encode(fields(span, &[id])[0]));
        assert_eq!((&*trace, &*parent), (TRACE_ID, CLIENT_SPAN));
        let upstream = &provider.take_seen()[0].headers["traceparent"];
        assert_eq!(upstream, &format!("00-{TRACE_ID}-{own}-01"));
        assert_eq!(fields(span, &[5]), [b"chat m"]);
        let attributes = fields(span, &[9]);
        assert_eq!(attribute(&attributes, "clarigate.outcome"), "deliver");
        assert!(!String::from_utf8_lossy(&export.body).contains("A-7731"));
    }
}

#[tokio::test]
async fn a_failing_collector_costs_a_warning_and_no_request() {
    let provider = eager_model().await;
    let collector = Provider::always(Script::json(400, "")).await;
    let gateway = Setup::upstream(&provider)
        .env("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", &collector.url)
        .env("OTEL_BSP_SCHEDULE_DELAY", "20")
        .start()
        .await;
    for _ in 0..2 {
        let reply = gateway.chat(&request(&[user(WITH_DATE)], false)).await;
        assert_eq!(reply.outcome(), "deliver");
        gateway.logged("spans do not reach the collector").await;
    }
}
