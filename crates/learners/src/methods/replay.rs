//! Experience replay (Lin, 1992): Q-learning that also learns from remembered steps.

use mdp_core::random::Stream;

use crate::learner::math::raise;
use crate::learner::{
    Agent, Experience, Method, Rate, ReplayBuffer, Sample, SumTree, UniformMemory,
};

/// Uniform replay: Q-learning on each real step, and then on steps drawn from a memory of the latest.
///
/// ```text
/// (s, a, r, s′, d) ~ memory
/// Q(s,a)           ← Q(s,a) + α [r + γ (1 − d) max Q(s′,·) − Q(s,a)]
/// ```
pub struct UniformReplay(pub UniformMemory);

impl Method for UniformReplay {
    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        self.0.replay_after(
            Sample::of(step),
            #[inline(always)]
            |sample| agent.learn(sample.entry(), sample.target(agent, agent.values)),
        );
    }

    fn extra_updates(&self) -> u64 {
        self.0.replayed
    }
}

/// Uniform replay with a target table: a copy Q⁻ that is refreshed only now and then (Mnih et al.,
/// 2015).
///
/// ```text
/// Q(s,a) ← Q(s,a) + α [r + γ (1 − d) max Q⁻(s′,·) − Q(s,a)]
/// ```
pub struct FrozenReplay {
    pub memory: UniformMemory,
    /// Q⁻, which is refreshed every `period` steps.
    pub frozen: Vec<f64>,
    pub period: u64,
    pub steps: u64,
    /// The entries that have changed since, so that a refresh does not sweep the table.
    pub stale: Vec<usize>,
    pub is_stale: Vec<bool>,
}

impl Method for FrozenReplay {
    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        self.memory.replay_after(
            Sample::of(step),
            #[inline(always)]
            |sample| {
                agent.learn(sample.entry(), sample.target(agent, &self.frozen));
                if !std::mem::replace(&mut self.is_stale[sample.entry()], true) {
                    self.stale.push(sample.entry());
                }
            },
        );
        self.steps += 1;
        if self.steps.is_multiple_of(self.period) {
            for entry in self.stale.drain(..) {
                (self.frozen[entry], self.is_stale[entry]) = (agent.values[entry], false);
            }
        }
    }

    fn extra_updates(&self) -> u64 {
        self.memory.replayed
    }
}

/// Keeps a step that was no surprise from never being replayed.
const FLOOR: f64 = 0.01;
const MINIBATCH: usize = 4;

/// Prioritized replay (Schaul et al., 2016): surprising steps are replayed more often.
///
/// ```text
/// P(i)   ∝ (|δ_i| + floor)^priority
/// w_i    = (N P(i))^−β
/// Q(s,a) ← Q(s,a) + min(1, α w_i) δ_i
/// ```
///
/// Replaying rare outcomes too often would shift the fixed point. The weight w undoes that as β
/// rises to 1. Steps are drawn in minibatches of four, from the priorities as they then stand.
pub struct PrioritizedReplay {
    pub buffer: ReplayBuffer<Sample>,
    /// By slot of the buffer.
    pub priorities: SumTree,
    pub random: Stream,
    pub replays: usize,
    pub exponent: f64,
    /// 1 − β
    pub bias: Rate,
    pub updates: u64,
}

impl Method for PrioritizedReplay {
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        let slot = self.buffer.push(Sample::of(step));
        self.learn(agent, slot, 1.0);
        let beta = 1.0 - self.bias.value;
        for done in (0..self.replays).step_by(MINIBATCH) {
            let draws = [(); MINIBATCH].map(|()| self.random.word().second());
            let slots = self.priorities.sample(draws);
            let per_priority = self.buffer.len() as f64 / self.priorities.total();
            let mut weights = slots.map(|slot| per_priority * self.priorities.get(slot));
            weights.iter_mut().for_each(|weight| *weight = raise(*weight, -beta));
            for (slot, weight) in slots.into_iter().zip(weights).take(self.replays - done) {
                self.learn(agent, slot, weight);
                self.updates += 1;
            }
        }
        self.bias.tick(step.is_last());
    }

    fn extra_updates(&self) -> u64 {
        self.updates
    }
}

impl PrioritizedReplay {
    fn learn(&mut self, agent: &mut Agent, slot: usize, weight: f64) {
        let sample = self.buffer[slot];
        let (value, target) = (agent.values[sample.entry()], sample.target(agent, agent.values));
        let alpha = (agent.visit(sample.entry()) * weight).min(1.0);
        agent.learn_by(sample.entry(), alpha, target);
        let surprise = (target - value).abs() + FLOOR;
        let priority =
            if self.exponent == 0.5 { surprise.sqrt() } else { raise(surprise, self.exponent) };
        self.priorities.set(slot, priority);
    }
}
