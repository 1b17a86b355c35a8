//! The library, and `clarigate chat`.

mod chat;
mod faults;
mod policy;
mod turns;

use clarigate::{Agent, Clarification, Completion, Contract, Event, History, dialogue};
use futures_util::StreamExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::Provider;
use crate::support::shop::rebooking;

const CONTRACTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/config/contracts");

#[derive(Debug, PartialEq, Deserialize)]
struct Rebooking {
    order_id: String,
    new_date: String,
}

fn rebook_order() -> Contract {
    Contract::load(format!("{CONTRACTS}/rebook_order.toml")).unwrap()
}

fn rebooker(provider: &Provider) -> Agent<Rebooking> {
    Agent::new("dispatch", &provider.url, "m")
        .contract(rebook_order())
        .output("rebook_order")
}

/// A turn's events, which end in exactly one completion.
struct Turn<T> {
    before: Vec<Event<T>>,
    done: Completion<T>,
}

async fn turn<T>(agent: &Agent<T>, message: &str, history: &mut History) -> Turn<T>
where
    T: DeserializeOwned + Send,
{
    let mut before: Vec<_> = dialogue(agent, message, history).collect().await;
    let Some(Event::Completion(done)) = before.pop() else {
        panic!("the last event is no completion");
    };
    assert!(!before.iter().any(|e| matches!(e, Event::Completion(_))));
    Turn { before, done }
}

impl<T: std::fmt::Debug> Turn<T> {
    #[track_caller]
    fn only_event(&self) -> &Event<T> {
        assert!(self.done.output.is_none() && self.done.calls.is_empty());
        assert_eq!(self.before.len(), 1, "{:?}", self.before);
        &self.before[0]
    }

    #[track_caller]
    fn asks(&self, field: &str) -> &Clarification {
        let Event::Clarification(asked) = self.only_event() else {
            panic!("no question: {:?}", self.before);
        };
        assert_eq!(asked.pending.as_ref().unwrap().asked_field, field);
        asked
    }
}
