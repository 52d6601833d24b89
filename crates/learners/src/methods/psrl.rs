//! Posterior sampling (Strens, 2000; Osband, Russo and Van Roy, 2013): before each episode, draw a
//! model from the posterior, and act optimally in it.
//!
//! ```text
//! p̃(·|s,a) ~ Dirichlet(N(s,a,·), α)
//! Q(s,a) = Σ p̃ [r̃ + γ (1 − d) max Q(s′,·)]
//! ```
//!
//! The prior's weight α goes to one further outcome, which pays the highest reward. It leads to a
//! state drawn from those seen so far, or ends the episode. The paper spreads α over all states,
//! which makes every row dense.

use mdp_core::Outcome;
use mdp_core::random::{Role, Seed, Stream};
use rand_distr::{Distribution, Gamma, StandardNormal};

use super::model_based::{Knowledge, PairBuilder, PlanningModel};

pub struct Psrl {
    /// Gamma(α, 1)
    prior: Gamma<f64>,
    random: Stream,
    weights: Vec<f64>,
}

impl PlanningModel for Psrl {
    const PLANS_EACH_EPISODE: bool = true;

    #[inline(always)]
    fn describe(&mut self, known: &Knowledge, pair: usize, row: &mut PairBuilder) {
        let (tallies, random) = (known.counts.tallies(pair), &mut self.random);
        // Independent gamma variables, divided by their sum, have a Dirichlet distribution.
        self.weights.clear();
        self.weights.extend(tallies.iter().map(|tally| gamma(tally.count).sample(random)));
        let prior_weight = if tallies.is_empty() { 1.0 } else { self.prior.sample(random) };
        let share = 1.0 / (prior_weight + self.weights.iter().sum::<f64>());

        for (tally, weight) in tallies.iter().zip(&self.weights) {
            let mut outcome = tally.outcome(weight * share);
            if tally.scatter > 0.0 {
                let noise: f64 = StandardNormal.sample(random);
                outcome.reward += noise * tally.scatter.sqrt() / tally.count;
            }
            row.add(outcome);
        }
        let next = known.seen.get(random.word().first().below(known.seen.len() + 1));
        row.add(Outcome {
            probability: prior_weight * share,
            next: next.map_or(0, |&next| next as usize),
            reward: known.highest_reward,
            terminated: next.is_none(),
        });
    }
}

impl Psrl {
    /// With α = `prior`, which is positive.
    pub fn new(prior: f64, seed: Seed) -> Self {
        Self { prior: gamma(prior), random: seed.stream(Role::Planning), weights: Vec::new() }
    }
}

#[inline(always)]
fn gamma(shape: f64) -> Gamma<f64> {
    Gamma::new(shape, 1.0).expect("the shape is positive")
}
