//! Exact policy evaluation: solving the linear system V = r + γ P V.
//!
//! The states are split into strongly connected components, and each is solved after those that it
//! leads to. A component is solved by [elimination](eliminate) where that is cheap, as on chains,
//! queues and small grids. Otherwise a [Krylov method](krylov) gets as much time as elimination
//! would take, which is plenty on well-connected graphs.
//!
//! Nothing here uses threads or fused operations, so the bits are the same on every machine.

mod chain;
mod eliminate;
mod krylov;
mod sweeps;

pub(super) use chain::Chain;

use super::graph::{Components, NONE};
use eliminate::Elimination;

/// A step of the Krylov method takes as long as this many multiplications for each entry.
const KRYLOV_STEP_COST: usize = 12;
/// Elimination is used at once if it costs no more than this many Krylov steps.
const FEW_STEPS: usize = 10;
/// The Krylov steps to try before paying for a good order of elimination.
const TRIAL_STEPS: usize = 30;
/// The most Krylov steps, where elimination does not fit in memory.
const MOST_STEPS: usize = 20_000;
/// The most weights that elimination may keep: 4 GB of them.
const MOST_FILL: usize = 500_000_000;

/// How a chain was solved, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Solved {
    /// To rounding error.
    Exactly,
    /// To the residual that was asked for.
    Roughly,
    /// Some state never finishes.
    Endless,
}

impl Chain {
    /// Solves for `values`, which hold a first guess, until each equation is within `residual`.
    ///
    /// Where states never finish, a loop that pays nothing is worth 0, one that
    /// only earns or only costs ±∞, and one that does both NaN.
    pub fn solve(&self, values: &mut [f64], residual: f64) -> Solved {
        let successors = |state| self.row(state).0.iter().copied();
        let components = Components::find(self.states(), 0..self.states() as u32, successors);
        let mut place = vec![NONE; self.states()];
        let (mut members, mut block, mut part) = (Vec::new(), Chain::new(), Vec::new());
        let mut elimination = Elimination::default();
        let mut solved = Solved::Exactly;
        for component in components.iter() {
            if let &[state] = component
                && let Some(value) = self.solve_alone(state as usize, values)
            {
                values[state as usize] = value;
                continue;
            }
            // The model's own numbering usually keeps neighbours close, which elimination needs.
            component.clone_into(&mut members);
            members.sort_unstable();
            members.iter().zip(0..).for_each(|(&state, index)| place[state as usize] = index);
            block.restrict(self, &members, &place, values);
            part.clear();
            part.extend(members.iter().map(|&state| values[state as usize]));
            solved = solved.max(match block.endless_value() {
                Some(value) => {
                    part.fill(value);
                    if block.is_closed() { Solved::Endless } else { Solved::Exactly }
                }
                None => block.solve_connected(&mut part, residual, &mut elimination),
            });
            for (&state, &value) in members.iter().zip(&part) {
                (values[state as usize], place[state as usize]) = (value, NONE);
            }
        }
        solved
    }

    /// The value of a state from those of the others, unless it never leaves itself.
    #[inline]
    fn solve_alone(&self, state: usize, values: &[f64]) -> Option<f64> {
        let (next, weight) = self.row(state);
        let (mut total, mut leaving) = (self.reward[state], self.leak[state]);
        for (&next, weight) in next.iter().zip(weight).filter(|(next, _)| **next as usize != state)
        {
            total += weight * values[next as usize];
            leaving += weight;
        }
        (leaving > 0.0).then(|| total / leaving)
    }

    fn is_closed(&self) -> bool {
        self.leak.iter().all(|&leak| leak == 0.0)
    }

    /// The value of every state of a component that never finishes, or leads to an infinity.
    fn endless_value(&self) -> Option<f64> {
        let closed = self.is_closed();
        let endless = self.reward.iter().filter(|&&r| !r.is_finite() || (closed && r != 0.0));
        endless.map(|reward| reward * f64::INFINITY).reduce(|a, b| a + b).or(closed.then_some(0.0))
    }

    fn solve_connected(
        &self,
        values: &mut [f64],
        residual: f64,
        elimination: &mut Elimination,
    ) -> Solved {
        let steps_for = |cost: usize| cost / (KRYLOV_STEP_COST * self.size());
        let own_order = steps_for(eliminate::cost_in_own_order(self));
        if own_order > FEW_STEPS
            && krylov::solve(self, values, residual, own_order.min(TRIAL_STEPS))
        {
            return Solved::Roughly;
        }
        if own_order <= 2 * TRIAL_STEPS {
            elimination.solve(self, values);
            return Solved::Exactly;
        }
        let plan = eliminate::Plan::new(self);
        let fits = plan.fill <= MOST_FILL;
        let steps = if fits { steps_for(plan.cost) / 2 } else { MOST_STEPS };
        if krylov::solve(self, values, residual, steps) || !fits {
            return Solved::Roughly;
        }
        elimination.solve_by(&plan, self, values);
        Solved::Exactly
    }
}
