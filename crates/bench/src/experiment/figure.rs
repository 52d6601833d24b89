//! A panel that an experiment asks for: a `[[figure]]` table.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::budget::Spacing;
use crate::stats::Statistic;
use crate::{Error, Metric, Result};

const MAX_ENTRIES: usize = 24;
const POINTS_PER_INCH: f64 = 72.0;
const MILLIMETRES_PER_INCH: f64 = 25.4;

/// One panel: a metric against steps, episodes, updates or a setting. Every key has a default, and
/// is also a flag of `tabrl plot`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "One panel")]
pub struct FigureEntry {
    /// The file to write, which ends in .png, .svg or .pdf, or in .gif to show a grid being learned.
    /// The default is a PNG and an SVG in the folder of the results.
    #[arg(long, short, value_name = "FILE")]
    pub out: Option<String>,
    /// The metric to draw. The default is the one that ranks the learners, or else the RMS error.
    #[arg(long, value_name = "METRIC")]
    pub y: Option<Metric>,
    /// steps, episodes, updates, a setting of the learners or of the models, or sweeps for dynamic
    /// programming.
    #[arg(long, value_name = "WHAT")]
    pub x: Option<String>,
    /// Draw a curve for each value of this setting.
    #[arg(long, value_name = "SETTING")]
    pub by: Option<String>,
    /// The learners to draw, by label or by name with any settings. The default is all.
    #[arg(long, value_name = "LIST")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub learners: Vec<String>,
    /// The models to draw, by label. Give the flag once for each. The default is all.
    #[arg(long, value_name = "LABEL")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<String>,
    /// What stands for the seeds. The default is the median of errors and losses, and else the mean.
    #[arg(long, value_name = "mean|median", hide_possible_values = true)]
    pub statistic: Option<Statistic>,
    /// Along a setting, count a run by its mean over the whole curve, and not by its end.
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub averaged: bool,
    /// Divide the metric by the steps taken.
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub per_step: bool,
    /// Multiply the metric by this, such as 100 for a percentage.
    #[arg(long, value_name = "X")]
    pub y_factor: Option<f64>,
    /// The scale of the horizontal axis.
    #[arg(long, value_name = "linear|log", hide_possible_values = true)]
    pub x_scale: Option<Spacing>,
    /// The scale of the vertical axis.
    #[arg(long, value_name = "linear|log", hide_possible_values = true)]
    pub y_scale: Option<Spacing>,
    /// The ends of the horizontal axis.
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = parse_range)]
    pub x_range: Option<[f64; 2]>,
    /// The ends of the vertical axis.
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = parse_range)]
    pub y_range: Option<[f64; 2]>,
    /// The text under the horizontal axis.
    #[arg(long, value_name = "TEXT")]
    pub x_label: Option<String>,
    /// The text beside the vertical axis.
    #[arg(long, value_name = "TEXT")]
    pub y_label: Option<String>,
    /// The heading of the panel.
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// Small print under the heading.
    #[arg(long, value_name = "TEXT")]
    pub subtitle: Option<String>,
    /// Small print under the picture, which may be empty. The default names the statistic, the
    /// seeds and the starts.
    #[arg(long, value_name = "TEXT")]
    pub caption: Option<String>,
    /// The name of each curve in the legend, in order. An empty one is left out of it.
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// The size of the whole picture on paper, as in 3.3x2.4in or 84x60mm.
    #[arg(long, value_name = "SIZE")]
    pub size: Option<Size>,
    /// The size of the labels, in points. The default on paper is 8.
    #[arg(long, value_name = "X")]
    pub font_size: Option<f64>,
    /// Horizontal reference lines with their names, as in optimum=-13,random=-500.
    #[arg(long, value_name = "LIST", value_parser = parse_levels)]
    #[arg(default_value = "", hide_default_value = true)]
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub levels: BTreeMap<String, f64>,
}

fn parse_range(text: &str) -> Result<[f64; 2], &'static str> {
    let parse =
        |(low, high): (&str, &str)| Some([low.trim().parse().ok()?, high.trim().parse().ok()?]);
    text.split_once(',').and_then(parse).ok_or("write two numbers, as in -100,0")
}

fn parse_levels(text: &str) -> Result<BTreeMap<String, f64>, &'static str> {
    let parse = |(name, y): (&str, &str)| Some((name.trim().to_owned(), y.trim().parse().ok()?));
    let levels = text.split_terminator(',').map(|level| level.rsplit_once('=').and_then(parse));
    levels.collect::<Option<_>>().ok_or("write a name and a number, as in optimum=-13")
}

/// A width and a height on paper, written as `3.3x2.4in` or `84x60mm`.
#[derive(Debug, Clone, PartialEq, derive_more::Display)]
#[display("{text}")]
pub struct Size {
    text: String,
    /// The width and the height, in points.
    pub(crate) points: (f64, f64),
}

impl FigureEntry {
    /// The name of its file. Entries with the same name are the panels of one picture.
    pub fn out(&self) -> &str {
        self.out.as_deref().unwrap_or("figure")
    }

    /// Checks each of `entries`, and their number.
    pub(crate) fn check_all(entries: &[Self]) -> Result<()> {
        if entries.len() > MAX_ENTRIES {
            let problem = format!("give at most {MAX_ENTRIES} tables, not {}", entries.len());
            return Err(Error::invalid("figure", problem));
        }
        entries.iter().try_for_each(Self::check)
    }

    /// Checks what can be checked without the experiment.
    pub fn check(&self) -> Result<()> {
        let invalid = |problem: String| Err(Error::invalid("figure", problem));
        let out = self.out();
        if out.is_empty() || out.starts_with('.') || out.contains(['/', '\\', ':', '\0']) {
            return invalid(format!("out = {out:?} must be the name of a file, with no folder"));
        }
        let axes = [("x", self.x_range, self.x_scale), ("y", self.y_range, self.y_scale)];
        for (axis, range, scale) in axes {
            let Some([low, high]) = range else { continue };
            if !(low < high && (high - low).is_finite()) {
                return invalid(format!("the range of {axis} must rise, between finite ends"));
            }
            let is_extreme = |end: f64| end != 0.0 && !(1e-100..=1e100).contains(&end.abs());
            if is_extreme(low) || is_extreme(high) || high - low < 1e-6 * high.abs() {
                return invalid(format!(
                    "the range of {axis} cannot be drawn; each end must be 0 or from 1e-100 to 1e100 \
                     in size, and the two must differ within six digits"
                ));
            }
            if scale == Some(Spacing::Log) && low <= 0.0 {
                return invalid(format!("the range of {axis} must lie above 0, on a log scale"));
            }
        }
        if self.font_size.is_some_and(|size| !(4.0..=36.0).contains(&size)) {
            return invalid("the font size must be from 4 to 36 points".to_owned());
        }
        if self.y_factor.is_some_and(|factor| !(factor > 0.0 && factor.is_finite())) {
            return invalid("the factor of y must be a positive number".to_owned());
        }
        if self.levels.values().any(|level| !level.is_finite()) {
            return invalid("a level must be a finite number".to_owned());
        }
        Ok(())
    }
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let units =
            [("in", 1.0), ("mm", MILLIMETRES_PER_INCH), ("cm", MILLIMETRES_PER_INCH / 10.0)];
        let inches = |(unit, per_inch): (&str, f64)| {
            let (width, height) = text.trim().strip_suffix(unit)?.split_once(['x', '×'])?;
            let length = |side: &str| side.trim().trim_end_matches(unit).parse::<f64>().ok();
            Some([length(width)? / per_inch, length(height)? / per_inch])
        };
        let sides = units.into_iter().find_map(inches);
        let sides =
            sides.ok_or("write a width, a height and a unit, as in 3.3x2.4in or 84x60mm")?;
        if !sides.iter().all(|side| (1.0..=20.0).contains(side)) {
            return Err("each side must be from 1 to 20 inches, or from 26 to 508 mm");
        }
        Ok(Self { text: text.to_owned(), points: sides.map(|side| side * POINTS_PER_INCH).into() })
    }
}

serde_plain::derive_serialize_from_display!(Size);
serde_plain::derive_deserialize_from_fromstr!(Size, "a size, such as 3.3x2.4in");
