//! Other people's text, made safe to print.

/// A character that would drive a terminal, or reorder what it shows.
fn acts(sign: char) -> bool {
    sign.is_control() || matches!(sign, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn on_one_line(text: &str) -> String {
    text.replace(acts, " ")
}

/// Control codes are spelt out. Further lines are indented, so that a model cannot pass one off
/// as a call.
pub fn as_paragraph(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for sign in text.trim().replace("\r\n", "\n").chars() {
        match sign {
            '\n' => shown.push_str("\n  "),
            _ if acts(sign) && sign != '\t' => shown.extend(sign.escape_unicode()),
            _ => shown.push(sign),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_drives_the_terminal() {
        let text = "a\u{1b}b\u{202e}c\nd";
        assert_eq!(on_one_line(text), "a b c d");
        assert_eq!(as_paragraph(text), "a\\u{1b}b\\u{202e}c\n  d");
    }
}
