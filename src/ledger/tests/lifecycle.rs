//! A question's states and events, from asking to its end.

use std::time::Duration;

use serde_json::json;

use super::fixture::*;
use crate::gate::{Assumption, Mode, Outcome, QuestionOutcome};
use crate::ledger::Ledger;

super::on_both_databases!(
    each_transition_is_one_event,
    a_retry_is_not_a_second_ask,
    the_same_words_later_are_another_person,
    a_question_is_recalled_only_under_its_key,
    a_question_is_recalled_whichever_server_sent_it,
    silence_halts_once_and_a_late_answer_is_taken,
    confirmations_and_defaults_end_their_questions,
    a_trimmed_history_is_matched_by_field,
    a_delivery_ends_a_question_that_was_not_echoed,
    a_proceed_counts_once_however_it_is_seen,
);

async fn each_transition_is_one_event(db: TestDatabase) {
    for session in [Some("s"), None] {
        let ledger = db.open().await;
        let mut chat = Conversation::new(session);
        let first = ledger.record(chat.ask("date")).await;
        assert!(first.recorded);
        chat.reply("date", "soon", QuestionOutcome::Answered);
        let second = ledger.record(chat.ask("date")).await;
        chat.reply("date", "5 January", QuestionOutcome::Filled);
        ledger.record(chat.deliver()).await;
        ledger.close().await;

        // Later turns report it all again, to a process that remembers nothing.
        let ledger = db.open().await;
        for words in ["thanks", "bye"] {
            chat.words.push(words);
            ledger.record(chat.turn(Outcome::Pass, |_| {})).await;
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
    let measures = measures(&db.open().await).await;
    assert_eq!(measures.sessions.count, 2);
    assert_eq!(measures.sessions.clarifications_per_session, Some(2.0));
    assert_eq!(measures.questions_per_task, Some(2.0));
    assert_eq!(measures.fill_rate, Some(0.5));
}

async fn a_retry_is_not_a_second_ask(db: TestDatabase) {
    let (one, other) = (db.open().await, db.open().await);
    for session in [Some("s"), None] {
        let chat = Conversation::new(session);
        let (first, retry) =
            tokio::join!(one.record(chat.ask("date")), other.record(chat.ask("date")));
        assert_eq!(first, retry);
    }
    other.close().await;
    let measures = measures(&one).await;
    assert_eq!((measures.questions.asked, measures.turns.total), (2, 2));
    assert_eq!(measures.spend[0].calls, 4, "a retry still costs");
}

async fn the_same_words_later_are_another_person(db: TestDatabase) {
    let ledger = db.open().await;
    let mut first = Conversation {
        ago: 600,
        ..Conversation::new(None)
    };
    let mut second = Conversation::new(None);
    let asked_first = ledger.record(first.ask("date")).await;
    let asked_second = ledger.record(second.ask("date")).await;
    assert_ne!(asked_first.id, asked_second.id);
    second.reply("date", "5 January", QuestionOutcome::Filled);
    ledger.record(second.deliver()).await;
    second.words.push("thanks");
    ledger.close().await;
    let ledger = db.open().await;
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

async fn a_question_is_recalled_whichever_server_sent_it(db: TestDatabase) {
    let chat = Conversation::new(None);
    let knows = async |ledger: &Ledger, field| {
        // By then it has read what was stored.
        ledger.store().await;
        let texts = [fingerprint(field)];
        let known = ledger.recall("shop", None, || chat.position(), &texts);
        known.await.questions.len() == 1
    };
    let earlier = db.open().await;
    earlier.record(chat.ask("date")).await;
    earlier.close().await;
    drop(earlier);

    let first = db.open().await;
    assert!(knows(&first, "date").await && !knows(&first, "prose").await);
    let second = db.open().await;
    second.store().await;
    second.record(chat.ask("time")).await;
    first.record(chat.ask("city")).await;
    assert!(knows(&first, "time").await && knows(&second, "city").await);
}

async fn a_question_is_recalled_only_under_its_key(db: TestDatabase) {
    let (one, other) = (db.open().await, db.open().await);
    let chat = Conversation::new(Some("s"));
    one.record(chat.ask("date")).await;
    let mut reworded = chat.ask("date");
    let verdict = std::sync::Arc::make_mut(&mut reworded.verdict);
    verdict.question.as_mut().unwrap().fingerprint = fingerprint("reworded");
    one.record(reworded).await;

    let texts = ["date", "prose", "reworded"].map(fingerprint);
    for ledger in [&one, &other] {
        let known = ledger
            .recall("shop", None, || chat.position(), &texts)
            .await
            .questions;
        let known: Vec<_> = known
            .iter()
            .map(|it| (it.fingerprint, &*it.task, &*it.field))
            .collect();
        assert_eq!(known, [(texts[0], TASK, "date"), (texts[2], TASK, "date")]);
        assert_eq!(
            ledger
                .recall("bank", None, || chat.position(), &texts)
                .await
                .questions,
            []
        );
    }
    let same_session_name = Conversation {
        key: "bank",
        ..chat
    };
    one.record(same_session_name.ask("date")).await;
    assert_eq!(measures(&one).await.questions.asked, 2);
}

async fn silence_halts_once_and_a_late_answer_is_taken(db: TestDatabase) {
    let (one, other) = (db.open().await, db.open().await);
    let mut chat = Conversation {
        window: Duration::from_millis(50),
        ..Conversation::new(Some("s"))
    };
    let asked = one.record(chat.ask("date")).await;
    eventually(async || one.health().halted + other.health().halted > 0).await;
    assert_eq!(timeline(&other, &asked.id).await, ["asked", "halted"]);

    chat.reply("date", "5 January", QuestionOutcome::Filled);
    one.record(chat.deliver()).await;
    let expected = ["asked", "halted", "answered", "filled", "delivered"];
    assert_eq!(timeline(&one, &asked.id).await, expected);
    assert_eq!(one.health().halted + other.health().halted, 1);
}

async fn confirmations_and_defaults_end_their_questions(db: TestDatabase) {
    let ledger = db.open().await;
    let mut chat = Conversation::new(Some("s"));
    let refused = ledger.record(chat.ask("")).await;
    chat.reply("", "no", QuestionOutcome::Cancelled);
    let vague = ledger.record(chat.ask("date")).await;
    chat.reply("date", "whenever", QuestionOutcome::Answered);
    let agreed = ledger.record(chat.ask("")).await;
    chat.reply("", "yes", QuestionOutcome::Confirmed);
    let default = Assumption {
        call: 0,
        path: String::new(),
        rule: "draft",
        field: "date".into(),
        value: json!("today"),
        why: "default".into(),
    };
    ledger
        .record(chat.turn(Outcome::Deliver, |verdict| {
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

async fn a_trimmed_history_is_matched_by_field(db: TestDatabase) {
    let ledger = db.open().await;
    let mut chat = Conversation::new(Some("s"));
    let first = ledger.record(chat.ask("date")).await;
    chat.words = vec!["a summary of the above"];
    chat.reply("date", "soon", QuestionOutcome::Answered);
    chat.reply("never_recorded", "blue", QuestionOutcome::Filled);
    let second = ledger.record(chat.ask("date")).await;
    ledger.close().await;
    let ledger = db.open().await;
    assert_eq!(ledger.record(chat.ask("date")).await, second);
    assert_eq!(timeline(&ledger, &first.id).await, ["asked", "answered"]);
    assert_eq!(timeline(&ledger, &second.id).await, ["asked"]);
}

async fn a_delivery_ends_a_question_that_was_not_echoed(db: TestDatabase) {
    let ledger = db.open().await;
    let mut chat = Conversation::new(Some("s"));
    let asked = ledger.record(chat.ask("date")).await;
    chat.words = vec!["rebook my order to 5 January"];
    ledger.record(chat.deliver()).await;
    assert_eq!(
        timeline(&ledger, &asked.id).await,
        ["asked", "answered", "filled", "delivered"]
    );
}

async fn a_proceed_counts_once_however_it_is_seen(db: TestDatabase) {
    let ledger = db.open().await;
    let mut chat = Conversation {
        mode: Mode::Observe,
        ..Conversation::new(Some("observed"))
    };
    ledger.record(chat.ask("date")).await;
    ledger.record(chat.ask("date")).await;
    let called_at = chat.position();
    chat.reply("date", "thanks", QuestionOutcome::Ignored { called_at });
    ledger.record(chat.turn(Outcome::Pass, |_| {})).await;
    let observed = measures(&ledger).await;
    assert_eq!(
        (observed.proceeds_after_silence, observed.questions.asked),
        (1, 0)
    );
    assert_eq!(observed.fields_left_out[0].left_out, 1);

    let mut chat = Conversation::new(None);
    let asked = ledger.record(chat.ask("date")).await;
    let called_at = chat.position();
    chat.reply("date", "hello?", QuestionOutcome::Ignored { called_at });
    for words in ["one", "two"] {
        chat.words.push(words);
        ledger.record(chat.turn(Outcome::Pass, |_| {})).await;
    }
    assert_eq!(timeline(&ledger, &asked.id).await, ["asked", "proceeded"]);
    assert_eq!(ledger.health().proceeds_after_silence, 2);
    let other = db.open().await;
    other.record(chat.turn(Outcome::Pass, |_| {})).await;
    assert_eq!(measures(&other).await.proceeds_after_silence, 2);
}
