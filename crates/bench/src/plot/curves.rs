//! What the figures of results share: points, colours, axes and wording.

use crate::figure::{Figure, Panel, Point, count};
use crate::stats::{Statistic, Summary};
use crate::{AxisScale, LearnerConfig, Manifest, Metric, Results, Spacing, Standing, Unit};

/// The most models in one figure. The tables hold them all.
pub const MAX_MODELS: usize = 8;

/// The `statistic` of `metric` by checkpoint, with its interval.
pub fn points(
    results: &Results,
    config: &LearnerConfig,
    metric: Metric,
    statistic: Statistic,
) -> Vec<Point> {
    let curve = results.curve(config, metric).iter();
    curve.map(|(checkpoint, summary)| point(*checkpoint as f64, summary, statistic)).collect()
}

pub fn point(x: f64, summary: &Summary, statistic: Statistic) -> Point {
    let interval = summary.interval(statistic);
    Point::new(x, summary.value(statistic)).within(interval.low, interval.high)
}

/// A learner's style number, which is the same in every figure and on every model.
pub fn style(manifest: &Manifest, learner: &str) -> usize {
    let labels = distinct(manifest.configs.iter().map(|config| config.learner.as_str()));
    labels.iter().position(|label| *label == learner).unwrap_or(0)
}

/// Each of `items` once, in the order in which they first come.
pub fn distinct<T: Eq + std::hash::Hash + Clone>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = std::collections::HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// The `most` best of `configs`, which are on one model, in their own order.
pub fn best<'a>(
    results: &Results,
    configs: impl Iterator<Item = &'a LearnerConfig>,
    most: usize,
) -> Vec<&'a LearnerConfig> {
    let mut configs: Vec<(usize, &LearnerConfig)> = configs.enumerate().collect();
    if configs.len() > most {
        let is = |config: &LearnerConfig, s: &Standing| {
            s.learner == config.learner && s.model == config.model
        };
        configs
            .sort_by_cached_key(|(_, config)| results.ranking.iter().position(|s| is(config, s)));
        configs.truncate(most);
        configs.sort_by_key(|&(position, _)| position);
    }
    configs.into_iter().map(|(_, config)| config).collect()
}

/// What the checkpoints count.
pub fn clock(manifest: &Manifest) -> Metric {
    if manifest.unit() == Unit::Episodes { Metric::Episodes } else { Metric::Steps }
}

/// The scale on which the checkpoints are evenly spaced.
pub fn clock_scale(manifest: &Manifest) -> AxisScale {
    match (manifest.experiment.spacing, manifest.unit()) {
        (Some(Spacing::Log), _) | (None, Unit::Steps) => AxisScale::Log,
        _ => AxisScale::Linear,
    }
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
pub fn arrange(
    results: &Results,
    columns: usize,
    groups: Vec<Vec<Panel>>,
    caption: &str,
) -> Option<Figure> {
    let (manifest, models) = (&results.manifest, results.manifest.models.len());
    let columns = match groups.iter().map(Vec::len).max().filter(|&most| most > 0)? {
        4 if groups.len() == 1 => 2,
        4 => 4,
        _ => columns,
    };
    let mut caption = caption.to_owned();
    if models > MAX_MODELS {
        caption += &format!(" Only the first {MAX_MODELS} of the {models} models are drawn.");
    }
    Some(Figure::from_groups(manifest.title(), columns, groups).caption(caption))
}

/// The title of a panel, which names its model if there are several.
pub fn title(results: &Results, model: &str, what: &str) -> String {
    if results.manifest.models.len() > 1 { format!("{model}: {what}") } else { what.to_owned() }
}
