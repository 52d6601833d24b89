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
use mdp_core::random::Seed;
use mdp_core::{Shape, Transition};

use crate::algorithm::Algorithm;
use crate::learner::{Estimate, Hints, Learner, Task};
use crate::model_based::CountedSolver;
use crate::target::{Criteria, Target};

pub struct CertaintyEquivalence {
    /// What acts when the criterion is a return.
    pub discounted_actor: Box<dyn Algorithm>,
    /// What acts when it is the average reward.
    pub average_actor: Box<dyn Algorithm>,
    pub untried_value: f64,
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

impl Algorithm for CertaintyEquivalence {
    fn target(&self) -> Target {
        Target::Optimal
    }

    fn criteria(&self) -> Criteria {
        Criteria::BOTH
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        self.learner_with(task, &Hints::default(), seed)
    }

    fn learner_with(&self, task: &Task, hints: &Hints, seed: Seed) -> Box<dyn Learner> {
        let actor = if hints.objective.criterion.has_gain() {
            &self.average_actor
        } else {
            &self.discounted_actor
        };
        Box::new(CountingLearner {
            actor: actor.learner_with(task, hints, seed),
            shape: task.shape.clone(),
            counts: Counts::new(task.shape.pairs()),
            first_state: None,
            solver: CountedSolver::new(task, hints, self.untried_value),
        })
    }
}
