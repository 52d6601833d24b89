//! Differential Q-learning, for the average reward (Wan, Naik and Sutton, 2021).
//!
//! ```text
//! δ      = r − ḡ + (1 − d) max Q(s′,·) − Q(s,a)
//! Q(s,a) ← Q(s,a) + α δ
//! ḡ      ← ḡ + η α δ
//! ```
//!
//! ḡ converges to the best gain, and Q to the relative values up to a constant, where the best gain
//! is the same from every state. The paper has no termination. Here an ended episode earns 0 for
//! ever, so that gain must then be 0, and a terminating step moves ḡ toward it: ḡ ← ḡ + α (0 − ḡ).

use crate::learner::{Aim, Criteria, Lookahead, Rule, Step, move_toward};

#[derive(Debug, Clone, Copy)]
pub struct DifferentialQ {
    /// η, the step size of the gain as a share of that of the values.
    pub eta: f64,
    /// ḡ
    pub gain: f64,
}

impl Default for DifferentialQ {
    fn default() -> Self {
        Self { eta: 0.1, gain: 0.0 }
    }
}

impl Rule for DifferentialQ {
    const AIM: Aim = Aim::OffPolicy;
    const CRITERIA: Criteria = Criteria::COMMON_GAIN;

    #[inline(always)]
    fn target(&self, step: &Step<impl Lookahead>) -> f64 {
        step.reward - self.gain + step.next.max()
    }

    #[inline(always)]
    fn adapt(&mut self, step: &Step<impl Lookahead>, alpha: f64, target: f64) {
        let gain = self.gain + self.eta * alpha * (target - step.value);
        self.gain = if step.terminated { move_toward(gain, alpha, 0.0) } else { gain };
    }

    fn gain(&self) -> Option<f64> {
        Some(self.gain)
    }
}
