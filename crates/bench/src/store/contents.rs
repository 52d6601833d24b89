//! The one rule for an output folder: tabrl replaces or removes a file only if the folder's list of
//! checksums shows that tabrl wrote it, and that it has not changed since.

use std::fs;
use std::path::{Path, PathBuf};

use mdp_core::formats::{FileSet, WriteContents};

use super::checksums::{Checksum, Checksums, Purpose, names_in};
use super::{file, migrate};
use crate::error::At;
use crate::{Error, Result};

/// A folder as it was found, and any files that are about to be saved in it.
#[derive(Debug)]
pub struct FolderContents {
    folder: PathBuf,
    /// The name of the list. A folder that was saved without one is not given one.
    list_name: Option<&'static str>,
    found: Checksums,
    /// The files that have been added, and wait for [`Self::commit`].
    added: Checksums,
    drafts: FileSet,
}

impl FolderContents {
    /// The folder of an experiment.
    pub fn of(folder: &Path) -> Self {
        let contents = Self::listed_in(folder, file::CHECKSUMS, FileSet::default());
        match contents.purpose().is_none().then(|| migrate::unlisted_drawings(folder)).flatten() {
            Some(found) => Self { list_name: None, found, ..contents },
            None => contents,
        }
    }

    /// The folder of `solve`, `evaluate` or `fit`. Its list is its own, so that it can stand beside
    /// an experiment. `drafts` knows the inputs, which are never replaced.
    pub fn of_answer(folder: &Path, drafts: FileSet) -> Self {
        Self::listed_in(folder, file::ANSWER_CHECKSUMS, drafts)
    }

    fn listed_in(folder: &Path, list_name: &'static str, drafts: FileSet) -> Self {
        let found = Checksums::read(&folder.join(list_name)).unwrap_or_default();
        let added = Checksums { purpose: found.purpose.clone(), ..Checksums::default() };
        Self { folder: folder.to_owned(), list_name: Some(list_name), found, added, drafts }
    }

    /// The experiment that the folder holds, if any.
    pub fn purpose(&self) -> Option<&Purpose> {
        self.found.purpose.as_ref()
    }

    /// Refuses the folder before any work is done, if a file that results take is in the way.
    pub fn check_has_room(&self) -> Result<()> {
        if !self.folder.is_dir() {
            return Ok(());
        }
        // Beside earlier results, a name that they do not have will not be needed.
        let is_needed = |name: &&String| {
            file::is_ours(name)
                && (self.purpose().is_none() || self.found.files.contains_key(*name))
        };
        names_in(&self.folder)?.iter().filter(is_needed).try_for_each(|name| self.check_free(name))
    }

    /// Refuses `name` if it is that of a file that may not be replaced.
    pub fn check_free(&self, name: &str) -> Result<()> {
        let path = self.folder.join(name);
        self.drafts.check(&path)?;
        let is_list = Some(name) == self.list_name && Checksums::read(&path).is_ok();
        if is_list || path.symlink_metadata().is_err() || self.is_unchanged(name) {
            return Ok(());
        }
        let problem = match self.found.files.contains_key(name) {
            true => "this file has changed since tabrl saved it",
            false => "tabrl has no record that it saved this file",
        };
        let remedy = "so it will not be replaced; move or delete it, or choose another `out=`";
        Err(Error::saved(&path, format!("{problem}, {remedy}")))
    }

    fn is_unchanged(&self, name: &str) -> bool {
        self.found.files.contains_key(name) && self.found.verify(&self.folder, name).is_ok()
    }

    /// Lets `write` fill the file `name`, which takes its place at the commit. The folder is made.
    pub fn add(&mut self, name: &str, write: impl WriteContents) -> Result<()> {
        self.check_free(name)?;
        fs::create_dir_all(&self.folder).at(&self.folder)?;
        Ok(self.drafts.add(&self.folder.join(name), |out| {
            self.added.files.insert(name.to_owned(), Checksum::of(out, write)?);
            Ok(())
        })?)
    }

    /// Lists files that are about to be moved into the folder, and the experiment that they are of.
    pub fn expect(&mut self, list: Checksums) {
        self.added.purpose = list.purpose;
        self.added.files.extend(list.files);
    }

    /// Saves the added files, all or none, beside those that tabrl saved before.
    pub fn commit(mut self) -> Result<()> {
        for (name, checksum) in &self.found.files {
            self.added.files.entry(name.clone()).or_insert_with(|| checksum.clone());
        }
        self.save()
    }

    /// Saves the added files in place of all that tabrl saved before, so that no old table passes
    /// for part of the new results.
    pub fn commit_alone(self) -> Result<()> {
        let is_stale = |name: &String| {
            self.found.files.contains_key(name)
                && !self.added.files.contains_key(name)
                && self.check_free(name).is_ok()
        };
        let stale = names_in(&self.folder)?.into_iter().filter(is_stale);
        let stale: Vec<PathBuf> = stale.map(|name| self.folder.join(name)).collect();
        self.save()?;
        stale.iter().try_for_each(|path| fs::remove_file(path).at(path))
    }

    /// The list is added last, and so is put in place first. No new file is ever missing from it.
    fn save(mut self) -> Result<()> {
        if let Some(name) = self.list_name {
            self.check_free(name)?;
            self.drafts
                .add(&self.folder.join(name), |out| out.write_all(&self.added.to_bytes()))?;
        }
        Ok(self.drafts.commit()?)
    }
}
