//! Dyna-Q (Sutton and Barto, section 8.2): Q-learning on each real step, and then on steps that the
//! counted model makes up for pairs chosen at random.
//!
//! ```text
//! (r, s′, d) ~ p̂(·|s,a)
//! Q(s,a)     ← Q(s,a) + α [r + γ (1 − d) max Q(s′,·) − Q(s,a)]
//! ```
//!
//! The textbook keeps only the latest outcome of a pair, which is wrong in a stochastic world.

use mdp_core::counts::Counts;
use mdp_core::random::{Role, Seed, Stream};

use crate::learner::{Agent, Experience, Method, Sample};

pub struct DynaQ {
    model: Counts,
    /// The steps that are made up after each real one.
    planning: usize,
    random: Stream,
    updates: u64,
}

impl DynaQ {
    pub fn new(agent: &Agent, planning: usize, seed: Seed) -> Self {
        let (model, random) = (Counts::new(agent.values.len()), seed.stream(Role::Planning));
        Self { model, planning, random, updates: 0 }
    }
}

impl Method for DynaQ {
    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        learn(agent, Sample::of(step));
        self.model.record(step.entry, step);
        let tried = self.model.tried();
        for _ in 0..self.planning {
            let word = self.random.word();
            let entry = tried[word.first().below(tried.len())] as usize;
            let outcome = self.model.draw(entry, word.second());
            learn(agent, Sample::counted(entry, outcome, agent.end()));
        }
        self.updates += self.planning as u64;
    }

    fn extra_updates(&self) -> u64 {
        self.updates
    }
}

#[inline(always)]
fn learn(agent: &mut Agent, sample: Sample) {
    agent.learn(sample.entry(), sample.target(agent, agent.values));
}
