//! What the results say, as sentences, tables and plain values: for the terminal, pages and programs.

mod comparison;
mod document;
pub(crate) mod grid;
mod html;
mod latex;
mod markdown;
mod table;
mod tables;
mod verdict;
mod winner;

use rayon::prelude::*;

use crate::plot::{self, Picture};
use crate::store::file;
use crate::{Result, Results};
use html::page;

pub(crate) use comparison::comparison;
pub use document::{Problem, Report};
pub use latex::latex;
pub use table::TextTable;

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
