//! Tells what the model is meant to write from the facts that somebody must supply.

use super::clues::Clues;
use super::{Kind, Measure, among};

pub fn is_composed(clues: &Clues, kind: Kind, measure: Measure) -> bool {
    let head = clues.head();
    if clues.purpose.private || among!(head, "todos thoughts steps edits") {
        return true;
    }
    if clues.purpose.hands_over
        && clues.named(|word| among!(word, "agent coworker"))
        && kind != Kind::Identifier
    {
        return true;
    }
    match kind {
        Kind::Number => is_setting(clues, measure),
        Kind::Boolean => clues.purpose.technical,
        Kind::Choice => {
            clues.purpose.technical
                || among!(head, "sort order direction format verbosity depth by")
        }
        Kind::Identifier => {
            head == "code" && is_program(clues) || clues.named(|word| word == "idempotency")
        }
        Kind::Name | Kind::Category => clues.purpose.technical || is_writing(clues),
        Kind::Language => clues.purpose.technical,
        Kind::Place => {
            clues.purpose.technical && among!(head, "destination location origin")
                || clues.subject().any(is_path)
        }
        Kind::Object => among!(head, "filter filters query headers metadata schema env"),
        _ => false,
    }
}

/// A number that tunes how the tool runs.
fn is_setting(clues: &Clues, measure: Measure) -> bool {
    let spends = clues.described(|word| {
        among!(
            word,
            "credit spending price money dollars usd withdrawal card"
        )
    });
    let caps_output = clues.purpose.reads
        && clues.named(|word| word == "max")
        && among!(clues.head(), "length count size items documents docs rows");
    let tunes = |word: &str| {
        among!(
            word,
            "limit offset page k top topk results timeout retries depth line lines tokens threshold seed confidence score chunks hits recency chars characters bytes"
        )
    };
    measure != Measure::Money
        && !spends
        && (clues.purpose.technical || clues.named(tunes) || caps_output)
}

fn is_program(clues: &Clues) -> bool {
    clues.purpose.technical
        || clues.described(|word| {
            among!(
                word,
                "execute run python javascript source snippet program script"
            )
        })
        || clues.name.len() == 1 && clues.description.is_empty() && !clues.purpose.reads
}

fn is_path(word: &str) -> bool {
    among!(
        word,
        "path paths filepath file files filename filenames folder directory dir cwd workdir glob"
    )
}

fn is_prose(word: &str) -> bool {
    among!(
        word,
        "query queries q question questions prompt keyword keywords terms term search pattern regex expression
         sql command commands cmd script snippet patch diff selector xpath summary description explanation
         reason reasoning rationale justification thought analysis plan answer response reply message messages
         msg text content contents body note notes comment comments feedback instruction instructions caption
         statement sentence details context markdown html input output objective goal args argv memo agenda
         result observation findings citations"
    )
}

fn is_writing(clues: &Clues) -> bool {
    let head = clues.head();
    let labels = among!(
        head,
        "title subject headline label labels tags slug topic task"
    );
    is_prose(head)
        || clues.named(is_path)
        || labels
            && (clues.purpose.creates
                || among!(head, "subject topic task")
                || clues.purpose.encyclopedic)
        || among!(
            &clues.name.join("_"),
            "old_string new_string old_str new_str replacement branch branch_name"
        )
        || head != "name"
            && clues
                .subject()
                .any(|word| is_path(word) || is_prose(word) && !among!(word, "search content term"))
}
