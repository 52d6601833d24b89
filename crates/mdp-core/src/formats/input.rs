//! Opens text files, whether or not they are gzipped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

/// The most bytes that a text file or one array may hold, once unpacked.
pub const MAX_UNPACKED_BYTES: u64 = 16 << 30;

pub(super) const NOT_UTF8: &str = "the text is not UTF-8; save the file as UTF-8";

/// The text of a file as UTF-8, which is what it must be unless a byte-order mark says UTF-16.
pub(super) fn open_text(path: &Path, limit: u64) -> io::Result<impl Read + Send> {
    let file = File::open(path)?;
    if file.metadata()?.len() > limit {
        return Err(too_large(limit));
    }
    let mut file = BufReader::new(file);
    let bytes: Box<dyn Read + Send> = match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(file)),
        [b'P', b'A', b'R', b'1', ..] => return Err(not_text("a Parquet file")),
        [b'A', b'R', b'R', b'O', b'W', b'1', ..] => {
            return Err(not_text("an Arrow or Feather file"));
        }
        [b'P', b'K', 3, 4, ..] => return Err(not_text("a workbook or an archive")),
        _ => Box::new(file),
    };
    let limited = Limited { bytes, read: 0, limit };
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(limited))
}

fn not_text(what: &str) -> io::Error {
    io::Error::other(format!(
        "this is {what}; save the table as CSV, or pass it as a DataFrame in Python"
    ))
}

pub(super) fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!("it unpacks to more than {} MiB, which is the limit", limit >> 20))
}

/// Fails past its limit, where `Read::take` would pass off a cut file as whole.
struct Limited {
    bytes: Box<dyn Read + Send>,
    read: u64,
    limit: u64,
}

impl Read for Limited {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.read += count as u64;
        if self.read > self.limit { Err(too_large(self.limit)) } else { Ok(count) }
    }
}

/// The start of `text`, short enough and plain enough to quote in a message.
pub(super) fn excerpt(text: &str) -> String {
    const LENGTH: usize = 60;
    let shown = text.chars().take(LENGTH).map(|c| if c.is_control() { ' ' } else { c });
    shown.chain(text.chars().nth(LENGTH).map(|_| '…')).collect()
}

/// Names in backticks, as a message lists them.
pub(super) fn quoted_list(names: &[impl AsRef<str>]) -> String {
    const MAX_ITEMS: usize = 100;
    let quoted = names.iter().take(MAX_ITEMS).map(|name| format!("`{}`", excerpt(name.as_ref())));
    let rest = (names.len() > MAX_ITEMS).then(|| format!("and {} more", names.len() - MAX_ITEMS));
    quoted.chain(rest).collect::<Vec<_>>().join(", ")
}

/// Names the columns or arrays that a reader had no use for, if there are any.
pub(super) fn not_used(what: &str, names: &[impl AsRef<str>]) -> Option<String> {
    match names.len() {
        0 => None,
        1 => Some(format!("the {what} {} is not used", quoted_list(names))),
        _ => Some(format!("the {what}s {} are not used", quoted_list(names))),
    }
}
