//! `tabrl plot`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::figure::Format;
use crate::plot::{self, Picture};
use crate::stats::Statistic;
use crate::{AxisScale, FigureEntry, Metric, Results, Size, gallery, report};
use anyhow::{Context, Result};
use mdp_core::formats::FileSet;
use mdp_core::settings::Spec;

use super::text::{printable, warning};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tabrl plot study                                every plot, and the report
  tabrl plot study --figures study.toml           with the [[figure]] tables of an edited file
  tabrl plot study --y max_error --x updates --size 3.3x2.4in --out panel.pdf
  tabrl plot study --y rms_error --x alpha --by lambda --averaged --out lambda.svg")]
pub struct Args {
    /// A folder that `compare`, `tune` or `merge` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Draw the `[[figure]]` tables of this TOML file, in place of the saved ones
    #[arg(long, value_name = "FILE", conflicts_with = "PanelFlags")]
    figures: Option<PathBuf>,

    #[command(flatten)]
    panel: Option<PanelFlags>,
}

/// The keys of a `[[figure]]` table.
#[derive(clap::Args)]
#[command(next_help_heading = "One panel")]
struct PanelFlags {
    /// The file to write: .png, .svg or .pdf [default: panel.png and panel.svg in DIR]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The metric to draw [default: the one that ranks the learners]
    #[arg(long, value_name = "METRIC")]
    y: Option<Metric>,
    /// steps, episodes, updates, a setting of the learners or of the models, or sweeps for
    /// dynamic programming
    #[arg(long, value_name = "WHAT")]
    x: Option<String>,
    /// Draw a curve for each value of this setting
    #[arg(long, value_name = "SETTING")]
    by: Option<String>,
    /// The learners to draw, by label or by name with any settings [default: all]
    #[arg(long, value_name = "LIST")]
    learners: Option<String>,
    /// The models to draw, by label; give the flag again for another [default: all]
    #[arg(long, value_name = "LABEL")]
    models: Vec<String>,
    /// mean or median [default: the median of errors and losses, else the mean]
    #[arg(long, value_name = "NAME")]
    statistic: Option<Statistic>,
    /// Along a setting, count a run by its mean over the whole curve, and not by its end
    #[arg(long)]
    averaged: bool,
    /// Divide the metric by the steps taken
    #[arg(long)]
    per_step: bool,
    /// Multiply the metric by this, such as 100 for a percentage
    #[arg(long, value_name = "X")]
    y_factor: Option<f64>,
    /// linear or log
    #[arg(long, value_name = "SCALE")]
    x_scale: Option<AxisScale>,
    /// linear or log
    #[arg(long, value_name = "SCALE")]
    y_scale: Option<AxisScale>,
    /// The ends of the horizontal axis
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = range)]
    x_range: Option<[f64; 2]>,
    /// The ends of the vertical axis
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = range)]
    y_range: Option<[f64; 2]>,
    /// The text under the horizontal axis
    #[arg(long, value_name = "TEXT")]
    x_label: Option<String>,
    /// The text beside the vertical axis
    #[arg(long, value_name = "TEXT")]
    y_label: Option<String>,
    /// A heading
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Small print under the heading
    #[arg(long, value_name = "TEXT")]
    subtitle: Option<String>,
    /// Small print under the panel; '' for none [default: the statistic, the seeds and the starts]
    #[arg(long, value_name = "TEXT")]
    caption: Option<String>,
    /// The name of each curve in the legend
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    labels: Vec<String>,
    /// Reference lines, as in optimum=-13,random=-500
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = level)]
    levels: Vec<(String, f64)>,
    /// The size on paper, as in 3.3x2.4in or 84x60mm
    #[arg(long, value_name = "SIZE")]
    size: Option<Size>,
    /// The size of the labels, in points [default: 8 on paper]
    #[arg(long, value_name = "X")]
    font_size: Option<f64>,
}

fn range(text: &str) -> Result<[f64; 2], &'static str> {
    let parse =
        |(low, high): (&str, &str)| Some([low.trim().parse().ok()?, high.trim().parse().ok()?]);
    text.split_once(',').and_then(parse).ok_or("write two numbers, as in -100,0")
}

fn level(text: &str) -> Result<(String, f64), &'static str> {
    let parse = |(name, y): (&str, &str)| Some((name.trim().to_owned(), y.trim().parse().ok()?));
    text.rsplit_once('=').and_then(parse).ok_or("write a name and a number, as in optimum=-13")
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut results = Results::open(&self.folder)?;
        if let Some(flags) = self.panel {
            return flags.draw(&results);
        }
        if let Some(path) = &self.figures {
            results.manifest.experiment.figures = FigureEntry::read_all(path)?;
        }
        plot::warnings(&results.manifest, Some(&results)).iter().for_each(|text| warning(text));
        let mut names = report::redraw(&results)?;
        let own = gallery::draw(&results)?.and_then(|lesson| lesson.picture);
        names.extend(own.into_iter().flat_map(Format::files).map(|(name, _)| name));
        drew(&names, &self.folder)
    }
}

impl PanelFlags {
    fn draw(mut self, results: &Results) -> Result<()> {
        let out = self.out.take();
        let figure = plot::panel(results, &self.entry(results)?)?;
        let warn_of_fonts =
            || plot::font_warning(&figure.svg()).iter().for_each(|text| warning(text));
        let Some(path) = out else {
            warn_of_fonts();
            let files = Picture { name: "panel".to_owned(), figure }.contents();
            results.save_drawings(&files)?;
            return drew(
                &files.into_iter().map(|(name, _)| name).collect::<Vec<_>>(),
                results.folder(),
            );
        };
        let format = path.extension().and_then(|ending| Format::of_ending(ending.to_str()?));
        let format = format
            .with_context(|| format!("{}: end the name in .png, .svg or .pdf", path.display()))?;
        if format != Format::Svg {
            warn_of_fonts();
        }
        let mut files = FileSet::sparing(results.data_files());
        files.add(&path, |out| out.write_all(&figure.bytes(format)))?;
        files.commit()?;
        Ok(writeln!(io::stdout(), "Drew {}", path.display())?)
    }

    fn entry(self, results: &Results) -> Result<FigureEntry> {
        // A label may be any text, while a setting belongs to the name before it.
        let is_label =
            |name: &str| results.manifest.experiment.learners.iter().any(|e| e.shown_as() == name);
        let learners = match &self.learners {
            None => Vec::new(),
            Some(list) if is_label(list) => vec![list.clone()],
            Some(list) if list.split(',').all(is_label) => {
                list.split(',').map(str::to_owned).collect()
            }
            Some(list) => Spec::parse_list(list)?.iter().map(Spec::to_string).collect(),
        };
        Ok(FigureEntry {
            out: None,
            y: self.y,
            x: self.x,
            by: self.by,
            learners,
            models: self.models,
            statistic: self.statistic,
            averaged: self.averaged,
            per_step: self.per_step,
            y_factor: self.y_factor,
            x_scale: self.x_scale,
            y_scale: self.y_scale,
            x_range: self.x_range,
            y_range: self.y_range,
            x_label: self.x_label,
            y_label: self.y_label,
            title: self.title,
            subtitle: self.subtitle,
            caption: self.caption,
            labels: self.labels,
            size: self.size,
            font_size: self.font_size,
            levels: self.levels.into_iter().collect(),
        })
    }
}

fn drew(names: &[String], folder: &Path) -> Result<()> {
    Ok(writeln!(io::stdout(), "Drew {} in {}", printable(&names.join(", ")), folder.display())?)
}
