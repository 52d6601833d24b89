//! The problem that a report begins with: a model, its rewards and its exact solution.

use mdp_core::{Criterion, GridLayout};
use unicode_width::UnicodeWidthStr;

use super::grid;
use super::table::{Columns, TextTable};
use crate::figure::Figure;
use crate::plot::{MAX_MODELS, optimal_map};
use crate::store::file::OPTIMAL;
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
    /// For a grid: V\* and an optimal policy, as a picture.
    pub(super) map: Option<Figure>,
}

impl Problem {
    /// The first few problems of `results`. Models that differ only in how learners meet them are one.
    pub(super) fn all(results: &Results) -> Vec<Self> {
        let are_alike =
            |a: &ModelFacts, b: &ModelFacts| (&a.hash, a.objective) == (&b.hash, b.objective);
        let problems = results.manifest.models.chunk_by(are_alike).take(MAX_MODELS);
        problems.map(|alike| Self::of(results, alike)).collect()
    }

    fn of(results: &Results, alike: &[ModelFacts]) -> Self {
        let (model, criterion) = (&alike[0], alike[0].objective.criterion);
        let rows: Vec<&OptimalState> = results.optimal_states(model).collect();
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
        text += &match criterion {
            Criterion::Average => {
                format!(" The best long-run average, called the gain, is {best} a step.")
            }
            Criterion::Discounted { .. } | Criterion::Total | Criterion::FiniteHorizon { .. } => {
                format!(
                    " With the discount γ = {gamma}, the optimal value V* of the start is {best}."
                )
            }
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
