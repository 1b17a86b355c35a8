//! Cuts a tool's result into leaves, each with its key and its record.
//!
//! Results are JSON, Python reprs, YAML, tables or prose, often nested in each other's strings and
//! often cut short. A strict parser would refuse many and gives no byte offsets, so this reader is
//! lenient: whatever has no structure becomes a leaf without a key, and no word is lost.

use std::collections::HashMap;

use twox_hash::XxHash3_64;

use super::excerpt::{Excerpt, resolve_escapes};
use super::index::Key;
use super::prose;
use crate::contract::infer::Property;
use crate::text::{Measure, Span};

/// How often a string is opened to look for structure inside it.
pub const MAX_STRING_NESTING: usize = 4;
const LONGEST_KEY: usize = 64;
/// Further keys are read as data, and deeper brackets as part of the record around them.
const MAX_KEYS: usize = 2048;
const MAX_BRACKETS: usize = 256;
const NO_KEY: u32 = u32::MAX;

/// One leaf, with the numbers of its key and its record, and how many strings lie around it.
#[derive(Clone, Copy, Default)]
pub struct Cut {
    pub bytes: [u32; 2],
    pub key: u32,
    pub record: u32,
    pub strings: u32,
}

#[derive(Clone, Copy)]
struct Place {
    key: u32,
    record: u32,
    nesting: usize,
}

struct Reader<'a> {
    add: &'a mut dyn FnMut(Cut) -> bool,
    goes_on: bool,
    keys: Vec<Key>,
    records: Vec<[u32; 2]>,
    /// By the key above it and a hash of its own text. A key is a leaf only where it first stands.
    known: HashMap<(u32, u64), u32, foldhash::fast::RandomState>,
}

/// Gives each leaf to `add` until that returns false, and returns the keys and the records' bytes.
pub fn read(text: &str, add: &mut dyn FnMut(Cut) -> bool) -> (Vec<Key>, Vec<[u32; 2]>) {
    let mut reader = Reader {
        add,
        goes_on: true,
        keys: Vec::new(),
        records: Vec::new(),
        known: HashMap::default(),
    };
    let place = Place {
        key: NO_KEY,
        record: 0,
        nesting: 0,
    };
    reader.lines(&Excerpt::whole(text), place);
    reader.records.shrink_to_fit();
    (reader.keys, reader.records)
}

impl Reader<'_> {
    fn leaf(&mut self, text: &Excerpt, place: Place) {
        for part in prose::parts(text.text) {
            self.goes_on &= (self.add)(Cut {
                bytes: text.bytes(part),
                key: place.key,
                record: place.record,
                strings: place.nesting as u32,
            });
        }
    }

    /// A key that is itself data, such as an id, leaves the key above it in force.
    fn key(&mut self, text: &Excerpt, above: Place) -> u32 {
        let name = (above.key, XxHash3_64::oneshot(text.text.as_bytes()));
        if let Some(known) = self.known.get(&name) {
            return *known;
        }
        let is_data = text.text.len() > LONGEST_KEY
            || text.text.matches(char::is_numeric).count() > 1
            || self.keys.len() == MAX_KEYS;
        self.leaf(
            text,
            Place {
                key: NO_KEY,
                ..above
            },
        );
        if is_data {
            return above.key;
        }
        let Property {
            kind,
            mut unit,
            content,
            ..
        } = Property::of_key(text.text);
        // In `prices: {economy: 120}` the outer key gives the unit.
        let outer = self.keys.get(above.key as usize).map(|key| key.unit);
        if let Some(outer) = outer.filter(|_| unit.measure == Measure::Unknown) {
            unit = if outer.measure == Measure::Money {
                outer
            } else {
                unit
            };
        }
        let bytes = text.bytes(0..text.text.len());
        let key = self.keys.len() as u32;
        self.keys.push(Key {
            bytes,
            kind,
            unit,
            content,
        });
        self.known.insert(name, key);
        key
    }

    /// Opens a record, which reaches to the end of the text until it is closed.
    fn open(&mut self, text: &Excerpt, at: usize) -> u32 {
        self.records.push(text.bytes(at..text.text.len()));
        self.records.len() as u32 - 1
    }

    fn close(&mut self, record: u32, text: &Excerpt, at: usize) {
        self.records[record as usize][1] = text.bytes(at..at)[1];
    }

    /// The inside of a quoted string, which may hold structure of its own.
    fn string(&mut self, text: &Excerpt, place: Place) {
        let (resolved, shifts) = resolve_escapes(text.text);
        let (text, nesting) = (text.resolved(&resolved, &shifts), place.nesting + 1);
        if nesting < MAX_STRING_NESTING && text.text.contains(['\n', '{', '[']) {
            self.lines(&text, Place { nesting, ..place });
        } else {
            self.leaf(&text, Place { nesting, ..place });
        }
    }

    /// YAML, `key: value` lines, tables and prose.
    fn lines(&mut self, text: &Excerpt, outer: Place) {
        let mut record = self.open(text, 0);
        // The keys above this line, each with its indent.
        let mut above: Vec<(usize, u32)> = Vec::new();
        let mut at = 0;
        while self.goes_on && at < text.text.len() {
            let line = line_at(text.text, at);
            let content = line.trim_start();
            let content = content.strip_prefix("- ").unwrap_or(content);
            let indent = line.len() - content.len();
            above.truncate(above.partition_point(|(depth, _)| *depth < indent));
            if content.is_empty() || above.is_empty() && line.trim_start().starts_with("- ") {
                self.close(record, text, at);
                record = self.open(text, at);
            }
            let key = above.last().map_or(outer.key, |(_, key)| *key);
            let mut place = Place {
                key,
                record,
                ..outer
            };
            let mut start = at + indent;
            if let Some(colon) = key_length(content) {
                place.key = self.key(&text.trimmed(start..start + colon), place);
                above.push((indent, place.key));
                start += colon + 1;
            } else if let Some(end) = self.table(text, at, place) {
                at = end;
                continue;
            }
            at = self.rest_of_line(text, start, place) + 1;
        }
    }

    /// Returns the end of the last line that it read, since brackets and strings can span lines.
    fn rest_of_line(&mut self, text: &Excerpt, mut at: usize, place: Place) -> usize {
        let mut end = at + line_at(text.text, at).len();
        let value = text.text[at..end].trim_start();
        if value.starts_with('"') && place.key != NO_KEY {
            let start = end - value.len();
            at = end_of_string(text.text, start);
            self.string(&text.trimmed(start..at), place);
        }
        loop {
            if at > end {
                end = at + line_at(text.text, at).len();
            }
            let opening = (at..end).find(|at| opens_data(&text.text.as_bytes()[*at..]));
            self.leaf(&text.trimmed(at..opening.unwrap_or(end)), place);
            match opening {
                Some(opening) if self.goes_on => at = self.brackets(text, opening, place),
                _ => return end,
            }
        }
    }

    /// JSON or a Python repr, from its opening bracket to the end of the closing one.
    fn brackets(&mut self, text: &Excerpt, mut at: usize, mut place: Place) -> usize {
        let bytes = text.text.as_bytes();
        // For each open bracket: the place outside it.
        let mut open: Vec<Place> = Vec::new();
        while let Some(&byte) = bytes.get(at).filter(|_| self.goes_on) {
            let start = at;
            at += 1;
            match byte {
                b'{' | b'(' | b'[' if open.len() == MAX_BRACKETS => {}
                b'{' | b'(' | b'[' => {
                    open.push(place);
                    place.record = if byte == b'[' {
                        place.record
                    } else {
                        self.open(text, start)
                    };
                }
                b'}' | b')' | b']' => {
                    let outside = open.pop().unwrap_or(place);
                    if outside.record != place.record {
                        self.close(place.record, text, at);
                    }
                    place = outside;
                    if open.is_empty() {
                        break;
                    }
                }
                b',' => place.key = open.last().map_or(place.key, |outside| outside.key),
                b':' | b'=' | b' ' | b'\t' | b'\r' | b'\n' => {}
                _ => {
                    let is_quoted = matches!(byte, b'"' | b'\'');
                    at = if is_quoted {
                        end_of_string(text.text, start)
                    } else {
                        end_of_bare(text.text, start)
                    };
                    let value = text.trimmed(start..at);
                    match text.text[at..].trim_start().as_bytes().first() {
                        Some(b':' | b'=') if !value.text.contains('\\') => {
                            let key = open.last().map_or(NO_KEY, |outside| outside.key);
                            place.key = self.key(&value, Place { key, ..place });
                        }
                        _ if is_quoted => self.string(&value, place),
                        _ => self.leaf(&value, place),
                    }
                }
            }
        }
        at
    }

    /// Two or more lines with the same number of cells. Returns the offset after the last.
    fn table(&mut self, text: &Excerpt, mut at: usize, place: Place) -> Option<usize> {
        let first = line_at(text.text, at);
        let is_separator = |sign: &char| first.contains(*sign) && !first.contains(['{', '[']);
        let separator = ['\t', '|', ';', ','].into_iter().find(is_separator)?;
        let width = cells(first, separator).count();
        let fits = |at: usize| {
            let row = line_at(text.text, at);
            cells(row, separator).count() == width && !row.trim().is_empty()
        };
        // In prose a space follows each comma.
        if first.contains(", ") && separator == ',' || !fits(at + first.len() + 1) {
            return None;
        }
        let mut keys = Vec::new();
        while self.goes_on && fits(at) {
            let row = line_at(text.text, at);
            let is_header = keys.is_empty() && !row.contains(char::is_numeric);
            let record = self.open(text, at);
            for (column, cell) in cells(row, separator).enumerate() {
                let cell = text.trimmed(at + cell.start..at + cell.end);
                if is_header {
                    keys.push(self.key(&cell, place));
                } else {
                    let key = keys.get(column).copied().unwrap_or(NO_KEY);
                    self.leaf(
                        &cell,
                        Place {
                            key,
                            record,
                            ..place
                        },
                    );
                }
            }
            self.close(record, text, at + row.len());
            at += row.len() + 1;
        }
        Some(at)
    }
}

fn line_at(text: &str, at: usize) -> &str {
    let rest = text.get(at..).unwrap_or_default();
    rest.split_once('\n').map_or(rest, |(line, _)| line)
}

/// The length of the few words that stand before a line's first colon.
fn key_length(line: &str) -> Option<usize> {
    let colon = line.find(|sign: char| !sign.is_alphanumeric() && !" _-".contains(sign))?;
    let (key, rest) = line.split_at(colon);
    let is_key = rest.starts_with(": ") || rest.trim_end() == ":";
    (is_key && key.starts_with(char::is_alphabetic) && key.split(' ').count() <= 3).then_some(colon)
}

/// A bracket that data follows, unlike that of a Markdown link or a block of code.
fn opens_data(bytes: &[u8]) -> bool {
    let Some((first @ (b'{' | b'[' | b'('), rest)) = bytes.split_first() else {
        return false;
    };
    let name = || {
        rest.iter()
            .take(LONGEST_KEY)
            .take_while(|b| b.is_ascii_alphabetic() || **b == b'_')
            .count()
    };
    match (first, rest.trim_ascii_start().first()) {
        (b'{' | b'[', Some(b'"' | b'\'' | b'{' | b'[' | b'0'..=b'9')) => true,
        (b'[', _) => rest.get(name()) == Some(&b'('),
        (b'(', _) => rest.get(name()) == Some(&b'='),
        _ => false,
    }
}

/// The offset after the closing quote, or the end of a text that was cut.
fn end_of_string(text: &str, start: usize) -> usize {
    let (bytes, mut at) = (text.as_bytes(), start + 1);
    while let Some(found) = bytes
        .get(at..)
        .and_then(|rest| memchr::memchr2(bytes[start], b'\\', rest))
    {
        at += found + 1;
        if bytes[at - 1] != b'\\' {
            return at;
        }
        at += 1;
    }
    text.len()
}

/// The end of a number, a name or a key that has no quotes. `datetime(2027, 1, 15)` is one value.
fn end_of_bare(text: &str, start: usize) -> usize {
    let rest = &text[start..];
    let ends = |(at, sign): &(usize, char)| {
        ",={}[]()\n".contains(*sign) || *sign == ':' && rest[at + 1..].starts_with([' ', '"', '\''])
    };
    let end = rest
        .char_indices()
        .find(ends)
        .map_or(rest.len(), |(at, _)| at);
    let is_date = rest[..end].starts_with("date") && rest[end..].starts_with('(');
    let closing = rest
        .bytes()
        .take(2 * LONGEST_KEY)
        .position(|byte| byte == b')');
    start + closing.filter(|_| is_date).map_or(end, |at| at + 1)
}

fn cells(row: &str, separator: char) -> impl Iterator<Item = Span> {
    let (mut start, mut in_quotes) = (0, false);
    let ends = row.bytes().enumerate().filter_map(move |(at, byte)| {
        in_quotes ^= byte == b'"';
        (char::from(byte) == separator && !in_quotes).then_some(at)
    });
    ends.chain([row.len()])
        .map(move |end| std::mem::replace(&mut start, end + 1)..end)
}
