//! Off-policy evaluation: the value of a given policy, from the log of another.

use mdp_core::{Mdp, PairTable};
use serde::Serialize;

use super::choice::Caution;
use super::coverage::Doubts;
use super::cross_fit::{Comparison, Fitter, Subject};
use super::fitting::Fit;
use super::importance::{self, ImportanceSampling, NoSampling};
use super::log::{Choices, following};
use super::model::{Values, ratio};
use super::options::CAUTION;
use super::target::GivenPolicy;
use super::{FitError, NoInterval, PathCoverage, ValueEstimate};

/// A policy that agrees with a fit in this share of its choices may owe much to the same luck.
const MIN_AGREEMENT: f64 = 0.75;
/// With estimated probabilities, importance sampling can bear this share of the path on thin pairs.
const HARMLESS_THIN_SHARE: f64 = 0.01;

/// Estimates of a given policy's value of the start.
#[derive(Debug, Clone, Serialize)]
pub struct PolicyEvaluation {
    /// The policy's name.
    pub policy: String,
    /// Its value by the method of the headline.
    pub doubly_robust: ValueEstimate,
    /// How much better that is than the logger's.
    pub improvement: ValueEstimate,
    /// Its value in the empirical model, with the margins of error of `doubly_robust`.
    pub model_based: ValueEstimate,
    /// Whether fitting this log gives this very policy. The three estimates are then those of that fit.
    pub chosen_by_this_log: bool,
    /// The lowest that the intervals assume past the data, if the policy can leave it.
    pub unseen_value: Option<f64>,
    /// The estimates that reweight episodes.
    #[serde(flatten, serialize_with = "importance::serialize")]
    pub importance_sampling: Result<ImportanceSampling, NoSampling>,
    /// How well the log covers the policy's path.
    #[serde(flatten)]
    pub path: PathCoverage,
    /// Its exact value, if a model was given.
    pub exact: Option<f64>,
}

/// A fit of the log, and all that is known of it.
pub struct Fitted<'a> {
    pub fitter: &'a Fitter<'a>,
    pub empirical: &'a Mdp,
    pub caution: Caution,
    pub fit: &'a Fit,
    pub comparison: Comparison,
    pub doubts: Doubts,
}

/// The fit of this log that is most like a given policy.
struct NearestFit {
    /// The share of the policy's choices that are the fit's.
    agreement: f64,
    comparison: Comparison,
    /// How much more the fit claims than is held out.
    luck: f64,
}

impl Fitted<'_> {
    /// The estimates for a policy, in the log's own unit and sign.
    pub fn evaluate(&self, given: &GivenPolicy) -> Result<PolicyEvaluation, FitError> {
        let (fitter, log, model) = (self.fitter, self.fitter.log, &self.fitter.whole.model);
        let policy = following(&given.chances);
        // An action that the log does not show counts as the logger's choice.
        let values = model.values(&model.shrunk(0.0, &policy), &fitter.whole.logger);
        let (claim, occupancy) =
            (log.start_value(|s| values.by_state[s]), model.occupancy(&policy)?);
        let nearest = if given.is_logger { None } else { self.nearest_fit(&given.chances)? };
        let luck = nearest.as_ref().map_or(0.0, |fit| fit.luck);
        let same_fit = nearest.filter(|fit| fit.agreement == 1.0).map(|fit| fit.comparison);
        let (found, [below, above]) = match same_fit {
            Some(comparison) => (comparison, [0.0; 2]),
            None if given.is_logger => (fitter.logger(), [0.0; 2]),
            None => (
                fitter.compare(Subject::Given(&given.chances))?,
                self.unknown(&policy, &occupancy, claim),
            ),
        };
        let path = PathCoverage::new(model, &policy, &occupancy, found.leaves);
        let reported = |value: ValueEstimate| value.within(log.returns).map(|v| log.report(v));

        let is_guessed = !given.is_logger && log.logged.behavior_probabilities.is_empty();
        let is_thin = is_guessed && path.on_thin_data > HARMLESS_THIN_SHARE;
        let fault = self.doubts.noise.or(is_thin.then_some(NoInterval::ThinBehavior));
        let finish_sampled = |estimate: ValueEstimate, harmless: f64| {
            let leaves = (below + above > harmless).then_some(NoInterval::LeavesData);
            reported(estimate.unless(fault.or(leaves)))
        };
        let standard_error = found.value.interval.map_or(0.0, |ends| (ends.high - ends.low) / 4.0);
        let importance_sampling = match luck > standard_error {
            true => Err(NoSampling::ChosenByThisLog),
            false => importance::estimate(model, given, &values, finish_sampled),
        };

        let chosen_by_this_log = same_fit.is_some();
        let lower = if chosen_by_this_log { 0.0 } else { below + luck };
        let doubt = if given.is_logger { self.doubts.noise } else { self.doubts.any() };
        let doubt = doubt.or((!(lower + above).is_finite()).then_some(NoInterval::LeavesData));
        let finish = |estimate: ValueEstimate| estimate.widened(lower, above).unless(doubt);
        let has_claim = !chosen_by_this_log && !found.value.value.is_nan();
        let model_based = if has_claim { found.value.moved_to(claim) } else { found.value };
        let improvement = finish(found.improvement).within(log.improvements());
        Ok(PolicyEvaluation {
            policy: given.name.clone(),
            doubly_robust: reported(finish(found.value)),
            improvement: improvement.map(|gain| gain * log.unit.abs()),
            model_based: reported(finish(model_based)),
            chosen_by_this_log,
            unseen_value: (below > 0.0).then(|| log.report(log.unseen_value)),
            importance_sampling,
            path,
            exact: given.exact,
        })
    }

    /// How far below and above its `claim` a policy could be, if anything may happen past the data.
    fn unknown(&self, policy: &impl Choices, occupancy: &[f64], claim: f64) -> [f64; 2] {
        let (log, model) = (self.fitter.log, &self.fitter.whole.model);
        let leaves =
            model.expectation(policy, occupancy, |at, row| model.leaves(at, row).iter().sum());
        if leaves == 0.0 {
            return [0.0; 2];
        }
        let nothing = Values { by_state: Vec::new(), outside: vec![0.0; log.stages()] };
        let inside = model.values(policy, &nothing);
        let assumed = claim - log.start_value(|state| inside.by_state[state]);
        [assumed - leaves * log.unseen_value, leaves * log.returns.high - assumed]
            .map(|gap| gap.max(0.0))
    }

    /// Tries this fit, the default one and the empirical optimum. None may be near enough.
    fn nearest_fit(&self, policy: &PairTable<f64>) -> Result<Option<NearestFit>, FitError> {
        let (fitter, log, mut nearest) = (self.fitter, self.fitter.log, None::<NearestFit>);
        // The states with a choice are those with several logged actions, or where the policy takes another.
        let choices =
            || (0..log.shape.states()).filter(|&s| policy.row(s).iter().any(|&p| p < 1.0));
        let share =
            |of: &dyn Fn(usize) -> f64| ratio(choices().map(of).sum(), choices().count() as f64);
        let most = share(&|state| policy.row(state).iter().copied().fold(0.0, f64::max));
        let others = [Some(CAUTION), None].into_iter().filter(|&other| other != self.caution);
        for caution in std::iter::once(self.caution).chain(others) {
            let best = nearest.as_ref().map_or(0.0, |fit| fit.agreement);
            if most < MIN_AGREEMENT || most == best {
                break;
            }
            let other =
                (caution != self.caution).then(|| Fit::new(fitter, self.empirical, caution));
            let other = other.transpose()?;
            let Fit { actions, values, .. } = other.as_ref().unwrap_or(self.fit);
            let agreement =
                share(&|state| actions[state].map_or(0.0, |a| policy[(state, a as usize)]));
            if agreement >= MIN_AGREEMENT && agreement > best {
                let comparison = match other {
                    Some(_) => fitter.compare(Subject::Chosen(caution, actions))?,
                    None => self.comparison,
                };
                // Where nothing is held out, the truth may be the lowest return.
                let held_out = comparison.value.value.max(log.returns.low);
                let luck =
                    f64::max(log.start_value(|state| values.by_state[state]) - held_out, 0.0);
                nearest = Some(NearestFit { agreement, comparison, luck });
            }
        }
        Ok(nearest)
    }
}
