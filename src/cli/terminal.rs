//! Makes text from models, users and logs safe to print, for the commands that show it.

/// Whether a character would control a terminal, or reorder what it shows.
fn is_unsafe_to_print(sign: char) -> bool {
    sign.is_control() || matches!(sign, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn on_one_line(text: &str) -> String {
    text.replace(is_unsafe_to_print, " ")
}

/// Control codes are spelt out. Further lines are indented, so that a model cannot pass one off
/// as a call.
pub fn as_paragraph(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for sign in text.trim().replace("\r\n", "\n").chars() {
        match sign {
            '\n' => shown.push_str("\n  "),
            _ if is_unsafe_to_print(sign) && sign != '\t' => shown.extend(sign.escape_unicode()),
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
