//! Draws the panel that a `[[figure]]` table describes. Every chart of a metric is built here.

use mdp_core::Sense;

use super::curves::{distinct, statistic_phrase, symbol};
use super::lines::{Horizontal, Requested};
use super::selection::invalid;
use crate::figure::{Axis, Chart, Figure, Point, extent};
use crate::words::{capitalised, listed};
use crate::{FigureEntry, Metric, Reference, Result, Results, Spacing, Unit};

/// A log axis shows errors within so many powers of ten of the exact values. A learner that reaches
/// rounding error, or one that diverges, would otherwise flatten the others.
const DECADES: u8 = 5;

/// The one panel that `entry` describes, with no title but its own.
pub fn panel(results: &Results, entry: &FigureEntry) -> Result<Figure> {
    entry.check()?;
    let figure = figure("", vec![Requested::new(results, entry)?]);
    let remedy = "there is no room for the text; give a larger `size=` or a smaller `font_size=`";
    if figure.fits() { Ok(figure) } else { Err(invalid(remedy)) }
}

/// The `panels`, of which there is at least one, as a figure. Any of them may give its size.
pub fn figure(title: &str, panels: Vec<Requested>) -> Figure {
    let entries = || panels.iter().map(|panel| panel.entry);
    let size = entries().find_map(|entry| entry.size.as_ref()).map(|size| size.points);
    let own_caption = entries().find_map(|entry| entry.caption.clone());
    let columns = if panels.len() == 4 { 2 } else { 3 };
    // On paper, the document gives the title.
    let title = if size.is_some() { "" } else { title };
    Figure::new(title, columns, panels.iter().map(Requested::chart))
        .caption(own_caption.unwrap_or_else(|| caption(&panels)))
        .printed(size, entries().find_map(|entry| entry.font_size))
}

/// Those of `entries` that can be drawn from `results`.
pub fn drawable<'a>(
    results: &'a Results,
    entries: impl IntoIterator<Item = &'a FigureEntry>,
) -> Vec<Requested<'a>> {
    entries.into_iter().filter_map(|entry| Requested::new(results, entry).ok()).collect()
}

/// What stands for the seeds in `panels`, and where their episodes began.
pub fn caption(panels: &[Requested]) -> String {
    let phrases = distinct(panels.iter().filter_map(Requested::statistic_phrase));
    let describe = |text: &String| {
        let own = panels.iter().filter(|panel| panel.statistic_phrase().as_ref() == Some(text));
        let metrics = distinct(own.map(|panel| panel.y.phrase(panel.sense()).to_owned()));
        format!("{}: {text}. ", capitalised(&listed(metrics)))
    };
    let start = match &phrases[..] {
        [] => return String::new(),
        [only] => capitalised(only) + ",",
        _ => String::from_iter(phrases.iter().map(describe)) + "All are",
    };
    format!("{start} from {}.", panels[0].results.manifest.starts_phrase())
}

impl Requested<'_> {
    pub fn is_all_zero(&self) -> bool {
        self.points().all(|p| p.y == 0.0 && p.band.is_none_or(|band| band == (0.0, 0.0)))
    }

    pub fn chart(&self) -> Chart {
        let FigureEntry { title, subtitle, levels, .. } = self.entry.clone();
        let chart = Chart::new(title.unwrap_or_default(), self.x_axis(), self.y_axis());
        let chart = chart.subtitle(subtitle.unwrap_or_default()).with_all(self.lines.clone());
        let levels = self.exact_level().into_iter().chain(levels);
        levels.fold(chart, |chart, (label, y)| chart.level(label, y))
    }

    fn points(&self) -> impl Iterator<Item = &Point> {
        self.lines.iter().flat_map(|line| &line.points)
    }

    /// Rewards are called costs only if they are costs on every model.
    fn sense(&self) -> Sense {
        let sense = |config| self.results.manifest.model_of(config).objective.sense;
        Sense::from_costs(self.configs.iter().all(|config| sense(config).is_cost()))
    }

    fn statistic_phrase(&self) -> Option<String> {
        let (statistic, seeds) = self.seeds?;
        Some(statistic_phrase(statistic, seeds, self.points().any(|point| point.band.is_some())))
    }

    /// What the estimates of the start should reach, if all have the same aim.
    fn exact_level(&self) -> Option<(String, f64)> {
        let first = self.configs.first()?;
        let has_gain = self.results.manifest.model_of(first).objective.criterion.has_gain();
        let name = match first.reference {
            _ if has_gain => "the best gain",
            Reference::Policy => "V^π",
            Reference::Optimal | Reference::OptimalValues | Reference::Unknown => "V*",
            Reference::Soft(_) | Reference::Own | Reference::OwnPrediction => "its fixed point",
            Reference::EpsilonGreedy(_) => "the best ε-greedy value",
        };
        let is_plain = self.y == Metric::StartEstimate && !self.entry.per_step;
        let is_shared = self.configs.iter().all(|config| config.exact_start == first.exact_start);
        let level = first.exact_start * self.entry.y_factor.unwrap_or(1.0);
        (is_plain && is_shared).then(|| (name.to_owned(), level))
    }

    fn x_axis(&self) -> Axis {
        let (entry, manifest) = (self.entry, &self.results.manifest);
        let setting = symbol(entry.x.as_deref().unwrap_or_default());
        let xs = Vec::from_iter(self.points().map(|point| point.x));
        let (label, suits_log) = match &self.x {
            Horizontal::Clock(clock) => {
                // Only on linear axes does a constant rate show as a straight line.
                let is_total = matches!(self.y, Metric::Regret | Metric::Reward) && !entry.per_step;
                let spacing = (manifest.experiment.spacing, manifest.unit());
                let is_log = matches!(spacing, (Some(Spacing::Log), _) | (None, Unit::Steps));
                (axis_label(*clock, Sense::Maximize), is_log && !is_total)
            }
            Horizontal::Sweeps => (self.results.sweep_unit.to_owned(), !suits_linear_axis(xs)),
            Horizontal::Setting(values) if !values.by_number => {
                let label = entry.x_label.as_deref().unwrap_or(setting);
                return Axis::categories(label, &values.names);
            }
            Horizontal::Setting(_) => {
                let is_wide = extent(xs).is_some_and(|(low, high)| low > 0.0 && high / low >= 8.0);
                (setting.to_owned(), is_wide)
            }
        };
        axis(entry.x_label.clone().unwrap_or(label), entry.x_scale, entry.x_range, suits_log)
    }

    fn y_axis(&self) -> Axis {
        let (entry, y) = (self.entry, self.y);
        let mut text = axis_label(y, self.sense());
        if entry.per_step {
            text = capitalised(text.trim_start_matches("Total ")) + " per step";
        }
        text += if entry.averaged { ", averaged over the run" } else { "" };
        text += &entry.y_factor.map(|factor| format!(" × {factor}")).unwrap_or_default();
        let text = entry.y_label.clone().unwrap_or(text);
        let size = match y {
            _ if entry.per_step || y == Metric::StepsToTarget => 0.0,
            Metric::RelativeError => 1.0,
            _ => self.sizes.iter().copied().reduce(f64::min).unwrap_or(0.0),
        };
        let size = size * entry.y_factor.unwrap_or(1.0);
        let heights = self.points().flat_map(|p| [p.y, p.band.map_or(p.y, |(_, high)| high)]);
        match (entry.y_scale, entry.y_range) {
            (None, None) if suits_linear_axis(heights.collect()) => Axis::linear(text),
            (None, None) if y.is_error() => Axis::log_around(text, size, DECADES),
            (scale, range) => axis(text, scale, range, y.is_error()),
        }
    }
}

/// Whether `values` reach 0, and otherwise stay within two powers of ten. A linear axis then shows
/// them well, and a log axis would have hardly a tick.
fn suits_linear_axis(values: Vec<f64>) -> bool {
    let positive = extent(values.iter().copied().filter(|&value| value > 0.0));
    values.contains(&0.0) && positive.is_some_and(|(least, most)| most <= 100.0 * least)
}

/// The label of an axis of `metric`.
fn axis_label(metric: Metric, sense: Sense) -> String {
    capitalised(if metric == Metric::Steps { "environment steps" } else { metric.phrase(sense) })
}

/// With no `scale` given, it is logarithmic if that suits the data and the `range` lies above 0.
fn axis(label: String, scale: Option<Spacing>, range: Option<[f64; 2]>, suits_log: bool) -> Axis {
    let suits_log = suits_log && range.is_none_or(|[low, _]| low > 0.0);
    let is_log = scale.map_or(suits_log, |scale| scale == Spacing::Log);
    let axis = if is_log { Axis::log(label) } else { Axis::linear(label) };
    range.into_iter().fold(axis, |axis, [low, high]| axis.between(low, high))
}
