//! Text files as editors save them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::contract::Fault;

const LARGEST_FILE: u64 = 4 << 20;

/// UTF-8, or the UTF-16 that Windows marks with a byte order mark.
pub fn read(path: &Path) -> Result<String, Fault> {
    let fault = |cause: String| Fault::of(path.display(), cause);
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        .map_err(|error| fault(format!("cannot be read: {error}")))?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(fault(format!("is over the limit of {LARGEST_FILE} bytes")));
    }
    let unit: fn([u8; 2]) -> u16 = match bytes[..] {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => {
            return String::from_utf8(bytes).map_err(|error| {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                Fault {
                    line: Some(valid.split(|&byte| byte == b'\n').count()),
                    ..fault("is not UTF-8; save it in that encoding".into())
                }
            });
        }
    };
    let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16(&units).map_err(|_| fault("is not valid UTF-16".into()))
}
