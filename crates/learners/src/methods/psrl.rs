//! Posterior sampling (Strens, 2000; Osband, Russo and Van Roy, 2013): before each episode, draw a
//! model from the posterior, and act optimally in it until the episode ends.
//!
//! ```text
//! p̃(·|s,a) ~ Dirichlet(N(s,a,·) + α / S)
//! r̃(s,a)   ~ the mean of a normal-gamma posterior
//! Q(s,a)   = r̃ + γ Σ p̃ (1 − d) max Q(s′,·)
//! ```
//!
//! The prior is the paper's. It has α = 1 and, on rewards that are scaled to run from 0 to 1, a mean and
//! a variance of 1 that count as one observation. Without short episodes, the paper draws again whenever
//! a pair's count has doubled.

use mdp_core::random::{Role, Seed, Stream};
use rand_distr::{Distribution, Gamma, StandardNormal};

use super::model_based::{Knowledge, LONGEST_EPISODE, PairBuilder, PlanningModel};
use crate::learner::Task;
use crate::learner::math::raise;

/// The last so much of a row's probability goes to one state, which keeps the row sparse.
const NEGLIGIBLE: f64 = 1e-3;

pub struct Psrl {
    /// α
    prior: f64,
    has_episodes: bool,
    random: Stream,
    /// Under a horizon, by pair of one stage: where its draws begin, so that all stages get the same.
    streams: Vec<Stream>,
    weights: Vec<f64>,
}

impl PlanningModel for Psrl {
    const PLANS_EACH_EPISODE: bool = true;
    const IS_DRAWN: bool = true;

    fn next_plan_at(&self, visits: f64) -> f64 {
        if self.has_episodes { f64::INFINITY } else { (2.0 * visits).max(1.0) }
    }

    fn prepare(&mut self, _: &Knowledge) {
        let random = &mut self.random;
        self.streams.fill_with(|| Stream { state: [(); 4].map(|()| random.word().0) });
    }

    #[inline(always)]
    fn describe(&mut self, known: &Knowledge, pair: usize, row: &mut PairBuilder) {
        let mut repeated = pair.checked_rem(self.streams.len()).map(|pair| self.streams[pair]);
        let (tallies, random) =
            (known.counts.tallies(pair), repeated.as_mut().unwrap_or(&mut self.random));
        row.pay(mean_reward(known, pair, random));

        // Independent gamma variables, divided by their sum, have a Dirichlet distribution.
        self.weights.clear();
        self.weights.extend(tallies.iter().map(|tally| gamma(tally.count, random)));
        let prior_weight = if tallies.is_empty() { 1.0 } else { gamma(self.prior, random) };
        let share = 1.0 / (prior_weight + self.weights.iter().sum::<f64>());
        for (tally, weight) in
            tallies.iter().zip(&self.weights).filter(|(tally, _)| !tally.terminated)
        {
            row.lead_to(tally.next as usize, weight * share);
        }

        // The prior's part is spread by breaking a stick: each Beta(1, α) piece goes to a uniform state.
        let (states, mut left) =
            (known.seen_among(known.successors(row.state)), prior_weight * share);
        let places = states.len() + usize::from(known.has_terminated);
        while left > 0.0 {
            let word = random.word();
            let kept = if left < NEGLIGIBLE {
                0.0
            } else {
                raise(1.0 - word.first().unit(), 1.0 / self.prior)
            };
            // The place after the last state is the end of the episode.
            if let Some(&next) = states.get(word.second().below(places)) {
                row.lead_to(next as usize, left * (1.0 - kept));
            }
            left *= kept;
        }
    }
}

impl Psrl {
    /// With α = `prior`, which is positive.
    pub fn new(prior: f64, task: &Task, seed: Seed) -> Self {
        let random = seed.stream(Role::Planning);
        let repeated = task.repetition.map_or(0, |it| task.shape.pairs() / it.unrolling.horizon);
        let has_episodes = u64::from(task.time_limit) <= LONGEST_EPISODE;
        Self { prior, has_episodes, random, streams: vec![random; repeated], weights: Vec::new() }
    }
}

/// Draws the variance of the rewards of `pair`, and then their mean.
#[inline(always)]
fn mean_reward(known: &Knowledge, pair: usize, random: &mut Stream) -> f64 {
    let (top, unit) = (known.highest_reward, known.reward_range().max(f64::MIN_POSITIVE));
    // Rewards are measured from the prior's mean, and the prior is one more observation.
    let (mut count, mut sum, mut squares) = (1.0, 0.0, 1.0);
    for tally in known.counts.tallies(pair) {
        let reward = (tally.mean_reward - top) / unit;
        count += tally.count;
        sum += tally.count * reward;
        squares += tally.count * reward * reward + tally.scatter / unit / unit;
    }
    let noise: f64 = StandardNormal.sample(random);
    let variance = (squares - sum * sum / count) / (2.0 * gamma(count / 2.0, random));
    top + unit * (sum / count + noise * (variance / count).sqrt())
}

#[inline(always)]
fn gamma(shape: f64, random: &mut Stream) -> f64 {
    Gamma::new(shape, 1.0).expect("the shape is positive").sample(random)
}
