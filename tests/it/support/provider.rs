//! The scripted provider.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::{HeaderMap, Method, Response};
use axum::serve::ListenerExt;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::{Piece, Script};

/// A request as the provider got it.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: Method,
    /// With the query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub json: Value,
}

impl Seen {
    /// The field, where this is a forced `clarify`.
    pub fn forced_field(&self) -> Option<&str> {
        let tools = self.json["tools"]
            .as_array()
            .or(self.json["functions"].as_array())?;
        let [tool] = &tools[..] else { return None };
        let function = tool.get("function").unwrap_or(tool);
        let field = function
            .get("parameters")
            .unwrap_or(&function["input_schema"])["properties"]["field"]["enum"][0]
            .as_str();
        field.filter(|_| function["name"] == "clarify")
    }

    pub fn is_second_look(&self) -> bool {
        let tool = &self.json["tools"][0];
        tool.get("function").unwrap_or(tool)["name"] == "cite"
    }

    /// The fields that a second look asks about.
    pub fn doubted_fields(&self) -> Vec<&str> {
        let tool = &self.json["tools"][0];
        let function = tool.get("function").unwrap_or(tool);
        let schema = function
            .get("parameters")
            .unwrap_or(&function["input_schema"]);
        let fields =
            schema["properties"]["values"]["items"]["properties"]["field"]["enum"].as_array();
        fields
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect()
    }

    pub fn last_message(&self) -> &Value {
        self.json["messages"].as_array().unwrap().last().unwrap()
    }

    pub fn is_repair(&self) -> bool {
        let content = self.last_message()["content"].as_str();
        content.is_some_and(|text| text.starts_with("Not carried out"))
    }
}

pub struct Provider {
    /// The base URL, ending in "/v1".
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
    open: Arc<AtomicUsize>,
    _server: AbortOnDropHandle<()>,
}

struct OpenReply(Arc<AtomicUsize>);

impl Drop for OpenReply {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Provider {
    pub async fn start(answer: impl Fn(&Seen) -> Script + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let (seen, open) = (
            Arc::<Mutex<Vec<Seen>>>::default(),
            Arc::<AtomicUsize>::default(),
        );
        let shared = Arc::new((answer, seen.clone(), open.clone()));
        let serve = move |request: Request| async move {
            let (answer, seen, open) = &*shared;
            let (head, body) = request.into_parts();
            let body = axum::body::to_bytes(body, usize::MAX)
                .await
                .unwrap_or_default();
            let request = Seen {
                method: head.method,
                path: head.uri.to_string(),
                headers: head.headers,
                json: serde_json::from_slice(&body).unwrap_or_default(),
                body,
            };
            open.fetch_add(1, Ordering::SeqCst);
            seen.lock().unwrap().push(request.clone());
            respond(
                answer(&request).render(&request.json),
                OpenReply(open.clone()),
            )
        };
        let listener = listener.tap_io(|stream| stream.set_nodelay(true).unwrap_or_default());
        let server = axum::serve(listener, axum::Router::new().fallback(serve));
        let _server = AbortOnDropHandle::new(tokio::spawn(async { server.await.unwrap() }));
        Self {
            url,
            seen,
            open,
            _server,
        }
    }

    pub async fn always(script: Script) -> Self {
        Self::start(move |_| script.clone()).await
    }

    /// Answers with each script in turn, and then with the last one again.
    pub async fn in_turn(scripts: Vec<Script>) -> Self {
        let next = AtomicUsize::new(0);
        Self::start(move |_| {
            scripts[next.fetch_add(1, Ordering::SeqCst).min(scripts.len() - 1)].clone()
        })
        .await
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    /// The requests since the last call of this.
    pub fn take_seen(&self) -> Vec<Seen> {
        std::mem::take(&mut self.seen.lock().unwrap())
    }

    /// Replies that have neither ended nor been hung up on.
    pub fn open_replies(&self) -> usize {
        self.open.load(Ordering::SeqCst)
    }
}

fn respond(script: Script, open: OpenReply) -> Response<Body> {
    let Script::Raw {
        status,
        headers,
        body,
    } = script
    else {
        unreachable!("the script has been rendered");
    };
    let pieces = futures_util::stream::unfold((body.into_iter(), open), |(mut rest, open)| async {
        let data = match rest.next()? {
            Piece::Data(data) => Ok(data),
            Piece::Pause(span) => {
                tokio::time::sleep(span).await;
                Ok(Vec::new())
            }
            Piece::Wait(signal) => {
                signal.notified().await;
                Ok(Vec::new())
            }
            Piece::Stall => std::future::pending().await,
            Piece::Cut => {
                // What came before must leave first.
                tokio::time::sleep(Duration::from_millis(20)).await;
                Err(std::io::Error::other("cut"))
            }
        };
        Some((data, (rest, open)))
    });
    let head = headers
        .into_iter()
        .fold(Response::builder(), |head, (k, v)| head.header(k, v));
    head.status(status).body(Body::from_stream(pieces)).unwrap()
}
