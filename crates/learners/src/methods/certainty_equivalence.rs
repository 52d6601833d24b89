//! Certainty equivalence (Sutton and Barto, section 6.3): take the counted model for the true one,
//! and solve it exactly.
//!
//! ```text
//! Q(s,a) = Σ p̂ [r̂ + γ (1 − d) max Q(s′,·)]
//! ```
//!
//! Another learner chooses the actions, and the model is solved only when an estimate is asked
//! for. So the two see the very same steps, and differ only in the use that they make of them.

use mdp_core::counts::Counts;
use mdp_core::{Shape, Transition};

use super::differential_q::DifferentialQ;
use super::model_based::CountedSolver;
use super::q_learning::QLearning;
use crate::engine::{Algorithm, OneStep, algorithm_from_fn};
use crate::learner::{Control, Criteria, Estimate, Learner, Target};

/// It acts as Q-learning does with these settings, or for the average reward as differential Q-learning.
pub fn certainty_equivalence(control: Control) -> Box<dyn Algorithm> {
    algorithm_from_fn(Target::Optimal, Criteria::BOTH, move |task, seed| CountingLearner {
        actor: match task.objective.criterion.has_gain() {
            true => OneStep::new(DifferentialQ::default(), control).learner(task, seed),
            false => OneStep::new(QLearning, control).learner(task, seed),
        },
        shape: task.shape.clone(),
        counts: Counts::new(task.shape.pairs()),
        first_state: None,
        solver: CountedSolver::new(task, control.initial),
    })
}

struct CountingLearner {
    actor: Box<dyn Learner>,
    shape: Shape,
    counts: Counts,
    first_state: Option<usize>,
    solver: CountedSolver,
}

impl Learner for CountingLearner {
    fn act(&mut self, state: usize) -> usize {
        self.actor.act(state)
    }

    fn observe(&mut self, step: &Transition) {
        self.actor.observe(step);
        self.counts.record(self.shape.pair(step.state, step.action), step);
        self.first_state.get_or_insert(step.state);
    }

    fn estimate(&self) -> Estimate {
        Estimate::Actions(self.solver.action_values(&self.counts))
    }

    fn gain(&self) -> Option<f64> {
        self.solver.gain(&self.counts, self.first_state.unwrap_or(0))
    }
}
