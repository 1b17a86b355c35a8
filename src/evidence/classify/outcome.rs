//! Whether a tool's result says that its call went through.

use crate::text::{Text, lexicon};
use crate::wire::Part;
use crate::wire::json::Object;

/// A failure is said at once, or not at all.
const OPENING: usize = 120;
/// A longer result holds data, whatever its members are called.
const LONGEST_ERROR: usize = 4096;

/// The row of the lexicon `failures` for a call that got no answer.
const CUT_OFF: usize = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CallOutcome {
    Succeeded,
    /// It timed out, was cut off or says so unclearly, so it may have run.
    Unknown,
    Failed,
}

impl CallOutcome {
    pub fn of_result(result: &Part) -> Self {
        Self::read(result.text, result.whole.is_error)
    }

    pub fn of(result: &str) -> Self {
        Self::read(result, false)
    }

    fn read(result: &str, is_marked: bool) -> Self {
        let result = result.trim();
        let object = (result.len() <= LONGEST_ERROR).then(|| Object::parse(result).ok());
        let is_data =
            result.starts_with('[') || result.starts_with('{') && result.len() > LONGEST_ERROR;
        let outcome = match object.flatten() {
            _ if is_marked => Self::Failed,
            Some(object) => Self::of_object(&object),
            None if is_data => Self::Succeeded,
            None => Self::of_words(result.lines().next().unwrap_or_default()),
        };
        let was_cut_off = || {
            let found = lexicon!("failures").scan(&opening(result));
            found.iter().any(|(_, row)| *row == CUT_OFF) || result.contains("Timeout")
        };
        match outcome {
            Self::Failed if was_cut_off() => Self::Unknown,
            outcome => outcome,
        }
    }

    fn of_object(object: &Object) -> Self {
        // A record may have a status too, and has more members than a report.
        let is_report = object.iter().count() <= 3;
        let words = |name: &str| Some(Self::of_words(&object.text(name)?));
        let of_member = |(name, raw): (&str, &str)| match name {
            "error" | "errors" | "isError" | "is_error" => {
                let is_empty = ["null", "false", "0", "", "[]", "{}", "none"]
                    .contains(&&*raw.trim_matches('"').to_lowercase());
                (!is_empty).then_some(Self::Failed)
            }
            "success" | "ok" | "found" => (raw == "false").then_some(Self::Failed),
            _ if !is_report => None,
            "status" | "statusCode" | "status_code" if let Ok(code @ 400..600) = raw.parse() => {
                Some(if code < 500 {
                    Self::Failed
                } else {
                    Self::Unknown
                })
            }
            // Beside a good status, the failure may be of something else.
            "message" | "detail" if words("status") == Some(Self::Succeeded) => {
                words(name).map(|own| own.min(Self::Unknown))
            }
            "status" | "message" | "detail" => words(name),
            _ => None,
        };
        let all = object.iter().filter_map(of_member);
        all.max().unwrap_or(Self::Succeeded)
    }

    /// A failure is plain where it opens or ends the words, and nothing is said to have been done
    /// first. "Refunded for failed delivery" may mean either.
    fn of_words(line: &str) -> Self {
        let (text, name) = (opening(line), line.split([':', ' ']).next());
        if name.is_some_and(|name| name.ends_with("Error")) {
            return Self::Failed;
        }
        let found = lexicon!("failures").scan(&text);
        let counts = |row: usize| row != CUT_OFF || line.len() <= OPENING;
        let Some((span, _)) = (found.iter()).find(|(span, row)| span.start < 10 && counts(*row))
        else {
            return Self::Succeeded;
        };
        let is_at_an_end = span.start < 3 || text.trailing(span).next().is_none();
        let follows_news = text.tokens[span.start].sentence > 0
            || text.words(0..span.start).any(|word| word.ends_with("ed"));
        match is_at_an_end && !follows_news {
            true => Self::Failed,
            false => Self::Unknown,
        }
    }
}

fn opening(text: &str) -> Text<'_> {
    Text::new(&text[..text.floor_char_boundary(2 * OPENING)])
}

#[cfg(test)]
mod tests {
    use super::CallOutcome::{self, *};

    #[test]
    fn only_a_plain_failure_lets_an_action_run_again() {
        for (result, outcome) in [
            ("Refunded 60.", Succeeded),
            (r#"{"status": "refunded", "error": "none"}"#, Succeeded),
            ("Error: the card was declined", Failed),
            ("Order A-1182 not found.", Failed),
            ("Could not go on: invalid", Failed),
            (r#"{"status": "error", "message": "Try later"}"#, Failed),
            (r#"{"found": false}"#, Failed),
            (r#"{"statusCode": 404}"#, Failed),
            (r#"{"statusCode": 500}"#, Unknown),
            ("Error: the request timed out", Unknown),
            ("Refund sent for failed delivery", Unknown),
            ("Refunded: item not found", Unknown),
            ("Refund of 60 done. Invalid coupon.", Unknown),
            (
                r#"{"status": "refunded", "message": "Failed to send the email"}"#,
                Unknown,
            ),
        ] {
            assert_eq!(CallOutcome::of(result), outcome, "{result}");
        }
    }
}
