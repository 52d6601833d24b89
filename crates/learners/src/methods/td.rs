//! TD(0) prediction (Sutton and Barto, section 6.1).
//!
//! ```text
//! y    = r + γ (1 − d) V(s′)
//! V(s) ← V(s) + α [y − V(s)]
//! ```

use crate::learner::{Aim, Lookahead, Rule, Step};

#[derive(Debug, Clone, Copy)]
pub struct Td0;

impl Rule for Td0 {
    const AIM: Aim = Aim::OnPolicy;

    #[inline(always)]
    fn target(&self, step: &Step<impl Lookahead>) -> f64 {
        // The expected value of s′ under the policy is V(s′).
        step.bootstrap(step.next.expected())
    }
}
