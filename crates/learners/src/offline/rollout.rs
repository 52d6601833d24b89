//! Makes a log by following a policy in a model.

use std::io;

use mdp_core::bellman::target;
use mdp_core::formats::{Field, LoggedEpisodes, LoggedStep, Records};
use mdp_core::random::{Role, Seed, Stream};
use mdp_core::{Ending, MAX_OUTCOMES, Mdp, ModelError, PairTable, Policy, Simulator};

use super::FitError;
use crate::engine::{Budget, Episodes, World};

/// To finish its returns, a cut episode is played on until the discount has fallen below this.
const NEGLIGIBLE_DISCOUNT: f64 = 1e-6;
/// The most steps for which it is played on.
const MAX_STEPS_AFTER_CUT: usize = 1_000_000;

/// A log that is yet to be played out. With the same seed, a shorter one is the start of a longer.
#[derive(Debug, Clone, Copy)]
pub struct Rollout<'a> {
    /// The world.
    pub mdp: &'a Mdp,
    /// The logger.
    pub policy: &'a Policy,
    /// When to stop. A last step that does not terminate is marked as truncated.
    pub length: Budget,
    /// The steps after which an episode is cut, in place of [`Mdp::default_time_limit`].
    pub time_limit: Option<u32>,
    /// The source of all its randomness.
    pub seed: Seed,
}

impl<'a> Rollout<'a> {
    /// A rollout with the default time limit and the first seed.
    pub fn new(mdp: &'a Mdp, policy: &'a Policy, length: Budget) -> Self {
        Self { mdp, policy, length, time_limit: None, seed: Seed::new(0, 0) }
    }

    /// Plays it out in memory, with the model's own numbers for states and actions.
    pub fn episodes(&self) -> Result<LoggedEpisodes, ModelError> {
        let mdp = self.mdp;
        let mut logged = LoggedEpisodes {
            state_labels: mdp.state_labels().clone(),
            action_labels: mdp.action_labels().clone(),
            states: mdp.states(),
            names_episodes: true,
            marks_termination: true,
            costs: mdp.sense().is_cost(),
            ..LoggedEpisodes::default()
        };
        self.play(&self.simulator()?, |_, step, probability| {
            if logged.steps.len() == MAX_OUTCOMES {
                return Err(ModelError::TooLarge { what: "logged steps", limit: MAX_OUTCOMES });
            }
            logged.actions = logged.actions.max(step.action as usize + 1);
            logged.steps.push(step);
            logged.behavior_probabilities.push(probability);
            if step.ending != Ending::Continuing {
                logged.episode_ends.push(logged.steps.len() as u32);
            }
            Ok(())
        })?;
        Ok(logged)
    }

    /// One sample of the return from `state`, unless that takes too many steps.
    fn sample_return(
        &self,
        world: &Simulator,
        mut state: usize,
        stream: &mut Stream,
    ) -> Option<f64> {
        let (mut sum, mut discount) = (0.0, 1.0);
        for _ in 0..MAX_STEPS_AFTER_CUT {
            let word = stream.word();
            let step = world.outcome(state, self.policy.sample(state, word.first()), word.second());
            sum += discount * step.reward;
            discount *= self.mdp.gamma();
            if step.terminated() || discount < NEGLIGIBLE_DISCOUNT {
                return Some(self.mdp.sense().report(sum));
            }
            state = step.next();
        }
        None
    }

    fn simulator(&self) -> Result<Simulator, ModelError> {
        Simulator::new(self.mdp, self.time_limit.unwrap_or_else(|| self.mdp.default_time_limit()))
    }

    /// Calls `visit` with the episode of each step, the step, and the chance of its action.
    fn play<E>(
        &self,
        world: &Simulator,
        mut visit: impl FnMut(u64, LoggedStep, f64) -> Result<(), E>,
    ) -> Result<(), E> {
        let Self { mdp, policy, length, seed, .. } = *self;
        let (world, mut stream) = (World::new(world, false), seed.stream(Role::Agent));
        let mut run = Episodes::new(&world, seed);
        while !length.is_spent(&run.tally) {
            let (episode, action) =
                (run.tally.episodes, policy.sample(run.state, stream.word().first()));
            let step = run.step(world, action).expect("the policy is for this model");
            let is_cut = step.is_last() || run.tally.steps == length.steps;
            let logged = LoggedStep {
                state: step.state as u32,
                action: mdp.action_id(step.state, action) as u32,
                next: step.next as u32,
                ending: Ending::new(step.terminated(), is_cut),
                reward: mdp.sense().report(step.reward),
            };
            visit(episode, logged, policy.probability(step.state, action))?;
        }
        Ok(())
    }
}

/// The log, with a record for each step. A model that minimises gives costs.
///
/// A step's `return` is its reward and all that follow it, discounted. A cut does not end the task,
/// so the episode is played on unlogged. Once that has taken too long, cut episodes have no returns.
impl Records for Rollout<'_> {
    fn mdp(&self) -> &Mdp {
        self.mdp
    }

    fn header(&self) -> Vec<&'static str> {
        let reward = if self.mdp.sense().is_cost() { "cost" } else { "reward" };
        let mut header = vec!["episode", "state", "action", reward, "next_state"];
        header.extend(["terminated", "truncated", "behavior_probability"]);
        header.extend((!self.mdp.criterion().has_gain()).then_some("return"));
        header
    }

    fn for_each(&self, mut visit: impl FnMut(&[Field]) -> io::Result<()>) -> io::Result<()> {
        let (world, width) = (self.simulator().map_err(io::Error::other)?, self.header().len());
        let mut stream = self.seed.stream(Role::Planning);
        let (mut steps, mut plays_on) = (Vec::new(), !self.mdp.criterion().has_gain());
        self.play(&world, |episode, last, probability| {
            steps.push((last, probability, None));
            let mut later = match last.ending {
                Ending::Continuing => return Ok(()),
                Ending::Terminated => Some(0.0),
                Ending::Truncated if plays_on => {
                    self.sample_return(&world, last.next as usize, &mut stream)
                }
                Ending::Truncated => None,
            };
            plays_on &= later.is_some();
            for (step, _, own) in steps.iter_mut().rev() {
                later = later.map(|later| target(step.reward, self.mdp.gamma(), later));
                *own = later;
            }
            steps.drain(..).try_for_each(|(step, probability, own_return)| {
                let record = [
                    Field::Count(episode),
                    Field::State(Some(step.state as usize)),
                    Field::Action(Some(step.action as usize)),
                    Field::Number(Some(step.reward)),
                    Field::State(Some(step.next as usize)),
                    Field::Flag(Some(step.ending == Ending::Terminated)),
                    Field::Flag(Some(step.ending == Ending::Truncated)),
                    Field::Number(Some(probability)),
                    Field::Number(own_return),
                ];
                visit(&record[..width])
            })
        })
    }
}

/// The logger that acts at random with probability `epsilon`, and otherwise as `policy` does.
pub fn epsilon_soft(mdp: &Mdp, policy: Policy, epsilon: f64) -> Result<Policy, FitError> {
    if !(0.0..=1.0).contains(&epsilon) {
        let expected = "a number from 0 to 1";
        return Err(FitError::Option { name: "epsilon", value: epsilon, expected });
    } else if epsilon == 0.0 {
        return Ok(policy);
    }
    let mixed = PairTable::from_fn(mdp.shape(), |state, action| {
        let exploring = epsilon / mdp.shape().actions(state) as f64;
        (1.0 - epsilon) * policy.probability(state, action) + exploring
    });
    Ok(Policy::stochastic(mdp, mixed)?)
}
