//! The textbook methods, watched one iteration at a time.

use std::ops::ControlFlow;

use mdp_core::{Mdp, Policy};

use super::error::Result;
use super::options::{Progress, SolveMethod};
use super::proof::{Guess, InexactMdp, Reduction};
use super::search::{Textbook, reduce};

/// What [`watch`] follows.
#[derive(Debug, Clone, Copy)]
pub enum Iteration<'a> {
    /// A method on its way to V\*.
    Control(SolveMethod),
    /// Iterative policy evaluation on its way to V^π.
    Prediction(&'a Policy),
}

impl Iteration<'_> {
    /// The name of [`Iteration::Prediction`].
    pub const PREDICTION: &'static str = "policy-evaluation";

    /// Its name in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Control(method) => method.name(),
            Self::Prediction(_) => Self::PREDICTION,
        }
    }
}

/// Shows `visit` the sweeps so far and the values: first V = 0, and then after each iteration.
///
/// One sweep is as many multiplications as the model has outcomes. An iteration counts for all
/// the work that it takes, such as the linear solve of policy iteration, and for at least one sweep.
/// It goes on until `visit` breaks, or until neither the values nor the policy change.
///
/// # Errors
/// If γ = 1 and some state has no defined total reward.
pub fn watch(
    mdp: &Mdp,
    iteration: Iteration<'_>,
    mut visit: impl FnMut(usize, &[f64]) -> ControlFlow<()>,
) -> Result<()> {
    let (problem, method) = match iteration {
        Iteration::Control(method) => (InexactMdp::given(mdp), method),
        Iteration::Prediction(policy) => {
            (InexactMdp::following(mdp, policy, |_| true)?, SolveMethod::ValueIteration)
        }
    };
    let progress = Progress::default();
    let reduction = reduce(&problem, &|state| mdp.state_label(state).into(), &progress)?;
    let model = &*reduction.as_ref().map_or(&problem, Reduction::problem).mdp;

    let (mut textbook, mut sweeps) = (Textbook::new(model, method, &progress), 0);
    let mut guess = Guess::zero(model);
    let mut flow = visit(0, &vec![0.0; mdp.states()]);
    while flow.is_continue() {
        let before = guess.clone();
        let work = textbook.iterate(&mut guess);
        sweeps = work.div_ceil(model.outcome_count().max(1)).max(sweeps + 1);
        flow = match &reduction {
            Some(reduction) => visit(sweeps, &reduction.lift_values(&guess.values)),
            None => visit(sweeps, &guess.values),
        };
        if guess == before {
            break;
        }
    }
    Ok(())
}
