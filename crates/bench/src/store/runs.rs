//! `runs.csv`: every run at every checkpoint.

use std::io::{self, Write};

use mdp_core::formats::CsvWriter;

use super::journal::Runs;
use super::manifest::Manifest;
use crate::chunks::write_in_chunks;
use crate::{Metric, Result};

/// About how many rows are held in memory at once.
const ROWS_AT_ONCE: usize = 1 << 14;

/// The metrics that follow the column `step`.
fn metrics(manifest: &Manifest) -> impl Iterator<Item = Metric> {
    manifest.recorded.iter().copied().filter(|&metric| metric != Metric::Steps)
}

pub fn write_runs(out: &mut dyn Write, manifest: &Manifest, runs: &Runs) -> io::Result<()> {
    let names = ["learner", "seed", "step"].into_iter().chain(metrics(manifest).map(Metric::name));
    let header = Vec::from_iter(names.chain(["model"]));
    CsvWriter::new(&mut *out, &header)?.finish()?;
    let checkpoints = manifest.checkpoints.len();
    let batch_size = ROWS_AT_ONCE.div_ceil(checkpoints);
    for (index, config) in manifest.configs.iter().enumerate() {
        let mut runs = runs.of(index);
        for first_seed in (0..manifest.experiment.seeds()).step_by(batch_size) {
            let batch = runs.by_ref().take(batch_size).collect::<Result<Vec<_>>>();
            let batch = batch.map_err(io::Error::other)?;
            write_in_chunks(out, batch.len(), checkpoints * header.len(), |out, indices| {
                let mut table = CsvWriter::without_header(out);
                for (seed, run) in indices.map(|at| (first_seed + at as u64, &batch[at])) {
                    for (checkpoint, row) in run.iter().enumerate() {
                        let step = manifest.steps_at(checkpoint, row);
                        table.label(&config.learner).integer(seed).integer(step);
                        for metric in metrics(manifest) {
                            match row.get(metric) {
                                Some(count) if metric.is_count() => table.integer(count as u64),
                                number => table.optional_number(number),
                            };
                        }
                        table.label(&config.model).end_row()?;
                    }
                }
                table.finish()
            })?;
        }
    }
    Ok(())
}
