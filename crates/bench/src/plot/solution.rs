//! The values and the actions of a solved model.

use mdp_core::{Cell, Mdp};

use super::curves::{Places, numeric};
use crate::figure::{
    Axis, Chart, Figure, GridMap, Panel, Point, Series, Shading, Square, direction, number,
};
use crate::store::MAX_SHOWN;
use crate::words::capitalised;

/// Of more states along a line, only every so many are drawn.
const MAX_POINTS: usize = 1500;
/// The most actions that can be told apart by name.
const MAX_CLASSES: usize = 8;
/// Two columns make a table only if their states fill at least this share of it.
const MIN_FILL: f64 = 0.1;

/// A grid's `values` with arrows for its `actions`, or both along states that are one number or
/// two. Other models have no figure. The values are as reported: costs, if the model has those.
///
/// ```
/// use mdp_core::formats::ModelSource;
///
/// let mdp = ModelSource::new("forest").load()?;
/// let best = learners::dp::solve(&mdp, &Default::default())?;
/// let figure = bench::plot::solution("", &mdp, best.values(), |s| best.best_actions(&mdp, s));
/// assert!(figure.unwrap().svg().contains("wait"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn solution(
    title: &str,
    mdp: &Mdp,
    values: &[f64],
    actions: impl Fn(usize) -> Vec<usize>,
) -> Option<Figure> {
    let solved = SolutionView { mdp, values, actions: &actions };
    let map = grid_map(&(solved.noun() + "s and actions"), mdp, values, &actions);
    let panels = map.map(|map| vec![map.into()]).or_else(|| solved.along_one());
    let panels = panels.or_else(|| solved.along_two())?;
    Some(Figure::new(title, 2, panels))
}

/// A heat map of `values` with arrows for the `actions` of each state, if `mdp` is a grid.
pub fn grid_map(
    title: &str,
    mdp: &Mdp,
    values: &[f64],
    actions: impl Fn(usize) -> Vec<usize>,
) -> Option<GridMap> {
    let layout = mdp.layout()?;
    // Arrows are too small to draw on a larger grid.
    let has_arrows = layout.cells.len() <= MAX_SHOWN;
    let square = |(state, cell)| match cell {
        Cell::Hole | Cell::Exit(_) => Square::default(),
        Cell::Goal if mdp.is_idle(state) => Square::default(),
        _ => {
            let actions = if has_arrows { actions(state) } else { Vec::new() }.into_iter();
            let arrows = actions.filter_map(|action| direction(&mdp.action_label(state, action)));
            Square::new(values[state], arrows)
        }
    };
    let states = layout.squares().filter_map(|(cell, state)| Some((state?, cell)));
    Some(GridMap::new(title, layout, states.map(square).collect()))
}

struct SolutionView<'a> {
    mdp: &'a Mdp,
    values: &'a [f64],
    actions: &'a dyn Fn(usize) -> Vec<usize>,
}

impl SolutionView<'_> {
    fn noun(&self) -> String {
        capitalised(self.mdp.sense().noun())
    }

    /// Each state in which there is something to do, with its `N` numbers, if all have that many.
    fn coordinates<const N: usize>(&self) -> Option<Vec<(usize, [f64; N])>> {
        let place = |state: usize| {
            // States in columns are written `1+2`, and Python's tuples `(1, 2)`.
            let label = self.mdp.state_label(state);
            let cells = label.trim_matches(['(', ')', ',']).split(['+', ',']);
            let several = || cells.map(|cell| numeric(cell.trim())).collect();
            let numbers = numeric(&label).map(|number| vec![number]).or_else(several)?;
            Some((state, numbers.try_into().ok()?))
        };
        let states = (0..self.mdp.states()).filter(|&state| !self.mdp.is_idle(state));
        states.map(place).collect::<Option<Vec<_>>>().filter(|states| states.len() > 1)
    }

    fn action_labels(&self, state: usize) -> impl Iterator<Item = String> {
        let actions = (self.actions)(state).into_iter();
        actions.map(move |action| self.mdp.action_label(state, action).into_owned())
    }

    fn along_one(&self) -> Option<Vec<Panel>> {
        let mut states = self.coordinates::<1>()?;
        states.sort_by(|a, b| a.1[0].total_cmp(&b.1[0]));
        let stride = states.len().div_ceil(MAX_POINTS);
        let states = || states.iter().step_by(stride).map(|&(state, [x])| (state, x));
        let note = if stride > 1 { format!("One state in every {stride}") } else { String::new() };
        let chart = |title: &str, y, series| {
            Chart::new(title, Axis::linear("State"), y).subtitle(&note).with(series).into()
        };
        let curve = Series::line("", 0, states().map(|(s, x)| Point::new(x, self.values[s])));
        let curve = if states().len() <= 40 { curve.dotted() } else { curve };
        let values = chart(&(self.noun() + "s"), Axis::linear(self.noun()), curve);

        let taken = states().flat_map(|(state, x)| self.action_labels(state).map(move |a| (x, a)));
        let taken: Vec<(f64, String)> = taken.take(8 * MAX_POINTS).collect();
        let actions = action_places(taken.iter().map(|(_, label)| label));
        let by_name = || Axis::categories("Action", &actions.names);
        let y = if actions.by_number { Axis::linear("Action") } else { by_name() };
        let points = taken.iter().map(|(x, label)| Point::new(*x, actions.position(label)));
        Some(vec![values, chart("Actions", y, Series::line("", 0, points).scattered())])
    }

    fn along_two(&self) -> Option<Vec<Panel>> {
        let states = self.coordinates::<2>()?;
        let levels = [0, 1].map(|axis| {
            let mut levels: Vec<f64> = states.iter().map(|(_, place)| place[axis]).collect();
            levels.sort_by(f64::total_cmp);
            levels.dedup();
            levels
        });
        let (rows, columns) = (levels[0].len(), levels[1].len());
        if (states.len() as f64) < MIN_FILL * rows as f64 * columns as f64 {
            return None;
        }
        let mut table = vec![None; rows * columns];
        for (state, place) in states {
            let [row, column] =
                [0, 1].map(|axis| levels[axis].partition_point(|&level| level < place[axis]));
            table[row * columns + column] = Some(state);
        }
        let names =
            levels.map(|levels| levels.iter().map(|&level| number(level, 6)).collect::<Vec<_>>());
        let [up, across] = match self.mdp.state_labels().columns() {
            Some([first, second]) => [first.as_str(), second],
            _ => ["First number", "Second number"],
        };
        let map = |title: &str, value: &dyn Fn(usize) -> Option<f64>| {
            let axes = [(across, &names[1][..]), (up, &names[0][..])];
            GridMap::table(title, axes, |column, row| value(table[row * columns + column]?))
        };
        let first_action = |state| self.action_labels(state).next();
        let taken: Vec<String> = table.iter().filter_map(|state| first_action((*state)?)).collect();
        let actions = action_places(taken.iter());
        let values = map(&(self.noun() + "s"), &|state| Some(self.values[state]));
        let policy = map("Actions", &|state| Some(actions.position(&first_action(state)?)));
        Some(match actions.names {
            _ if actions.by_number => vec![values.into(), policy.into()],
            names if names.len() > MAX_CLASSES => vec![values.into()],
            names => vec![values.into(), policy.shaded(Shading::Classes(names)).into()],
        })
    }
}

/// Actions are sorted, and a few are placed by name even if they are numbers.
fn action_places<'a>(labels: impl Iterator<Item = &'a String>) -> Places {
    let Places { mut names, by_number } = Places::new(labels);
    let number = |name: &str| numeric(name).unwrap_or(0.0);
    names.sort_by(|a, b| number(a).total_cmp(&number(b)).then(a.cmp(b)));
    Places { by_number: by_number && names.len() > 4, names }
}
