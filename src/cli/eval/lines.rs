//! The lines of a file of any size.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use flate2::read::MultiGzDecoder;

/// In bytes. Images come inline, so a line can be long.
const LONGEST_LINE: usize = 64 << 20;

pub struct Lines(Box<dyn BufRead>);

impl Lines {
    /// A file whose name ends in `.gz` is unpacked, and one with a byte order mark may be UTF-16.
    pub fn new(file: impl Read + 'static, path: &Path) -> Self {
        let bytes: Box<dyn Read> = match path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("gz"))
        {
            true => Box::new(MultiGzDecoder::new(file)),
            false => Box::new(file),
        };
        Self(Box::new(BufReader::new(DecodeReaderBytes::new(bytes))))
    }

    /// The next line, or what is wrong with it; none at the end.
    pub fn next_line(&mut self) -> io::Result<Option<Result<String, String>>> {
        let mut bytes = Vec::new();
        if self
            .0
            .by_ref()
            .take(LONGEST_LINE as u64)
            .read_until(b'\n', &mut bytes)?
            == 0
        {
            return Ok(None);
        }
        if bytes.len() == LONGEST_LINE && !bytes.ends_with(b"\n") {
            self.0.skip_until(b'\n')?;
            return Ok(Some(Err(format!(
                "is over the limit of {LONGEST_LINE} bytes"
            ))));
        }
        // Files that were joined keep a byte order mark at each seam.
        let is_edge = |edge: char| edge.is_whitespace() || edge == '\u{feff}';
        let line = str::from_utf8(&bytes).map(|line| line.trim_matches(is_edge).to_owned());
        Ok(Some(line.map_err(|_| {
            "is not UTF-8; save the file in that encoding".into()
        })))
    }
}
