//! Q-planning (Sutton and Barto, section 8.1): Q-learning on each real step, and then on steps that
//! are remembered or simulated.
//!
//! ```text
//! Q(s,a) ← Q(s,a) + α [r + γ (1 − d) max Q(s′,·) − Q(s,a)]
//! ```

use fearless_simd::prelude::*;
use mdp_core::bellman;
use mdp_core::random::{Role, Seed, Stream, Word};

use super::sample::Sample;
use crate::agent::{Agent, Control, Experience};
use crate::engine::{Lockstep, VectorUpdate};
use crate::lanes::*;
use crate::method::Method;
use crate::tabular::Tabular;
use crate::target::Aim;

/// With more draws after each step than this, those of all the runs would not stay in the cache.
const MAX_IN_LANES: usize = 256;
/// Two vectors of runs that each keep fewer bytes than this stay near the core.
const SMALL_RUN: usize = 1 << 19;

/// What stands in for the world: a memory of steps, or a model.
pub trait SampleModel: 'static {
    fn record(&mut self, step: &Experience);

    /// The step that `word` selects, once one has been recorded.
    fn draw(&self, word: Word) -> Sample;

    /// Starts to load what `word` will select after the next step.
    #[inline(always)]
    fn prefetch(&self, _word: Word) {}
}

pub struct QPlanning<P> {
    model: P,
    /// The steps that are drawn after each real one.
    planning: usize,
    stream: Stream,
    updates: u64,
}

impl<P: SampleModel> Method for QPlanning<P> {
    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        self.model.record(step);
        Sample::of(step).learn(agent);
        let mut stream = self.stream;
        for _ in 0..self.planning {
            self.model.draw(stream.word()).learn(agent);
        }
        (self.stream, self.updates) = (stream, self.updates + self.planning as u64);
    }

    fn extra_updates(&self) -> u64 {
        self.updates
    }
}

impl<P: SampleModel> QPlanning<P> {
    /// The algorithm in which each run draws `planning` steps from a `model` of its own.
    pub fn algorithm(
        control: Control,
        planning: usize,
        model: impl Fn(&Agent) -> P + Send + Sync + 'static,
    ) -> Tabular<Self> {
        let make = move |agent: &Agent, seed: Seed| Self {
            model: model(agent),
            planning,
            stream: seed.stream(Role::Planning),
            updates: 0,
        };
        // The draws of one run already overlap their waits, so more runs only crowd the cache.
        Tabular::new(control, Aim::OffPolicy, make)
            .in_lanes(QPlanningLanes::advance)
            .in_batches_of(|bytes| if bytes < SMALL_RUN { 2 * GROUP } else { GROUP })
    }
}

/// The same updates, for a vector of runs at a time.
struct QPlanningLanes<'a, P> {
    methods: &'a mut [QPlanning<P>],
    streams: Streams,
    /// The real step, and then those that are drawn.
    samples: Vec<SampleLanes>,
    steps_left: u64,
}

/// A sample for each run, with its places in the run's table.
#[derive(Clone)]
struct SampleLanes {
    /// The word that selects it, and the next step's, which gives time to load what that selects.
    words: [Lanes<i64>; 2],
    /// The successor above the entry.
    indices: Lanes<i64>,
    reward: Lanes<f64>,
    entry: Places,
    next: Places,
    lengths: Lanes<i64>,
}

impl SampleLanes {
    #[inline(always)]
    fn set(&mut self, lane: usize, sample: Sample) {
        self.indices[lane] = i64::from(sample.successor) << 32 | i64::from(sample.entry);
        self.reward[lane] = sample.reward;
    }
}

impl<P: SampleModel> QPlanningLanes<'_, P> {
    fn advance(runs: &mut Lockstep, methods: &mut [QPlanning<P>], steps: u64) {
        let planning = methods[0].planning;
        if !runs.agents.has_columns() || planning > MAX_IN_LANES {
            return runs.advance(methods, steps);
        }
        let (entry, next) = (runs.agents.entry_places(), runs.agents.row_places());
        let (words, indices, reward, lengths) = Default::default();
        let mut lanes = QPlanningLanes {
            streams: Streams::new(methods.len(), |run| methods[run].stream),
            samples: vec![
                SampleLanes { words, indices, reward, entry, next, lengths };
                1 + planning
            ],
            steps_left: steps,
            methods,
        };
        vectorize!(runs.level, simd => lanes.draw_words(simd));
        runs.advance_by(&mut lanes, steps);
        for (run, method) in lanes.methods.iter_mut().enumerate() {
            method.stream = lanes.streams.of(run);
            method.updates += steps * planning as u64;
        }
    }

    #[inline(always)]
    fn draw_words<S: Simd>(&mut self, simd: S) {
        for SampleLanes { words: [word, next_word], .. } in &mut self.samples[1..] {
            if self.steps_left > 0 {
                self.streams.draw(simd);
            }
            for g in groups(simd, self.methods.len()) {
                g.put(word, g.ints(next_word));
                g.put(next_word, g.ints(self.streams.words()));
            }
        }
    }
}

impl<P: SampleModel> VectorUpdate for QPlanningLanes<'_, P> {
    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, Lockstep { episodes, agents, .. }: &mut Lockstep) {
        self.steps_left -= 1;
        self.draw_words(simd);
        let (real, drawn) = self.samples.split_first_mut().expect("one is the real step");
        for (lane, QPlanning { model, .. }) in (0..MAX_RUNS).zip(&mut *self.methods) {
            let step = episodes.experience(lane, false, None);
            model.record(&step);
            real.set(lane, Sample::of(&step));
            for samples in &mut *drawn {
                let sample = model.draw(Word(samples.words[0][lane] as u64));
                model.prefetch(Word(samples.words[1][lane] as u64));
                samples.set(lane, sample);
            }
        }

        let (all, gamma) = (groups(simd, episodes.runs()), agents.layout.gamma);
        for SampleLanes { indices, entry, next, lengths, .. } in &mut self.samples {
            for g in all.clone() {
                let (first, length) = agents.layout.rows.of_each(high(g.ints(indices)));
                agents.locate(g, entry, low(g.ints(indices)));
                agents.locate(g, next, first);
                g.put(lengths, length);
            }
            agents.prefetch_rows(next);
            agents.prefetch_entries(entry, true);
        }
        with_columns!(simd, agents.width(), columns => for samples in &self.samples {
            let SampleLanes { reward, entry, next, lengths, .. } = samples;
            agents.visit(simd, entry);
            for g in all.clone() {
                let max = agents.rows(g, next, g.ints(lengths), columns).max();
                agents.learn(g, entry, bellman::target(g.floats(reward), g.float(gamma), max));
            }
        });
    }
}
