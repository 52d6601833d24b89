//! Double Q-learning (van Hasselt, 2010; Sutton and Barto, section 6.7).
//!
//! ```text
//! y       = r + γ (1 − d) Q₂(s′, argmax Q₁(s′,·))
//! Q₁(s,a) ← Q₁(s,a) + α [y − Q₁(s,a)]
//! ```
//!
//! The maximum of noisy estimates is too high. So one table picks the next action, and the other
//! values it. A coin decides which table is Q₁ in each step. The agent acts on, and reports, their mean.

use mdp_core::bellman;
use mdp_core::random::{Role, Seed, Stream};

use crate::learner::{Agent, Experience, ExtraTable, Method};

pub struct DoubleQ {
    heads: ExtraTable,
    tails: ExtraTable,
    random: Stream,
}

impl DoubleQ {
    pub fn new(agent: &Agent, seed: Seed) -> Self {
        Self {
            heads: ExtraTable::of(agent),
            tails: ExtraTable::of(agent),
            random: seed.stream(Role::Planning),
        }
    }
}

impl Method for DoubleQ {
    #[inline(always)]
    fn prepare(&mut self, agent: &mut Agent, step: &Experience) {
        self.heads.prefetch(agent, step);
        self.tails.prefetch(agent, step);
    }

    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        let word = self.random.word();
        let (coin, tie_break) = (word.first().below(2), word.second());
        let Self { heads, tails, .. } = self;
        let (q1, q2) = if coin == 0 { (heads, tails) } else { (tails, heads) };

        let best = q1.argmax(agent, step.successor, tie_break);
        let y = bellman::target(step.reward, agent.gamma, q2.values[best]);
        q1.learn(agent, step.entry, y);
        agent.values[step.entry] = (q1.values[step.entry] + q2.values[step.entry]) / 2.0;
    }
}
