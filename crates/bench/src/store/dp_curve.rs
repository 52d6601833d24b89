//! The saved curve of one method of dynamic programming, and what can be read from it.

use super::manifest::TARGET_SHARE;
use super::rows::SweepRow;
use crate::Metric;

/// The error of one method on one model, from V = 0 onward.
#[derive(Debug, Clone, Copy)]
pub struct DpCurve<'a> {
    /// There is at least one.
    pub(super) rows: &'a [SweepRow],
    /// The experiment's, if it names one.
    pub(super) target_error: Option<f64>,
}

impl<'a> DpCurve<'a> {
    /// The method's name.
    pub fn method(&self) -> &'a str {
        &self.rows[0].method
    }

    /// The model's label.
    pub fn model(&self) -> &'a str {
        &self.rows[0].model
    }

    /// The sweeps and the error at each point, if `metric` is an error that was saved.
    pub fn errors(&self, metric: Metric) -> Option<Vec<(usize, f64)>> {
        let error = |row: &SweepRow| match metric {
            Metric::MaxError => Some(row.max_error),
            Metric::RmsError => row.rms_error,
            Metric::RelativeError => Some(row.rms_error? / self.size().filter(|&size| size > 0.0)?),
            _ => None,
        };
        self.rows.iter().map(|row| Some((row.sweep, error(row)?))).collect()
    }

    /// The RMS of the exact values, which is the error of V = 0.
    pub fn size(&self) -> Option<f64> {
        self.rows[0].rms_error
    }

    /// The sweeps from which the RMS error stays within the target error.
    pub fn sweeps_to_target(&self) -> Option<usize> {
        let target = self.target_error.unwrap_or(TARGET_SHARE * self.size()?);
        let is_within = |row: &&SweepRow| row.solved || row.rms_error.is_some_and(|e| e <= target);
        self.rows.iter().rev().take_while(is_within).last().map(|row| row.sweep)
    }

    /// The sweeps after which it had the exact values.
    pub fn sweeps_to_answer(&self) -> Option<usize> {
        self.rows.last().filter(|row| row.solved).map(|row| row.sweep)
    }

    /// The sweeps that were made in all.
    pub fn sweeps(&self) -> usize {
        self.rows[self.rows.len() - 1].sweep
    }
}
