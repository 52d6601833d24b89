//! Copies a fresh run into the gallery, without its raw rows.

use std::fs;
use std::path::Path;

use mdp_core::formats::write_atomically;

use super::Entry;
use crate::error::At;
use crate::store::file;
use crate::{Error, Manifest, Result, Results};

/// Runs `entry` afresh, and saves all but `runs.csv` in its own folder within `gallery`.
pub fn reproduce(entry: &Entry, gallery: &Path) -> Result<Results> {
    let folder = gallery.join(entry.name);
    let manifest_path = folder.join(file::MANIFEST);
    if manifest_path.exists() && !Manifest::read(&manifest_path)?.published {
        return Err(Error::saved(
            &folder,
            "this folder holds a run of your own; move it, or choose another --out",
        ));
    }
    let scratch = tempfile::tempdir().at(&std::env::temp_dir())?;
    let manifest = Manifest { published: true, ..entry.run(scratch.path())?.manifest };
    fs::create_dir_all(&folder).at(&folder)?;
    write_atomically(&manifest_path, |out| manifest.write(out))?;
    for found in fs::read_dir(scratch.path()).at(scratch.path())? {
        let found = found.at(scratch.path())?;
        let name = found.file_name().to_string_lossy().into_owned();
        if !name.starts_with('.') && ![file::RUNS, file::MANIFEST].contains(&name.as_str()) {
            let bytes = fs::read(found.path()).at(&found.path())?;
            write_atomically(&folder.join(name), |out| out.write_all(&bytes))?;
        }
    }
    Results::open(folder)
}
