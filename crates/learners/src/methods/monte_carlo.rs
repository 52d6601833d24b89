//! On-policy Monte Carlo, for prediction or control (Sutton and Barto, sections 5.1 and 5.4).
//!
//! ```text
//! G_t    = r_t + γ G_{t+1}
//! V(s_t) ← V(s_t) + α [G_t − V(s_t)]     or the same for Q(s_t,a_t)
//! ```
//!
//! An episode that was cut has no complete return. Treating the cut as an end, or dropping the
//! episode, would converge to a wrong value, so the learner's own estimate stands for the rest.

use crate::learner::{Agent, Experience, Method, Snapshot, for_each_return};

pub struct MonteCarlo {
    /// Whether only the first visit to an entry in an episode is learned from.
    pub first_visit: bool,
    /// The reward and the entry of each step, and the entry as it was before the episode.
    pub episode: Vec<(f64, (usize, Snapshot))>,
}

impl Method for MonteCarlo {
    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        self.episode.push((step.reward, (step.entry, agent.snapshot(step.entry))));
    }

    #[inline(always)]
    fn end_episode(&mut self, agent: &mut Agent, last: &Experience) {
        let (rest, first_visit) = (agent.expected(last.successor), self.first_visit);
        for_each_return(
            &self.episode,
            agent.gamma,
            rest,
            #[inline(always)]
            |(entry, before), g| {
                if first_visit {
                    // Going backward, the first visit comes last, and replaces the others.
                    agent.restore(entry, before);
                }
                agent.learn(entry, g);
            },
        );
        self.episode.clear();
    }
}
