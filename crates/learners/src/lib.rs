//! How values are found: exactly from a model, by learning from samples, or from a log.

pub mod dp;
pub mod offline;
