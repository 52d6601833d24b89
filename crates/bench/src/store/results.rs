//! A finished folder, read back. Plots and reports are made from this alone.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use mdp_core::Sense;
use serde::de::DeserializeOwned;

use super::checksums::Checksums;
use super::contents::FolderContents;
use super::manifest::TARGET_SHARE;
use super::rows::{Frame, SummaryRow, read_rows};
use super::{
    Difference, LearnerConfig, Manifest, OptimalState, Stage, Standing, SweepRow, TableEntry,
    Trial, file, migrate, paths,
};
use crate::stats::Summary;
use crate::{Error, Metric, ModelFacts, Result, Unit};

/// The most states, or squares of a grid, that a picture or a report shows one by one.
pub const MAX_SHOWN: usize = 64 * 64;

/// The summaries in one file, by learner, model and metric, and then by checkpoint.
type Curves = HashMap<(String, String, Metric), Vec<(u64, Summary)>>;

/// The saved results of `compare` or `tune`. The raw runs stay on disk, in `runs.csv`.
#[derive(Debug, Clone)]
pub struct Results {
    pub(crate) folder: PathBuf,
    /// What was run.
    pub manifest: Manifest,
    /// The convergence of dynamic programming on each model.
    pub sweeps: Vec<SweepRow>,
    /// What a sweep is, as an axis would say it.
    pub(crate) sweep_unit: &'static str,
    /// The exact solution of each model that has up to 4,096 states.
    pub optimal: Vec<OptimalState>,
    /// The learners on each model, best first.
    pub ranking: Vec<Standing>,
    /// Seed-paired differences between them.
    pub differences: Vec<Difference>,
    /// The learners across all models, best first. It is empty for one model.
    pub overall: Vec<Standing>,
    /// Every candidate that was tried in tuning.
    pub trials: Vec<Trial>,
    /// How the tables of small grids changed. Earlier formats have none.
    pub(crate) frames: Vec<Frame>,
    curves: Curves,
    curve_means: Curves,
}

impl Results {
    /// Reads the finished results in `folder`, unless a file of them has changed since it was saved.
    ///
    /// `runs.csv`, the figures and the reports may be missing.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let manifest = Manifest::read(&folder.join(file::MANIFEST))?;
        if folder.join(file::UNFINISHED).exists() {
            let problem = "this run is unfinished; run the same command again to finish it";
            return Err(Error::saved(folder, problem));
        }
        if let Some(shard) = manifest.shard {
            let problem = format!("this is shard {shard}; merge all shards first");
            return Err(Error::saved(folder, problem));
        }
        let list = migrate::checksums(folder, &manifest)?;
        let is_dropped = |name: &str| name == file::RUNS && !folder.join(name).exists();
        let mut data = list.files.keys().filter(|name| file::is_data(name) && !is_dropped(name));
        data.try_for_each(|name| list.verify(folder, name))?;
        Self::read(folder)
    }

    /// Reads the manifest at `path`, unless checksums beside it show that it has changed.
    ///
    /// The paths in its experiment are made absolute, so that it can be run from any folder.
    pub(crate) fn read_manifest(path: &Path) -> Result<Manifest> {
        let (mut manifest, folder) = (Manifest::read(path)?, path.parent().unwrap_or(path));
        if let Ok(list) = Checksums::read(&folder.join(file::CHECKSUMS)) {
            list.verify(folder, file::MANIFEST)?;
        }
        paths::make_absolute(&mut manifest.experiment, folder)?;
        migrate::lift_experiment(&mut manifest.experiment, manifest.format);
        Ok(manifest)
    }

    /// Reads results that were just written, and so have no checksums yet.
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let manifest = Manifest::read(&folder.join(file::MANIFEST))?;
        let (compared, tuned) =
            (manifest.stage == Stage::Compare, manifest.experiment.tuning.is_some());
        let (path, has) = (|name| folder.join(name), |name| folder.join(name).exists());
        let is_shown = |row: &OptimalState| {
            manifest.models.iter().any(|m| m.label == row.model && m.states <= MAX_SHOWN)
        };
        let shows_optimal =
            has(file::OPTIMAL) && manifest.models.iter().any(|m| m.states <= MAX_SHOWN);
        let mut results = Self {
            folder: folder.to_owned(),
            optimal: match compared && shows_optimal {
                true => read_rows(&path(file::OPTIMAL), is_shown)?,
                false => Vec::new(),
            },
            sweeps: rows_if(compared, &path(file::DP))?,
            ranking: rows_if(compared, &path(file::RANKING))?,
            differences: rows_if(compared, &path(file::DIFFERENCES))?,
            overall: rows_if(compared && manifest.models.len() > 1, &path(file::OVERALL))?,
            trials: rows_if(tuned, &path(file::TUNING))?,
            frames: rows_if(compared && has(file::FRAMES), &path(file::FRAMES))?,
            curves: curves(rows_if(compared, &path(file::SUMMARY))?),
            curve_means: curves(rows_if(has(file::CURVE_MEANS), &path(file::CURVE_MEANS))?),
            sweep_unit: migrate::sweep_unit(&manifest),
            manifest,
        };
        migrate::lift_statistics(&mut results.manifest, &mut results.differences);
        let cut_short = |config| {
            results.curve(config, Metric::RmsError).len() != results.manifest.checkpoints.len()
        };
        if compared && results.manifest.configs.iter().any(cut_short) {
            let problem = "its rows do not match the manifest; run the experiment again";
            return Err(Error::saved(&folder.join(file::SUMMARY), problem));
        }
        Ok(results)
    }

    /// Where the files are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The files that hold these results, which nothing drawn from them may replace.
    pub fn data_files(&self) -> Vec<PathBuf> {
        let names = super::checksums::names_in(&self.folder).unwrap_or_default().into_iter();
        let data = names.filter(|name| file::is_data(name) && file::is_ours(name));
        data.map(|name| self.folder.join(name)).collect()
    }

    /// Saves figures and reports in the folder, all or none, and returns their names. A file of the
    /// same name is replaced only if tabrl saved it, and it has not changed.
    pub(crate) fn save_drawings(&self, drawings: &[(String, Vec<u8>)]) -> Result<Vec<String>> {
        let mut contents = FolderContents::of(&self.folder);
        for (name, bytes) in drawings {
            contents.add(name, |out| out.write_all(bytes))?;
        }
        contents.commit()?;
        Ok(drawings.iter().map(|(name, _)| name.clone()).collect())
    }

    /// The learner with this label, on the first model that it ran on.
    pub fn learner(&self, learner: &str) -> Option<&LearnerConfig> {
        self.manifest.configs.iter().find(|config| config.learner == learner)
    }

    /// `metric` over the seeds of `config`, by checkpoint. It leaves out those at which it does not apply.
    pub fn curve(&self, config: &LearnerConfig, metric: Metric) -> &[(u64, Summary)] {
        self.curves.get(&key(config, metric)).map_or(&[], Vec::as_slice)
    }

    /// The mean `count` of steps, episodes or updates that `config` had made by a `checkpoint`.
    pub(crate) fn mean_count(
        &self,
        config: &LearnerConfig,
        count: Metric,
        checkpoint: u64,
    ) -> Option<f64> {
        if (count, self.manifest.unit()) == (Metric::Steps, Unit::Steps) {
            return Some(checkpoint as f64);
        }
        let curve = self.curve(config, count);
        Some(curve[curve.binary_search_by_key(&checkpoint, |point| point.0).ok()?].1.mean)
    }

    /// The summary of each run's mean over its whole curve, as a curve whose only point is at the
    /// last checkpoint. Counts have none.
    pub fn curve_mean(&self, config: &LearnerConfig, metric: Metric) -> &[(u64, Summary)] {
        self.curve_means.get(&key(config, metric)).map_or(&[], Vec::as_slice)
    }

    /// The end of [`Results::curve`].
    pub fn last(&self, config: &LearnerConfig, metric: Metric) -> Option<Summary> {
        self.curve(config, metric).last().map(|&(_, summary)| summary)
    }

    /// The runs of `config` that diverged: their values are no longer finite.
    pub fn failed(&self, config: &LearnerConfig) -> u64 {
        self.last(config, Metric::RmsError).map_or(0, |errors| errors.failed)
    }

    /// The other runs whose greedy policy has no finite loss, as when it loops for ever at γ = 1.
    pub fn infinite_losses(&self, config: &LearnerConfig) -> u64 {
        let infinite = self.last(config, Metric::PolicyLoss).map_or(0, |losses| losses.failed);
        infinite.saturating_sub(self.failed(config))
    }

    /// The curve of each method of dynamic programming, on each model.
    pub fn dp_curves(&self) -> impl Iterator<Item = DpCurve<'_>> {
        let curves = self.sweeps.chunk_by(|a, b| a.method == b.method && a.model == b.model);
        curves.map(|rows| DpCurve { rows, target_error: self.manifest.experiment.target_error })
    }

    /// Reads the exact and learned values on the model with this label.
    pub fn tables(&self, model: &str) -> Result<Vec<TableEntry>> {
        read_rows(&self.folder.join(file::TABLES), |entry: &TableEntry| entry.model == model)
    }

    pub(crate) fn by_model(&self) -> impl Iterator<Item = ModelResults<'_>> + Clone {
        let manifest = &self.manifest;
        manifest.models.iter().map(move |model| ModelResults { results: self, manifest, model })
    }
}

fn rows_if<T: DeserializeOwned>(expected: bool, path: &Path) -> Result<Vec<T>> {
    if expected { read_rows(path, |_| true) } else { Ok(Vec::new()) }
}

fn curves(rows: Vec<SummaryRow>) -> Curves {
    let mut curves = Curves::new();
    for row in rows {
        let point = (row.episode.unwrap_or(row.step), row.summary());
        curves.entry((row.learner, row.model, row.metric)).or_default().push(point);
    }
    curves
}

fn key(config: &LearnerConfig, metric: Metric) -> (String, String, Metric) {
    (config.learner.clone(), config.model.clone(), metric)
}

/// The results on one model.
#[derive(Clone, Copy)]
pub struct ModelResults<'a> {
    pub results: &'a Results,
    pub manifest: &'a Manifest,
    pub model: &'a ModelFacts,
}

impl<'a> ModelResults<'a> {
    /// The `heading` of a table or a panel, with the model's label if there are several.
    pub fn heading(self, heading: &str) -> String {
        let is_alone = self.manifest.models.len() == 1;
        if is_alone { heading.to_owned() } else { format!("{heading} ({})", self.model.label) }
    }

    pub fn sense(self) -> Sense {
        self.model.objective.sense
    }

    pub fn configs(self) -> impl Iterator<Item = &'a LearnerConfig> + Clone {
        self.manifest.configs.iter().filter(move |config| config.model == self.model.label)
    }

    /// The `most` best learners of prediction, or else of control, in their own order.
    pub fn best(self, predicts: bool, most: usize) -> Vec<&'a LearnerConfig> {
        let rivals = self.configs().filter(|config| config.predicts() == predicts);
        let ranking = self.results.ranking.iter().filter(|s| s.model == self.model.label);
        let mut best = Vec::from_iter(rivals.clone().map(|config| &config.learner));
        best.sort_by_cached_key(|label| {
            ranking.clone().take_while(|s| s.learner != **label).count()
        });
        best.truncate(most);
        rivals.filter(|config| best.contains(&&config.learner)).collect()
    }

    pub fn dp_curves(self) -> impl Iterator<Item = DpCurve<'a>> {
        self.results.dp_curves().filter(move |curve| curve.model() == self.model.label)
    }

    /// The error in which the target error is given.
    pub fn error_metric(self) -> Metric {
        self.manifest.error_metric(self.model)
    }
}

/// The saved error of one method of dynamic programming on one model, from V = 0 onward.
#[derive(Debug, Clone, Copy)]
pub struct DpCurve<'a> {
    /// There is at least one.
    rows: &'a [SweepRow],
    /// The experiment's, if it names one.
    target_error: Option<f64>,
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
