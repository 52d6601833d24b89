//! What the results say, as sentences and tables: for the terminal, Markdown and HTML alike.

mod html;
mod markdown;
mod tables;
mod tuning;
mod verdict;

use std::path::Path;

use mdp_core::formats::write_atomically;
use rayon::prelude::*;

use crate::figure::{Figure, count, number};
use crate::stats::Interval;
use crate::store::file;
use crate::{Over, Result, Results, Stage, plot};

/// The words and numbers of a report.
#[derive(Debug, Clone)]
pub struct Report {
    /// The experiment's title, or the names of its models.
    pub title: String,
    /// What was run, in a sentence.
    pub about: String,
    /// Who won, where the data names a winner.
    pub verdict: Vec<String>,
    /// What a reader must know before trusting the numbers.
    pub notes: Vec<String>,
    /// The tables that come first.
    pub main: Vec<Table>,
    /// The rest.
    pub details: Vec<Table>,
}

/// Rows of text under a title.
#[derive(Debug, Clone)]
pub struct Table {
    /// What it shows.
    pub title: String,
    /// How to read it.
    pub note: String,
    /// The names of the columns.
    pub header: Vec<String>,
    /// How many of the first columns hold words. The others hold numbers.
    pub word_columns: usize,
    /// The cells.
    pub rows: Vec<Vec<String>>,
}

impl Report {
    /// Reads the `results`.
    pub fn of(results: &Results) -> Self {
        let (manifest, experiment) = (&results.manifest, &results.manifest.experiment);
        let (seeds, steps) = (manifest.seeds(manifest.stage), counted(experiment.steps, "step"));
        let mut notes = manifest.notes.clone();
        notes.extend(tuning::edges(results));
        let (mut main, mut details) = (Vec::from_iter(tuning::table(results)), Vec::new());
        let about = match manifest.stage {
            Stage::Tune => {
                format!("Each candidate ran for {steps} on {}.", counted(seeds, "tuning seed"))
            }
            Stage::Compare => {
                for model in &manifest.models {
                    main.push(tables::errors(results, model));
                    details.push(tables::spread(results, model));
                    details.push(tables::learning(results, model));
                    details.extend(tables::differences(results, model));
                }
                main.extend(tables::overall(results));
                let fresh = if experiment.tuning.is_some() { " that tuning never saw" } else { "" };
                format!("Each learner ran for {steps} on {}{fresh}.", counted(seeds, "seed"))
            }
        };
        Self { title: manifest.title(), about, verdict: verdict::of(results), notes, main, details }
    }
}

/// Draws the figures and the reports of `results` again, into its folder. Returns their names.
pub fn redraw(results: &Results) -> Result<Vec<String>> {
    let save = |(name, bytes): (String, Vec<u8>)| {
        write_atomically(&results.folder().join(&name), |out| out.write_all(&bytes))?;
        Ok(name)
    };
    files(results)?.into_iter().map(save).collect()
}

/// Saves `figure` as PNG and as SVG, at `stem` with those endings.
pub fn save_figure(figure: &Figure, stem: &Path) -> Result<()> {
    for (ending, bytes) in [("png", figure.png()), ("svg", figure.svg().into_bytes())] {
        write_atomically(&stem.with_added_extension(ending), |out| out.write_all(&bytes))?;
    }
    Ok(())
}

/// The name and the contents of each figure and report.
pub(crate) fn files(results: &Results) -> Result<Vec<(String, Vec<u8>)>> {
    let figures = [plot::convergence(results), plot::values(results)?, plot::sensitivity(results)];
    let figures: Vec<(&str, Figure)> = file::FIGURES
        .into_iter()
        .zip(figures)
        .filter_map(|(name, figure)| Some((name, figure?)))
        .collect();
    let pictures =
        || figures.par_iter().map(|(name, f)| (format!("{name}.png"), f.png())).collect();
    let texts = || {
        let report = Report::of(results);
        let drawings = figures.iter().map(|(name, figure)| (format!("{name}.svg"), figure.svg()));
        let reports = [
            (file::REPORT.to_owned(), html::page(&report, &figures, &results.manifest)),
            (file::MARKDOWN.to_owned(), markdown::page(&report)),
        ];
        drawings.chain(reports).map(|(name, text)| (name, text.into_bytes())).collect()
    };
    let (mut files, texts): (Vec<_>, Vec<_>) = rayon::join(pictures, texts);
    files.extend(texts);
    Ok(files)
}

/// A mean, with its interval if that has any width.
fn with_interval(Interval { mean, low, high }: Interval) -> String {
    let [mean, low, high] = [mean, low, high].map(|value| number(value, 3));
    if low == high { mean } else { format!("{mean} [{low}, {high}]") }
}

fn when(results: &Results) -> &'static str {
    match results.manifest.experiment.over {
        Over::Last => "at the last step",
        Over::Curve => "averaged over the checkpoints",
    }
}

/// "a", "a and b", or "a, b and c". A long list ends with a count.
fn listed(mut items: Vec<String>) -> String {
    const MOST: usize = 6;
    if items.len() > MOST {
        let rest = items.drain(MOST - 1..).len();
        items.push(format!("{rest} others"));
    }
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}
