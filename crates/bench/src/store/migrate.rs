//! Brings what earlier formats saved up to date, in memory. Their files are never changed.

use std::path::Path;

use mdp_core::formats::{Layout, TerminalStates};
use mdp_core::{FileProblem, LoadError, Mdp};
use serde_json::Value;

use super::checksums::{Checksum, Checksums, names_in};
use super::file;
use super::manifest::Manifest;
use crate::Experiment;

/// Format 1 called its checkpoints `steps`, and had one target error for each model. Whatever else
/// format 2 adds is optional. `format` stays 1, to say which statistics the other files hold.
pub fn from_format_1(manifest: &mut Value) -> Option<()> {
    let manifest = manifest.as_object_mut()?;
    let checkpoints = manifest.remove("steps")?;
    manifest.insert("checkpoints".to_owned(), checkpoints);
    let models = manifest.get("models")?.as_array()?.clone();
    for arm in manifest.get_mut("arms")?.as_array_mut()? {
        let model = models.iter().find(|model| model["label"] == arm["model"])?;
        arm.as_object_mut()?.insert("target_error".to_owned(), model["target_error"].clone());
    }
    Some(())
}

/// Format 1 has no checksums, so only their names show which figures and reports `plot` may redraw.
pub fn drawings_of_format_1(folder: &Path, manifest: &Manifest) -> Checksums {
    let mut list = Checksums::new(manifest);
    for name in names_in(folder).unwrap_or_default() {
        let is_lesson =
            ["png", "svg"].iter().any(|it| name == format!("{}.{it}", manifest.experiment.name));
        if is_lesson || (file::is_ours(&name) && !file::is_data(&name)) {
            list.files.extend(Checksum::of_file(&folder.join(&name)).map(|sum| (name, sum)));
        }
    }
    list
}

/// Before format 3, a successor with no rows was terminal, and a stacked matrix had the layout
/// `sas`. This says so in an `experiment` that was saved in `format`, and has absolute paths.
pub fn readings(experiment: &mut Experiment, format: u32) {
    for source in experiment.models.iter_mut().map(|entry| &mut entry.source).filter(|_| format < 3)
    {
        match source.name.to_lowercase().trim_end_matches(".gz").rsplit_once('.') {
            Some((_, "csv" | "tsv")) => source.terminal = TerminalStates::unlisted(),
            Some((_, "npz")) => {
                if let Err(LoadError::File(error)) = source.resolve_for_solver()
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
pub fn tuned(experiment: &mut Experiment, path: &Path) {
    if path.ends_with(file::TUNED)
        && let Ok(saved) = Manifest::read(&path.with_file_name(file::MANIFEST))
    {
        readings(experiment, saved.format);
    }
}

/// Before format 3, the default start also left out absorbing states that never terminate. This is
/// `mdp` as it was read then, if it has the default start.
pub fn with_earlier_start(mdp: &Mdp) -> Option<Mdp> {
    let uniform = |starts_in: &dyn Fn(usize) -> bool| -> Vec<f64> {
        let count = (0..mdp.states()).filter(|&state| starts_in(state)).count();
        (0..mdp.states()).map(|state| f64::from(starts_in(state)) / count as f64).collect()
    };
    let has_default = mdp.start() == uniform(&|state| !mdp.is_idle(state));
    has_default.then(|| mdp.clone().with_start(uniform(&|state| !mdp.is_absorbing(state))).ok())?
}
