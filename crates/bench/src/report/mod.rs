//! What the results say, as sentences, tables and plain values: for the terminal, pages and programs.

mod comparison;
mod document;
mod files;
pub(crate) mod grid;
mod html;
mod latex;
mod markdown;
mod player;
mod problem;
mod table;
mod tables;
mod tuning;
mod verdict;
mod winner;

pub(crate) use comparison::comparison;
pub use document::Report;
pub(crate) use files::{files, pages};
pub use files::{html, redraw};
pub use latex::latex;
pub use problem::Problem;
pub use table::TextTable;
