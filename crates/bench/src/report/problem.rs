//! The problem that a report begins with: a model, its rewards and its exact solution.

use mdp_core::{Criterion, GridLayout};
use unicode_width::UnicodeWidthStr;

use super::grid;
use super::table::{BLANK, TextTable};
use crate::plot::MAX_MODELS;
use crate::store::file;
use crate::words::{counted, listed, quantity};
use crate::{ModelFacts, OptimalState, Results};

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
    /// The position of the model in the manifest.
    pub(super) model: usize,
}

impl Problem {
    /// The first few problems of `results`. Models that differ only in how learners meet them are one.
    pub(super) fn all(results: &Results) -> Vec<Self> {
        let (models, mut first) = (&results.manifest.models, 0);
        let alike = models.chunk_by(|a, b| (&a.hash, a.objective) == (&b.hash, b.objective));
        let problem = |alike: &[ModelFacts]| {
            first += alike.len();
            Self::of(results, alike, first - alike.len())
        };
        alike.take(MAX_MODELS).map(problem).collect()
    }

    fn of(results: &Results, alike: &[ModelFacts], position: usize) -> Self {
        let model = &alike[0];
        let rows: Vec<&OptimalState> = results.optimal_states(model).collect();
        let values = if model.objective.criterion.has_gain() { "Relative value" } else { "V*" };
        let layout = model.small_grid().filter(|_| rows.len() == model.states);
        let states =
            (model.layout.is_none() && model.states <= MAX_STATES).then(|| table(&rows, values));
        let (grid, states) = (layout.map(|layout| grids(layout, &rows, values)), states.flatten());

        let best = quantity(model.optimal_start);
        let mut text = model.description.clone();
        text += &match model.objective.criterion {
            Criterion::Average => {
                format!(" The best long-run average, called the gain, is {best} a step.")
            }
            Criterion::Discounted { .. } | Criterion::Total | Criterion::FiniteHorizon { .. } => {
                format!(
                    " With the discount γ = {}, the optimal value V* of the start is {best}.",
                    model.objective.criterion.gamma()
                )
            }
        };
        if model.time_limit < u32::MAX
            && alike.iter().all(|other| other.time_limit == model.time_limit)
        {
            text += &format!(
                " A learner's episode is cut off after {}.",
                counted(model.time_limit.into(), "step")
            );
        }
        if grid.is_none() && states.is_none() && results.has_optimal_states() {
            text += &format!(
                " The value and an optimal action of each state are in {}.",
                file::OPTIMAL
            );
        }
        let heading =
            format!("The problem: {}", listed(alike.iter().map(|m| m.label.clone()).collect()));
        Self { heading, text: text.trim_start().to_owned(), grid, states, model: position }
    }
}

fn table(rows: &[&OptimalState], values: &str) -> Option<TextTable> {
    let row = |row: &&OptimalState| {
        let action = if row.action.is_empty() { BLANK } else { &row.action };
        [row.state.clone(), action.to_owned(), quantity(row.value)]
    };
    TextTable::new(
        String::new(),
        "",
        (["state", "optimal action", values], 2),
        rows.iter().map(row),
    )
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
