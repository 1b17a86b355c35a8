//! Reads and writes the marker: a `---CLARIFICATION---` block that carries a question in a reply's
//! text, for models and clients that do not use the `clarify` tool.

use std::sync::LazyLock;

use memchr::memmem::Finder;

pub const OPENING: &str = "---CLARIFICATION---";
const CLOSING: &str = "---END CLARIFICATION---";

/// How applications note a question in the history that they keep.
pub const HISTORY_TAG: &str = "[CLARIFICATION]";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Marker {
    pub question: String,
    /// The name of the answer's type.
    pub schema: Option<String>,
}

impl Marker {
    /// The first block in a text. Models forget the closing line, so it may be missing.
    pub fn find(text: &str) -> Option<Self> {
        static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(OPENING));
        let rest = &text[FINDER.find(text.as_bytes())? + OPENING.len()..];
        let first_line = rest.lines().next().unwrap_or_default().trim();
        if !first_line.is_empty() && after_label(first_line, "question:").is_none() {
            return None;
        }
        let block = rest.split_once(CLOSING).map_or(rest, |(block, _)| block);
        let (mut words, mut schema) = (Vec::new(), None);
        for line in block.lines().map(str::trim) {
            if let Some(name) = after_label(line, "schema:") {
                schema = Some(name.to_owned()).filter(|name| !name.is_empty());
            } else if schema.is_none() || words.is_empty() {
                let line = after_label(line, "question:").unwrap_or(line);
                words.extend(line.split_whitespace());
            }
        }
        let question = words.join(" ");
        (!question.is_empty()).then_some(Self { question, schema })
    }

    pub fn write(question: &str, schema: &str) -> String {
        let question = question.split_whitespace().collect::<Vec<_>>().join(" ");
        format!("{OPENING}\nquestion: {question}\nschema: {schema}\n{CLOSING}")
    }
}

fn after_label<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    let (start, rest) = line.split_at_checked(label.len())?;
    start.eq_ignore_ascii_case(label).then(|| rest.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_written_marker_reads_back() {
        let marker = Marker::find(&Marker::write("Which\ndate?", "Rebooking")).unwrap();
        assert_eq!(marker.question, "Which date?");
        assert_eq!(marker.schema.as_deref(), Some("Rebooking"));
    }

    #[test]
    fn loose_forms_are_read_and_an_empty_block_is_not() {
        let loose = "Sure.\r\n---CLARIFICATION---\r\nQuestion: Which\r\n date?";
        assert_eq!(Marker::find(loose).unwrap().question, "Which date?");
        assert_eq!(Marker::find("---CLARIFICATION---\nschema: X"), None);
        assert_eq!(
            Marker::find("It opens with ---CLARIFICATION--- and a line."),
            None
        );
    }
}
