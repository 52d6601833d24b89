//! Everything that follows the last run. It needs no model, so merging shards does exactly the same,
//! and gives the results that one machine would have given.

use std::path::Path;

use crate::store::{
    FORMAT, Folder, Manifest, Runs, SavedShard, Stage, file, migrate, paths, write_rows,
};
use crate::{Error, Result, Results, analysis, report};

/// Analyses the `runs` of the manifest's stage, draws the results, and finishes the `folder`.
pub fn all(mut manifest: Manifest, runs: &Runs, folder: Folder, path: &Path) -> Result<Results> {
    match manifest.stage {
        Stage::Tune => drop(tuning(&mut manifest, runs, &folder)?),
        Stage::Compare => analysis::compare(&manifest, runs, &folder)?,
    }
    folder.write(file::MANIFEST, |out| manifest.write(out))?;
    let mut results = Results::read(&folder.outputs())?;
    for (name, bytes) in report::files(&results)? {
        folder.write(&name, |out| out.write_all(&bytes))?;
    }
    folder.finish()?;
    results.folder = path.to_owned();
    Ok(results)
}

/// Saves the trials, and keeps only the chosen configurations in `manifest`. Returns their old positions.
pub fn tuning(manifest: &mut Manifest, runs: &Runs, folder: &Folder) -> Result<Vec<usize>> {
    let trials = analysis::trials(manifest, runs)?;
    folder.write(file::TUNING, |out| write_rows(out, &trials))?;
    let chosen: Vec<usize> = (0..trials.len()).filter(|&config| trials[config].chosen).collect();
    let renamed = |&config: &usize| crate::LearnerConfig {
        learner: trials[config].learner.clone(),
        ..manifest.configs[config].clone()
    };
    manifest.configs = chosen.iter().map(renamed).collect();
    let tuned = analysis::tuned_experiment(manifest).to_toml();
    folder.write(file::TUNED, |out| out.write_all(tuned.as_bytes()))?;
    Ok(chosen)
}

/// Merges all shards of one stage of one experiment, given in any order, into `folder`.
pub fn merge(shards: &[impl AsRef<Path>], folder: impl AsRef<Path>) -> Result<Results> {
    let mut shards =
        shards.iter().map(|path| SavedShard::open(path.as_ref())).collect::<Result<Vec<_>>>()?;
    shards.sort_by_key(|saved| saved.shard.index);
    let first = shards.first().ok_or_else(|| Error::Merge("give at least one shard".to_owned()))?;
    for (a, b) in shards.iter().zip(&shards[1..]) {
        let problem = if (&a.manifest.id, a.manifest.stage) != (&b.manifest.id, b.manifest.stage) {
            "come from different experiments".to_owned()
        } else if a.shard.count != b.shard.count {
            format!("are shards {} and {}, of different splits", a.shard, b.shard)
        } else if a.build != b.build {
            "were run by different builds of tabrl; run all shards with one".to_owned()
        } else if a.shard == b.shard {
            format!("are both shard {}; give each once", a.shard)
        } else {
            continue;
        };
        let (a, b) = (a.path.display(), b.path.display());
        return Err(Error::Merge(format!("{a} and {b} {problem}")));
    }
    migrate::check_distinct_journals(&first.manifest, shards.iter().map(|s| &*s.journal.path))?;
    let count = first.shard.count;
    let is_given = |index: u32| shards.get(index as usize).is_some_and(|s| s.shard.index == index);
    if let Some(index) = (0..count).find(|&index| !is_given(index)) {
        let remedy = format!("give all {count}, not {}", shards.len());
        return Err(Error::Merge(format!("shard {index}/{count} is missing; {remedy}")));
    }

    let mut manifest = Manifest { format: FORMAT, shard: None, ..first.manifest.clone() };
    paths::make_absolute(&mut manifest.experiment, &first.path)?;
    migrate::lift_experiment(&mut manifest.experiment, first.manifest.format);
    let path = folder.as_ref();
    let (folder, _) = Folder::claim(path, &mut manifest)?;
    folder.copy_outputs_from(&first.outputs)?;
    let runs = Runs(shards.into_iter().map(|saved| saved.journal).collect());
    all(manifest, &runs, folder, path)
}
