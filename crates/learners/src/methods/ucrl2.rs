//! UCRL2 (Jaksch, Ortner and Auer, 2010): whenever a pair's count doubles, act by the best of all
//! the models that the counts leave plausible.
//!
//! ```text
//! Q(s,a) = max over r̃, p̃ of  r̃ + γ Σ p̃ (1 − d) max Q(s′,·)
//!
//! |r̃ − r̂| ≤ c (r_max − r_min) √(7 ln(2 S A t / δ) / (2 N))
//! ‖p̃ − p̂‖₁ ≤ c √(14 S ln(2 A t / δ) / N)
//! ```
//!
//! The best p̃ moves as much probability as it may from the worst outcomes to the best state. The
//! paper has c = 1, and no discount.

use std::ops::Range;

use mdp_core::Outcome;

use super::model_based::{Knowledge, PairBuilder, PlanningModel};
use crate::learner::math::ln;

#[derive(Clone, Default)]
pub struct Ucrl2 {
    /// c
    scale: f64,
    delta: f64,
    /// The two bounds, for N = 1.
    reward_radius: f64,
    transition_radius: f64,
    /// The states that can follow the pair that was described last.
    successors: Range<usize>,
    /// The best value among them, and its state, unless it is that of an unseen state or of an ending.
    best: (f64, Option<usize>),
    /// The outcomes of a pair, each after its value.
    worst_first: Vec<(f64, Outcome)>,
}

impl PlanningModel for Ucrl2 {
    const FOLLOWS_VALUES: bool = true;

    fn prepare(&mut self, known: &Knowledge) {
        let (states, pairs) = (known.shape.states() as f64, known.shape.pairs() as f64);
        let log = |count: f64| ln((2.0 * count * known.steps as f64 / self.delta).max(1.0));
        self.reward_radius = self.scale * known.reward_range() * (3.5 * log(pairs)).sqrt();
        self.transition_radius = self.scale * (14.0 * states * log(pairs / states)).sqrt();
        // The values have changed, so `best` must be found again.
        self.successors = 0..0;
    }

    #[inline(always)]
    fn describe(&mut self, known: &Knowledge, pair: usize, row: &mut PairBuilder) {
        let n = known.counts.visits(pair);
        if n == 0.0 {
            return row.pay(known.highest_value());
        }
        let reward = known.counts.mean_reward(pair) + self.reward_radius / n.sqrt();
        row.pay(reward.min(known.highest_reward));

        let mut moved = (0.5 * self.transition_radius / n.sqrt()).min(1.0);
        let successors = known.successors(row.state);
        if self.successors != successors {
            self.best = best_among(successors.clone(), known);
            self.successors = successors;
        }
        match self.best {
            (_, Some(state)) => row.lead_to(state, moved),
            (value, None) => row.pay(known.gamma * moved * value),
        }
        let tallies = known.counts.tallies(pair).iter();
        self.worst_first.clear();
        self.worst_first.extend(tallies.map(|t| (known.value_after(t), t.outcome(t.count / n))));
        self.worst_first.sort_by(|a, b| a.0.total_cmp(&b.0));
        for &(_, Outcome { probability, next, terminated, .. }) in &self.worst_first {
            let taken = moved.min(probability);
            moved -= taken;
            if probability > taken && !terminated {
                row.lead_to(next, probability - taken);
            }
        }
    }
}

impl Ucrl2 {
    pub fn new(scale: f64, delta: f64) -> Self {
        Self { scale, delta, ..Self::default() }
    }
}

fn best_among(states: Range<usize>, known: &Knowledge) -> (f64, Option<usize>) {
    let is_deadline =
        known.unrolling().is_some_and(|unrolling| unrolling.split(states.start).1 == 0);
    let seen =
        known.seen_among(states).iter().map(|&s| (known.values[s as usize], Some(s as usize)));
    let unseen = (known.unseen > 0 && !is_deadline).then(|| (known.highest_value(), None));
    let places = seen.chain(unseen).chain(known.has_terminated.then_some((0.0, None)));
    places.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
}
