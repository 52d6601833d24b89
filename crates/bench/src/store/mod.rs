//! What an experiment saves, and how it is read back.

mod checksums;
mod contents;
mod extended;
pub(crate) mod file;
mod folder;
mod journal;
mod lock;
mod manifest;
pub(crate) mod migrate;
pub(crate) mod paths;
mod results;
mod rows;
mod shard;

pub(crate) use checksums::Checksums;
pub(crate) use contents::FolderContents;
pub(crate) use folder::{Folder, remove as remove_work};
pub(crate) use journal::{Journal, Runs};
pub(crate) use lock::Lock;
pub(crate) use manifest::{FORMAT, SMALL_GRID_SIDE, TARGET_SHARE};
pub use manifest::{LearnerConfig, Manifest, ModelFacts, Reference, Shard, Stage};
pub use results::{DpCurve, Results};
pub(crate) use results::{MAX_SHOWN, ModelResults};
pub use rows::{Difference, OptimalState, Standing, SweepRow, TableEntry, Trial};
pub(crate) use rows::{Frame, SummaryRow, read_rows, write_rows, write_runs};
pub(crate) use shard::SavedShard;

#[cfg(feature = "python")]
pub(crate) use folder::PROGRAM;

/// `text` as part of a file's name, on any system.
pub(crate) fn slug(text: &str) -> String {
    let words = text.split(|c: char| !(c.is_alphanumeric() || c == '.' || c == '_'));
    let words: Vec<_> =
        words.map(|word| word.trim_matches('.')).filter(|w| !w.is_empty()).collect();
    let slug = words.join("-").to_lowercase();
    slug[..slug.floor_char_boundary(80)].to_owned()
}
