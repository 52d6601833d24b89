//! The policy that the whole log chooses, and its exact values in the log's own model.

use mdp_core::random::{Role, Seed};
use mdp_core::{
    Criterion, Ending, Labels, Mdp, MdpBuilder, ModelError, Outcome, Policy, Sense, Shape,
    Transition, Unrolling,
};
use rand::{Rng, RngExt};

use super::FitError;
use super::choice::Caution;
use super::cross_fit::Fitter;
use super::log::Place;
use super::model::{Model, Values, ratio};
use super::moves::Sequel;
use crate::dp::{self, Solution};
use crate::{Algorithm, Control, Estimate, OneStep, QLearning, Task};

/// The one action of a state that has no data.
const NO_DATA: &str = "(no data)";

pub struct Fit {
    /// By state: which of its logged actions to take.
    pub actions: Vec<Option<u32>>,
    /// The values that the log claims for them. The same steps chose them, so these tend to be too high.
    pub values: Values,
    /// How far those can be from exact in the empirical model, in the log's own unit.
    pub error_bound: f64,
}

impl Fit {
    /// `empirical` is the [`empirical_model`].
    pub fn new(fitter: &Fitter, empirical: &Mdp, caution: Caution) -> Result<Self, FitError> {
        let (log, outside) = (fitter.log, fitter.unseen_values());
        let options = dp::Options { stage_values: true, ..dp::Options::default() };
        let solution = match caution {
            None => dp::solve(empirical, &options)?,
            Some(_) => {
                let actions = fitter.whole.choose(caution, outside.clone());
                let shape = log.places().map(|at| at.pairs.len().max(at.goes_on.into()));
                let action = |state: usize| actions[state].unwrap_or(0) as usize;
                let policy = Policy::of_actions(Shape::new(shape), action);
                dp::evaluate(empirical, &policy, &options)?
            }
        };
        let in_the_log = |at: Place| {
            let (action, value) = entry(&solution, log.logged.states, at.index);
            (action.filter(|_| !at.pairs.is_empty()).map(|a| a as u32), value / log.unit.abs())
        };
        let (actions, by_state) = log.places().map(in_the_log).unzip();
        let values = Values { by_state, outside };
        Ok(Self { actions, values, error_bound: solution.error_bound() })
    }
}

/// The action and the value of a state, which is an unrolled one if there is a horizon.
fn entry(solution: &Solution, states: usize, index: usize) -> (Option<usize>, f64) {
    let Some(stages) = solution.stages() else {
        return (solution.policy().action(index), solution.values()[index]);
    };
    match (Unrolling { states, horizon: stages.horizon() }).split(index) {
        (_, 0) => (None, 0.0),
        (s, left) => (stages.action(left, s), stages.values(left).map_or(f64::NAN, |all| all[s])),
    }
}

/// `model` as an MDP, in the log's own unit. Where the data runs out, the episode ends for `unseen_value`.
pub fn empirical_model(model: &Model, unseen_value: f64) -> Result<Mdp, ModelError> {
    let (log, logged) = (model.log, &model.log.logged);
    let reported = |outcome: Outcome| Outcome { reward: log.report(outcome.reward), ..outcome };
    let mut builder = MdpBuilder::new(log.gamma);
    for at in log.places().take(logged.states) {
        builder.state();
        for pair in at.pairs.clone() {
            let outcomes = outcomes(model, at.state, pair, unseen_value).map(reported);
            builder.action(log.moves.action_ids[pair] as usize, outcomes);
        }
        if at.is_unseen() {
            let outcome = Outcome::ending_in(at.state, 1.0, unseen_value);
            builder.action(logged.actions, [reported(outcome)]);
        }
    }
    let names = (0..logged.actions).map(|action| logged.action_labels.get(action));
    let has_unseen = log.places().take(logged.states).any(|at| at.is_unseen());
    let action_labels = Labels::named(names.chain(has_unseen.then_some(NO_DATA.into())));
    builder.start(log.start()).labels(logged.state_labels.clone(), action_labels);
    let mdp = builder.build()?.with_sense(Sense::from_costs(logged.costs));
    match log.horizon {
        Some(steps) => mdp.with_criterion(Criterion::FiniteHorizon { steps, gamma: log.gamma }),
        None => Ok(mdp),
    }
}

/// The steps with a hidden successor are shared out among those that show one, with their rewards.
fn outcomes(
    model: &Model,
    state: usize,
    pair: usize,
    unseen_value: f64,
) -> impl Iterator<Item = Outcome> {
    let (moves, own) = (&model.log.moves, model.pairs[pair]);
    let mean = |made: usize| moves.reward[made] + model.deviations[made][0] / model.counts[made];
    let hidden = moves.of_pair(pair).find(|&made| moves.sequel[made] == Sequel::Hidden);
    let (added, added_reward) =
        hidden.map_or((0.0, 0.0), |made| (ratio(model.counts[made], own.shown), mean(made)));
    moves.of_pair(pair).filter_map(move |made| {
        let (next, share) = (moves.next[made] as usize, model.counts[made] / own.visits);
        match moves.sequel[made] {
            Sequel::Shown => {
                let reward = (mean(made) + added * added_reward) / (1.0 + added);
                Some(Outcome::to(next, share * (1.0 + added), reward))
            }
            Sequel::Ended => Some(Outcome::ending_in(next, share, mean(made))),
            Sequel::Hidden => (own.shown == 0.0).then(|| {
                Outcome::ending_in(state, share, mean(made) + model.log.gamma * unseen_value)
            }),
        }
    })
}

/// Drawing a batch first lets the fetches from a large log overlap.
const BATCH: u64 = 256;

/// The greedy policy after `updates` steps drawn uniformly from the log. It tends to the `optimum`.
pub fn replay(model: &Model, optimum: &Fit, updates: Option<u64>, seed: Seed) -> Fit {
    let (log, logged, outside) = (model.log, &model.log.logged, &optimum.values.outside);
    let updates = updates.unwrap_or((100 * logged.steps.len() as u64).clamp(2_000_000, 50_000_000));
    // Q-learning needs neither the range of the rewards nor a time limit.
    let task = Task::new(log.shape.clone(), log.gamma, f64::MIN..=f64::MAX, u32::MAX);
    let mut learner = OneStep::new(QLearning, Control::default()).learner(&task, seed);

    let running_total = |total: &mut u64, &count: &u64| {
        *total = total.saturating_add(count);
        Some(*total)
    };
    let totals: Vec<u64> = logged.counts.iter().scan(0, running_total).collect();
    let steps = totals.last().map_or(logged.steps.len() as u64, |&all| all);
    let row = |step| match totals.is_empty() {
        true => step as usize,
        false => totals.partition_point(|&total| total <= step),
    };
    let (mut generator, mut batch) = (seed.generator(Role::Planning), Vec::new());
    for done in (0..updates).step_by(BATCH as usize) {
        for _ in done..updates.min(done + BATCH) {
            let step = row(generator.random_range(0..steps));
            batch.push(transition(model, step, outside, &mut generator));
        }
        batch.drain(..).for_each(|step| learner.observe(&step));
    }

    let Estimate::Actions(q) = learner.estimate() else { unreachable!("Q-learning learns Q") };
    // A tie goes to the optimum's action, since at γ = 1 another may loop for ever.
    let greedy = |at: Place| {
        optimum.actions[at.index].map(|best| model.best_action(&at, q.row(at.index), Some(best)))
    };
    let mut by_state = q.state_values();
    log.places().filter(|at| at.is_unseen()).for_each(|at| by_state[at.index] = outside[at.stage]);
    let gaps = by_state.iter().zip(&optimum.values.by_state).map(|(own, best)| (own - best).abs());
    Fit {
        actions: log.places().map(greedy).collect(),
        error_bound: optimum.error_bound + log.unit.abs() * gaps.fold(0.0, f64::max),
        values: Values { by_state, outside: outside.clone() },
    }
}

/// A logged step, at a random stage if there is a horizon. A hidden successor is drawn from those shown.
fn transition(model: &Model, step: usize, outside: &[f64], generator: &mut impl Rng) -> Transition {
    let (log, moves) = (model.log, &model.log.moves);
    let (logged, pair) = (&log.logged.steps[step], moves.pair_of_step(step));
    let stage = log.horizon.map_or(0, |stages| generator.random_range(0..stages));
    let at = log.place(stage * log.logged.states + logged.state as usize);
    let successor = match Sequel::of(logged) {
        Sequel::Hidden => {
            let mut left = generator.random::<f64>() * model.pairs[pair].shown;
            let is_drawn = |&made: &usize| {
                left -= model.counts[made];
                left < 0.0
            };
            moves.shown(pair).find(is_drawn).map(|made| moves.next[made])
        }
        Sequel::Shown | Sequel::Ended => Some(logged.next),
    };
    let next = at.next_stage * log.logged.states + successor.unwrap_or(logged.state) as usize;
    // No step would ever teach Q what lies past the data, so the step that leads there pays it.
    let leaves = logged.ending != Ending::Terminated
        && (successor.is_none() || log.shape.actions(next) == 0);
    Transition {
        state: at.index,
        action: pair - at.pairs.start,
        reward: logged.reward + if leaves { log.gamma * outside[at.next_stage] } else { 0.0 },
        next,
        ending: Ending::new(leaves || logged.ending == Ending::Terminated, false),
    }
}
