//! A finished shard, read back and checked.

use std::fs;
use std::path::{Path, PathBuf};

use super::file::{self, BUILD, OUTPUTS, SHARD, UNFINISHED};
use super::journal::Journal;
use super::manifest::{Manifest, Shard};
use super::migrate;
use crate::error::At;
use crate::{Error, Result};

/// A finished shard whose files are whole.
pub struct SavedShard {
    pub path: PathBuf,
    pub shard: Shard,
    pub manifest: Manifest,
    pub build: String,
    pub journal: Journal,
    /// The folder of the outputs that need the model. Only the first shard has any.
    pub outputs: PathBuf,
}

impl SavedShard {
    /// Opens the shard in the folder `path`.
    pub fn open(path: &Path) -> Result<Self> {
        let (manifest, work) = (Manifest::read(&path.join(file::MANIFEST))?, path.join(SHARD));
        let whole = || Error::saved(path, "this is not a shard; give folders made with `shard=`");
        let shard = manifest.shard.ok_or_else(whole)?;
        if path.join(UNFINISHED).exists() || !work.exists() {
            let problem =
                format!("shard {shard} is unfinished; run its command again to finish it");
            return Err(Error::saved(path, problem));
        }
        let list = migrate::checksums(path, &manifest)?;
        list.files.keys().try_for_each(|name| list.verify(path, name))?;
        let build = fs::read_to_string(work.join(BUILD)).at(&work.join(BUILD))?;
        let journal = Journal::new(&work, &manifest, manifest.stage, &build);
        let (path, outputs) = (path.to_owned(), work.join(OUTPUTS));
        Ok(Self { path, shard, manifest, build, journal, outputs })
    }
}
