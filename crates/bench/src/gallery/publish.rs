//! Copies a fresh run into the gallery, without its raw rows.

use std::fs;
use std::path::Path;

use mdp_core::formats::write_atomically;

use super::Entry;
use crate::error::At;
use crate::store::file;
use crate::{Error, Manifest, Result, Results};

/// Runs `entry` afresh, and saves it in its own folder within `gallery`.
///
/// `runs.csv` is left out. So are the usual plots and reports of an entry with a figure of its own;
/// `tabrl plot` draws them.
pub fn reproduce(entry: &Entry, gallery: &Path) -> Result<Results> {
    let folder = gallery.join(entry.name);
    let manifest_path = folder.join(file::MANIFEST);
    if manifest_path.exists() && !Manifest::read(&manifest_path)?.published {
        return Err(Error::saved(
            &folder,
            "this folder holds a run of your own; move it, or choose another --out",
        ));
    }
    let scratch = tempfile::tempdir().at(&std::env::temp_dir())?;
    let manifest = Manifest { published: true, ..entry.run(scratch.path())?.manifest };
    fs::create_dir_all(&folder).at(&folder)?;
    write_atomically(&manifest_path, |out| manifest.write(out))?;
    for found in fs::read_dir(scratch.path()).at(scratch.path())? {
        let found = found.at(scratch.path())?;
        let name = found.file_name().to_string_lossy().into_owned();
        let stem = name.split('.').next().unwrap_or_default();
        let is_usual = stem == "report" || file::FIGURES.contains(&stem);
        let is_left_out =
            ["", "runs", "manifest"].contains(&stem) || (is_usual && entry.figure.is_some());
        if !is_left_out {
            let bytes = fs::read(found.path()).at(&found.path())?;
            write_atomically(&folder.join(name), |out| out.write_all(&bytes))?;
        }
    }
    Results::open(folder)
}

const INTRODUCTION: &str = "# Gallery

`tabrl reproduce` regenerates this page and every folder beside it. Bands are 95% intervals of the
mean over seeds. Each experiment is a short TOML file in `crates/bench/src/gallery/experiments/`.
";

/// Writes the `README.md` that shows every entry, unless `gallery` has one about something else.
pub fn write_index(gallery: &Path) -> Result<()> {
    let path = gallery.join("README.md");
    if fs::read(&path).is_ok_and(|text| !text.starts_with(b"# Gallery")) {
        return Err(Error::saved(
            &path,
            "this is not the gallery's page; move it, or choose another --out",
        ));
    }
    Ok(write_atomically(&path, |out| {
        out.write_all(INTRODUCTION.as_bytes())?;
        for entry in super::list() {
            let (name, title) = (entry.name, entry.title());
            let picture = if entry.figure.is_some() { name } else { file::FIGURES[0] };
            writeln!(out, "\n## {title}\n\n![{title}]({name}/{picture}.png)\n")?;
            for line in entry.toml.lines().map_while(|line| line.strip_prefix("# ")) {
                writeln!(out, "{}", line.replace('*', "\\*"))?;
            }
            if entry.figure.is_none() {
                writeln!(out, "The numbers are in its [report]({name}/{}).", file::MARKDOWN)?;
            }
            writeln!(out, "\n```sh\ntabrl compare {name}\n```")?;
        }
        Ok(())
    })?)
}
