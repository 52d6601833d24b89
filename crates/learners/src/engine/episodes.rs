//! The steps and restarts of one run, the tally of what it has done, and when it stops.

use std::hint::cold_path;

use mdp_core::random::{Draw, Role, Seed, Stream, Word};
use mdp_core::sampling::{Outcomes, Rows};
use mdp_core::{Ending, Simulator, Transition};

use crate::learner::Learner;
use crate::prefetch::prefetch;

/// The part of a [`Learner`] that the loop calls.
pub(super) trait Player {
    fn act(&mut self, state: usize) -> usize;

    fn observe(&mut self, step: &Transition);

    fn has_failed(&self) -> bool {
        false
    }
}

impl Player for dyn Learner {
    fn act(&mut self, state: usize) -> usize {
        Learner::act(self, state)
    }

    fn observe(&mut self, step: &Transition) {
        Learner::observe(self, step);
    }

    fn has_failed(&self) -> bool {
        Learner::has_failed(self)
    }
}

/// Takes a given action, and keeps the step that follows.
struct Chosen {
    action: usize,
    step: Option<Transition>,
}

impl Player for Chosen {
    fn act(&mut self, _: usize) -> usize {
        self.action
    }

    fn observe(&mut self, step: &Transition) {
        self.step = Some(*step);
    }
}

/// One run's endless series of episodes. When one ends, the next begins by itself.
pub(crate) struct Episodes {
    pub(super) stream: Stream,
    /// The state in which the next action is taken. It is never terminal.
    pub(crate) state: usize,
    /// The draw for this episode's first action.
    pub(super) first_draw: Draw,
    pub(crate) tally: Tally,
    /// By entry, with the forced ones after [`World::forced_offset`]. Empty unless they are counted.
    pub(super) visits: Vec<u64>,
}

impl Episodes {
    pub(crate) fn new(world: &World, seed: Seed) -> Self {
        let mut stream = seed.stream(Role::World);
        let (state, first_draw) = world.start(stream.word());
        Self { stream, state, first_draw, tally: Tally::default(), visits: Vec::new() }
    }

    /// The steps of the episode in progress.
    pub(super) fn elapsed(&self) -> usize {
        (self.tally.steps - self.tally.episode_steps) as usize
    }

    /// Takes one step, with an `action` that has been chosen already.
    #[inline(always)]
    pub(crate) fn step(&mut self, world: World, action: usize) -> Result<Transition, Failure> {
        let mut chosen = Chosen { action, step: None };
        self.play(world, &mut chosen, Budget::steps(self.tally.steps + 1))?;
        Ok(chosen.step.expect("the budget allows one step"))
    }

    /// Lets `learner` act and observe until `budget` is spent.
    #[inline(always)]
    pub(super) fn play(
        &mut self,
        world: World,
        learner: &mut (impl Player + ?Sized),
        budget: Budget,
    ) -> Result<(), Failure> {
        let (mut stream, mut tally, mut state) =
            (self.stream, self.tally, self.state as u32 as usize);
        let (World { rows, outcomes, .. }, visits) = (world, &mut self.visits[..]);
        let fetched = world.fetches_by_state();
        let has_extras = fetched.is_some() || !visits.is_empty();
        let mut failure = None;
        'run: while !budget.is_spent(&tally) {
            let cut = tally.episode_steps + u64::from(world.simulator.time_limit());
            let imposed = if world.draws_first_action { tally.episode_steps } else { u64::MAX };
            while tally.steps < budget.steps {
                let (mut action, row) = (learner.act(state), rows.of(state));
                let legal = row.end - row.start;
                if learner.has_failed() || action >= legal {
                    failure = Some(Failure::IllegalAction { state, action, legal });
                    break 'run;
                } else if tally.steps == imposed {
                    cold_path();
                    action = self.first_draw.below(legal);
                }
                let word = if world.is_random { stream.word() } else { Word(0) };
                let (entry, draw) = (row.start + action, word.first());
                // The common numbers of outcomes are compiled apart, so that their loops unroll.
                // A deterministic world comes first, where the compiler can reuse the test above.
                let branch = match outcomes.per_entry {
                    _ if !world.is_random => outcomes.padded_to(1).select(entry, draw),
                    1 => outcomes.padded_to(1).select(entry, draw),
                    3 => outcomes.padded_to(3).select(entry, draw),
                    _ => outcomes.select(entry, draw),
                };
                let (reward, next) = (branch.reward, branch.next());
                if has_extras {
                    if let Some(per_state) = fetched {
                        prefetch(outcomes.branches, next * per_state, per_state);
                    }
                    let offset = if tally.steps == imposed { world.forced_offset() } else { 0 };
                    if let Some(visits) = visits.get_mut(offset + entry) {
                        *visits += 1;
                    }
                }
                tally.steps += 1;
                tally.reward += reward;
                let ending = Ending::new(branch.terminated(), tally.steps == cut);
                learner.observe(&Transition { state, action, reward, next, ending });
                state = next;
                if ending != Ending::Continuing {
                    (state, self.first_draw) = world.start(word);
                    (tally.episode_steps, tally.episode_reward) = (tally.steps, tally.reward);
                    tally.episodes += 1;
                    break;
                }
            }
        }
        (self.stream, self.state, self.tally) = (stream, state, tally);
        if learner.has_failed() { Err(Failure::Abandoned) } else { failure.map_or(Ok(()), Err) }
    }
}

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

/// A table with more bytes than this is beyond a core's own cache, and is worth fetching ahead.
pub(super) const NEAR_BYTES: usize = 1 << 20;
/// So many outcomes fill four cache lines.
const FEW_OUTCOMES: usize = 16;
/// 2³² / φ. Multiplying by it spreads any range of draws evenly.
const GOLDEN: u32 = 0x9e37_79b9;

/// What a step reads of the simulator, in a copy that a loop can keep in registers.
#[derive(Clone, Copy)]
pub(crate) struct World<'a> {
    pub simulator: &'a Simulator,
    pub gamma: f64,
    pub rows: Rows<'a>,
    pub outcomes: Outcomes<'a>,
    /// Whether the first action of an episode is drawn for the learner.
    pub draws_first_action: bool,
    /// Whether a step needs a random word, for its outcome or for the start that may follow it.
    pub is_random: bool,
}

impl<'a> World<'a> {
    pub fn new(simulator: &'a Simulator, draws_first_action: bool) -> Self {
        let (rows, outcomes) = (simulator.rows(), simulator.outcomes());
        let is_random =
            outcomes.per_entry != 1 || simulator.start_count() > 1 || draws_first_action;
        Self { is_random, simulator, gamma: simulator.gamma(), rows, outcomes, draws_first_action }
    }

    /// Whether its outcomes are worth fetching ahead.
    pub fn is_far(&self) -> bool {
        size_of_val(self.outcomes.branches) > NEAR_BYTES
    }

    /// The number of outcomes of a state, if they are far, and so few that it pays to wait for all of
    /// them together with the state's values, before the action is known.
    #[inline(always)]
    pub fn fetches_by_state(&self) -> Option<usize> {
        let per_state = self.rows.width * self.outcomes.per_entry;
        (self.is_far() && (1..=FEW_OUTCOMES).contains(&per_state)).then_some(per_state)
    }

    /// The length of a table with an entry for each pair.
    #[inline(always)]
    pub fn entries(&self) -> usize {
        self.rows.padded(self.rows.end).end
    }

    /// Where a run's counts of forced first actions begin, after those of its own choices. It is 0
    /// if no action is forced.
    #[inline(always)]
    pub fn forced_offset(&self) -> usize {
        if self.draws_first_action { self.entries() } else { 0 }
    }

    /// The state in which an episode begins, and the draw for its first action.
    ///
    /// Both come from the word of the step before, whose first half has chosen that step's outcome.
    /// That half leaves only a range of draws, which the product spreads over them all.
    #[inline(always)]
    pub fn start(&self, word: Word) -> (usize, Draw) {
        let spread = word.first().0.wrapping_add(word.second().0).wrapping_mul(GOLDEN);
        (self.simulator.start(word.second()), Draw(spread))
    }
}
