//! Why a model has no certified solution.

use mdp_core::ModelError;

pub type Result<T, E = SolveError> = std::result::Result<T, E>;

use super::options::SolveMethod;

/// Why there is no solution. States are named by their labels.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum SolveError {
    #[error(
        "state {state} has no defined total reward: the agent can stay for ever on a loop whose \
         rewards average 0 (to within rounding), so that their sum keeps rising and falling, and no \
         other choice is sure to do as well; give a `gamma=` below 1, a `horizon=`, or `average=true`"
    )]
    NeverSettles { state: String },
    #[error(
        "state {state} has no defined total reward: from there the agent may earn for ever or lose \
         for ever, and the mean of ∞ and −∞ is undefined; give a `gamma=` below 1, a `horizon=`, \
         or `average=true`"
    )]
    BothInfinities { state: String },
    #[error(
        "the tolerance {tolerance:e} cannot be met in 64-bit arithmetic at this model's scale: \
         the bound reached is {reached:.2e}; give a larger `tol=`, or none"
    )]
    Tolerance { tolerance: f64, reached: f64 },
    #[error(
        "{} has not converged after {iterations} iterations: the bound reached is {reached:.2e}; \
         use `method=\"auto\"`",
        method.name()
    )]
    Unsettled { method: SolveMethod, iterations: usize, reached: f64 },
    #[error("{} does not apply to the average reward; use `method=\"auto\"`", .0.name())]
    NeedsDiscount(SolveMethod),
    #[error(
        "no error bound can be proven in 64-bit arithmetic: episodes last too long, or the rewards \
         differ too much in size; give a smaller `gamma=`, or a `horizon=`"
    )]
    Unproven,
    #[error(
        "the occupancy cannot be found: the model is too large to solve for it directly, and the \
         iterative method has not converged"
    )]
    NoOccupancy,
    #[error("the values are too large for 64-bit numbers; scale the rewards down")]
    Overflow,
    #[error("the tolerance is {0}; give a positive number, such as 1e-6")]
    InvalidTolerance(f64),
    #[error(
        "a finite horizon is solved in one pass, with no first guess; leave out `first_policy=`"
    )]
    UnusedFirstPolicy,
    #[error("epsilon is {0}; give a number from 0 to 1")]
    InvalidEpsilon(f64),
    #[error("the temperature is {0}; give a positive number")]
    InvalidTemperature(f64),
    #[error("a temperature cannot be combined with {0}; leave one of them out")]
    NotForTemperature(&'static str),
    #[error(
        "at γ = 1, the values with this temperature are infinite, or cannot be proven finite: a loop \
         may earn more by its entropy than it costs; give a lower temperature, a `gamma=` below 1, or a \
         `horizon=`"
    )]
    SoftTotal,
    #[error("the policy is for another model: its states or their actions differ")]
    ForeignPolicy,
    #[error(
        "there is not enough memory for {entries} states times steps; give a shorter `horizon=`"
    )]
    OutOfMemory { entries: usize },
    #[error("the solver was cancelled")]
    Cancelled,
    #[error(transparent)]
    Model(#[from] ModelError),
}
