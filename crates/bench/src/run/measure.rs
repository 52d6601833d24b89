//! Turns what a run has learned into a row of metrics.

use std::sync::Arc;

use learners::{Batch, Estimate, Tally};
use mdp_core::{ActionValues, PairTable, Policy};

use super::configs::PreparedConfig;
use super::model::SolvedModel;
use crate::metric::{FEW_VISITS, Metric, MetricRow};

/// Measures one run, checkpoint after checkpoint.
pub struct Meter<'a> {
    model: &'a SolvedModel,
    prepared: &'a PreparedConfig,
    before: Tally,
    /// The learner's choices until the last checkpoint.
    chosen: Choices,
    /// A bit for each greedy pair of the last table, with the loss, which stands while they do.
    greedy: Option<(Vec<u64>, f64)>,
    warm: Vec<f64>,
}

/// What a learner has chosen so far.
#[derive(Clone, Copy, Default)]
struct Choices {
    all: u64,
    optimal: u64,
    /// Σ N(s,a) [V\*(s) − Q\*(s,a)]
    regret: f64,
}

impl<'a> Meter<'a> {
    pub fn new(model: &'a SolvedModel, prepared: &'a PreparedConfig) -> Self {
        let (before, chosen) = Default::default();
        Self { model, prepared, before, chosen, greedy: None, warm: Vec::new() }
    }

    /// Measures a `run` of `batch`, whose table is now `estimate`.
    pub fn measure(&mut self, batch: &Batch, run: usize, estimate: &Estimate) -> MetricRow {
        let (model, PreparedConfig { config, exact, .. }) = (self.model, self.prepared);
        let (tally, visits) = (batch.tally(run), batch.visits(run));
        let (error, values) = (exact.distance(estimate), estimate.state_values());
        let q = match estimate {
            Estimate::Actions(q) if !config.predicts() => Some(q),
            _ => None,
        };
        let chosen = batch.chosen_visits(run).map(|visits| self.choices(&visits));
        let earlier = std::mem::replace(&mut self.chosen, chosen.unwrap_or_default());
        let policy_loss = if config.predicts() || !model.has_losses() {
            None
        } else if let Some(table) = batch.policy(run) {
            Some(Policy::stochastic(&model.mdp, table).map_or(f64::INFINITY, |own| self.loss(&own)))
        } else {
            q.map(|q| self.greedy_loss(q, &values))
        };
        let (before, sense) = (std::mem::replace(&mut self.before, tally), model.mdp.sense());
        let has_gain = model.mdp.criterion().has_gain();
        let start = if has_gain { batch.gain(run) } else { Some(model.mdp.start_value(&values)) };
        // A number that has overflowed is a failure.
        let checked = |number: f64| Some(if number.is_finite() { number } else { f64::INFINITY });
        MetricRow::of(|metric| match metric {
            Metric::RmsError => Some(error.rms),
            Metric::MaxError => Some(error.max),
            Metric::PolicyLoss => policy_loss,
            Metric::StartEstimate => checked(sense.report(start?)),
            Metric::OptimalRmsError if Arc::ptr_eq(exact, &model.optimal) => q.map(|_| error.rms),
            Metric::OptimalRmsError => q.map(|_| model.optimal.distance(estimate).rms),
            Metric::Reward => checked(sense.report(tally.reward)),
            Metric::EpisodeReward => checked(sense.report(tally.mean_episode_reward(&before)?)),
            Metric::Episodes => Some(tally.episodes as f64),
            Metric::Updates => Some(tally.updates as f64),
            Metric::RelativeError => Some(error.rms / config.target_size?),
            Metric::EpisodeLength => tally.mean_episode_length(&before),
            Metric::Regret => Some(chosen?.regret),
            Metric::RarelyTried => Some(self.rarely_tried(visits.as_ref()?) as f64),
            Metric::OptimalActions => Some(
                (chosen?.optimal - earlier.optimal) as f64 / (chosen?.all - earlier.all) as f64,
            ),
            Metric::StartSquaredError => {
                checked((sense.report(start?) - config.exact_start).powi(2))
            }
            Metric::Steps => Some(tally.steps as f64),
            Metric::StepsToTarget => None,
        })
    }

    /// A policy that has no proven value is a failure.
    fn loss(&mut self, policy: &Policy) -> f64 {
        let loss = self.model.loss(policy, &mut self.warm);
        loss.ok().filter(|loss| !loss.is_nan()).unwrap_or(f64::INFINITY)
    }

    /// The loss of the greedy policy of `q`, whose maxima are `values`.
    fn greedy_loss(&mut self, q: &ActionValues, values: &[f64]) -> f64 {
        if !q.entries().iter().fold(true, |all, value| all & value.is_finite()) {
            return f64::INFINITY;
        }
        let mut greedy = vec![0; q.entries().len().div_ceil(64)];
        for (state, best) in values.iter().enumerate() {
            for (pair, value) in q.shape().pairs_of(state).zip(q.row(state)) {
                greedy[pair / 64] |= u64::from(value == best) << (pair % 64);
            }
        }
        let loss = match &self.greedy {
            Some((last, loss)) if *last == greedy => *loss,
            _ => self.loss(&Policy::greedy(q)),
        };
        self.greedy = Some((greedy, loss));
        loss
    }

    fn choices(&self, visits: &PairTable<u64>) -> Choices {
        let (optimal, mut chosen) = (&self.model.optimal, Choices::default());
        // A smaller gap is an error of the solver's. Equal infinities have a gap of NaN, and so none.
        let noise = 2.0 * self.model.facts.error_bound;
        for (state, best) in optimal.v.iter().enumerate() {
            for (&times, value) in visits.row(state).iter().zip(optimal.q.row(state)) {
                let gap = best - value;
                chosen.all += times;
                match times > 0 && gap > noise {
                    true => chosen.regret += times as f64 * gap,
                    false => chosen.optimal += times,
                }
            }
        }
        chosen
    }

    fn rarely_tried(&self, visits: &PairTable<u64>) -> usize {
        let (exact, of_state) =
            (&self.prepared.exact, |state| visits.row(state).iter().sum::<u64>());
        match self.prepared.config.predicts() {
            true => exact.states().filter(|&state| of_state(state) < FEW_VISITS).count(),
            false => exact.pairs().filter(|&pair| visits.entries()[pair] < FEW_VISITS).count(),
        }
    }
}
