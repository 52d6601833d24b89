//! What it means to learn from samples.

use mdp_core::{ActionValues, Episodes, Shape, Simulator, Transition};

/// All that a learner is told in advance. It never sees probabilities or rewards.
#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    /// The number of legal actions in each state.
    pub shape: Shape,
    /// The discount γ.
    pub gamma: f64,
}

impl Task {
    /// The task that `world` sets.
    pub fn of(world: &Simulator) -> Self {
        Self { shape: world.shape().clone(), gamma: world.gamma() }
    }
}

/// One run of a sample-based method. Calls to `act` and `observe` alternate.
///
/// A learner owns its random streams, which it takes from the seed that it is made with.
pub trait Learner {
    /// Chooses one of the legal actions of `state`, which is not terminal.
    fn act(&mut self, state: usize) -> usize;

    /// Learns from what came of that action.
    fn observe(&mut self, step: &Transition);

    /// The values learned so far.
    fn estimate(&self) -> Estimate;

    /// The number of updates made from replayed or simulated steps, as opposed to real ones.
    fn extra_updates(&self) -> u64 {
        0
    }

    /// Acts and observes for `steps` steps, and adds them to `tally`.
    ///
    /// Each learner gets its own copy of this loop, so a `dyn Learner` costs no call per step.
    fn train(&mut self, episodes: &mut Episodes, steps: u64, tally: &mut Tally) {
        let (mut world, mut total) = (*episodes, *tally);
        let extra_before = self.extra_updates();
        for _ in 0..steps {
            let step = world.step(self.act(world.state()));
            self.observe(&step);
            total.reward += step.reward;
            total.episodes += u64::from(step.is_last());
        }
        total.updates += steps + self.extra_updates() - extra_before;
        (*episodes, *tally) = (world, total);
    }
}

/// What a learner believes.
#[derive(Debug, Clone, PartialEq)]
pub enum Estimate {
    /// V, from prediction.
    States(Vec<f64>),
    /// Q, from control.
    Actions(ActionValues),
}

impl Estimate {
    /// V itself, or max Q in each state.
    pub fn state_values(&self) -> Vec<f64> {
        match self {
            Self::States(values) => values.clone(),
            Self::Actions(q) => q.state_values(),
        }
    }
}

/// Running totals since the start of a run.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally {
    /// The undiscounted reward earned while learning.
    pub reward: f64,
    /// Episodes that terminated or were cut.
    pub episodes: u64,
    /// Transitions learned from: real, replayed and simulated.
    pub updates: u64,
}
