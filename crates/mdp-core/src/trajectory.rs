//! Experience: single steps, episodes, and their returns.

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
    #[inline]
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
    #[inline]
    pub fn terminated(&self) -> bool {
        self.ending == Ending::Terminated
    }

    /// Whether this is the last step of its episode, for either reason.
    #[inline]
    pub fn is_last(&self) -> bool {
        self.ending != Ending::Continuing
    }

    /// r + γ (1 − d) `value_of(s′)`. The value is not asked for if the step terminated.
    #[inline]
    pub fn target(&self, gamma: f64, value_of: impl FnOnce(usize) -> f64) -> f64 {
        let next_value = if self.terminated() { 0.0 } else { value_of(self.next) };
        target(self.reward, gamma, next_value)
    }
}

/// The steps of one episode, in order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Trajectory {
    /// The steps so far.
    pub steps: Vec<Transition>,
}

impl Trajectory {
    /// Each step with its return G_t = r_t + γ G_{t+1}, from the last step to the first.
    ///
    /// Unless the last step terminated, `tail` stands for the return that would have followed it.
    #[inline]
    pub fn returns_backward(
        &self,
        gamma: f64,
        tail: f64,
    ) -> impl Iterator<Item = (&Transition, f64)> {
        self.steps.iter().rev().scan(tail, move |following, step| {
            *following = step.target(gamma, |_| *following);
            Some((step, *following))
        })
    }

    /// The return from each step, G_t = Σ_k γ^k r_{t+k}, over the rewards that were seen.
    pub fn returns(&self, gamma: f64) -> Vec<f64> {
        let mut returns: Vec<f64> = self.returns_backward(gamma, 0.0).map(|(_, g)| g).collect();
        returns.reverse();
        returns
    }
}
