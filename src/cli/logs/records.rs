//! Splits a log file of any size into records for the `Reader`. The file may be JSON Lines, one
//! array, or objects that span lines.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use flate2::read::MultiGzDecoder;
use serde::Deserialize;
use serde_json::value::RawValue;

/// In bytes. Images come inline, so a record can be long.
const LONGEST: usize = 64 << 20;

pub struct Records {
    reader: Box<dyn BufRead>,
    /// Known once the first record has begun.
    is_lines: Option<bool>,
    number: usize,
    /// The line breaks read so far, in a file that is not JSON Lines.
    breaks: usize,
}

pub struct Record {
    /// Its line, or its place among the file's objects.
    pub number: usize,
    pub is_line: bool,
    /// The record, or what is wrong with it.
    pub text: Result<String, String>,
}

impl Records {
    /// A file whose name ends in `.gz` is unpacked, and one with a byte order mark may be UTF-16.
    pub fn new(file: impl Read + 'static, path: &Path) -> Self {
        let bytes: Box<dyn Read> = match path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("gz"))
        {
            true => Box::new(MultiGzDecoder::new(file)),
            false => Box::new(file),
        };
        Self {
            reader: Box::new(BufReader::new(DecodeReaderBytes::new(bytes))),
            is_lines: None,
            number: 0,
            breaks: 0,
        }
    }

    pub fn next_record(&mut self) -> io::Result<Option<Record>> {
        while self.is_lines != Some(false) {
            let mut bytes = Vec::new();
            if self
                .reader
                .by_ref()
                .take(LONGEST as u64)
                .read_until(b'\n', &mut bytes)?
                == 0
            {
                return Ok(None);
            }
            self.number += 1;
            // Files that were joined keep a byte order mark at each seam.
            let line = bytes
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(&bytes)
                .trim_ascii();
            if line.is_empty() {
                continue;
            }
            if !*self
                .is_lines
                .get_or_insert(line != b"{" && !line.starts_with(b"["))
            {
                let rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
                self.reader = Box::new(io::Cursor::new([line, b"\n"].concat()).chain(rest));
                self.breaks = std::mem::take(&mut self.number) - 1;
                break;
            }
            let text = if bytes.len() == LONGEST && !bytes.ends_with(b"\n") {
                self.reader.skip_until(b'\n')?;
                Err(format!("is over the limit of {LONGEST} bytes"))
            } else {
                str::from_utf8(line)
                    .map(str::to_owned)
                    .map_err(|_| "is not UTF-8; save the file in that encoding".into())
            };
            return Ok(Some(Record {
                number: self.number,
                is_line: true,
                text,
            }));
        }
        self.next_object()
    }

    fn next_object(&mut self) -> io::Result<Option<Record>> {
        loop {
            match self.reader.fill_buf()?.first() {
                None => return Ok(None),
                Some(b'\n') => self.breaks += 1,
                Some(b'[' | b']' | b',' | b' ' | b'\t' | b'\r') => {}
                Some(_) => break,
            }
            self.reader.consume(1);
        }
        let mut parser =
            serde_json::Deserializer::from_reader(self.reader.by_ref().take(LONGEST as u64));
        let text = Box::<RawValue>::deserialize(&mut parser).map(|raw| raw.get().to_owned());
        if text.is_err() {
            self.reader = Box::new(io::empty());
        }
        self.number += 1;
        let text = text.map_err(|error| {
            let cause = error.to_string();
            let (cause, line) = (
                cause.split(" at line").next().unwrap_or_default(),
                self.breaks + error.line(),
            );
            format!(
                "is not valid JSON ({cause} at line {line}), so the rest of the file cannot be read"
            )
        });
        self.breaks += text.as_ref().map_or(0, |text| text.matches('\n').count());
        Ok(Some(Record {
            number: self.number,
            is_line: false,
            text,
        }))
    }
}
