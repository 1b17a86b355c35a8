//! Two agents take turns on one history: the first finds an order, the second moves it.
//!
//! `cargo run --example support -- http://127.0.0.1:8080/v1 MODEL`, with the provider's key, if
//! it needs one, in `PROVIDER_KEY`.

use std::error::Error;

use clarigate::{Agent, Completion, Contract, Event, History, dialogue};
use serde::Deserialize;
use serde::de::DeserializeOwned;

#[derive(Deserialize)]
struct Rebooking {
    order_id: String,
    new_date: String,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [upstream, model] = &arguments[..] else {
        return Err("usage: support UPSTREAM_URL MODEL".into());
    };
    let agent = |name: &str| match std::env::var("PROVIDER_KEY") {
        Ok(key) => Agent::new(name, upstream, model).api_key(key),
        Err(_) => Agent::new(name, upstream, model),
    };
    let front_desk = agent("front desk")
        .identity("You look up orders for a shop's customers.")
        .contract(Contract::load("config/contracts/lookup_order.toml")?);
    let dispatch = agent("dispatch")
        .identity("You move orders to another day.")
        .contract(Contract::load("config/contracts/rebook_order.toml")?)
        .output::<Rebooking>("rebook_order");
    let mut history = History::new();

    for message in ["Where is my order?", "It is order A-1182."] {
        for call in turn(&front_desk, message, &mut history).await?.calls {
            println!("call: {} {}", call.name, call.arguments);
            history.add_result(&call, r#"{"status": "packed"}"#);
            turn(&front_desk, "", &mut history).await?;
        }
    }
    // The order number is in the history, so only the date is asked for.
    for message in ["Please rebook it.", "15 January 2027"] {
        if let Some(moved) = turn(&dispatch, message, &mut history).await?.output {
            println!("rebooked: {} to {}", moved.order_id, moved.new_date);
        }
    }
    Ok(())
}

async fn turn<T: DeserializeOwned + Send>(
    agent: &Agent<T>,
    message: &str,
    history: &mut History,
) -> Result<Completion<T>, Box<dyn Error>> {
    if !message.is_empty() {
        println!("customer: {message}");
    }
    let mut events = dialogue(agent, message, history);
    while let Some(event) = events.next().await {
        match event {
            Event::Message(text) => println!("{}: {text}", agent.name()),
            Event::Clarification(asked) => println!("{} asks: {}", agent.name(), asked.question),
            Event::Error(error) => return Err(error.into()),
            Event::Completion(done) => return Ok(done),
            _ => {}
        }
    }
    Err("the turn had no completion".into())
}
