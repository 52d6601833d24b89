//! The rows of the saved CSV files. The fields are the columns.

use std::io::{self, Write};
use std::path::Path;

use mdp_core::formats::{guard_label, unguard_label};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::stats::Interval;
use crate::{Error, Metric, Result};

/// Writes a label so that a spreadsheet keeps it as text, and reads it back unchanged.
pub struct Label;

impl Label {
    pub fn serialize<S: Serializer>(label: &str, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&guard_label(label))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
        String::deserialize(deserializer).map(|text| unguard_label(&text).to_owned())
    }

    /// `label` as a finished field, with quotes if it needs them.
    pub fn field(label: &str) -> String {
        let text = guard_label(label);
        match text.contains([',', '"', '\n', '\r']) {
            true => format!("\"{}\"", text.replace('"', "\"\"")),
            false => text.into_owned(),
        }
    }
}

/// `summary.csv`: one metric at one checkpoint, over all seeds.
#[derive(Debug, Deserialize)]
pub struct SummaryRow {
    #[serde(with = "Label")]
    pub learner: String,
    #[serde(with = "Label")]
    pub model: String,
    pub metric: Metric,
    pub step: u64,
    pub mean: f64,
    pub low: f64,
    pub high: f64,
    pub p5: f64,
    pub median: f64,
    pub p95: f64,
    pub failed: u64,
}

/// `dp.csv`: how far dynamic programming is from the exact values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    /// A method of control, or `policy-evaluation`.
    pub method: String,
    /// The model's label.
    #[serde(with = "Label")]
    pub model: String,
    /// The sweeps made so far.
    pub sweep: usize,
    /// The largest error in V.
    pub max_error: f64,
}

/// `tables.csv`: one entry of the table that a learner's first seed ends with.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct TableEntry {
    /// The learner's label.
    #[serde(with = "Label")]
    pub learner: String,
    /// The model's label.
    #[serde(with = "Label")]
    pub model: String,
    /// The state's label. The entries of a learner come in the order of the states.
    #[serde(with = "Label")]
    pub state: String,
    /// The action's label. It is empty for prediction, and in a terminal state.
    #[serde(with = "Label")]
    pub action: String,
    /// The learned value.
    pub learned: f64,
    /// The value at the learner's own target.
    pub target: f64,
    /// Q\*, or V\* where there is no action.
    pub optimal: f64,
    /// Whether the solver's optimal policy takes this action.
    pub solver_takes: bool,
}

/// `ranking.csv` and `overall.csv`: a learner's score. The best of each group comes first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// The learner's label.
    #[serde(with = "Label")]
    pub learner: String,
    /// The model's label. It is empty for a score across models.
    #[serde(with = "Label")]
    pub model: String,
    /// Whether the learner predicts. Prediction and control are ranked apart.
    pub predicts: bool,
    /// What was scored.
    pub metric: Metric,
    /// The mean over seeds, or across models the interquartile mean.
    pub score: f64,
    /// The lower limit of its 95% interval.
    pub low: f64,
    /// The upper limit.
    pub high: f64,
    /// The runs whose score is infinite.
    pub failed: u64,
}

/// `differences.csv`: two learners on the same seeds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// The learner that ranks higher.
    #[serde(with = "Label")]
    pub first: String,
    /// The other one.
    #[serde(with = "Label")]
    pub second: String,
    /// The model's label.
    #[serde(with = "Label")]
    pub model: String,
    /// What was scored.
    pub metric: Metric,
    /// The mean of first − second. It is missing if a run of either failed.
    pub difference: Option<f64>,
    /// The lower limit of its 95% interval.
    pub low: Option<f64>,
    /// The upper limit.
    pub high: Option<f64>,
    /// The p-value, after Holm's correction for every pair in the experiment.
    pub p_value: f64,
}

/// `tuning.csv`: one candidate on the tuning seeds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The learner's label.
    #[serde(with = "Label")]
    pub learner: String,
    /// The model's label.
    #[serde(with = "Label")]
    pub model: String,
    /// The values that the candidate takes from the lists, as in `alpha=0.1,n=4`.
    #[serde(with = "Label")]
    pub settings: String,
    /// What was scored.
    pub metric: Metric,
    /// The mean over the tuning seeds.
    pub score: f64,
    /// The lower limit of its 95% interval.
    pub low: f64,
    /// The upper limit.
    pub high: f64,
    /// The runs whose score is infinite.
    pub failed: u64,
    /// Whether it is the best of this learner on this model.
    pub chosen: bool,
}

impl Standing {
    /// The score with its interval.
    pub fn interval(&self) -> Interval {
        Interval { mean: self.score, low: self.low, high: self.high }
    }
}

impl Trial {
    /// The score with its interval.
    pub fn interval(&self) -> Interval {
        Interval { mean: self.score, low: self.low, high: self.high }
    }
}

pub fn write_rows(out: &mut dyn Write, rows: &[impl Serialize]) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    writer.flush()
}

/// Shows `visit` each row of the file at `path`.
pub fn read_rows<T: DeserializeOwned>(path: &Path, mut visit: impl FnMut(T)) -> Result<()> {
    let mut read =
        || csv::Reader::from_path(path)?.deserialize().try_for_each(|row| row.map(&mut visit));
    read().map_err(|error: csv::Error| Error::saved(path, error))
}
