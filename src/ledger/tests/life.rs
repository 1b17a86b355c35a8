//! A question from asking to ending.

use std::time::Duration;

use serde_json::json;

use super::fixture::*;
use crate::gate::{Assumption, Mode, Outcome, QuestionOutcome};
use crate::ledger::Ledger;

super::on_both_databases!(
    each_transition_is_one_event,
    a_retry_is_not_a_second_ask,
    the_same_words_later_are_another_person,
    a_text_is_recalled_under_its_key_alone,
    a_text_is_recalled_whichever_server_shipped_it,
    silence_halts_once_and_a_late_answer_is_taken,
    confirmations_and_defaults_end_their_questions,
    a_trimmed_history_is_matched_by_field,
    a_delivery_ends_a_question_that_was_not_echoed,
    a_proceed_counts_once_however_it_is_seen,
);

async fn each_transition_is_one_event(place: Place) {
    for session in [Some("s"), None] {
        let ledger = place.open().await;
        let mut talk = Talk::new(session);
        let first = ledger.record(talk.ask("date")).await;
        assert!(first.recorded);
        talk.reply("date", "soon", QuestionOutcome::Answered);
        let second = ledger.record(talk.ask("date")).await;
        talk.reply("date", "5 January", QuestionOutcome::Filled);
        ledger.record(talk.deliver()).await;
        ledger.close().await;

        // Later turns report it all again, to a process that remembers nothing.
        let ledger = place.open().await;
        for words in ["thanks", "bye"] {
            talk.words.push(words);
            ledger.record(talk.turn(Outcome::Pass, |_| {})).await;
        }
        assert_eq!(
            timeline(&ledger, &first.id).await,
            ["asked", "answered", "delivered"]
        );
        assert_eq!(
            timeline(&ledger, &second.id).await,
            ["asked", "answered", "filled", "delivered"]
        );
    }
    let measures = measures(&place.open().await).await;
    assert_eq!(measures.sessions.count, 2);
    assert_eq!(measures.sessions.clarifications_per_session, Some(2.0));
    assert_eq!(measures.questions_per_task, Some(2.0));
    assert_eq!(measures.fill_rate, Some(0.5));
}

async fn a_retry_is_not_a_second_ask(place: Place) {
    let (one, other) = (place.open().await, place.open().await);
    for session in [Some("s"), None] {
        let talk = Talk::new(session);
        let (first, retry) =
            tokio::join!(one.record(talk.ask("date")), other.record(talk.ask("date")));
        assert_eq!(first, retry);
    }
    other.close().await;
    let measures = measures(&one).await;
    assert_eq!((measures.questions.asked, measures.turns.total), (2, 2));
    assert_eq!(measures.spend[0].calls, 4, "a retry still costs");
}

async fn the_same_words_later_are_another_person(place: Place) {
    let ledger = place.open().await;
    let mut first = Talk {
        ago: 600,
        ..Talk::new(None)
    };
    let mut second = Talk::new(None);
    let asked_first = ledger.record(first.ask("date")).await;
    let asked_second = ledger.record(second.ask("date")).await;
    assert_ne!(asked_first.id, asked_second.id);
    second.reply("date", "5 January", QuestionOutcome::Filled);
    ledger.record(second.deliver()).await;
    second.words.push("thanks");
    ledger.close().await;
    let ledger = place.open().await;
    ledger.record(second.turn(Outcome::Pass, |_| {})).await;
    assert_eq!(timeline(&ledger, &asked_first.id).await, ["asked"]);

    first.ago = 0;
    first.reply("date", "no idea", QuestionOutcome::Answered);
    ledger.record(first.turn(Outcome::Pass, |_| {})).await;
    assert_eq!(
        timeline(&ledger, &asked_first.id).await,
        ["asked", "answered"]
    );
    let sessions = measures(&ledger).await.sessions;
    assert_eq!((sessions.count, sessions.clarifications), (2, 2));
}

async fn a_text_is_recalled_whichever_server_shipped_it(place: Place) {
    let talk = Talk::new(None);
    let knows = async |ledger: &Ledger, field| {
        // By then it has read what was stored.
        ledger.store().await;
        let texts = [fingerprint(field)];
        let known = ledger.recall("shop", None, || talk.position(), &texts);
        known.await.questions.len() == 1
    };
    let earlier = place.open().await;
    earlier.record(talk.ask("date")).await;
    earlier.close().await;
    drop(earlier);

    let first = place.open().await;
    assert!(knows(&first, "date").await && !knows(&first, "prose").await);
    let second = place.open().await;
    second.store().await;
    second.record(talk.ask("time")).await;
    first.record(talk.ask("place")).await;
    assert!(knows(&first, "time").await && knows(&second, "place").await);
}

async fn a_text_is_recalled_under_its_key_alone(place: Place) {
    let (one, other) = (place.open().await, place.open().await);
    let talk = Talk::new(Some("s"));
    one.record(talk.ask("date")).await;
    let mut reworded = talk.ask("date");
    let verdict = std::sync::Arc::make_mut(&mut reworded.verdict);
    verdict.question.as_mut().unwrap().fingerprint = fingerprint("reworded");
    one.record(reworded).await;

    let texts = ["date", "prose", "reworded"].map(fingerprint);
    for ledger in [&one, &other] {
        let known = ledger
            .recall("shop", None, || talk.position(), &texts)
            .await
            .questions;
        let known: Vec<_> = known
            .iter()
            .map(|it| (it.fingerprint, &*it.task, &*it.field))
            .collect();
        assert_eq!(known, [(texts[0], TASK, "date"), (texts[2], TASK, "date")]);
        assert_eq!(
            ledger
                .recall("bank", None, || talk.position(), &texts)
                .await
                .questions,
            []
        );
    }
    let same_session_name = Talk {
        key: "bank",
        ..talk
    };
    one.record(same_session_name.ask("date")).await;
    assert_eq!(measures(&one).await.questions.asked, 2);
}

async fn silence_halts_once_and_a_late_answer_is_taken(place: Place) {
    let (one, other) = (place.open().await, place.open().await);
    let mut talk = Talk {
        window: Duration::from_millis(50),
        ..Talk::new(Some("s"))
    };
    let asked = one.record(talk.ask("date")).await;
    eventually(async || one.health().halted + other.health().halted > 0).await;
    assert_eq!(timeline(&other, &asked.id).await, ["asked", "halted"]);

    talk.reply("date", "5 January", QuestionOutcome::Filled);
    one.record(talk.deliver()).await;
    let expected = ["asked", "halted", "answered", "filled", "delivered"];
    assert_eq!(timeline(&one, &asked.id).await, expected);
    assert_eq!(one.health().halted + other.health().halted, 1);
}

async fn confirmations_and_defaults_end_their_questions(place: Place) {
    let ledger = place.open().await;
    let mut talk = Talk::new(Some("s"));
    let refused = ledger.record(talk.ask("")).await;
    talk.reply("", "no", QuestionOutcome::Cancelled);
    let vague = ledger.record(talk.ask("date")).await;
    talk.reply("date", "whenever", QuestionOutcome::Answered);
    let agreed = ledger.record(talk.ask("")).await;
    talk.reply("", "yes", QuestionOutcome::Confirmed);
    let default = Assumption {
        call: 0,
        path: String::new(),
        rule: "draft",
        field: "date".into(),
        value: json!("today"),
        why: "default".into(),
    };
    ledger
        .record(talk.turn(Outcome::Deliver, |verdict| {
            verdict.assumptions = vec![default]
        }))
        .await;

    assert_eq!(
        timeline(&ledger, &refused.id).await,
        ["asked", "answered", "cancelled"]
    );
    assert_eq!(
        timeline(&ledger, &vague.id).await,
        ["asked", "answered", "assumed", "delivered"]
    );
    assert_eq!(
        timeline(&ledger, &agreed.id).await,
        ["asked", "answered", "confirmed", "delivered"]
    );
    let questions = measures(&ledger).await.questions;
    assert_eq!(
        (questions.cancelled, questions.assumed, questions.confirmed),
        (1, 1, 1)
    );
}

async fn a_trimmed_history_is_matched_by_field(place: Place) {
    let ledger = place.open().await;
    let mut talk = Talk::new(Some("s"));
    let first = ledger.record(talk.ask("date")).await;
    talk.words = vec!["a summary of the above"];
    talk.reply("date", "soon", QuestionOutcome::Answered);
    talk.reply("never_recorded", "blue", QuestionOutcome::Filled);
    let second = ledger.record(talk.ask("date")).await;
    ledger.close().await;
    let ledger = place.open().await;
    assert_eq!(ledger.record(talk.ask("date")).await, second);
    assert_eq!(timeline(&ledger, &first.id).await, ["asked", "answered"]);
    assert_eq!(timeline(&ledger, &second.id).await, ["asked"]);
}

async fn a_delivery_ends_a_question_that_was_not_echoed(place: Place) {
    let ledger = place.open().await;
    let mut talk = Talk::new(Some("s"));
    let asked = ledger.record(talk.ask("date")).await;
    talk.words = vec!["rebook my order to 5 January"];
    ledger.record(talk.deliver()).await;
    assert_eq!(
        timeline(&ledger, &asked.id).await,
        ["asked", "answered", "filled", "delivered"]
    );
}

async fn a_proceed_counts_once_however_it_is_seen(place: Place) {
    let ledger = place.open().await;
    let mut talk = Talk {
        mode: Mode::Observe,
        ..Talk::new(Some("observed"))
    };
    ledger.record(talk.ask("date")).await;
    ledger.record(talk.ask("date")).await;
    let called_at = talk.position();
    talk.reply("date", "thanks", QuestionOutcome::Ignored { called_at });
    ledger.record(talk.turn(Outcome::Pass, |_| {})).await;
    let observed = measures(&ledger).await;
    assert_eq!(
        (observed.proceeds_after_silence, observed.questions.asked),
        (1, 0)
    );
    assert_eq!(observed.fields_left_out[0].left_out, 1);

    let mut talk = Talk::new(None);
    let asked = ledger.record(talk.ask("date")).await;
    let called_at = talk.position();
    talk.reply("date", "hello?", QuestionOutcome::Ignored { called_at });
    for words in ["one", "two"] {
        talk.words.push(words);
        ledger.record(talk.turn(Outcome::Pass, |_| {})).await;
    }
    assert_eq!(timeline(&ledger, &asked.id).await, ["asked", "proceeded"]);
    assert_eq!(ledger.health().proceeds_after_silence, 2);
    let other = place.open().await;
    other.record(talk.turn(Outcome::Pass, |_| {})).await;
    assert_eq!(measures(&other).await.proceeds_after_silence, 2);
}
