//! A log once it has been read: numbered steps, in the order of their episodes.

use std::ops::Range;

use crate::formats::Notice;
use crate::formats::label_column::MISSING;
use crate::{Ending, Labels};

/// One logged step. States and actions are the indices of their labels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LoggedStep {
    /// s
    pub state: u32,
    /// a
    pub action: u32,
    /// s′, or [`LoggedStep::HIDDEN`].
    pub next: u32,
    /// Whether the episode goes on. It may seem to, where the log simply stops.
    pub ending: Ending,
    /// r
    pub reward: f64,
}

impl LoggedStep {
    /// The successor of a step where the log does not show it, as in the last row of an episode.
    pub const HIDDEN: u32 = MISSING;
}

/// The steps of a log, episode after episode, and each episode in the order of time.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct LoggedEpisodes {
    /// The names of the states.
    pub state_labels: Labels,
    /// The names of the actions.
    pub action_labels: Labels,
    /// How many states there are.
    pub states: usize,
    /// How many actions there are.
    pub actions: usize,
    /// Every step.
    pub steps: Vec<LoggedStep>,
    /// By episode: where its steps end.
    pub episode_ends: Vec<u32>,
    /// By id in the `episode` column: where its steps end. Flags may cut one id into several episodes.
    pub id_ends: Vec<u32>,
    /// By step: its timestamp, counted from that of the first row. Empty if the log has none.
    pub times: Vec<f32>,
    /// By step: the logging policy's chance of the action, or 0 if blank. Empty if not logged.
    pub behavior_probabilities: Vec<f64>,
    /// By step: how many times it happened. Empty if each happened once.
    pub counts: Vec<u64>,
    /// Whether the counts are of single steps, and not of whole episodes. Each step then stands
    /// as an episode of its own, and their order means nothing.
    pub aggregated: bool,
    /// Whether the log says which episode each step belongs to.
    pub names_episodes: bool,
    /// Whether the log can say that an episode terminated.
    pub marks_termination: bool,
    /// Whether the rewards are costs. They have not been negated.
    pub costs: bool,
    /// The steps that do not begin where the last one of their episode ended.
    pub gaps: u64,
    /// The rows that repeat the one before them in their episode, and cannot be the next step.
    pub repeats: u64,
    /// What the reader has to say.
    pub notices: Vec<Notice>,
}

impl LoggedEpisodes {
    /// The steps of each episode.
    pub fn episodes(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone + '_ {
        let end = |episode: usize| self.episode_ends[episode] as usize;
        (0..self.episode_ends.len()).map(move |e| e.checked_sub(1).map_or(0, end)..end(e))
    }

    /// How many times a step happened.
    #[inline]
    pub fn count(&self, step: usize) -> f64 {
        self.counts.get(step).map_or(1.0, |&count| count as f64)
    }

    /// The latest step, if its episode is still under way.
    pub(super) fn last_open_step(&mut self) -> Option<&mut LoggedStep> {
        self.steps[self.episode_ends.last().map_or(0, |&end| end as usize)..].last_mut()
    }

    /// Ends the episode that is under way, if any step has begun one.
    pub(super) fn end_episode(&mut self) {
        if self.last_open_step().is_some() {
            self.episode_ends.push(self.steps.len() as u32);
        }
    }
}
