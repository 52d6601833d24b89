//! What it means to do well in a model.

use serde::{Deserialize, Serialize};

/// What is to be optimised, and in which direction.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Objective {
    /// How the rewards of all steps become one number.
    #[serde(flatten)]
    pub criterion: Criterion,
    /// Whether that number is maximised or minimised.
    pub sense: Sense,
}

impl Objective {
    /// To maximise the return with discount `gamma`.
    pub fn discounted(gamma: f64) -> Self {
        Self { criterion: Criterion::with_discount(gamma), sense: Sense::Maximize }
    }
}

/// How the rewards of all steps are summed up in one number (Puterman 1994, chapters 4 to 9).
///
/// Code that depends on the criterion calls one of its methods, or has a `match` that names every
/// variant. So the compiler lists every place that a new criterion affects.
///
/// ```
/// use mdp_core::{Criterion, formats::ModelSource};
///
/// let mdp = ModelSource::new("gridworld").load()?;
/// assert_eq!(mdp.criterion(), Criterion::Discounted { gamma: 0.9 });
/// assert_eq!(mdp.with_criterion(Criterion::Average)?.gamma(), 1.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "criterion", rename_all = "snake_case")]
pub enum Criterion {
    /// E Σ γᵗ rₜ, with γ below 1.
    Discounted {
        /// The discount γ.
        gamma: f64,
    },
    /// E Σ rₜ, which may be infinite.
    Total,
    /// E Σ γᵗ rₜ over so many steps, and then the terminal value of the state reached.
    ///
    /// Solvers take it as it is. Learners need the model to be [unrolled](crate::Mdp::unrolled).
    FiniteHorizon {
        /// The number of steps.
        steps: usize,
        /// The discount γ, which may be 1.
        gamma: f64,
    },
    /// The long-run mean reward per step, or gain. An episode that has ended earns 0 for ever.
    Average,
}

impl Criterion {
    /// The sum over all time with discount `gamma`: the total reward if that is 1.
    pub fn with_discount(gamma: f64) -> Self {
        if gamma == 1.0 { Self::Total } else { Self::Discounted { gamma } }
    }

    /// The discount γ, which is 1 where there is none.
    pub fn gamma(self) -> f64 {
        match self {
            Self::Discounted { gamma } | Self::FiniteHorizon { gamma, .. } => gamma,
            Self::Total | Self::Average => 1.0,
        }
    }

    /// The number of steps, if there is a deadline.
    pub fn horizon(self) -> Option<usize> {
        match self {
            Self::FiniteHorizon { steps, .. } => Some(steps),
            Self::Discounted { .. } | Self::Total | Self::Average => None,
        }
    }

    /// Whether a policy is judged by its gain, and not by its return. Values are then relative.
    pub fn has_gain(self) -> bool {
        match self {
            Self::Average => true,
            Self::Discounted { .. } | Self::Total | Self::FiniteHorizon { .. } => false,
        }
    }

    /// Whether rewards are added up for ever with no discount, so that a value may be infinite.
    pub fn may_be_infinite(self) -> bool {
        match self {
            Self::Total => true,
            Self::Discounted { .. } | Self::FiniteHorizon { .. } | Self::Average => false,
        }
    }

    /// The same with another discount. Only a deadline is kept.
    pub(crate) fn with_gamma(self, gamma: f64) -> Self {
        match self {
            Self::FiniteHorizon { steps, .. } => Self::FiniteHorizon { steps, gamma },
            Self::Discounted { .. } | Self::Total | Self::Average => Self::with_discount(gamma),
        }
    }
}

/// Whether the user's numbers are rewards or costs.
///
/// Every solver and learner maximises. Costs are negated when a model is loaded, and
/// [`Sense::report`] turns a result back.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sense {
    /// They are rewards.
    #[default]
    Maximize,
    /// They are costs.
    Minimize,
}

impl Sense {
    /// [`Sense::Minimize`] if the numbers are `costs`.
    pub fn from_costs(costs: bool) -> Self {
        if costs { Self::Minimize } else { Self::Maximize }
    }

    /// Whether the numbers are costs.
    pub fn is_cost(self) -> bool {
        self == Self::Minimize
    }

    /// A reward or a value with the user's sign, and never −0. This is its own inverse.
    pub fn report(self, value: f64) -> f64 {
        if self.is_cost() { 0.0 - value } else { 0.0 + value }
    }

    /// What a reported value is called: "value" or "cost".
    pub fn noun(self) -> &'static str {
        if self.is_cost() { "cost" } else { "value" }
    }
}
