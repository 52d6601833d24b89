//! A log, with its pairs numbered and their outcomes counted.

use std::borrow::Cow;

use mdp_core::counts::{Counts, OutcomeTally};
use mdp_core::formats::LoggedEpisodes;
use mdp_core::{Ending, Labels, MdpBuilder, ModelError, Sense, Shape, Unrolling};

use super::FitError;
use super::counting::{StepsByPair, number_pairs};
use super::starts::{StartSource, count_starts, times};

/// Logged experience.
///
/// The actions of a state are those that the log shows there, so no method can choose another.
///
/// With a horizon, the states and the pairs are repeated in one stage for each step, and every
/// logged step is evidence at every stage. The steps, counts and starts are kept for one stage.
#[derive(Debug, Clone)]
pub struct Log {
    /// Its rewards are negated if they are costs.
    pub(super) logged: LoggedEpisodes,
    pub(super) pair_of_step: Vec<u32>,
    pub(super) steps_by_pair: StepsByPair,
    pub(super) counts: Counts,
    /// By state: how many episodes start there.
    pub(super) starts: Vec<f64>,
    pub(super) start_source: StartSource,
    pub(super) horizon: Option<usize>,
    shape: Shape,
    state_labels: Labels,
    sense: Sense,
    /// By pair: the index of its action's label.
    action_ids: Vec<u32>,
    /// By state: whether an episode acted there, went on there, or was cut there.
    goes_on: Vec<bool>,
    /// The lowest and the highest reward of the steps that go on, and of those that terminate.
    reward_ranges: [(f64, f64); 2],
}

impl Log {
    /// Counts the steps, of which there must be at least one. Costs are negated.
    pub fn new(mut logged: LoggedEpisodes) -> Result<Self, FitError> {
        if logged.steps.is_empty() {
            return Err(FitError::Empty);
        }
        let sense = Sense::from_costs(logged.costs);
        let mut goes_on = vec![false; logged.states];
        let mut reward_ranges = [(f64::INFINITY, f64::NEG_INFINITY); 2];
        for step in &mut logged.steps {
            step.reward = sense.report(step.reward);
            let terminates = step.ending == Ending::Terminated;
            goes_on[step.state as usize] = true;
            goes_on[step.next as usize] |= !terminates;
            let (low, high) = &mut reward_ranges[usize::from(terminates)];
            if !(*low..=*high).contains(&step.reward) {
                (*low, *high) = (low.min(step.reward), high.max(step.reward));
            }
        }
        let ((shape, action_ids, pair_of_step), (starts, start_source)) =
            rayon::join(|| number_pairs(&logged), || count_starts(&logged));
        let steps_by_pair = StepsByPair::new(&logged, &pair_of_step, shape.pairs());
        let counts = steps_by_pair.count(|step| times(&logged, step));
        Ok(Self {
            state_labels: logged.state_labels.clone(),
            logged,
            pair_of_step,
            steps_by_pair,
            counts,
            starts,
            start_source,
            horizon: None,
            shape,
            sense,
            action_ids,
            goes_on,
            reward_ranges,
        })
    }

    /// The same log, valued from the states with these labels, each with its probability.
    pub(crate) fn starting_from(self, distribution: &[(String, f64)]) -> Result<Self, ModelError> {
        let starts =
            self.logged.state_labels.distribution(self.starts.len(), distribution, false)?;
        Ok(Self { starts, start_source: StartSource::Chosen, ..self })
    }

    /// The log of a task that ends after `horizon` steps. Its states are those of an [`Unrolling`].
    pub(crate) fn with_horizon(self, horizon: usize) -> Result<Self, ModelError> {
        if horizon == 0 {
            return Err(ModelError::NoSteps("horizon"));
        }
        let unrolling = Unrolling { states: self.shape.states(), horizon };
        let outcomes = self.counts.outcome_count().saturating_mul(horizon);
        MdpBuilder::check_size(unrolling.all_states(), outcomes)?;
        Ok(Self {
            shape: unrolling.shape(&self.shape),
            state_labels: Labels::unrolled(&self.state_labels, unrolling),
            horizon: Some(horizon),
            ..self
        })
    }

    /// The number of logged actions in each state.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Whether the log's numbers are rewards or costs. Every value from a [`Log`] is a reward.
    pub fn sense(&self) -> Sense {
        self.sense
    }

    /// The names of the states.
    pub fn state_labels(&self) -> &Labels {
        &self.state_labels
    }

    /// The name of `state`.
    pub fn state_label(&self, state: usize) -> Cow<'_, str> {
        self.state_labels.get(state)
    }

    /// Which of all the log's actions the `action`th logged action of `state` is.
    pub fn action_id(&self, state: usize, action: usize) -> usize {
        self.action_ids[self.stage_of(self.shape.pair(state, action)).1] as usize
    }

    /// The name of the `action`th logged action of `state`.
    pub fn action_label(&self, state: usize, action: usize) -> Cow<'_, str> {
        self.logged.action_labels.get(self.action_id(state, action))
    }

    /// How often the `action`th logged action of `state` was taken.
    pub fn visits(&self, state: usize, action: usize) -> u64 {
        self.counts.visits(self.stage_of(self.shape.pair(state, action)).1) as u64
    }

    /// Whether the task can go on in `state`, but the log shows no action there.
    pub fn is_unseen(&self, state: usize) -> bool {
        self.goes_on(state) && self.shape.actions(state) == 0
    }

    /// The chance that an episode starts in each state.
    pub fn start(&self) -> Vec<f64> {
        let total: f64 = self.starts.iter().sum();
        let mut start: Vec<f64> = self.starts.iter().map(|count| count / total).collect();
        start.resize(self.shape.states(), 0.0);
        start
    }

    /// Whether `state` is not terminal, as far as the log shows.
    pub(super) fn goes_on(&self, state: usize) -> bool {
        let states = self.goes_on.len();
        state < states * self.horizon.unwrap_or(1) && self.goes_on[state % states]
    }

    /// The stage of `pair`, and its number within the stage.
    #[inline]
    pub(super) fn stage_of(&self, pair: usize) -> (usize, usize) {
        let pairs = self.action_ids.len();
        if pair < pairs { (0, pair) } else { (pair / pairs, pair % pairs) }
    }

    /// A logged outcome, as it would be at `stage`.
    #[inline]
    pub(super) fn at_stage(&self, stage: usize, tally: OutcomeTally) -> OutcomeTally {
        let Some(horizon) = self.horizon else { return tally };
        let (unrolling, steps_left) =
            (Unrolling { states: self.logged.states, horizon }, horizon - stage - 1);
        let next = unrolling.join(tally.next as usize, steps_left) as u32;
        OutcomeTally { next, terminated: tally.terminated || steps_left == 0, ..tally }
    }

    /// The outcome of a step.
    #[inline]
    pub(super) fn tally(&self, step: usize) -> OutcomeTally {
        let step = &self.logged.steps[step];
        OutcomeTally::new(step.next as usize, step.ending == Ending::Terminated, step.reward, 1.0)
    }

    /// Whether every step pays 0.
    pub(super) fn has_no_reward(&self) -> bool {
        self.reward_ranges.iter().all(|&(lowest, highest)| lowest >= 0.0 && highest <= 0.0)
    }

    /// Whether every step pays the same and none terminates, as before a goal is first reached.
    pub(super) fn has_one_return(&self) -> bool {
        let [(lowest, highest), ending] = self.reward_ranges;
        lowest == highest && ending.0 > ending.1
    }

    /// The lowest return that the log's rewards allow. It may be −∞ at γ = 1.
    pub(super) fn lowest_return(&self, gamma: f64) -> f64 {
        // A cost is worst if it is paid for ever, and a gain if it is paid only once.
        let lowest = self.reward_ranges[0].0.min(self.reward_ranges[1].0);
        if lowest < 0.0 { lowest / (1.0 - gamma) } else { lowest }
    }

    /// The highest return that the log's rewards allow. It may be infinite at γ = 1.
    pub(super) fn highest_return(&self, gamma: f64) -> f64 {
        let [going_on, ending] = self.reward_ranges.map(|(_, highest)| highest);
        ending.max(if going_on == 0.0 { 0.0 } else { going_on / (1.0 - gamma) })
    }

    /// What to assume where the data runs out, as it does at `state`: the value `given`, or else
    /// the lowest return that the log's rewards allow.
    pub(super) fn unseen_value(
        &self,
        state: usize,
        given: Option<f64>,
        gamma: f64,
    ) -> Result<f64, FitError> {
        let label = self.state_label(state).into();
        match given {
            Some(value) => Ok(value),
            None if !self.logged.marks_termination && self.is_unseen(state) => {
                Err(FitError::MayBeTerminal { state: label })
            }
            None if gamma == 1.0 => Err(FitError::NoLowestReturn { state: label }),
            None => Ok(self.lowest_return(gamma)),
        }
    }
}
