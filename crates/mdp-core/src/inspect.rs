//! What a valid model looks like, which states an episode can get to, and what may still be a mistake.

use crate::graph::{Graph, NONE, distances};
use crate::random::Draw;
use crate::{Mdp, Policy};

/// A reward this many times the size of the median one is probably a marker, not a reward.
const OUTLIER_RATIO: f64 = 1e6;

/// A summary of a model. See [`Mdp::inspect`].
#[derive(Debug, Clone, PartialEq)]
pub struct Inspection {
    /// The states in which an episode can start.
    pub start_states: usize,
    /// The states that some episode can enter.
    pub reachable_states: usize,
    /// The states that have no actions, or only ones that stay put and terminate.
    pub terminal_states: usize,
    /// The lowest and the highest reward.
    pub reward_range: (f64, f64),
    /// Anything that is legal but suspicious.
    pub concerns: Vec<Concern>,
}

/// Something that may be a mistake. One state or action stands as an example of the `count`.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Concern {
    #[error("no episode can act in {count} of the states that have actions, such as {example}")]
    Unreachable { count: usize, example: String },
    #[error("an episode can start in the terminal state {example}, and is then worth 0")]
    StartsOver { example: String },
    #[error(
        "at γ = 1, no episode can end from {count} of the reachable states, such as {example}; \
         their values may be infinite"
    )]
    Endless { count: usize, example: String },
    #[error("every reward that can be reached is 0, so every policy is optimal")]
    NoReward,
    #[error(
        "state {example} is {steps} steps from the start, so the time limit of {limit} hides it"
    )]
    BeyondTimeLimit { example: String, steps: u32, limit: u32 },
    #[error(
        "state {state}, action {action} pays {reward:e}, which dwarfs the other rewards and costs \
         precision; if it marks an illegal action, leave the action out"
    )]
    HugeReward { state: String, action: String, reward: f64 },
    #[error(
        "{count} outcomes have a probability below 2⁻³², which solvers count and simulations miss"
    )]
    TooRare { count: usize },
    #[error("it is an estimate from {steps} steps, and lacks whatever they did not show")]
    Estimated { steps: u64 },
}

impl Mdp {
    /// Sums up the model, and looks for likely mistakes, in time proportional to its size.
    pub fn inspect(&self) -> Inspection {
        let steps = self.steps_to_act(None);
        let acting = || (0..self.states()).filter(|&state| steps[state].is_some());
        let reachable_outcomes =
            || acting().flat_map(|s| self.shape.pairs_of(s)).flat_map(|pair| self.outcomes(pair));
        let mut entered: Vec<bool> = self.start.iter().map(|&p| p > 0.0).collect();
        reachable_outcomes().for_each(|outcome| entered[outcome.next] = true);
        let label = |state| self.state_label(state).into_owned();

        let unreachable = (0..self.states()).filter(|&s| steps[s].is_none() && !self.is_idle(s));
        let starts_over = (0..self.states()).find(|&s| self.start[s] > 0.0 && self.is_terminal(s));
        let farthest = acting().filter_map(|state| Some((steps[state]?, state))).max();
        let hidden = farthest.zip(self.time_limit).filter(|((steps, _), limit)| steps >= limit);
        let too_rare = self.rows.probability.iter().filter(|&&p| p < 1.0 / Draw::RANGE).count();
        let endless = self
            .criterion()
            .may_be_infinite()
            .then(|| self.can_end())
            .and_then(|can_end| first_and_count(acting().filter(|&state| !can_end[state])));
        let concerns = [
            first_and_count(unreachable)
                .map(|(state, count)| Concern::Unreachable { count, example: label(state) }),
            starts_over.map(|state| Concern::StartsOver { example: label(state) }),
            endless.map(|(state, count)| Concern::Endless { count, example: label(state) }),
            reachable_outcomes().all(|outcome| outcome.reward == 0.0).then_some(Concern::NoReward),
            hidden.map(|((steps, state), limit)| Concern::BeyondTimeLimit {
                example: label(state),
                steps,
                limit,
            }),
            self.huge_reward(),
            (too_rare > 0).then_some(Concern::TooRare { count: too_rare }),
            self.estimated_from.map(|steps| Concern::Estimated { steps }),
        ];

        let rewards =
            if self.has_random_rewards() { &self.rows.reward } else { &self.rows.mean_reward };
        let extreme = |pick| rewards.iter().copied().reduce(pick).unwrap_or(0.0);
        Inspection {
            start_states: self.start.iter().filter(|&&p| p > 0.0).count(),
            reachable_states: entered.into_iter().filter(|&entered| entered).count(),
            terminal_states: (0..self.states()).filter(|&state| self.is_idle(state)).count(),
            reward_range: (extreme(f64::min as fn(_, _) -> _), extreme(f64::max)),
            concerns: concerns.into_iter().flatten().collect(),
        }
    }

    fn huge_reward(&self) -> Option<Concern> {
        let mut sizes: Vec<f64> = self.rows.mean_reward.iter().map(|r| r.abs()).collect();
        sizes.retain(|&size| size > 0.0);
        let middle = sizes.len().checked_sub(1)? / 2;
        let median = *sizes.select_nth_unstable_by(middle, f64::total_cmp).1;
        let mut pairs = (0..self.states())
            .flat_map(|state| self.shape.pairs_of(state).enumerate().map(move |p| (state, p)));
        let is_huge = |size: f64| size >= OUTLIER_RATIO * median.max(1.0);
        let (state, (action, pair)) =
            pairs.find(|&(_, (_, pair))| is_huge(self.mean_reward(pair).abs()))?;
        Some(Concern::HugeReward {
            state: self.state_label(state).into(),
            action: self.action_label(state, action).into(),
            reward: self.mean_reward(pair),
        })
    }

    /// For each state, the fewest steps after which an agent can be acting in it.
    ///
    /// A start state has 0. A terminal or unreachable state has `None`. With a policy, only the
    /// actions that it can take are followed.
    pub fn steps_to_act(&self, policy: Option<&Policy>) -> Vec<Option<u32>> {
        let starts = |&state: &usize| self.start[state] > 0.0 && !self.is_terminal(state);
        let steps = distances(self.states(), (0..self.states()).filter(starts), |state| {
            let is_taken = move |&(action, _): &(usize, usize)| {
                policy.is_none_or(|policy| policy.probability(state, action) > 0.0)
            };
            let pairs = self.shape.pairs_of(state).enumerate().filter(is_taken);
            pairs.flat_map(|(_, pair)| self.continuing(pair).0).map(|&next| next as usize)
        });
        steps.into_iter().map(|steps| (steps != NONE).then_some(steps)).collect()
    }

    /// For each state, whether some actions may lead to the end of the episode, or to an absorbing state.
    pub fn can_end(&self) -> Vec<bool> {
        let ends =
            |s| self.is_absorbing(s) || self.shape.pairs_of(s).any(|pair| self.can_terminate(pair));
        Graph::new(self).distances(ends, |_| true).into_iter().map(|steps| steps != NONE).collect()
    }

    /// The model's own time limit, or else 20 times the steps to its farthest state, and at least 100.
    pub fn default_time_limit(&self) -> u32 {
        self.time_limit.unwrap_or_else(|| {
            let farthest = self.steps_to_act(None).into_iter().flatten().max().unwrap_or(0);
            farthest.saturating_mul(20).max(100)
        })
    }
}

fn first_and_count(mut states: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    states.next().map(|first| (first, 1 + states.count()))
}
