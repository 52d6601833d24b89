//! Values and a policy from a log.

use std::io::{self, Write};
use std::str::FromStr;

use mdp_core::formats::{ANY, CsvWriter};
use mdp_core::random::Seed;
use mdp_core::settings::SettingError;
use mdp_core::{Mdp, Policy};

use super::caution::cautious_model;
use super::q_replay::replay;
use super::{Error, Log};
use crate::dp;

/// How a policy is chosen. Every method chooses only among the logged actions of a state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Method {
    /// The best policy by a lower confidence bound, valued in the empirical model.
    #[default]
    Pessimistic,
    /// The optimum of the empirical model. It believes lucky samples, and so overestimates.
    Empirical,
    /// Q-learning on replayed steps, which tends to the same optimum. It needs the log's steps.
    QReplay,
}

impl Method {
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

impl FromStr for Method {
    type Err = SettingError;

    fn from_str(name: &str) -> Result<Self, SettingError> {
        let unknown = || SettingError::unknown("method", name, Self::ALL.map(Self::name));
        Self::ALL.into_iter().find(|method| method.name() == name).ok_or_else(unknown)
    }
}

/// What to ask of [`fit`].
#[derive(Debug, Clone, Copy)]
pub struct FitOptions {
    /// The discount γ.
    pub gamma: f64,
    /// The method.
    pub method: Method,
    /// The value of a state that is not terminal and has no data, in place of the lowest return.
    pub unseen_value: Option<f64>,
    /// The scale of the pessimistic method's penalty, in standard errors.
    pub caution: f64,
    /// How many steps to replay. The default is 100 for each logged one, from 2 to 50 million.
    pub updates: Option<u64>,
    /// The randomness of replay.
    pub seed: Seed,
}

impl FitOptions {
    /// The defaults, with discount `gamma`.
    pub fn new(gamma: f64) -> Self {
        let (method, seed) = (Method::default(), Seed::new(0, 0));
        Self { gamma, method, unseen_value: None, caution: 1.0, updates: None, seed }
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
}

/// Learns a policy from `log`.
pub fn fit(log: &Log, options: &FitOptions) -> Result<Fit, Error> {
    let FitOptions { gamma, caution, .. } = *options;
    if !(0.0..=1e6).contains(&caution) {
        return Err(Error::Option { name: "caution", value: caution, expected: "0 or more" });
    }
    let states = 0..log.shape.states();
    let unseen = states.clone().find(|&state| log.is_unseen(state));
    let unseen_value =
        unseen.map(|s| log.unseen_value(s, options.unseen_value, gamma)).transpose()?;
    let model = log.model(gamma, unseen_value.unwrap_or(0.0), |pair| log.outcomes(pair))?;
    let exactly = dp::Options::default();
    let optimum = dp::solve(&model, &exactly)?;

    let mut penalised_start_value = None;
    let (values, policy, error_bound) = match options.method {
        Method::Empirical => parts(&optimum),
        Method::Pessimistic => {
            let unseen_value = unseen_value.unwrap_or(0.0);
            let cautious = cautious_model(log, gamma, unseen_value, optimum.values(), caution)?;
            let bound = dp::solve(&cautious, &exactly)?;
            penalised_start_value = Some(cautious.start_value(bound.values()));
            parts(&dp::evaluate(&model, bound.policy(), &exactly)?)
        }
        Method::QReplay => {
            let updates = (100 * log.totals.steps).clamp(2_000_000, 50_000_000);
            let q = replay(log, &model, options.updates.unwrap_or(updates), options.seed)?;
            let values = q.state_values();
            let gaps = values.iter().zip(optimum.values()).map(|(a, b)| (a - b).abs());
            let error_bound = gaps.fold(0.0, f64::max) + optimum.error_bound();
            (values, Policy::greedy(&q), error_bound)
        }
    };
    let first_choice = |state| policy.choices(state).next().filter(|_| !log.is_unseen(state));
    let actions = states.map(|state| first_choice(state).map(|(action, _)| action)).collect();
    Ok(Fit { model, values, actions, error_bound, penalised_start_value, unseen_value })
}

fn parts(solution: &dp::Solution) -> (Vec<f64>, Policy, f64) {
    (solution.values().to_vec(), solution.policy().clone(), solution.error_bound())
}

impl Fit {
    /// The value claimed for the states in which the log's episodes start.
    pub fn start_value(&self) -> f64 {
        self.model.start_value(&self.values)
    }

    /// Writes the policy as a table. Its last row says to act at random wherever there is no data.
    pub fn write_policy(&self, out: impl Write) -> io::Result<()> {
        let mut table = CsvWriter::new(out, &["state", "action"])?;
        for (state, action) in self.actions.iter().enumerate() {
            if let Some(action) = *action {
                table.label(&self.model.state_label(state));
                table.label(&self.model.action_label(state, action)).end_row()?;
            }
        }
        table.label(ANY).label(ANY).end_row()?;
        table.finish()
    }
}
