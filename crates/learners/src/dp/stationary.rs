//! The criteria that have no deadline, and so a stationary policy.

use mdp_core::{Criterion, Mdp, PairTable, Policy, bellman};

use super::error::{Result, SolveError};
use super::linear::DenseChain;
use super::options::{Options, Progress, Question, SolveMethod, default_tolerance};
use super::proof::{Guess, InexactMdp, before_the_toss};
use super::search::{
    Earnings, Optimum, SearchRequest, best_gains_and_bias, choose_by_gain, evaluate_by_matrix,
    optimize,
};
use super::solution::{Detail, Solution};

pub fn solve(mdp: &Mdp, question: Question, options: &Options) -> Result<Solution> {
    let own_progress = Progress::default();
    let progress = options.progress.as_deref().unwrap_or(&own_progress);
    let earlier_backups = progress.backups();
    let first = first_guess(mdp, question, options)?;
    // An ε-greedy agent has two states for each of the model's.
    let sides = if let Question::EpsilonGreedy(_) = question { 2 } else { 1 };
    let name = |state: usize| mdp.state_label(state / sides).into();
    let request = SearchRequest {
        method: options.method,
        first: first.as_ref(),
        // Folding two sides into one adds a little to the bound.
        tolerance: options.tolerance.unwrap_or_else(|| default_tolerance(mdp)) / sides as f64,
        is_strict: options.tolerance.is_some(),
        progress,
        name: &name,
    };
    let solution = match question {
        Question::Optimal => maximize(&InexactMdp::given(mdp), mdp.criterion(), request),
        Question::Given(policy) => evaluate(mdp, policy, request),
        Question::EpsilonGreedy(epsilon) => explore(mdp, epsilon, request),
    };
    Ok(Solution { backups: progress.backups() - earlier_backups, ..solution? })
}

/// Where `options` ask the search to start, in the states of the model that it will maximise.
fn first_guess(mdp: &Mdp, question: Question, options: &Options) -> Result<Option<Guess>> {
    let (policy, given) = (options.first_policy.as_ref(), options.first_values.as_deref());
    if policy.is_none() && given.is_none() {
        return Ok(None);
    } else if policy.is_some_and(|policy| policy.shape() != mdp.shape())
        || given.is_some_and(|values| values.len() != mdp.states())
    {
        return Err(SolveError::ForeignPolicy);
    }
    let mut values = given.map_or_else(|| vec![0.0; mdp.states()], <[f64]>::to_vec);
    for (state, value) in values.iter_mut().enumerate() {
        *value = if value.is_finite() && !mdp.is_terminal(state) { *value } else { 0.0 };
    }
    let action = |state| match policy.map(|policy| policy.choices(state)) {
        Some(choices) => choices.min_by(|a, b| b.1.total_cmp(&a.1)).map_or(0, |a| a.0 as u32),
        None => bellman::best(mdp, state, &values).0 as u32,
    };
    let actions = (0..mdp.states()).map(action);
    Ok(Some(match question {
        Question::Optimal => Guess { actions: actions.collect(), values },
        Question::Given(_) => Guess { actions: vec![0; values.len()], values },
        Question::EpsilonGreedy(_) => Guess {
            actions: actions.flat_map(|action| [action, 0]).collect(),
            values: values.iter().flat_map(|&value| [value, value]).collect(),
        },
    }))
}

/// A first guess can be so far off that it leaves no digits. So if it has led to no good answer, it is dropped.
fn maximize(model: &InexactMdp, criterion: Criterion, request: SearchRequest) -> Result<Solution> {
    match maximize_once(model, criterion, request) {
        Ok(found) if found.error_bound <= request.tolerance => Ok(found),
        _ if request.first.is_some() => {
            maximize_once(model, criterion, SearchRequest { first: None, ..request })
        }
        outcome => outcome,
    }
}

fn maximize_once(
    model: &InexactMdp,
    criterion: Criterion,
    request: SearchRequest,
) -> Result<Solution> {
    let (Guess { values, actions }, error_bound, detail) = if !criterion.has_gain() {
        let Optimum { answer, taken_as_even } = optimize(model, request)?;
        let (mut guess, bound) = answer.into_parts();
        if criterion.may_be_infinite() {
            choose_by_gain(model, &mut guess, request)?;
        }
        let detail =
            taken_as_even.map_or(Detail::None, |taken_as_even| Detail::Total { taken_as_even });
        (guess, bound, detail)
    } else if request.method == SolveMethod::Auto {
        let (best, Earnings { long_run, gains: own_gains, .. }) =
            best_gains_and_bias(model, request)?;
        let (values, values_bound) = long_run.values.rounded();
        let detail = Detail::Average { gains: best.by_state().to_vec(), own_gains, values_bound };
        (Guess { values, actions: best.guess().actions.clone() }, best.bound(), detail)
    } else {
        return Err(SolveError::NeedsDiscount(request.method));
    };
    let policy = Policy::deterministic(&model.mdp, actions)?;
    Ok(Solution { values, policy, error_bound, backups: 0, detail })
}

/// V^π: by one matrix if that suits the model and can be proven, and else as the V\* of a model with no choices.
fn evaluate(mdp: &Mdp, policy: &Policy, request: SearchRequest) -> Result<Solution> {
    if policy.shape() != mdp.shape() {
        return Err(SolveError::ForeignPolicy);
    }
    if request.method == SolveMethod::Auto && !mdp.criterion().has_gain() && DenseChain::suits(mdp)
    {
        let mut values =
            request.first.map_or_else(|| vec![0.0; mdp.states()], |first| first.values.clone());
        let error_bound =
            evaluate_by_matrix(mdp, policy, &mut values, request.tolerance, request.progress);
        if error_bound <= request.tolerance {
            let policy = policy.clone();
            return Ok(Solution { values, policy, error_bound, backups: 0, detail: Detail::None });
        }
    }
    let chain = InexactMdp::following(mdp, policy, |_| true)?;
    // A large reward that the policy never meets must not loosen the aim.
    let tolerance =
        if request.is_strict { request.tolerance } else { default_tolerance(&chain.mdp) };
    let found = maximize(&chain, mdp.criterion(), SearchRequest { tolerance, ..request })?;
    Ok(Solution { policy: policy.clone(), ..found })
}

/// The best ε-greedy policy, from the optimum of the model in which its coin is tossed on arrival.
fn explore(mdp: &Mdp, epsilon: f64, request: SearchRequest) -> Result<Solution> {
    let mut found = maximize(&InexactMdp::exploring(mdp, epsilon)?, mdp.criterion(), request)?;
    let fold = |values: &mut Vec<f64>, bound: &mut f64| {
        (*values, *bound) = before_the_toss(values, *bound, epsilon)
    };
    match &mut found.detail {
        Detail::Average { gains, own_gains, values_bound } => {
            fold(gains, &mut found.error_bound);
            fold(&mut found.values, values_bound);
            fold(&mut own_gains.gains, &mut own_gains.error);
        }
        _ => fold(&mut found.values, &mut found.error_bound),
    }
    if let Detail::Total { taken_as_even } = &mut found.detail {
        *taken_as_even /= 2;
    }
    if let Some(state) = found.values.iter().position(|value| value.is_nan()) {
        return Err(SolveError::BothInfinities { state: mdp.state_label(state).into() });
    }
    let probabilities = PairTable::from_fn(mdp.shape(), |state, action| {
        let is_greedy = f64::from(Some(action) == found.policy.action(2 * state));
        (1.0 - epsilon) * is_greedy + epsilon / mdp.shape().actions(state) as f64
    });
    Ok(Solution { policy: Policy::stochastic(mdp, probabilities)?, ..found })
}
