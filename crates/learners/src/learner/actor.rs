//! What the policy-gradient methods share: a softmax policy, and the values of states.

use mdp_core::random::{Role, Seed, Stream};
use mdp_core::settings::{SettingError, Settings};
use mdp_core::{PairTable, Policy, Transition};

use super::math::exp;
use super::{Estimate, Learner, StepSize, StepSizes, Task, greedy, move_toward};

/// The update of a method that improves its policy directly.
pub trait PolicyGradient: Clone + Send + Sync + 'static {
    /// Learns from `step`, now or at the end of its episode.
    fn update(&mut self, tables: &mut ActorAndCritic, step: &Transition);
}

/// The settings of an [`ActorAndCritic`].
#[derive(Debug, Clone, Copy)]
pub struct ActorSettings {
    /// β, for rewards of size 1, unless it `is_absolute`.
    beta: f64,
    is_absolute: bool,
    /// The preference for each state's first action at the start. That for the others is 0.
    preference: f64,
    alpha: StepSize,
    initial: f64,
}

impl ActorSettings {
    /// Reads `beta`, `units` and `preference` for the actor, and `alpha` and `initial` for the critic.
    pub fn read(s: &mut Settings, alpha: StepSize) -> Result<Self, SettingError> {
        Ok(Self {
            beta: s.number("beta", 0.1, 0.0..=1e100)?,
            is_absolute: s.choice("units", &[("relative", false), ("absolute", true)])?,
            preference: s.number("preference", 0.0, -100.0..=100.0)?,
            alpha: StepSize::read(s, alpha)?,
            initial: s.number("initial", 0.0, -1e100..=1e100)?,
        })
    }

    /// A run of `method` that has seen nothing yet.
    pub fn learner<M: PolicyGradient>(
        self,
        method: M,
        task: &Task,
        seed: Seed,
    ) -> impl Learner + use<M> {
        let first = |_, action| if action == 0 { self.preference } else { 0.0 };
        let preferences = PairTable::from_fn(&task.shape, first);
        let largest = task.rewards.start().abs().max(task.rewards.end().abs());
        let unit = if self.is_absolute || largest == 0.0 { 1.0 } else { largest };
        let initial = |state| if task.shape.actions(state) > 0 { self.initial } else { 0.0 };
        let tables = ActorAndCritic {
            gamma: task.gamma,
            policy: Policy::softmax(&preferences, 1.0).table(),
            preferences,
            beta: self.beta / unit,
            values: (0..task.shape.states()).map(initial).collect(),
            alpha: StepSizes::new(self.alpha.schedule(task), task.shape.states()),
        };
        GradientLearner { method, tables, stream: seed.stream(Role::Agent) }
    }
}

/// The actor is π(a|s) ∝ exp h(s,a), where h is a table of preferences. The critic is V.
pub struct ActorAndCritic {
    pub gamma: f64,
    preferences: PairTable<f64>,
    policy: PairTable<f64>,
    beta: f64,
    pub values: Vec<f64>,
    alpha: StepSizes,
}

impl ActorAndCritic {
    /// h ← h + β `weight` ∇ ln π(`action` | `state`), where ∂ ln π(a|s) / ∂h(s,b) = \[a = b\] − π(b|s).
    pub fn ascend(&mut self, state: usize, action: usize, weight: f64) {
        let (preferences, policy) = (self.preferences.row_mut(state), self.policy.row_mut(state));
        for (other, (h, p)) in preferences.iter_mut().zip(&*policy).enumerate() {
            *h += self.beta * weight * (f64::from(other == action) - p);
        }
        let best = greedy::max_one_by_one(preferences);
        policy.iter_mut().zip(&*preferences).for_each(|(p, h)| *p = exp(h - best));
        let share = 1.0 / policy.iter().sum::<f64>();
        policy.iter_mut().for_each(|p| *p *= share);
    }

    /// V(s) ← V(s) + α [`target` − V(s)]. Returns the error in the brackets.
    pub fn learn_value(&mut self, state: usize, target: f64) -> f64 {
        let value = self.values[state];
        self.values[state] = move_toward(value, self.alpha.visit(state), target);
        target - value
    }
}

struct GradientLearner<M> {
    method: M,
    tables: ActorAndCritic,
    stream: Stream,
}

impl<M: PolicyGradient> Learner for GradientLearner<M> {
    fn act(&mut self, state: usize) -> usize {
        self.stream.word().second().weighted(self.tables.policy.row(state), 1.0)
    }

    fn observe(&mut self, step: &Transition) {
        self.method.update(&mut self.tables, step);
        self.tables.alpha.observe(step);
    }

    fn estimate(&self) -> Estimate {
        Estimate::States(self.tables.values.clone())
    }

    fn policy(&self) -> Option<PairTable<f64>> {
        Some(self.tables.policy.clone())
    }
}
