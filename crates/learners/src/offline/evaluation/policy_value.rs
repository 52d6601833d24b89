//! Every estimate of one policy's value, allowing for where it came from and where it goes.

use mdp_core::Sense;
use serde::Serialize;

use super::importance::{self, ImportanceSampling, NoSampling};
use super::weights::Ratios;
use crate::offline::chain::SampledChain;
use crate::offline::fitting::Fitter;
use crate::offline::held_out::CrossFit;
use crate::offline::sample::LogSample;
use crate::offline::smoothing::{Smoothing, prior_visits};
use crate::offline::valuation::Valuation;
use crate::offline::{
    Fit, FitError, FitMethod, FitOptions, HeldOutComparison, Log, PathCoverage, TargetPolicy,
    ValueEstimate,
};

/// A policy that agrees with a fit in this share of the choices may owe much to the same luck.
const MIN_AGREEMENT: f64 = 0.75;

/// Estimates of a policy's value of the start.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PolicyEvaluation {
    /// Its value in the empirical model, or the held-out figure if this log chose it.
    ///
    /// An action that the log does not show counts as the logger's choice there, and the interval
    /// allows for anything from the unseen value to the highest return.
    pub model_based: ValueEstimate,
    /// Whether fitting this log gives this very policy.
    pub chosen_by_this_log: bool,
    /// The lowest that the interval assumes past the data, if the policy can leave it.
    pub unseen_value: Option<f64>,
    /// The estimates that reweight episodes.
    #[serde(flatten, serialize_with = "importance::serialize")]
    pub importance_sampling: Result<ImportanceSampling, NoSampling>,
    /// How well the log covers the policy's path.
    #[serde(flatten)]
    pub path: PathCoverage,
}

impl PolicyEvaluation {
    /// The same estimates with the user's sign.
    pub(in crate::offline) fn reported(self, sense: Sense) -> Self {
        Self {
            model_based: self.model_based.reported(sense),
            unseen_value: self.unseen_value.map(|value| sense.report(value)),
            importance_sampling: self.importance_sampling.map(|sampling| sampling.reported(sense)),
            ..self
        }
    }
}

/// Estimates the value of `policy` from `log`.
pub fn evaluate(
    log: &Log,
    policy: &TargetPolicy,
    options: &FitOptions,
) -> Result<PolicyEvaluation, FitError> {
    evaluate_with(&Fitter::new(log, options)?, policy, options, None)
}

/// The estimates of the logger's own value, for which every importance ratio is 1.
pub fn evaluate_behavior(fitter: &Fitter) -> Result<PolicyEvaluation, FitError> {
    let (log, logger) = (fitter.log, &fitter.logger);
    let policy = TargetPolicy::behavior(log);
    Ok(PolicyEvaluation {
        model_based: logger.estimate(),
        chosen_by_this_log: false,
        unseen_value: fitter.unseen_value,
        importance_sampling: importance::estimate(&Ratios::on_policy(log), logger, 0.0),
        path: PathCoverage::new(log, &policy, fitter.gamma)?,
    })
}

/// As [`evaluate`]. `known` is the fit that `options` give, if it has been made already.
pub fn evaluate_with(
    fitter: &Fitter,
    policy: &TargetPolicy,
    options: &FitOptions,
    known: Option<(&Fit, HeldOutComparison)>,
) -> Result<PolicyEvaluation, FitError> {
    let (log, gamma) = (fitter.log, fitter.gamma);
    let strict = SampledChain::of_policy(log, policy).reachable();
    let reached = strict.reached();
    let exit = (0..reached.len()).find(|&state| reached[state] && strict.leaves(state) > 0.0);
    let unseen_value =
        exit.map(|state| log.unseen_value(state, options.unseen_value, gamma)).transpose()?;
    let strict = Valuation::new(strict, gamma, unseen_value.unwrap_or(0.0))?;
    let whole = LogSample::whole(log);
    let prior_visits = prior_visits(&fitter.logger);
    let smoothing = Smoothing { main: whole, spare: whole, prior_visits };
    let smoothed =
        Valuation::new(smoothing.chain(policy), gamma, fitter.unseen_value.unwrap_or(0.0))?;
    // Past the data, the strict chain gives bounds and the smoothed one a guess.
    let (best, other) = if exit.is_some() { (&smoothed, &strict) } else { (&strict, &smoothed) };
    let mut model_based = best.estimate().holding(other.estimate());
    let mut importance_sampling =
        importance::estimate(&Ratios::of(log, policy), best, strict.unseen_gain());

    let mut chosen_by_this_log = false;
    if let Some((agreement, comparison)) = nearest_fit(fitter, policy, options, known)? {
        chosen_by_this_log = agreement == 1.0;
        let noise = model_based.interval.map_or(0.0, |i| (i.high - i.low) / 8.0);
        if comparison.optimism > noise {
            importance_sampling = Err(NoSampling::ChosenByThisLog);
        }
        model_based = match chosen_by_this_log {
            true => comparison.held_out,
            false => model_based.widened(comparison.optimism, 0.0),
        };
    }
    let path = PathCoverage::new(log, policy, gamma)?;
    Ok(PolicyEvaluation {
        model_based,
        chosen_by_this_log,
        unseen_value,
        importance_sampling,
        path,
    })
}

/// The fit of this log that `policy` is most like, if it agrees closely enough with one, with their agreement.
fn nearest_fit(
    fitter: &Fitter,
    policy: &TargetPolicy,
    options: &FitOptions,
    known: Option<(&Fit, HeldOutComparison)>,
) -> Result<Option<(f64, HeldOutComparison)>, FitError> {
    let log = fitter.log;
    let choices: Vec<usize> =
        (0..log.shape().states()).filter(|&s| log.shape().actions(s) > 1).collect();
    let share = |of: &dyn Fn(usize) -> f64| -> f64 {
        choices.iter().map(|&state| of(state)).sum::<f64>() / choices.len() as f64
    };
    let likeliest = |state| policy.logged(state).map(|(_, p)| p).fold(0.0, f64::max);
    if choices.is_empty() || share(&likeliest) < MIN_AGREEMENT {
        return Ok(None);
    }
    let always_logged = (0..log.shape().states())
        .all(|state| log.shape().actions(state) == 0 || policy.unlogged(state) == 0.0);
    let agreement = |fit: &Fit| {
        let chance =
            |state: usize| fit.actions[state].map_or(0.0, |a| policy.probability(state, a));
        let agreement: f64 = share(&chance);
        if always_logged { agreement } else { agreement.min(1f64.next_down()) }
    };

    let usual = FitOptions {
        unseen_value: options.unseen_value,
        seed: options.seed,
        ..FitOptions::new(options.gamma)
    };
    let others = [usual, FitOptions { method: FitMethod::Empirical, ..usual }];
    let first = match known {
        Some((fit, comparison)) if agreement(fit) == 1.0 => return Ok(Some((1.0, comparison))),
        Some((fit, _)) => fit.clone(),
        None => fitter.fit(options)?,
    };
    let mut nearest = (agreement(&first), first, *options);
    for other in others.into_iter().filter(|other| other != options) {
        let fit = fitter.fit(&other)?;
        if agreement(&fit) > nearest.0 {
            nearest = (agreement(&fit), fit, other);
        }
    }
    let (agreement, fit, its_options) = nearest;
    if agreement < MIN_AGREEMENT {
        return Ok(None);
    }
    let comparison = match known.filter(|_| its_options == *options) {
        Some((_, comparison)) => comparison,
        None => CrossFit::new(fitter, &its_options)?.compare(fitter, &fit)?,
    };
    Ok(Some((agreement, comparison)))
}
