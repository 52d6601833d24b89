//! The curves that a `[[figure]]` table asks for, read from saved rows.

use learners::dp::{Iteration, SolveMethod};
use mdp_core::settings::SettingError;

use super::curves::{Places, clock, distinct, point};
use super::selection::{Curve, chosen_configs, invalid, select};
use crate::experiment::describe;
use crate::figure::{Point, Series};
use crate::stats::Statistic;
use crate::{DpCurve, FigureEntry, LearnerConfig, Manifest, Metric, Result, Results, Stage, Trial};

/// The `x` that asks for the curves of dynamic programming.
pub const SWEEPS: &str = "sweeps";
/// Up to this many points, each has a marker.
const FEW_POINTS: usize = 16;

/// A panel whose rows have been found.
pub struct Requested<'a> {
    pub(super) results: &'a Results,
    pub(super) entry: &'a FigureEntry,
    pub(super) x: Horizontal,
    pub(super) y: Metric,
    /// What stands for how many seeds. Dynamic programming has none.
    pub(super) seeds: Option<(Statistic, u64)>,
    /// The learners that are drawn.
    pub(super) configs: Vec<&'a LearnerConfig>,
    /// The RMS of the exact values of each curve.
    pub(super) sizes: Vec<f64>,
    pub(super) lines: Vec<Series>,
}

/// What runs along the bottom.
pub enum Horizontal {
    /// Steps, episodes or updates.
    Clock(Metric),
    Sweeps,
    Setting(Places),
}

/// The setting along the bottom of `entry`, if it was tuned.
fn tuned_setting(manifest: &Manifest, entry: &FigureEntry) -> Option<String> {
    let key = entry.x.as_ref().filter(|_| manifest.experiment.tuning.is_some())?.replace('-', "_");
    manifest.configs.iter().any(|config| config.swept.contains_key(&key)).then_some(key)
}

impl<'a> Requested<'a> {
    pub fn new(results: &'a Results, entry: &'a FigureEntry) -> Result<Self> {
        if entry.out().to_lowercase().ends_with(".gif") {
            return Err(invalid("a table cannot ask for a GIF; save one with `tabrl plot`"));
        }
        let mut found = match tuned_setting(&results.manifest, entry) {
            None if entry.x.as_deref() != Some(SWEEPS) => Self::of_runs(results, entry)?,
            _ if entry.averaged || entry.per_step || entry.by.is_some() => {
                let keys = "`averaged=true`, `per_step=true` and `by=` do not apply";
                return Err(invalid(format!("{keys} to sweeps or to a tuned setting")));
            }
            None => Self::of_sweeps(results, entry)?,
            Some(key) => Self::of_trials(results, entry, &key)?,
        };
        let (given, needed) = (entry.labels.len(), found.lines.len());
        if given > 0 && given != needed {
            return Err(invalid(format!("`labels=` has {given} names, for {needed} curves")));
        }
        for (line, label) in found.lines.iter_mut().zip(&entry.labels) {
            line.label = label.clone();
        }
        for point in found.lines.iter_mut().flat_map(|line| &mut line.points) {
            *point = point.scaled(entry.y_factor.unwrap_or(1.0));
        }
        found.lines.retain(|line| !line.points.is_empty());
        if found.lines.is_empty() {
            let (averaged, y) = (if entry.averaged { "averaged " } else { "" }, found.y);
            return Err(invalid(format!("these runs have no {averaged}{y}; choose another `y=`")));
        }
        found.sizes.extend(found.configs.iter().filter_map(|config| config.target_size));
        Ok(found)
    }

    /// Of the reported seeds, along a clock or a setting.
    fn of_runs(results: &'a Results, entry: &'a FigureEntry) -> Result<Self> {
        let (manifest, asked) = (&results.manifest, results.manifest.experiment.verdict_metric());
        let (clock, curves) = select(manifest, entry)?;
        let members = || curves.iter().flat_map(|curve| &curve.configs);
        let configs: Vec<&LearnerConfig> = members().map(|(_, config)| *config).collect();
        let is_drawable = |y: &Metric| clock.is_none() || *y != Metric::StepsToTarget;
        let ranked = configs.iter().map(|config| config.ranked_by(asked)).find(is_drawable);
        let y = entry.y.or(ranked).unwrap_or(Metric::RmsError);
        if !is_drawable(&y) {
            return Err(invalid(format!("a run has one {y}; draw it along a setting, with `x=`")));
        }
        if entry.averaged && clock.is_some() {
            return Err(invalid("`averaged=true` needs a setting as `x=`"));
        }
        let values = Places::new(members().map(|(value, _)| value));
        let statistic = entry.statistic.unwrap_or(y.statistic());
        let points = |(value, config): &(String, &LearnerConfig)| {
            let (rows, first) = (results.curve(config, y), first_shown(results, config, y));
            let rows = match clock {
                Some(_) => &rows[rows.partition_point(|&(checkpoint, _)| checkpoint < first)..],
                None if entry.averaged => results.curve_mean(config, y),
                None => &rows[rows.len().saturating_sub(1)..],
            };
            let place = |&(checkpoint, summary): &(u64, _)| {
                let count = |clock| results.mean_count(config, clock, checkpoint);
                let x = clock.map_or(Some(values.position(value)), count)?;
                let per_step = if entry.per_step { 1.0 / count(Metric::Steps)? } else { 1.0 };
                Some(point(x, &summary, statistic).scaled(per_step))
            };
            Vec::from_iter(rows.iter().filter_map(place))
        };

        // A few learners keep the colours that they have in the other figures.
        let styles = distinct(configs.iter().map(|config| style(manifest, config)));
        let keeps_styles = [styles.len(), configs.len()] == [curves.len(); 2]
            && styles.iter().all(|&style| style < 8);
        let line = |(index, curve): (usize, &Curve)| {
            let style = if keeps_styles { styles[index] } else { index };
            line(&curve.label, style, curve.configs.iter().flat_map(points))
        };
        let lines = curves.iter().enumerate().map(line).collect();
        let x = clock.map_or(Horizontal::Setting(values), Horizontal::Clock);
        let seeds = Some((statistic, manifest.experiment.seeds()));
        Ok(Self { results, entry, x, y, seeds, configs, sizes: Vec::new(), lines })
    }

    /// Of the tuning seeds, along the setting `key`, with the other settings as they were chosen.
    fn of_trials(results: &'a Results, entry: &'a FigureEntry, key: &str) -> Result<Self> {
        let manifest = &results.manifest;
        let mut configs = chosen_configs(manifest, &entry.models, &entry.learners)?;
        configs.retain(|config| config.swept.contains_key(key));
        let list = |c: &LearnerConfig| &manifest.experiment.learners[c.entry].settings[key].0;
        let trial = |config: &LearnerConfig, value: &String| {
            let mut settings = config.swept.clone();
            settings.insert(key.to_owned(), value.clone());
            let wanted = [&config.learner, &config.model, &describe(&settings)];
            results.trials.iter().find(|t| [&t.learner, &t.model, &t.settings] == wanted)
        };
        let Some(first) = configs.first().and_then(|c| trial(c, &c.swept[key])) else {
            return Err(invalid(format!("{key} was tuned for none of these learners")));
        };
        let y = entry.y.unwrap_or(first.metric);
        let statistic = entry.statistic.unwrap_or(first.statistic);
        let values = Places::new(configs.iter().flat_map(|config| list(config)));
        let point = |x: f64, trial: &Trial| match statistic {
            _ if trial.metric != y => None,
            _ if statistic == trial.statistic => {
                Some(Point::new(x, trial.score).within(trial.low, trial.high))
            }
            Statistic::Mean => Some(Point::new(x, trial.mean?)),
            Statistic::Median => None,
        };
        let line = |config: &&LearnerConfig| {
            let mut label = format!("{} (chose {})", config.learner, config.swept[key]);
            if configs.iter().any(|other| other.model != config.model) {
                label = format!("{}, {label}", config.model);
            }
            let point = |value: &String| point(values.position(value), trial(config, value)?);
            line(&label, style(manifest, config), list(config).iter().filter_map(point))
        };
        let lines = configs.iter().map(line).collect();
        let (x, seeds) =
            (Horizontal::Setting(values), Some((statistic, manifest.seeds(Stage::Tune))));
        Ok(Self { results, entry, x, y, seeds, configs, sizes: Vec::new(), lines })
    }

    /// Of the methods of dynamic programming, which `entry` names as if they were learners.
    fn of_sweeps(results: &'a Results, entry: &'a FigureEntry) -> Result<Self> {
        let mut methods = SolveMethod::TEXTBOOK.map(SolveMethod::name).to_vec();
        methods.push(Iteration::PREDICTION);
        if let Some(name) = entry.learners.iter().find(|name| !methods.contains(&name.as_str())) {
            let kind = "method of dynamic programming";
            return Err(invalid(SettingError::unknown(kind, name, methods)));
        }
        let is_in = |names: &[String], name| names.is_empty() || names.iter().any(|n| n == name);
        let mut curves: Vec<DpCurve> = results.dp_curves().collect();
        curves.retain(|c| is_in(&entry.learners, c.method()) && is_in(&entry.models, c.model()));
        let y = entry.y.unwrap_or(Metric::MaxError);
        let models = distinct(curves.iter().map(DpCurve::model)).len();
        let line = |(index, curve): (usize, &DpCurve)| {
            let (method, model) = (curve.method(), curve.model());
            let errors = curve.errors(y).into_iter().flatten();
            let points = errors.map(|(sweep, error)| Point::new(sweep as f64, error));
            let style = methods.iter().position(|name| *name == method).unwrap_or(0);
            match models {
                1 => line(method, style, points).marked().in_second_colours(style),
                _ if models == curves.len() => line(model, index, points),
                _ => line(&format!("{model}, {method}"), index, points),
            }
        };
        let lines = curves.iter().enumerate().map(line).collect();
        let sizes = curves.iter().filter_map(|c| Some(c.errors(Metric::MaxError)?[0].1)).collect();
        let (x, configs) = (Horizontal::Sweeps, Vec::new());
        Ok(Self { results, entry, x, y, seeds: None, configs, sizes, lines })
    }
}

/// A curve through `points`, from left to right.
fn line(label: &str, style: usize, points: impl Iterator<Item = Point>) -> Series {
    let mut points = Vec::from_iter(points);
    points.sort_by(|a, b| a.x.total_cmp(&b.x));
    let line = Series::line(label, style, points);
    if line.points.len() <= FEW_POINTS { line.dotted() } else { line.marked() }
}

/// A learner's style number, which is the same in every figure and on every model.
fn style(manifest: &Manifest, config: &LearnerConfig) -> usize {
    let labels = distinct(manifest.configs.iter().map(|config| &config.learner));
    labels.iter().position(|label| **label == config.learner).unwrap_or(0)
}

/// Short episodes end first, so a mean by episode is biased until a few end between two checkpoints.
fn first_shown(results: &Results, config: &LearnerConfig, y: Metric) -> u64 {
    let is_by_episode = matches!(y, Metric::EpisodeReward | Metric::EpisodeLength);
    let is_biased = is_by_episode && clock(&results.manifest) == Metric::Steps;
    let mut episodes = results.curve(config, Metric::Episodes).array_windows();
    let enough = episodes.find(|[before, now]| is_biased && now.1.mean - before.1.mean >= 3.0);
    enough.map_or(0, |[_, (checkpoint, _)]| *checkpoint)
}
