//! TD(0) prediction (Sutton and Barto, section 6.1).

use mdp_core::Transition;

use crate::agent::{Agent, Predictor};
use crate::rule::move_toward;
use crate::{Estimate, Learner, Step};

/// ```text
/// y    = r + γ (1 − d) V(s′)
/// V(s) ← V(s) + α [y − V(s)]
/// ```
#[inline(always)]
pub(crate) fn update(value: f64, alpha: f64, step: &Step<f64>) -> f64 {
    move_toward(value, alpha, step.bootstrap(step.next))
}

pub(crate) struct Td0(pub Predictor);

impl Learner for Td0 {
    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        let Predictor { table: v, gamma, .. } = &mut self.0;
        let (alpha, view) = (v.visit(step.state), Step::of(step, *gamma, |next| v[next]));
        v[step.state] = update(v[step.state], alpha, &view);
    }

    #[inline(always)]
    fn act(&mut self, state: usize) -> usize {
        self.0.act(state)
    }

    fn estimate(&self) -> Estimate {
        self.0.estimate()
    }
}
