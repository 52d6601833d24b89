//! What stands in for checksums in format 1, which has none.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use csv::StringRecord;
use mdp_core::formats::unguard_label;
use sha2::{Digest, Sha256};

use crate::error::At;
use crate::store::checksums::{Checksum, Checksums, damaged, names_in, unreadable};
use crate::store::file;
use crate::store::manifest::{LearnerConfig, Manifest, Stage};
use crate::{Error, Result};

/// In a larger group, format 1 compares only the best learner with the others.
const MAX_FOR_ALL_PAIRS: usize = 8;

/// Whether the checksum of a run covers which run it is.
pub fn signs_runs(manifest: &Manifest) -> bool {
    manifest.format > 1
}

/// What `dp.csv` counts. In format 1, an exact evaluation of a policy is a single iteration.
pub fn sweep_unit(manifest: &Manifest) -> &'static str {
    if manifest.format == 1 { "Iterations" } else { "Sweeps of the model" }
}

/// Where runs are not signed, a shard's journal that was copied from another shows only by being equal.
pub fn check_distinct_journals<'a>(
    manifest: &Manifest,
    journals: impl Iterator<Item = &'a Path>,
) -> Result<()> {
    let mut seen = HashMap::new();
    for path in journals.filter(|path| !signs_runs(manifest) && path.exists()) {
        // A CRC would not do, since all files of runs that end in their own CRCs have the same one.
        if let Some(twin) = seen.insert(Sha256::digest(std::fs::read(path).at(path)?), path) {
            let (twin, path) = (twin.display(), path.display());
            let problem = format!("{twin} and {path} hold the same runs; run them again");
            return Err(Error::Merge(problem));
        }
    }
    Ok(())
}

/// If `folder` is of format 1: its figures and reports, which only their names show to be tabrl's.
pub fn unlisted_drawings(folder: &Path) -> Option<Checksums> {
    let manifest = Manifest::read(&folder.join(file::MANIFEST)).ok().filter(|m| m.format == 1)?;
    let mut list = Checksums::new(&manifest);
    for name in names_in(folder).unwrap_or_default() {
        let is_lesson =
            ["png", "svg"].iter().any(|it| name == format!("{}.{it}", manifest.experiment.name));
        if is_lesson || (file::is_ours(&name) && !file::is_data(&name)) {
            list.files.extend(Checksum::of_file(&folder.join(&name)).map(|sum| (name, sum)));
        }
    }
    Some(list)
}

/// Checks the results or the shard in `folder` against the manifest and each other. That finds a
/// file that is missing, emptied or cut short, but not a changed digit.
pub fn check(folder: &Path, manifest: &Manifest) -> Result<()> {
    match manifest.shard {
        Some(shard) if shard.index == 0 && manifest.stage == Stage::Compare => {
            check_model_outputs(&folder.join(file::SHARD).join(file::OUTPUTS), manifest)
        }
        Some(_) => Ok(()),
        None => check_results(folder, manifest),
    }
}

fn check_results(folder: &Path, manifest: &Manifest) -> Result<()> {
    let configs = &manifest.configs;
    if manifest.experiment.tuning.is_some() {
        let path = folder.join(file::TUNING);
        let chosen = count_by(&path, [8])?.remove(&["true".to_owned()]);
        ensure(&path, chosen == Some(configs.len()))?;
    }
    if manifest.stage == Stage::Tune {
        return Ok(());
    }
    let path = folder.join(file::RUNS);
    let runs = configs.len() * manifest.experiment.seeds() as usize;
    ensure(&path, !path.exists() || scan(&path, |_| {})? == runs * manifest.checkpoints.len())?;

    let path = folder.join(file::SUMMARY);
    let measured = count_by(&path, [0, 1, 2])?;
    let has = |config: &LearnerConfig, metric: &str| {
        measured.contains_key(&[config.learner.clone(), config.model.clone(), metric.to_owned()])
    };
    // It is the last row of each configuration.
    ensure(&path, configs.iter().all(|config| has(config, "steps_to_target")))?;

    // A configuration goes unranked only if it has no policy to lose by, or no episode ended.
    let (path, metric) = (folder.join(file::RANKING), manifest.experiment.verdict_metric().name());
    let (ranked, groups) = (count_by(&path, [0, 1])?, count_by(&path, [1, 2])?);
    let mut due =
        configs.iter().filter(|c| c.predicts() || (metric != "episode_reward" && has(c, metric)));
    ensure(&path, due.all(|c| ranked.contains_key(&[c.learner.clone(), c.model.clone()])))?;

    let pairs = |size| if size > MAX_FOR_ALL_PAIRS { size - 1 } else { size * (size - 1) / 2 };
    let path = folder.join(file::DIFFERENCES);
    ensure(&path, scan(&path, |_| {})? == groups.into_values().map(pairs).sum::<usize>())?;

    if manifest.models.len() > 1 {
        let mut models_of = HashMap::new();
        for config in configs.iter().filter(|c| c.predicts() || has(c, "policy_loss")) {
            *models_of.entry(&config.learner).or_insert(0) += 1;
        }
        let everywhere = models_of.values().filter(|&&count| count == manifest.models.len());
        let path = folder.join(file::OVERALL);
        ensure(&path, scan(&path, |_| {})? == everywhere.count())?;
    }
    check_model_outputs(folder, manifest)
}

/// Checks the outputs in `folder` that were made from the models: tables, policies and sweeps.
fn check_model_outputs(folder: &Path, manifest: &Manifest) -> Result<()> {
    let path = folder.join(file::DP);
    let swept = count_by(&path, [1])?;
    ensure(
        &path,
        manifest.configs.iter().all(|c| swept.contains_key(std::array::from_ref(&c.model))),
    )?;

    // By configuration: how many states it has, and how many of them have actions.
    let (tables, mut states) = (folder.join(file::TABLES), HashMap::new());
    let mut last = StringRecord::new();
    scan(&tables, |row| {
        if (0..3).any(|i| row.get(i) != last.get(i)) {
            let counts = states.entry(cells(row, [0, 1])).or_insert((0, 0));
            *counts = (counts.0 + 1, counts.1 + usize::from(row.get(3) != Some("")));
            last.clone_from(row);
        }
    })?;
    for config in &manifest.configs {
        let key = [config.learner.clone(), config.model.clone()];
        let (all, acting) = states.get(&key).copied().unwrap_or_default();
        ensure(&tables, all == manifest.model_of(config).states)?;
        // Nothing reads a policy from here, so one may have been taken away.
        let policy = config.policy_file.as_ref().map(|name| folder.join(name));
        if let Some(path) = policy.filter(|path| path.exists()) {
            ensure(&path, count_by(&path, [0])?.len() == acting)?;
        }
    }
    Ok(())
}

fn cells<const N: usize>(row: &StringRecord, columns: [usize; N]) -> [String; N] {
    columns.map(|column| unguard_label(row.get(column).unwrap_or_default()).to_owned())
}

/// How many rows of a table have each combination of cells in some `columns`.
fn count_by<const N: usize>(
    path: &Path,
    columns: [usize; N],
) -> Result<HashMap<[String; N], usize>> {
    let mut counts = HashMap::new();
    scan(path, |row| *counts.entry(cells(row, columns)).or_default() += 1).map(|_| counts)
}

/// Shows `visit` each row of a table whose last line must be whole. Returns how many there are.
fn scan(path: &Path, mut visit: impl FnMut(&StringRecord)) -> Result<usize> {
    let (mut file, mut last) =
        (File::open(path).map_err(|cause| unreadable(path, cause))?, [b'\n']);
    if file.seek(SeekFrom::End(-1)).is_ok() {
        let read = file.read_exact(&mut last).and_then(|()| file.rewind());
        read.map_err(|cause| unreadable(path, cause))?;
    }
    ensure(path, last == *b"\n")?;
    let (mut reader, mut row, mut rows) = (csv::Reader::from_reader(file), StringRecord::new(), 0);
    while reader.read_record(&mut row).map_err(|_| damaged(path))? {
        visit(&row);
        rows += 1;
    }
    Ok(rows)
}

fn ensure(path: &Path, is_whole: bool) -> Result<()> {
    if is_whole { Ok(()) } else { Err(damaged(path)) }
}
