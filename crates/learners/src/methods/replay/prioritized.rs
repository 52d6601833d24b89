//! Prioritized replay (Schaul et al., 2016): surprising steps are replayed more often.
//!
//! ```text
//! P(i)   ∝ (|δ_i| + floor)^priority
//! w_i    = (N P(i))^−β
//! Q(s,a) ← Q(s,a) + min(1, α w_i) δ_i
//! ```
//!
//! Replaying rare outcomes too often would shift the fixed point. The weight w undoes that as β
//! rises to 1. Steps are drawn in minibatches of four, from the priorities as they then stand.

use mdp_core::random::{Role, Seed, Stream};

use super::buffer::{Replay, ReplayBuffer};
use super::sum_tree::SumTree;
use crate::agent::{Agent, Experience};
use crate::math::raise;
use crate::method::Method;
use crate::methods::sample::Sample;
use crate::rule::move_toward;
use crate::schedule::{Rate, Schedule};

/// Keeps a step that was no surprise from never being replayed.
const FLOOR: f64 = 0.01;
const MINIBATCH: usize = 4;

#[derive(Debug, Clone, Copy)]
pub struct Priorities {
    pub exponent: f64,
    /// 1 − β
    pub bias: Schedule,
}

pub struct PrioritizedReplay {
    buffer: ReplayBuffer<Sample>,
    replays: usize,
    exponent: f64,
    bias: Rate,
    tree: SumTree,
    stream: Stream,
    updates: u64,
}

impl PrioritizedReplay {
    pub fn new(replay: Replay, Priorities { exponent, bias }: Priorities, seed: Seed) -> Self {
        Self {
            buffer: ReplayBuffer::new(replay.capacity),
            replays: replay.replays,
            exponent,
            bias: Rate::new(bias),
            tree: SumTree::new(),
            stream: seed.stream(Role::Planning),
            updates: 0,
        }
    }

    fn learn(&mut self, agent: &mut Agent, slot: usize, weight: f64) {
        let sample = self.buffer[slot];
        let (value, target) = (agent.values[sample.entry()], sample.target(agent, agent.values));
        let alpha = (agent.visit(sample.entry()) * weight).min(1.0);
        agent.values[sample.entry()] = move_toward(value, alpha, target);
        let surprise = (target - value).abs() + FLOOR;
        let priority =
            if self.exponent == 0.5 { surprise.sqrt() } else { raise(surprise, self.exponent) };
        self.tree.set(slot, priority);
    }
}

impl Method for PrioritizedReplay {
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        let slot = self.buffer.push(Sample::of(step));
        self.learn(agent, slot, 1.0);
        let beta = 1.0 - self.bias.value;
        for done in (0..self.replays).step_by(MINIBATCH) {
            let slots = self.tree.sample([(); MINIBATCH].map(|()| self.stream.word().second()));
            slots.iter().for_each(|&slot| self.buffer[slot].prefetch(agent));
            // N P(i), and then w_i
            let per_priority = self.buffer.len() as f64 / self.tree.total();
            let mut weights = slots.map(|slot| per_priority * self.tree.get(slot));
            weights.iter_mut().for_each(|weight| *weight = raise(*weight, -beta));
            for (slot, weight) in slots.into_iter().zip(weights).take(self.replays - done) {
                self.learn(agent, slot, weight);
            }
        }
        self.bias.tick(step.is_last());
        self.updates += self.replays as u64;
    }

    fn extra_updates(&self) -> u64 {
        self.updates
    }
}
