//! A task with a deadline, which is solved from its last step to its first.

use mdp_core::{Mdp, ModelError, PairTable, Policy, Shape, Unrolling};

use super::error::{Result, SolveError};
use super::options::{Options, Question};
use super::proof::{Induction, StageValues, largest};
use super::solution::{ActionList, Decisions, Detail, Solution, Stages};

/// The most states times steps. The actions and the values of so many take up to 1.2 GB.
const MAX_STAGE_STATES: usize = 100_000_000;

pub fn solve(mdp: &Mdp, horizon: usize, question: Question, options: &Options) -> Result<Solution> {
    if options.first_policy.is_some() || options.first_values.is_some() {
        return Err(SolveError::UnusedFirstPolicy);
    }
    let mut stages = empty_stages(mdp, horizon, question, options.stage_values)?;
    let (mut induction, mut greedy) = (Induction::new(mdp), vec![0; mdp.states()]);
    for steps_left in 1..=horizon {
        induction.step_back(mdp.stage(steps_left));
        if let Decisions::Greedy { actions, .. } = &mut stages.decisions {
            induction.optimize(&mut greedy);
            actions.extend(&greedy);
        }
        if !matches!(question, Question::Optimal) {
            induction.follow(|state, action| stages.probability(steps_left, state, action));
        }
        let StageValues { values, bound } = induction.now();
        if !largest(values).is_finite() {
            return Err(SolveError::Overflow);
        }
        if options.stage_values {
            stages.values.extend(values);
        }
        if let Some(progress) = &options.progress {
            progress.record(mdp.states(), *bound);
            if progress.is_cancelled() {
                return Err(SolveError::Cancelled);
            }
        }
    }
    let policy = match question {
        Question::Optimal => Policy::deterministic(mdp, greedy)?,
        _ => {
            let chance = |state, action| stages.probability(horizon, state, action);
            Policy::stochastic(mdp, PairTable::from_fn(mdp.shape(), chance))?
        }
    };
    let (StageValues { values, bound }, second) = induction.finish();
    let (backups, detail) = ((mdp.states() * horizon) as u64, Detail::Horizon { second, stages });
    Ok(Solution { values, policy, error_bound: bound, backups, detail })
}

/// Makes room for all that is to be kept, unless it is past the limit.
fn empty_stages(
    mdp: &Mdp,
    horizon: usize,
    question: Question,
    keep_values: bool,
) -> Result<Stages> {
    let size = mdp.states().saturating_mul(horizon);
    if size > MAX_STAGE_STATES {
        let (what, limit) = ("states times steps", MAX_STAGE_STATES);
        return Err(ModelError::TooLarge { what, limit }.into());
    }
    let shapes: Vec<Shape> = mdp.stages().map(|stage| stage.shape().clone()).collect();
    let greedy = |epsilon| {
        let actions = match shapes.iter().map(Shape::max_actions).fold(0, usize::max) {
            ..=256 => ActionList::Narrow(room_for(size)?),
            _ => ActionList::Wide(room_for(size)?),
        };
        Ok::<_, SolveError>(Decisions::Greedy { actions, epsilon })
    };
    let decisions = match question {
        Question::Optimal => greedy(0.0)?,
        Question::EpsilonGreedy(epsilon) => greedy(epsilon)?,
        Question::Given(policy) if fits(mdp, horizon, policy) => Decisions::Given(policy.clone()),
        Question::Given(_) => return Err(SolveError::ForeignPolicy),
    };
    let values = room_for(if keep_values { size } else { 0 })?;
    Ok(Stages { shapes, horizon, decisions, values })
}

fn room_for<T>(entries: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(entries).map_err(|_| SolveError::OutOfMemory { entries })?;
    Ok(list)
}

/// Whether `policy` is for every stage of `mdp`, or for the same model unrolled.
fn fits(mdp: &Mdp, horizon: usize, policy: &Policy) -> bool {
    let (given, unrolling) = (policy.shape(), Unrolling { states: mdp.states(), horizon });
    if given.states() == unrolling.all_states() {
        return *given == unrolling.shape(|steps_left| mdp.stage(steps_left).shape());
    }
    given == mdp.shape() && mdp.stages().all(|stage| stage.has_actions_of(mdp))
}
