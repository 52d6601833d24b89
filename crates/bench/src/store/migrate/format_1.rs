//! What stands in for checksums in format 1, which has none.

use std::collections::{HashMap, HashSet};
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
            return Err(Error::Merge(format!(
                "{twin} and {path} hold the same runs; run them again"
            )));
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
    if manifest.experiment.tuning.is_some() {
        let mut chosen = 0;
        let path = folder.join(file::TUNING);
        scan(&path, |row| chosen += usize::from(cell(row, 8) == "true"))?;
        ensure(&path, chosen == manifest.configs.len())?;
    }
    if manifest.stage == Stage::Compare {
        check_runs(folder, manifest)?;
        check_statistics(folder, manifest)?;
        check_model_outputs(folder, manifest)?;
    }
    Ok(())
}

fn check_runs(folder: &Path, manifest: &Manifest) -> Result<()> {
    let path = folder.join(file::RUNS);
    let runs = manifest.configs.len() * manifest.experiment.seeds() as usize;
    ensure(&path, !path.exists() || scan(&path, |_| {})? == runs * manifest.checkpoints.len())
}

fn check_statistics(folder: &Path, manifest: &Manifest) -> Result<()> {
    let (path, mut measured) = (folder.join(file::SUMMARY), HashSet::new());
    scan(&path, |row| _ = measured.insert([0, 1, 2].map(|i| cell(row, i).to_owned())))?;
    let has = |config: &LearnerConfig, metric: &str| {
        measured.contains(&[config.learner.clone(), config.model.clone(), metric.to_owned()])
    };
    // It is the last row of each configuration.
    ensure(&path, manifest.configs.iter().all(|config| has(config, "steps_to_target")))?;

    let (path, mut groups) = (folder.join(file::RANKING), HashMap::new());
    let mut ranked = HashSet::new();
    scan(&path, |row| {
        ranked.insert([0, 1].map(|i| cell(row, i).to_owned()));
        *groups.entry([1, 2].map(|i| cell(row, i).to_owned())).or_insert(0) += 1;
    })?;
    // A configuration goes unranked only if it has no policy to lose by, or no episode ended.
    let metric = manifest.experiment.verdict_metric().name();
    let is_due = |config: &&LearnerConfig| {
        config.predicts() || (metric != "episode_reward" && has(config, metric))
    };
    let is_ranked =
        |config: &LearnerConfig| ranked.contains(&[config.learner.clone(), config.model.clone()]);
    ensure(&path, manifest.configs.iter().filter(is_due).all(is_ranked))?;

    let pairs =
        |size: usize| if size > MAX_FOR_ALL_PAIRS { size - 1 } else { size * (size - 1) / 2 };
    let path = folder.join(file::DIFFERENCES);
    ensure(&path, scan(&path, |_| {})? == groups.into_values().map(pairs).sum::<usize>())?;

    if manifest.models.len() > 1 {
        let mut models_of = HashMap::new();
        for config in
            manifest.configs.iter().filter(|config| config.predicts() || has(config, "policy_loss"))
        {
            *models_of.entry(&config.learner).or_insert(0) += 1;
        }
        let everywhere = models_of.values().filter(|&&count| count == manifest.models.len());
        let path = folder.join(file::OVERALL);
        ensure(&path, scan(&path, |_| {})? == everywhere.count())?;
    }
    Ok(())
}

/// Checks the outputs in `folder` that were made from the models: tables, policies and sweeps.
fn check_model_outputs(folder: &Path, manifest: &Manifest) -> Result<()> {
    let (path, mut swept) = (folder.join(file::DP), HashSet::new());
    scan(&path, |row| _ = swept.insert(cell(row, 1).to_owned()))?;
    ensure(&path, manifest.configs.iter().all(|config| swept.contains(&config.model)))?;

    // By configuration: how many states it has, and how many of them have actions.
    let (tables, mut states) = (folder.join(file::TABLES), HashMap::new());
    let mut last = StringRecord::new();
    scan(&tables, |row| {
        if (0..3).any(|i| row.get(i) != last.get(i)) {
            let counts = states.entry([0, 1].map(|i| cell(row, i).to_owned())).or_insert((0, 0));
            *counts = (counts.0 + 1, counts.1 + usize::from(!cell(row, 3).is_empty()));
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
            let mut covered = HashSet::new();
            scan(&path, |row| _ = covered.insert(cell(row, 0).to_owned()))?;
            ensure(&path, covered.len() == acting)?;
        }
    }
    Ok(())
}

fn cell(row: &StringRecord, column: usize) -> &str {
    unguard_label(row.get(column).unwrap_or_default())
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
