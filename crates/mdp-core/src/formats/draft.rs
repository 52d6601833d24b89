//! The next contents of a file, which have no name until they are whole.
//!
//! The system frees a nameless file when its process ends, however that happens. So an interrupt
//! leaves nothing behind.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

#[derive(Debug)]
pub(super) struct Draft {
    file: File,
    /// Whether the file can be given a name. If not, it has to be copied.
    is_linkable: bool,
    target: PathBuf,
}

/// A whole draft beside its target, one rename from taking its place.
pub(super) struct NamedDraft {
    path: TempPath,
    target: PathBuf,
}

impl Draft {
    /// An empty draft of the file at `path`. If that is a link, it is followed and not replaced.
    pub fn of(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let target = match fs::canonicalize(&path) {
            Ok(target) => check_writable(&target).map(|()| target)?,
            Err(_) => fs::read_link(&path).map_or(path.clone(), |to| folder_of(&path).join(to)),
        };
        Ok(match linkable_file(folder_of(&target)) {
            Ok(file) => Self { file, is_linkable: true, target },
            Err(_) => Self {
                file: tempfile::tempfile_in(folder_of(&target))?,
                is_linkable: false,
                target,
            },
        })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Gives the draft a visible name, and the access rights of its target.
    pub fn name(mut self) -> io::Result<NamedDraft> {
        let mut names = tempfile::Builder::new();
        names.prefix("tabrl-").suffix(".part");
        let folder = folder_of(&self.target);
        copy_access(&self.target, &self.file)?;
        let linked = self.is_linkable.then(|| names.make_in(folder, |name| link(&self.file, name)));
        let path = match linked {
            Some(Ok(linked)) => linked.into_temp_path(),
            _ => {
                let mut copy = names.make_in(folder, |name| File::create_new(name))?;
                copy_access(&self.target, copy.as_file())?;
                self.file.rewind()?;
                io::copy(&mut self.file, copy.as_file_mut())?;
                copy.as_file().sync_data()?;
                copy.into_temp_path()
            }
        };
        Ok(NamedDraft { path, target: self.target })
    }
}

impl NamedDraft {
    pub fn replace_target(self) -> io::Result<()> {
        self.path.persist(self.target).map_err(|refusal| refusal.error)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A rename asks only the folder for permission, so the file is asked here.
fn check_writable(path: &Path) -> io::Result<()> {
    if fs::metadata(path)?.permissions().readonly() {
        let remedy = "it is read-only; make it writable, or choose another name";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, remedy));
    }
    File::options().write(true).open(path).map(drop)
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

/// A nameless file with the mode of any new file. Not every file system has them.
#[cfg(target_os = "linux")]
fn linkable_file(folder: &Path) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags, open};
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    Ok(open(folder, flags, Mode::from_raw_mode(0o666))?.into())
}

#[cfg(not(target_os = "linux"))]
fn linkable_file(_: &Path) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(target_os = "linux")]
fn link(file: &File, name: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, linkat};
    use std::os::fd::AsRawFd;
    let open_file = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(linkat(CWD, open_file, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
