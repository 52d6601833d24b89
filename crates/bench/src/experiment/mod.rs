//! What to run: models, learners and budgets, as plain data.

mod budget;
mod description;
mod entries;
mod figure;
mod file;

pub use budget::{Over, Spacing, Unit};
pub use description::{Experiment, Tuning};
pub use entries::{Choices, LearnerEntry, ModelEntry};
pub(crate) use entries::{describe, overridden};
pub use figure::{FigureEntry, Size};
