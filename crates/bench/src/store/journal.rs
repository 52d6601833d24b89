//! Finished runs on disk, so that neither a crash nor a large experiment costs anything.
//!
//! Each run has a slot of its own in one file: its rows, then their checksum. Runs may therefore
//! finish in any order, and a slot that was never written, or only in part, is simply run again.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::error::At;
use crate::metric::Row;
use crate::{Error, Result};

const ROW_BYTES: usize = 8 * Row::WIDTH;
const CHECKSUM_BYTES: usize = 4;
/// About how much is read at once.
const CHUNK_BYTES: usize = 1 << 20;

/// The slots of some seeds of every arm.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    seeds: Range<u64>,
    checkpoints: usize,
    writer: Mutex<Option<File>>,
}

impl Journal {
    pub fn new(path: PathBuf, seeds: Range<u64>, checkpoints: usize) -> Self {
        Self { path, seeds, checkpoints, writer: Mutex::new(None) }
    }

    pub fn seeds(&self) -> Range<u64> {
        self.seeds.clone()
    }

    fn len(&self) -> usize {
        (self.seeds.end - self.seeds.start) as usize
    }

    fn slot_bytes(&self) -> usize {
        self.checkpoints * ROW_BYTES + CHECKSUM_BYTES
    }

    fn offset(&self, arm: usize, seed: u64) -> u64 {
        ((arm * self.len()) as u64 + seed - self.seeds.start) * self.slot_bytes() as u64
    }

    /// For each of `arms` and each seed, whether that run is saved.
    pub fn saved(&self, arms: usize) -> Result<Vec<Vec<bool>>> {
        let mut saved = vec![vec![false; self.len()]; arms];
        if self.path.exists() {
            let (mut reader, mut slot) = (self.reader(0)?, vec![0; self.slot_bytes()]);
            for saved in saved.iter_mut().flatten() {
                match reader.read_exact(&mut slot) {
                    Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => break,
                    read => *saved = read.map(|()| contents(&slot).is_some()).at(&self.path)?,
                }
            }
        }
        Ok(saved)
    }

    /// Saves the `runs` of consecutive seeds.
    pub fn save(&self, arm: usize, first_seed: u64, runs: &[Vec<Row>]) -> Result<()> {
        let mut bytes = Vec::with_capacity(runs.len() * self.slot_bytes());
        for run in runs {
            let start = bytes.len();
            bytes.extend(run.iter().flat_map(|row| row.0).flat_map(f64::to_le_bytes));
            bytes.extend(crc32fast::hash(&bytes[start..]).to_le_bytes());
        }
        let mut writer = self.writer.lock().expect("no writer panics");
        let open = || File::options().create(true).write(true).truncate(false).open(&self.path);
        let file = writer.take().map_or_else(open, Ok).at(&self.path)?;
        let file = writer.insert(file);
        file.seek(SeekFrom::Start(self.offset(arm, first_seed))).at(&self.path)?;
        file.write_all(&bytes).at(&self.path)
    }

    fn reader(&self, arm: usize) -> Result<BufReader<File>> {
        let mut file = File::open(&self.path).at(&self.path)?;
        file.seek(SeekFrom::Start(self.offset(arm, self.seeds.start))).at(&self.path)?;
        Ok(BufReader::new(file))
    }
}

/// The rows in `slot`, if its checksum holds.
fn contents(slot: &[u8]) -> Option<&[u8]> {
    let (rows, checksum) = slot.split_last_chunk::<CHECKSUM_BYTES>()?;
    (crc32fast::hash(rows) == u32::from_le_bytes(*checksum)).then_some(rows)
}

fn decode(bytes: &[u8]) -> impl Iterator<Item = Row> {
    let numbers = bytes.as_chunks::<8>().0.as_chunks::<{ Row::WIDTH }>().0;
    numbers.iter().map(|row| Row(row.map(f64::from_le_bytes)))
}

fn damaged(path: &Path) -> Error {
    Error::saved(path, "some runs are missing or damaged; run this part again")
}

/// Every run of an experiment, in the journals of its shards, in order.
pub struct Runs(pub Vec<Journal>);

impl Runs {
    fn journals(&self) -> impl Iterator<Item = &Journal> {
        self.0.iter().filter(|journal| !journal.seeds.is_empty())
    }

    /// Shows `visit` all runs of `arm` in order, some at a time, with the seed of the first.
    pub fn scan(&self, arm: usize, mut visit: impl FnMut(u64, &[Row]) -> Result<()>) -> Result<()> {
        for journal in self.journals() {
            let (mut reader, mut slot) = (journal.reader(arm)?, vec![0; journal.slot_bytes()]);
            let (per_chunk, mut rows) = (CHUNK_BYTES.div_ceil(slot.len()), Vec::new());
            for first in journal.seeds().step_by(per_chunk) {
                rows.clear();
                for _ in (first..journal.seeds.end).take(per_chunk) {
                    let whole = reader.read_exact(&mut slot).ok().and_then(|()| contents(&slot));
                    rows.extend(decode(whole.ok_or_else(|| damaged(&journal.path))?));
                }
                visit(first, &rows)?;
            }
        }
        Ok(())
    }

    /// The rows of `arm` at some `checkpoints`, seed after seed. Checksums are left to [`Self::scan`].
    pub fn window(&self, arm: usize, checkpoints: Range<usize>) -> Result<Vec<Row>> {
        let seeds: usize = self.journals().map(Journal::len).sum();
        let mut rows = Vec::with_capacity(seeds * checkpoints.len());
        let mut bytes = vec![0; checkpoints.len() * ROW_BYTES];
        for journal in self.journals() {
            let (mut reader, mut skip) = (journal.reader(arm)?, checkpoints.start * ROW_BYTES);
            for _ in journal.seeds() {
                reader.seek_relative(skip as i64).at(&journal.path)?;
                reader.read_exact(&mut bytes).at(&journal.path)?;
                rows.extend(decode(&bytes));
                skip = journal.slot_bytes() - bytes.len();
            }
        }
        Ok(rows)
    }
}
