//! All that a log says, from one call.

mod assemble;
mod findings;
mod json;
mod options;
mod tables;

pub use assemble::report;
pub use findings::{FitReport, PolicyReport, Truth, Verdict};
pub use options::ReportOptions;
