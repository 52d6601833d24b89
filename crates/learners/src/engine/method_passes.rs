//! Lockstep for a [`Method`]: all runs step, each updates, and all choose.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::choices::Way;
use super::lockstep::Lockstep;
use crate::agent::{Agent, Experience};
use crate::lanes::*;
use crate::method::Method;

/// The vector form of a method's update, which gives each run the same bits.
pub(crate) trait VectorUpdate {
    /// As [`Method::CHOOSES_FIRST`].
    const CHOOSES_FIRST: bool = false;

    /// Learns from the latest step of all `runs`.
    fn update<S: Simd>(&mut self, simd: S, runs: &mut Lockstep);
}

impl Lockstep<'_> {
    /// Takes `steps` steps in every run, and lets each of `methods` learn from them.
    pub fn advance<M: Method>(&mut self, methods: &mut [M], steps: u64) {
        for _ in 0..steps {
            let timed_out = self.step_for_method();
            if self.agents.layout.is_large {
                for (method, agent, step) in self.each(methods, false) {
                    method.prefetch(&agent, &step);
                }
            }
            for (method, mut agent, step) in self.each(methods, false) {
                method.prepare(&mut agent, &step);
            }
            self.before_update(M::CHOOSES_FIRST, timed_out);
            for (method, mut agent, step) in self.each(methods, M::CHOOSES_FIRST) {
                method.update(&mut agent, &step);
            }
            if M::WAITS_FOR_THE_END && self.episodes.ended != 0 {
                self.end_episodes(methods);
            }
            self.after_update(M::CHOOSES_FIRST);
        }
    }

    /// The same with a `vector` form, for which rows must fit in columns.
    pub fn advance_by<V: VectorUpdate>(&mut self, vector: &mut V, steps: u64) {
        vectorize!(self.level, simd => for _ in 0..steps {
            let timed_out = self.step_for_method();
            self.before_update(V::CHOOSES_FIRST, timed_out);
            vector.update(simd, self);
            self.after_update(V::CHOOSES_FIRST);
        });
    }

    /// The value of what each agent does next, if its method chooses first.
    pub fn next_values(&self) -> &Lanes<f64> {
        &self.choices.value
    }

    /// Each of `methods`, with its agent and its latest step.
    #[inline(always)]
    fn each<'s, M>(
        &'s mut self,
        methods: &'s mut [M],
        has_chosen: bool,
    ) -> impl Iterator<Item = (&'s mut M, Agent<'s>, Experience)> {
        let (predicts, episodes, values) =
            (self.agents.layout.predicts, &self.episodes, &self.choices.value);
        (0..MAX_RUNS).zip(methods).zip(self.agents.each()).map(
            #[inline(always)]
            move |((lane, method), agent)| {
                (
                    method,
                    agent,
                    episodes.experience(lane, predicts, has_chosen.then(|| values[lane])),
                )
            },
        )
    }

    #[inline(never)]
    fn end_episodes<M: Method>(&mut self, methods: &mut [M]) {
        for lane in bits(self.episodes.ended) {
            let next_value = M::CHOOSES_FIRST.then(|| self.choices.value[lane]);
            let last = self.episodes.experience(lane, self.agents.layout.predicts, next_value);
            methods[lane].end_episode(&mut self.agents.get(lane), &last);
        }
    }

    #[inline(always)]
    fn before_update(&mut self, chooses_first: bool, timed_out: bool) {
        self.count();
        if chooses_first {
            self.choose(self.episodes.all_runs());
            self.value_the_choices(timed_out);
        }
    }

    #[inline(always)]
    fn after_update(&mut self, chooses_first: bool) {
        // The first action of an episode is chosen after the updates of the one before.
        self.choose(if chooses_first { self.episodes.ended } else { self.episodes.all_runs() });
        self.tick_alpha();
    }

    /// [`Lockstep::step`], with what a method needs to know of the step.
    #[inline(always)]
    fn step_for_method(&mut self) -> bool {
        #[inline(always)]
        fn pass<S: Simd, const PREDICTS: bool>(simd: S, runs: &mut Lockstep) -> bool {
            let mut ended = 0;
            let timed_out = runs.step(
                simd,
                PREDICTS,
                #[inline(always)]
                |g, episodes, choices| {
                    let successors = episodes.successors(g);
                    ended |= g.bits(episodes.ended(g));
                    g.put(&mut episodes.successor, successors);
                    // That needs no values, so the next step need not wait for the updates.
                    if PREDICTS && choices.way == Way::Uniform {
                        episodes.act(
                            g,
                            below(high(g.ints(choices.streams.words())), g.ints(&episodes.actions)),
                        );
                    }
                },
            );
            runs.episodes.ended = ended & runs.episodes.all_runs();
            timed_out
        }
        #[inline(never)]
        fn apart<const PREDICTS: bool>(runs: &mut Lockstep) -> bool {
            dispatch!(runs.level, simd => is_wide(simd) && pass::<_, PREDICTS>(simd, runs))
        }
        if self.agents.layout.predicts { apart::<true>(self) } else { apart::<false>(self) }
    }

    /// Chooses the next action in the `lanes` whose bits are set.
    #[inline(always)]
    fn choose(&mut self, lanes: u64) {
        #[inline(never)]
        fn greedily(runs: &mut Lockstep, lanes: u64) {
            let Lockstep { level, choices, episodes, agents, rows, .. } = runs;
            vectorize!(*level, simd => {
                choices.choose_greedily(simd, lanes, episodes, agents, rows);
            });
        }
        #[inline(never)]
        fn softly(runs: &mut Lockstep, lanes: u64, temperature: f64) {
            let Lockstep { level, choices, episodes, agents, rows, .. } = runs;
            vectorize!(*level, simd => {
                choices.choose_softly(simd, lanes, temperature, episodes, agents, rows);
            });
        }
        match self.choices.way {
            _ if lanes == 0 => {}
            Way::Uniform => {}
            Way::Greedy => greedily(self, lanes),
            Way::Softmax(temperature) => softly(self, lanes, temperature),
            Way::Each => {
                self.choices.choose_each(self.level, lanes, &mut self.episodes, &mut self.agents)
            }
        }
    }

    /// Finds the value that follows each step, wherever choosing has not.
    #[inline(always)]
    fn value_the_choices(&mut self, timed_out: bool) {
        #[inline(never)]
        fn read_successors(Lockstep { level, choices, episodes, agents, .. }: &mut Lockstep) {
            let mut places = agents.entry_places();
            vectorize!(*level, simd => for g in groups(simd, episodes.runs()) {
                agents.locate(g, &mut places, g.ints(&episodes.successor));
                g.put(&mut choices.value, agents.values(g, &places));
            });
        }
        let lanes = match self.choices.way {
            _ if self.agents.layout.predicts => return read_successors(self),
            Way::Greedy if timed_out => self.episodes.ended,
            Way::Greedy => return,
            _ => self.episodes.all_runs(),
        };
        let Self { choices, episodes, agents, .. } = self;
        for lane in bits(lanes) {
            let action =
                (episodes.ended >> lane & 1 == 0).then_some(episodes.action[lane] as usize);
            choices.value[lane] =
                agents.get(lane).value_of(episodes.successor[lane] as usize, action);
        }
    }
}
