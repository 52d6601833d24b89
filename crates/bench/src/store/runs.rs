//! `runs.csv`: every run at every checkpoint.

use std::io::{self, Write};
use std::path::Path;

use mdp_core::formats::{CsvWriter, unguard_label};
use rayon::prelude::*;

use super::journal::Runs;
use super::manifest::{LearnerConfig, Manifest};
use crate::metric::MetricRow;
use crate::{Error, Metric, Result};

/// The rows that one thread turns into text at once.
const ROWS_AT_ONCE: usize = 512;

/// The metrics that follow the column `step`.
fn metrics(manifest: &Manifest) -> impl Iterator<Item = Metric> {
    manifest.recorded.iter().copied().filter(|&metric| metric != Metric::Steps)
}

pub fn write_runs(out: &mut dyn Write, manifest: &Manifest, runs: &Runs) -> io::Result<()> {
    let names = ["learner", "seed", "step"].into_iter().chain(metrics(manifest).map(Metric::name));
    CsvWriter::new(&mut *out, &Vec::from_iter(names.chain(["model"])))?.finish()?;
    for (index, config) in manifest.configs.iter().enumerate() {
        let mut written = Ok(());
        let scanned = runs.scan(index, |first_seed, rows| {
            let part = |(part, rows)| text(manifest, config, first_seed, part * ROWS_AT_ONCE, rows);
            let parts: Vec<_> = rows.par_chunks(ROWS_AT_ONCE).enumerate().map(part).collect();
            if written.is_ok() {
                written = parts.into_iter().try_for_each(|text| out.write_all(&text?));
            }
            Ok(())
        });
        written.and(scanned.map_err(io::Error::other))?;
    }
    Ok(())
}

/// The lines of `rows`, which begin `skipped` rows after the first of `first_seed`.
fn text(
    manifest: &Manifest,
    config: &LearnerConfig,
    first_seed: u64,
    skipped: usize,
    rows: &[MetricRow],
) -> io::Result<Vec<u8>> {
    let (mut bytes, checkpoints) = (Vec::new(), manifest.checkpoints.len());
    let mut table = CsvWriter::without_header(&mut bytes);
    for (position, row) in (skipped..).zip(rows) {
        table.label(&config.learner).integer(first_seed + (position / checkpoints) as u64);
        table.integer(manifest.steps_at(position % checkpoints, row));
        for metric in metrics(manifest) {
            match row.get(metric) {
                Some(count) if metric.is_count() => table.integer(count as u64),
                number => table.optional_number(number),
            };
        }
        table.label(&config.model).end_row()?;
    }
    table.finish()?;
    Ok(bytes)
}

/// The columns of `runs.csv`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RunColumns {
    /// The learner's label in each row.
    pub learner: Vec<String>,
    /// The model's label.
    pub model: Vec<String>,
    /// The index of the seed.
    pub seed: Vec<u64>,
    /// The steps that the run had taken.
    pub step: Vec<u64>,
    /// Each metric in the file, with NaN where it does not apply.
    pub metrics: Vec<(Metric, Vec<f64>)>,
}

impl RunColumns {
    pub(super) fn read(path: &Path) -> Result<Self> {
        Self::parse(path).map_err(|error| Error::saved(path, error))
    }

    fn parse(path: &Path) -> Result<Self, Box<dyn std::error::Error>> {
        let (mut reader, mut columns) = (csv::Reader::from_path(path)?, Self::default());
        let header = reader.headers()?.clone();
        let names = header.iter().skip(3).take_while(|name| *name != "model");
        for name in names {
            columns.metrics.push((name.parse()?, Vec::new()));
        }
        if header.len() != columns.metrics.len() + 4 {
            return Err("these are not the columns that tabrl writes".into());
        }
        for record in reader.records() {
            let record = record?;
            columns.learner.push(unguard_label(&record[0]).to_owned());
            columns.seed.push(record[1].parse()?);
            columns.step.push(record[2].parse()?);
            for ((_, values), cell) in columns.metrics.iter_mut().zip(record.iter().skip(3)) {
                values.push(if cell.is_empty() { f64::NAN } else { cell.parse()? });
            }
            columns.model.push(unguard_label(&record[record.len() - 1]).to_owned());
        }
        Ok(columns)
    }
}
