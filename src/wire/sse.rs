//! Writes the server-sent events of a stream, for all three APIs.

/// Appends an event with a name.
pub fn write_named(name: &str, data: &str, out: &mut String) {
    out.extend(["event: ", name, "\n"]);
    write_data(data, out);
}

/// Appends an event's data, which is JSON or `[DONE]`, and ends the event.
pub fn write_data(data: &str, out: &mut String) {
    out.push_str("data: ");
    // In JSON a line break is only white space; in an event it would end the data.
    if memchr::memchr2(b'\n', b'\r', data.as_bytes()).is_some() {
        out.push_str(&data.replace(['\n', '\r'], " "));
    } else {
        out.push_str(data);
    }
    out.push_str("\n\n");
}
