//! Steps, restarts and tallies: for one run, and beside that for many in lanes.

use std::hint::cold_path;

use fearless_simd::prelude::*;
use mdp_core::random::{Draw, Role, Seed, Stream, Word};
use mdp_core::{Ending, Simulator, Transition};

use super::tally::{Budget, Failure, Tally};
use super::world::{Link, Outcomes, World};
use crate::agent::Experience;
use crate::indexing::Rows;
use crate::lanes::*;
use crate::learner::Learner;

/// With episodes shorter than this, many steps of a group end one.
const SHORT_EPISODE: u64 = 60;
/// The most steps between two looks at the length of the episodes.
const STRETCH: u64 = 1024;

/// The part of a [`Learner`] that the loop calls.
pub(crate) trait Player {
    fn act(&mut self, state: usize) -> usize;

    fn observe(&mut self, step: &Transition);

    #[inline(always)]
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

/// Lets `player` act from the starts of `simulator` until `budget` is spent, or it fails.
pub(crate) fn play(
    simulator: &Simulator,
    seed: Seed,
    budget: Budget,
    player: &mut impl Player,
) -> Result<(), Failure> {
    let world = World::new(simulator, false);
    Episodes::new(&world, seed).play(&world, world.rows(), world.outcomes(), player, budget)
}

/// One run's endless series of episodes. When one ends, the next begins by itself.
pub(crate) struct Episodes {
    stream: Stream,
    /// The state in which the next action is taken. It is never terminal.
    pub(super) state: usize,
    /// The draw for this episode's first action.
    first_draw: Draw,
    pub(super) tally: Tally,
    /// By entry, with the forced ones after [`World::forced_offset`]. Empty unless they are counted.
    pub(super) visits: Vec<u64>,
}

impl Episodes {
    pub(super) fn new(world: &World, seed: Seed) -> Self {
        let mut stream = seed.stream(Role::World);
        let (state, first_draw) = world.start(stream.word());
        Self { stream, state, first_draw, tally: Tally::default(), visits: Vec::new() }
    }

    /// Lets `learner` act and observe until `budget` is spent. `rows` and `outcomes` are the world's.
    #[inline(always)]
    pub(super) fn play(
        &mut self,
        world: &World,
        rows: Rows,
        outcomes: Outcomes,
        learner: &mut (impl Player + ?Sized),
        budget: Budget,
    ) -> Result<(), Failure> {
        let (mut stream, mut tally, mut state) =
            (self.stream, self.tally, self.state as u32 as usize);
        let (is_random, visits) = (outcomes.padding != 1 || world.has_starts, &mut self.visits[..]);
        let has_extras = outcomes.are_far() || !visits.is_empty();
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
                let word = if is_random { stream.word() } else { Word(0) };
                let (reward, link) = outcomes.draw(state, action, row.start + action, word);
                if has_extras {
                    if outcomes.are_far() {
                        outcomes.prefetch(rows.of(link.next()).start);
                    }
                    let offset = if tally.steps == imposed { world.forced_offset() } else { 0 };
                    if let Some(visits) = visits.get_mut(offset + row.start + action) {
                        *visits += 1;
                    }
                }
                tally.steps += 1;
                tally.reward += reward;
                let ending = Ending::new(link.terminated(), tally.steps == cut);
                learner.observe(&Transition { state, action, reward, next: link.next(), ending });
                state = link.next();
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

/// The [`Episodes`] of several runs, while they take their steps together.
pub(crate) struct EpisodeLanes<'a> {
    world: &'a World<'a>,
    outcomes: Outcomes<'a>,
    rows: Rows<'a>,
    runs: &'a mut [Episodes],
    time_limit: i64,
    draws_first_action: bool,
    has_starts: bool,
    counts_visits: bool,
    steps: u64,
    /// Whether drawing a start at every step costs less than guessing wrongly when one is needed.
    restarts_often: bool,
    streams: Streams,
    outcome_places: Places,
    share_places: Places,
    /// Where each lane restarts, if its latest step has ended an episode.
    start: Lanes<i64>,
    first_draw: Lanes<i64>,
    steps_left: Lanes<i64>,
    episodes: Lanes<i64>,
    total_reward: Lanes<f64>,
    episode_reward: Lanes<f64>,

    /// The state in which the next action is taken, its first entry, and its number of actions.
    pub state: Lanes<i64>,
    pub row: Lanes<i64>,
    pub actions: Lanes<i64>,
    /// That action.
    pub action: Lanes<i64>,

    /// The latest step: its state, the entry of its pair, and its outcome.
    pub from: Lanes<i64>,
    pub entry: Lanes<i64>,
    pub reward: Lanes<f64>,
    link: Lanes<i64>,

    /// What a method sees beside that: s′, or after termination the end, and as bits the runs whose
    /// episode ended.
    pub successor: Lanes<i64>,
    pub ended: u64,
}

impl<'a> EpisodeLanes<'a> {
    pub(super) fn new(world: &'a World<'a>, runs: &'a mut [Episodes]) -> Self {
        let (count, time_limit) = (runs.len(), i64::from(world.simulator.time_limit()));
        let ints = |of: &dyn Fn(&Episodes) -> i64| Lanes::by_run(count, |run| of(&runs[run]));
        let (outcomes, rows) = (world.outcomes(), world.rows());
        let (action, from, entry, reward, link, successor) = Default::default();
        Self {
            world,
            outcomes,
            rows,
            time_limit,
            draws_first_action: world.draws_first_action,
            has_starts: world.has_starts,
            counts_visits: !runs[0].visits.is_empty(),
            steps: 0,
            restarts_often: false,
            streams: Streams::new(count, |run| runs[run].stream),
            outcome_places: Places::new(outcomes.table, 2 * outcomes.padding),
            share_places: Places::new(&world.shares, 2),
            start: Lanes::by_run(1, |_| world.start(Word(0)).0 as i64),
            first_draw: ints(&|run| run.first_draw.0.into()),
            steps_left: ints(&|run| {
                time_limit - (run.tally.steps - run.tally.episode_steps) as i64
            }),
            episodes: ints(&|run| run.tally.episodes as i64),
            total_reward: Lanes::by_run(count, |run| runs[run].tally.reward),
            episode_reward: Lanes::by_run(count, |run| runs[run].tally.episode_reward),
            state: ints(&|run| run.state as i64),
            row: ints(&|run| rows.of(run.state).start as i64),
            actions: ints(&|run| rows.of(run.state).len() as i64),
            action,
            from,
            entry,
            reward,
            link,
            successor,
            ended: 0,
            runs,
        }
    }

    /// Hands each lane back to its run.
    pub(super) fn finish(&mut self) {
        for (lane, run) in self.runs.iter_mut().enumerate() {
            (run.stream, run.state) = (self.streams.of(lane), self.state[lane] as usize);
            run.first_draw = Draw(self.first_draw[lane] as u32);
            let tally = &mut run.tally;
            tally.steps += self.steps;
            tally.episode_steps = tally.steps - (self.time_limit - self.steps_left[lane]) as u64;
            tally.episodes = self.episodes[lane] as u64;
            tally.reward = self.total_reward[lane];
            tally.episode_reward = self.episode_reward[lane];
        }
    }

    /// How many steps every run can take for certain without passing `budget`, up to a stretch.
    pub(super) fn begin_stretch(&mut self, budget: Budget) -> u64 {
        let steps = self.runs[0].tally.steps + self.steps;
        self.restarts_often = self.episodes[0] as u64 * SHORT_EPISODE > steps;
        let left = |(run, episodes): (&Episodes, &i64)| {
            let steps = budget.steps.saturating_sub(run.tally.steps + self.steps);
            steps.min(budget.episodes.saturating_sub(*episodes as u64))
        };
        self.runs.iter().zip(&*self.episodes).map(left).fold(STRETCH, u64::min)
    }

    #[inline(always)]
    pub fn runs(&self) -> usize {
        self.runs.len()
    }

    #[inline(always)]
    pub(super) fn all_runs(&self) -> u64 {
        (1 << self.runs()) - 1
    }

    /// Sets the next actions, and returns them: those `chosen`, unless a first action is drawn.
    #[inline(always)]
    pub(super) fn act<S: Simd>(&mut self, g: Group<S>, chosen: Ints<S>) -> Ints<S> {
        let mut action = chosen;
        if self.draws_first_action {
            let drawn = below(low(g.ints(&self.first_draw)), g.ints(&self.actions));
            action = self.ended(g).select(drawn, chosen);
        }
        g.put(&mut self.action, action);
        self.outcome_places.set(g, scale(g.ints(&self.row) + action, self.outcomes.per_pair));
        action
    }

    /// The same for the choices that were written to `action` lane by lane.
    #[inline(always)]
    pub(super) fn act_as_chosen<S: Simd>(&mut self, simd: S) {
        for g in groups(simd, self.runs()) {
            self.act(g, g.ints(&self.action));
        }
    }

    /// Takes a step in every run, and restarts the episodes that end. `arrived` is told of each
    /// group once it has its new states. Returns whether any run has reached the time limit.
    #[inline(always)]
    pub(super) fn step<S: Simd>(
        &mut self,
        simd: S,
        mut arrived: impl FnMut(Group<S>, &mut Self),
    ) -> bool {
        self.steps += 1;
        if self.outcomes.padding != 1 || self.has_starts {
            self.streams.draw(simd);
        }
        if self.counts_visits {
            let forced = self.world.forced_offset();
            for (lane, run) in (0..MAX_RUNS).zip(&mut *self.runs) {
                let offset = forced * usize::from(self.steps_left[lane] == self.time_limit);
                run.visits[offset + (self.row[lane] + self.action[lane]) as usize] += 1;
            }
        }
        match self.outcomes.padding {
            1 => self.step_by(simd, self.outcomes.with_padding(1), &mut arrived),
            3 => self.step_by(simd, self.outcomes.with_padding(3), &mut arrived),
            _ => self.step_by(simd, self.outcomes, &mut arrived),
        }
    }

    #[inline(always)]
    fn step_by<S: Simd>(
        &mut self,
        simd: S,
        outcomes: Outcomes,
        arrived: &mut impl FnMut(Group<S>, &mut Self),
    ) -> bool {
        for lane in (0..self.runs()).filter(|_| outcomes.padding == 0) {
            let word = Word(self.streams.words()[lane] as u64);
            outcomes.prefetch_search(self.state[lane] as usize, self.action[lane] as usize, word);
        }
        let mut timed_out = Masks::splat(simd, false);
        for g in groups(simd, self.runs()) {
            let words = g.ints(self.streams.words());
            let (reward, link) = match outcomes.padding {
                0 => outcomes.search_each(g.ints(&self.state), g.ints(&self.action), words),
                _ => outcomes.draw_each(g, &self.outcome_places, words),
            };
            timed_out |= self.arrive(g, reward, link, words);
            arrived(g, self);
        }
        timed_out.any_true()
    }

    #[inline(always)]
    fn arrive<S: Simd>(
        &mut self,
        g: Group<S>,
        reward: Floats<S>,
        link: Ints<S>,
        words: Ints<S>,
    ) -> Masks<S> {
        let (next, terminated) = Link::of_each(link);
        let steps_left = g.ints(&self.steps_left) - 1;
        let ended = terminated | steps_left.simd_eq(0);
        if self.has_starts && (self.restarts_often || ended.any_true()) {
            let [state, draw] = self.world.starts(g, &mut self.share_places, words);
            g.put(&mut self.start, state);
            if self.draws_first_action {
                let first_draw = ended.select(draw, g.ints(&self.first_draw));
                g.put(&mut self.first_draw, first_draw);
            }
        }
        let (from, entry) = (g.ints(&self.state), g.ints(&self.row) + g.ints(&self.action));
        g.put(&mut self.from, from);
        g.put(&mut self.entry, entry);
        g.put(&mut self.reward, reward);
        g.put(&mut self.link, link);

        let state = ended.select(g.ints(&self.start), next);
        g.put(&mut self.state, state);
        let (row, actions) = self.rows.of_each(state);
        g.put(&mut self.row, row);
        if self.rows.width == 0 {
            g.put(&mut self.actions, actions);
        }
        g.put(&mut self.steps_left, ended.select(g.int(self.time_limit), steps_left));

        let total_reward = g.floats(&self.total_reward) + reward;
        g.put(&mut self.total_reward, total_reward);
        let episode_reward = ended.select(total_reward, g.floats(&self.episode_reward));
        g.put(&mut self.episode_reward, episode_reward);
        let episodes = g.ints(&self.episodes) - ended.to_vector();
        g.put(&mut self.episodes, episodes);
        steps_left.simd_eq(0)
    }

    /// Starts to load the outcomes of the new states, if they are far.
    #[inline(always)]
    pub(super) fn prefetch(&self) {
        if self.outcomes.are_far() {
            self.row[..self.runs()].iter().for_each(|&row| self.outcomes.prefetch(row as usize));
        }
    }

    #[inline(always)]
    pub(super) fn terminated<S: Simd>(&self, g: Group<S>) -> Masks<S> {
        Link::of_each(g.ints(&self.link)).1
    }

    /// The lanes whose latest step ended an episode, for either reason.
    #[inline(always)]
    pub(super) fn ended<S: Simd>(&self, g: Group<S>) -> Masks<S> {
        g.ints(&self.steps_left).simd_eq(self.time_limit)
    }

    /// The state that each latest step led to, or after termination the end.
    #[inline(always)]
    pub fn successors<S: Simd>(&self, g: Group<S>) -> Ints<S> {
        let (next, terminated) = Link::of_each(g.ints(&self.link));
        terminated.select(g.int(self.rows.end as i64), next)
    }

    /// The entry of each latest step in a table of V if the agent `predicts`, or else of Q.
    #[inline(always)]
    pub fn entries(&self, predicts: bool) -> &Lanes<i64> {
        if predicts { &self.from } else { &self.entry }
    }

    /// The latest step of `lane`.
    #[inline(always)]
    pub fn experience(&self, lane: usize, predicts: bool, next_value: Option<f64>) -> Experience {
        Experience {
            entry: self.entries(predicts)[lane] as usize,
            successor: self.successor[lane] as usize,
            next_value,
            transition: self.transition(lane),
        }
    }

    #[inline(always)]
    pub(super) fn transition(&self, lane: usize) -> Transition {
        let (link, ended) = (Link(self.link[lane]), self.steps_left[lane] == self.time_limit);
        Transition {
            state: self.from[lane] as usize,
            action: self.entry[lane] as usize - self.rows.first(self.from[lane] as usize),
            reward: self.reward[lane],
            next: link.next(),
            ending: if ended { Ending::new(link.terminated(), true) } else { Ending::Continuing },
        }
    }
}
