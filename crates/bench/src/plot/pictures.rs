//! Every picture of some results, under the names of its files.

use std::path::Path;

use mdp_core::formats::FileSet;

use super::animation::Animation;
use super::curves::distinct;
use super::lines::Requested;
use super::maps::{coverage, values};
use super::presets::{convergence, sensitivity};
use super::requested;
use crate::figure::{Figure, ImageFormat, gif, missing_glyphs};
use crate::store::file;
use crate::{Error, FigureEntry, Result, Results, Stage};

/// A figure that is saved beside results.
#[derive(Debug, Clone)]
pub struct Picture {
    /// The name of its file. With no ending, it has both a PNG and an SVG.
    pub name: String,
    /// What it shows.
    pub figure: Figure,
}

impl Picture {
    /// The name and the contents of each of its files.
    pub fn contents(&self) -> Vec<(String, Vec<u8>)> {
        let files = ImageFormat::files(&self.name).into_iter();
        files.map(|(name, format)| (name, self.figure.bytes(format))).collect()
    }
}

/// The pictures that the experiment's `[[figure]]` tables ask for, and then the standard ones.
///
/// A table that does not fit the results is left out, and [`warnings`] says why. A picture that
/// would take the file of an earlier one is left out too.
pub fn pictures(results: &Results) -> Result<Vec<Picture>> {
    let entries = &results.manifest.experiment.figures;
    let mut pictures = Vec::new();
    for name in distinct(entries.iter().map(FigureEntry::out)) {
        let panels = requested::drawable(results, entries.iter().filter(|e| e.out() == name));
        if !panels.is_empty() {
            let figure = requested::figure(&results.manifest.title(), panels);
            pictures.push(Picture { name: name.to_owned(), figure });
        }
    }
    let standard =
        [convergence(results), values(results)?, coverage(results)?, sensitivity(results)];
    for (name, figure) in file::FIGURES.into_iter().zip(standard) {
        pictures.extend(figure.map(|figure| Picture { name: name.to_owned(), figure }));
    }
    let mut taken = std::collections::HashSet::new();
    pictures.retain(|picture| {
        ImageFormat::files(&picture.name).iter().all(|(name, _)| taken.insert(name.to_lowercase()))
    });
    Ok(pictures)
}

/// Why some `[[figure]]` tables cannot be drawn, and which labels no font can write.
pub fn warnings(results: &Results) -> Vec<String> {
    let manifest = &results.manifest;
    let entries = &manifest.experiment.figures;
    let drawn = (1..).zip(entries).filter(|_| manifest.stage == Stage::Compare);
    let left_out =
        drawn.filter_map(|(number, entry)| match Requested::new(results, entry).err()? {
            Error::Invalid { problem, .. } => {
                Some(format!("figure {number} is left out: {problem}"))
            }
            error => Some(error.to_string()),
        });
    let labels = String::from_iter(manifest.configs.iter().flat_map(|c| [&*c.learner, &c.model]));
    left_out.chain(font_warning(&format!("{}{labels}{entries:?}", manifest.title()))).collect()
}

/// What to tell a user if no font here can write some of `text`.
pub fn font_warning(text: &str) -> Option<String> {
    let missing: String = missing_glyphs(text).chars().take(12).collect();
    (!missing.is_empty()).then(|| {
        format!(
            "no font here has {missing}, which a PNG or a PDF shows as boxes; \
             install one that does, such as one of the Noto fonts, or use the SVG"
        )
    })
}

/// Saves what `entry` describes, in the format that `path` ends in. Returns the figure, which for
/// a GIF is its last frame, and any [`font_warning`].
pub(crate) fn save(
    results: &Results,
    entry: &FigureEntry,
    path: &Path,
) -> Result<(Figure, Option<String>)> {
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let (figure, bytes) = if let Ok(format) = ending.parse() {
        let figure = requested::panel(results, entry)?;
        let bytes = figure.bytes(format);
        (figure, bytes)
    } else if ending == "gif" {
        let mut frames = Animation::requested(results, entry)?.figures();
        let bytes = gif(&Vec::from_iter(frames.iter().map(Figure::svg)));
        (frames.pop().expect("an animation has frames"), bytes)
    } else {
        return Err(Error::saved(path, "end the name in .png, .svg, .pdf or .gif"));
    };
    let mut files = FileSet::sparing(results.data_files());
    files.add(path, |out| out.write_all(&bytes))?;
    files.commit()?;
    let warning = if ending == "svg" { None } else { font_warning(&figure.svg()) };
    Ok((figure, warning))
}
