//! A proven answer, with the values and the actions of every stage if it has a deadline. From it
//! follow where the policy spends its time, and where its episodes end, from the start distribution.

use std::cmp::Ordering;

use mdp_core::{ActionValues, Mdp, Policy, Shape, Unrolling, bellman};

use super::error::Result;
use super::linear::{Chain, Equation, PolicyChain, expected_visits, stationary_distribution};
use super::proof::{StageValues, reward_size, rounding};
use super::search::OwnGains;

/// Values, a policy that earns them, and a proven bound on their error.
#[derive(Debug, Clone)]
pub struct Solution {
    pub(super) values: Vec<f64>,
    pub(super) policy: Policy,
    pub(super) error_bound: f64,
    pub(super) backups: u64,
    pub(super) detail: Detail,
}

/// What only some criteria have.
#[derive(Debug, Clone)]
pub(super) enum Detail {
    None,
    Total { taken_as_even: usize },
    Average { gains: Vec<f64>, own_gains: OwnGains, values_bound: f64 },
    Horizon { second: StageValues, stages: Stages },
}

impl Solution {
    /// V, by state. A total reward may be ±∞. With a finite horizon these are the values at the first
    /// step, and with the average reward the relative values.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// With the average reward: the long-run reward per step, by state.
    pub fn gains(&self) -> Option<&[f64]> {
        if let Detail::Average { gains, .. } = &self.detail { Some(gains) } else { None }
    }

    /// With the total reward: a state on a loop that was taken to break even, if any was.
    ///
    /// Such a loop may miss by the rounding of its own numbers, as 0.1 + 0.2 − 0.3 does. The error
    /// bound is then for the model in which it does not, and is an estimate rather than a proof.
    pub fn taken_as_even(&self) -> Option<usize> {
        if let Detail::Total { taken_as_even } = self.detail { Some(taken_as_even) } else { None }
    }

    /// With a finite horizon: the values and the actions of every stage.
    pub fn stages(&self) -> Option<&Stages> {
        if let Detail::Horizon { stages, .. } = &self.detail { Some(stages) } else { None }
    }

    /// The values that Q looks ahead to, and a bound on their error.
    fn next_values(&self) -> (&[f64], f64) {
        match &self.detail {
            Detail::Horizon { second, .. } => (&second.values, second.bound),
            _ => (&self.values, self.values_bound()),
        }
    }

    /// The policy, whose own exact values are also within the error bound of [`Solution::values`].
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// No finite value is farther than this from the exact one. Rounding is counted.
    ///
    /// With the average reward it covers the gains, and [`Solution::values_bound`] the relative values.
    pub fn error_bound(&self) -> f64 {
        self.error_bound
    }

    /// No finite one of [`Solution::values`] is farther than this from the exact one. It is the error
    /// bound, except with the average reward, where it may be wider than the tolerance, or infinite.
    pub fn values_bound(&self) -> f64 {
        if let Detail::Average { values_bound, .. } = self.detail {
            values_bound
        } else {
            self.error_bound
        }
    }

    /// The work done: how many times the value of a state was updated.
    pub fn backups(&self) -> u64 {
        self.backups
    }

    /// Q, by one step of look-ahead. It is NaN for an action that risks both infinities.
    ///
    /// With the average reward it is relative too: Q(s,a) = r(s,a) − g(s) + Σ p h(s′). An action that
    /// leads to a lower gain loses without end, so its Q is −∞, and that of one to a higher gain is +∞.
    pub fn action_values(&self, mdp: &Mdp) -> ActionValues {
        let mut q = bellman::action_values(mdp, self.next_values().0);
        for state in 0..self.gains().map_or(0, <[f64]>::len) {
            for (q, pair) in q.row_mut(state).iter_mut().zip(mdp.shape().pairs_of(state)) {
                *q += self.relative_part(mdp, state, pair);
            }
        }
        q
    }

    /// What the average reward adds to the backup of `pair`.
    fn relative_part(&self, mdp: &Mdp, state: usize, pair: usize) -> f64 {
        let Detail::Average { own_gains, .. } = &self.detail else { return 0.0 };
        match own_gains.change(mdp, state, pair) {
            Ordering::Less => f64::NEG_INFINITY,
            Ordering::Equal => -own_gains.gains[state],
            Ordering::Greater => f64::INFINITY,
        }
    }

    /// Where the policy spends its time, from the start distribution. No bound is proven.
    ///
    /// This is each state's expected number of visits, discounted by γ, which may be infinite at γ = 1.
    /// With the average reward it is the long-run share of the time. A terminal state gets 0.
    pub fn occupancy(&self, mdp: &Mdp) -> Result<Vec<f64>> {
        let Some(stages) = self.stages() else { return without_deadline(mdp, &self.policy) };
        let mut total = vec![0.0; mdp.states()];
        run_forward(mdp, stages, |_, state, mass| total[state] += mass);
        Ok(total)
    }

    /// By state: the chance that an episode from the start distribution ends on entering it.
    ///
    /// That is the sum, over the steps that can end there, of their undiscounted expected number.
    /// No bound is proven. What the chances lack of 1 is the chance that the episode goes on for
    /// ever, or until the deadline.
    pub fn endings(&self, mdp: &Mdp) -> Result<Vec<f64>> {
        let mut endings: Vec<f64> =
            mdp.start().iter().zip(acting_start(mdp)).map(|(p, acts)| p - acts).collect();
        let mut add = |stage: &Mdp, state: usize, (action, chance): (usize, f64), visits: f64| {
            for outcome in
                stage.outcomes(stage.shape().pair(state, action)).filter(|o| o.terminated)
            {
                endings[outcome.next] += visits * chance * outcome.probability;
            }
        };
        let undiscounted = || mdp.clone().with_gamma(1.0);
        if let Some(stages) = self.stages() {
            run_forward(&undiscounted()?, stages, |left, state, mass| {
                stages
                    .choices(left, state)
                    .for_each(|choice| add(mdp.stage(left), state, choice, mass));
            });
        } else if mdp.is_episodic() {
            for (state, visits) in
                without_deadline(&undiscounted()?, &self.policy)?.into_iter().enumerate()
            {
                self.policy.choices(state).for_each(|choice| add(mdp, state, choice, visits));
            }
        }
        Ok(endings)
    }

    /// The actions of `state` whose Q cannot be told from the highest, given the error bound.
    ///
    /// For a solution of [`solve`](super::solve), every optimal action is among them. At γ = 1 that
    /// includes steps round a free loop: each loses nothing, though taking them for ever may.
    pub fn best_actions(&self, mdp: &Mdp, state: usize) -> Vec<usize> {
        let (values, bound) = self.next_values();
        let range = |pair| {
            let q = bellman::backup(mdp, pair, values) + self.relative_part(mdp, state, pair);
            let (next, probability) = mdp.continuing(pair);
            let sizes =
                next.iter().zip(probability).map(|(&next, p)| p * values[next as usize].abs());
            let gain = self.gains().map_or(0.0, |gains| gains[state].abs());
            let size = reward_size(mdp, pair) + sizes.sum::<f64>() + gain;
            let error = bound + rounding(mdp.outcomes(pair).len()) * size;
            if q.is_finite() { (q - error, q + error) } else { (q, q) }
        };
        let ranges: Vec<(f64, f64)> = mdp.shape().pairs_of(state).map(range).collect();
        let at_least = ranges.iter().map(|range| range.0).fold(f64::NEG_INFINITY, f64::max);
        (0..ranges.len()).filter(|&action| ranges[action].1 >= at_least).collect()
    }
}

/// The solution of a finite horizon at each of its stages, which are named by the steps left.
///
/// An action is numbered among those of its own [stage](mdp_core::Mdp::stage).
#[derive(Debug, Clone)]
pub struct Stages {
    /// By stage from the last, or just one if all stages have the same outcomes.
    pub(super) shapes: Vec<Shape>,
    pub(super) horizon: usize,
    pub(super) decisions: Decisions,
    /// By stage from the last, and then by state. Empty unless they were asked for.
    pub(super) values: Vec<f64>,
}

#[derive(Debug, Clone)]
pub(super) enum Decisions {
    /// The greedy `actions`, by stage from the last and then by state, but for a chance of `epsilon`.
    Greedy { actions: ActionList, epsilon: f64 },
    /// A policy for the model itself, or for the model with its deadline unrolled.
    Given(Policy),
}

/// A long list of actions, in a byte each where that is enough.
#[derive(Debug, Clone)]
pub(super) enum ActionList {
    Narrow(Vec<u8>),
    Wide(Vec<u32>),
}

impl ActionList {
    pub fn extend(&mut self, actions: &[u32]) {
        match self {
            Self::Narrow(list) => list.extend(actions.iter().map(|&action| action as u8)),
            Self::Wide(list) => list.extend(actions),
        }
    }

    fn get(&self, index: usize) -> usize {
        match self {
            Self::Narrow(list) => list[index].into(),
            Self::Wide(list) => list[index] as usize,
        }
    }
}

impl Stages {
    /// The number of stages.
    pub fn horizon(&self) -> usize {
        self.horizon
    }

    /// V with so many steps left, from 1, if [`stage_values`](crate::dp::Options::stage_values) was set.
    pub fn values(&self, steps_left: usize) -> Option<&[f64]> {
        self.values.chunks(self.states()).nth(steps_left - 1)
    }

    /// Whether the policy is a given one that is the same at every stage.
    pub fn is_stationary(&self) -> bool {
        matches!(&self.decisions, Decisions::Given(policy) if policy.shape().states() == self.states())
    }

    /// The greedy action, or the one that a given policy always takes, if there is one.
    pub fn action(&self, steps_left: usize, state: usize) -> Option<usize> {
        match &self.decisions {
            Decisions::Greedy { actions, .. } => (self.actions(steps_left, state) > 0)
                .then(|| actions.get((steps_left - 1) * self.states() + state)),
            Decisions::Given(policy) => policy.action(self.state_in(policy, steps_left, state)),
        }
    }

    /// π(`action` | `state`) with so many steps left.
    pub fn probability(&self, steps_left: usize, state: usize, action: usize) -> f64 {
        match &self.decisions {
            Decisions::Greedy { epsilon, .. } => {
                let is_greedy = self.action(steps_left, state) == Some(action);
                (1.0 - epsilon) * f64::from(is_greedy)
                    + epsilon / self.actions(steps_left, state) as f64
            }
            Decisions::Given(policy) => {
                policy.probability(self.state_in(policy, steps_left, state), action)
            }
        }
    }

    /// The actions that can be taken with so many steps left, with their probabilities.
    pub fn choices(&self, steps_left: usize, state: usize) -> impl Iterator<Item = (usize, f64)> {
        let actions = match (&self.decisions, self.action(steps_left, state)) {
            (Decisions::Greedy { epsilon: 0.0, .. }, Some(action)) => action..action + 1,
            _ => 0..self.actions(steps_left, state),
        };
        let chances =
            actions.map(move |action| (action, self.probability(steps_left, state, action)));
        chances.filter(|&(_, chance)| chance > 0.0)
    }

    fn states(&self) -> usize {
        self.shapes[0].states()
    }

    fn actions(&self, steps_left: usize, state: usize) -> usize {
        self.shapes.get(steps_left - 1).unwrap_or(&self.shapes[0]).actions(state)
    }

    /// The number that a given `policy` has for `state`. The policy may be for the unrolled model.
    fn state_in(&self, policy: &Policy, steps_left: usize, state: usize) -> usize {
        let unrolling = Unrolling { states: self.states(), horizon: self.horizon };
        let is_unrolled = policy.shape().states() > unrolling.states;
        if is_unrolled { unrolling.join(state, steps_left) } else { state }
    }
}

/// The expected visits to each state or, with the average reward, its long-run share of the time.
fn without_deadline(mdp: &Mdp, policy: &Policy) -> Result<Vec<f64>> {
    let followed = PolicyChain::new(mdp, policy);
    let (chain, start) = (&followed.chain, followed.by_row(&acting_start(mdp)));
    let classes = chain.recurrent_classes();
    // Counting each arrival in a recurrent class once gives the chance of settling in it.
    let transient = Chain::cut(chain.equations(), |row, _| !classes.contains(row));
    let mut found = expected_visits(&transient, &start)?;
    if mdp.criterion().has_gain() {
        let (arrivals, shares) = (classes.sums(&found), stationary_distribution(chain, &classes)?);
        found.fill(0.0);
        classes.members().for_each(|(row, class)| found[row] = arrivals[class] * shares[row]);
    } else {
        classes.members().for_each(|(row, _)| found[row] = f64::INFINITY);
    }
    Ok(followed.by_state(&found, 0.0))
}

/// Calls `visit(steps_left, state, mass)` with the discounted chance of each state at each stage.
fn run_forward(mdp: &Mdp, stages: &Stages, mut visit: impl FnMut(usize, usize, f64)) {
    let mut now = acting_start(mdp);
    for steps_left in (1..=stages.horizon()).rev() {
        let stage = mdp.stage(steps_left);
        let before = std::mem::replace(&mut now, vec![0.0; mdp.states()]);
        for (state, &mass) in before.iter().enumerate().filter(|&(_, &mass)| mass > 0.0) {
            visit(steps_left, state, mass);
            for (action, chance) in stages.choices(steps_left, state) {
                Equation::of(stage, stage.shape().pair(state, action))
                    .send(mass * chance, &mut now);
            }
        }
    }
}

/// The start distribution, without the terminal states.
fn acting_start(mdp: &Mdp) -> Vec<f64> {
    let acting = |(state, &chance)| if mdp.is_terminal(state) { 0.0 } else { chance };
    mdp.start().iter().enumerate().map(acting).collect()
}
