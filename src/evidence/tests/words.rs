//! Identifiers, addresses, names, places, listed values and flags.

use super::*;

#[test]
fn identifiers() {
    text("order_id").check(&[
        ("Rebook order A-1182.", "A-1182", Found),
        ("order a 1182", "A-1182", Found),
        ("order a1182", "A-1182", Found),
        ("Order #NVT-2024-0842", "NVT-2024-0842", Found),
        ("order W123", "#W123", Found),
        ("order no.1182", "1182", Found),
        ("订单A-1182改期", "A-1182", Found),
        ("Заказ A-1182", "A-1182", Found),
        (r#"T: {"note":"see\nA-1182"}"#, "A-1182", Found),
        (
            "order 123456789012345678901234567890",
            "123456789012345678901234567890",
            Found,
        ),
        ("order A-1182", "A-1183", Miscopied),
        ("order A-1182", "A-118", Miscopied),
        ("order A-1182", "1182", Miscopied),
        ("order 1182", "A-1182", Miscopied),
        ("order A-1182-B", "A-1182", Miscopied),
        ("order 00123", "123", Miscopied),
        ("order A-1182", "Z-9000", Absent),
        ("Rebook for January 15", "15", Absent),
        (
            "S: Order numbers look like A-1000. // U: Rebook my order",
            "A-1000",
            Absent,
        ),
        ("A: Which order? // U: asdf qwerty", "A-1182", Absent),
        ("I: Rebook the order in this photo", "A-1182", Undecided),
    ]);
}

#[test]
fn emails() {
    text("email").check(&[
        ("Write to Ann@X.io, please", "ann@x.io", Found),
        ("ann at x dot io", "ann@x.io", Found),
        ("请发给ann@x.io谢谢", "ann@x.io", Found),
        ("bob@", "bob@", Found),
        ("joann@x.io", "ann@x.io", Miscopied),
        ("jo.ann@x.io", "ann@x.io", Miscopied),
        ("ann@x.io.uk", "ann@x.io", Miscopied),
        ("ann.lee@x.io", "annlee@x.io", Miscopied),
        ("Write to Ann", "ann@example.com", Absent),
        ("bob@", "bob@x.io", Absent),
    ]);
}

#[test]
fn links() {
    field("webhook", json!({"type": "string", "format": "uri"})).check(&[
        (
            "use example.org/hooks/1",
            "https://example.org/hooks/1",
            Found,
        ),
        (
            "use https://example.org/hooks/1",
            "https://other.example/a",
            Absent,
        ),
    ]);
}

#[test]
fn people() {
    text("recipient_name").check(&[
        ("pay jose muller", "José Müller", Found),
        ("pay Juergen Mueller", "Jürgen Müller", Found),
        ("pay Jonathon Smith", "Jonathan Smith", Undecided),
        ("pay Micheal", "Michael", Undecided),
        ("pay OBrien", "O'Brien", Found),
        ("转给李雷吧", "李雷", Found),
        (r#"T: {"name":"Jos\u00e9"}"#, "José", Found),
        ("Отправь Ивану Петрову", "Ивану Петрову", Found),
        ("pay Joanna", "Ann", Absent),
        ("pay Joan", "John", Absent),
        ("pay John", "John Smith", Absent),
        ("转给李雷吧", "王芳", Absent),
        ("my name is unknown", "unknown", Found),
        ("pay him", "<recipient>", Absent),
    ]);
}

#[test]
fn places() {
    text("city").check(&[
        ("weather in NYC", "New York", Found),
        ("weather in new york", "New York City", Found),
        ("in Austin", "Austin, TX", Found),
        ("in Austin, Texas", "Austin, TX", Found),
        ("Wetter in München", "Munich", Found),
        ("in Sao Paulo", "São Paulo", Found),
        ("東京の天気は？", "Tokyo", Found),
        ("我想去乌鲁木齐玩", "乌鲁木齐", Found),
        ("in Sacremento", "Sacramento", Undecided),
        ("in Portland, Maine", "Portland, OR", Absent),
        ("in New York", "York", Absent),
        ("in Paris", "London", Absent),
        ("what's the weather like?", "London", Absent),
        ("Wie ist das Wetter bitte?", "Berlin", Absent),
        ("東京の天気は？", "Paris", Absent),
    ]);
}

#[test]
fn countries() {
    text("country_code").check(&[
        ("ship to the UK", "GB", Found),
        ("ship to Germany", "DE", Found),
        ("ship to South Korea", "KOR", Found),
        ("ship to Paris", "FR", Absent),
        ("ship it in a box", "IN", Absent),
        ("ship to Austria", "AU", Absent),
        ("send it to us", "US", Absent),
    ]);
}

#[test]
fn states() {
    text("state").check(&[
        ("I live in California", "CA", Found),
        ("I live in TX", "Texas", Found),
        ("red or blue", "OR", Absent),
    ]);
}

#[test]
fn currencies() {
    text("currency").check(&[
        ("20 euros", "EUR", Found),
        ("£20", "GBP", Found),
        ("in Japanese yen", "JPY", Found),
        ("20 Canadian dollars", "CAD", Found),
        ("20 Canadian dollars", "USD", Absent),
        ("send 20", "USD", Absent),
    ]);
}

#[test]
fn languages() {
    text("target_language").check(&[
        ("into German", "de", Found),
        ("into Brazilian Portuguese", "pt-BR", Found),
        ("auf Deutsch", "German", Found),
        ("translate it into German", "it", Absent),
    ]);
}

#[test]
fn listed_values() {
    field(
        "genre",
        json!({"enum": ["Comedy", "Horror", "Drama", "Dark Comedy"]}),
    )
    .check(&[
        ("a comedy", "Comedy", Found),
        ("any comedies?", "Comedy", Found),
        ("something funny", "Comedy", Absent),
        (
            "A: Which genre? // U: one that makes me weep",
            "Drama",
            Undecided,
        ),
        ("Ich möchte eine Komödie", "Comedy", Absent),
        ("something funny", "Horror", Absent),
        ("a dark comedy", "Comedy", Absent),
        ("anything but horror", "Horror", Absent),
        ("find me something to watch", "Drama", Absent),
        ("A: Which genre? // U: asdf qwerty", "Drama", Absent),
    ]);
}

#[test]
fn listed_codes() {
    field(
        "account_type",
        json!({"enum": ["checking", "savings", "MONEY_MARKET"]}),
    )
    .check(&[
        ("my money market account", "MONEY_MARKET", Found),
        ("check my balance", "checking", Absent),
    ]);
}

#[test]
fn flags() {
    field("include_insurance", json!({"type": "boolean"})).check(&[
        ("with insurance", true, Found),
        ("no insurance please", false, Found),
        ("I don't need insurance", false, Found),
        ("A: Do you want insurance? // U: Yes please", true, Found),
        ("A: Do you want insurance? // U: No thanks", false, Found),
        ("A: Do you want insurance? // U: No thanks", true, Absent),
        ("without insurance", true, Absent),
        ("with insurance", false, Absent),
        ("book it", true, Undecided),
        ("book it", false, Undecided),
    ]);
}

#[test]
fn lists() {
    field(
        "attendees",
        json!({"type": "array", "items": {"format": "email"}}),
    )
    .check(&[
        (
            "ann@x.io and bob@x.io",
            json!(["bob@x.io", "ann@x.io"]),
            Found,
        ),
        (
            "invite ann@x.io // A: Anyone else? // U: bob@x.io",
            json!(["ann@x.io", "bob@x.io"]),
            Found,
        ),
        (
            "ann@x.io and bob@x.io // A: OK. // U: cy@x.io instead of bob@x.io",
            json!(["ann@x.io", "cy@x.io"]),
            Found,
        ),
        (
            "ann@x.io and bob@x.io // A: OK. // U: cy@x.io instead of bob@x.io",
            json!(["ann@x.io", "bob@x.io"]),
            Absent,
        ),
        (
            "invite ann@x.io // A: OK. // U: Actually, invite bob@x.io instead",
            json!(["ann@x.io"]),
            Absent,
        ),
        (
            "ann@x.io and bob@x.io",
            json!(["ann@x.io", "carol@y.org"]),
            Absent,
        ),
    ]);
}

#[test]
fn nested_objects() {
    let text = json!({"type": "string"});
    let members =
        json!({"sku": text, "quantity": {"type": "integer"}, "note": text, "color": text});
    let line = json!({"type": "object", "properties": members, "required": ["sku", "quantity"]});
    let said = "3 of KB-200";
    field("lines", json!({"type": "array", "items": line})).check(&[
        (
            said,
            json!([{"sku": "KB-200", "quantity": 3, "note": "Thanks!"}]),
            Found,
        ),
        (
            said,
            json!([{"sku": "KB-200", "quantity": 3, "color": "red"}]),
            Undecided,
        ),
        (said, json!([{"sku": "KB-200", "quantity": 5}]), Undecided),
        (said, json!([{"sku": "ZZ-917", "quantity": 3}]), Absent),
    ]);
}
