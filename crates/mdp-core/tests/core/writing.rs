//! Files are replaced together or not at all, and an input never is.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use mdp_core::formats::FileSet;

fn text(text: &str) -> impl FnOnce(&mut dyn Write) -> io::Result<()> {
    move |out| out.write_all(text.as_bytes())
}

/// The name and the contents of each file, hidden ones included.
fn listing(folder: &Path) -> Vec<String> {
    let describe = |entry: fs::DirEntry| {
        format!("{}: {}", entry.file_name().display(), fs::read_to_string(entry.path()).unwrap())
    };
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().flatten().map(describe).collect();
    files.sort();
    files
}

#[test]
fn nothing_shows_until_the_whole_set_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let [a, b] = ["a", "b"].map(|name| folder.path().join(name));
    fs::write(&a, "old").unwrap();

    let mut files = FileSet::default();
    files.add(&a, text("new")).unwrap();
    // This is what a process that was killed now would leave.
    assert_eq!(listing(folder.path()), ["a: old"]);
    assert!(files.add(&b, |_| Err(io::ErrorKind::StorageFull.into())).is_err());
    drop(files);
    assert_eq!(listing(folder.path()), ["a: old"]);

    let mut files = FileSet::default();
    files.add(&a, text("new")).and(files.add(&b, text("too"))).unwrap();
    files.commit().unwrap();
    assert_eq!(listing(folder.path()), ["a: new", "b: too"]);
}

#[cfg(unix)]
#[test]
fn links_modes_and_inputs_are_respected() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [file, link, plain] = ["file", "link", "plain"].map(|name| folder.path().join(name));
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let save = |path: &Path, contents| {
        let mut files = FileSet::default();
        files.add(path, text(contents)).and_then(|()| files.commit())
    };
    symlink("file", &link).unwrap();
    save(&link, "first").unwrap();
    fs::write(&plain, "").unwrap();
    assert_eq!(mode(&file), mode(&plain));

    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    save(&link, "second").unwrap();
    assert!(link.is_symlink() && mode(&file) == 0o600);

    assert!(FileSet::sparing([&file]).add(&link, text("third")).is_err());
    assert!(FileSet::sparing([&link]).add(&folder.path().join("./file"), text("third")).is_err());
    fs::set_permissions(&file, fs::Permissions::from_mode(0o400)).unwrap();
    assert!(save(&file, "third").is_err());
    assert_eq!(fs::read_to_string(&file).unwrap(), "second");
}

#[test]
fn between_commits_no_temporary_file_shows() {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for _ in 0..20 {
                let mut files = FileSet::default();
                (0..5)
                    .for_each(|n| files.add(&folder.path().join(n.to_string()), text("")).unwrap());
                files.commit().unwrap();
            }
        });
        while !writer.is_finished() {
            let found = FileSet::between_commits(|| listing(folder.path()));
            assert!(found.is_empty() || found == ["0: ", "1: ", "2: ", "3: ", "4: "], "{found:?}");
            std::thread::yield_now();
        }
    });
}
