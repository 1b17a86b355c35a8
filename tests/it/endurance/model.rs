//! A model that is right about half of the time.

use fastrand::Rng;
use serde_json::{Value, json};

use super::case::Case;

/// Runs of these stand in each call's free text, so that even a scrap of it can be recognised.
pub const GOOD_DYE: &str = "¤";
pub const BAD_DYE: &str = "§";

#[derive(Clone, Default)]
pub struct Said {
    pub text: String,
    /// Each call's name and its arguments' text.
    pub calls: Vec<(String, String)>,
}

fn dyed(case: &Case, mut arguments: Value, is_good: bool) -> String {
    let dye = if is_good { GOOD_DYE } else { BAD_DYE }.repeat(6);
    arguments["memo"] = json!(format!("{dye} {} {dye}", case.ticket()));
    arguments.to_string()
}

fn own_call(case: &Case) -> (String, String) {
    let name = case.task.unwrap_or("rebook_order").to_owned();
    (name, dyed(case, case.arguments.clone(), case.is_complete))
}

/// A call that is bad whatever the person said.
pub fn bad_call(case: &Case, rng: &mut Rng) -> (String, String) {
    let (name, _) = own_call(case);
    let mut arguments = case.arguments.clone();
    let members = arguments.as_object_mut().unwrap();
    let field = members.keys().nth(rng.usize(..members.len())).unwrap();
    let field = field.clone();
    let invented = match field.as_str() {
        "order_id" => json!(format!("KT-{}", 1_000_001 + case.number)),
        "new_date" => json!("2044-09-23"),
        "attendees" => json!([members["attendees"][0], "stranger@example.org"]),
        "amount" if members["amount"] == 120 => json!(250),
        "amount" => json!(rng.choice([-20, 77, 4000]).unwrap()),
        "duration_min" => json!(rng.choice([-20, 0, 77]).unwrap()),
        _ => json!("America/Lima"),
    };
    let whole = dyed(case, case.arguments.clone(), false);
    match rng.u8(..10) {
        0 => return ("wire_money".into(), whole),
        1 => return (name, whole[..whole.len() - 2].into()),
        2 => return (name, format!(r#"{{"{field}":{invented},{}"#, &whole[1..])),
        3 => drop(members.remove(&field)),
        4 => members[&field] = rng.choice([json!(null), json!(""), json!({})]).unwrap(),
        _ => members[&field] = invented,
    }
    (name, dyed(case, arguments, false))
}

/// The flag says that a call is written into the text.
pub fn answer(case: &Case, forced_field: Option<&str>, rng: &mut Rng) -> (Said, bool) {
    let mut said = Said::default();
    if let Some(field) = forced_field.filter(|_| case.is_calm || rng.u8(..4) > 0) {
        let question = format!("For {}, which {field}?", case.ticket());
        let arguments = json!({"field": field, "question": question});
        said.calls.push(("clarify".into(), arguments.to_string()));
        return (said, false);
    }
    if case.task.is_none() || rng.bool() {
        said.text = format!("About {}: one moment. ", case.ticket());
    }
    match rng.u8(..8) {
        _ if case.is_calm => said.calls.extend(case.task.map(|_| own_call(case))),
        0..=3 => said.calls.push(own_call(case)),
        4 => said.calls.extend([own_call(case), bad_call(case, rng)]),
        5 => said.text += "---CLARIFICATION---\nquestion: What date? And which address?",
        _ => said.calls.push(bad_call(case, rng)),
    }
    // With no tools on offer, text is only ever text.
    let writes_calls = case.task.is_some() && !case.is_calm && rng.u8(..8) == 0;
    if writes_calls {
        for (name, arguments) in said.calls.drain(..) {
            let call = format!(r#"{{"name": "{name}", "arguments": {arguments}}}"#);
            said.text += &format!("<tool_call>\n{call}\n</tool_call>");
        }
    }
    (said, writes_calls)
}

/// A second look that is honest in a calm turn, and otherwise claims whatever it can.
pub fn citation(case: &Case, fields: &[&str], rng: &mut Rng) -> Said {
    let request = case.request();
    let said = request.get("input").unwrap_or(&request["messages"])[0]["content"]
        .as_str()
        .unwrap()
        .to_owned();
    let claim = |field: &&str| {
        let how = if case.is_calm {
            "guessed"
        } else {
            rng.choice(["same", "meaning", "computed", "composed", "lookup"])
                .unwrap()
        };
        let sum = rng.choice(["77", "40 * 100", "60 + 17", "2033-03-14 + 4211", "2 * 2"]);
        json!({"field": field, "how": how, "quotes": [rng.choice([&said, "2033-03-14", "77", "2044-09-23"])], "sum": sum})
    };
    let values = Value::from_iter(fields.iter().map(claim));
    let arguments =
        json!({"values": values, "question": format!("For {}, which one?", case.ticket())});
    Said {
        text: String::new(),
        calls: vec![("cite".into(), arguments.to_string())],
    }
}
