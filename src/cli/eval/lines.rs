//! The lines of a file of any size, in UTF-8 or in the UTF-16 that Windows marks.

use std::io::{self, BufRead, Read};

/// In bytes. Images come inline, so a line can be long.
const LONGEST_LINE: usize = 64 << 20;

pub struct Lines<R> {
    reader: R,
    /// How two bytes make a unit, in UTF-16.
    unit: Option<fn([u8; 2]) -> u16>,
}

impl<R: BufRead> Lines<R> {
    pub fn new(mut reader: R) -> io::Result<Self> {
        let unit: Option<fn([u8; 2]) -> u16> = match reader.fill_buf()? {
            [0xff, 0xfe, ..] => Some(u16::from_le_bytes),
            [0xfe, 0xff, ..] => Some(u16::from_be_bytes),
            _ => None,
        };
        Ok(Self { reader, unit })
    }

    /// The next line, or what is wrong with it; none at the end.
    pub fn next_line(&mut self) -> io::Result<Option<Result<String, String>>> {
        if self.reader.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let line = match self.unit {
            Some(unit) => self.utf16(unit)?,
            None => self.utf8()?,
        };
        Ok(Some(line.map(|line| {
            line.trim_matches(|edge: char| edge.is_whitespace() || edge == '\u{feff}')
                .to_owned()
        })))
    }

    fn utf8(&mut self) -> io::Result<Result<String, String>> {
        let mut bytes = Vec::new();
        self.reader
            .by_ref()
            .take(LONGEST_LINE as u64)
            .read_until(b'\n', &mut bytes)?;
        if bytes.len() == LONGEST_LINE && !bytes.ends_with(b"\n") {
            self.reader.skip_until(b'\n')?;
            return Ok(Err(too_long()));
        }
        Ok(String::from_utf8(bytes)
            .map_err(|_| "is not UTF-8; save the file in that encoding".into()))
    }

    fn utf16(&mut self, unit: fn([u8; 2]) -> u16) -> io::Result<Result<String, String>> {
        let (mut units, mut pair) = (Vec::new(), [0; 2]);
        while !self.reader.fill_buf()?.is_empty() {
            self.reader.read_exact(&mut pair)?;
            match unit(pair) {
                0x0a => break,
                next if units.len() < LONGEST_LINE => units.push(next),
                _ => {}
            }
        }
        Ok(match units.len() {
            LONGEST_LINE => Err(too_long()),
            _ => String::from_utf16(&units).map_err(|_| "is not valid UTF-16".into()),
        })
    }
}

fn too_long() -> String {
    format!("is over the limit of {LONGEST_LINE} bytes")
}
