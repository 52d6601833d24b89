//! The summaries of a folder, read back: each metric of each configuration over the seeds.

use std::collections::HashMap;
use std::path::Path;

use super::manifest::LearnerConfig;
use super::rows::{SummaryRow, read_rows};
use crate::stats::Summary;
use crate::{Metric, Result};

/// The rows of one file of summaries, by learner, model and metric.
#[derive(Debug, Clone, Default)]
pub struct Curves(HashMap<(String, String, Metric), Vec<(u64, Summary)>>);

impl Curves {
    pub fn read(path: &Path) -> Result<Self> {
        let mut curves = Self::default();
        read_rows(path, |row: SummaryRow| {
            let point = (row.episode.unwrap_or(row.step), row.summary());
            curves.0.entry((row.learner, row.model, row.metric)).or_default().push(point);
        })?;
        Ok(curves)
    }

    /// By checkpoint.
    pub fn of(&self, config: &LearnerConfig, metric: Metric) -> &[(u64, Summary)] {
        self.0
            .get(&(config.learner.clone(), config.model.clone(), metric))
            .map_or(&[], Vec::as_slice)
    }
}
