//! A grid's learned values and policies beside the exact ones, and where each learner is wrong.

use mdp_core::{Cell, GridLayout};

use super::curves::{MAX_MODELS, arrange, distinct};
use crate::figure::{Figure, GridMap, Panel, Shading, Square, direction};
use crate::stats::rounded;
use crate::store::{MAX_SHOWN, ModelResults, TARGET_SHARE};
use crate::words::{capitalised, listed};
use crate::{
    LearnerConfig, ModelFacts, OptimalState, Reference, Result, Results, Stage, TableEntry,
};

/// The most learners of each kind. Of more, the best are drawn.
pub const MAX_LEARNERS: usize = 5;
/// The most maps of errors and visits, or in a GIF.
pub const MAX_MAPS: usize = 32;

/// Heat maps with policy arrows, if some model is a grid of up to 4,096 squares. Each row has some
/// exact values, and then the learners that should reach them.
pub fn values(results: &Results) -> Result<Option<Figure>> {
    let (tables, mut rows) = (learned_tables(results)?, Vec::new());
    for target in distinct(tables.iter().map(LearnedTable::target)) {
        let sharing = Vec::from_iter(tables.iter().filter(|table| table.target() == target));
        let mut maps = vec![sharing[0].exact()];
        maps.extend(sharing.iter().map(|table| table.learned()));
        // A far-off learner keeps colours of its own, or the other maps would each have just one.
        let (low, high) = maps[0].range;
        let is_near = |value| (low - (high - low)..=high + (high - low)).contains(&value);
        let near = maps.iter_mut().filter(|map| is_near(map.range.0) && is_near(map.range.1));
        GridMap::share_colours(near);
        rows.push(maps.into_iter().map(Panel::from).collect());
    }
    let mut caption = String::from(
        "Colour is the value of a square, or of its best action, and arrows are the greedy actions. \
         Each learner is shown at the end of its first seed. No learner acts in a pale square.",
    );
    if results.manifest.models.iter().any(|model| model.objective.criterion.gamma() == 1.0) {
        caption += " With γ = 1 the map of Q* shows one optimal policy, and others may be as good.";
    }
    Ok(arrange(results, rows, &caption))
}

/// On the same grids, each learner's error by square, beside how often it has been there.
pub fn coverage(results: &Results) -> Result<Option<Figure>> {
    let (mut maps, exact) = error_and_visits(results, |_| true)?;
    let starts = results.manifest.starts_phrase();
    let mut caption = format!("Each learner is shown at the end of its first seed, from {starts}.");
    if !exact.is_empty() {
        caption += &format!(" There is no error to draw for {}.", listed(distinct(exact)));
    }
    if maps.len() > MAX_MAPS {
        maps.truncate(MAX_MAPS);
        caption += " Only the first learners are drawn.";
    }
    // Two learners to a row, so that none is parted from its visits.
    Ok(arrange(results, maps.chunks(4).map(<[Panel]>::to_vec).collect(), &caption))
}

/// Those two maps for each learner that is `wanted`, and the names of those that are left out since
/// they have no error. If none has any, the visits stand alone.
pub fn error_and_visits(
    results: &Results,
    wanted: fn(&LearnerConfig) -> bool,
) -> Result<(Vec<Panel>, Vec<String>)> {
    let mut tables = learned_tables(results)?;
    tables.retain(|table| wanted(table.config));
    let is_relative = tables.iter().all(|table| table.config.target_size.is_some());
    let errors = Vec::from_iter(tables.iter().map(|table| table.errors(is_relative)));
    let mut visits = Vec::from_iter(tables.iter().map(LearnedTable::visits));
    GridMap::share_colours(visits.iter_mut().flatten());
    let largest = errors.iter().map(|map| map.range.1).fold(0.0, f64::max);
    // Errors that count as converged stay pale, and one that has diverged does not make all others so.
    let darkest = if is_relative { largest.clamp(200.0 * TARGET_SHARE, 100.0) } else { largest };

    let (mut maps, mut exact) = (Vec::new(), Vec::new());
    for ((table, errors), visits) in tables.iter().zip(errors).zip(&visits) {
        if errors.range.1 > 0.0 || results.failed(table.config) > 0 {
            maps.push(errors.shaded(Shading::Errors(darkest)));
            maps.extend(visits.clone());
        } else {
            exact.push(table.config.learner.clone());
        }
    }
    if maps.is_empty() {
        maps.extend(visits.into_iter().flatten());
    }
    Ok((maps.into_iter().map(Panel::from).collect(), exact))
}

/// V\* and an optimal policy, if `model` is a grid and the `rows` of its solution were saved.
pub fn optimal_map(model: &ModelFacts, rows: &[&OptimalState]) -> Option<Figure> {
    let square =
        |row: &&OptimalState| direction(&row.action).map(|to| Square::new(row.value, [to]));
    let squares = rows.iter().map(|row| square(row).unwrap_or_default()).collect();
    let layout = model.layout.as_ref().filter(|_| !rows.is_empty())?;
    let values = if model.objective.criterion.has_gain() { "Relative values" } else { "V*" };
    let map = GridMap::new(format!("{values} and an optimal policy"), layout, squares);
    Some(Figure::new("", 1, [map]))
}

/// The table that the first seed of a learner ended with, on a grid.
struct LearnedTable<'a> {
    on: ModelResults<'a>,
    layout: &'a GridLayout,
    config: &'a LearnerConfig,
    entries: Vec<TableEntry>,
}

/// On each grid that can be drawn, those of control and then those of prediction.
fn learned_tables(results: &Results) -> Result<Vec<LearnedTable<'_>>> {
    let mut tables = Vec::new();
    for on in results.by_model().take(MAX_MODELS) {
        let small = on.model.layout.as_ref().filter(|layout| layout.cells.len() <= MAX_SHOWN);
        let (Some(layout), Stage::Compare) = (small, on.manifest.stage) else { continue };
        let mut all = results.tables(&on.model.label)?;
        for config in [false, true].map(|predicts| on.best(predicts, MAX_LEARNERS)).concat() {
            let entries = all.extract_if(.., |entry| entry.learner == config.learner).collect();
            tables.push(LearnedTable { on, layout, config, entries });
        }
    }
    Ok(tables)
}

impl LearnedTable<'_> {
    /// This is equal for learners that should reach the same exact values.
    fn target(&self) -> (&str, String) {
        let LearnerConfig { model, learner, reference, .. } = self.config;
        let is_own = matches!(reference, Reference::Own | Reference::OwnPrediction);
        (model, if is_own { learner.clone() } else { reference.to_string() })
    }

    fn exact(&self) -> GridMap {
        // At γ = 1 an action can tie with the best and still never finish.
        let follows_solver = self.on.model.objective.criterion.gamma() == 1.0
            && matches!(self.config.reference, Reference::Optimal | Reference::Unknown);
        let map = self.map("Exact", |row| self.greedy(row, |entry| entry.target, follows_solver));
        map.subtitle(capitalised(&self.on.manifest.reference_phrase(self.config)))
    }

    fn learned(&self) -> GridMap {
        let square = |row: &[TableEntry]| self.greedy(row, |entry| entry.learned, false);
        self.map(&self.config.learner, square).subtitle("Learned")
    }

    /// The RMS error of each square's entries. If it `is_relative`, it is in per cent of the exact values.
    fn errors(&self, is_relative: bool) -> GridMap {
        let unit = self.config.target_size.filter(|_| is_relative).map_or(1.0, |size| size / 100.0);
        let square = |row: &[TableEntry]| {
            let errors = row.iter().filter(|e| e.target.is_finite()).map(|e| e.learned - e.target);
            let squares: f64 = errors.clone().map(|error| error * error).sum();
            let error = (squares / errors.count() as f64).sqrt();
            Square::new(if error <= self.rounding() { 0.0 } else { rounded(error / unit, 2) }, [])
        };
        let subtitle =
            if is_relative { "In % of the exact values' size" } else { "Against its exact values" };
        self.map(&format!("Error of {}", self.config.learner), square).subtitle(subtitle)
    }

    fn visits(&self) -> Option<GridMap> {
        self.entries.first()?.visits?;
        let fewest = |row: &[TableEntry]| row.iter().filter_map(|entry| entry.visits).min();
        let square = |row: &[TableEntry]| Square::new(fewest(row).unwrap_or(0) as f64, []);
        let is_by_state = self.entries.iter().all(|entry| entry.action.is_empty());
        let subtitle = if is_by_state { "Of the square" } else { "Of the least tried action" };
        let map = self.map(&format!("Visits of {}", self.config.learner), square);
        Some(map.subtitle(format!("{subtitle}; white is none")).shaded(Shading::Counts))
    }

    fn rounding(&self) -> f64 {
        self.on.model.rounding(self.config.target_size.unwrap_or(1.0))
    }

    /// The best of one `column` of a state's entries, with the actions that reach it, or the solver's.
    fn greedy(&self, row: &[TableEntry], column: fn(&TableEntry) -> f64, solvers: bool) -> Square {
        let better = if self.on.sense().is_cost() { f64::min } else { f64::max };
        let best = row.iter().map(column).fold(f64::NAN, better);
        let is_best = |entry| (column(entry) - best).abs() <= self.rounding();
        let taken =
            row.iter().filter(|entry| if solvers { entry.solver_takes } else { is_best(entry) });
        Square::new(best, taken.filter_map(|entry| direction(&entry.action)))
    }

    /// A map with the `square` of each state's entries.
    fn map(&self, heading: &str, square: impl Fn(&[TableEntry]) -> Square) -> GridMap {
        let cells = self.layout.cells.iter().filter(|&&cell| cell != Cell::Wall);
        let rows = self.entries.chunk_by(|a, b| a.state == b.state);
        let squares = rows.zip(cells).map(|(row, cell)| {
            let is_end = *cell == Cell::Goal && row[0].action.is_empty() && row[0].target == 0.0;
            let is_blank =
                is_end || matches!(cell, Cell::Hole | Cell::Exit(_)) || row[0].unreachable;
            if is_blank { Square::default() } else { square(row) }
        });
        GridMap::new(self.on.heading(heading), self.layout, squares.collect())
    }
}
