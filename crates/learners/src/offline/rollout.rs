//! Makes a log by following a policy in a model.

use std::io::{self, Write};

use mdp_core::formats::{LogRow, LogWriter};
use mdp_core::random::{Role, Seed};
use mdp_core::{Ending, Mdp, ModelError, Policy, Simulator};

use super::{Error, Keep, Log, Recorder};

/// How long a log is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Length {
    /// This many steps. The last is marked as truncated, unless it terminates.
    Steps(u64),
    /// This many episodes.
    Episodes(u64),
}

/// A log that is yet to be played out. With the same seed, a shorter one is the start of a longer.
#[derive(Debug, Clone, Copy)]
pub struct Rollout<'a> {
    /// The world.
    pub mdp: &'a Mdp,
    /// The behaviour.
    pub policy: &'a Policy,
    /// When to stop.
    pub length: Length,
    /// The steps after which an episode is cut, in place of [`Mdp::default_time_limit`].
    pub time_limit: Option<u32>,
    /// The source of all its randomness.
    pub seed: Seed,
}

impl<'a> Rollout<'a> {
    /// A rollout with the default time limit and the first seed.
    pub fn new(mdp: &'a Mdp, policy: &'a Policy, length: Length) -> Self {
        Self { mdp, policy, length, time_limit: None, seed: Seed::new(0, 0) }
    }

    /// Plays it out in memory.
    pub fn log(&self, keep: Keep) -> Result<Log, Error> {
        let mut recorder = Recorder::new(keep);
        self.play(&self.simulator()?, |row| recorder.record(row))?;
        recorder.finish()
    }

    /// Plays it out as CSV.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let world = self.simulator().map_err(io::Error::other)?;
        let mut log = LogWriter::new(out)?;
        self.play(&world, |row| log.write(row))?;
        log.finish()
    }

    fn simulator(&self) -> Result<Simulator, ModelError> {
        Simulator::new(self.mdp, self.time_limit.unwrap_or_else(|| self.mdp.default_time_limit()))
    }

    fn play<E>(
        &self,
        world: &Simulator,
        mut visit: impl FnMut(&LogRow) -> Result<(), E>,
    ) -> Result<(), E> {
        let Self { mdp, policy, seed, .. } = *self;
        let (mut steps_left, episodes) = match self.length {
            Length::Steps(steps) => (steps, u64::MAX),
            Length::Episodes(episodes) => (u64::MAX, episodes),
        };
        let (mut world, mut agent) = (world.episodes(seed), seed.stream(Role::Agent));
        for episode in (0..episodes).map(|episode| episode.to_string()) {
            let mut ending = Ending::Continuing;
            while ending == Ending::Continuing && steps_left > 0 {
                let step = world.step(policy.sample(world.state(), agent.word().first()));
                steps_left -= 1;
                ending = Ending::new(step.terminated(), step.is_last() || steps_left == 0);
                visit(&LogRow {
                    episode: Some(&episode),
                    state: &mdp.state_label(step.state),
                    action: &mdp.action_label(step.state, step.action),
                    reward: step.reward,
                    next: &mdp.state_label(step.next),
                    ending,
                    behavior_probability: Some(policy.probability(step.state, step.action)),
                })?;
            }
            if steps_left == 0 {
                break;
            }
        }
        Ok(())
    }
}
