//! A remembered or simulated step, reduced to what Q-learning needs of it.

use std::hint::select_unpredictable;

use mdp_core::bellman;
use mdp_core::counts::OutcomeTally;

use super::{Agent, Experience, Valuation, greedy};

#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Sample {
    pub entry: u32,
    pub successor: u32,
    pub reward: f64,
}

impl Sample {
    pub fn of(step: &Experience) -> Self {
        Self { entry: step.entry as u32, successor: step.successor as u32, reward: step.reward }
    }

    /// A step from `entry` to one of its counted outcomes. `end` is the agent's.
    #[inline(always)]
    pub fn counted(entry: usize, outcome: &OutcomeTally, end: usize) -> Self {
        let successor = select_unpredictable(outcome.terminated, end as u32, outcome.next);
        Self { entry: entry as u32, successor, reward: outcome.mean_reward }
    }

    pub fn entry(self) -> usize {
        self.entry as usize
    }

    /// Q-learning's target, r + γ (1 − d) max Q(s′,·), with the values of s′ taken from `table`.
    #[inline(always)]
    pub fn target(self, agent: &Agent, table: &[f64]) -> f64 {
        // The values at the end of an episode are 0, which is the mask.
        let (reward, next) = (self.reward, self.successor as usize);
        let best = greedy::max_one_by_one(&table[agent.rows.padded(next)]);
        bellman::target(
            reward,
            agent.gamma,
            agent.bootstrapping(reward, next, Valuation::Max, best),
        )
    }
}
