//! `tabrl plot`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::figure::ImageFormat;
use crate::plot::{self, Picture};
use crate::{FigureEntry, Results, gallery, report};
use anyhow::Result;
use mdp_core::settings::Spec;

use super::text::{printable, warning};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tabrl plot study                                every plot, and the report
  tabrl plot study --figures study.toml           with the [[figure]] tables of an edited file
  tabrl plot study --out learning.gif             a grid's learners, checkpoint by checkpoint
  tabrl plot study --x sweeps --out sweeps.gif    value iteration, sweep by sweep
  tabrl plot study --y max_error --x updates --size 3.3x2.4in --out panel.pdf
  tabrl plot study --y rms_error --x alpha --by lambda --averaged --out lambda.svg")]
pub struct PlotArgs {
    /// A folder that `compare`, `tune` or `merge` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Draw the `[[figure]]` tables of this TOML file, in place of the saved ones
    #[arg(long, value_name = "FILE", conflicts_with = "FigureEntry")]
    figures: Option<PathBuf>,

    #[command(flatten)]
    panel: Option<FigureEntry>,
}

impl PlotArgs {
    pub fn run(self) -> Result<()> {
        let mut results = Results::open(&self.folder)?;
        if let Some(entry) = self.panel {
            return draw_panel(entry, &results);
        }
        if let Some(path) = &self.figures {
            results.manifest.experiment.figures = FigureEntry::read_all(path)?;
        }
        plot::warnings(&results).iter().for_each(|text| warning(text));
        let mut names = results.save_drawings(&report::files(&results)?)?;
        let own = gallery::draw(&results)?.and_then(|lesson| lesson.picture);
        names.extend(own.into_iter().flat_map(ImageFormat::files).map(|(name, _)| name));
        drew(&names, &self.folder)
    }
}

fn draw_panel(mut entry: FigureEntry, results: &Results) -> Result<()> {
    let out = entry.out.take().map(PathBuf::from);
    let lists = entry.learners.iter().map(|list| split_learners(list, results));
    entry.learners = lists.collect::<Result<Vec<_>>>()?.concat();
    if let Some(path) = out {
        plot::save(results, &entry, &path)?.1.iter().for_each(|text| warning(text));
        return Ok(writeln!(io::stdout(), "Drew {}", path.display())?);
    }
    let figure = plot::panel(results, &entry)?;
    plot::font_warning(&figure.svg()).iter().for_each(|text| warning(text));
    let files = Picture { name: "panel".to_owned(), figure }.contents();
    drew(&results.save_drawings(&files)?, results.folder())
}

/// The learners in a `list`. A label may be any text, while a setting belongs to the name before it.
fn split_learners(list: &str, results: &Results) -> Result<Vec<String>> {
    let is_label =
        |name: &str| results.manifest.experiment.learners.iter().any(|e| e.shown_as() == name);
    Ok(match list {
        _ if is_label(list) => vec![list.to_owned()],
        _ if list.split(',').all(is_label) => list.split(',').map(str::to_owned).collect(),
        _ => Spec::parse_list(list)?.iter().map(Spec::to_string).collect(),
    })
}

fn drew(names: &[String], folder: &Path) -> Result<()> {
    Ok(writeln!(io::stdout(), "Drew {} in {}", printable(&names.join(", ")), folder.display())?)
}
