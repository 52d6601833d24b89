//! What to run: models, learners and budgets, as plain data.

mod budget;
mod description;
mod figure;
mod file;
mod learner;
mod model;

pub use budget::{Over, Spacing, Unit};
pub use description::{Experiment, Tuning};
pub use figure::{FigureEntry, Size};
pub(crate) use learner::describe;
pub use learner::{Choices, LearnerEntry};
pub use model::ModelEntry;
pub(crate) use model::overridden;
