//! What a tabular method supplies: its update.

use mdp_core::{ActionValues, PairTable, bellman};

use super::{Agent, Experience, Rule};

/// The update of one run. [`Tabular`](crate::Tabular) makes a complete, fast learner of it.
///
/// ```
/// use learners::{Agent, Aim, Control, Experience, Method, Tabular};
///
/// /// Q-learning that learns from each step twice.
/// struct Twice;
///
/// impl Method for Twice {
///     #[inline(always)]
///     fn update(&mut self, agent: &mut Agent, step: &Experience) {
///         for _ in 0..2 {
///             agent.learn(step.entry, step.reward + agent.gamma * agent.max(step.successor));
///         }
///     }
/// }
///
/// let algorithm = Tabular::new(Control::default(), Aim::OffPolicy, |_agent, _seed| Twice);
/// ```
pub trait Method: 'static {
    /// Whether a′ is chosen before the update, so that [`Agent::next_value`] can see it.
    const CHOOSES_FIRST: bool = false;

    /// Sees `step` while the agent is still as it was when it chose, and before it chooses again.
    fn prepare(&mut self, _agent: &mut Agent, _step: &Experience) {}

    /// Learns from `step`. After an exploring start, its action is not one that the agent chose.
    fn update(&mut self, agent: &mut Agent, step: &Experience);

    /// Learns from an episode, after the update for its `last` step.
    fn end_episode(&mut self, _agent: &mut Agent, _last: &Experience) {}

    /// Makes any updates that it has put off, in a copy of the agent's `values` that will be reported.
    fn complete(&self, _values: &mut [f64]) {}

    /// π(a|s) for the agent's `q`, if the method's policy is not the greedy one.
    fn policy(&self, _q: impl FnOnce() -> ActionValues) -> Option<PairTable<f64>> {
        None
    }

    /// The number of updates made from replayed or simulated steps, as opposed to real ones.
    fn extra_updates(&self) -> u64 {
        0
    }

    /// The estimate of the average reward, if the method has one.
    fn gain(&self) -> Option<f64> {
        None
    }
}

/// A rule is the method that applies it once after each step.
impl<R: Rule> Method for R {
    const CHOOSES_FIRST: bool = R::CHOOSES_FIRST;

    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        let alpha = agent.visit(step.entry);
        let (target, value) = {
            let step = agent.view(step);
            let target = self.target(&step);
            let value = Rule::update(self, step.value, alpha, target);
            self.adapt(&step, alpha, target);
            (target, value)
        };
        agent.set(step.entry, alpha, target, value);
    }

    fn gain(&self) -> Option<f64> {
        Rule::gain(self)
    }
}

/// Calls `work` on each of the `steps` from the last to the first, with its return
/// G_t = r_t + γ G_{t+1}. `rest` is the value of what follows the last.
#[inline(always)]
pub fn for_each_return<T: Copy>(
    steps: &[(f64, T)],
    gamma: f64,
    rest: f64,
    mut work: impl FnMut(T, f64),
) {
    // Each return waits for the one after it. Going back two steps at once halves those waits.
    let ((odd, twos), mut g) = (steps.as_rchunks(), rest);
    for &[(earlier_reward, earlier), (later_reward, later)] in twos.iter().rev() {
        work(later, bellman::target(later_reward, gamma, g));
        g = bellman::target(bellman::target(earlier_reward, gamma, later_reward), gamma * gamma, g);
        work(earlier, g);
    }
    if let &[(reward, first)] = odd {
        work(first, bellman::target(reward, gamma, g));
    }
}
