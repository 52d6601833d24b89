//! What a run has done, and when it stops.

/// Running totals since the start of a run.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally {
    /// Real steps.
    pub steps: u64,
    /// Transitions learned from: real, replayed and simulated.
    pub updates: u64,
    /// The undiscounted reward of every step.
    pub reward: f64,
    /// Episodes that terminated or were cut.
    pub episodes: u64,
    /// The steps of those episodes, without the one in progress.
    pub episode_steps: u64,
    /// The undiscounted reward of those episodes, without the one in progress.
    pub episode_reward: f64,
}

impl Tally {
    /// The mean undiscounted return of the episodes that ended since `before`, if any did.
    pub fn mean_episode_reward(&self, before: &Self) -> Option<f64> {
        self.per_episode(before, self.episode_reward - before.episode_reward)
    }

    /// The mean length of the episodes that ended since `before`, if any did.
    pub fn mean_episode_length(&self, before: &Self) -> Option<f64> {
        self.per_episode(before, (self.episode_steps - before.episode_steps) as f64)
    }

    fn per_episode(&self, before: &Self, total: f64) -> Option<f64> {
        (self.episodes > before.episodes).then(|| total / (self.episodes - before.episodes) as f64)
    }
}

/// The totals at which a run stops: whichever of the two it reaches first.
///
/// The time limit ends every episode, so a budget of episodes is always reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Budget {
    /// Real steps.
    pub steps: u64,
    /// Episodes that terminated or were cut.
    pub episodes: u64,
}

impl Budget {
    /// So many steps, whatever the episodes.
    pub fn steps(steps: u64) -> Self {
        Self { steps, episodes: u64::MAX }
    }

    /// So many episodes, whatever the steps.
    pub fn episodes(episodes: u64) -> Self {
        Self { steps: u64::MAX, episodes }
    }

    /// Whether a run with these totals has stopped.
    pub(crate) fn is_spent(&self, tally: &Tally) -> bool {
        tally.steps >= self.steps || tally.episodes >= self.episodes
    }
}

/// Why a batch stopped before its budget was spent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Failure {
    #[error("the learner chose action {action} in state {state}; choose a number below {legal}")]
    IllegalAction { state: usize, action: usize, legal: usize },
    #[error("the learner failed")]
    Abandoned,
    #[error(
        "a batched learner's runs take each step together, so they cannot stop at a number of \
         episodes; give `steps=`"
    )]
    Unequal,
}
