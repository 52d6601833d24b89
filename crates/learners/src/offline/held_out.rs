//! The value of the fitted policy, on data that did not choose it.
//!
//! This is cross-fitting (Chernozhukov et al., 2018). One half of the log chooses a policy, the
//! other values it, and they change places. The mean over a few such splits is H.
//!
//! Half a log chooses worse than a whole one, so H alone is too low where the policy is still
//! improving. Say that the halves claim C½ for their policies, the whole log C, and that the logger
//! is worth B. A share r of the halves' claimed gain was real, and the rest was luck. With twice the
//! data, the real share is 2r / (1 + r), by the Spearman–Brown formula:
//!
//! ```text
//! r = (H − B) / (C½ − B)        held out = B + 2r / (1 + r) · (C − B),  from H to C
//! ```
//!
//! C½ and H are smoothed alike, so if every half makes the same choices, r is 1 and the estimate is C.
//! If the halves gain nothing, it is H. If no gain is claimed, it is C less the halves' C½ − H.
//! From that goes the cost of acting at random in states that the log has not seen.

use mdp_core::random::Seed;
use rayon::prelude::*;

use super::chain::{self, SampledChain};
use super::estimate::{NoInterval, SamplingError, ValueEstimate};
use super::fitting::Fitter;
use super::halves::halves;
use super::new_states::{LoneStates, Loss};
use super::sample::LogSample;
use super::smoothing::{Smoothing, prior_visits};
use super::valuation::{ErrorByState, Valuation, start_error, too_poor};
use super::{Fit, FitError, FitOptions, Log, TargetPolicy};

const MAX_SPLITS: usize = 5;
/// The splits of a large log are few, since they cost more and differ less. One costs a unit for
/// each step and [`OUTCOME_COST`] for each distinct outcome.
const BUDGET: usize = 10_000_000;
const OUTCOME_COST: usize = 50;
/// The trials give the mean worth of such policies. The more of its claim is luck, the further this
/// one may fall below that mean: by this share of the luck.
const POLICY_SHORTFALL: f64 = 0.3;
/// Growth of the claim by less than this share of its gain is not worth solving for its error.
const NEGLIGIBLE_GROWTH: f64 = 0.05;

/// The fitted policy beside the logger.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct HeldOutComparison {
    /// The fitted policy's value of the start, on data that did not choose it.
    pub held_out: ValueEstimate,
    /// The logger's value of the start.
    pub behavior: ValueEstimate,
    /// The first less the second.
    pub improvement: ValueEstimate,
    /// How much more the log claims for the policy than `held_out`, if it does.
    pub optimism: f64,
}

/// Compares the policy of `fit`, which was made from `log` with `options`, with the logger.
pub fn held_out(log: &Log, fit: &Fit, options: &FitOptions) -> Result<HeldOutComparison, FitError> {
    let fitter = Fitter::new(log, options)?;
    CrossFit::new(&fitter, options)?.compare(&fitter, fit)
}

/// What one half makes of the policy that the other chose.
struct FoldResult {
    value: f64,
    /// The value by the half that chose it.
    claim: f64,
    values: Vec<f64>,
    error: ErrorByState,
    /// With the logger's value, by state.
    covariances: Vec<f64>,
    unseen_gain: f64,
    visits_to_new_states: f64,
}

/// The trials of every split.
pub struct CrossFit {
    trials: Vec<FoldResult>,
    prior_visits: f64,
    /// The lowest return, which is −∞ if neither the log nor the user gives one.
    lowest: f64,
}

impl CrossFit {
    pub fn new(fitter: &Fitter, options: &FitOptions) -> Result<Self, FitError> {
        let log = fitter.log;
        let outcomes = log.counts.outcome_count() * log.horizon.unwrap_or(1);
        let cost = log.logged.steps.len() + OUTCOME_COST * outcomes;
        let splits = (BUDGET / cost).clamp(1, MAX_SPLITS) as u64;
        let (prior_visits, lone) = (prior_visits(&fitter.logger), LoneStates::of(log));
        let both_ways = |split| {
            let halves = halves(log, Seed::new(options.seed, split));
            let [one, other] = halves.each_ref().map(|counts| LogSample { log, counts });
            let trial =
                |chooser, judge| trial(fitter, options, chooser, judge, prior_visits, &lone);
            <[_; 2]>::from(rayon::join(|| trial(one, other), || trial(other, one)))
        };
        let trials: Vec<_> = (0..splits).into_par_iter().flat_map_iter(both_ways).collect();
        // At γ = 1, half a log may show no way to end.
        let is_endless = |trial: &FoldResult| !(trial.value + trial.claim).is_finite();
        let trials = trials.into_iter().filter(|trial| !trial.as_ref().is_ok_and(is_endless));
        let lowest = options.unseen_value.unwrap_or_else(|| log.lowest_return(options.gamma));
        Ok(Self { trials: trials.collect::<Result<_, _>>()?, prior_visits, lowest })
    }

    pub fn compare(&self, fitter: &Fitter, fit: &Fit) -> Result<HeldOutComparison, FitError> {
        let (log, logger) = (fitter.log, &fitter.logger);
        let (behavior, claim) = (logger.estimate(), fit.exact_claim);
        if self.trials.is_empty() || !claim.is_finite() {
            let [held_out, improvement] = [claim, claim - behavior.value]
                .map(|value| ValueEstimate::without_interval(value, NoInterval::Endless));
            return Ok(HeldOutComparison { held_out, behavior, improvement, optimism: 0.0 });
        }
        let (judged, claimed) = (self.mean(|trial| trial.value), self.mean(|trial| trial.claim));
        let in_known_states = extrapolate(judged, claimed, claim, behavior.value);
        let optimism = claim - in_known_states;
        let visits = self.mean(|trial| trial.visits_to_new_states);
        let Loss { expected, greatest } = Loss::new(log, fit, visits, self.prior_visits);
        let [expected, greatest] =
            [expected, greatest].map(|loss| loss.min(in_known_states - self.lowest).max(0.0));
        let value = in_known_states - expected;

        // The halves bear out H and no more, so the interval allows for the whole step from it.
        let step = (in_known_states - judged).max(0.0);
        let below = step + POLICY_SHORTFALL * optimism + greatest - expected;
        let untested = untested_gain(fitter, fit, claim - claimed, optimism)?;
        let above = untested + expected + self.mean(|trial| trial.unseen_gain);
        let (error, error_of_gain) = self.errors(logger);
        let held_out = ValueEstimate::new(value, error).widened(below, above);
        let improvement = ValueEstimate::new(value - behavior.value, error_of_gain)
            .widened(below + logger.unseen_gain(), above);
        let reason = too_poor(log).or(greatest.is_infinite().then_some(NoInterval::NewStates));
        let [held_out, improvement] =
            [held_out, improvement].map(|estimate| estimate.unless(reason));
        Ok(HeldOutComparison { held_out, behavior, improvement, optimism })
    }

    /// The sampling errors of H, and of H − B.
    ///
    /// The two halves of a split are independent. Further splits reuse their steps, and get no credit.
    fn errors(&self, logger: &Valuation) -> (SamplingError, SamplingError) {
        let (log, states) = (logger.chain.log, 0..logger.values.len());
        let variance = |state: usize| self.mean(|trial| trial.error.variances[state]) / 2.0;
        let third = self.mean(|trial| trial.error.third) / 4.0;
        let own = ErrorByState { variances: states.clone().map(variance).collect(), third };

        let logger_error = logger.error_by_state();
        let variance = |state: usize| {
            let covariance = self.mean(|trial| trial.covariances[state]);
            own.variances[state] + logger_error.variances[state] - 2.0 * covariance
        };
        let variances = states.clone().map(variance).collect();
        let of_gain = ErrorByState { variances, third: third - logger_error.third };

        let values: Vec<f64> = states.map(|state| self.mean(|trial| trial.values[state])).collect();
        let gains: Vec<f64> = values.iter().zip(&logger.values).map(|(v, b)| v - b).collect();
        let with_starts =
            |error: ErrorByState, values| error.total(log).plus(start_error(log, values));
        (with_starts(own, &values), with_starts(of_gain, &gains))
    }

    fn mean(&self, of: impl Fn(&FoldResult) -> f64) -> f64 {
        self.trials.iter().map(of).sum::<f64>() / self.trials.len() as f64
    }
}

/// The held-out value of the whole log's policy, from H, C½, C and B.
fn extrapolate(judged: f64, claimed_by_halves: f64, claimed: f64, logger: f64) -> f64 {
    let estimate = if claimed_by_halves > logger && claimed > logger {
        let real_share = ((judged - logger) / (claimed_by_halves - logger)).clamp(0.0, 1.0);
        // What the halves lose to the logger is no luck, and is not made good.
        logger.min(judged) + 2.0 * real_share / (1.0 + real_share) * (claimed - logger)
    } else {
        claimed - (claimed_by_halves - judged)
    };
    estimate.max(judged).min(claimed)
}

/// How far the policy may be above its estimate, where the whole log claims `growth` more than the
/// halves do, as when rewards are few. They can neither refute that part, nor measure its error.
fn untested_gain(fitter: &Fitter, fit: &Fit, growth: f64, optimism: f64) -> Result<f64, FitError> {
    let (log, unrefuted) = (fitter.log, growth.min(optimism).max(0.0));
    let share = growth / (fit.exact_claim - fitter.logger.start_value).abs();
    if growth <= 0.0 || share < NEGLIGIBLE_GROWTH {
        return Ok(unrefuted);
    }
    let chain = SampledChain::of_policy(log, &TargetPolicy::taking(log, &fit.actions)).reachable();
    let claim = Valuation::new(chain, fitter.gamma, fitter.unseen_value.unwrap_or(0.0))?;
    let high = claim.estimate().interval.map_or(claim.start_value, |interval| interval.high);
    Ok(unrefuted + share.min(1.0) * (high.min(claim.highest()) - claim.start_value).max(0.0))
}

fn trial(
    fitter: &Fitter,
    options: &FitOptions,
    chooser: LogSample,
    judge: LogSample,
    prior_visits: f64,
    lone: &LoneStates,
) -> Result<FoldResult, FitError> {
    let policy = TargetPolicy::taking(fitter.log, &fitter.choose(chooser, options)?);
    let (gamma, unseen_value) = (fitter.gamma, fitter.unseen_value.unwrap_or(0.0));
    let chain = |main, spare| Smoothing { main, spare, prior_visits }.chain(&policy);
    let claim = || {
        let model = chain(chooser, judge).model(gamma, unseen_value)?;
        Ok::<_, FitError>(model.start_value(&chain::values(&model)?))
    };
    let (claim, judged) =
        rayon::join(claim, || Valuation::new(chain(judge, chooser), gamma, unseen_value));
    let judged = judged?;
    Ok(FoldResult {
        value: judged.start_value,
        claim: claim?,
        error: judged.error_by_state(),
        covariances: judged.covariances(&fitter.logger),
        unseen_gain: judged.unseen_gain(),
        visits_to_new_states: lone.visits(&judged.occupancy),
        values: judged.values,
    })
}
