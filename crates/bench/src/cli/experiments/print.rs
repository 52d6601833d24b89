//! Results on stdout, as text or as JSON.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use bench::report::{Report, Table};
use bench::{Arm, Metric, Results, Shard, Stage};
use serde_json::json;

use crate::cli::json::{self, Number};
use crate::cli::text::{aligned, printable};

/// `figure` is the picture to point to, if not the usual one.
pub fn text(results: &Results, figure: Option<PathBuf>) -> Result<()> {
    let (report, mut out) = (Report::of(results), io::stdout().lock());
    writeln!(out, "{} Brackets hold 95% intervals.", report.about)?;
    for table in &report.main {
        writeln!(out, "\n{}\n{}", printable(&table.title), columns(table))?;
    }
    writeln!(out)?;
    for sentence in &report.verdict {
        writeln!(out, "{}", printable(sentence))?;
    }
    for note in &report.notes {
        writeln!(out, "Note: {}", printable(note))?;
    }
    let path = |name: &str| results.folder().join(name).display().to_string();
    let plot = figure.map_or(path("convergence.png"), |figure| figure.display().to_string());
    match results.manifest.stage {
        Stage::Compare => writeln!(out, "\nPlot:   {plot}")?,
        Stage::Tune => writeln!(out, "\nNext:   tabrl compare {}", path("tuned.toml"))?,
    }
    Ok(writeln!(out, "Report: {}", path("report.html"))?)
}

fn columns(table: &Table) -> String {
    let mut grid = comfy_table::Table::new();
    grid.set_header(&table.header);
    grid.add_rows(
        table.rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()),
    );
    aligned(grid, table.word_columns..table.header.len())
}

pub fn json(results: &Results) -> Result<()> {
    let (report, manifest) = (Report::of(results), &results.manifest);
    let learner = |arm: &Arm| {
        let mut learner = json!({
            "name": arm.learner,
            "model": arm.model,
            "settings": arm.spec,
            "target": arm.reference.to_string(),
            "exact_start_value": Number(arm.exact_start),
        });
        if manifest.stage == Stage::Compare {
            learner["failed"] = results.failed(arm).into();
            for metric in Metric::recorded().chain([Metric::StepsToTarget]) {
                let last = results.last(arm, metric);
                learner[metric.name()] = json!(last.map(|last| Number(last.mean)));
                learner["intervals"][metric.name()] =
                    json!(last.map(|last| [last.low, last.high].map(Number)));
            }
        }
        learner
    };
    json::print(&json!({
        "learners": manifest.arms.iter().map(learner).collect::<Vec<_>>(),
        "seeds": manifest.experiment.seeds,
        "steps": manifest.experiment.steps,
        "verdict": report.verdict,
        "notes": report.notes,
        "folder": results.folder().display().to_string(),
    }))
}

pub fn shard(shard: Shard, folder: &Path, json: bool) -> Result<()> {
    let folder = folder.display().to_string();
    if json {
        return json::print(&json!({ "shard": shard, "folder": folder }));
    }
    Ok(writeln!(io::stdout(), "Saved shard {shard} in {folder}. `tabrl merge` joins all shards.")?)
}
