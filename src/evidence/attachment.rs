//! Whether a value that no text holds may have been read from an image, a recording or a file.

use super::dialogue::tie::{Topic, topic};
use super::field::Field;
use super::passage::Passage;
use super::sought::Sought;
use super::text::{Tongue, overlap, phrases};
use crate::contract::infer::{Kind, among, split, stem};
use crate::wire::Role;

pub const WHY: &str = "it may be in an image, a recording or a file";

/// The newest message with an attachment that could supply the field.
pub fn newest(field: &Field) -> Option<usize> {
    field.conversation.messages.iter().rposition(|message| {
        message.has_attachment
            && message.role != Role::Assistant
            && field.may_come_from(message.role)
    })
}

pub fn may_hold(field: &Field, sought: &Sought) -> bool {
    let Some(attached) = newest(field).filter(|_| !is_stock_example(sought)) else {
        return false;
    };
    let conversation = field.conversation;
    let since = conversation
        .recent(|role| role == Role::User)
        .take_while(|(at, _)| *at >= attached);
    let mut has_moved_on = false;
    for (at, passage) in since {
        if states_another(field, sought, passage) {
            return false;
        }
        if points_to_it(passage) {
            return true;
        }
        // The model would not have asked for what it could read.
        if at > attached && topic(field, at) == Topic::This {
            return false;
        }
        if at == attached && has_moved_on && shows_something_else(field, passage) {
            return false;
        }
        has_moved_on |= at > attached;
    }
    true
}

/// What a model writes when it has nothing to copy.
fn is_stock_example(sought: &Sought) -> bool {
    let words = split(&sought.written);
    match sought.kind {
        Kind::Email | Kind::Url => words.iter().any(|word| word == "example"),
        Kind::Identifier | Kind::Phone => {
            let digits: String = sought.written.matches(char::is_numeric).collect();
            digits.len() >= 5 && "1234567890".starts_with(&digits)
        }
        _ => false,
    }
}

/// "order A-1182", where the call has another order.
fn states_another(field: &Field, sought: &Sought, passage: &Passage) -> bool {
    if sought.kind != Kind::Identifier || field.in_list {
        return false;
    }
    let claimed = field.claimed(passage);
    field.candidates(sought.kind, passage).iter().any(|span| {
        let mut label = passage.text.leading(span.start);
        label
            .find(|word| !among!(word, "id number no is"))
            .is_some_and(|word| field.property.has_cue(stem(word)))
            && !claimed.iter().any(|other| overlap(span, other))
    })
}

fn points_to_it(passage: &Passage) -> bool {
    phrases!(
        "attached, attachment, screenshot, scan, pdf, file, document, receipt, label, recording, shown, above, i sent, uploaded,
         the photo, the picture, the image, the pic, that photo, that picture, that image, in there, on there,
         anhang, foto, bild, фото, скриншоте, вложении, 图, 照片, 附件"
    )
    .occur_in(&passage.text)
}

/// "Look at my cat" says what the picture is of; "can you handle this?" doesn't.
fn shows_something_else(field: &Field, caption: &Passage) -> bool {
    let is_paperwork = phrases!(
        "this, these, invoice, bill, card, ticket, letter, email, form, confirmation, statement, list, details"
    );
    caption.tongue() == Tongue::English
        && !is_paperwork.occur_in(&caption.text)
        && !field.unexplained(caption).is_empty()
}
