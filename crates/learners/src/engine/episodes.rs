//! The steps, restarts and tallies of one run.

use std::hint::cold_path;

use mdp_core::random::{Draw, Role, Seed, Stream, Word};
use mdp_core::{Ending, Transition};

use super::tally::{Budget, Failure, Tally};
use super::world::World;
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
