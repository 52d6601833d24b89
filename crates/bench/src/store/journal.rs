//! Finished runs on disk, so that neither a crash nor a large experiment costs anything.
//!
//! Each run has a slot of its own in one file: its rows, then their checksum. Runs may therefore
//! finish in any order, and a slot that was never written, or only in part, is simply run again.
//! The checksum also covers the run's identity, so a slot is valid in no other place.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::manifest::{Manifest, Stage};
use crate::error::At;
use crate::metric::Row;
use crate::{Error, Result};

/// The numbers in a row of format 1. They are the first of a [`Row`].
const FORMAT_1_WIDTH: usize = 9;
const CHECKSUM_BYTES: usize = 4;
/// About how much is read at once.
const CHUNK_BYTES: usize = 1 << 20;

/// The slots of some seeds of every arm.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    seeds: Range<u64>,
    checkpoints: usize,
    /// What all its runs share: the experiment, the stage and the build. Format 1 has none.
    identity: Option<String>,
}

impl Journal {
    /// The journal in the folder `work` for one stage of `manifest`, as `build` runs it. With no
    /// build, it is one of format 1.
    pub fn new(work: &Path, manifest: &Manifest, stage: Stage, build: Option<&str>) -> Self {
        let name = if stage == Stage::Tune { "tuning-runs" } else { "runs" };
        let seeds = manifest.seeds(stage);
        Self {
            path: work.join(name),
            seeds: manifest.shard.map_or(0..seeds, |shard| shard.seeds(seeds)),
            checkpoints: manifest.checkpoints.len(),
            identity: build.map(|build| format!("{} {name} {build}", manifest.id)),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn seeds(&self) -> Range<u64> {
        self.seeds.clone()
    }

    fn len(&self) -> usize {
        (self.seeds.end - self.seeds.start) as usize
    }

    fn row_bytes(&self) -> usize {
        size_of::<f64>() * if self.identity.is_some() { Row::WIDTH } else { FORMAT_1_WIDTH }
    }

    fn slot_bytes(&self) -> usize {
        self.checkpoints * self.row_bytes() + CHECKSUM_BYTES
    }

    fn offset(&self, arm: usize, seed: u64) -> u64 {
        ((arm * self.len()) as u64 + seed - self.seeds.start) * self.slot_bytes() as u64
    }

    /// For each of `arms` and each seed, whether that run is saved.
    pub fn saved(&self, arms: usize) -> Result<Vec<Vec<bool>>> {
        let mut saved = vec![vec![false; self.len()]; arms];
        if self.path.exists() {
            let (mut reader, mut slot) = (self.reader(0)?, vec![0; self.slot_bytes()]);
            let runs = (0..arms).flat_map(|arm| self.seeds().map(move |seed| (arm, seed)));
            for (saved, (arm, seed)) in saved.iter_mut().flatten().zip(runs) {
                match reader.read_exact(&mut slot) {
                    Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => break,
                    read => read.at(&self.path)?,
                }
                *saved = self.contents(arm, seed, &slot).is_some();
            }
        }
        Ok(saved)
    }

    /// Saves the `runs` of consecutive seeds.
    pub fn save(&self, arm: usize, first_seed: u64, runs: &[Vec<Row>]) -> Result<()> {
        let mut bytes = Vec::with_capacity(runs.len() * self.slot_bytes());
        for (seed, run) in (first_seed..).zip(runs) {
            let start = bytes.len();
            bytes.extend(run.iter().flat_map(|row| row.0).flat_map(f64::to_le_bytes));
            bytes.extend(self.checksum(arm, seed, &bytes[start..]).to_le_bytes());
        }
        // The file is not kept open, since NFS cannot remove the folder of an open file.
        let file = File::options().create(true).write(true).truncate(false).open(&self.path);
        let mut file = file.at(&self.path)?;
        file.seek(SeekFrom::Start(self.offset(arm, first_seed))).at(&self.path)?;
        file.write_all(&bytes).at(&self.path)
    }

    fn reader(&self, arm: usize) -> Result<BufReader<File>> {
        let mut file = File::open(&self.path).at(&self.path)?;
        file.seek(SeekFrom::Start(self.offset(arm, self.seeds.start))).at(&self.path)?;
        Ok(BufReader::new(file))
    }

    fn checksum(&self, arm: usize, seed: u64, rows: &[u8]) -> u32 {
        let mut crc = crc32fast::Hasher::new();
        if let Some(identity) = &self.identity {
            crc.update(identity.as_bytes());
            crc.update([arm as u64, seed].map(u64::to_le_bytes).as_flattened());
        }
        crc.update(rows);
        crc.finalize()
    }

    /// The rows in `slot`, if they are whole and are those of this `arm` and `seed`.
    fn contents<'a>(&self, arm: usize, seed: u64, slot: &'a [u8]) -> Option<&'a [u8]> {
        let (rows, checksum) = slot.split_last_chunk::<CHECKSUM_BYTES>()?;
        (self.checksum(arm, seed, rows) == u32::from_le_bytes(*checksum)).then_some(rows)
    }

    /// A metric that was not recorded is NaN.
    fn decode(&self, bytes: &[u8]) -> impl Iterator<Item = Row> {
        bytes.chunks_exact(self.row_bytes()).map(|row| {
            let numbers = row.as_chunks().0;
            Row(std::array::from_fn(|i| {
                numbers.get(i).copied().map_or(f64::NAN, f64::from_le_bytes)
            }))
        })
    }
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
                for seed in (first..journal.seeds.end).take(per_chunk) {
                    let whole = reader.read_exact(&mut slot).ok();
                    let whole = whole.and_then(|()| journal.contents(arm, seed, &slot));
                    rows.extend(journal.decode(whole.ok_or_else(|| damaged(&journal.path))?));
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
        for journal in self.journals() {
            let row_bytes = journal.row_bytes();
            let mut bytes = vec![0; checkpoints.len() * row_bytes];
            let (mut reader, mut skip) = (journal.reader(arm)?, checkpoints.start * row_bytes);
            for _ in journal.seeds() {
                reader.seek_relative(skip as i64).at(&journal.path)?;
                reader.read_exact(&mut bytes).at(&journal.path)?;
                rows.extend(journal.decode(&bytes));
                skip = journal.slot_bytes() - bytes.len();
            }
        }
        Ok(rows)
    }
}
