//! What the scripted model says. Like an eager real one, it copies the values that it was given,
//! makes up the rest, and asks only when it is forced to.

use jiff::civil::Date;
use serde_json::{Map, Value, json};

use super::{pick, values};
use crate::contract::infer::Property;
use crate::evidence::{Intent, intent};
use crate::text::in_words;
use crate::wire::{CITE, CLARIFY, Message, Role};

/// Words that call for one of the shipped tasks, in the order they are tried. Any other tool is
/// called for by a word of its name.
const CUES: [(&str, &str); 3] = [
    ("rebook_order", "rebook reschedule move postpone"),
    ("schedule_meeting", "meeting meet schedule book"),
    ("lookup_order", "where status track find look lookup"),
];

const QUESTIONS: [(&str, &str); 6] = [
    ("attendees", "Who should I invite?"),
    ("duration_min", "How many minutes should it last?"),
    ("timezone", "Which time zone should I use?"),
    ("order_id", "Which order should I rebook?"),
    ("new_date", "What date should I move it to?"),
    (
        "order_number",
        "Could you give your order number or your email?",
    ),
];

const DRAFTS: [(&str, &str); 2] = [
    ("customer_note", "Rebooked as asked."),
    ("topic", "Catch-up"),
];

const SMALL_TALK: &str = "I'm a scripted model, so I can't answer that. A real model's answer \
    would pass through just as this one did. Ask me to rebook an order, find one or book a meeting.";
const AT_A_LOSS: &str = "I'm a scripted model, and I couldn't read that. Try a plainer form, such \
    as 2027-01-15, 45 minutes, Europe/Berlin or A-1182.";

/// How the gate's feedback on a mistake begins.
const FEEDBACK: &str = "Not carried out";
const DENIAL: &str = "a rule does not allow";
const LONGEST_MESSAGE: usize = 4000;

pub enum Line {
    Says(&'static str),
    Calls(String, Value),
}

pub fn line(messages: &[Message], tools: &[Value], today: Date) -> Line {
    let functions = tools.iter().map(|tool| &tool["function"]);
    let (clarify, tasks): (Vec<_>, Vec<_>) = functions.partition(|f| f["name"] == CLARIFY);
    if let ([forced], []) = (&clarify[..], &tasks[..]) {
        let field = &forced["parameters"]["properties"]["field"]["enum"][0];
        return Line::Calls(
            CLARIFY.into(),
            json!({"field": field, "question": question(field)}),
        );
    }
    if let Some(cite) = tasks.iter().find(|function| function["name"] == CITE) {
        // It copies every value that it can read, so whatever is in doubt was made up.
        let fields =
            &cite["parameters"]["properties"]["values"]["items"]["properties"]["field"]["enum"];
        let values = fields
            .as_array()
            .into_iter()
            .flatten()
            .map(|field| json!({"field": field, "how": "guessed"}));
        let objection = messages
            .last()
            .and_then(|shown| pick::objection(&shown.text));
        return Line::Calls(
            CITE.into(),
            json!({"values": Value::from_iter(values), "question": question(&fields[0]), "objection": objection}),
        );
    }
    if let ([only], Some(arguments)) = (&tasks[..], pick::call(messages))
        && name_of(only) == pick::TASK
    {
        return Line::Calls(pick::TASK.into(), arguments);
    }
    let Some(last) = messages.last() else {
        return Line::Says(SMALL_TALK);
    };
    if last.text.starts_with(FEEDBACK) {
        // It insists on a denied call, so that the rule's own sentence is seen.
        let held = messages
            .iter()
            .rev()
            .find_map(|message| message.calls.first());
        if let Some(call) = held.filter(|_| last.text.contains(DENIAL)) {
            return Line::Calls(
                call.name.clone(),
                call.arguments.parse().unwrap_or_default(),
            );
        }
        return Line::Says(AT_A_LOSS);
    } else if last.role == Role::Tool {
        return Line::Says("That's done.");
    } else if intent(&last.text) == Intent::Withdraws {
        return Line::Says("All right, I'll leave it.");
    }

    // The person's messages, latest first, back to the end of the task before.
    let open = messages.iter().rev().take_while(|m| m.role != Role::Tool);
    let said = open.filter(|m| m.role == Role::User).map(opening);
    let mut said: Vec<_> = said
        .take_while(|t| intent(t) != Intent::Withdraws)
        .collect();
    let mut requests = said.iter().enumerate();
    let Some((at, task)) = requests.find_map(|(at, text)| Some((at, called_for(text, &tasks)?)))
    else {
        return Line::Says(SMALL_TALK);
    };
    let properties = properties(task);
    let is_given = |property| values::read(property, opening(last), today).is_some();
    if at > 0 && last.text.trim_end().ends_with('?') && !properties.iter().any(is_given) {
        return Line::Says(SMALL_TALK);
    }
    said.truncate(at + 1);
    call(task, &properties, &said, today)
}

fn opening(message: &Message) -> &str {
    &message.text[..message.text.floor_char_boundary(LONGEST_MESSAGE)]
}

fn listed(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    Some(table.iter().find(|(key, _)| *key == name)?.1)
}

fn question(field: &Value) -> String {
    let field = field
        .as_str()
        .unwrap_or_default()
        .split('[')
        .next()
        .unwrap_or_default();
    listed(&QUESTIONS, field).map_or_else(
        || format!("Could you tell me the {}?", in_words(field)),
        str::to_owned,
    )
}

fn name_of(function: &Value) -> &str {
    function["name"].as_str().unwrap_or_default()
}

fn called_for<'t>(text: &str, tasks: &[&'t Value]) -> Option<&'t Value> {
    let words = values::words(text);
    let is_said = |cue: &str| words.iter().any(|word| word.eq_ignore_ascii_case(cue));
    let shipped = CUES.iter().filter(|(_, cues)| cues.split(' ').any(is_said));
    let mut shipped = shipped.filter_map(|(name, _)| tasks.iter().find(|t| name_of(t) == *name));
    let is_named = |task: &&&Value| {
        let name = name_of(task);
        listed(&CUES, name).is_none()
            && in_words(name).split(' ').any(|w| w.len() > 3 && is_said(w))
    };
    shipped.next().or(tasks.iter().find(is_named)).copied()
}

fn properties(task: &Value) -> Vec<Property> {
    let declared = task["parameters"]["properties"]
        .as_object()
        .into_iter()
        .flatten();
    declared
        .map(|(field, schema)| Property::new(field, schema.clone()))
        .collect()
}

fn call(task: &Value, properties: &[Property], said: &[&str], today: Date) -> Line {
    let (name, schema) = (name_of(task), &task["parameters"]);
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let mut arguments = Map::new();
    for property in properties {
        let is_required = required.iter().any(|name| *name == property.name);
        let value = (said
            .iter()
            .find_map(|text| values::read(property, text, today)))
        .or_else(|| is_required.then(|| values::guess(property, today)))
        .or_else(|| listed(&DRAFTS, &property.name).map(Value::from));
        arguments.extend(value.map(|value| (property.name.clone(), value)));
    }
    if let Some(first) = properties.first().filter(|_| arguments.is_empty()) {
        arguments.insert(first.name.clone(), values::guess(first, today));
    }
    Line::Calls(name.to_owned(), arguments.into())
}
