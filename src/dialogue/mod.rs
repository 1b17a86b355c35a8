//! The gate as a library. [`dialogue`] runs one turn of a [`History`] with an [`Agent`], through
//! the same server code as the proxy, but with no listening socket.

mod agent;
mod error;
mod event;
mod history;
mod turn;

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::stream::{self, BoxStream, Stream, StreamExt};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::check::ToolCall;
pub use agent::Agent;
pub use error::DialogueError;
pub use event::{Completion, Event};
pub use history::History;

/// One turn of a conversation: the agent takes the person's message and answers, asks or calls.
///
/// The message and the reply are added to `history`. An empty message adds nothing, and lets the
/// agent go on: after a tool's result, after an error, or where another agent left off.
///
/// The turn runs while the events are read, inside a Tokio runtime. Dropping them cancels it.
///
/// ```no_run
/// use clarigate::{Agent, Contract, Event, History, dialogue};
///
/// #[derive(serde::Deserialize)]
/// struct Rebooking {
///     order_id: String,
///     new_date: String,
/// }
///
/// # async fn run() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = Agent::new("support", "http://127.0.0.1:8080/v1", "my-model")
///     .identity("You are the shop's support agent.")
///     .contract(Contract::load("config/contracts/rebook_order.toml")?)
///     .output::<Rebooking>("rebook_order");
/// let mut history = History::new();
///
/// let mut events = dialogue(&agent, "Rebook order A-1182", &mut history);
/// while let Some(event) = events.next().await {
///     match event {
///         Event::Message(text) => println!("{text}"),
///         Event::Clarification(asked) => println!("{}", asked.question),
///         Event::Error(error) => eprintln!("{error}"),
///         Event::Completion(done) => {
///             if let Some(Rebooking { order_id, new_date }) = done.output {
///                 println!("moving {order_id} to {new_date}");
///             }
///         }
///         _ => {}
///     }
/// }
/// # Ok(())
/// # }
/// ```
pub fn dialogue<'a, T>(
    agent: &'a Agent<T>,
    message: &str,
    history: &'a mut History,
) -> Dialogue<'a, T>
where
    T: DeserializeOwned + Send + 'a,
{
    dialogue_with_context(agent, message, history, Value::Null)
}

/// [`dialogue`], with a JSON object that the application vouches for, such as who is signed in.
///
/// Rules see it as `context`, in this turn only. It can have 8 KB, and is neither sent to the
/// model nor kept in the history.
pub fn dialogue_with_context<'a, T>(
    agent: &'a Agent<T>,
    message: &str,
    history: &'a mut History,
    context: Value,
) -> Dialogue<'a, T>
where
    T: DeserializeOwned + Send + 'a,
{
    history.add_user_message(message);
    let events = async move {
        let events = turn::take(agent, history, &context).await;
        stream::iter(events.unwrap_or_else(|error| {
            vec![Event::Error(error), Event::Completion(Completion::empty())]
        }))
    };
    Dialogue(stream::once(events).flatten().fuse().boxed())
}

/// The events of one turn, as a `Stream`. The last is always an [`Event::Completion`].
#[must_use = "the turn runs only while its events are read"]
pub struct Dialogue<'a, T>(BoxStream<'a, Event<T>>);

impl<T> Dialogue<'_, T> {
    /// The next event, with no need for a crate of stream helpers.
    pub async fn next(&mut self) -> Option<Event<T>> {
        self.0.next().await
    }
}

impl<T> Stream for Dialogue<'_, T> {
    type Item = Event<T>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Event<T>>> {
        self.0.poll_next_unpin(context)
    }
}

impl<T> fmt::Debug for Dialogue<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Dialogue").finish_non_exhaustive()
    }
}
