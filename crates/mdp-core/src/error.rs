//! The ways in which a model or a policy can be invalid.

/// Why a model or a policy was refused. States and actions are named by their labels.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ModelError {
    #[error("the model has no states")]
    Empty,
    #[error("the discount is {0}; it must lie between 0 and 1")]
    Discount(f64),
    #[error(
        "state {state}, action {action}: the probabilities sum to {}, not 1; \
         correct them, or pass --normalize to rescale them",
        rounded(*sum)
    )]
    RowSum { state: String, action: String, sum: f64 },
    #[error("state {state}, action {action}: no outcome has a positive probability; add one")]
    NoOutcome { state: String, action: String },
    #[error(
        "state {state}, action {action}: {probability} is not a probability (the row sums to {}); \
         give a number from 0 to 1",
        rounded(*sum)
    )]
    Probability { state: String, action: String, probability: f64, sum: f64 },
    #[error("state {state}, action {action}: the reward is {reward}; give a finite number")]
    Reward { state: String, action: String, reward: f64 },
    #[error("state {state}, action {action}: next state {next} is not among the {states} states")]
    NextState { state: String, action: String, next: usize, states: usize },
    #[error("the start distribution {0}")]
    Start(String),
    #[error("every start state is terminal, so no step can be taken; choose one with --start")]
    NothingToDo,
    #[error("the {0} must be at least 1")]
    NoSteps(&'static str),
    #[error("{given} {what} labels were given, but the model needs {needed}")]
    LabelCount { what: &'static str, given: usize, needed: usize },
    #[error("the model has more than {limit} {what}, which is the limit")]
    TooLarge { what: &'static str, limit: usize },
    #[error("the policy in state {state} {problem}")]
    Policy { state: String, problem: String },
    #[error("the policy covers {given} states, but the model has {needed}")]
    PolicyLength { given: usize, needed: usize },
}

/// Hides the last digits of a sum, which are rounding noise: 0.999, not 0.9990000000000001.
fn rounded(sum: f64) -> f64 {
    format!("{sum:.11e}").parse().unwrap_or(sum)
}
