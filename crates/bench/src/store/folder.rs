//! A folder while it is being written.
//!
//! Until the end, all work goes into a subfolder, whose presence marks the folder as unfinished.
//! Outputs wait there too, and are moved into place once all of them are whole.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::{Journal, Manifest, Shard, Stage, file};
use crate::error::At;
use crate::{Error, Result};

pub(super) const UNFINISHED: &str = "tabrl-unfinished";
/// What the work of a finished shard is renamed to.
const SHARD: &str = "tabrl-shard";
const OUTPUTS: &str = "outputs";
const BUILD: &str = "build";
const LOCK: &str = ".lock";

/// Tells this program from any other build, so that an edited learner never gets old numbers.
static THIS_BUILD: LazyLock<Option<String>> = LazyLock::new(|| {
    let program = std::env::current_exe().and_then(fs::read).ok()?;
    Some(format!("{}-{:08x}", program.len(), crc32fast::hash(&program)))
});

/// What was found in a folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Opening {
    Fresh,
    Unfinished,
    UnfinishedByAnotherBuild,
}

/// A folder that no one else can write to while this value lives.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    work: PathBuf,
    _lock: File,
}

impl Folder {
    /// Takes `path` for the experiment of `manifest`, unless it holds anything else.
    pub fn claim(path: &Path, manifest: &Manifest) -> Result<(Self, Opening)> {
        // The first check keeps a lock file out of a stranger's folder. The second is under the lock.
        check_owner(path, manifest)?;
        fs::create_dir_all(path).at(path)?;
        let lock = File::create(path.join(LOCK)).at(path)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                let problem = "another tabrl is writing here; wait for it, or choose another --out";
                return Err(Error::saved(path, problem));
            }
            locked => locked.map_err(io::Error::from).at(path)?,
        }
        check_owner(path, manifest)?;

        let folder = Self { path: path.to_owned(), work: path.join(UNFINISHED), _lock: lock };
        let (build, saved_manifest) = (folder.work.join(BUILD), path.join(file::MANIFEST));
        let opening = match fs::read_to_string(&build).ok().filter(|_| saved_manifest.exists()) {
            None => Opening::Fresh,
            saved if saved == *THIS_BUILD => return Ok((folder, Opening::Unfinished)),
            Some(_) => Opening::UnfinishedByAnotherBuild,
        };
        remove(&folder.work)?;
        fs::create_dir_all(folder.outputs()).at(path)?;
        if !saved_manifest.exists() {
            let draft = folder.scratch(file::MANIFEST);
            write(&draft, |out| manifest.write(out))?;
            fs::rename(draft, &saved_manifest).at(&saved_manifest)?;
        }
        fs::write(&build, THIS_BUILD.as_deref().unwrap_or_default()).at(&build)?;
        Ok((folder, opening))
    }

    /// Where outputs wait until the end.
    pub fn outputs(&self) -> PathBuf {
        self.work.join(OUTPUTS)
    }

    /// The path of a file that is only needed until the end.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.work.join(name)
    }

    /// The journal of the runs of `stage` that belong in this folder.
    pub fn journal(&self, manifest: &Manifest, stage: Stage) -> Journal {
        journal(&self.work, manifest, stage)
    }

    /// Writes the output `name`.
    pub fn write(
        &self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        write(&self.outputs().join(name), fill)
    }

    /// Writes the scratch file `name`.
    pub fn write_scratch(
        &self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        write(&self.scratch(name), fill)
    }

    /// Takes a copy of the outputs that wait in the finished shard at `path`.
    pub fn copy_outputs_of(&self, path: &Path) -> Result<()> {
        for_each_file(&path.join(SHARD).join(OUTPUTS), &self.outputs(), |from, to| {
            fs::copy(from, to).map(drop)
        })
    }

    /// Moves the outputs into place.
    pub fn finish(self) -> Result<()> {
        for_each_file(&self.outputs(), &self.path, |from, to| fs::rename(from, to))?;
        remove(&self.work)
    }

    /// Keeps the work as it is, for a merge.
    pub fn finish_shard(self) -> Result<()> {
        remove(&self.path.join(SHARD))?;
        fs::rename(&self.work, self.path.join(SHARD)).at(&self.path)
    }
}

/// A finished shard.
pub struct SavedShard {
    pub path: PathBuf,
    pub shard: Shard,
    pub manifest: Manifest,
    pub build: String,
    pub journal: Journal,
}

/// Opens the finished shard in the folder `path`.
pub fn read_shard(path: &Path) -> Result<SavedShard> {
    let (manifest, work) = (Manifest::read(&path.join(file::MANIFEST))?, path.join(SHARD));
    let whole = || Error::saved(path, "this is not a shard; give folders made with --shard");
    let shard = manifest.shard.ok_or_else(whole)?;
    let Ok(build) = fs::read_to_string(work.join(BUILD)) else {
        let problem = format!("shard {shard} is unfinished; run its command again to finish it");
        return Err(Error::saved(path, problem));
    };
    let journal = journal(&work, &manifest, manifest.stage);
    Ok(SavedShard { path: path.to_owned(), shard, manifest, build, journal })
}

fn journal(work: &Path, manifest: &Manifest, stage: Stage) -> Journal {
    let name = if stage == Stage::Tune { "tuning-runs" } else { "runs" };
    let seeds = manifest.seeds(stage);
    let seeds = manifest.shard.map_or(0..seeds, |shard| shard.seeds(seeds));
    Journal::new(work.join(name), seeds, manifest.steps.len())
}

fn check_owner(path: &Path, manifest: &Manifest) -> Result<()> {
    let refuse = |what: &str| Err(Error::saved(path, format!("{what}; choose another --out")));
    let saved = path.join(file::MANIFEST);
    if !saved.exists() {
        let names =
            fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.file_name());
        return match names.filter(|name| name.to_str().is_some_and(file::is_ours)).min() {
            Some(name) => refuse(&format!("its {} would be overwritten", name.display())),
            None => Ok(()),
        };
    }
    match Manifest::read(&saved)? {
        saved if saved.published => refuse("only `tabrl reproduce` writes the gallery's results"),
        saved if saved.id != manifest.id => refuse("this folder holds a different experiment"),
        saved if (saved.stage, saved.shard) != (manifest.stage, manifest.shard) => {
            refuse("this folder holds a different stage or shard of the experiment")
        }
        _ => Ok(()),
    }
}

fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, File::create(path).at(path)?);
    fill(&mut out).and_then(|()| out.flush()).at(path)
}

fn for_each_file(
    from: &Path,
    to: &Path,
    act: impl Fn(&Path, &Path) -> io::Result<()>,
) -> Result<()> {
    let entries: Vec<_> =
        fs::read_dir(from).and_then(Iterator::collect::<io::Result<_>>).at(from)?;
    entries.iter().try_for_each(|entry: &fs::DirEntry| {
        let target = to.join(entry.file_name());
        act(&entry.path(), &target).at(&target)
    })
}

/// Removes a folder of work. Its build goes first, so that half of it is never taken for all.
fn remove(work: &Path) -> Result<()> {
    let unless_absent = |removed: io::Result<()>| match removed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.at(work),
    };
    unless_absent(fs::remove_file(work.join(BUILD)))?;
    unless_absent(fs::remove_dir_all(work))
}
