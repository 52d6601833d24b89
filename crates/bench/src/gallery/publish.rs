//! Writes the gallery: a page that shows every entry, and the few files of each that it needs.

use std::fs;
use std::path::Path;

use super::GalleryEntry;
use crate::error::At;
use crate::figure::ImageFormat;
use crate::store::{Checksums, FolderContents, Lock, file, remove_work};
use crate::{Error, Manifest, Result};

/// Where an entry runs, within its folder. If it is cut short, the next run clears that away.
const WORK: &str = "tabrl-reproducing";

/// Runs `entry` afresh, and keeps its picture, its ranking and any report that the page links to.
/// They take the place of all that an earlier `reproduce` wrote in `folder`.
pub fn reproduce(entry: &GalleryEntry, folder: &Path) -> Result<()> {
    published_contents(folder)?;
    let _lock = Lock::take(folder)?;
    let (mut contents, work) = (published_contents(folder)?, folder.join(WORK));
    remove_work(&work)?;
    let added = run_and_add(entry, &work, &mut contents);
    remove_work(&work)?;
    added.and_then(|()| contents.commit_alone())
}

fn published_contents(folder: &Path) -> Result<FolderContents> {
    let contents = FolderContents::of(folder);
    if contents.purpose().is_some_and(|purpose| !purpose.published) {
        let problem = "this folder holds a run of your own; move it, or choose another `out=`";
        return Err(Error::saved(folder, problem));
    }
    contents.check_has_room().map(|()| contents)
}

fn run_and_add(entry: &GalleryEntry, work: &Path, contents: &mut FolderContents) -> Result<()> {
    let results = entry.plan()?.compare(work)?;
    super::draw(&results)?;
    contents.expect(Checksums::new(&Manifest { published: true, ..results.manifest }));
    let pictures = ImageFormat::files(entry.picture());
    for name in pictures.iter().map(|(name, _)| &**name).chain([file::RANKING]).chain(report(entry))
    {
        let bytes = fs::read(work.join(name)).at(work)?;
        contents.add(name, |out| out.write_all(&bytes))?;
    }
    Ok(())
}

/// An entry that has only the standard picture is shown with its report too.
fn report(entry: &GalleryEntry) -> Option<&'static str> {
    (entry.picture() == file::FIGURES[0]).then_some(file::MARKDOWN)
}

const INTRODUCTION: &str = "# Gallery

Each experiment here makes one point about reinforcement learning, and a test checks that point.
The command under it runs it again, and saves every number, every plot and a full report. This folder
keeps only the pictures and the rankings, and `tabrl reproduce` regenerates it.

A curve sums up many runs with different random seeds, and its band is a confidence interval.
V\\* and Q\\* are the exact optimal values. *Policy loss* is how much less a learner's policy earns
than the optimal one. Sutton and Barto's book is *Reinforcement Learning: An Introduction*, second edition.

Each experiment is a [short TOML file](../crates/bench/src/gallery/experiments), which you can copy
and change. Its charts are that file's [`[[figure]]` tables](../docs/figures.md).
";

/// Writes the `README.md` that shows every entry.
pub fn write_index(gallery: &Path) -> Result<()> {
    let mut contents = FolderContents::of(gallery);
    contents.add("README.md", |out| {
        write!(out, "{INTRODUCTION}")?;
        for entry in super::ENTRIES {
            let (name, title, picture) = (entry.name, entry.title(), entry.picture());
            writeln!(out, "\n## {title}\n\n![{title}]({name}/{picture}.png)\n")?;
            entry.text().try_for_each(|line| writeln!(out, "{}", line.replace('*', "\\*")))?;
            if let Some(report) = report(entry) {
                writeln!(out, "The numbers are in its [report]({name}/{report}).")?;
            }
            writeln!(out, "\n```sh\ntabrl compare {name}\n```")?;
        }
        Ok(())
    })?;
    contents.commit()
}
