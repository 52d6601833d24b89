//! All that is known of earlier formats. What they saved is lifted to today's as it is read, and
//! their files are never changed.

mod format_1;
mod manifest_json;

use std::path::Path;

pub(crate) use format_1::{check_distinct_journals, signs_runs, sweep_unit, unlisted_drawings};
pub(super) use manifest_json::lift_manifest;
use mdp_core::formats::{Layout, TerminalStates};
use mdp_core::{FileProblem, LoadError, Mdp};

use super::checksums::Checksums;
use super::file;
use super::manifest::{FORMAT, Manifest};
use super::rows::Difference;
use crate::stats::Statistic;
use crate::{Experiment, Result};

/// The list of the files in `folder`. Format 1 has none, so its files are checked in other ways,
/// and its list is empty.
pub fn checksums(folder: &Path, manifest: &Manifest) -> Result<Checksums> {
    let path = folder.join(file::CHECKSUMS);
    if manifest.format > 1 || path.exists() {
        return Checksums::read(&path);
    }
    format_1::check(folder, manifest).map(|()| Checksums::default())
}

/// Format 1 compared the means of two learners, and format 2 their medians. Neither says so.
pub fn lift_statistics(manifest: &mut Manifest, differences: &mut [Difference]) {
    if manifest.format < FORMAT {
        let statistic = if manifest.format == 1 { Statistic::Mean } else { Statistic::Median };
        differences.iter_mut().for_each(|difference| difference.statistic = statistic);
        let note = "These results were saved by an earlier release, whose statistics and curves of \
            dynamic programming differ from today's. Repeat the run from its manifest.json for those.";
        manifest.notes.push(note.to_owned());
    }
}

/// Before format 3, a successor with no rows was terminal, and a stacked matrix had the layout
/// `sas`. This says so in an `experiment` that was saved in `format`, and has absolute paths.
pub fn lift_experiment(experiment: &mut Experiment, format: u32) {
    for source in experiment.models.iter_mut().map(|entry| &mut entry.source).filter(|_| format < 3)
    {
        match source.name.to_lowercase().trim_end_matches(".gz").rsplit_once('.') {
            Some((_, "csv" | "tsv")) => source.terminal = TerminalStates::unlisted(),
            Some((_, "npz")) => {
                if let Err(LoadError::File(error)) = source.resolve()
                    && matches!(*error.problem, FileProblem::NoLayout)
                {
                    source.layout = Some(Layout::Sas);
                }
            }
            _ => {}
        }
    }
}

/// The same for a `tuned.toml` at `path`, whose format is that of the manifest beside it.
pub fn lift_tuned(mut experiment: Experiment, path: &Path) -> Experiment {
    if path.ends_with(file::TUNED)
        && let Ok(saved) = Manifest::read(&path.with_file_name(file::MANIFEST))
    {
        lift_experiment(&mut experiment, saved.format);
    }
    experiment
}

/// Before format 3, the default start also left out absorbing states that never terminate. This is
/// `mdp` as it was read when `manifest` was saved, if that can differ from today's.
pub fn as_it_was_read(mdp: &Mdp, manifest: &Manifest) -> Option<Mdp> {
    let uniform = |starts_in: &dyn Fn(usize) -> bool| -> Vec<f64> {
        let count = (0..mdp.states()).filter(|&state| starts_in(state)).count();
        (0..mdp.states()).map(|state| f64::from(starts_in(state)) / count as f64).collect()
    };
    let may_differ = manifest.format < 3 && mdp.start() == uniform(&|state| !mdp.is_idle(state));
    may_differ.then(|| mdp.clone().with_start(uniform(&|state| !mdp.is_absorbing(state))).ok())?
}
