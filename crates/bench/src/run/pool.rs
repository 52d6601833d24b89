//! Runs the seeds of a stage on all threads, and saves each batch as it ends.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use learners::{Algorithm, Batch, Budget, Failure};
use mdp_core::random::Seed;
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::configs::PreparedConfig;
use super::measure::Meter;
use super::tables::{self, FrameRecorder};
use super::{Event, Plan};
use crate::metric::MetricRow;
use crate::store::{Folder, Journal, Stage};
use crate::{Error, Result, Unit};

/// The most memory for measuring the runs that one thread advances together. Their learners
/// bound their own.
const BATCH_BYTES: usize = 128 << 20;
/// The steps between two reports of progress, at first. They double while they take less than
/// [`STRIDE_TIME`], so that a slow learner can be stopped as soon as a fast one.
const FIRST_STRIDE: u64 = 1 << 10;
const STRIDE_TIME: Duration = Duration::from_millis(50);

/// Of more checkpoints than this, only every so many get a frame.
const MAX_FRAMES: usize = 50;

/// One stage of a plan, at work in a folder.
pub struct Pool<'a> {
    pub plan: &'a Plan,
    pub stage: Stage,
    pub folder: &'a Folder,
    pub journal: &'a Journal,
}

impl Pool<'_> {
    /// Makes every run that the journal lacks.
    pub fn run(&self) -> Result<()> {
        let saved = Vec::from_iter((0..self.plan.configs.len()).map(|config| self.saved(config)));
        let missing = saved.iter().flatten().filter(|saved| !**saved).count();
        let total = saved.iter().map(Vec::len).sum::<usize>() as u64;
        let (stage, runs, budget) = (self.stage, missing as u64, self.plan.manifest.budget());
        (self.plan.observer)(Event::Started { stage, runs, already_saved: total - runs, budget });

        // Smaller batches are slower, but no thread should be left without one.
        let fair_share = missing.div_ceil(rayon::current_num_threads());
        let batches = saved.iter().enumerate().flat_map(|(config, saved)| {
            let size = match &self.plan.configs[config] {
                prepared if prepared.algorithm.is_lockstep() => usize::MAX,
                prepared => self.batch_size(prepared).min(fair_share).max(1),
            };
            gaps(saved, self.journal.seeds.start, size).map(move |seeds| (config, seeds))
        });
        let failed = AtomicBool::new(false);
        batches.par_bridge().try_for_each(|(config, seeds)| {
            let ran = self.run_batch(config, seeds, &failed);
            ran.inspect_err(|_| failed.store(true, Ordering::Relaxed))
        })
    }

    /// For each seed, whether its run of `config` is saved. The first seed needs its tables too.
    fn saved(&self, config: usize) -> Vec<bool> {
        let runs = self.journal.runs(config);
        let mut saved = Vec::from_iter(runs.map(|run| run.is_some() && self.plan.resumes));
        if self.stage == Stage::Compare && self.journal.seeds.contains(&0) {
            saved[0] &= tables::are_saved(self.folder, config, &self.plan.configs[config].config);
        }
        saved
    }

    fn batch_size(&self, prepared: &PreparedConfig) -> usize {
        let world = &self.plan.models[prepared.model].world;
        let rows = 2 * size_of::<MetricRow>() * self.plan.manifest.checkpoints.len();
        let meter = world.shape().states() * size_of::<f64>() + world.shape().pairs() / 8;
        let fit = BATCH_BYTES / (meter + rows);
        // A power of two makes whole groups of interleaved runs.
        prepared.algorithm.batch_size(world).min(1 << fit.max(1).ilog2())
    }

    /// Counting slows a step, so it is left out when only the last table is wanted.
    fn counts_visits(&self) -> bool {
        let experiment = &self.plan.manifest.experiment;
        match self.stage {
            Stage::Tune => experiment.tuning_metric().needs_visits(),
            Stage::Compare => {
                experiment.checkpoints() > 1 || experiment.verdict_metric().needs_visits()
            }
        }
    }

    /// Gives up, with no error of its own, once another batch has `failed`.
    fn run_batch(&self, config: usize, seeds: Range<u64>, failed: &AtomicBool) -> Result<()> {
        let (manifest, prepared) = (&self.plan.manifest, &self.plan.configs[config]);
        let model = &self.plan.models[prepared.model];
        let seed = |seed: Seed| if self.stage == Stage::Tune { seed.for_tuning() } else { seed };
        let streams = seeds.clone().map(|index| Seed::new(manifest.experiment.seed(), index));
        let streams: Vec<Seed> = streams.map(seed).collect();
        let mut batch = prepared.algorithm.batch(&model.world, &streams);
        if self.counts_visits() {
            batch.count_visits();
        }
        let mut pace = Strides { runs: streams.len(), unit: manifest.unit(), stride: FIRST_STRIDE };
        let mut meters: Vec<_> = streams.iter().map(|_| Meter::new(model, prepared)).collect();
        let mut runs = vec![Vec::new(); streams.len()];
        let is_shown = seeds.start == 0 && self.stage == Stage::Compare;
        let (name, predicts) = (&prepared.config.learner, prepared.config.predicts());
        let checkpoints = manifest.checkpoints.len();
        let recorder = || FrameRecorder::new(model, &prepared.exact, name, false, predicts);
        let mut recorder = (is_shown && checkpoints > 1).then(recorder).flatten();
        for (&checkpoint, to_come) in manifest.checkpoints.iter().zip((0..checkpoints).rev()) {
            while pace.spent(&batch) < u128::from(checkpoint) * streams.len() as u128 {
                if failed.load(Ordering::Relaxed) {
                    return Ok(());
                }
                self.plan.check_cancelled()?;
                let spent = pace.advance(&*prepared.algorithm, &mut batch, checkpoint);
                let learner = || prepared.config.learner.clone();
                let spent = spent.map_err(|cause| Error::Learner { learner: learner(), cause })?;
                (self.plan.observer)(Event::Advanced { spent });
            }
            for (run, (meter, rows)) in meters.iter_mut().zip(&mut runs).enumerate() {
                self.plan.check_cancelled()?;
                let estimate = batch.estimate(run);
                rows.push(meter.measure(&batch, run, &estimate));
                let is_due = run == 0 && to_come % checkpoints.div_ceil(MAX_FRAMES) == 0;
                if let Some(recorder) = recorder.as_mut().filter(|_| is_due) {
                    recorder.record(checkpoint, &estimate, batch.policy(run).as_ref());
                }
            }
        }
        // The tables go first, so that a saved first seed always has them.
        if is_shown {
            let frames = recorder.map(|recorder| recorder.frames).unwrap_or_default();
            tables::save(self.folder, config, model, prepared, &batch, &frames)?;
        }
        self.plan.check_cancelled()?;
        self.journal.save(config, seeds.start, &runs)
    }
}

/// Advances a batch in strides. Their length changes no number.
struct Strides {
    runs: usize,
    unit: Unit,
    stride: u64,
}

impl Strides {
    /// The budget that all runs together have spent.
    fn spent(&self, batch: &Batch) -> u128 {
        let tallies = (0..self.runs).map(|run| batch.tally(run));
        let counts = tallies.map(|t| if self.unit == Unit::Steps { t.steps } else { t.episodes });
        counts.map(u128::from).sum()
    }

    /// Takes one stride toward `checkpoint`, and returns what that spent.
    fn advance(
        &mut self,
        algorithm: &dyn Algorithm,
        batch: &mut Batch,
        checkpoint: u64,
    ) -> Result<u64, Failure> {
        let furthest = |batch: &Batch| (0..self.runs).map(|run| batch.tally(run).steps).max();
        let (before, began) = (self.spent(batch), Instant::now());
        let steps = furthest(batch).unwrap_or(0) + self.stride;
        let budget = match self.unit {
            Unit::Steps => Budget::steps(steps.min(checkpoint)),
            Unit::Episodes => Budget { steps, episodes: checkpoint },
        };
        algorithm.advance(batch, budget)?;
        let was_whole = furthest(batch) == Some(steps);
        self.stride *= if was_whole && began.elapsed() < STRIDE_TIME { 2 } else { 1 };
        Ok((self.spent(batch) - before) as u64)
    }
}

/// The seeds that are not `saved`, which starts at seed `first`, in ranges of at most `size`.
fn gaps(saved: &[bool], first: u64, size: usize) -> impl Iterator<Item = Range<u64>> + Send {
    let mut next = first;
    let chunks = saved.chunk_by(|a, b| a == b).flat_map(move |stretch| stretch.chunks(size));
    chunks.filter_map(move |chunk| {
        next += chunk.len() as u64;
        (!chunk[0]).then_some(next - chunk.len() as u64..next)
    })
}
