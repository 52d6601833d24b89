//! Learned values and policies beside the exact ones, on a grid.

use mdp_core::{Cell, GridLayout};

use super::convergence::policy_name;
use super::{MOST_MODELS, arrange, best, title};
use crate::figure::{Figure, GridMap, Panel, Square, direction};
use crate::{ModelFacts, Result, Results, Stage, TableEntry};

/// A larger grid has squares too small to read.
const MOST_SQUARES: usize = 64 * 64;
/// The most learners of each kind. Of more, the best are drawn.
const MOST_LEARNERS: usize = 5;

/// Heat maps with policy arrows, if some model is a grid of up to 4,096 squares.
pub fn values(results: &Results) -> Result<Option<Figure>> {
    let mut groups = Vec::new();
    for model in results.manifest.models.iter().take(MOST_MODELS) {
        let small = model.layout.as_ref().filter(|layout| layout.cells.len() <= MOST_SQUARES);
        if let (Some(layout), Stage::Compare) = (small, results.manifest.stage) {
            let grid = Grid { results, model, layout, entries: results.tables(&model.label)? };
            groups.extend([false, true].map(|predicts| grid.maps(predicts)));
        }
    }
    groups.retain(|group| !group.is_empty());
    let caption = "Colour is a state's value, and arrows are the greedy actions. Learned tables are \
                   those of the first seed, at the last step.";
    Ok(arrange(results, groups, caption))
}

struct Grid<'a> {
    results: &'a Results,
    model: &'a ModelFacts,
    layout: &'a GridLayout,
    entries: Vec<TableEntry>,
}

impl Grid<'_> {
    /// The exact map and then the learned ones, on one colour scale.
    fn maps(&self, predicts: bool) -> Vec<Panel> {
        let arms =
            self.results.manifest.arms_on(self.model).filter(|arm| arm.predicts() == predicts);
        let arms = best(self.results, arms, MOST_LEARNERS);
        let Some(first) = arms.first() else { return Vec::new() };
        let exact = if predicts {
            let subtitle = format!("V^π of {}", policy_name(self.results, self.model));
            self.map("Exact", &first.learner, |entry| entry.target, |_, _| false).subtitle(subtitle)
        } else {
            // At γ = 1 an action can tie with the best and still never finish.
            let ties = |gap: f64| self.model.gamma < 1.0 && gap <= 2.0 * self.model.error_bound;
            let taken = |entry: &TableEntry, gap| entry.solver_takes || ties(gap);
            self.map("Exact", &first.learner, |entry| entry.optimal, taken)
                .subtitle("V* and optimal actions")
        };
        let learned = arms.iter().map(|arm| {
            let map =
                self.map(&arm.learner, &arm.learner, |entry| entry.learned, |_, gap| gap == 0.0);
            map.subtitle(if predicts { "Learned V" } else { "Best learned Q and greedy actions" })
        });
        let mut maps: Vec<GridMap> = [exact].into_iter().chain(learned).collect();
        GridMap::share_colours(&mut maps);
        maps.into_iter().map(Panel::from).collect()
    }

    /// A map of one column of `learner`'s entries. `taken` also sees an entry's gap to the best.
    fn map(
        &self,
        heading: &str,
        learner: &str,
        column: fn(&TableEntry) -> f64,
        taken: impl Fn(&TableEntry, f64) -> bool,
    ) -> GridMap {
        let entries: Vec<_> =
            self.entries.iter().filter(|entry| entry.learner == learner).collect();
        let cells = self.layout.cells.iter().filter(|&&cell| cell != Cell::Wall);
        let square = |(row, cell): (&[&TableEntry], &Cell)| {
            let is_end = *cell == Cell::Goal && row[0].action.is_empty() && row[0].target == 0.0;
            if is_end || *cell == Cell::Hole {
                return Square::default();
            }
            let better = if self.model.costs { f64::min } else { f64::max };
            let best = row.iter().map(|entry| column(entry)).fold(f64::NAN, better);
            let greedy = row.iter().filter(|entry| taken(entry, (column(entry) - best).abs()));
            let arrows = greedy.filter_map(|entry| direction(&entry.action)).collect();
            Square { value: Some(best), arrows }
        };
        let squares = entries.chunk_by(|a, b| a.state == b.state).zip(cells).map(square);
        GridMap::new(
            title(self.results, &self.model.label, heading),
            self.layout,
            squares.collect(),
        )
    }
}
