//! The rows of the saved CSV files. The fields are the columns.
//!
//! A column that an earlier format lacks has a default, which says that it is not known.

use std::io::{self, Write};
use std::path::Path;

use mdp_core::formats::{CsvWriter, unguard_label};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use crate::stats::{Interval, Statistic, Summary, rounded};
use crate::{Error, Metric, ModelFacts, Result};

/// A row that can be written.
pub trait CsvRow {
    const HEADER: &[&str];

    fn write_cells(&self, table: &mut CsvWriter<impl Write>);
}

pub fn write_rows<R: CsvRow>(out: &mut dyn Write, rows: &[R]) -> io::Result<()> {
    let mut table = CsvWriter::new(out, R::HEADER)?;
    for row in rows {
        row.write_cells(&mut table);
        table.end_row()?;
    }
    table.finish()
}

/// Shows `visit` each row of the file at `path`.
pub fn read_rows<T: DeserializeOwned>(path: &Path, mut visit: impl FnMut(T)) -> Result<()> {
    let mut read =
        || csv::Reader::from_path(path)?.deserialize().try_for_each(|row| row.map(&mut visit));
    read().map_err(|error: csv::Error| Error::saved(path, error))
}

fn label<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    String::deserialize(deserializer).map(|text| unguard_label(&text).to_owned())
}

/// `summary.csv` and `curve-means.csv`: one metric of one learner, over all seeds.
#[derive(Debug, Deserialize)]
pub struct SummaryRow {
    #[serde(deserialize_with = "label")]
    pub learner: String,
    #[serde(deserialize_with = "label")]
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

impl CsvRow for SummaryRow {
    #[rustfmt::skip]
    const HEADER: &[&str] = &[
        "learner", "model", "metric", "step", "mean", "low", "high", "p5", "median", "p95", "failed",
        "median_low", "median_high", "min", "max", "episode",
    ];

    fn write_cells(&self, table: &mut CsvWriter<impl Write>) {
        table.label(&self.learner).label(&self.model).label(self.metric.name()).integer(self.step);
        for number in [self.mean, self.low, self.high, self.p5, self.median, self.p95] {
            table.number(number);
        }
        table.integer(self.failed);
        for number in [self.median_low, self.median_high, self.min, self.max] {
            table.optional_number(number);
        }
        table.optional_number(self.episode.map(|episode| episode as f64));
    }
}

/// `dp.csv`: how far dynamic programming is from the exact values.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct SweepRow {
    /// A method of control, or `policy-evaluation`.
    pub method: String,
    /// The model's label.
    #[serde(deserialize_with = "label")]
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

impl CsvRow for SweepRow {
    const HEADER: &[&str] = &["method", "model", "sweep", "max_error", "rms_error", "solved"];

    fn write_cells(&self, table: &mut CsvWriter<impl Write>) {
        table.label(&self.method).label(&self.model).integer(self.sweep as u64);
        table.number(self.max_error).optional_number(self.rms_error).flag(self.solved);
    }
}

/// `optimal.csv`: the exact solution in one state.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct OptimalState {
    /// The model's label.
    #[serde(deserialize_with = "label")]
    pub model: String,
    /// The state's label. The rows of a model come in the order of its states.
    #[serde(deserialize_with = "label")]
    pub state: String,
    /// V\*, or under the average reward the relative value.
    pub value: f64,
    /// The label of an optimal action. It is empty in a terminal state.
    #[serde(deserialize_with = "label")]
    pub action: String,
}

impl CsvRow for OptimalState {
    const HEADER: &[&str] = &["model", "state", "value", "action"];

    fn write_cells(&self, table: &mut CsvWriter<impl Write>) {
        table.label(&self.model).label(&self.state).number(self.value).label(&self.action);
    }
}

/// `tables.csv`: one entry of the table that a learner's first seed ends with.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct TableEntry {
    /// The learner's label.
    #[serde(deserialize_with = "label")]
    pub learner: String,
    /// The model's label.
    #[serde(deserialize_with = "label")]
    pub model: String,
    /// The state's label. The entries of a learner come in the order of the states.
    #[serde(deserialize_with = "label")]
    pub state: String,
    /// The action's label. It is empty for prediction, and in a terminal state.
    #[serde(deserialize_with = "label")]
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

impl CsvRow for TableEntry {
    #[rustfmt::skip]
    const HEADER: &[&str] = &[
        "learner", "model", "state", "action", "learned", "target", "optimal", "solver_takes", "visits",
        "unreachable",
    ];

    fn write_cells(&self, table: &mut CsvWriter<impl Write>) {
        table.label(&self.learner).label(&self.model).label(&self.state).label(&self.action);
        table.number(self.learned).number(self.target).number(self.optimal).flag(self.solver_takes);
        table.optional_number(self.visits.map(|visits| visits as f64)).flag(self.unreachable);
    }
}

/// `ranking.csv` and `overall.csv`: a learner's score. The best of each group comes first.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Standing {
    /// The learner's label.
    #[serde(deserialize_with = "label")]
    pub learner: String,
    /// The model's label. It is empty for a score across models.
    #[serde(deserialize_with = "label")]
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

impl CsvRow for Standing {
    #[rustfmt::skip]
    const HEADER: &[&str] = &[
        "learner", "model", "predicts", "metric", "score", "low", "high", "failed", "statistic", "mean",
    ];

    fn write_cells(&self, table: &mut CsvWriter<impl Write>) {
        table.label(&self.learner).label(&self.model).flag(self.predicts).label(self.metric.name());
        table.number(self.score).number(self.low).number(self.high).integer(self.failed);
        table.label(self.statistic.name()).optional_number(self.mean);
    }
}

/// `differences.csv`: two learners on the same seeds.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Difference {
    /// The learner that ranks higher.
    #[serde(deserialize_with = "label")]
    pub first: String,
    /// The other one.
    #[serde(deserialize_with = "label")]
    pub second: String,
    /// The model's label.
    #[serde(deserialize_with = "label")]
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

impl CsvRow for Difference {
    #[rustfmt::skip]
    const HEADER: &[&str] = &[
        "first", "second", "model", "metric", "difference", "low", "high", "p_value", "wins", "losses",
        "statistic",
    ];

    fn write_cells(&self, table: &mut CsvWriter<impl Write>) {
        table.label(&self.first).label(&self.second).label(&self.model).label(self.metric.name());
        let [wins, losses] = [self.wins, self.losses].map(|seeds| seeds.map(|seeds| seeds as f64));
        for number in [self.difference, self.low, self.high, Some(self.p_value), wins, losses] {
            table.optional_number(number);
        }
        table.label(self.statistic.name());
    }
}

/// `tuning.csv`: one candidate on the tuning seeds.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Trial {
    /// The learner's label.
    #[serde(deserialize_with = "label")]
    pub learner: String,
    /// The model's label.
    #[serde(deserialize_with = "label")]
    pub model: String,
    /// The values that the candidate takes from the lists, as in `alpha=0.1,n=4`.
    #[serde(deserialize_with = "label")]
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

impl Trial {
    /// The interval of the score.
    pub fn interval(&self) -> Interval {
        Interval { low: self.low, high: self.high }
    }
}

impl CsvRow for Trial {
    #[rustfmt::skip]
    const HEADER: &[&str] = &[
        "learner", "model", "settings", "metric", "score", "low", "high", "failed", "chosen",
        "statistic", "mean",
    ];

    fn write_cells(&self, table: &mut CsvWriter<impl Write>) {
        table
            .label(&self.learner)
            .label(&self.model)
            .label(&self.settings)
            .label(self.metric.name());
        table.number(self.score).number(self.low).number(self.high).integer(self.failed);
        table.flag(self.chosen).label(self.statistic.name()).optional_number(self.mean);
    }
}
