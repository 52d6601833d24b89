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
use mdp_core::random::Word;

use super::planning::SampleModel;
use super::sample::Sample;
use crate::agent::{Agent, Experience};

pub struct Dyna {
    model: Counts,
    end: usize,
}

impl Dyna {
    pub fn new(agent: &Agent) -> Self {
        Self { model: Counts::new(agent.values.len()), end: agent.end() }
    }
}

impl SampleModel for Dyna {
    #[inline(always)]
    fn record(&mut self, step: &Experience) {
        self.model.record(step.entry, step);
    }

    #[inline(always)]
    fn draw(&self, word: Word) -> Sample {
        let tried = self.model.tried();
        let entry = tried[word.first().below(tried.len())] as usize;
        Sample::counted(entry, self.model.draw(entry, word.second()), self.end)
    }
}
