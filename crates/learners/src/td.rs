//! TD(0) prediction (Sutton and Barto, section 6.1).
//!
//! ```text
//! y    = r + γ (1 − d) V(s′)
//! V(s) ← V(s) + α [y − V(s)]
//! ```

use mdp_core::Transition;

use crate::agent::{Agent, Predictor};
use crate::{Estimate, Learner};

pub(crate) struct Td0(pub Predictor);

impl Learner for Td0 {
    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        let Predictor { table: v, gamma, .. } = &mut self.0;
        let target = step.target(*gamma, |next| v[next]);
        v.learn(step.state, target);
    }

    #[inline(always)]
    fn act(&mut self, state: usize) -> usize {
        self.0.act(state)
    }

    fn estimate(&self) -> Estimate {
        self.0.estimate()
    }
}
