//! A grid's learned values and policies beside the exact ones, and where each learner is wrong.

use mdp_core::{Cell, GridLayout};

use super::curves::{MAX_MODELS, arrange, best, distinct, title};
use crate::figure::{Figure, GridMap, Panel, Shading, Square, direction};
use crate::stats::rounded;
use crate::store::{MAX_SHOWN, TARGET_SHARE};
use crate::words::{capitalised, listed};
use crate::{
    LearnerConfig, ModelFacts, OptimalState, Reference, Result, Results, Stage, TableEntry,
};

/// The most learners of each kind. Of more, the best are drawn.
pub const MAX_LEARNERS: usize = 5;
/// The most maps of errors and visits.
const MAX_MAPS: usize = 32;

/// Heat maps with policy arrows, if some model is a grid of up to 4,096 squares. Each row has some
/// exact values, and then the learners that should reach them.
pub fn values(results: &Results) -> Result<Option<Figure>> {
    let mut rows = Vec::new();
    for grid in grids(results)? {
        for sharing in by_target(&grid.configs()) {
            rows.push(grid.values(&sharing).into_iter().map(Panel::from).collect());
        }
    }
    let mut caption = "Colour is the value of a square, or of its best action, and arrows are the greedy \
                       actions. Each learner is shown at the end of its first seed. No learner acts in a pale square."
        .to_string();
    if results.manifest.models.iter().any(|model| model.objective.criterion.gamma() == 1.0) {
        caption += " With γ = 1 the map of Q* shows one optimal policy, and others may be as good.";
    }
    Ok(arrange(results, 3, rows, &caption))
}

/// `configs` in groups, each of which should reach the same exact values.
pub fn by_target<'a>(configs: &[&'a LearnerConfig]) -> Vec<Vec<&'a LearnerConfig>> {
    let target = |config: &LearnerConfig| match config.reference {
        Reference::Own | Reference::OwnPrediction => config.learner.clone(),
        reference => reference.to_string(),
    };
    let sharing = |shared| configs.iter().copied().filter(|c| target(c) == shared).collect();
    distinct(configs.iter().copied().map(target)).into_iter().map(sharing).collect()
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
    Ok(arrange(results, 4, maps.chunks(4).map(<[Panel]>::to_vec).collect(), &caption))
}

/// Those two maps for each learner that is `wanted`, and the names of those that are left out since
/// they have no error. If none has any, the visits stand alone.
pub fn error_and_visits(
    results: &Results,
    wanted: fn(&LearnerConfig) -> bool,
) -> Result<(Vec<Panel>, Vec<String>)> {
    let grids = grids(results)?;
    let configs =
        grids.iter().flat_map(|grid| grid.configs().into_iter().map(move |config| (grid, config)));
    let configs: Vec<_> = configs.filter(|(_, config)| wanted(config)).collect();
    let is_relative = configs.iter().all(|(_, config)| config.target_size.is_some());
    let maps = configs
        .into_iter()
        .map(|(grid, config)| (config, grid.errors(config, is_relative), grid.visits(config)));
    let mut maps: Vec<_> = maps.collect();
    GridMap::share_colours(maps.iter_mut().filter_map(|(.., visits)| visits.as_mut()));
    let largest = maps.iter().map(|(_, errors, _)| errors.range().1).fold(0.0, f64::max);
    // Errors that count as converged stay pale, and one that has diverged does not make all others so.
    let darkest = if is_relative { largest.clamp(200.0 * TARGET_SHARE, 100.0) } else { largest };

    let has_error = |config, errors: &GridMap| errors.range().1 > 0.0 || results.failed(config) > 0;
    let (wrong, exact): (Vec<_>, Vec<_>) =
        maps.into_iter().partition(|(config, errors, _)| has_error(config, errors));
    let names = exact.iter().map(|(config, ..)| config.learner.clone()).collect();
    let pair = |(_, errors, visits): (_, GridMap, _)| {
        [Some(errors.shaded(Shading::Errors(darkest))), visits]
    };
    let maps: Vec<Option<GridMap>> = match wrong.is_empty() {
        true => exact.into_iter().map(|(.., visits)| visits).collect(),
        false => wrong.into_iter().flat_map(pair).collect(),
    };
    Ok((maps.into_iter().flatten().map(Panel::from).collect(), names))
}

/// V\* and an optimal policy, if `model` is a grid whose solution was saved.
pub fn optimal_map(results: &Results, model: &ModelFacts) -> Option<Figure> {
    let square = |row: &OptimalState| match direction(&row.action) {
        Some(arrow) => Square::new(row.value, [arrow]),
        None => Square::default(),
    };
    let squares: Vec<Square> = results.optimal_states(model).map(square).collect();
    let layout = model.layout.as_ref().filter(|_| !squares.is_empty())?;
    let values = if model.objective.criterion.has_gain() { "Relative values" } else { "V*" };
    Some(Figure::new(
        "",
        1,
        [GridMap::new(format!("{values} and an optimal policy"), layout, squares)],
    ))
}

fn grids(results: &Results) -> Result<Vec<GridResults<'_>>> {
    let mut grids = Vec::new();
    for model in results.manifest.models.iter().take(MAX_MODELS) {
        let small = model.layout.as_ref().filter(|layout| layout.cells.len() <= MAX_SHOWN);
        if let (Some(layout), Stage::Compare) = (small, results.manifest.stage) {
            grids.push(GridResults {
                results,
                model,
                layout,
                entries: results.tables(&model.label)?,
            });
        }
    }
    Ok(grids)
}

struct GridResults<'a> {
    results: &'a Results,
    model: &'a ModelFacts,
    layout: &'a GridLayout,
    entries: Vec<TableEntry>,
}

impl GridResults<'_> {
    /// Those that learn control, and then those that predict.
    fn configs(&self) -> Vec<&LearnerConfig> {
        let configs = self.results.manifest.configs_on(self.model);
        let of_kind =
            |predicts| configs.clone().filter(move |config| config.predicts() == predicts);
        [false, true].map(|predicts| best(self.results, of_kind(predicts), MAX_LEARNERS)).concat()
    }

    /// The exact map that all of `configs` should reach, and then their own.
    fn values(&self, configs: &[&LearnerConfig]) -> Vec<GridMap> {
        let is_tied = |_: &TableEntry, gap: f64| gap <= self.rounding(configs[0]);
        let is_taken = |entry: &TableEntry, gap: f64| match configs[0].reference {
            // At γ = 1 an action can tie with the best and still never finish.
            Reference::Optimal | Reference::Unknown
                if self.model.objective.criterion.gamma() == 1.0 =>
            {
                entry.solver_takes
            }
            _ => is_tied(entry, gap),
        };
        let exact =
            self.map("Exact", configs[0], |row| self.greedy(row, |entry| entry.target, is_taken));
        let exact =
            exact.subtitle(capitalised(&self.results.manifest.reference_phrase(configs[0])));
        let learned = configs.iter().map(|config| {
            let square = |row: &[&TableEntry]| self.greedy(row, |e| e.learned, is_tied);
            self.map(&config.learner, config, square).subtitle("Learned")
        });
        // A far-off learner keeps colours of its own, or the other maps would each have just one.
        let (low, high) = exact.range();
        let near = low - (high - low)..=high + (high - low);
        let is_near =
            |map: &&mut GridMap| near.contains(&map.range().0) && near.contains(&map.range().1);
        let mut maps: Vec<GridMap> = [exact].into_iter().chain(learned).collect();
        GridMap::share_colours(maps.iter_mut().filter(is_near));
        maps
    }

    fn rounding(&self, config: &LearnerConfig) -> f64 {
        self.model.rounding(config.target_size.unwrap_or(1.0))
    }

    /// The RMS error of each square's entries. If it `is_relative`, it is in per cent of the exact values.
    fn errors(&self, config: &LearnerConfig, is_relative: bool) -> GridMap {
        let unit = config.target_size.filter(|_| is_relative).map_or(1.0, |size| size / 100.0);
        let square = |row: &[&TableEntry]| {
            let errors = row.iter().filter(|e| e.target.is_finite()).map(|e| e.learned - e.target);
            let squares: f64 = errors.clone().map(|error| error * error).sum();
            let error = (squares / errors.count() as f64).sqrt();
            Square::new(
                if error <= self.rounding(config) { 0.0 } else { rounded(error / unit, 2) },
                [],
            )
        };
        let subtitle =
            if is_relative { "In % of the exact values' size" } else { "Against its exact values" };
        self.map(&format!("Error of {}", config.learner), config, square).subtitle(subtitle)
    }

    fn visits(&self, config: &LearnerConfig) -> Option<GridMap> {
        self.entries
            .iter()
            .find(|entry| entry.learner == config.learner && entry.visits.is_some())?;
        let square = |row: &[&TableEntry]| {
            Square::new(row.iter().filter_map(|entry| entry.visits).min().unwrap_or(0) as f64, [])
        };
        let is_by_state = config.predicts() || config.reference == Reference::OptimalValues;
        let subtitle = if is_by_state { "Of the square" } else { "Of the least tried action" };
        let map = self.map(&format!("Visits of {}", config.learner), config, square);
        Some(map.subtitle(format!("{subtitle}; white is none")).shaded(Shading::Counts))
    }

    /// The best of one `column` of a state's entries. `taken` also sees an entry's gap to it.
    fn greedy(
        &self,
        row: &[&TableEntry],
        column: fn(&TableEntry) -> f64,
        taken: impl Fn(&TableEntry, f64) -> bool,
    ) -> Square {
        let better = if self.model.objective.sense.is_cost() { f64::min } else { f64::max };
        let best = row.iter().map(|entry| column(entry)).fold(f64::NAN, better);
        let greedy = row.iter().filter(|entry| taken(entry, (column(entry) - best).abs()));
        Square::new(best, greedy.filter_map(|entry| direction(&entry.action)))
    }

    /// A map with the `square` of each state's entries.
    fn map(
        &self,
        heading: &str,
        config: &LearnerConfig,
        square: impl Fn(&[&TableEntry]) -> Square,
    ) -> GridMap {
        let entries: Vec<_> = self.entries.iter().filter(|e| e.learner == config.learner).collect();
        let cells = self.layout.cells.iter().filter(|&&cell| cell != Cell::Wall);
        let squares = entries.chunk_by(|a, b| a.state == b.state).zip(cells).map(|(row, cell)| {
            let is_end = *cell == Cell::Goal && row[0].action.is_empty() && row[0].target == 0.0;
            let is_blank =
                is_end || matches!(cell, Cell::Hole | Cell::Exit(_)) || row[0].unreachable;
            if is_blank { Square::default() } else { square(row) }
        });
        GridMap::new(
            title(self.results, &self.model.label, heading),
            self.layout,
            squares.collect(),
        )
    }
}
