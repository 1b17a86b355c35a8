//! Cuts text into words, digit runs, signs and single characters of unspaced scripts.

use unicode_normalization::char::is_combining_mark;

use super::fold;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Digits,
    /// One character of a script that puts no space between words.
    Unspaced,
    Sign,
}

#[derive(Debug)]
pub struct Token {
    /// Where it stands in the folded text.
    pub(super) folded: std::ops::Range<usize>,
    pub start: usize,
    pub end: usize,
    pub class: Class,
    pub glued: bool,
    pub capital: bool,
    pub in_question: bool,
    pub sentence: usize,
    pub clause: usize,
}

/// The tokens, and their folded words run together. Digits of any script become ASCII.
pub fn tokens(raw: &str) -> (Vec<Token>, String) {
    let mut words = String::with_capacity(raw.len());
    let mut tokens: Vec<Token> = Vec::with_capacity(raw.len() / 4 + 1);
    let (mut at, mut glued) = (0, false);
    while let Some((first, width)) = letter_at(raw, at) {
        let start = at;
        at += width;
        if first != '\n'
            && (first.is_whitespace() || matches!(first, '\u{200b}'..='\u{200f}' | '\u{feff}'))
        {
            glued = false;
            continue;
        }
        let class = class_of(first);
        // Most words are ASCII, and need no decoding.
        let rest = raw.as_bytes()[at..].iter();
        at += match class {
            Class::Word => rest.take_while(|byte| byte.is_ascii_alphabetic()).count(),
            Class::Digits => rest.take_while(|byte| byte.is_ascii_digit()).count(),
            Class::Unspaced | Class::Sign => 0,
        };
        while matches!(class, Class::Word | Class::Digits)
            && let Some((next, width)) = letter_at(raw, at)
            && (class_of(next) == class
                || class == Class::Word && ends_negation(raw, at, next, width))
        {
            at += width;
        }
        let folded_start = words.len();
        fold_into(&mut words, &raw[start..at], class);
        tokens.push(Token {
            folded: folded_start..words.len(),
            start,
            end: at,
            class,
            glued: glued && first != '\n',
            capital: first.is_uppercase(),
            in_question: false,
            sentence: 0,
            clause: 0,
        });
        glued = first != '\n';
    }

    (tokens, words)
}

fn letter_at(raw: &str, at: usize) -> Option<(char, usize)> {
    let byte = *raw.as_bytes().get(at)?;
    if byte.is_ascii() {
        return Some((byte.into(), 1));
    }
    let letter = raw.get(at..)?.chars().next()?;
    Some((letter, letter.len_utf8()))
}

/// The apostrophe of "don't", which stays inside its word.
fn ends_negation(raw: &str, at: usize, next: char, width: usize) -> bool {
    matches!(next, '\'' | '’')
        && raw[..at].ends_with(['n', 'N'])
        && raw[at + width..].starts_with(['t', 'T'])
}

fn class_of(letter: char) -> Class {
    match letter {
        'a'..='z' | 'A'..='Z' => Class::Word,
        '0'..='9' => Class::Digits,
        '\0'..='\x7f' => Class::Sign,
        _ if digit(letter).is_some() => Class::Digits,
        '\u{e00}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3005}'..='\u{3007}'
        | '\u{3040}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}'
        | '\u{20000}'..='\u{3ffff}' => Class::Unspaced,
        _ if letter.is_alphabetic() || is_combining_mark(letter) => Class::Word,
        _ => Class::Sign,
    }
}

/// Arabic, Persian, Devanagari, Bengali, Thai and full-width digits.
fn digit(letter: char) -> Option<char> {
    let zeros = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50, 0xff10];
    zeros
        .iter()
        .find_map(|zero| char::from_digit(u32::from(letter).checked_sub(*zero)?, 10))
}

fn fold_into(words: &mut String, written: &str, class: Class) {
    if written
        .bytes()
        .all(|byte| byte.is_ascii() && (byte != b'\'' || class == Class::Sign))
    {
        let start = words.len();
        words.push_str(written);
        return words[start..].make_ascii_lowercase();
    }
    let (mut plain, mut at) = (String::new(), 0);
    while let Some((letter, width)) = letter_at(written, at) {
        at += width;
        match letter {
            '\'' | '’' if class == Class::Word => {}
            '’' | '‘' => plain.push('\''),
            '“' | '”' | '„' | '«' | '»' | '「' | '」' => plain.push('"'),
            '‐'..='–' | '−' => plain.push('-'),
            '。' | '।' => plain.push('。'),
            '؟' => plain.push('?'),
            '、' | '،' => plain.push(','),
            _ => plain.push(digit(letter).unwrap_or(letter)),
        }
    }
    words.push_str(&fold(&plain));
}
