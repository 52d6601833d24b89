//! The ways in which a model, a policy or a file can be invalid.

use std::io;
use std::path::{Path, PathBuf};

use crate::settings::SettingError;

/// Why a model or a policy was refused. States and actions are named by their labels.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ModelError {
    #[error("the model has no states")]
    Empty,
    #[error("the discount is {0}; it must lie between 0 and 1")]
    Discount(f64),
    #[error("state {state}, action {action}: {problem}")]
    Pair { state: String, action: String, problem: PairProblem },
    #[error("state {state} has the terminal value {value}; {remedy}")]
    TerminalValue { state: String, value: f64, remedy: &'static str },
    #[error("the start distribution {0}")]
    Start(String),
    #[error("every start state is terminal, so no step can be taken; choose one with `start=`")]
    NothingToDo,
    #[error("the {0} must be at least 1")]
    NoSteps(&'static str),
    #[error("the model's rows were read for a horizon of {0}; read them again for another task")]
    FixedHorizon(usize),
    #[error("the stages differ in their states, their terminal states or their action labels")]
    UnlikeStages,
    #[error("{given} {what} labels were given, but the model needs {needed}")]
    LabelCount { what: &'static str, given: usize, needed: usize },
    #[error("the grid's squares do not fill a whole number of rows")]
    Ragged,
    #[error("two {what}s are both labelled `{label}`; give each a label of its own")]
    SameLabel { what: &'static str, label: String },
    #[error(
        "the {what}s {one:?} and {other:?} differ only in case, a full stop or their encoding; \
         spell them alike, or give them names that differ more"
    )]
    TwoSpellings { what: &'static str, one: String, other: String },
    #[error("the {what} `{label}` has a label of more than {limit} bytes, which is the limit")]
    LongLabel { what: &'static str, label: String, limit: usize },
    #[error("the model has more than {limit} {what}, which is the limit")]
    TooLarge { what: &'static str, limit: usize },
    #[error(
        "the model has more than {limit} {what}, which is the limit, and may never stop growing. \
         The last state was found by the path {path}"
    )]
    KeepsGrowing { what: &'static str, limit: usize, path: String },
    #[error("there is not enough memory for a model with {outcomes} outcomes")]
    OutOfMemory { outcomes: usize },
    #[error("the policy in state {state} {problem}")]
    Policy { state: String, problem: String },
    #[error("the policy covers {given} states, but the model has {needed}")]
    PolicyLength { given: usize, needed: usize },
}

/// What is wrong with the outcomes of one action in one state.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum PairProblem {
    #[error("no outcome has a positive probability; add one")]
    NoOutcome,
    #[error(
        "{probability} is not a probability (the row sums to {sum}); give a number from 0 to 1"
    )]
    Probability { probability: f64, sum: f64 },
    #[error("the probabilities sum to {sum}, not 1; {}", remedy_for_sum(*sum, *repeats))]
    Sum { sum: f64, repeats: bool },
    #[error("next state {next} is not among the {states} states")]
    NextState { next: usize, states: usize },
    #[error("the reward is {0}; give a finite number")]
    Reward(f64),
}

/// Why a built-in model or a model file could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// A name or a setting is wrong.
    #[error(transparent)]
    Setting(#[from] SettingError),
    /// The settings give an invalid model.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// A setting was given that this kind of model has no use for.
    #[error("`{setting}=` applies to {applies_to}, and not to {model}; leave it out")]
    Inapplicable {
        /// The setting's name.
        setting: &'static str,
        /// The kind of model that it is for.
        applies_to: &'static str,
        /// The model's name.
        model: String,
    },
    /// The average reward was asked for, together with this setting of another criterion.
    #[error("the long-run average takes no {0}; leave out `{0}=` or `average=true`")]
    NotForAverage(&'static str),
    /// The file is at fault.
    #[error(transparent)]
    File(#[from] FileError),
}

/// A problem with a file, and where it lies.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {problem}", path.display(), line.map_or(String::new(), |n| format!(", line {n}")))]
pub struct FileError {
    /// The file.
    pub path: PathBuf,
    /// The line, counted from 1, if one line is at fault.
    pub line: Option<u64>,
    /// What is wrong.
    pub problem: Box<FileProblem>,
}

impl FileError {
    /// A problem with the file as a whole.
    pub fn new(path: &Path, problem: impl Into<FileProblem>) -> Self {
        Self { path: path.to_owned(), line: None, problem: Box::new(problem.into()) }
    }

    /// A problem on one line.
    pub fn at(path: &Path, line: u64, problem: impl Into<FileProblem>) -> Self {
        Self { line: Some(line), ..Self::new(path, problem) }
    }
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error, derive_more::From)]
#[non_exhaustive]
pub enum FileProblem {
    /// It cannot be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is well formed, but describes an invalid model or policy.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// It uses a name that does not exist.
    #[error(transparent)]
    Name(#[from] SettingError),
    /// It holds no discount, and none was given.
    #[error("it gives no discount; give one with `gamma=`")]
    NoDiscount,
    /// A matrix has a row for each state and action, and their order was not given.
    #[error(
        "the matrix has a row for each state and action, so say in which order: `layout=\"ass\"` for \
         one matrix for each action, stacked, or `layout=\"sas\"` if each state's rows are next to each other"
    )]
    NoLayout,
    /// It does not follow its format. The text gives the cause and the remedy.
    #[error("{0}")]
    #[from(String, &str)]
    Format(String),
}

/// Rescaling mends rounded probabilities. It would only hide rows that are there too often.
fn remedy_for_sum(sum: f64, repeats: bool) -> &'static str {
    if repeats {
        "the same next state appears in several of its rows, so check whether rows were repeated"
    } else if (sum - sum.round()).abs() <= 1e-3 && sum > 1.5 {
        "check whether these are counts, or the rows of several states or actions under one label"
    } else {
        "correct them, or rescale them with `normalize=true`"
    }
}
