//! A log, and the task that it is asked about: where its episodes start, and the returns that its
//! rewards allow.

use std::borrow::Cow;
use std::ops::Range;

use mdp_core::formats::{LoggedEpisodes, LoggedStep};
use mdp_core::stats::Interval;
use mdp_core::{Ending, Labels, ModelError, PairTable, Sense, Shape, Unrolling};
use serde::Serialize;

use super::moves::{Moves, Sequel};
use super::{FitError, ReportOptions};

/// The discount that stands in for γ = 1, so that a loop that never ends has a finite value.
const NEARLY_ONE: f64 = 1.0 - 1e-12;
/// The most distinct moves, times the steps of a horizon.
const MAX_UNROLLED_MOVES: usize = 100_000_000;

/// The actions of a state are those that the log shows there, so no method can choose another.
///
/// With a horizon, the states are those of an [`Unrolling`], and every step is evidence at every stage.
#[derive(Debug, Clone)]
pub struct Log {
    /// Its rewards have been divided by `unit`, as has every value that is worked out from them.
    pub logged: LoggedEpisodes,
    /// A power of two near the largest reward, so that no square overflows. It is negative for costs.
    pub unit: f64,
    pub moves: Moves,
    pub shape: Shape,
    pub labels: Labels,
    pub gamma: f64,
    /// γ, or else just under 1.
    pub discount: f64,
    pub horizon: Option<usize>,
    /// By state of the first stage: how many episodes start there.
    pub starts: Vec<f64>,
    pub start_source: StartSource,
    pub returns: Interval,
    /// What a policy is chosen to expect where the data runs out. It is not finite if none is known.
    pub unseen_value: f64,
    /// By state of the first stage: whether an episode acted there, went on there, or was cut there.
    goes_on: Vec<bool>,
}

/// A state of the task. Without a horizon there is one stage, which follows itself.
#[derive(Clone)]
pub struct Place {
    pub index: usize,
    /// The state as the log has it, with no stage.
    pub state: usize,
    pub stage: usize,
    pub next_stage: usize,
    /// Its pairs, as they are numbered in the first stage.
    pub pairs: Range<usize>,
    /// Whether it is neither terminal nor at the deadline.
    pub goes_on: bool,
}

/// A policy. It writes its chance of each logged action of a state into a row of zeros. Whatever the
/// row then lacks of 1 is its chance of leaving the data.
pub trait Choices: Fn(&Place, &mut [f64]) {}
impl<F: Fn(&Place, &mut [f64])> Choices for F {}

/// The policy that takes `actions[s]` in each state `s`, where it has one.
pub fn taking(actions: &[Option<u32>]) -> impl Choices {
    |at: &Place, row: &mut [f64]| {
        actions[at.index].iter().for_each(|&action| row[action as usize] = 1.0)
    }
}

/// The policy that has these `chances` for the pairs of every stage.
pub fn following(chances: &PairTable<f64>) -> impl Choices {
    |at: &Place, row: &mut [f64]| row.copy_from_slice(chances.row(at.index))
}

impl Log {
    pub fn new(mut logged: LoggedEpisodes, options: &ReportOptions) -> Result<Self, FitError> {
        let largest = logged.steps.iter().map(|step| step.reward.abs()).reduce(f64::max);
        let size = libm::ldexp(0.5, libm::frexp(largest.ok_or(FitError::Empty)?).1);
        logged.costs |= options.minimize || options.model.is_some_and(|mdp| mdp.sense().is_cost());
        let unit = Sense::from_costs(logged.costs).report(size);
        logged.steps.iter_mut().for_each(|step| step.reward /= unit);
        if !logged.marks_termination && options.unseen_value == Some(0.0) {
            end_where_the_data_does(&mut logged);
        }

        let (moves, mut shape) = Moves::number(&logged);
        let mut goes_on: Vec<bool> = (0..logged.states).map(|s| shape.actions(s) > 0).collect();
        let shown = (0..shape.pairs()).flat_map(|pair| &moves.next[moves.shown(pair)]);
        shown.for_each(|&next| goes_on[next as usize] = true);
        let mut labels = logged.state_labels.clone();
        let (starts, start_source) = match &options.start[..] {
            [] => count_starts(&logged),
            given => (labels.distribution(logged.states, given, false)?, StartSource::Chosen),
        };

        // A log that was made on the unrolled model has that model's states already.
        let is_unrolled = options
            .model
            .is_some_and(|mdp| mdp.state_labels().finder(mdp.states())(&labels.get(0)).is_some());
        let horizon = options.horizon.filter(|_| !is_unrolled);
        if let Some(horizon) = horizon {
            let unrolling = Unrolling::checked(logged.states, horizon)?;
            if moves.next.len().saturating_mul(horizon) > MAX_UNROLLED_MOVES {
                let what = "logged outcomes times steps";
                return Err(ModelError::TooLarge { what, limit: MAX_UNROLLED_MOVES }.into());
            }
            (shape, labels) = (unrolling.shape(|_| &shape), Labels::unrolled(&labels, unrolling));
        }
        let gamma = options.gamma()?;
        let given = options.unseen_value.map(|value| value / unit);
        Ok(Self {
            returns: possible_returns(&logged.steps, gamma, horizon),
            unseen_value: given.unwrap_or_else(|| cautious_return(&logged.steps, gamma)),
            discount: if horizon.is_some() { gamma } else { gamma.min(NEARLY_ONE) },
            logged,
            unit,
            moves,
            shape,
            labels,
            gamma,
            horizon,
            starts,
            start_source,
            goes_on,
        })
    }

    #[inline]
    pub fn place(&self, index: usize) -> Place {
        let states = self.logged.states;
        let (stage, state) =
            if index < states { (0, index) } else { (index / states, index % states) };
        let goes_on = self.goes_on[state] && Some(stage) != self.horizon;
        let pairs = if goes_on { self.shape.pairs_of(state) } else { 0..0 };
        let next_stage = stage + usize::from(self.horizon.is_some());
        Place { index, state, stage, next_stage, pairs, goes_on }
    }

    /// Every state, stage after stage.
    pub fn places(&self) -> impl DoubleEndedIterator<Item = Place> + Clone + '_ {
        (0..self.shape.states()).map(|index| self.place(index))
    }

    /// Every pair of every state.
    pub fn pairs(&self) -> impl Iterator<Item = (Place, usize)> + '_ {
        self.places().flat_map(|at| at.pairs.clone().map(move |pair| (at.clone(), pair)))
    }

    /// The chance that `policy` gives each of those pairs.
    pub fn table(&self, policy: &impl Choices) -> PairTable<f64> {
        let mut table = PairTable::filled(&self.shape, 0.0);
        self.places().for_each(|at| policy(&at, table.row_mut(at.index)));
        table
    }

    /// The number of stages, of which the deadline is one.
    pub fn stages(&self) -> usize {
        self.horizon.map_or(1, |horizon| horizon + 1)
    }

    pub fn action_label(&self, pair: usize) -> Cow<'_, str> {
        self.logged.action_labels.get(self.moves.action_ids[pair] as usize)
    }

    /// The chance that an episode starts in each state of the first stage.
    pub fn start(&self) -> Vec<f64> {
        let total: f64 = self.starts.iter().sum();
        self.starts.iter().map(|count| count / total).collect()
    }

    /// The mean of `value(state)` over the start.
    pub fn start_value(&self, value: impl Fn(usize) -> f64) -> f64 {
        let start = self.start().into_iter().enumerate().filter(|&(_, chance)| chance > 0.0);
        start.map(|(state, chance)| chance * value(state)).sum()
    }

    /// The differences that two returns can have.
    pub fn improvements(&self) -> Interval {
        Interval {
            low: self.returns.low - self.returns.high,
            high: self.returns.high - self.returns.low,
        }
    }

    /// A value in the log's own unit and sign.
    pub fn report(&self, value: f64) -> f64 {
        value * self.unit + 0.0
    }

    /// Whether the task can go on somewhere that the log shows nothing of. Fails if it can, and no value
    /// can be assumed there.
    pub fn check_dead_ends(&self, unseen_value: Option<f64>) -> Result<bool, FitError> {
        let is_hidden = |pair| {
            let last = self.moves.of_pair(pair).end - 1;
            self.moves.shown(pair).is_empty() && self.moves.sequel[last] == Sequel::Hidden
        };
        let is_dead_end = |at: &Place| at.is_unseen() || at.pairs.clone().any(is_hidden);
        let Some(at) = self.places().take(self.logged.states).find(is_dead_end) else {
            return Ok(false);
        };
        let state = self.logged.state_labels.get(at.state).into();
        match unseen_value {
            None if !self.logged.marks_termination => Err(FitError::MayBeTerminal { state }),
            None if self.gamma == 1.0 => Err(FitError::NoLowestReturn { state }),
            _ => Ok(true),
        }
    }
}

impl Place {
    /// Its pairs, each with its entry in `row`.
    pub fn with<R: IntoIterator>(&self, row: R) -> impl Iterator<Item = (usize, R::Item)> + use<R> {
        self.pairs.clone().zip(row)
    }

    /// Whether the task can go on here, but the log shows no action.
    pub fn is_unseen(&self) -> bool {
        self.goes_on && self.pairs.is_empty()
    }
}

/// Takes a state that the log never acts in to be terminal, and likewise what follows a state that
/// is only ever an episode's last.
fn end_where_the_data_does(logged: &mut LoggedEpisodes) {
    let (mut acts, mut leads_on) = (vec![false; logged.states], vec![false; logged.states]);
    for step in &logged.steps {
        acts[step.state as usize] = true;
        leads_on[step.state as usize] |= step.next != LoggedStep::HIDDEN;
    }
    for step in &mut logged.steps {
        if !leads_on[step.state as usize] {
            (step.next, step.ending) = (step.state, Ending::Terminated);
        } else if step.next != LoggedStep::HIDDEN && !acts[step.next as usize] {
            step.ending = Ending::Terminated;
        }
    }
}

/// How the start distribution of a log was found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StartSource {
    /// It is that of the first steps of the episodes.
    Episodes,
    /// The rows are in no order, so a state starts as many episodes as it has more departures
    /// than arrivals.
    Flow,
    /// The log names no episodes, so one starts wherever a row does not follow from the last.
    Breaks,
    /// The user chose it.
    Chosen,
}

/// How many episodes start in each state.
pub fn count_starts(logged: &LoggedEpisodes) -> (Vec<f64>, StartSource) {
    let mut inner_ends = logged.episode_ends.iter().rev().skip(1);
    let is_break =
        |step: LoggedStep| step.ending == Ending::Continuing && step.next != LoggedStep::HIDDEN;
    let has_breaks =
        !logged.names_episodes && inner_ends.any(|&end| is_break(logged.steps[end as usize - 1]));
    if (logged.aggregated || has_breaks)
        && let Some(starts) = by_flow(logged)
    {
        return (starts, StartSource::Flow);
    }
    let mut starts = vec![0.0; logged.states];
    for first in logged.episodes().map(|episode| episode.start) {
        starts[logged.steps[first].state as usize] += logged.count(first);
    }
    let is_guess = logged.aggregated || has_breaks;
    (starts, if is_guess { StartSource::Breaks } else { StartSource::Episodes })
}

/// Departures less arrivals, unless that leaves no start or shows that rows are missing.
fn by_flow(logged: &LoggedEpisodes) -> Option<Vec<f64>> {
    let mut surplus = vec![0.0; logged.states];
    for (index, step) in logged.steps.iter().enumerate() {
        surplus[step.state as usize] += logged.count(index);
        if step.ending == Ending::Continuing && step.next != LoggedStep::HIDDEN {
            surplus[step.next as usize] -= logged.count(index);
        }
    }
    // The log's last step may lead nowhere.
    let stranded: f64 = surplus.iter().map(|&surplus| f64::max(-surplus, 0.0)).sum();
    let is_usable = (logged.aggregated || stranded <= 1.0) && surplus.iter().any(|&n| n > 0.0);
    is_usable.then(|| surplus.into_iter().map(|surplus| f64::max(surplus, 0.0)).collect())
}

/// The lowest and the highest return of an episode that is made of such `steps`. Without a discount or
/// a horizon, either may be infinite.
pub fn possible_returns(steps: &[LoggedStep], gamma: f64, horizon: Option<usize>) -> Interval {
    let horizon = horizon.map_or(f64::INFINITY, |steps| steps as f64);
    let repeated = |reward: f64, times: f64| match gamma {
        _ if reward == 0.0 => 0.0,
        1.0 => reward * times,
        _ => reward * (1.0 - libm::pow(gamma, times)) / (1.0 - gamma),
    };
    // The best episode repeats the best step that goes on. It ends at once, at its last step, or never.
    let highest = |sign: f64| {
        let best = |ends: bool| {
            let alike = steps.iter().filter(|step| (step.ending == Ending::Terminated) == ends);
            alike.map(|step| sign * step.reward).reduce(f64::max)
        };
        let (going_on, ending) = (best(false), best(true));
        let ends_last = going_on.zip(ending).map(|(going_on, ending)| {
            repeated(going_on, horizon - 1.0) + libm::pow(gamma, horizon - 1.0) * ending
        });
        let never_ends = going_on.map(|going_on| repeated(going_on, horizon));
        [ending, ends_last, never_ends].into_iter().flatten().fold(f64::NEG_INFINITY, f64::max)
    };
    Interval { low: -highest(-1.0), high: highest(1.0) }
}

/// The return if the lowest reward of all may follow in any state: for ever if it is a loss, and otherwise once.
pub fn cautious_return(steps: &[LoggedStep], gamma: f64) -> f64 {
    let lowest = steps.iter().map(|step| step.reward).fold(f64::INFINITY, f64::min);
    let can_end = steps.iter().any(|step| step.ending == Ending::Terminated);
    if lowest < 0.0 || !can_end { lowest / (1.0 - gamma) } else { lowest }
}
