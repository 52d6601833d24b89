//! Writes files whole or not at all, and tables whose labels stay text.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::FileError;

/// Lets `write` fill a temporary file, which takes the place of `path` only if all goes well.
///
/// A path that ends in `.gz` is gzipped.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), FileError> {
    let fill = |file: &File| {
        if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz")) {
            buffered(GzEncoder::new(file, Compression::fast()), write)?.finish().map(drop)
        } else {
            buffered(file, write).map(drop)
        }
    };
    let attempt = || {
        // A device or a pipe is written in place, and a link is followed: neither may be replaced.
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return fill(&File::create(path)?);
        }
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        // `create_new` gives the usual permissions, where a temporary file's would be private.
        let temporary = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        fill(temporary.as_file())?;
        temporary.as_file().sync_data()?;
        temporary.persist(target).map(drop).map_err(|refusal| refusal.error)
    };
    attempt().map_err(|cause| FileError::new(path, cause))
}

fn buffered<W: Write>(
    out: W,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<W> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    write(&mut out)?;
    out.into_inner().map_err(io::IntoInnerError::into_error)
}

/// Puts an apostrophe before a label that a spreadsheet would run as a formula.
///
/// ```
/// use mdp_core::formats::{guard_label, unguard_label};
///
/// assert_eq!(guard_label("=1+1"), "'=1+1");
/// assert_eq!(unguard_label("'=1+1"), "=1+1");
/// assert_eq!(guard_label("-3"), "-3");
/// ```
#[inline]
pub fn guard_label(label: &str) -> Cow<'_, str> {
    if needs_guard(label) { format!("'{label}").into() } else { label.into() }
}

/// Undoes [`guard_label`].
#[inline]
pub fn unguard_label(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|label| needs_guard(label)).unwrap_or(cell)
}

/// A label that looks guarded already is guarded again, so that it too reads back unchanged.
fn needs_guard(label: &str) -> bool {
    label.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !label.parse().is_ok_and(f64::is_finite)
}

/// Writes a table cell by cell. Numbers read back to the bit, and labels never become formulas.
///
/// ```
/// let mut bytes = Vec::new();
/// let mut table = mdp_core::formats::CsvWriter::new(&mut bytes, &["state", "value"])?;
/// table.label("=top").number(0.5).end_row()?;
/// table.finish()?;
/// assert_eq!(bytes, b"state,value\n'=top,0.5\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct CsvWriter<W: Write> {
    out: csv::Writer<W>,
    row: csv::ByteRecord,
}

impl<W: Write> CsvWriter<W> {
    /// Begins a table with its header.
    pub fn new(out: W, header: &[&str]) -> io::Result<Self> {
        let out = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
        let mut table = Self { out, row: csv::ByteRecord::new() };
        header.iter().fold(&mut table, |table, name| table.label(name)).end_row()?;
        Ok(table)
    }

    /// Adds text.
    pub fn label(&mut self, label: &str) -> &mut Self {
        self.row.push_field(guard_label(label).as_bytes());
        self
    }

    /// Adds the shortest digits that give `number` back, or `inf`, `-inf` or `NaN`.
    pub fn number(&mut self, number: f64) -> &mut Self {
        let mut digits = zmij::Buffer::new();
        self.row.push_field(digits.format(number).trim_end_matches(".0").as_bytes());
        self
    }

    /// Adds a number, or leaves the cell empty.
    pub fn optional_number(&mut self, number: Option<f64>) -> &mut Self {
        match number {
            Some(number) => self.number(number),
            None => self.empty(),
        }
    }

    /// Adds a count.
    pub fn integer(&mut self, integer: u64) -> &mut Self {
        self.row.push_field(itoa::Buffer::new().format(integer).as_bytes());
        self
    }

    /// Adds `true` or `false`.
    pub fn flag(&mut self, flag: bool) -> &mut Self {
        self.row.push_field(if flag { b"true" } else { b"false" });
        self
    }

    /// Leaves a cell empty.
    pub fn empty(&mut self) -> &mut Self {
        self.row.push_field(b"");
        self
    }

    /// Writes the row, which must have as many cells as the header.
    pub fn end_row(&mut self) -> io::Result<()> {
        let written = self.out.write_byte_record(&self.row);
        self.row.clear();
        // The cause is kept as it is, so that a caller can tell a closed pipe.
        written.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(cause) => cause,
            other => io::Error::other(format!("{other:?}")),
        })
    }

    /// Flushes the table.
    pub fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }
}
