//! Routes whose providers have weights.

use super::*;
use crate::support::assistant;

#[tokio::test]
async fn conversations_are_shared_by_weight_and_stay_with_their_provider() {
    let provider = || {
        Provider::start(|seen| {
            if seen.json["user"] == "down" && seen.json["model"] != "spare" {
                Script::error(503, "down")
            } else {
                Script::text("Hi")
            }
        })
    };
    let (a, b, c) = (provider().await, provider().await, provider().await);
    let route = "[[route]]\nmodel = '*'\nproviders = [{ name = 'c', model = 'spare' }, { name = 'a', weight = 3 }, { name = 'b', weight = 1 }]";
    let setup = Setup::new().config(
        &(section("a", &a.url, "") + &section("b", &b.url, "") + &section("c", &c.url, route)),
    );
    let (one, other) = (setup.start().await, setup.start().await);
    for n in 0..200 {
        let opening = user(&format!("Question {n}"));
        let first = one
            .chat(&json!({"model": "m", "messages": [opening]}))
            .await;
        let later = other
            .chat(&json!({"model": "m", "messages": [opening, assistant("Hi"), user("More")]}))
            .await;
        assert_eq!(served_by(&first), served_by(&later));
    }
    assert!(
        (260..340).contains(&a.seen().len()) && c.seen().is_empty(),
        "{}",
        a.seen().len()
    );
    assert_eq!(
        served_by(
            &one.chat(&json!({"model": "m", "user": "down", "messages": [user("Hi")]}))
                .await
        ),
        "c"
    );
}
