//! SARSA and Expected SARSA (Sutton and Barto, sections 6.4 and 6.6).
//!
//! Both learn the values of the policy that they follow. With a fixed ε, that is the best ε-greedy
//! policy, which pays for its exploring; so they do not converge to Q\* unless ε decays.

use crate::learner::{Aim, Lookahead, Rule, Step};

/// Bootstraps from the action that it takes next.
///
/// ```text
/// y = r + γ (1 − d) Q(s′,a′)
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Sarsa;

impl Rule for Sarsa {
    const AIM: Aim = Aim::OnPolicy;
    const CHOOSES_FIRST: bool = true;

    #[inline(always)]
    fn target(&self, step: &Step<impl Lookahead>) -> f64 {
        step.bootstrap(step.next.chosen())
    }
}

/// Averages over the actions that it might take next, which removes the noise of choosing one.
///
/// ```text
/// y = r + γ (1 − d) Σ π(a′|s′) Q(s′,a′)
/// ```
#[derive(Debug, Clone, Copy)]
pub struct ExpectedSarsa;

impl Rule for ExpectedSarsa {
    const AIM: Aim = Aim::OnPolicy;

    #[inline(always)]
    fn target(&self, step: &Step<impl Lookahead>) -> f64 {
        step.bootstrap(step.next.expected())
    }
}
