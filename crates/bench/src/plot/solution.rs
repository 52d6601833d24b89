//! The values and the actions of a solved model.

use mdp_core::{Cell, Mdp};

use super::curves::distinct;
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
    let panels: Vec<Panel> =
        match grid_map(&(solved.noun() + "s and actions"), mdp, values, &actions) {
            Some(map) => vec![map.into()],
            None => solved.along_one().or_else(|| solved.along_two())?,
        };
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

fn numeric(label: &str) -> Option<f64> {
    label.parse().ok().filter(|value: &f64| value.is_finite())
}

impl SolutionView<'_> {
    fn noun(&self) -> String {
        capitalised(self.mdp.sense().noun())
    }

    /// Each state in which there is something to do, with its `N` numbers, if all have that many.
    fn coordinates<const N: usize>(&self) -> Option<Vec<(usize, [f64; N])>> {
        let place = |state: usize| {
            let label = self.mdp.state_label(state);
            let numbers = match numeric(&label) {
                Some(number) => vec![number],
                // States in columns are written `1+2`, and Python's tuples `(1, 2)`.
                None => {
                    let cells = label.trim_matches(['(', ')', ',']).split(['+', ',']);
                    cells.map(|cell| numeric(cell.trim())).collect::<Option<_>>()?
                }
            };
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
        let chart = |title: &str, y| {
            let subtitle =
                if stride > 1 { format!("One state in every {stride}") } else { String::new() };
            Chart::new(title, Axis::linear("State"), y).subtitle(subtitle)
        };
        let curve =
            Series::line("", 0, states().map(|(state, x)| Point::new(x, self.values[state])));
        let curve = if states().len() <= 40 { curve.dotted() } else { curve };
        let values = chart(&(self.noun() + "s"), Axis::linear(self.noun())).with(curve);

        let taken = states().flat_map(|(state, x)| self.action_labels(state).map(move |a| (x, a)));
        let taken: Vec<(f64, String)> = taken.take(8 * MAX_POINTS).collect();
        let actions = ActionAxis::new(taken.iter().map(|(_, label)| label));
        let y = actions
            .names
            .as_ref()
            .map_or(Axis::linear("Action"), |names| Axis::categories("Action", names));
        let points = taken.iter().map(|(x, label)| Point::new(*x, actions.position(label)));
        Some(vec![
            values.into(),
            chart("Actions", y).with(Series::line("", 0, points).scattered()).into(),
        ])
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
        let actions = ActionAxis::new(taken.iter());
        let policy = map("Actions", &|state| Some(actions.position(&first_action(state)?)));
        let policy = match &actions.names {
            None => Some(policy),
            Some(names) => {
                (names.len() <= MAX_CLASSES).then(|| policy.shaded(Shading::Classes(names.clone())))
            }
        };
        let values = map(&(self.noun() + "s"), &|state| Some(self.values[state]));
        Some([values].into_iter().chain(policy).map(Panel::from).collect())
    }
}

/// Places actions along an axis: by their numbers if they have many, and else by name.
struct ActionAxis {
    names: Option<Vec<String>>,
}

impl ActionAxis {
    fn new<'a>(labels: impl Iterator<Item = &'a String>) -> Self {
        let mut names: Vec<String> = distinct(labels).into_iter().cloned().collect();
        let are_numbers = names.iter().all(|name| numeric(name).is_some());
        names.sort_by(|a, b| {
            numeric(a).unwrap_or(0.0).total_cmp(&numeric(b).unwrap_or(0.0)).then(a.cmp(b))
        });
        Self { names: (!are_numbers || names.len() <= 4).then_some(names) }
    }

    fn position(&self, label: &str) -> f64 {
        let index =
            |names: &Vec<String>| names.iter().position(|name| name == label).map(|at| at as f64);
        self.names.as_ref().map_or(numeric(label), index).unwrap_or(0.0)
    }
}
