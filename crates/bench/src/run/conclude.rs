//! Everything that follows the last run. It needs no model, so a merge does exactly the same.

use std::path::Path;

use crate::store::{Folder, Manifest, Runs, Stage, file, write_rows};
use crate::{Result, Results, analysis, report};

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
