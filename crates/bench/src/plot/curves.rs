//! What the figures of results share: points, wording and layout.

use crate::figure::{Figure, Panel, Point, count};
use crate::stats::{Statistic, Summary};
use crate::{Manifest, Metric, Results, Unit};

/// The most models in one figure. The tables hold them all.
pub const MAX_MODELS: usize = 8;

/// The `statistic` of a `summary` at `x`, with its interval.
pub fn point(x: f64, summary: &Summary, statistic: Statistic) -> Point {
    let interval = summary.interval(statistic);
    Point::new(x, summary.value(statistic)).within(interval.low, interval.high)
}

/// Each of `items` once, in the order in which they first come.
pub fn distinct<T: Eq + std::hash::Hash + Clone>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = std::collections::HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// Labels that are placed along an axis: by number if all are numbers, or else in the order given.
pub struct Places {
    pub names: Vec<String>,
    pub by_number: bool,
}

impl Places {
    pub fn new<'a>(labels: impl IntoIterator<Item = &'a String>) -> Self {
        let names: Vec<String> = distinct(labels).into_iter().cloned().collect();
        Self { by_number: names.iter().all(|name| numeric(name).is_some()), names }
    }

    pub fn position(&self, label: &str) -> f64 {
        let index = || self.names.iter().position(|name| name == label).unwrap_or(0) as f64;
        numeric(label).filter(|_| self.by_number).unwrap_or_else(index)
    }
}

pub fn numeric(label: &str) -> Option<f64> {
    label.parse().ok().filter(|value: &f64| value.is_finite())
}

/// What the checkpoints count.
pub fn clock(manifest: &Manifest) -> Metric {
    if manifest.unit() == Unit::Episodes { Metric::Episodes } else { Metric::Steps }
}

/// A setting as the textbooks write it.
pub fn symbol(setting: &str) -> &str {
    let greek = [("alpha", "α"), ("gamma", "γ"), ("epsilon", "ε"), ("lambda", "λ")];
    greek.into_iter().find(|(name, _)| *name == setting).map_or(setting, |(_, letter)| letter)
}

/// What the lines and the bands are. Only the interval of a median holds on any runs, so only
/// that is given a level.
pub fn statistic_phrase(statistic: Statistic, seeds: u64, has_bands: bool) -> String {
    let bands = match statistic {
        _ if seeds == 1 => return "one seed".to_owned(),
        _ if !has_bands => "",
        Statistic::Mean => " with bootstrap bands",
        Statistic::Median => " with 95% bands",
    };
    format!("{statistic}s of {} seeds{bands}", count(seeds))
}

/// A figure in which each of the `groups` of panels begins a row, unless there are no panels.
pub fn arrange(results: &Results, groups: Vec<Vec<Panel>>, caption: &str) -> Option<Figure> {
    let (manifest, models) = (&results.manifest, results.manifest.models.len());
    let columns = match groups.iter().map(Vec::len).max().filter(|&most| most > 0)? {
        4 if groups.len() == 1 => 2,
        4 => 4,
        _ => 3,
    };
    let mut caption = caption.to_owned();
    if models > MAX_MODELS {
        caption += &format!(" Only the first {MAX_MODELS} of the {models} models are drawn.");
    }
    Some(Figure::from_groups(manifest.title(), columns, groups).caption(caption))
}
