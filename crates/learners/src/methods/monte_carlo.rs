//! On-policy Monte Carlo, for prediction or control (Sutton and Barto, sections 5.1 and 5.4).
//!
//! ```text
//! G_t    = r_t + γ G_{t+1}
//! V(s_t) ← V(s_t) + α [G_t − V(s_t)]     or the same for Q(s_t,a_t)
//! ```
//!
//! An episode that was cut has no complete return. Treating the cut as an end, or dropping the
//! episode, would converge to a wrong value, so the learner's own estimate stands for the rest.

use mdp_core::bellman;

use crate::agent::{Agent, Experience, Update};
use crate::method::Method;

/// Which occurrences of a state, or a pair, in an episode are learned from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Visits {
    First,
    Every,
}

pub struct MonteCarlo {
    visits: Visits,
    /// Each step's update. Until the episode ends, it holds the reward in place of the new value.
    episode: Vec<Update>,
}

impl MonteCarlo {
    pub fn new(visits: Visits) -> Self {
        Self { visits, episode: Vec::new() }
    }
}

impl Method for MonteCarlo {
    const WAITS_FOR_THE_END: bool = true;

    #[inline(always)]
    fn update(&mut self, _: &mut Agent, step: &Experience) {
        self.episode.push(Update { entry: step.entry, value: step.reward, visits: 0.0 });
    }

    #[inline(always)]
    fn end_episode(&mut self, agent: &mut Agent, last: &Experience) {
        let (mut g, gamma) = (agent.expected(last.successor), agent.gamma);
        let backward = self.episode.iter_mut().rev();
        match self.visits {
            Visits::Every => backward.for_each(|step| {
                g = bellman::target(step.value, gamma, g);
                agent.learn(step.entry, g);
            }),
            Visits::First => {
                backward.for_each(|step| {
                    g = bellman::target(step.value, gamma, g);
                    agent.propose(step, g);
                });
                // Going backward, the first visit comes last, so its update replaces the others.
                self.episode.iter().rev().for_each(|update| agent.commit(update));
            }
        }
        self.episode.clear();
    }
}
