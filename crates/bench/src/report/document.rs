//! The words and numbers of a report, whatever it is written in. It begins with the problem: a
//! model, its rewards and its exact solution.

use mdp_core::GridLayout;
use unicode_width::UnicodeWidthStr;

use super::table::{Columns, TextTable};
use super::{grid, tables, verdict};
use crate::figure::Figure;
use crate::plot::{MAX_MODELS, optimal_map};
use crate::store::file::OPTIMAL;
use crate::words::{counted, listed, policy_phrase, quantity};
use crate::{ModelFacts, OptimalState, Results, Stage};

/// The words and numbers of a report.
#[derive(Debug, Clone)]
pub struct Report {
    /// The experiment's title, or the names of its models.
    pub title: String,
    /// What the experiment teaches, if it is one of the gallery's.
    pub lesson: Option<String>,
    /// The models, with their exact solutions.
    pub problems: Vec<Problem>,
    /// What was run, in a sentence.
    pub about: String,
    /// A paragraph each for control, prediction and dynamic programming, on each model.
    pub verdict: Vec<String>,
    /// The same paragraphs, each as its finding and then its further points.
    pub(crate) verdict_lines: Vec<Vec<String>>,
    /// What a reader must know before trusting the numbers.
    pub notes: Vec<String>,
    /// The tables that come first.
    pub main: Vec<TextTable>,
    /// The rest.
    pub details: Vec<TextTable>,
}

impl Report {
    /// Reads the `results`.
    pub fn of(results: &Results) -> Self {
        let (manifest, experiment) = (&results.manifest, &results.manifest.experiment);
        let compared = results.by_model().filter(|_| manifest.stage == Stage::Compare);
        let main = compared.clone().flat_map(tables::main).chain(tables::overall(results));
        let seeds = manifest.seeds(manifest.stage);
        let (who, seeds) = match (manifest.stage, &experiment.tuning) {
            (Stage::Tune, _) => ("candidate", counted(seeds, "tuning seed")),
            (_, Some(_)) => ("learner", counted(seeds, "seed") + " that tuning never saw"),
            (_, None) => ("learner", counted(seeds, "seed")),
        };
        let (budget, starts) =
            (counted(manifest.budget(), manifest.unit().noun()), manifest.starts_phrase());
        let behavior = experiment.models.iter().find_map(|model| model.behavior.as_deref());
        let off_policy = behavior.map(policy_phrase).map_or(String::new(), |policy| {
            format!(" Prediction is off-policy: its steps follow {policy}.")
        });
        let verdict_lines = verdict::of(compared.clone());
        let edges = results.by_model().filter_map(tables::tuning_edges);
        Self {
            title: manifest.title(),
            lesson: None,
            problems: Problem::all(results),
            about: format!("Each {who} ran for {budget} on {seeds}, with {starts}.{off_policy}"),
            verdict: verdict_lines.iter().map(|lines| lines.join(" ")).collect(),
            verdict_lines,
            notes: manifest.notes.iter().cloned().chain(edges).collect(),
            main: main.chain(tables::tuning(results)).collect(),
            details: compared.flat_map(tables::details).collect(),
        }
    }
}

/// The most states in a table.
const MAX_STATES: usize = 12;
/// Grids stand side by side while they fit in so many characters.
const WIDTH: usize = 100;

/// One model, as a reader needs it before any result.
#[derive(Debug, Clone)]
pub struct Problem {
    /// Names the model.
    pub heading: String,
    /// What it is, what it pays, and what its start is worth.
    pub text: String,
    /// For a small grid: its map, V\* and an optimal policy, as lines of fixed width.
    pub grid: Option<String>,
    /// For any other small model: V\* and an optimal action in each state.
    pub states: Option<TextTable>,
    /// For a grid: V\* and an optimal policy, as a picture.
    pub(super) map: Option<Figure>,
}

impl Problem {
    /// The first few problems of `results`. Models that differ only in how learners meet them are one.
    fn all(results: &Results) -> Vec<Self> {
        let are_alike =
            |a: &ModelFacts, b: &ModelFacts| (&a.hash, a.objective) == (&b.hash, b.objective);
        let problems = results.manifest.models.chunk_by(are_alike).take(MAX_MODELS);
        problems.map(|alike| Self::of(results, alike)).collect()
    }

    fn of(results: &Results, alike: &[ModelFacts]) -> Self {
        let (model, criterion) = (&alike[0], alike[0].objective.criterion);
        let rows = Vec::from_iter(results.optimal.iter().filter(|row| row.model == model.label));
        let values = if criterion.has_gain() { "Relative value" } else { "V*" };
        let layout = model.small_grid().filter(|_| rows.len() == model.states);
        let grid = layout.map(|layout| grids(layout, &rows, values));
        let is_listed = model.layout.is_none() && model.states <= MAX_STATES;
        let states = Columns::of(rows.iter().filter(|_| is_listed))
            .words("state", |row| row.state.clone())
            .words("optimal action", |row| Some(row.action.clone()).filter(|a| !a.is_empty()))
            .numbers(values, |row| quantity(row.value))
            .titled(String::new(), "");

        let (best, gamma) = (quantity(model.optimal_start), criterion.gamma());
        let mut text = model.description.clone();
        text += &if criterion.has_gain() {
            format!(" The best long-run average, called the gain, is {best} a step.")
        } else {
            format!(" With the discount γ = {gamma}, the optimal value V* of the start is {best}.")
        };
        let limit = model.time_limit;
        if limit < u32::MAX && alike.iter().all(|other| other.time_limit == limit) {
            let steps = counted(limit.into(), "step");
            text += &format!(" A learner's episode is cut off after {steps}.");
        }
        if grid.is_none() && states.is_none() && results.folder().join(OPTIMAL).exists() {
            text += &format!(" The value and an optimal action of each state are in {OPTIMAL}.");
        }
        let labels = listed(alike.iter().map(|model| model.label.clone()).collect());
        let (heading, map) = (format!("The problem: {labels}"), optimal_map(model, &rows));
        Self { heading, text: text.trim_start().to_owned(), grid, states, map }
    }
}

fn grids(layout: &GridLayout, rows: &[&OptimalState], values: &str) -> String {
    let action =
        |state: usize| Vec::from_iter(Some(rows[state].action.clone()).filter(|a| !a.is_empty()));
    let blocks = [
        block("Map", grid::squares(layout, |cell, _| grid::letter(cell))),
        block("Optimal policy", grid::arrows(layout, action)),
        block(values, grid::numbers(layout, rows.len(), |state| rows[state].value)),
    ];
    let mut bands: Vec<Vec<String>> = Vec::new();
    for block in blocks {
        match bands.last_mut() {
            Some(band) if band[0].width() + block[0].width() <= WIDTH => {
                band.iter_mut().zip(block).for_each(|(line, more)| *line += &more);
            }
            _ => bands.push(block),
        }
    }
    let text =
        |band: &Vec<String>| Vec::from_iter(band.iter().map(|line| line.trim_end())).join("\n");
    bands.iter().map(text).collect::<Vec<_>>().join("\n\n")
}

/// A heading above aligned `squares`, in lines of equal width that end in a gap.
fn block(heading: &str, squares: Vec<Vec<String>>) -> Vec<String> {
    let side = squares.iter().flatten().map(|square| square.width()).max().unwrap_or(0);
    let line = |row: &Vec<String>| {
        Vec::from_iter(row.iter().map(|square| format!("{square:>side$}"))).join(" ")
    };
    let lines: Vec<String> =
        [heading.to_owned()].into_iter().chain(squares.iter().map(line)).collect();
    let width = lines.iter().map(|line| line.width()).max().unwrap_or(0) + 4;
    lines.iter().map(|line| format!("{line:width$}")).collect()
}
