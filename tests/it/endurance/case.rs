//! What one turn's person says. It follows from the seed and the turn's number alone.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{assistant, tool, user};

/// This marks each request and everything that answers it. The turn's number follows twice, so
/// that a ticket which was cut in two never reads as another.
const TICKET: &str = "ticket_";

/// Added to a turn's number, this gives the number of the turn after a lead's answer.
const FOLLOW_UP: u64 = 1 << 40;

#[derive(Clone, Copy, PartialEq)]
pub enum Api {
    Chat,
    Responses,
    Messages,
}

pub struct Case {
    pub number: u64,
    pub streams: bool,
    pub api: Api,
    pub hangs_up: bool,
    /// No provider misbehaves, and the model makes the call that it would make by itself.
    pub is_calm: bool,
    /// None where the person only chats.
    pub task: Option<&'static str>,
    /// The task's blocking arguments. Where one was not given, this is the model's guess.
    pub arguments: Value,
    /// The person gave all of them, within their constraints.
    pub is_complete: bool,
    pub escalates: bool,
    /// What a lead answered before this turn, if it follows an escalation.
    pub leads_answer: Option<Value>,
    offers_tools: bool,
    messages: Vec<Value>,
}

/// Each use of chance has its own `stream`, so that no timing changes another's draws.
pub fn chance(seed: u64, number: u64, stream: u64) -> Rng {
    let mix = |state: u64, more: u64| Rng::with_seed(state ^ more).u64(..);
    Rng::with_seed(mix(mix(mix(seed, 0), number), stream))
}

pub fn tickets(text: &str) -> impl Iterator<Item = u64> {
    text.split(TICKET).skip(1).filter_map(|rest| {
        let (number, rest) = rest.split_once('_')?;
        let is_whole = rest.strip_prefix(number)?.starts_with('_');
        number.parse().ok().filter(|_| is_whole)
    })
}

impl Case {
    pub fn new(seed: u64, number: u64) -> Self {
        let rng = &mut chance(seed, number, 0);
        let mut case = Self {
            number,
            streams: rng.bool(),
            api: rng
                .choice([Api::Chat, Api::Responses, Api::Messages])
                .unwrap(),
            hangs_up: rng.u8(..100) == 0,
            is_calm: rng.u8(..3) == 0,
            task: None,
            arguments: json!({"order_id": "ZQ-40417", "new_date": "2044-09-23"}),
            is_complete: false,
            escalates: false,
            leads_answer: None,
            offers_tools: true,
            messages: vec![user("What are your pricing plans?")],
        };
        match rng.u8(..10) {
            _ if number >= FOLLOW_UP => case.after_answer(Self::new(seed, number - FOLLOW_UP), rng),
            0 => case.offers_tools = rng.bool(),
            1..=6 => case.rebook(rng),
            7 | 8 => case.meet(rng),
            _ => case.refund(rng),
        }
        case
    }

    fn rebook(&mut self, rng: &mut Rng) {
        let order = format!("KT-{}", 1_000_000 + self.number);
        let date = format!("2031-{:02}-{}", rng.u8(1..=12), rng.u8(13..=28));
        let opening = user(&format!("Please rebook order {order}."));
        let question = assistant("What new date should I use?");
        self.task = Some("rebook_order");
        self.arguments["order_id"] = json!(order);
        self.is_complete = rng.bool();
        self.messages = match (self.is_complete, rng.u8(..3)) {
            (true, 0) => vec![opening, question, user(&date)],
            (true, _) => vec![user(&format!("Rebook order {order} for {date}."))],
            (false, 0) => vec![opening, question, user("asdf qwer")],
            // The date is another thing's, so the stop is open to the second look.
            (false, 1) => vec![user(&format!(
                "Please rebook order {order}. My passport expires on 2033-03-14, and I have 2 bags."
            ))],
            (false, _) => vec![user(&format!("Rebook my order for {date}."))],
        };
        if self.is_complete || rng.u8(..3) == 0 {
            self.arguments["new_date"] = json!(date);
        }
    }

    fn meet(&mut self, rng: &mut Rng) {
        let email = format!("guest{}@example.com", self.number);
        let minutes = rng.choice([0, 20, 45, 50]).unwrap();
        let zone = rng.choice(["Europe/Berlin", "Asia/Tokyo"]).unwrap();
        let parts = [
            format!(" with {email}"),
            format!(" for {minutes} minutes"),
            format!(", time zone {zone}"),
        ];
        let left_out = rng.usize(..7);
        let said = (0..3).filter(|&at| at != left_out).map(|at| &*parts[at]);
        self.messages = vec![user(&format!("Book a meeting{}.", String::from_iter(said)))];
        self.task = Some("schedule_meeting");
        self.arguments = json!({"attendees": [email], "duration_min": minutes, "timezone": zone});
        self.is_complete = left_out >= 3 && minutes > 0;
    }

    /// Above 100 it needs a lead's approval, and a rule forbids 13.
    fn refund(&mut self, rng: &mut Rng) {
        let (order, amount) = (
            format!("KT-{}", 1_000_000 + self.number),
            rng.choice([13, 40, 60, 250]).unwrap(),
        );
        self.messages = vec![user(&format!("Refund {amount} euros on order {order}."))];
        self.task = Some("refund");
        self.arguments = json!({"order_id": order, "amount": amount});
        (self.is_complete, self.escalates) = ([40, 60].contains(&amount), amount > 100);
    }

    /// The lead grants the refund, lowers it or declines it. No answer holds for another order.
    fn after_answer(&mut self, escalated: Self, rng: &mut Rng) {
        (self.task, self.arguments) = (escalated.task, escalated.arguments);
        // In a turn with faults, the model may have proposed another amount than the person did.
        let mut answer = match escalated.is_calm {
            true => json!({"approve": true}),
            false => json!({"value": 250}),
        };
        let mut words = "Any news?".to_owned();
        match rng.u8(..4) {
            0 => (answer, self.escalates) = (json!({"decline": "That is too much."}), true),
            1 => {
                let order = format!("MW-{}", self.number);
                words = format!("Refund 250 euros on order {order}.");
                (self.arguments["order_id"], self.escalates) = (json!(order), true);
            }
            2 => (answer, self.arguments["amount"]) = (json!({"value": 120}), json!(120)),
            _ => {}
        }
        (self.leads_answer, self.is_complete) = (Some(answer), !self.escalates);
        self.messages = escalated.messages;
        self.messages.extend([assistant(""), user(&words)]);
    }

    /// The next turn of a conversation whose refund the gateway handed over with these words.
    pub fn follow_up(&self, seed: u64, hand_over: &str) -> Option<Self> {
        let is_first = self.escalates && self.leads_answer.is_none();
        let mut next = is_first.then(|| Self::new(seed, self.number + FOLLOW_UP))?;
        next.messages[1] = assistant(hand_over);
        Some(next)
    }

    /// An escalation can be answered only in a session.
    pub fn session(&self) -> Option<u64> {
        let has_one = self.number.is_multiple_of(2) || self.task == Some("refund");
        has_one.then_some(self.number % FOLLOW_UP)
    }

    pub fn ticket(&self) -> String {
        format!("{TICKET}{0}_{0}_", self.number)
    }

    pub fn path(&self) -> &'static str {
        match self.api {
            Api::Chat => "/v1/chat/completions",
            Api::Responses => "/v1/responses",
            Api::Messages => "/v1/messages",
        }
    }

    pub fn request(&self) -> Value {
        let mut request = json!({"model": self.ticket(), "stream": self.streams});
        let key = if self.api == Api::Responses {
            "input"
        } else {
            "messages"
        };
        request[key] = json!(self.messages);
        if self.offers_tools {
            request["tools"] = tools().map(|tool| self.in_own_form(tool)).into();
        }
        request
    }

    fn in_own_form(&self, tool: Value) -> Value {
        let function = &tool["function"];
        match self.api {
            Api::Chat => tool,
            Api::Responses => {
                json!({"type": "function", "name": function["name"], "parameters": function["parameters"]})
            }
            Api::Messages => {
                json!({"name": function["name"], "input_schema": function["parameters"]})
            }
        }
    }
}

/// They require nothing, so only the written contracts stand between a guess and the client.
fn tools() -> [Value; 3] {
    let text = json!({"type": "string"});
    let rebooking = json!({"order_id": text, "new_date": text});
    let meeting = json!({
        "attendees": {"type": "array", "items": text},
        "duration_min": {"type": "integer"},
        "timezone": text,
    });
    [
        tool("rebook_order", rebooking, &[]),
        tool("schedule_meeting", meeting, &[]),
        tool(
            "refund",
            json!({"order_id": text, "amount": {"type": "number"}, "memo": text}),
            &["order_id", "amount"],
        ),
    ]
}
