//! The steps of one pair that had one outcome.

use crate::Outcome;

/// How often a pair led to one state with one ending, and what it paid there.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct OutcomeTally {
    /// s′
    pub next: u32,
    /// Whether the task ended. A time limit is no part of the model, so a cut step did not.
    pub terminated: bool,
    /// N(s,a,s′,d). It is positive, and need not be whole.
    pub count: f64,
    /// The mean of the rewards.
    pub mean_reward: f64,
    /// Σ (r − mean)²
    pub scatter: f64,
}

impl OutcomeTally {
    /// `count` steps that each paid `reward`.
    pub fn new(next: usize, terminated: bool, reward: f64, count: f64) -> Self {
        Self { next: next as u32, terminated, count, mean_reward: reward, scatter: 0.0 }
    }

    /// The outcome of a model that gives these steps this `probability`.
    pub fn outcome(&self, probability: f64) -> Outcome {
        let Self { next, mean_reward, terminated, .. } = *self;
        Outcome { probability, next: next as usize, reward: mean_reward, terminated }
    }

    pub(super) fn key(&self) -> u64 {
        u64::from(self.next) << 1 | u64::from(self.terminated)
    }

    /// Pools two samples by Chan's form of Welford's update.
    #[inline(always)]
    pub(super) fn merge(&mut self, other: &Self) {
        let gap = other.mean_reward - self.mean_reward;
        self.count += other.count;
        self.scatter += other.scatter;
        // Most outcomes always pay the same, and are spared the division.
        if gap != 0.0 {
            self.mean_reward += gap * other.count / self.count;
            self.scatter += gap * other.count * (other.mean_reward - self.mean_reward);
        }
    }
}
