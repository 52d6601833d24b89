//! Runs the textbook methods of dynamic programming, and saves how their errors fall.

use std::ops::ControlFlow;

use learners::Estimate;
use learners::dp::{self, Iteration, SolveMethod};
use mdp_core::{Criterion, bellman};
use rayon::prelude::*;

use super::Plan;
use super::exact::{Distance, Exact};
use super::model::SolvedModel;
use super::tables::FrameRecorder;
use crate::Result;
use crate::store::{Folder, Frame, Reference, SweepRow, TARGET_SHARE, file, write_rows};

/// A method has the answer once its largest error is this share of the largest value.
const SOLVED: f64 = 1e-9;
/// A method may make as many multiplications as all runs together take steps, which costs about as
/// much time, and in any case this many.
const MIN_BUDGET: u64 = 500_000_000;
/// On a tiny model, a sweep costs more than its multiplications.
const MAX_SWEEPS: usize = 1_000_000;
/// So many sweeps get a frame each. After that, there is one for each 25% of growth.
const EVERY_SWEEP_UNTIL: usize = 30;

/// One method on one model, with the values that it should reach.
struct DpRun<'a> {
    model: &'a SolvedModel,
    iteration: Iteration<'a>,
    exact: &'a Exact,
}

/// Saves the curve of each method that solves what some learner learns. Returns their frames.
pub fn save(folder: &Folder, plan: &Plan) -> Result<Vec<Frame>> {
    let (experiment, mut dp_runs) = (&plan.manifest.experiment, Vec::new());
    let has_methods = |model: &SolvedModel| match model.mdp.criterion() {
        Criterion::Discounted { .. } | Criterion::Total => true,
        Criterion::FiniteHorizon { .. } | Criterion::Average => false,
    };
    // A single checkpoint asks for no curves.
    let models = plan.models.iter().enumerate();
    for (index, model) in models.filter(|(_, m)| has_methods(m) && experiment.checkpoints() > 1) {
        let configs = || plan.configs.iter().filter(|prepared| prepared.model == index);
        let mut add = |iteration, exact| dp_runs.push(DpRun { model, iteration, exact });
        if configs().any(|prepared| !prepared.config.predicts()) {
            for method in SolveMethod::TEXTBOOK {
                add(Iteration::Control(method), &model.optimal);
            }
        }
        if let Some(predictor) = configs().find(|c| c.config.reference == Reference::Policy) {
            add(Iteration::Prediction(&model.policy), &predictor.exact);
        }
    }
    // Where no exact value is finite, there is no error to follow.
    dp_runs.retain(|run| run.exact.states().next().is_some());
    let runs = experiment.seeds() * plan.configs.len() as u64;
    let budget = runs.saturating_mul(plan.manifest.budget()).max(MIN_BUDGET);
    let found = dp_runs.par_iter().map(|run| run.follow(plan, budget));
    let (rows, frames): (Vec<_>, Vec<_>) = found.collect::<Result<_>>()?;
    folder.write(file::DP, |out| write_rows(out, &rows.concat()))?;
    Ok(frames.concat())
}

impl DpRun<'_> {
    /// The errors and the frames up to the answer, or until a `budget` of multiplications is spent.
    fn follow(&self, plan: &Plan, budget: u64) -> Result<(Vec<SweepRow>, Vec<Frame>)> {
        let Self { model: model @ SolvedModel { mdp, facts, .. }, iteration, exact } = *self;
        let size = exact.distance_of_v(&vec![0.0; mdp.states()]);
        let target = plan.manifest.experiment.target_error.unwrap_or(TARGET_SHARE * size.rms);
        let max_sweeps = MAX_SWEEPS.min(budget as usize / mdp.outcome_count().max(1));
        let (mut rows, mut was_within) = (Vec::<SweepRow>::new(), false);
        // Only these two methods take exactly one sweep at a time.
        let predicts = matches!(iteration, Iteration::Prediction(_));
        let is_shown =
            predicts || matches!(iteration, Iteration::Control(SolveMethod::ValueIteration));
        let recorder = || FrameRecorder::new(model, exact, iteration.name(), true, predicts);
        let (mut recorder, mut next_frame) = (is_shown.then(recorder).flatten(), 0);
        dp::watch(mdp, iteration, |sweep, values| {
            let Distance { rms, max: max_error } = exact.distance_of_v(values);
            let solved = max_error <= SOLVED * size.max + 2.0 * exact.error_bound;
            let is_last = solved || sweep >= max_sweeps || plan.check_cancelled().is_err();
            let crosses_target = std::mem::replace(&mut was_within, rms <= target) != was_within;
            // A long curve keeps a row for each 5% of growth in its sweeps.
            let is_due = rows.last().is_none_or(|last| 20 * sweep >= 21 * last.sweep);
            if is_due || crosses_target || is_last {
                let (method, model) = (iteration.name().to_owned(), facts.label.clone());
                let rms_error = Some(rms);
                rows.push(SweepRow { method, model, sweep, max_error, rms_error, solved });
            }
            if let Some(recorder) = recorder.as_mut().filter(|_| sweep >= next_frame || is_last) {
                // The arrows look one step ahead to these values.
                let (v, q) =
                    (Estimate::States(values.to_vec()), bellman::action_values(mdp, values));
                recorder.record(sweep as u64, &v, Some(&q));
                next_frame = if sweep < EVERY_SWEEP_UNTIL { sweep + 1 } else { sweep + sweep / 4 };
            }
            if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        plan.check_cancelled()?;
        Ok((rows, recorder.map(|recorder| recorder.frames).unwrap_or_default()))
    }
}
