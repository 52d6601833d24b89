//! The files that users bring, and the files that they get back.
//!
//! [`ModelSource`] loads a built-in model or a model file of any format, [`read_episodes`] a log,
//! and [`read_policy`] a policy. What is already in memory, as [`Arrays`], a [`Frame`] or a
//! [`GymnasiumTable`], takes the same path as its file would, with the same checks.

mod arrays;
mod endings;
mod file_set;
mod gymnasium;
mod input;
mod log;
mod map;
mod numbering;
mod outcomes;
mod output;
mod policy;
mod reading;
mod records;
mod renames;
mod source;
mod stages;
mod table;
mod transitions;

pub use arrays::{Array, Arrays, Element, Layout, Operand, Sparse, SparseIndex};
pub use endings::TerminalStates;
pub use file_set::{FileSet, WriteContents, copy_access};
pub use gymnasium::{GymnasiumTable, write_json};
pub use log::{LoggedEpisodes, LoggedStep, read_episodes};
pub use numbering::END;
pub use output::{CsvWriter, guard_label, unguard_label};
pub use policy::{
    ANY, PolicyTable, policy_from_actions, policy_from_array, read_policy, write_policy,
};
pub use reading::Notice;
pub use records::{Field, OutcomeRecords, Records, write_csv};
pub use renames::Renames;
pub use source::{Loaded, ModelSource, Rules};
pub use table::{Frame, FrameColumn, TableInput};
