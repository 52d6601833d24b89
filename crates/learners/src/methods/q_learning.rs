//! Q-learning (Watkins, 1989; Sutton and Barto, section 6.5).

use crate::learner::{Aim, Lookahead, Rule, Step};

/// Learns Q\* from any behaviour that keeps trying every action.
///
/// ```text
/// y      = r + γ (1 − d) max Q(s′,·)
/// Q(s,a) ← Q(s,a) + α [y − Q(s,a)]
/// ```
///
/// The mask d is 1 only on true termination. A step cut by a time limit still bootstraps.
#[derive(Debug, Clone, Copy)]
pub struct QLearning;

impl Rule for QLearning {
    const AIM: Aim = Aim::OffPolicy;

    #[inline(always)]
    fn target(&self, step: &Step<impl Lookahead>) -> f64 {
        // `bootstrap(v)` is r + γ (1 − d) v.
        step.bootstrap(step.next.max())
    }
}
