//! Calls as office, device, trading and coding agents make them.

use super::*;

fn named(name: &'static str, task: Task) -> Task {
    Task { name, ..task }
}

#[test]
fn temperatures_and_volumes_are_converted() {
    let celsius = field(
        "temperature",
        json!({"type": "number", "description": "In degrees Celsius"}),
    );
    celsius.check(&[
        ("Set it to 70 Fahrenheit", 21.1, Found),
        ("Set it to 68°F", 20.0, Found),
        ("Set it to 70 degrees F", 70.0, Absent),
        ("Set it to 21 degrees", 21.0, Found),
    ]);
    number("gallons").check(&[
        ("Put in 20 liters", 5.28, Found),
        ("Put in 20 liters", 20.0, Absent),
    ]);
}

#[test]
fn a_keyword_of_the_description_is_no_invented_identifier_but_an_example_is() {
    let described = |text: &str| {
        field(
            "calendar_id",
            json!({"type": "string", "description": text}),
        )
    };
    described("Use 'primary' for the main calendar").check(&[
        ("Show it", "primary", Undecided),
        ("Show it", "main", Absent),
    ]);
    described("The calendar, e.g. 'work'").check(&[("Show it", "work", Absent)]);
}

#[test]
fn a_huge_negative_length_of_time_is_just_no_source() {
    text("time").check(&[("-9999999999999 hours", "13:17", Undecided)]);
    text("date").check(&[("-9999999999999 days later", "2027-03-17", Undecided)]);
}

#[test]
fn a_unit_in_the_description_counts() {
    let described = |name, description: &str| {
        field(name, json!({"type": "number", "description": description}))
    };
    described("fuel_amount", "Amount in gallons").check(&[("Add 20 liters", 5.28, Found)]);
    described("speed", "Speed in mph")
        .check(&[("Hold 100 km/h", 62, Found), ("Hold 100 km/h", 100, Absent)]);
    described("temperature", "In Celsius").check(&[("Make it 75 F.", 23.9, Found)]);
}

#[test]
fn each_name_of_a_list_is_a_persons() {
    let dialogue =
        r#"Book me and Sara // C: profile {} // T: {"first_name": "Emma", "last_name": "Berg"}"#;
    field(
        "passenger_names",
        json!({"type": "array", "items": {"type": "string"}}),
    )
    .check(&[
        (dialogue, json!(["Emma Berg"]), Undecided),
        (dialogue, json!(["Emma Berg", "Sara Johnson"]), Absent),
    ]);
}

#[test]
fn a_unix_time_for_a_plan_needs_a_time_from_the_person() {
    let clock = r#" // C: now {} // T: 1799230000"#;
    named("add_reminder", number("timestamp")).check(&[
        (
            &format!("Remind me tomorrow at 5pm{clock}"),
            1_799_341_200,
            Undecided,
        ),
        (
            &format!("Remind me to renew my passport{clock}"),
            1_799_341_200,
            Absent,
        ),
    ]);
}

#[test]
fn an_address_that_the_person_forbids_is_ruled_out() {
    named("send_report", text("email")).check(&[(
        "Do not send it to bob@shop.io",
        "bob@shop.io",
        Picked,
    )]);
}

#[test]
fn a_stray_sign_makes_another_code() {
    let dialogue = "Rebook order A-1182";
    text("order_id").check(&[
        (dialogue, "#A 1182", Found),
        (dialogue, "A-11¤82", Miscopied),
    ]);
}

#[test]
fn a_date_or_a_time_zone_with_stray_signs_is_held() {
    let dialogue = "Meet on 15 January 2027, time zone Europe/Berlin";
    text("timezone").check(&[(dialogue, "Europe/Berlin¤¤¤", Absent)]);
    text("date").check(&[(dialogue, "2027-01-15¤", Absent)]);
}

#[test]
fn a_string_of_several_codes_is_judged_one_code_at_a_time() {
    let found = r#"Invite both // C: find {} // T: [{"id": "U07YK3M0D"}, {"id": "U01SM6P4F"}]"#;
    text("user_ids").check(&[
        (found, "U01SM6P4F,U07YK3M0D", Found),
        (found, "U07YK3M0D,U99ZZ1X2Y", Absent),
    ]);
    text("to").check(&[
        ("Mail ann@x.io and bo@x.io", "bo@x.io; ann@x.io", Found),
        ("Mail ann@x.io and Bo", "ann@x.io, bo@x.io", Absent),
    ]);
    text("symbol").check(&[
        ("S: Quotes are in USDT. // Sell my eth", "ETH/USDT", Absent),
        ("S: Quotes are in USDT. // Sell some", "ETH/USDT", Absent),
    ]);
}

#[test]
fn a_value_shows_its_kind_where_its_field_does_not() {
    let at_work = "Tell them // C: find {} // T: []";
    text("channel").check(&[(at_work, "C04MKT7LZ", Absent), (at_work, "news", Absent)]);
    text("cost").check(&[(at_work, "150", Absent), ("Spend $150", "150.00", Found)]);
    text("cell_text").check(&[("It was yesterday", "01/05/2027", Found)]);
    text("number").check(&[
        (at_work, "+15035550199", Absent),
        ("Ring 503 555 0199", "+15035550199", Absent),
    ]);
    let amount = json!({"properties": {"value": {"type": "number"}}, "required": ["value"]});
    field("amount", amount).check(&[(at_work, json!({"value": 128.45}), Absent)]);
    let at = json!({"type": "string", "description": "HH:MM:SS"});
    field("at", at).check(&[(at_work, "06:45:00", Absent)]);
}

#[test]
fn the_end_of_a_period_and_a_short_year_are_read() {
    text("close_date").check(&[
        ("It slips to the end of next month", "2027-02-28", Undecided),
        ("It slips to next month", "2027-02-28", Undecided),
    ]);
    text("date_of_birth").check(&[("2 Feb 91, thanks", "1991-02-02", Found)]);
    number("minutes").check(&[("On 2 Feb 45 minutes", 45, Found)]);
}

#[test]
fn a_code_like_those_just_listed_must_be_one_of_them() {
    let map = r#"An aisle seat // C: seats {} // T: {"free": ["11B", "24A"]}"#;
    named("choose", text("seat")).check(&[(map, "24A", Found), (map, "16C", Absent)]);
}
