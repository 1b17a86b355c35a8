//! Reads a config, contract or messages file as text, in the encodings that editors save.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::contract::Fault;

const LARGEST_FILE: u64 = 4 << 20;

/// UTF-8, or the UTF-16 that Windows marks with a byte order mark.
pub fn read(path: &Path) -> Result<String, Fault> {
    let fault = |cause: String| Fault::of(path.display(), cause);
    let mut decoding = DecodeReaderBytesBuilder::new();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| {
            decoding
                .strip_bom(true)
                .utf8_passthru(true)
                .build(file)
                .take(LARGEST_FILE + 1)
                .read_to_end(&mut bytes)
        })
        .map_err(|error| fault(format!("cannot be read: {error}")))?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(fault(format!("is over the limit of {LARGEST_FILE} bytes")));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        Fault {
            line: Some(valid.split(|&byte| byte == b'\n').count()),
            ..fault("is not UTF-8; save it in that encoding".into())
        }
    })
}
