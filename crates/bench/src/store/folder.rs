//! A folder while it is being written.
//!
//! Until the end, all work goes into a subfolder, whose presence marks the folder as unfinished.
//! Outputs wait there too, and are moved into place once all of them are whole.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::thread;
use std::time::Duration;

use mdp_core::formats::{WriteContents, copy_access};

use super::checksums::{Checksum, Checksums, Purpose, names_in};
use super::contents::FolderContents;
use super::file::{self, BUILD, OUTPUTS, SHARD, UNFINISHED};
use super::journal::Journal;
use super::lock::Lock;
use super::manifest::{Manifest, Stage};
use super::paths;
use crate::error::At;
use crate::{Error, Event, Result};

/// Gains a line, its receipt, for each file of work that is written whole.
const RECEIPTS: &str = "receipts";

/// The file that holds this code, where that is not the running program, as in a Python extension.
pub static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Tells this program from any other build, so that an edited learner never gets old numbers.
static THIS_BUILD: LazyLock<Option<String>> = LazyLock::new(|| {
    let program = PROGRAM.get().cloned().or_else(|| std::env::current_exe().ok())?;
    Checksum::of_file(&program).ok().map(|checksum| checksum.0)
});

/// A folder that no one else can write to while this value lives.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    work: PathBuf,
    purpose: Purpose,
    /// Those of the files that an earlier attempt wrote.
    receipts: HashSet<String>,
    lock: Lock,
}

impl Folder {
    /// Takes `path` for the experiment of `manifest`, unless it holds anything else. The paths in
    /// `manifest` then start from there. The event says what becomes of any unfinished work.
    pub fn claim(path: &Path, manifest: &mut Manifest) -> Result<(Self, Option<Event>)> {
        // The first check keeps a lock file out of a stranger's folder. The second is under the lock.
        contents_for(path, manifest)?;
        let lock = Lock::take(path)?;
        let mut contents = contents_for(path, manifest)?;
        paths::make_relative(&mut manifest.experiment, path)?;

        let work = path.join(UNFINISHED);
        if manifest.shard.is_some() && !work.exists() {
            // A finished shard is resumed like any other, so only what is damaged is run again.
            unless_absent(fs::rename(path.join(SHARD), &work)).at(path)?;
        }
        let build = fs::read(work.join(BUILD)).ok();
        let resumes = THIS_BUILD.is_some() && build.as_deref() == Some(this_build().as_bytes());
        if !resumes {
            remove(&work)?;
        }
        fs::create_dir_all(work.join(OUTPUTS)).at(path)?;
        if contents.purpose().is_none() || manifest.shard.is_some() {
            contents.expect(Checksums::new(manifest));
            contents.add(file::MANIFEST, |out| manifest.write(out))?;
            // A shard lists its work, and that is about to change.
            if manifest.shard.is_some() { contents.commit_alone()? } else { contents.commit()? }
        }
        if !resumes {
            fs::write(work.join(BUILD), this_build()).at(&work)?;
        }
        let receipts = fs::read(work.join(RECEIPTS)).unwrap_or_default();
        let receipts = String::from_utf8_lossy(&receipts).lines().map(str::to_owned).collect();
        let found = build.map(|_| if resumes { Event::Resuming } else { Event::Restarting });
        let (path, purpose) = (path.to_owned(), Purpose::of(manifest));
        Ok((Self { path, work, purpose, receipts, lock }, found))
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
        Journal::new(&self.work, manifest, stage, this_build())
    }

    /// Writes the output `name`.
    pub fn write(&self, name: &str, fill: impl WriteContents) -> Result<()> {
        self.write_scratch(&format!("{OUTPUTS}/{name}"), fill)
    }

    /// Writes the scratch file `name`.
    pub fn write_scratch(&self, name: &str, fill: impl WriteContents) -> Result<()> {
        let (path, receipts) = (self.scratch(name), self.scratch(RECEIPTS));
        let mut out = BufWriter::with_capacity(1 << 16, File::create(&path).at(&path)?);
        fill(&mut out).and_then(|()| out.flush()).at(&path)?;
        // The first break ends any line that a crash left unended.
        let line = format!("\n{}\n", self.receipt(name).at(&path)?);
        let receipts_file = File::options().create(true).append(true).open(&receipts);
        receipts_file.and_then(|mut file| file.write_all(line.as_bytes())).at(&receipts)
    }

    /// Whether an earlier attempt wrote the output `name`, and it is still whole.
    pub fn has_output(&self, name: &str) -> bool {
        self.has_scratch(&format!("{OUTPUTS}/{name}"))
    }

    /// Whether an earlier attempt wrote the scratch file `name`, and it is still whole.
    pub fn has_scratch(&self, name: &str) -> bool {
        self.receipt(name).is_ok_and(|receipt| self.receipts.contains(&receipt))
    }

    fn receipt(&self, name: &str) -> io::Result<String> {
        let Checksum(checksum) = Checksum::of_file(&self.scratch(name))?;
        Ok(format!("{} {} {checksum} {name}", self.purpose.experiment, this_build()))
    }

    /// Takes a copy of every file in `folder` as an output.
    pub fn copy_outputs_from(&self, folder: &Path) -> Result<()> {
        names_in(folder)?.iter().try_for_each(|name| {
            let mut file = File::open(folder.join(name)).at(&folder.join(name))?;
            self.write(name, |out| io::copy(&mut file, out).map(drop))
        })
    }

    /// Moves the outputs into place. The folder counts as unfinished until all of them are there.
    pub fn finish(self) -> Result<()> {
        let (outputs, contents) = (self.outputs(), FolderContents::of(&self.path));
        let names = names_in(&outputs)?;
        names.iter().try_for_each(|name| contents.check_free(name))?;
        self.list(contents, &outputs, "")?;
        for name in names {
            let (from, to) = (outputs.join(&name), self.path.join(&name));
            File::open(&from).and_then(|file| copy_access(&to, &file)).at(&to)?;
            fs::rename(from, &to).at(&to)?;
        }
        remove(&self.work)
    }

    /// Keeps the work as it is, for a merge.
    pub fn finish_shard(self) -> Result<()> {
        self.list(FolderContents::of(&self.path), &self.work, &format!("{SHARD}/"))?;
        remove(&self.path.join(SHARD))?;
        fs::rename(&self.work, self.path.join(SHARD)).at(&self.path)
    }

    /// Adds the files in `source` to the folder's list, each with `prefix` before its name.
    fn list(&self, mut contents: FolderContents, source: &Path, prefix: &str) -> Result<()> {
        let mut list = Checksums { purpose: Some(self.purpose.clone()), ..Checksums::default() };
        list.add_all(source, prefix)?;
        self.lock.confirm()?;
        contents.expect(list);
        contents.commit()
    }
}

fn this_build() -> &'static str {
    THIS_BUILD.as_deref().unwrap_or_default()
}

/// What `path` holds, if the experiment of `manifest` may write there.
fn contents_for(path: &Path, manifest: &Manifest) -> Result<FolderContents> {
    let contents = FolderContents::of(path);
    let problem = match contents.purpose() {
        Some(saved) if saved.published => "only `tabrl reproduce` writes the gallery's results",
        Some(saved) if saved.experiment != manifest.id => {
            "this folder holds a different experiment"
        }
        Some(saved) if *saved != Purpose::of(manifest) => {
            "this folder holds a different stage or shard of the experiment"
        }
        _ => return contents.check_has_room().map(|()| contents),
    };
    Err(Error::saved(path, format!("{problem}; choose another `out=`")))
}

/// Removes a folder of work. Its build goes first, so that half of it is never taken for all.
pub fn remove(work: &Path) -> Result<()> {
    unless_absent(fs::remove_file(work.join(BUILD))).at(work)?;
    // A network file system keeps a deleted file under a hidden name until it hears that the file
    // is closed, which can take a moment.
    for milliseconds in [1, 10, 100, 1000] {
        match fs::remove_dir_all(work) {
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {
                thread::sleep(Duration::from_millis(milliseconds));
            }
            _ => break,
        }
    }
    unless_absent(fs::remove_dir_all(work)).at(work)
}

fn unless_absent(done: io::Result<()>) -> io::Result<()> {
    done.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
