//! All that a log says, from one call. It fits the log, compares the fit with the logger, and checks
//! both against a model if there is one.

mod findings;

use std::time::Instant;

use mdp_core::Sense;
use mdp_core::formats::LoggedEpisodes;
use mdp_core::random::Seed;
use mdp_core::settings::Whole;

use super::alignment::Alignment;
use super::coverage::Doubts;
use super::cross_fit::{Fitter, Subject};
use super::evaluation::Fitted;
use super::fitting::{Fit, empirical_model, replay};
use super::log::{Log, taking};
use super::target::GivenPolicy;
use super::{Coverage, FitError, FitMethod, PathCoverage, ReportOptions};
use findings::changes;

pub use findings::{Change, FitReport, Verdict};

/// Fits a policy to `episodes`, and says how it compares with the logger.
pub fn report(episodes: LoggedEpisodes, options: &ReportOptions) -> Result<FitReport, FitError> {
    let began = Instant::now();
    options.check()?;
    let log = Log::new(episodes, options)?;
    let runs_out = log.check_dead_ends(options.unseen_value)?;
    let world = options.model.map(|mdp| Alignment::new(&log, mdp)).transpose()?;
    let seed = options.seed.map_or(0, |Whole(seed)| seed);
    let (fitter, caution) = (Fitter::new(&log, seed)?, options.caution());
    let model = &fitter.whole.model;
    let given =
        options.policy.as_ref().map(|source| GivenPolicy::read(source, model, world.as_ref()));
    let given = given.transpose()?;

    let empirical = empirical_model(model, fitter.unseen_values()[0])?;
    let mut fit = Fit::new(&fitter, &empirical, caution)?;
    if options.method == FitMethod::QReplay {
        fit = replay(model, &fit, options.updates.map(|Whole(steps)| steps), Seed::new(seed, 0));
    }
    let policy = taking(&fit.actions);
    let (comparison, (doubts, occupancy)) = rayon::join(
        || fitter.compare(Subject::Chosen(caution, &fit.actions)),
        || (Doubts::new(&fitter, &fit.actions, options.exact_rewards), model.occupancy(&policy)),
    );
    let (comparison, occupancy) = (comparison?, occupancy?);
    let fitted =
        Fitted { fitter: &fitter, empirical: &empirical, caution, fit: &fit, comparison, doubts };

    let claim = log.start_value(|state| fit.values.by_state[state]);
    let penalty = caution.map(|caution| fitter.whole.total_penalty(caution, &policy, &occupancy));
    let improvement = comparison.improvement.unless(doubts.any()).map(|gain| gain * log.unit.abs());
    let q = log.pairs().map(|(at, pair)| log.report(model.q(&at, pair, &fit.values)));
    let path = PathCoverage::new(model, &policy, &occupancy, comparison.leaves);
    let visits: Vec<u64> = model.pairs.iter().map(|pair| pair.visits as u64).collect();
    Ok(FitReport {
        verdict: Verdict::of(improvement),
        held_out: comparison.value.unless(doubts.any()).map(|value| log.report(value)),
        behavior: fitter.logger().value.unless(doubts.noise).map(|value| log.report(value)),
        improvement,
        changes: changes(&fitter, &fit),
        values: fit.values.by_state.iter().map(|&value| log.report(value)).collect(),
        start_value: log.report(claim),
        penalised_start_value: penalty.map(|penalty| log.report(claim - penalty)),
        unseen_value: runs_out.then(|| log.report(log.unseen_value)),
        error_bound: fit.error_bound,
        gamma: log.gamma,
        method: options.method,
        sense: Sense::from_costs(log.logged.costs),
        start: log.start_source,
        coverage: Coverage::new(model, path),
        truth: world.map(|world| world.truth(&policy)).transpose()?,
        evaluation: given.as_ref().map(|given| fitted.evaluate(given)).transpose()?,
        seconds: began.elapsed().as_secs_f64(),
        notices: given.map_or(Vec::new(), |given| given.notices),
        q: q.collect(),
        actions: fit.actions.clone(),
        model: empirical.estimated(visits.iter().sum()),
        visits,
        log,
    })
}
