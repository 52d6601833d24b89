//! One step of experience, and how it left its episode.

use crate::bellman::target;

/// How a step left its episode.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The episode goes on.
    Continuing,
    /// The task ended. Nothing follows, so nothing is bootstrapped.
    Terminated,
    /// A time limit cut the episode. The task would have gone on, so the next state keeps its value.
    Truncated,
}

impl Ending {
    /// A step that terminates and times out at once has terminated.
    pub fn new(terminated: bool, timed_out: bool) -> Self {
        match (terminated, timed_out) {
            (true, _) => Self::Terminated,
            (false, true) => Self::Truncated,
            (false, false) => Self::Continuing,
        }
    }
}

/// One step of experience: (s, a, r, s′) and how it ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Transition {
    /// s
    pub state: usize,
    /// a, counted among the legal actions of `state`
    pub action: usize,
    /// r
    pub reward: f64,
    /// s′
    pub next: usize,
    /// Whether the episode goes on.
    pub ending: Ending,
}

impl Transition {
    /// d: whether the task truly ended, as opposed to going on or being cut.
    pub fn terminated(&self) -> bool {
        self.ending == Ending::Terminated
    }

    /// Whether this is the last step of its episode, for either reason.
    pub fn is_last(&self) -> bool {
        self.ending != Ending::Continuing
    }

    /// r + γ (1 − d) `value_of(s′)`. The value is not asked for if the step terminated.
    pub fn target(&self, gamma: f64, value_of: impl FnOnce(usize) -> f64) -> f64 {
        let next_value = if self.terminated() { 0.0 } else { value_of(self.next) };
        target(self.reward, gamma, next_value)
    }
}
