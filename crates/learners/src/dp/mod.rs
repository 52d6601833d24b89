//! Dynamic programming.

use mdp_core::{ActionValues, Mdp, Policy, bellman};

/// How a solution is searched for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Method {
    /// Chooses from the model.
    #[default]
    Auto,
    /// Value iteration.
    ValueIteration,
    /// Value iteration in place.
    GaussSeidel,
    /// Policy iteration.
    PolicyIteration,
    /// Modified policy iteration.
    ModifiedPolicyIteration,
}

impl Method {
    /// The methods of the textbooks: all but [`Method::Auto`].
    pub const TEXTBOOK: [Self; 4] = [
        Self::ValueIteration,
        Self::GaussSeidel,
        Self::PolicyIteration,
        Self::ModifiedPolicyIteration,
    ];

    /// The name on the command line and in saved files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::ValueIteration => "value-iteration",
            Self::GaussSeidel => "gauss-seidel",
            Self::PolicyIteration => "policy-iteration",
            Self::ModifiedPolicyIteration => "modified-policy-iteration",
        }
    }
}

/// What to ask of a solver.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The largest error allowed.
    pub tolerance: Option<f64>,
    /// The method.
    pub method: Method,
}

/// Why there is no solution.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The values did not settle.
    #[error("the values did not settle")]
    Unsettled,
}

/// Values and a policy.
#[derive(Debug, Clone)]
pub struct Solution {
    values: Vec<f64>,
    policy: Policy,
    error_bound: f64,
}

impl Solution {
    /// V, by state.
    pub fn values(&self) -> &[f64] {
        &self.values
    }
    /// The policy.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }
    /// The distance from the exact values, rounding aside. Infinite at γ = 1.
    pub fn error_bound(&self) -> f64 {
        self.error_bound
    }
    /// Q, by one step of look-ahead.
    pub fn action_values(&self, mdp: &Mdp) -> ActionValues {
        bellman::action_values(mdp, &self.values)
    }
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

fn iterate(mdp: &Mdp, step: impl Fn(&[f64]) -> Vec<f64>) -> Result<(Vec<f64>, f64), Error> {
    let mut values = vec![0.0; mdp.states()];
    for _ in 0..100_000 {
        let next = step(&values);
        let change = distance(&next, &values);
        values = next;
        if change < 1e-12 {
            return Ok((values, 1e-12 / (1.0 - mdp.gamma())));
        }
    }
    Err(Error::Unsettled)
}

/// V\* and an optimal policy.
pub fn solve(mdp: &Mdp, _: &Options) -> Result<Solution, Error> {
    let (values, error_bound) = iterate(mdp, |values| bellman::optimality_v(mdp, values))?;
    let q = bellman::action_values(mdp, &values);
    let best = |s| q.row(s).iter().position(|&value| value == q.max(s)).unwrap_or(0) as u32;
    let actions = (0..mdp.states()).map(best).collect();
    let policy = Policy::deterministic(mdp, actions).expect("the actions are legal");
    Ok(Solution { values, policy, error_bound })
}

/// V^π.
pub fn evaluate(mdp: &Mdp, policy: &Policy, _: &Options) -> Result<Solution, Error> {
    let (values, error_bound) = iterate(mdp, |v| bellman::expectation_v(mdp, policy, v))?;
    Ok(Solution { values, policy: policy.clone(), error_bound })
}

/// The values of the best ε-greedy policy.
pub fn solve_epsilon_greedy(mdp: &Mdp, epsilon: f64, _: &Options) -> Result<Solution, Error> {
    let greedy = |v: &[f64]| Policy::epsilon_greedy(&bellman::action_values(mdp, v), epsilon);
    let (values, error_bound) = iterate(mdp, |v| bellman::expectation_v(mdp, &greedy(v), v))?;
    Ok(Solution { policy: greedy(&values), values, error_bound })
}

/// V^π of the start distribution. Pass the same `warm`, at first empty, to each call of a run.
pub fn evaluate_start(mdp: &Mdp, policy: &Policy, warm: &mut Vec<f64>) -> Result<f64, Error> {
    *warm = evaluate(mdp, policy, &Options::default())?.values;
    Ok(mdp.start_value(warm))
}

/// What [`error_by_sweep`] follows.
#[derive(Debug, Clone, Copy)]
pub enum Iteration<'a> {
    /// A method on its way to V\*.
    Control(Method),
    /// Iterative policy evaluation on its way to V^π.
    Prediction(&'a Policy),
}

/// The largest distance from `exact` by sweep, starting from V = 0 at sweep 0.
pub fn error_by_sweep(
    mdp: &Mdp,
    iteration: Iteration<'_>,
    exact: &[f64],
    most_sweeps: usize,
) -> Vec<(usize, f64)> {
    let step = |values: &Vec<f64>| match iteration {
        Iteration::Control(_) => Some(bellman::optimality_v(mdp, values)),
        Iteration::Prediction(policy) => Some(bellman::expectation_v(mdp, policy, values)),
    };
    let iterates = std::iter::successors(Some(vec![0.0; mdp.states()]), step);
    (0..=most_sweeps).zip(iterates.map(|values| distance(&values, exact))).collect()
}
