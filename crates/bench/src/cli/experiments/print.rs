//! Results on stdout, as text or as JSON.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use bench::report::{Report, Table};
use bench::{Arm, Metric, Results, Shard, Stage};
use comfy_table::{CellAlignment, presets};
use serde_json::{Value, json};

pub fn text(results: &Results) -> Result<()> {
    let (report, mut out) = (Report::of(results), io::stdout().lock());
    writeln!(out, "{} Brackets hold 95% intervals.", report.about)?;
    for table in &report.main {
        writeln!(out, "\n{}\n{}", plain(&table.title), columns(table))?;
    }
    writeln!(out)?;
    for sentence in &report.verdict {
        writeln!(out, "{}", plain(sentence))?;
    }
    for note in &report.notes {
        writeln!(out, "Note: {}", plain(note))?;
    }
    let path = |name: &str| results.folder().join(name).display().to_string();
    match results.manifest.stage {
        Stage::Compare => writeln!(out, "\nPlot:   {}", path("convergence.png"))?,
        Stage::Tune => writeln!(out, "\nNext:   tabrl compare {}", path("tuned.toml"))?,
    }
    Ok(writeln!(out, "Report: {}", path("report.html"))?)
}

/// A label must not move the cursor or colour the terminal.
fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn columns(table: &Table) -> String {
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING).set_header(&table.header);
    grid.add_rows(
        table.rows.iter().map(|row| row.iter().map(|cell| plain(cell)).collect::<Vec<_>>()),
    );
    for column in grid.column_iter_mut().skip(table.word_columns) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    grid.trim_fmt()
}

pub fn json(results: &Results) -> Result<()> {
    let (report, manifest) = (Report::of(results), &results.manifest);
    let learner = |arm: &Arm| {
        let mut learner = json!({
            "name": arm.learner,
            "model": arm.model,
            "settings": arm.spec,
            "target": arm.reference.to_string(),
            "exact_start_value": number(arm.exact_start),
        });
        if manifest.stage == Stage::Compare {
            learner["failed"] = results.failed(arm).into();
            for metric in Metric::recorded().chain([Metric::StepsToTarget]) {
                let last = results.last(arm, metric);
                learner[metric.name()] = last.map(|last| number(last.mean)).into();
                learner["intervals"][metric.name()] =
                    last.map(|last| [last.low, last.high].map(number)).into();
            }
        }
        learner
    };
    object(&json!({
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
        return object(&json!({ "shard": shard, "folder": folder }));
    }
    Ok(writeln!(io::stdout(), "Saved shard {shard} in {folder}. `tabrl merge` joins all shards.")?)
}

fn number(number: f64) -> Value {
    if number.is_finite() { number.into() } else { number.to_string().into() }
}

fn object(value: &Value) -> Result<()> {
    Ok(writeln!(io::stdout(), "{value}")?)
}
