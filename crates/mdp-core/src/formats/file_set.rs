//! Writes files together or not at all, and never over an input.
//!
//! Each is first written as a draft with no name. The system frees such a file when its process
//! ends, however that happens, so an interrupt leaves nothing behind.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::RwLock;

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::TempPath;

use crate::FileError;

/// This lock is held for reading while any draft has a temporary name.
static NAMED_DRAFTS: RwLock<()> = RwLock::new(());

/// A function that writes the contents of a file.
pub trait WriteContents: FnOnce(&mut dyn Write) -> io::Result<()> {}
impl<F: FnOnce(&mut dyn Write) -> io::Result<()>> WriteContents for F {}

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
    drafts: Vec<Draft>,
}

#[derive(Debug)]
struct Draft {
    /// What the user called the file.
    path: PathBuf,
    /// The file to replace, once any link is followed.
    target: PathBuf,
    contents: File,
}

impl FileSet {
    /// A set that refuses to replace any of the `inputs`, by whatever path. A name that is not a
    /// file's is ignored, and `FILE:ARRAY` stands for its file.
    pub fn sparing(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let file_of = |input: &Path| {
            let holder = input.to_str().and_then(|name| Some(Path::new(name.rsplit_once(':')?.0)));
            let file = if input.is_file() { input } else { holder.filter(|it| it.is_file())? };
            fs::canonicalize(file).ok()
        };
        let files = inputs.into_iter().filter_map(|input| file_of(input.as_ref()));
        Self { inputs: files.collect(), ..Self::default() }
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
    pub fn add(&mut self, path: &Path, write: impl WriteContents) -> Result<(), FileError> {
        self.check(path)?;
        let attempt = || {
            if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
                return fill(path, &File::create(path)?, write);
            }
            let target = target_of(path)?;
            let contents = tempfile::tempfile_in(folder_of(&target))?;
            fill(path, &contents, write)?;
            self.drafts.push(Draft { path: path.to_owned(), target, contents });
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
        // Copying can fail for want of room, so every draft is copied before any is renamed.
        let mut copies = Vec::new();
        for mut draft in self.drafts {
            let copy = draft.copy_beside_target().map_err(|e| FileError::new(&draft.path, e))?;
            copies.push((copy, draft.target, draft.path));
        }
        copies.into_iter().rev().try_for_each(|(copy, target, path)| {
            copy.persist(target).map_err(|refusal| FileError::new(&path, refusal.error))
        })
    }
}

impl Draft {
    /// A whole copy with a temporary name and the target's access rights.
    fn copy_beside_target(&mut self) -> io::Result<TempPath> {
        let mut names = tempfile::Builder::new();
        names.prefix("tabrl-").suffix(".part");
        let mut copy = names.make_in(folder_of(&self.target), |name| File::create_new(name))?;
        copy_access(&self.target, copy.as_file())?;
        self.contents.rewind()?;
        io::copy(&mut self.contents, copy.as_file_mut())?;
        copy.as_file().sync_data()?;
        Ok(copy.into_temp_path())
    }
}

/// The file that writing to `path` would change. A link is followed, even to a file yet to be made.
fn target_of(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let Ok(target) = fs::canonicalize(&path) else {
        return Ok(fs::read_link(&path).map_or(path.clone(), |to| folder_of(&path).join(to)));
    };
    // A rename asks only the folder for permission, so the file is asked here.
    if fs::metadata(&target)?.permissions().readonly() {
        let remedy = "it is read-only; make it writable, or choose another name";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, remedy));
    }
    File::options().write(true).open(&target).map(|_| target)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Gives `new` the mode of the file at `old`, if there is one, and its owner and group if allowed.
pub fn copy_access(old: &Path, new: &File) -> io::Result<()> {
    let Ok(old) = fs::metadata(old) else { return Ok(()) };
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        _ = fchown(new, None, Some(old.gid())).and_then(|()| fchown(new, Some(old.uid()), None));
    }
    // A file system that has no modes refuses to set one.
    if new.metadata()?.permissions() == old.permissions() {
        return Ok(());
    }
    new.set_permissions(old.permissions())
}

fn fill(path: &Path, file: &File, write: impl WriteContents) -> io::Result<()> {
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz")) {
        buffered(GzEncoder::new(file, Compression::fast()), write)?.finish().map(drop)
    } else {
        buffered(file, write).map(drop)
    }
}

fn buffered<W: Write>(out: W, write: impl WriteContents) -> io::Result<W> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    write(&mut out)?;
    out.into_inner().map_err(io::IntoInnerError::into_error)
}
