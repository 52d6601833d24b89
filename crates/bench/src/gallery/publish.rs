//! Copies a fresh run into the gallery, without its raw rows.

use std::fs;
use std::path::Path;

use super::GalleryEntry;
use crate::error::At;
use crate::store::{Checksums, FolderContents, Lock, file, names_in, remove_work};
use crate::{Error, Manifest, Result, Results};

/// Where an entry runs, within its folder. If it is cut short, the next run clears that away.
const WORK: &str = "tabrl-reproducing";

/// Runs `entry` afresh, and saves it in its own folder within `gallery`.
///
/// `runs.csv` is left out. So are the standard plots and reports of an entry with a figure of its own;
/// `tabrl plot` draws them. Only the files of an earlier `reproduce` are replaced.
pub fn reproduce(entry: &GalleryEntry, gallery: &Path) -> Result<Results> {
    let folder = gallery.join(entry.name);
    published_contents(&folder)?;
    let _lock = Lock::take(&folder)?;
    let (mut contents, work) = (published_contents(&folder)?, folder.join(WORK));
    remove_work(&work)?;
    let fresh = run(entry, &work);
    remove_work(&work)?;
    let (list, files) = fresh?;
    contents.expect(list);
    files.iter().try_for_each(|(name, bytes)| contents.add(name, |out| out.write_all(bytes)))?;
    contents.commit_alone()?;
    Results::open(folder)
}

fn published_contents(folder: &Path) -> Result<FolderContents> {
    let contents = FolderContents::of(folder);
    if contents.purpose().is_some_and(|purpose| !purpose.published) {
        let problem = "this folder holds a run of your own; move it, or choose another `out=`";
        return Err(Error::saved(folder, problem));
    }
    contents.check_has_room().map(|()| contents)
}

/// The name and the contents of each of some files.
type Files = Vec<(String, Vec<u8>)>;

/// Runs `entry` in `work`. Returns an empty list for its published folder, and the files to publish.
fn run(entry: &GalleryEntry, work: &Path) -> Result<(Checksums, Files)> {
    let manifest = Manifest { published: true, ..entry.run(work)?.manifest };
    let mut files = vec![(file::MANIFEST.to_owned(), Vec::new())];
    manifest.write(&mut files[0].1).at(work)?;
    for name in names_in(work)? {
        let stem = name.split('.').next().unwrap_or_default();
        let is_other_drawing = !file::is_data(&name) && stem != entry.picture();
        let is_left_out = [file::RUNS, file::MANIFEST, file::CHECKSUMS].contains(&name.as_str())
            || (is_other_drawing && !entry.has_report());
        if !is_left_out {
            let bytes = fs::read(work.join(&name)).at(work)?;
            files.push((name, bytes));
        }
    }
    Ok((Checksums::new(&manifest), files))
}

const INTRODUCTION: &str = "# Gallery

`tabrl reproduce` regenerates this page and every folder beside it. Each experiment is a short TOML
file in `crates/bench/src/gallery/experiments/`, and its charts are that file's
[`[[figure]]` tables](../docs/figures.md).
";

/// Writes the `README.md` that shows every entry.
pub fn write_index(gallery: &Path) -> Result<()> {
    let mut contents = FolderContents::of(gallery);
    contents.add("README.md", |out| {
        write!(out, "{INTRODUCTION}")?;
        for entry in super::list() {
            let (name, title) = (entry.name, entry.title());
            let picture = entry.picture();
            writeln!(out, "\n## {title}\n\n![{title}]({name}/{picture}.png)\n")?;
            for line in entry.text() {
                writeln!(out, "{}", line.replace('*', "\\*"))?;
            }
            if entry.has_report() {
                writeln!(out, "The numbers are in its [report]({name}/{}).", file::MARKDOWN)?;
            }
            writeln!(out, "\n```sh\ntabrl compare {name}\n```")?;
        }
        Ok(())
    })?;
    contents.commit()
}
