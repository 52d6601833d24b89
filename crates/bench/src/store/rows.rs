//! The rows of the saved CSV files. The fields are the columns.
//!
//! A column that an earlier format lacks has a default, which says that it is not known.

use std::io::{self, Write};
use std::path::Path;

use csv::StringRecord;
use mdp_core::formats::{CsvWriter, guard_label, unguard_label};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};

use super::journal::Runs;
use super::manifest::Manifest;
use crate::chunks::write_in_chunks;
use crate::stats::{Interval, Statistic, Summary, rounded};
use crate::{Error, Metric, ModelFacts, Result};

/// Writes a header and the `rows`.
pub fn write_rows<R: Serialize + Default>(out: &mut dyn Write, rows: &[R]) -> io::Result<()> {
    // The header is written only with a row, so a table with none takes it from a blank one.
    if rows.is_empty() {
        let mut blank = Vec::new();
        write_rows(&mut blank, &[R::default()])?;
        return out.write_all(blank.split_inclusive(|&byte| byte == b'\n').next().unwrap_or(&[]));
    }
    let mut table = csv::Writer::from_writer(out);
    rows.iter().try_for_each(|row| table.serialize(row))?;
    table.flush()
}

/// The rows of the file at `path` that are `wanted`.
pub fn read_rows<R: DeserializeOwned>(path: &Path, wanted: impl Fn(&R) -> bool) -> Result<Vec<R>> {
    let read = || -> csv::Result<Vec<R>> {
        let mut reader = csv::Reader::from_path(path)?;
        let (header, mut rows) = (reader.headers()?.clone(), Vec::new());
        let (mut record, mut cells) = (StringRecord::new(), StringRecord::new());
        while reader.read_record(&mut record)? {
            cells.clear();
            cells.extend(record.iter().map(unguard_label));
            rows.extend(Some(cells.deserialize(Some(&header))?).filter(&wanted));
        }
        Ok(rows)
    };
    read().map_err(|error| Error::saved(path, error))
}

/// Writes a user's text so that a spreadsheet never runs it as a formula.
fn label<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&guard_label(text))
}

/// `summary.csv` and `curve-means.csv`: one metric of one learner, over all seeds.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SummaryRow {
    #[serde(serialize_with = "label")]
    pub learner: String,
    #[serde(serialize_with = "label")]
    pub model: String,
    pub metric: Metric,
    /// The checkpoint, or with a budget of episodes the mean steps taken by then.
    pub step: u64,
    mean: f64,
    low: f64,
    high: f64,
    p5: f64,
    median: f64,
    p95: f64,
    failed: u64,
    median_low: Option<f64>,
    median_high: Option<f64>,
    min: Option<f64>,
    max: Option<f64>,
    /// The checkpoint, with a budget of episodes.
    pub episode: Option<u64>,
}

impl SummaryRow {
    pub fn new(
        [learner, model]: [&str; 2],
        metric: Metric,
        (step, episode): (u64, Option<u64>),
        summary: Summary,
    ) -> Self {
        let Summary { mean, low, high, p5, median, p95, failed, .. } = summary;
        let [median_low, median_high, min, max] =
            [summary.median_low, summary.median_high, summary.min, summary.max].map(Some);
        let (learner, model) = (learner.to_owned(), model.to_owned());
        Self {
            learner,
            model,
            metric,
            step,
            mean,
            low,
            high,
            p5,
            median,
            p95,
            failed,
            median_low,
            median_high,
            min,
            max,
            episode,
        }
    }

    pub fn summary(&self) -> Summary {
        let Self { mean, low, high, p5, median, p95, failed, .. } = *self;
        let median_low = self.median_low.unwrap_or(f64::NEG_INFINITY);
        let median_high = self.median_high.unwrap_or(f64::INFINITY);
        let [min, max] = [self.min, self.max].map(|end| end.unwrap_or(f64::NAN));
        Summary { mean, low, high, median, median_low, median_high, p5, p95, min, max, failed }
    }
}

/// `dp.csv`: how far dynamic programming is from the exact values.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SweepRow {
    /// A method of control, or `policy-evaluation`.
    pub method: String,
    /// The model's label.
    #[serde(serialize_with = "label")]
    pub model: String,
    /// The work done so far, in sweeps of the whole model. An exact evaluation counts for all it takes.
    pub sweep: usize,
    /// The largest error in V.
    pub max_error: f64,
    /// The root mean square error in V.
    pub rms_error: Option<f64>,
    /// Whether the method has reached the exact values, which ends its curve.
    #[serde(default)]
    pub solved: bool,
}

/// `frames.csv`: the table of a small grid at one moment, for the report's player and for a GIF.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Frame {
    /// The label of a learner, whose first seed this is, or a method of dynamic programming.
    #[serde(serialize_with = "label")]
    pub learner: String,
    #[serde(serialize_with = "label")]
    pub model: String,
    /// Whether it is of dynamic programming.
    pub dp: bool,
    /// The checkpoint or the sweep. The exact values, which come first, have none.
    pub after: Option<u64>,
    /// Each state's value and greedy moves, such as `-1.9→↓`, or `·` if no learner acts there.
    /// Spaces separate them.
    #[serde(serialize_with = "label")]
    pub squares: String,
}

/// `optimal.csv`: the exact solution in one state.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct OptimalState {
    /// The model's label.
    pub model: String,
    /// The state's label. The rows of a model come in the order of its states.
    pub state: String,
    /// V\*, or under the average reward the relative value.
    pub value: f64,
    /// The label of an optimal action. It is empty in a terminal state.
    pub action: String,
}

/// `tables.csv`: one entry of the table that a learner's first seed ends with.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct TableEntry {
    /// The learner's label.
    pub learner: String,
    /// The model's label.
    pub model: String,
    /// The state's label. The entries of a learner come in the order of the states.
    pub state: String,
    /// The action's label. It is empty for prediction, and in a terminal state.
    pub action: String,
    /// The learned value. Relative values are shifted by the constant that best fits the target.
    pub learned: f64,
    /// The value at the learner's own target.
    pub target: f64,
    /// Q\*, or V\* where there is no action.
    pub optimal: f64,
    /// Whether the solver's optimal policy takes this action.
    pub solver_takes: bool,
    /// The real steps taken from this pair or state, if they were counted.
    pub visits: Option<u64>,
    /// Whether the learner can never act in this state, which then counts in no error.
    #[serde(default)]
    pub unreachable: bool,
}

/// `ranking.csv` and `overall.csv`: a learner's score. The best of each group comes first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// The learner's label.
    #[serde(serialize_with = "label")]
    pub learner: String,
    /// The model's label. It is empty for a score across models.
    #[serde(serialize_with = "label")]
    pub model: String,
    /// Whether the learner predicts. Prediction and control are ranked apart.
    pub predicts: bool,
    /// What was scored.
    pub metric: Metric,
    /// The `statistic` over seeds. Across models, that is the mean of the middle half of all runs.
    pub score: f64,
    /// The lower limit of its interval, as in a [`Summary`].
    pub low: f64,
    /// The upper limit.
    pub high: f64,
    /// The runs whose score is infinite.
    pub failed: u64,
    /// What the score is.
    #[serde(default)]
    pub statistic: Statistic,
    /// The mean over seeds.
    pub mean: Option<f64>,
}

impl Standing {
    /// What orders the learners on `model`, lowest first. Scores that differ by rounding are equal.
    pub(crate) fn cost(&self, model: &ModelFacts) -> f64 {
        rounded(model.cost(self.metric, self.score), 9)
    }

    /// The interval of the score.
    pub fn interval(&self) -> Interval {
        Interval { low: self.low, high: self.high }
    }
}

/// `differences.csv`: two learners on the same seeds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// The learner that ranks higher.
    #[serde(serialize_with = "label")]
    pub first: String,
    /// The other one.
    #[serde(serialize_with = "label")]
    pub second: String,
    /// The model's label.
    #[serde(serialize_with = "label")]
    pub model: String,
    /// What was scored.
    pub metric: Metric,
    /// The `statistic` of first − second. It may be missing if a run failed.
    pub difference: Option<f64>,
    /// The lower limit of its interval, which leaves out 0 exactly if `p_value` is below 5%.
    pub low: Option<f64>,
    /// The upper limit.
    pub high: Option<f64>,
    /// The p-value, after Holm's correction for every pair in the experiment.
    pub p_value: f64,
    /// The seeds on which the first did better.
    pub wins: Option<u64>,
    /// Those on which it did worse.
    pub losses: Option<u64>,
    /// The mean, which the t-test judges, or the median over the seeds on which the two differ,
    /// which the sign test does.
    #[serde(default)]
    pub statistic: Statistic,
}

/// `tuning.csv`: one candidate on the tuning seeds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The learner's label.
    #[serde(serialize_with = "label")]
    pub learner: String,
    /// The model's label.
    #[serde(serialize_with = "label")]
    pub model: String,
    /// The values that the candidate takes from the lists, as in `alpha=0.1,n=4`.
    #[serde(serialize_with = "label")]
    pub settings: String,
    /// What was scored.
    pub metric: Metric,
    /// The `statistic` over the tuning seeds.
    pub score: f64,
    /// The lower limit of its 95% interval.
    pub low: f64,
    /// The upper limit.
    pub high: f64,
    /// The runs whose score is infinite.
    pub failed: u64,
    /// Whether it is the best of this learner on this model: by `failed`, and then by the mean.
    pub chosen: bool,
    /// What the score is.
    #[serde(default)]
    pub statistic: Statistic,
    /// The mean over the tuning seeds.
    pub mean: Option<f64>,
}

/// About how many rows are held in memory at once.
const ROWS_AT_ONCE: usize = 1 << 14;

/// The metrics that follow the column `step`.
fn metrics(manifest: &Manifest) -> impl Iterator<Item = Metric> {
    manifest.recorded.iter().copied().filter(|&metric| metric != Metric::Steps)
}

/// `runs.csv`: every run at every checkpoint.
pub fn write_runs(out: &mut dyn Write, manifest: &Manifest, runs: &Runs) -> io::Result<()> {
    let names = ["learner", "seed", "step"].into_iter().chain(metrics(manifest).map(Metric::name));
    let header = Vec::from_iter(names.chain(["model"]));
    CsvWriter::new(&mut *out, &header)?.finish()?;
    let checkpoints = manifest.checkpoints.len();
    let batch_size = ROWS_AT_ONCE.div_ceil(checkpoints);
    for (index, config) in manifest.configs.iter().enumerate() {
        let mut runs = runs.of(index);
        for first_seed in (0..manifest.experiment.seeds()).step_by(batch_size) {
            let batch = runs.by_ref().take(batch_size).collect::<Result<Vec<_>>>();
            let batch = batch.map_err(io::Error::other)?;
            write_in_chunks(out, batch.len(), checkpoints * header.len(), |out, indices| {
                let mut table = CsvWriter::without_header(out);
                for (seed, run) in indices.map(|at| (first_seed + at as u64, &batch[at])) {
                    for (checkpoint, row) in run.iter().enumerate() {
                        let step = manifest.steps_at(checkpoint, row);
                        table.label(&config.learner).integer(seed).integer(step);
                        for metric in metrics(manifest) {
                            match row.get(metric) {
                                Some(count) if metric.is_count() => table.integer(count as u64),
                                number => table.optional_number(number),
                            };
                        }
                        table.label(&config.model).end_row()?;
                    }
                }
                table.finish()
            })?;
        }
    }
    Ok(())
}
