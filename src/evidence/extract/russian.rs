//! Russian numbers in words, which `text2num` doesn't read.

use crate::text::{Text, lexicon};

/// No number in words is longer.
const MAX_WORDS: usize = 12;

/// The token after the number, its value, and whether it is an ordinal.
pub fn number(text: &Text, at: usize) -> Option<(usize, f64, bool)> {
    let (mut total, mut group, mut below) = (0.0, 0.0_f64, 1000.0);
    let (mut end, mut is_ordinal) = (at, false);
    while end < at + MAX_WORDS && !is_ordinal {
        let word = text.word(end);
        let scale = lexicon!("russian_scales").row(word);
        let rank = ordinal(word);
        if let Some(row) = scale {
            total += group.max(1.0) * if row == 0 { 1e3 } else { 1e6 };
            (group, below) = (0.0, 1000.0);
        } else if let Some(value) = cardinal(word).or(rank).filter(|value| *value < below) {
            (group, is_ordinal) = (group + value, rank.is_some());
            below = match value {
                100.0.. => 100.0,
                20.0.. => 10.0,
                _ => 0.0,
            };
        } else {
            break;
        }
        end += 1;
    }
    (end > at).then_some((end, total + group, is_ordinal))
}

fn cardinal(word: &str) -> Option<f64> {
    let row = lexicon!("russian_cardinals").row(word)?;
    Some(match row {
        0..20 => row as f64,
        20..28 => (row - 18) as f64 * 10.0,
        28..37 => (row - 27) as f64 * 100.0,
        _ => 1.5,
    })
}

/// In the forms that dates and times take.
fn ordinal(word: &str) -> Option<f64> {
    let stem = ["ого", "ое", "ьего", "ье"]
        .iter()
        .find_map(|ending| word.strip_suffix(ending))?;
    let row = lexicon!("russian_ordinal_stems").row(stem)?;
    Some(if row == 20 { 30.0 } else { row as f64 + 1.0 })
}
