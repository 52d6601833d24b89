//! Values and a policy from a log.

use mdp_core::random::Seed;
use mdp_core::{Mdp, Policy};
use serde::{Deserialize, Serialize};

use super::chain::SampledChain;
use super::pessimism::{LowerBound, RobustModel};
use super::q_replay::replay;
use super::sample::LogSample;
use super::valuation::Valuation;
use super::{FitError, Log};
use crate::dp::{self, Solution};

/// How a policy is chosen. Every method chooses only among the logged actions of a state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum FitMethod {
    /// The best policy by a lower confidence bound, valued in the empirical model.
    #[default]
    Pessimistic,
    /// The optimum of the empirical model. It believes lucky samples, and so overestimates.
    Empirical,
    /// Q-learning on replayed steps, which tends to the same optimum.
    QReplay,
}

impl FitMethod {
    /// Every method.
    pub const ALL: [Self; 3] = [Self::Pessimistic, Self::Empirical, Self::QReplay];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pessimistic => "pessimistic",
            Self::Empirical => "empirical",
            Self::QReplay => "q-replay",
        }
    }
}

/// How to fit a log, and to value policies from it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FitOptions {
    /// The discount γ.
    pub gamma: f64,
    /// The method.
    pub method: FitMethod,
    /// The value of a state that is not terminal and has no data, in place of the lowest return.
    pub unseen_value: Option<f64>,
    /// The scale of the pessimistic method's penalty, in standard errors.
    pub caution: f64,
    /// How many steps to replay. The default is 100 for each logged one, from 2 to 50 million.
    pub updates: Option<u64>,
    /// The master seed of replay, and of splitting the log.
    pub seed: u64,
}

impl FitOptions {
    /// The defaults, with discount `gamma`.
    pub fn new(gamma: f64) -> Self {
        let method = FitMethod::default();
        Self { gamma, method, unseen_value: None, caution: 1.0, updates: None, seed: 0 }
    }

    pub(super) fn check(&self) -> Result<(), FitError> {
        let refuse = |name, value, expected| Err(FitError::Option { name, value, expected });
        match self.unseen_value {
            Some(value) if !value.is_finite() => refuse("unseen_value", value, "a finite number"),
            _ if !(0.0..=1e6).contains(&self.caution) => {
                refuse("caution", self.caution, "0 or more")
            }
            _ => Ok(()),
        }
    }
}

/// A policy learned from a log, and what the log claims for it.
#[derive(Debug, Clone)]
pub struct Fit {
    /// The empirical model, on the log's states. An unseen state has one action, which ends the
    /// episode for the unseen value.
    pub model: Mdp,
    /// The value of each state.
    pub values: Vec<f64>,
    /// For each state with data, which of its logged actions to take.
    pub actions: Vec<Option<usize>>,
    /// How far `values` can be from exact **in the empirical model**. It says nothing of how far
    /// that model is from the world.
    pub error_bound: f64,
    /// For the pessimistic method, the value of the start with the penalties left in.
    pub penalised_start_value: Option<f64>,
    /// What unseen states were taken to be worth, if there are any.
    pub unseen_value: Option<f64>,
    /// The policy's exact value of the start in `model`, which replay's values only come near.
    pub(super) exact_claim: f64,
}

impl Fit {
    /// The value claimed for the start. The same data chose the policy, so it tends to be too high.
    pub fn start_value(&self) -> f64 {
        self.model.start_value(&self.values)
    }
}

/// Learns a policy from `log`.
pub fn fit(log: &Log, options: &FitOptions) -> Result<Fit, FitError> {
    Fitter::new(log, options)?.fit(options)
}

/// What every fit of one log, or of a part of it, has in common.
pub struct Fitter<'a> {
    pub log: &'a Log,
    pub gamma: f64,
    /// `None` if the log has no unseen state.
    pub unseen_value: Option<f64>,
    pub logger: Valuation<'a>,
}

impl<'a> Fitter<'a> {
    pub fn new(log: &'a Log, options: &FitOptions) -> Result<Self, FitError> {
        options.check()?;
        let gamma = options.gamma;
        let unseen = (0..log.shape().states()).find(|&state| log.is_unseen(state));
        let unseen_value =
            unseen.map(|state| log.unseen_value(state, options.unseen_value, gamma)).transpose()?;
        let logger =
            Valuation::new(SampledChain::of_logger(log), gamma, unseen_value.unwrap_or(0.0))?;
        Ok(Self { log, gamma, unseen_value, logger })
    }

    pub fn fit(&self, options: &FitOptions) -> Result<Fit, FitError> {
        let (log, whole) = (self.log, LogSample::whole(self.log));
        let (model, optimum) = self.optimum(whole)?;
        let parts = |s: &Solution| (s.values().to_vec(), s.policy().clone(), s.error_bound());
        let mut penalised_start_value = None;
        let (values, policy, error_bound) = match options.method {
            FitMethod::Empirical => parts(&optimum),
            FitMethod::Pessimistic => {
                let bound = self.lower_bound(whole, &optimum, options.caution)?;
                let earned = follow(&model, &bound.actions)?;
                // Only rounding can put the penalised value higher.
                let (penalised, claimed) = (bound.start_value, model.start_value(earned.values()));
                let rounding = bound.error_bound + earned.error_bound();
                let is_rounding = (claimed..=claimed + 2.0 * rounding).contains(&penalised);
                penalised_start_value = Some(if is_rounding { claimed } else { penalised });
                parts(&earned)
            }
            FitMethod::QReplay => {
                let updates = (100 * log.logged.steps.len() as u64).clamp(2_000_000, 50_000_000);
                let updates = options.updates.unwrap_or(updates);
                let q = replay(log, &model, updates, Seed::new(options.seed, 0));
                let values = q.state_values();
                let gaps = values.iter().zip(optimum.values()).map(|(a, b)| (a - b).abs());
                let error_bound = gaps.fold(0.0, f64::max) + optimum.error_bound();
                (values, Policy::greedy(&q), error_bound)
            }
        };
        let (actions, unseen_value) = (whole.logged_actions(&model, &policy), self.unseen_value);
        let exact_claim = match options.method {
            FitMethod::QReplay => model.start_value(follow(&model, &actions)?.values()),
            FitMethod::Pessimistic | FitMethod::Empirical => model.start_value(&values),
        };
        Ok(Fit {
            model,
            values,
            actions,
            error_bound,
            penalised_start_value,
            unseen_value,
            exact_claim,
        })
    }

    /// The actions that `sample` alone would choose. Replay is stood in for by its limit.
    pub fn choose(
        &self,
        sample: LogSample,
        options: &FitOptions,
    ) -> Result<Vec<Option<usize>>, FitError> {
        let (model, optimum) = self.optimum(sample)?;
        Ok(match options.method {
            FitMethod::Pessimistic => self.lower_bound(sample, &optimum, options.caution)?.actions,
            FitMethod::Empirical | FitMethod::QReplay => {
                sample.logged_actions(&model, optimum.policy())
            }
        })
    }

    /// The empirical model of `sample`, and its solution.
    fn optimum(&self, sample: LogSample) -> Result<(Mdp, Solution), FitError> {
        let model = sample.empirical_model(self.gamma, |state| self.past_data(state))?;
        let optimum = dp::solve(&model, &dp::Options::default())?;
        Ok((model, optimum))
    }

    fn lower_bound(
        &self,
        sample: LogSample,
        optimum: &Solution,
        caution: f64,
    ) -> Result<LowerBound, FitError> {
        RobustModel::new(sample, self.gamma, caution, optimum.values(), &self.logger.values)
            .solve(|state| self.past_data(state))
    }

    /// What a state is worth to a sample that has no step from it.
    fn past_data(&self, state: usize) -> f64 {
        self.unseen_value.filter(|_| self.log.is_unseen(state)).unwrap_or(self.logger.values[state])
    }
}

/// The values of taking `actions` in the empirical `model` of a whole log.
fn follow(model: &Mdp, actions: &[Option<usize>]) -> Result<Solution, FitError> {
    let actions = actions.iter().map(|action| action.unwrap_or(0) as u32);
    let policy = Policy::deterministic(model, actions.collect())?;
    Ok(dp::evaluate(model, &policy, &dp::Options::default())?)
}
