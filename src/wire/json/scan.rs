//! Scans JSON text without parsing it, to limit its size and depth and to protect long integers.

pub const MAX_DEPTH: usize = 100;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Excess {
    #[error("nests deeper than {MAX_DEPTH} levels")]
    Depth,
    #[error("has more than {0} values")]
    Values(usize),
}

/// Parsed, a tiny value takes a hundred times its bytes, so a limit on bytes is not enough.
pub fn check_size(bytes: &[u8], max_values: usize) -> Result<(), Excess> {
    if bytes.len() <= max_values
        && memchr::memchr2_iter(b'{', b'[', bytes)
            .nth(MAX_DEPTH)
            .is_none()
    {
        return Ok(());
    }
    let (mut depth, mut values, mut at) = (0_usize, 0, 0);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'{' | b'[' if depth == MAX_DEPTH => return Err(Excess::Depth),
            b'{' | b'[' | b',' if values == max_values => return Err(Excess::Values(max_values)),
            b'{' | b'[' => (depth, values) = (depth + 1, values + 1),
            b',' => values += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            b'"' => at = end_of_string(bytes, at),
            _ => {}
        }
    }
    Ok(())
}

fn end_of_string(bytes: &[u8], mut at: usize) -> usize {
    while let Some(found) = bytes
        .get(at..)
        .and_then(|b| memchr::memchr2(b'"', b'\\', b))
    {
        at += found + 1;
        if bytes[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    bytes.len()
}

/// The same JSON text with integers beyond 64 bits as strings, if it has any. Parsing would
/// round them, and a near miss of a long number would then look like a match.
pub fn quote_long_integers(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let (mut out, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        if byte == b'"' {
            at = end_of_string(bytes, at);
        } else if byte == b'-' || byte.is_ascii_digit() {
            let in_number = |b: &&u8| b.is_ascii_digit() || b".eE+-".contains(b);
            at += bytes[at..].iter().take_while(in_number).count();
            let number = &text[start..at];
            let is_integer = !number.contains(['.', 'e', 'E']);
            if is_integer && number.parse::<i64>().is_err() && number.parse::<u64>().is_err() {
                out.extend([&text[copied..start], "\"", number, "\""]);
                copied = at;
            }
        }
    }
    (copied > 0).then(|| out + &text[copied..])
}
