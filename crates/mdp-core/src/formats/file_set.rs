//! Writes files together or not at all, and never over an input.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::RwLock;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::draft::Draft;
use crate::FileError;

/// This lock is held for reading while any draft has a temporary name.
static NAMED_DRAFTS: RwLock<()> = RwLock::new(());

/// Files that take the places of the old ones together, once all of them are whole.
///
/// Until [`FileSet::commit`], an error or an interrupt changes no file and leaves none behind.
/// A file that is replaced keeps its mode.
///
/// ```
/// use mdp_core::formats::FileSet;
///
/// let folder = tempfile::tempdir()?;
/// let model = folder.path().join("model.csv");
/// std::fs::write(&model, "precious")?;
///
/// let mut files = FileSet::sparing([&model]);
/// assert!(files.add(&model, |out| writeln!(out, "a log")).is_err());
/// files.add(&folder.path().join("log.csv"), |out| writeln!(out, "a log"))?;
/// files.commit()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
#[must_use = "nothing is written until `commit`"]
pub struct FileSet {
    inputs: Vec<PathBuf>,
    drafts: Vec<(PathBuf, Draft)>,
}

impl FileSet {
    /// A set that refuses to replace any of the `inputs`, by whatever path. A name that is not a
    /// file's is ignored, and `FILE:ARRAY` stands for its file.
    pub fn sparing(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let file_of = |input: &Path| {
            let holder = input.to_str().and_then(|name| Some(Path::new(name.rsplit_once(':')?.0)));
            [Some(input), holder]
                .into_iter()
                .flatten()
                .find(|path| path.is_file())
                .map(Path::to_owned)
        };
        let files = inputs.into_iter().filter_map(|input| file_of(input.as_ref()));
        Self { inputs: files.flat_map(fs::canonicalize).collect(), ..Self::default() }
    }

    /// Refuses `path` if it is an input. Adding does so too, but this can come before long work.
    pub fn check(&self, path: &Path) -> Result<(), FileError> {
        if fs::canonicalize(path).is_ok_and(|path| self.inputs.contains(&path)) {
            let problem = "this input would be overwritten; choose another `out=`";
            return Err(FileError::new(path, problem));
        }
        Ok(())
    }

    /// Lets `write` fill the file that the user asked for at `path`. One that ends in `.gz` is
    /// gzipped. A device or a pipe cannot be replaced, so it is written at once.
    pub fn add(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), FileError> {
        self.check(path)?;
        let attempt = || {
            if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
                return fill(path, &File::create(path)?, write);
            }
            let draft = Draft::of(path)?;
            fill(path, draft.file(), write)?;
            draft.file().sync_data()?;
            self.drafts.push((path.to_owned(), draft));
            Ok(())
        };
        attempt().map_err(|cause| FileError::new(path, cause))
    }

    /// Runs `action` while no set is half way through its commit. A program that ends there on
    /// Ctrl-C leaves no temporary file.
    pub fn between_commits<T>(action: impl FnOnce() -> T) -> T {
        let _alone = NAMED_DRAFTS.write();
        action()
    }

    /// Puts every file in its place, beginning with the one that was added last.
    pub fn commit(self) -> Result<(), FileError> {
        let _in_progress = NAMED_DRAFTS.read();
        // Naming can fail for want of room, so every draft is named before any is renamed.
        let named = self.drafts.into_iter().map(|(path, draft)| match draft.name() {
            Ok(draft) => Ok((path, draft)),
            Err(cause) => Err(FileError::new(&path, cause)),
        });
        named.collect::<Result<Vec<_>, _>>()?.into_iter().rev().try_for_each(|(path, draft)| {
            draft.replace_target().map_err(|cause| FileError::new(&path, cause))
        })
    }
}

/// Writes a [`FileSet`] of one file.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), FileError> {
    let mut files = FileSet::default();
    files.add(path, write)?;
    files.commit()
}

fn fill(
    path: &Path,
    file: &File,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz")) {
        buffered(GzEncoder::new(file, Compression::fast()), write)?.finish().map(drop)
    } else {
        buffered(file, write).map(drop)
    }
}

fn buffered<W: Write>(
    out: W,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<W> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    write(&mut out)?;
    out.into_inner().map_err(io::IntoInnerError::into_error)
}
