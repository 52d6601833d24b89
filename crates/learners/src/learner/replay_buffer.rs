//! A memory of the most recent steps, from which they are replayed uniformly.

use std::hint::select_unpredictable;
use std::mem::replace;
use std::num::NonZeroU32;

use mdp_core::counts::OutcomeTally;
use mdp_core::random::{Draw, Role, Seed, Stream};
use mdp_core::{Transition, bellman};

use super::{Agent, Experience, Valuation, greedy};

/// The latest transitions, up to a capacity. It dereferences to them, in the order of their slots.
///
/// Each keeps its [`Ending`](mdp_core::Ending), so a cut step still bootstraps when it is replayed.
///
/// ```
/// use learners::ReplayBuffer;
/// use mdp_core::{Ending, Transition, random::Draw};
///
/// let mut buffer = ReplayBuffer::new(2.try_into()?);
/// for state in 0..3 {
///     buffer.push(Transition { state, action: 0, reward: 0.0, next: 0, ending: Ending::Truncated });
/// }
/// assert!(buffer.iter().all(|step| step.state != 0), "the oldest was replaced");
/// assert!(!buffer.sample(Draw(7)).unwrap().terminated());
/// # Ok::<(), std::num::TryFromIntError>(())
/// ```
#[derive(Debug, Clone, derive_more::Deref)]
pub struct ReplayBuffer<T = Transition> {
    #[deref(forward)]
    steps: Vec<T>,
    capacity: usize,
    next_slot: usize,
}

impl<T> ReplayBuffer<T> {
    /// An empty buffer. It takes memory only as it fills.
    pub fn new(capacity: NonZeroU32) -> Self {
        Self { steps: Vec::new(), capacity: capacity.get() as usize, next_slot: 0 }
    }

    /// Remembers `step`, in place of the oldest if the buffer is full. Returns its slot.
    pub fn push(&mut self, step: T) -> usize {
        let slot = self.next_slot;
        match self.steps.get_mut(slot) {
            Some(oldest) => *oldest = step,
            None => self.steps.push(step),
        }
        self.next_slot = if slot + 1 == self.capacity { 0 } else { slot + 1 };
        slot
    }

    /// A uniformly chosen step, unless the buffer is empty.
    pub fn sample(&self, draw: Draw) -> Option<&T> {
        self.steps.get(draw.below(self.steps.len()))
    }
}

/// How much is remembered and replayed.
#[derive(Debug, Clone, Copy)]
pub struct Replay {
    pub capacity: NonZeroU32,
    /// Replayed updates after each real one.
    pub replays: usize,
}

/// The latest steps, of which each is as likely to be replayed as any other.
pub struct UniformMemory {
    buffer: ReplayBuffer<Sample>,
    replays: usize,
    /// What is replayed after the coming step. Drawing it a step early gives time to load it.
    minibatch: Vec<Sample>,
    random: Stream,
    /// The number of steps that have been replayed.
    pub replayed: u64,
}

impl UniformMemory {
    pub fn new(Replay { capacity, replays }: Replay, seed: Seed) -> Self {
        let (buffer, random) = (ReplayBuffer::new(capacity), seed.stream(Role::Planning));
        Self { buffer, replays, minibatch: Vec::new(), random, replayed: 0 }
    }

    /// Remembers the `real` step, and calls `learn` on it and then on each that is replayed.
    #[inline(always)]
    pub fn replay_after(&mut self, real: Sample, mut learn: impl FnMut(Sample)) {
        learn(real);
        self.buffer.push(real);
        if self.minibatch.is_empty() {
            self.minibatch.resize(self.replays, real);
        }
        let (steps, mut random) = (&*self.buffer, self.random);
        // A random word holds two draws.
        let (twos, odd) = self.minibatch.as_chunks_mut();
        for [first, second] in twos {
            let word = random.word();
            learn(replace(first, steps[word.first().below(steps.len())]));
            learn(replace(second, steps[word.second().below(steps.len())]));
        }
        if let [last] = odd {
            learn(replace(last, steps[random.word().first().below(steps.len())]));
        }
        (self.random, self.replayed) = (random, self.replayed + self.replays as u64);
    }
}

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
        let next_value = agent.bootstrapping(reward, next, Valuation::Max, best);
        bellman::target(reward, agent.gamma, next_value)
    }
}
