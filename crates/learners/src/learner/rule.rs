//! One-step update rules, as pure functions. One seed and many seeds run the same rule.

use mdp_core::bellman;

use super::{Aim, Criteria};

/// Q + α \[y − Q\]
pub fn move_toward(value: f64, alpha: f64, target: f64) -> f64 {
    value + alpha * (target - value)
}

/// A one-step control rule. [`OneStep`](crate::OneStep) makes a complete, fast learner of it.
/// Each run has its own copy, so a rule may keep state.
///
/// ```
/// use learners::{Control, Lookahead, OneStep, Rule, Step};
///
/// /// Q-learning that believes bad news only half as fast.
/// #[derive(Clone, Copy)]
/// struct Hysteretic;
///
/// impl Rule for Hysteretic {
///     const AIM: learners::Aim = learners::Aim::Unknown;
///
///     fn target(&self, step: &Step<impl Lookahead>) -> f64 {
///         step.bootstrap(step.next.max())
///     }
///
///     fn update(&self, value: f64, alpha: f64, target: f64) -> f64 {
///         let alpha = if target < value { alpha / 2.0 } else { alpha };
///         value + alpha * (target - value)
///     }
/// }
///
/// let algorithm = OneStep::new(Hysteretic, Control::default());
/// ```
pub trait Rule: Clone + Send + Sync + 'static {
    /// Whose values the rule learns.
    const AIM: Aim;

    /// Whether a′ is chosen before the update, so that [`Lookahead::chosen`] can see it.
    const CHOOSES_FIRST: bool = false;

    /// The criteria that the rule can learn.
    const CRITERIA: Criteria = Criteria::DISCOUNTED;

    /// The target y for Q(s,a).
    fn target(&self, step: &Step<impl Lookahead>) -> f64;

    /// The new Q(s,a). By default, Q(s,a) + α [y − Q(s,a)].
    fn update(&self, value: f64, alpha: f64, target: f64) -> f64 {
        move_toward(value, alpha, target)
    }

    /// Updates the rule's own state, after the update of Q(s,a). `step` is as it was before.
    fn adapt(&mut self, _step: &Step<impl Lookahead>, _alpha: f64, _target: f64) {}

    /// The estimate of the average reward, if the rule has one.
    fn gain(&self) -> Option<f64> {
        None
    }
}

/// What a rule sees of one step.
#[derive(Debug, Clone, Copy)]
pub struct Step<N> {
    /// Q(s,a)
    pub value: f64,
    /// r
    pub reward: f64,
    /// γ
    pub gamma: f64,
    /// d. A step that was merely cut by a time limit has not terminated.
    pub terminated: bool,
    /// γ (1 − d)
    pub discount: f64,
    /// The values of s′. They are 0 if the step terminated.
    pub next: N,
}

impl<N> Step<N> {
    /// r + γ (1 − d) `next_value`
    pub fn bootstrap(&self, next_value: f64) -> f64 {
        bellman::target(self.reward, self.discount, next_value)
    }
}

/// Ways to value the next state, s′, from its legal actions. A rule pays only for those that it calls.
pub trait Lookahead {
    /// max Q(s′,·)
    fn max(&self) -> f64;

    /// Σ π(a′|s′) Q(s′,a′), where π is the agent's exploring policy.
    fn expected(&self) -> f64;

    /// Q(s′,a′) for the action that the agent takes next.
    ///
    /// Where there is none, after a cut or without [`Rule::CHOOSES_FIRST`], this is its expectation.
    fn chosen(&self) -> f64;
}
