//! From saved runs to saved statistics, one arm at a time, so that memory stays bounded.

mod curves;
mod ranking;
mod score;
mod tuning;

use std::fs::File;
use std::io::{BufWriter, Write};

use rayon::prelude::*;

pub(crate) use tuning::{trials, tuned_experiment};

use crate::error::At;
use crate::metric::Row;
use crate::stats::{Bootstrap, Summary};
use crate::store::{Arm, Folder, Label, Line, Manifest, Runs, file, write_rows};
use crate::{Metric, Result};
use ranking::Scored;

/// Writes the runs, their curves, and the rankings that follow from them.
pub(crate) fn compare(manifest: &Manifest, runs: &Runs, folder: &Folder) -> Result<()> {
    let experiment = &manifest.experiment;
    let bootstrap = Bootstrap::new(experiment.seeds as usize, experiment.seed);
    let [runs_path, summary_path] =
        [file::RUNS, file::SUMMARY].map(|name| folder.outputs().join(name));
    let mut runs_file = BufWriter::new(File::create(&runs_path).at(&runs_path)?);
    let mut summary_file = BufWriter::new(File::create(&summary_path).at(&summary_path)?);
    let metrics: Vec<_> = Metric::recorded().map(Metric::name).collect();
    writeln!(runs_file, "learner,seed,step,{},model", metrics.join(",")).at(&runs_path)?;
    writeln!(summary_file, "{}", curves::HEADER).at(&summary_path)?;

    let (mut by_model, mut across_models) = (Vec::new(), Vec::new());
    for (index, arm) in manifest.arms.iter().enumerate() {
        let model = manifest.model_of(arm);
        let mut scored =
            [experiment.verdict_metric(), None].map(|metric| Scored::new(arm, model, metric));
        let mut arrivals = Vec::new();
        runs.scan(index, |first_seed, rows| {
            for run in rows.chunks(manifest.steps.len()) {
                scored.iter_mut().for_each(|scored| scored.add(run, experiment.over));
                arrivals.push(score::arrival(run, &manifest.steps, model.target_error));
            }
            let mut lines = run_lines(arm, first_seed, rows, &manifest.steps);
            lines.iter_mut().try_for_each(|line| line.drain(&mut runs_file)).at(&runs_path)
        })?;
        let mut summaries = curves::summarise(manifest, index, runs, &bootstrap)?;
        summaries.push((
            Metric::StepsToTarget,
            experiment.steps,
            Summary::of(&arrivals, &bootstrap),
        ));
        curves::lines(arm, &summaries).drain(&mut summary_file).at(&summary_path)?;
        let [own, standard] = scored;
        by_model.push(own);
        across_models.extend((manifest.models.len() > 1).then_some(standard));
    }
    runs_file.flush().at(&runs_path)?;
    summary_file.flush().at(&summary_path)?;

    let (standings, differences) = ranking::on_each_model(by_model, &bootstrap);
    folder.write(file::RANKING, |out| write_rows(out, &standings))?;
    folder.write(file::DIFFERENCES, |out| write_rows(out, &differences))?;
    if manifest.models.len() > 1 {
        let overall = ranking::across_models(across_models, manifest);
        folder.write(file::OVERALL, |out| write_rows(out, &overall))?;
    }
    Ok(())
}

/// The lines of `runs.csv` for the `rows` of consecutive seeds.
fn run_lines(arm: &Arm, first_seed: u64, rows: &[Row], steps: &[u64]) -> Vec<Line> {
    const ROWS_AT_ONCE: usize = 256;
    let (learner, model) = (Label::field(&arm.learner), Label::field(&arm.model));
    let lines = rows.par_chunks(ROWS_AT_ONCE).enumerate().map(|(chunk, rows)| {
        let mut line = Line::default();
        for (position, row) in (chunk * ROWS_AT_ONCE..).zip(rows) {
            let seed = first_seed + (position / steps.len()) as u64;
            line.field(&learner).count(seed).count(steps[position % steps.len()]);
            for metric in Metric::recorded() {
                match metric {
                    Metric::Episodes | Metric::Updates => line.count(row[metric] as u64),
                    _ => line.number(row[metric]),
                };
            }
            line.field(&model).end();
        }
        line
    });
    lines.collect()
}
