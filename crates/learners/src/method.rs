//! What a tabular method supplies: its update.

use crate::agent::{Agent, Experience};
use crate::rule::{Rule, apply};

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

    /// Whether [`end_episode`](Self::end_episode) is called.
    const WAITS_FOR_THE_END: bool = false;

    /// Whether the update is so short that it pays to compile the loop of a single run apart for
    /// the common numbers of outcomes.
    const IS_SHORT: bool = false;

    /// Starts to load what the update of `step` will read of the method's own tables. Where those are
    /// large, every run of a batch does so first, and their waits for memory overlap.
    #[inline(always)]
    fn prefetch(&self, _agent: &Agent, _step: &Experience) {}

    /// Sees `step` while the agent is still as it was when it chose, and before it chooses again.
    #[inline(always)]
    fn prepare(&mut self, _agent: &mut Agent, _step: &Experience) {}

    /// Learns from `step`. After an exploring start, its action is not one that the agent chose.
    fn update(&mut self, agent: &mut Agent, step: &Experience);

    /// Learns from an episode, after the update for its `last` step, if it [waits for the
    /// end](Self::WAITS_FOR_THE_END).
    fn end_episode(&mut self, _agent: &mut Agent, _last: &Experience) {}

    /// Makes any updates that it has put off, in a copy of the agent's `values` that will be reported.
    fn complete(&self, _values: &mut [f64]) {}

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
    const IS_SHORT: bool = true;

    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        let alpha = agent.visit(step.entry);
        let value = apply(self, &agent.view(step), alpha);
        agent.values[step.entry] = value;
    }

    fn gain(&self) -> Option<f64> {
        Rule::gain(self)
    }
}
