//! A provider that cuts, stalls, garbles, reorders and mis-shapes its model's replies.

use fastrand::Rng;
use serde_json::{Value, json};

use super::case::{Case, chance, tickets};
use super::{formats, model};
use crate::support::{Piece, Script, Seen};

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    Status,
    Cut,
    /// The body ends properly, but too soon.
    Short,
    Stall,
    ErrorInside,
    /// A stream for a body, or a body for a stream.
    OtherForm,
    /// Chat has one more choice; a response ends with other items than its events told of.
    BadTwin,
    LoseMember,
    RepeatKey,
    Garble,
    /// One character of the arguments changes, and the reply stays well-formed.
    Mistype,
    Reorder,
    DropEvent,
    RepeatEvent,
}

/// `breaks_text` allows faults after which a call in the text could no longer be told from prose.
fn draw(rng: &mut Rng, breaks_text: bool) -> Fault {
    use Fault::*;
    let gentle = [Status, Cut, Short, ErrorInside, OtherForm, LoseMember];
    let rough = [
        BadTwin,
        RepeatKey,
        Garble,
        Mistype,
        Reorder,
        DropEvent,
        RepeatEvent,
    ];
    match rng.u8(..100) {
        0 => Stall,
        1..35 => rng.choice(gentle).unwrap(),
        35..75 if breaks_text => rng.choice(rough).unwrap(),
        _ => None,
    }
}

pub fn reply(seed: u64, provider: u64, seen: &Seen) -> Script {
    let body = str::from_utf8(&seen.body).unwrap();
    let case = Case::new(seed, tickets(body).next().unwrap());
    let forced = seen.forced_field();
    let purpose = u64::from(forced.is_some() || seen.is_second_look())
        + 2 * u64::from(body.contains("Not carried out"));
    let rng = &mut chance(seed, case.number, 1 + 4 * provider + purpose);
    let (said, writes_calls) = match seen.is_second_look() {
        true => (model::citation(&case, &seen.doubted_fields(), rng), false),
        false => model::answer(&case, forced, rng),
    };
    let fault = match case.is_calm {
        true => Fault::None,
        false => draw(rng, !writes_calls),
    };
    let mut answers = vec![said];
    match fault {
        Fault::Status => {
            let status = rng.choice([400, 429, 500, 503]).unwrap();
            return Script::error(status, &case.ticket());
        }
        Fault::BadTwin => {
            let calls = vec![model::bad_call(&case, rng)];
            let text = String::new();
            answers.insert(rng.usize(..2), model::Said { text, calls });
        }
        Fault::Mistype if forced.is_none() => {
            let calls = answers[0].calls.iter_mut();
            calls.for_each(|(_, arguments)| mistype(arguments, rng));
        }
        _ => {}
    }
    let stream = (seen.json["stream"] == true) != (fault == Fault::OtherForm);
    let is_chat = seen.path.ends_with("completions");
    let format = match seen.path.rsplit('/').next() {
        Some("responses") => formats::responses,
        Some("messages") => formats::messages,
        _ => formats::chat,
    };
    let mut parts = format(&answers, &case.ticket(), stream, rng);
    if fault == Fault::LoseMember {
        let names = "index id type role finish_reason call_id item_id output_index status";
        let name = rng.choice(Vec::from_iter(names.split(' '))).unwrap();
        parts.iter_mut().for_each(|part| lose(part, name));
    }
    let mut parts: Vec<_> = parts.iter().map(Value::to_string).collect();
    parts.extend((stream && is_chat).then(|| "[DONE]".into()));
    spoil(&mut parts, fault, &case, rng);
    send(&parts, stream, fault, rng)
}

/// Leaves the ticket alone, which would otherwise become another client's.
fn mistype(arguments: &mut String, rng: &mut Rng) {
    let values = arguments.find("\"memo\"").unwrap_or(0);
    let digits = arguments[..values].match_indices(|c: char| c.is_ascii_digit());
    if let Some(at) = rng.choice(Vec::from_iter(digits.map(|(at, _)| at))) {
        arguments.replace_range(at..=at, &rng.digit(10).to_string());
    }
}

fn lose(value: &mut Value, name: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| lose(item, name)),
        Value::Object(members) => {
            members.shift_remove(name);
            members.values_mut().for_each(|member| lose(member, name));
        }
        _ => {}
    }
}

fn spoil(parts: &mut Vec<String>, fault: Fault, case: &Case, rng: &mut Rng) {
    let (at, other) = (rng.usize(..parts.len()), rng.usize(..parts.len()));
    match fault {
        Fault::Reorder => parts.swap(at, other),
        Fault::DropEvent => drop(parts.remove(at)),
        Fault::RepeatEvent => parts.insert(other, parts[at].clone()),
        Fault::ErrorInside => parts[at] = json!({"error": {"message": case.ticket()}}).to_string(),
        Fault::RepeatKey => {
            let bad = json!(model::bad_call(case, rng).1);
            let twice = format!(r#""arguments":{bad},"arguments":"#);
            parts[at] = parts[at].replace(r#""arguments":"#, &twice);
        }
        // Only punctuation: a misspelt key is an unknown field, and those pass by design.
        Fault::Garble => {
            let marks = parts[at].match_indices(['{', '}', '[', ']', '"', ',', ':']);
            let place = rng.choice(Vec::from_iter(marks.map(|(at, _)| at))).unwrap();
            let junk = rng.choice(["", "\0", "\n\n", "}", "]]"]).unwrap();
            parts[at].replace_range(place..=place, junk);
        }
        _ => {}
    }
}

fn send(parts: &[String], stream: bool, fault: Fault, rng: &mut Rng) -> Script {
    let (content_type, text) = if stream {
        let end = rng.choice(["\n\n", "\r\n\r\n", "\n\n: ping\n\n"]).unwrap();
        let events = parts.iter().map(|data| format!("data: {data}{end}"));
        ("text/event-stream", events.collect())
    } else {
        ("application/json", parts.concat())
    };
    let mut bytes = text.into_bytes();
    if matches!(fault, Fault::Cut | Fault::Short | Fault::Stall) {
        bytes.truncate(rng.usize(..bytes.len()));
    }
    let pieces = bytes.chunks(rng.usize(100..1500));
    let mut body: Vec<_> = pieces.map(|piece| Piece::Data(piece.into())).collect();
    // Without a pause the pieces would leave together.
    body.insert(rng.usize(..=body.len()), Piece::Pause(Default::default()));
    match fault {
        Fault::Cut => body.push(Piece::Cut),
        Fault::Stall => body.push(Piece::Stall),
        _ => {}
    }
    Script::Raw {
        status: 200,
        headers: vec![("content-type", content_type.into())],
        body,
    }
}
