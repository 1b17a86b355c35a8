use serde_json::{Value, json};

use super::*;
use crate::wire::ToolName;

fn holds_for(source: &str, args: Value) -> Result<bool, String> {
    let expression = Expression::new(source, &["order"])?;
    let context = json!({"role": "agent", "customer_id": null});
    let now = "2027-01-06T12:00:00Z".parse().unwrap();
    let today = jiff::civil::date(2027, 1, 6);
    let calls = [
        (
            "mcp__shop__refund",
            r#"{"id": 17, "amount": 0.1}"#,
            Some("Done."),
        ),
        ("search", "{", Some("[cut short")),
        ("refund", r#"{"id": "17", "amount": 0.2}"#, None),
    ];
    let calls = calls.map(|(name, arguments, result)| {
        Arc::new(PastCall::new(
            ToolName::new(name, None),
            arguments.into(),
            result,
        ))
    });
    let mut variables = Variables::new(&args, context.as_object(), today, now);
    variables.set_calls(&calls, &expression);
    let result = expression.holds(&variables);
    result.map_err(|failure| failure.to_string())
}

fn holds(source: &str) -> Result<bool, String> {
    let args = json!({"amount": 120.5, "qty": 5, "two": 2.0, "end": "2027-01-09", "note": null,
        "items": [{"qty": 2}], "local": "2027-01-06T15:00", "words": "5 March 2020",
        "start": "2027-03-09T10:00:00-05:00", "id": 9007199254740993_u64});
    holds_for(source, args)
}

#[test]
fn expressions_mean_what_their_authors_expect() {
    for source in [
        "args.qty * args.amount > 600 && args.qty / args.two == 2.5 && args.qty % args.two == 1",
        "0.1 + 0.2 <= 0.3 && 100.1 - 100 == 0.1 && 100 / 3 * 3 == 100 && 19.99 * 3 == 59.97",
        "args.id + 1 == 9007199254740994 && args.id != 9007199254740992",
        "args.items[args.two - 2].qty == 2 && args.items.exists_one(item, item.qty + 1 == 3)",
        "args.items.all(item, item.qty <= 5) && size(args.items) == 1 && [].sum() == 0",
        "!has(args.note) && !has(args.other) && args.note == null && has(args.qty)",
        "args.end > today && args.end == today + duration('72h') && args.end != today",
        "args.end - today == duration('72h') && args.end - duration('24h') == '2027-01-08'",
        "timestamp(args.end + 'T00:00:00Z') - timestamp(today + 'T00:00:00Z') <= duration('72h')",
        "args.start > '2027-03-09T12:00+01:00' && args.start == '2027-03-09T15:00:00Z'",
        "args.start > now + duration('24h') && timestamp(now).getHours() == 12",
        "args.local >= today && !(args.local > today) && '2027-02-01T08:00' > now",
        "'9:30' < '17:00' && 'row C' <= 'row K' && 'A'.lowerAscii() in ['a']",
        "context.role in ['agent', 'lead'] && (args.qty < 9 || context.limit > 9)",
        "args.qty < 9 || order.total > 9",
        "calls.filter(c, c.tool == 'refund' && c.args.id == 17).map(c, c.args.amount).sum() == 0.3",
        "calls.filter(c, c.tool == 'mcp__shop__refund')[0].result == 'Done.'",
        "!has(calls[2].result) && size(calls) == 3",
    ] {
        assert_eq!(holds(source), Ok(true), "{source}");
    }
}

#[test]
fn what_cannot_be_read_or_evaluated_says_why() {
    for (source, cause) in [
        ("args.amount >", "not valid CEL"),
        ("amount > 1", "did you mean `args.amount`?"),
        ("ordr.total > 1", "did you mean `order`?"),
        ("customer.id > 1", "no [[record]]"),
        ("len(args.items) > 1", "no function `len`"),
        ("args.end.startswith('2')", "did you mean `startsWith`?"),
        ("args.other > 1", "`other` is absent"),
        ("order.total > 1", "the record `order` is missing"),
        (
            "context.customer_id == args.note",
            "context has no `customer_id`",
        ),
        ("args.end > 1", "wrong type"),
        ("args.words > today", "no ISO date"),
        ("args.words != today", "no ISO date"),
        ("args.words < args.end", "no ISO date"),
        ("args.local > now", "without an offset"),
        ("args.qty / 0 > 1", "divides by zero"),
        ("calls.all(c, c.result != 'x')", "not whole JSON"),
        ("args.amount", "neither true nor false"),
        (&"(".repeat(900), "not valid CEL"),
        (&format!("1{}", "+1".repeat(60)), "limit"),
    ] {
        let error = holds(source).unwrap_err();
        assert!(error.contains(cause), "{source}: {error}");
    }
}

#[test]
fn loops_are_bounded_by_what_they_go_through() {
    let with = |count: usize| json!({"a": vec![1; count]});
    let nested = "args.a.all(x, args.a.all(y, x == y)) || true";
    assert_eq!(holds_for(nested, with(100)), Ok(true));
    assert!(
        holds_for(nested, with(1100))
            .unwrap_err()
            .contains("too much")
    );
    assert_eq!(
        holds_for("args.a.map(x, x).sum() == 20000", with(20_000)),
        Ok(true)
    );
}

#[test]
fn sums_of_money_are_exact() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..200 {
        let cents = Vec::from_iter((0..random.usize(1..9)).map(|_| random.u32(..10_000_000)));
        let money = |cents: u32| f64::from(cents) / 100.0;
        let parts = Vec::from_iter(cents.iter().copied().map(money));
        let args = json!({"parts": parts, "total": money(cents.iter().sum())});
        let source =
            "args.parts.sum() == args.total && args.total - args.parts.sum() + 0.01 == 0.01";
        assert_eq!(holds_for(source, args.clone()), Ok(true), "{args}");
    }
}
