//! Runs the textbook methods of dynamic programming, and saves how their errors fall.

use std::ops::ControlFlow;

use learners::dp::{self, Iteration, Method};
use rayon::prelude::*;

use super::exact::{Distance, Exact};
use super::model::SolvedModel;
use super::prepare::Prepared;
use super::watch::Watch;
use crate::store::{Folder, Sweep, TARGET_SHARE, file, write_rows};
use crate::{DpCurve, Result};

/// A method has the answer once its largest error is this share of the largest value.
const SOLVED: f64 = 1e-9;
/// A method may make as many multiplications as all runs together take steps, which costs about as
/// much time, and in any case this many.
const LEAST_BUDGET: u64 = 500_000_000;
/// On a tiny model, a sweep costs more than its multiplications.
const MOST_SWEEPS: usize = 1_000_000;

/// One method on one model, with the values that it should reach.
struct Curve<'a> {
    model: &'a SolvedModel,
    method: &'static str,
    iteration: Iteration<'a>,
    exact: &'a Exact,
}

/// Saves the curve of each method that solves what some learner learns.
pub fn save(folder: &Folder, prepared: &Prepared, watch: &Watch) -> Result<()> {
    let (experiment, mut curves) = (&prepared.manifest.experiment, Vec::new());
    // None of the methods solves for the average reward, and one checkpoint asks for no curves.
    let models = prepared.models.iter().enumerate();
    for (index, model) in models.filter(|(_, m)| !m.facts.average && experiment.checkpoints > 1) {
        let arms = || prepared.arms.iter().filter(|prepared| prepared.model == index);
        if arms().any(|prepared| !prepared.arm.predicts()) {
            curves.extend(Method::TEXTBOOK.map(|method| Curve {
                model,
                method: method.name(),
                iteration: Iteration::Control(method),
                exact: &model.optimal,
            }));
        }
        curves.extend(arms().find(|prepared| prepared.arm.predicts()).map(|predictor| Curve {
            model,
            method: DpCurve::PREDICTION,
            iteration: Iteration::Prediction(&model.policy),
            exact: &predictor.exact,
        }));
    }
    // Where no exact value is finite, there is no error to follow.
    curves.retain(|curve| curve.exact.states().next().is_some());
    let runs = experiment.seeds * prepared.arms.len() as u64;
    let budget = runs.saturating_mul(prepared.manifest.budget()).max(LEAST_BUDGET);
    let rows = curves.par_iter().map(|curve| curve.rows(experiment.target_error, budget, watch));
    let rows = rows.collect::<Result<Vec<_>>>()?.concat();
    folder.write(file::DP, |out| write_rows(out, &rows))
}

impl Curve<'_> {
    /// The errors up to the answer, or until a `budget` of multiplications is spent.
    fn rows(&self, target_error: Option<f64>, budget: u64, watch: &Watch) -> Result<Vec<Sweep>> {
        let Self { model: SolvedModel { mdp, facts, .. }, method, iteration, exact } = *self;
        let size = exact.distance_of_v(&vec![0.0; mdp.states()]);
        let target = target_error.unwrap_or(TARGET_SHARE * size.rms);
        let most_sweeps = MOST_SWEEPS.min(budget as usize / mdp.outcome_count().max(1));
        let (mut rows, mut was_within) = (Vec::<Sweep>::new(), false);
        dp::watch(mdp, iteration, |sweep, values| {
            let Distance { rms, max } = exact.distance_of_v(values);
            let solved = max <= SOLVED * size.max + 2.0 * exact.error_bound;
            let is_last = solved || sweep >= most_sweeps || watch.check().is_err();
            let crosses_target = std::mem::replace(&mut was_within, rms <= target) != was_within;
            // A long curve keeps a row for each 5% of growth in its sweeps.
            let is_due = rows.last().is_none_or(|last| 20 * sweep >= 21 * last.sweep);
            if is_due || crosses_target || is_last {
                let (method, model) = (method.to_owned(), facts.label.clone());
                rows.push(Sweep {
                    method,
                    model,
                    sweep,
                    max_error: max,
                    rms_error: Some(rms),
                    solved,
                });
            }
            if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        watch.check().map(|()| rows)
    }
}
