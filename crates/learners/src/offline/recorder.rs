//! Turns rows into a [`Log`] as they stream past.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use mdp_core::formats::{Interner, LogRow};
use mdp_core::{Ending, MAX_OUTCOMES, ModelError, Shape};
use rayon::slice::ParallelSliceMut;

use super::log::{Edge, Pair, Step, Totals};
use super::{Error, Log};

/// How much of a log to remember.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    /// The count of each distinct transition: enough for the model-based methods.
    Counts,
    /// Every step as well, for replay and importance sampling.
    Steps,
}

/// A transition, by the provisional numbers of its labels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Key {
    state: u32,
    action: u32,
    next: u32,
    terminated: bool,
}

/// The running mean and scatter of a transition's rewards, by Welford's method.
#[derive(Debug, Clone, Copy, Default)]
struct Rewards {
    /// The transition's place in the order of first sight.
    id: u32,
    count: u32,
    mean: f64,
    scatter: f64,
}

/// An episode that has not ended.
#[derive(Debug, Clone, Copy)]
struct Open {
    number: u32,
    state: u32,
}

/// Makes a [`Log`] from rows of your own.
///
/// An episode ends at a flag. Rows of different episodes may be interleaved. Where rows name no
/// episode, one also ends if the next row does not begin in its last state.
///
/// ```
/// use learners::offline::{Keep, Recorder};
/// use mdp_core::{Ending, formats::LogRow};
///
/// let mut recorder = Recorder::new(Keep::Counts);
/// let (episode, behavior_probability, ending) = (None, None, Ending::Terminated);
/// recorder.record(&LogRow {
///     state: "new", action: "sell", reward: 3.0, next: "sold", ending, episode, behavior_probability,
/// })?;
/// assert_eq!(recorder.finish()?.visits(0, 0), 1);
/// # Ok::<(), learners::offline::Error>(())
/// ```
#[derive(Debug)]
pub struct Recorder {
    keep: Keep,
    states: Interner,
    actions: Interner,
    transitions: HashMap<Key, Rewards>,
    /// By the hash of the episode's label. Memory follows the episodes that are left open.
    open: HashMap<u64, Open>,
    starts: HashMap<u32, u64>,
    reward_range: (f64, f64),
    totals: Totals,
    steps: Vec<Step>,
}

impl Recorder {
    /// A recorder that has seen nothing.
    pub fn new(keep: Keep) -> Self {
        Self {
            keep,
            states: Interner::default(),
            actions: Interner::default(),
            transitions: HashMap::default(),
            open: HashMap::default(),
            starts: HashMap::default(),
            reward_range: (f64::INFINITY, f64::NEG_INFINITY),
            totals: Totals::default(),
            steps: Vec::new(),
        }
    }

    /// Adds the next row.
    #[inline]
    pub fn record(&mut self, row: &LogRow) -> Result<(), ModelError> {
        if self.totals.steps == MAX_OUTCOMES as u64 {
            return Err(ModelError::TooLarge { what: "logged steps", limit: MAX_OUTCOMES });
        }
        let key = Key {
            state: self.states.intern(row.state)?,
            action: self.actions.intern(row.action)?,
            next: self.states.intern(row.next)?,
            terminated: row.ending == Ending::Terminated,
        };
        let id = self.transitions.len() as u32;
        let rewards = self.transitions.entry(key).or_insert(Rewards { id, ..Rewards::default() });
        let (edge, reward, gap) = (rewards.id, row.reward, row.reward - rewards.mean);
        rewards.count += 1;
        rewards.mean += gap / f64::from(rewards.count);
        rewards.scatter += gap * (reward - rewards.mean);

        self.reward_range = (self.reward_range.0.min(reward), self.reward_range.1.max(reward));
        self.totals.steps += 1;
        self.totals.terminated += u64::from(key.terminated);
        let episode = self.follow_episode(row, key);
        if self.keep == Keep::Steps {
            let behavior_probability = row.behavior_probability.unwrap_or(0.0);
            self.steps.push(Step { edge, episode, reward, behavior_probability });
        }
        Ok(())
    }

    /// The number of the episode that this row continues or begins.
    #[inline]
    fn follow_episode(&mut self, row: &LogRow, key: Key) -> u32 {
        let label = FixedState::default().hash_one(row.episode);
        let number = match self.open.remove(&label) {
            Some(open) if self.states.alike(open.state, key.state) => open.number,
            Some(open) if row.episode.is_some() => {
                self.totals.gaps += 1;
                open.number
            }
            _ => {
                *self.starts.entry(key.state).or_default() += 1;
                self.totals.episodes += 1;
                self.totals.episodes as u32 - 1
            }
        };
        if row.ending == Ending::Continuing {
            self.open.insert(label, Open { number, state: key.next });
        }
        number
    }

    /// The log, which must have at least one step.
    pub fn finish(self) -> Result<Log, Error> {
        let Self { states, actions, transitions, mut steps, totals, .. } = self;
        if transitions.is_empty() {
            return Err(Error::Empty);
        }
        let mut transitions: Vec<(Key, Rewards)> = transitions.into_iter().collect();
        transitions.par_sort_unstable_by_key(|(_, rewards)| rewards.id);
        let states = states.finish(transitions.iter().map(|(key, _)| key.state));
        let actions = actions.finish([]);
        for (key, _) in &mut transitions {
            key.action = actions.index[key.action as usize];
            (key.state, key.next) =
                (states.index[key.state as usize], states.index[key.next as usize]);
        }
        transitions.par_sort_unstable_by_key(|&(key, rewards)| (key, rewards.id));

        let (mut pairs, mut edges) = (Vec::new(), Vec::with_capacity(transitions.len()));
        let mut edge_by_id = vec![0; transitions.len()];
        let mut action_counts = vec![0; states.count];
        let mut continued_into = vec![false; states.count];
        for group in
            transitions.chunk_by(|(a, _), (b, _)| (a.state, a.action) == (b.state, b.action))
        {
            let (Key { state, action, .. }, first_edge) = (group[0].0, edges.len() as u32);
            for &(Key { next, terminated, .. }, Rewards { id, count, mean, scatter }) in group {
                edge_by_id[id as usize] = edges.len() as u32;
                continued_into[next as usize] |= !terminated;
                let (pair, count) = (pairs.len() as u32, u64::from(count));
                edges.push(Edge { pair, next, terminated, count, mean_reward: mean, scatter });
            }
            let visits = group.iter().map(|(_, rewards)| u64::from(rewards.count)).sum();
            pairs.push(Pair { state, action, visits, first_edge, edge_count: group.len() as u32 });
            action_counts[state as usize] += 1;
        }
        steps.iter_mut().for_each(|step| step.edge = edge_by_id[step.edge as usize]);
        let mut starts = vec![0; states.count];
        self.starts
            .into_iter()
            .for_each(|(state, n)| starts[states.index[state as usize] as usize] += n);

        Ok(Log {
            shape: Shape::new(action_counts),
            state_labels: states.labels,
            action_labels: actions.labels,
            action_count: actions.count,
            pairs,
            edges,
            starts,
            start_is_chosen: false,
            continued_into,
            marks_termination: true,
            lowest_reward: self.reward_range.0,
            highest_reward: self.reward_range.1,
            totals,
            steps,
        })
    }
}
