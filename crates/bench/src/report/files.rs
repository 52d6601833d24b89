//! The figures and the reports of some results, as files.

use rayon::prelude::*;

use super::document::Report;
use super::html::page;
use super::markdown;
use crate::plot::{self, Picture};
use crate::store::file;
use crate::{Result, Results};

/// Draws the figures and the reports of `results` again, into its folder. Returns their names.
pub fn redraw(results: &Results) -> Result<Vec<String>> {
    results.save_drawings(&files(results)?)
}

/// The report of `results` as one page, with its plots, that needs no other file.
pub fn html(results: &Results) -> Result<String> {
    Ok(page(&Report::of(results), &plot::pictures(results)?, results))
}

/// The name and the contents of each figure and report.
pub(crate) fn files(results: &Results) -> Result<Vec<(String, Vec<u8>)>> {
    let pictures = plot::pictures(results)?;
    let drawings = || pictures.par_iter().flat_map_iter(Picture::contents).collect();
    let (mut files, pages): (Vec<_>, _) =
        rayon::join(drawings, || pages(&Report::of(results), &pictures, results));
    files.extend(pages);
    Ok(files)
}

/// The name and the contents of each form of `report`.
pub(crate) fn pages(
    report: &Report,
    pictures: &[Picture],
    results: &Results,
) -> [(String, Vec<u8>); 2] {
    [
        (file::REPORT.to_owned(), page(report, pictures, results).into_bytes()),
        (file::MARKDOWN.to_owned(), markdown::page(report).into_bytes()),
    ]
}
