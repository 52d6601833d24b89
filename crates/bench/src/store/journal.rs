//! Finished runs on disk, so that neither a crash nor a large experiment costs anything.
//!
//! Each run has a slot of its own in one file: its rows, then their checksum. Runs may therefore
//! finish in any order, and a slot that was never written, or only in part, is simply run again.
//! The checksum also covers the run's identity, so a slot is valid in no other place.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::manifest::{Manifest, Stage};
use super::migrate;
use crate::error::At;
use crate::metric::MetricRow;
use crate::{Error, Metric, Result};

const CHECKSUM_BYTES: usize = 4;

/// The slots of some seeds of every configuration.
#[derive(Debug)]
pub struct Journal {
    pub path: PathBuf,
    pub seeds: Range<u64>,
    checkpoints: usize,
    /// The numbers in a row, as the manifest names them.
    columns: Vec<Metric>,
    /// What all its runs share: the experiment, the stage and the build.
    identity: Option<String>,
}

impl Journal {
    /// The journal in the folder `work` for one stage of `manifest`, as `build` runs it.
    pub fn new(work: &Path, manifest: &Manifest, stage: Stage, build: &str) -> Self {
        let name = if stage == Stage::Tune { "tuning-runs" } else { "runs" };
        let seeds = manifest.seeds(stage);
        Self {
            path: work.join(name),
            seeds: manifest.shard.map_or(0..seeds, |shard| shard.seeds(seeds)),
            checkpoints: manifest.checkpoints.len(),
            columns: manifest.recorded.clone(),
            identity: migrate::signs_runs(manifest)
                .then(|| format!("{} {name} {build}", manifest.id)),
        }
    }

    fn len(&self) -> usize {
        (self.seeds.end - self.seeds.start) as usize
    }

    fn row_bytes(&self) -> usize {
        size_of::<f64>() * self.columns.len()
    }

    fn slot_bytes(&self) -> usize {
        self.checkpoints * self.row_bytes() + CHECKSUM_BYTES
    }

    fn offset(&self, config: usize, seed: u64) -> u64 {
        ((config * self.len()) as u64 + seed - self.seeds.start) * self.slot_bytes() as u64
    }

    /// The rows of each seed's run of `config`, or `None` where that is missing or damaged.
    pub fn runs(&self, config: usize) -> impl Iterator<Item = Option<Vec<MetricRow>>> {
        let (mut reader, mut slot) = (self.reader(config).ok(), vec![0; self.slot_bytes()]);
        self.seeds.clone().map(move |seed| {
            reader.as_mut()?.read_exact(&mut slot).ok()?;
            let (rows, checksum) = slot.split_last_chunk::<CHECKSUM_BYTES>()?;
            let is_whole = self.checksum(config, seed, rows) == u32::from_le_bytes(*checksum);
            is_whole.then(|| self.decode(rows).collect())
        })
    }

    /// Saves the `runs` of consecutive seeds.
    pub fn save(&self, config: usize, first_seed: u64, runs: &[Vec<MetricRow>]) -> Result<()> {
        let mut bytes = Vec::with_capacity(runs.len() * self.slot_bytes());
        for (seed, run) in (first_seed..).zip(runs) {
            let start = bytes.len();
            let numbers = run.iter().flat_map(|row| self.columns.iter().map(|&it| row.get(it)));
            bytes.extend(numbers.flat_map(|number| number.unwrap_or(f64::NAN).to_le_bytes()));
            bytes.extend(self.checksum(config, seed, &bytes[start..]).to_le_bytes());
        }
        // The file is not kept open, since NFS cannot remove the folder of an open file.
        let file = File::options().create(true).write(true).truncate(false).open(&self.path);
        let mut file = file.at(&self.path)?;
        file.seek(SeekFrom::Start(self.offset(config, first_seed))).at(&self.path)?;
        file.write_all(&bytes).at(&self.path)
    }

    fn reader(&self, config: usize) -> Result<BufReader<File>> {
        let mut file = File::open(&self.path).at(&self.path)?;
        file.seek(SeekFrom::Start(self.offset(config, self.seeds.start))).at(&self.path)?;
        Ok(BufReader::new(file))
    }

    fn checksum(&self, config: usize, seed: u64, rows: &[u8]) -> u32 {
        let mut crc = crc32fast::Hasher::new();
        if let Some(identity) = &self.identity {
            crc.update(identity.as_bytes());
            crc.update([config as u64, seed].map(u64::to_le_bytes).as_flattened());
        }
        crc.update(rows);
        crc.finalize()
    }

    /// A metric that was not recorded is NaN.
    fn decode(&self, bytes: &[u8]) -> impl Iterator<Item = MetricRow> {
        bytes.chunks_exact(self.row_bytes()).map(|numbers| {
            let mut row = MetricRow::BLANK;
            for (&metric, &number) in self.columns.iter().zip(numbers.as_chunks().0) {
                row.set(metric, f64::from_le_bytes(number));
            }
            row
        })
    }
}

/// Every run of an experiment, in the journals of its shards, in order.
pub struct Runs(pub Vec<Journal>);

impl Runs {
    fn journals(&self) -> impl Iterator<Item = &Journal> {
        self.0.iter().filter(|journal| !journal.seeds.is_empty())
    }

    /// The rows of each run of `config`, in the order of the seeds.
    pub fn of(&self, config: usize) -> impl Iterator<Item = Result<Vec<MetricRow>>> {
        let problem = "some runs are missing or damaged; run this part again";
        self.journals().flat_map(move |journal| {
            journal
                .runs(config)
                .map(move |run| run.ok_or_else(|| Error::saved(&journal.path, problem)))
        })
    }

    /// The rows of `config` at some `checkpoints`, seed after seed. Checksums are left to [`Self::of`].
    pub fn window(&self, config: usize, checkpoints: Range<usize>) -> Result<Vec<MetricRow>> {
        let seeds: usize = self.journals().map(Journal::len).sum();
        let mut rows = Vec::with_capacity(seeds * checkpoints.len());
        for journal in self.journals() {
            let row_bytes = journal.row_bytes();
            let mut bytes = vec![0; checkpoints.len() * row_bytes];
            let (mut reader, mut skip) = (journal.reader(config)?, checkpoints.start * row_bytes);
            for _ in 0..journal.len() {
                reader.seek_relative(skip as i64).at(&journal.path)?;
                reader.read_exact(&mut bytes).at(&journal.path)?;
                rows.extend(journal.decode(&bytes));
                skip = journal.slot_bytes() - bytes.len();
            }
        }
        Ok(rows)
    }
}
