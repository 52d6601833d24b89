//! R-max (Brafman and Tennenholtz, 2002): a pair is worth the most that any could be, until it has
//! been tried m times.
//!
//! ```text
//! Q(s,a) = V_max                              if N(s,a) < m
//!          Σ p̂ [r̂ + γ (1 − d) max Q(s′,·)]    otherwise
//! ```
//!
//! The paper stops counting a known pair. This counts on, and plans again when the count doubles.

use super::model_based::{Knowledge, PairBuilder, PlanningModel};

#[derive(Clone, Copy)]
pub struct RMax {
    /// m
    pub tries: f64,
}

impl PlanningModel for RMax {
    fn next_plan_at(&self, visits: f64) -> f64 {
        if visits < self.tries { self.tries } else { 2.0 * visits }
    }

    fn describe(&mut self, known: &Knowledge, pair: usize, row: &mut PairBuilder) {
        if known.counts.visits(pair) < self.tries {
            row.pay(known.highest_value());
        } else {
            known.counts.outcomes(pair).for_each(|outcome| row.add(outcome));
        }
    }
}
