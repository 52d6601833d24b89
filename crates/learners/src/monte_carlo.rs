//! Monte Carlo methods (Sutton and Barto, chapter 5): wait for the episode to end, then move each
//! value toward the return that followed it.
//!
//! An episode that was cut has no complete return. Treating the cut as an end, or dropping the
//! episode, would converge to a wrong value, so the learner's own estimate stands for the rest.

use mdp_core::{Trajectory, Transition};

use crate::agent::{Agent, Controller};
use crate::explore::greedy_probabilities;
use crate::rule::move_toward;
use crate::{Estimate, Learner};

/// Which occurrences of a state, or a pair, in an episode are learned from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Visits {
    First,
    Every,
}

/// On-policy Monte Carlo, for prediction or control.
///
/// ```text
/// V(s_t) ← V(s_t) + α [G_t − V(s_t)]     or the same for Q(s_t,a_t)
/// ```
pub(crate) struct MonteCarlo<A> {
    agent: A,
    visits: Visits,
    episode: Trajectory,
    /// By entry: its visits in this episode that are still to be learned from.
    visits_left: Vec<u32>,
}

impl<A: Agent> MonteCarlo<A> {
    pub fn new(mut agent: A, visits: Visits) -> Self {
        let visits_left = vec![0; agent.table().len()];
        Self { agent, visits, episode: Trajectory::default(), visits_left }
    }

    fn learn_from_episode(&mut self, last: &Transition) {
        let tail = if last.terminated() { 0.0 } else { self.agent.state_value(last.next) };
        for (step, g) in self.episode.returns_backward(self.agent.gamma(), tail) {
            let entry = self.agent.entry(step);
            self.visits_left[entry] -= 1;
            // Going backward, the first visit is the one that is met last.
            if self.visits == Visits::Every || self.visits_left[entry] == 0 {
                self.agent.table().learn(entry, g);
            }
        }
        self.episode.steps.clear();
    }
}

impl<A: Agent> Learner for MonteCarlo<A> {
    #[inline(always)]
    fn act(&mut self, state: usize) -> usize {
        self.agent.act(state)
    }

    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        self.episode.steps.push(*step);
        self.visits_left[self.agent.entry(step)] += 1;
        if step.is_last() {
            self.learn_from_episode(step);
        }
    }

    fn estimate(&self) -> Estimate {
        self.agent.estimate()
    }
}

/// Off-policy Monte Carlo control with weighted importance sampling. It learns the values of the
/// greedy policy π from the exploring policy b.
///
/// ```text
/// W          = Π π(a_k|s_k) / b(a_k|s_k), over the steps k after t
/// C(s_t,a_t) ← C(s_t,a_t) + α [W − C(s_t,a_t)]
/// Q(s_t,a_t) ← Q(s_t,a_t) + α W / C(s_t,a_t) [G_t − Q(s_t,a_t)]
/// ```
///
/// C is the mean weight. With α = 1/n this is the textbook's weighted average, which never forgets
/// the returns of earlier, worse policies. A slower decay lets them fade.
pub(crate) struct OffPolicyMonteCarlo {
    agent: Controller,
    /// The steps since the last action that π would not take, since W is 0 before it.
    episode: Trajectory,
    /// π / b for each of those steps.
    ratios: Vec<f64>,
    /// C
    mean_weight: Vec<f64>,
    behaviour: Vec<f64>,
}

impl OffPolicyMonteCarlo {
    pub fn new(agent: Controller) -> Self {
        let mean_weight = vec![0.0; agent.q.len()];
        let episode = Trajectory::default();
        Self { agent, episode, ratios: Vec::new(), mean_weight, behaviour: Vec::new() }
    }

    fn learn_from_episode(&mut self, last: &Transition) {
        let tail = if last.terminated() { 0.0 } else { self.agent.max(last.next) };
        let mut weight = 1.0;
        let returns = self.episode.returns_backward(self.agent.gamma, tail);
        for ((step, g), ratio) in returns.zip(self.ratios.iter().rev()) {
            let entry = self.agent.entry(step);
            let alpha = self.agent.q.visit(entry);
            let (c, q) = (&mut self.mean_weight[entry], &mut self.agent.q[entry]);
            *c = move_toward(*c, alpha, weight);
            *q = move_toward(*q, alpha * weight / *c, g);
            weight *= ratio;
        }
        self.forget();
    }

    fn forget(&mut self) {
        self.episode.steps.clear();
        self.ratios.clear();
    }
}

impl Learner for OffPolicyMonteCarlo {
    #[inline(always)]
    fn act(&mut self, state: usize) -> usize {
        self.agent.behaviour(state, &mut self.behaviour);
        self.agent.act(state)
    }

    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        // The ratio is fixed now. Taken after the updates, it would favour lucky returns.
        let greedy =
            greedy_probabilities(self.agent.row(step.state)).nth(step.action).unwrap_or(0.0);
        if greedy == 0.0 {
            self.forget();
        }
        self.episode.steps.push(*step);
        self.ratios.push(greedy / self.behaviour[step.action]);
        if step.is_last() {
            self.learn_from_episode(step);
        }
    }

    fn estimate(&self) -> Estimate {
        self.agent.estimate()
    }
}
