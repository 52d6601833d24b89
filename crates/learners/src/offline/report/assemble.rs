//! Fits a log, compares the fit with the logger, and checks both against a model if there is one.

use std::borrow::Cow;
use std::time::Instant;

use mdp_core::formats::{LoggedEpisodes, Notice, PolicyTable};
use mdp_core::{Mdp, Policy, Sense};

use super::findings::{FitReport, PolicyReport, Truth, Verdict};
use super::options::ReportOptions;
use crate::offline::evaluation::{evaluate_behavior, evaluate_with};
use crate::offline::fitting::Fitter;
use crate::offline::held_out::CrossFit;
use crate::offline::{Alignment, Coverage, Fit, FitError, Log, TargetPolicy};
use crate::{PolicySource, dp};

/// Fits a policy to `episodes`, and says how it compares with the logger.
pub fn report(episodes: LoggedEpisodes, asked: &ReportOptions) -> Result<FitReport, FitError> {
    let began = Instant::now();
    let log = asked.log(episodes)?;
    let sense = log.sense();
    let options = asked.fit_options(sense)?;
    let model = asked.model.map(|mdp| posed_alike(mdp, options.gamma, sense)).transpose()?;
    let world = model.as_deref().map(|mdp| TrueModel::new(&log, mdp)).transpose()?;
    let mut notices = Vec::new();
    let given = asked.policy.as_ref().map(|p| resolve(p, &log, world.as_ref(), &mut notices));
    let given = given.transpose()?;

    let fitter = Fitter::new(&log, &options)?;
    let fit_and_cover = || {
        let fit = fitter.fit(&options)?;
        let policy = TargetPolicy::taking(&log, &fit.actions);
        Ok::<_, FitError>((fit, Coverage::new(&log, &policy, options.gamma)?))
    };
    let (fit, cross_fit) = rayon::join(fit_and_cover, || CrossFit::new(&fitter, &options));
    let (fit, coverage) = fit?;
    let comparison = cross_fit?.compare(&fitter, &fit)?;

    let evaluate = |(source, (target, policy)): (&PolicySource, (TargetPolicy, Option<Policy>))| {
        let estimates = match source {
            PolicySource::Behavior => evaluate_behavior(&fitter)?,
            _ => evaluate_with(&fitter, &target, &options, Some((&fit, comparison)))?,
        };
        let exact = world.as_ref().zip(policy).map(|(world, policy)| world.start_value(&policy));
        let (policy, estimates) = (source.name(), estimates.reported(sense));
        Ok::<_, FitError>(PolicyReport { policy, estimates, exact: exact.transpose()? })
    };
    Ok(FitReport {
        verdict: Verdict::of(comparison.improvement),
        held_out: comparison.held_out.reported(sense),
        behavior: comparison.behavior.reported(sense),
        improvement: comparison.improvement,
        values: fit.values.iter().map(|&value| sense.report(value)).collect(),
        start_value: sense.report(fit.start_value()),
        penalised_start_value: fit.penalised_start_value.map(|value| sense.report(value)),
        unseen_value: fit.unseen_value.map(|value| sense.report(value)),
        error_bound: fit.error_bound,
        gamma: options.gamma,
        method: options.method,
        sense,
        start: log.start_source,
        coverage,
        truth: world.as_ref().map(|world| world.truth(&fit)).transpose()?,
        evaluation: asked.policy.as_ref().zip(given).map(evaluate).transpose()?,
        seconds: began.elapsed().as_secs_f64(),
        notices,
        actions: fit.actions,
        log,
    })
}

/// The model with the log's discount and sign.
fn posed_alike(mdp: &Mdp, gamma: f64, sense: Sense) -> Result<Cow<'_, Mdp>, FitError> {
    let mut mdp = Cow::Borrowed(mdp);
    if mdp.gamma() != gamma {
        mdp = Cow::Owned(mdp.into_owned().with_gamma(gamma)?);
    }
    Ok(if mdp.sense() == sense { mdp } else { Cow::Owned(mdp.into_owned().with_sense(sense)) })
}

/// A policy as the log sees it and, with a model, as the model does.
fn resolve(
    source: &PolicySource,
    log: &Log,
    world: Option<&TrueModel>,
    notices: &mut Vec<Notice>,
) -> Result<(TargetPolicy, Option<Policy>), FitError> {
    let Some(TrueModel { mdp, alignment }) = world else {
        let target = match source {
            PolicySource::Behavior => TargetPolicy::behavior(log),
            PolicySource::Uniform => TargetPolicy::uniform(log),
            PolicySource::File(path) => {
                let table = PolicyTable::new(path.as_path(), log.state_labels())?;
                return resolve(&PolicySource::Table(table), log, None, notices);
            }
            PolicySource::Table(table) => {
                notices.extend_from_slice(table.notices());
                TargetPolicy::from_table(log, table)?
            }
            PolicySource::Optimal | PolicySource::OfModel(_) => return Err(FitError::NoModel),
        };
        return Ok((target, None));
    };
    let policy = match source {
        PolicySource::Behavior => alignment.policy(&TargetPolicy::behavior(log)),
        _ => {
            let (policy, said) = source.read(mdp)?;
            notices.extend(said);
            policy
        }
    };
    Ok((alignment.target(&policy), Some(policy)))
}

/// The true model, and where the log's states and actions lie in it.
struct TrueModel<'a> {
    mdp: &'a Mdp,
    alignment: Alignment<'a>,
}

impl<'a> TrueModel<'a> {
    fn new(log: &'a Log, mdp: &'a Mdp) -> Result<Self, FitError> {
        Ok(Self { mdp, alignment: Alignment::new(log, mdp)? })
    }

    fn start_value(&self, policy: &Policy) -> Result<f64, FitError> {
        Ok(self.start_of(&dp::evaluate(self.mdp, policy, &dp::Options::default())?))
    }

    fn start_of(&self, solution: &dp::Solution) -> f64 {
        self.mdp.sense().report(self.alignment.start_value(solution.values()))
    }

    fn truth(&self, fit: &Fit) -> Result<Truth, FitError> {
        let (mdp, options) = (self.mdp, dp::Options::default());
        let earned = dp::evaluate(mdp, &self.alignment.policy_of(fit), &options)?;
        let value =
            |logged| Some(mdp.sense().report(earned.values()[self.alignment.state(logged)?]));
        Ok(Truth {
            values: (0..fit.values.len()).map(value).collect(),
            start_value: self.start_of(&earned),
            optimal_start_value: self.start_of(&dp::solve(mdp, &options)?),
        })
    }
}
