//! UCBVI (Azar, Osband and Munos, 2017): before each episode, solve the counted model with a bonus
//! on every reward.
//!
//! ```text
//! Q(s,a) = r̂ + c b(s,a) + γ Σ p̂ (1 − d) V(s′)        V(s) = min(V_max, max Q(s,·))
//!
//! Hoeffding:  b = 7 H L / √N                          L = ln(5 S A t / δ)
//! Bernstein:  b = √(8 L σ² / N) + 14 H L / (3 N)      σ² = Var[r + γ (1 − d) V(s′)]
//! ```
//!
//! The paper has c = 1, and its H is the horizon, which bounds the values. Here H is V_max − V_min
//! in Hoeffding's bonus. Bernstein's takes H and σ² from the last plan's values, and leaves out the
//! paper's third term, which allows for their error.

use super::model_based::{Knowledge, PairBuilder, PlanningModel};
use crate::learner::math::ln;

#[derive(Clone, Copy)]
pub enum Bonus {
    Hoeffding,
    Bernstein,
}

#[derive(Clone, Copy)]
pub struct Ucbvi {
    bonus: Bonus,
    /// c
    scale: f64,
    delta: f64,
    /// L
    log: f64,
    /// H
    span: f64,
}

impl PlanningModel for Ucbvi {
    const PLANS_EACH_EPISODE: bool = true;

    fn prepare(&mut self, known: &Knowledge) {
        self.log = ln(5.0 * known.shape.pairs() as f64 * known.steps as f64 / self.delta);
        self.span = match self.bonus {
            Bonus::Hoeffding => known.highest_value() - known.lowest_value(),
            Bonus::Bernstein => known.reward_range() + known.gamma * span_of_values(known),
        };
    }

    #[inline(always)]
    fn describe(&mut self, known: &Knowledge, pair: usize, row: &mut PairBuilder) {
        let (n, Self { log, span, .. }) = (known.counts.visits(pair), *self);
        if n == 0.0 {
            return row.pay(f64::INFINITY);
        }
        // Targets are measured from V(s), which they lie near, so that their squares lose no digits.
        let (per_visit, origin) = (1.0 / n, known.values[row.state]);
        let (mut mean, mut mean_square) = (0.0, 0.0);
        for outcome in known.counts.tallies(pair) {
            let target = outcome.mean_reward + known.gamma * known.value_after(outcome) - origin;
            let probability = outcome.count * per_visit;
            mean += probability * target;
            mean_square += probability * target * target + outcome.scatter * per_visit;
            row.add(outcome.outcome(probability));
        }
        let variance = (mean_square - mean * mean).max(0.0);
        let bonus = match self.bonus {
            Bonus::Hoeffding => 7.0 * span * log * per_visit.sqrt(),
            Bonus::Bernstein => {
                (8.0 * log * variance * per_visit).sqrt() + 14.0 / 3.0 * span * log * per_visit
            }
        };
        row.pay(self.scale * bonus);
    }
}

impl Ucbvi {
    pub fn new(bonus: Bonus, scale: f64, delta: f64) -> Self {
        Self { bonus, scale, delta, log: 0.0, span: 0.0 }
    }
}

fn span_of_values(known: &Knowledge) -> f64 {
    let values = known.seen.iter().map(|&state| known.values[state as usize]);
    let values = values.chain(known.has_terminated.then_some(0.0));
    values.clone().fold(f64::NEG_INFINITY, f64::max) - values.fold(f64::INFINITY, f64::min)
}
