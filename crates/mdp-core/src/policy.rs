//! Deterministic and stochastic policies.

use crate::builder::{is_weight, rescale};
use crate::random::Draw;
use crate::{ActionValues, Mdp, ModelError, PairTable, Shape};

/// π(a | s): how an agent chooses among the legal actions of each state.
///
/// ```
/// use mdp_core::{ActionValues, Policy, Shape};
///
/// let q = ActionValues::from_entries(&Shape::new([3]), vec![1.0, 0.0, 1.0]);
/// assert_eq!(Policy::greedy(&q).choices(0).collect::<Vec<_>>(), [(0, 0.5), (2, 0.5)]);
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Policy(Representation);

#[derive(Debug, Clone, PartialEq)]
enum Representation {
    Deterministic { shape: Shape, actions: Vec<u32> },
    Stochastic(PairTable<f64>),
}

impl Policy {
    /// Takes `actions[s]` in each state `s`. The entry of a terminal state is ignored.
    pub fn deterministic(mdp: &Mdp, mut actions: Vec<u32>) -> Result<Self, ModelError> {
        check_length(mdp, actions.len())?;
        for (state, action) in actions.iter_mut().enumerate() {
            match mdp.shape().actions(state) {
                0 => *action = 0,
                legal if (*action as usize) < legal => {}
                legal => {
                    return Err(invalid(mdp, state, format!("takes action {action} of {legal}")));
                }
            }
        }
        Ok(Self(Representation::Deterministic { shape: mdp.shape().clone(), actions }))
    }

    /// Like [`Policy::deterministic`], where no model is at hand, as for an unrolled horizon.
    ///
    /// # Panics
    /// If a state that is not terminal lacks its action.
    pub fn of_actions(shape: Shape, action: impl Fn(usize) -> usize) -> Self {
        let checked = |state| match shape.actions(state) {
            0 => 0,
            legal if action(state) < legal => action(state) as u32,
            legal => panic!("state {state} has only {legal} actions"),
        };
        let actions = (0..shape.states()).map(checked).collect();
        Self(Representation::Deterministic { shape, actions })
    }

    /// Takes each action with the given probability. A sum within 1e-5 of 1 is rescaled.
    pub fn stochastic(mdp: &Mdp, mut probabilities: PairTable<f64>) -> Result<Self, ModelError> {
        check_length(mdp, probabilities.shape().states())?;
        for state in 0..mdp.states() {
            let row = probabilities.row_mut(state);
            let problem = if row.len() != mdp.shape().actions(state) {
                format!("has {} actions, not {}", row.len(), mdp.shape().actions(state))
            } else if let Some(bad) = row.iter().find(|p| !is_weight(**p)) {
                format!("has the probability {bad}; give a number from 0 to 1")
            } else if !row.is_empty() && !rescale(row, false) {
                format!("has probabilities that sum to {}, not 1", row.iter().sum::<f64>())
            } else {
                continue;
            };
            return Err(invalid(mdp, state, problem));
        }
        Ok(Self(Representation::Stochastic(probabilities)))
    }

    /// Takes every legal action equally often.
    pub fn uniform(shape: &Shape) -> Self {
        Self(Representation::Stochastic(PairTable::from_fn(shape, |s, _| {
            1.0 / shape.actions(s) as f64
        })))
    }

    /// Takes the best action of `q`, uniformly among exact ties.
    pub fn greedy(q: &ActionValues) -> Self {
        Self::epsilon_greedy(q, 0.0)
    }

    /// Is uniform over all legal actions with probability `epsilon`, and otherwise greedy.
    ///
    /// # Panics
    /// Unless `epsilon` is from 0 to 1.
    pub fn epsilon_greedy(q: &ActionValues, epsilon: f64) -> Self {
        assert!((0.0..=1.0).contains(&epsilon), "epsilon is a probability");
        let mut probabilities = PairTable::filled(q.shape(), 0.0);
        for state in 0..q.shape().states() {
            let (row, best) = (q.row(state), q.max(state));
            // A row that is all NaN counts as one large tie.
            let is_best = |value: f64| value == best || best.is_nan();
            let ties = row.iter().filter(|&&value| is_best(value)).count();
            let (exploring, greedy) = (epsilon / row.len() as f64, (1.0 - epsilon) / ties as f64);
            for (p, &value) in probabilities.row_mut(state).iter_mut().zip(row) {
                *p = if is_best(value) { exploring + greedy } else { exploring };
            }
        }
        Self(Representation::Stochastic(probabilities))
    }

    /// Takes each action in proportion to exp(`q` / `temperature`).
    pub fn softmax(q: &ActionValues, temperature: f64) -> Self {
        let mut probabilities = q.clone();
        for state in 0..q.shape().states() {
            let (row, best) = (probabilities.row_mut(state), q.max(state));
            row.iter_mut().for_each(|value| *value = libm::exp((*value - best) / temperature));
            let sum: f64 = row.iter().sum();
            row.iter_mut().for_each(|weight| *weight /= sum);
        }
        Self(Representation::Stochastic(probabilities))
    }

    /// π(a | s) for every pair.
    pub fn table(&self) -> PairTable<f64> {
        PairTable::from_fn(self.shape(), |state, action| self.probability(state, action))
    }

    /// The number of actions in each state.
    pub fn shape(&self) -> &Shape {
        match &self.0 {
            Representation::Deterministic { shape, .. } => shape,
            Representation::Stochastic(probabilities) => probabilities.shape(),
        }
    }

    /// π(`action` | `state`).
    #[inline]
    pub fn probability(&self, state: usize, action: usize) -> f64 {
        match &self.0 {
            Representation::Deterministic { actions, .. } => {
                f64::from(actions[state] as usize == action)
            }
            Representation::Stochastic(probabilities) => probabilities[(state, action)],
        }
    }

    /// The actions that can be taken in `state`, with their probabilities.
    pub fn choices(&self, state: usize) -> impl Iterator<Item = (usize, f64)> + Clone + '_ {
        let (first, probabilities): (usize, &[f64]) = match &self.0 {
            Representation::Deterministic { shape, .. } if shape.actions(state) == 0 => (0, &[]),
            Representation::Deterministic { actions, .. } => (actions[state] as usize, &[1.0]),
            Representation::Stochastic(probabilities) => (0, probabilities.row(state)),
        };
        (first..).zip(probabilities.iter().copied()).filter(|&(_, p)| p > 0.0)
    }

    /// The action that is always taken in `state`, if there is one.
    pub fn action(&self, state: usize) -> Option<usize> {
        let mut choices = self.choices(state);
        choices.next().filter(|_| choices.next().is_none()).map(|(action, _)| action)
    }

    /// Draws an action for `state`, which must not be terminal.
    #[inline]
    pub fn sample(&self, state: usize, draw: Draw) -> usize {
        match &self.0 {
            Representation::Deterministic { actions, .. } => actions[state] as usize,
            Representation::Stochastic(probabilities) => {
                draw.weighted(probabilities.row(state), 1.0)
            }
        }
    }
}

fn check_length(mdp: &Mdp, given: usize) -> Result<(), ModelError> {
    let needed = mdp.states();
    if given == needed { Ok(()) } else { Err(ModelError::PolicyLength { given, needed }) }
}

fn invalid(mdp: &Mdp, state: usize, problem: String) -> ModelError {
    ModelError::Policy { state: mdp.state_label(state).into(), problem }
}
