//! The curves that a `[[figure]]` table asks for, read from saved rows.

use learners::dp::Iteration;
use learners::dp::SolveMethod;
use mdp_core::settings::SettingError;

use super::curves::{clock, distinct, point, style};
use super::selection::{Curve, Selection, chosen_configs, invalid};
use crate::experiment::describe;
use crate::figure::Point;
use crate::stats::{Statistic, Summary};
use crate::{DpCurve, FigureEntry, LearnerConfig, Manifest, Metric, Result, Results, Stage};

/// The `x` that asks for the curves of dynamic programming.
pub const SWEEPS: &str = "sweeps";

/// The curves of one panel.
pub struct PanelLines<'a> {
    pub x: Horizontal,
    pub y: Metric,
    /// What stands for how many seeds. Dynamic programming has none.
    pub seeds: Option<(Statistic, u64)>,
    /// The learners that are drawn.
    pub configs: Vec<&'a LearnerConfig>,
    /// The RMS of the exact values of each curve.
    pub sizes: Vec<f64>,
    pub lines: Vec<Line>,
}

/// What runs along the bottom.
pub enum Horizontal {
    /// Steps, episodes or updates.
    Clock(Metric),
    Sweeps,
    Setting(SettingValues),
}

pub struct Line {
    pub label: String,
    pub style: Style,
    pub points: Vec<Point>,
}

/// A curve's colour, by its number among the learners or among the methods of dynamic programming.
#[derive(Clone, Copy)]
pub enum Style {
    Learner(usize),
    Method(usize),
}

/// The values of a setting, placed along an axis: by number, or else in the order given.
pub struct SettingValues {
    pub names: Vec<String>,
    pub numbers: Option<Vec<f64>>,
}

impl SettingValues {
    fn new<'a>(values: impl IntoIterator<Item = &'a String>) -> Self {
        let names: Vec<String> = distinct(values).into_iter().cloned().collect();
        let number = |name: &String| name.parse().ok().filter(|x: &f64| x.is_finite());
        Self { numbers: names.iter().map(number).collect(), names }
    }

    fn position(&self, value: &str) -> f64 {
        let index = self.names.iter().position(|name| name == value).unwrap_or(0);
        self.numbers.as_ref().map_or(index as f64, |numbers| numbers[index])
    }
}

/// The setting along the bottom of `entry`, if it was tuned.
fn tuned_setting(manifest: &Manifest, entry: &FigureEntry) -> Option<String> {
    let key = entry.x.as_ref().filter(|_| manifest.experiment.tuning.is_some())?.replace('-', "_");
    manifest.configs.iter().any(|config| config.swept.contains_key(&key)).then_some(key)
}

impl<'a> PanelLines<'a> {
    /// Finds what is wrong with `entry`, as far as that shows before any run.
    pub fn foresee(manifest: &Manifest, entry: &FigureEntry) -> Result<()> {
        let is_of_runs =
            entry.x.as_deref() != Some(SWEEPS) && tuned_setting(manifest, entry).is_none();
        if is_of_runs { Selection::of(manifest, entry).map(drop) } else { Ok(()) }
    }

    pub fn of(results: &'a Results, entry: &FigureEntry) -> Result<Self> {
        if entry.out().to_lowercase().ends_with(".gif") {
            return Err(invalid("a table cannot ask for a GIF; save one with `tabrl plot`"));
        }
        let is_of_sweeps = entry.x.as_deref() == Some(SWEEPS);
        let mut found = match tuned_setting(&results.manifest, entry) {
            None if !is_of_sweeps => Self::of_runs(results, entry)?,
            _ if entry.averaged || entry.per_step || entry.by.is_some() => {
                let keys = "`averaged=true`, `per_step=true` and `by=`";
                return Err(invalid(format!(
                    "{keys} do not apply to sweeps or to a tuned setting"
                )));
            }
            None => Self::of_sweeps(results, entry)?,
            Some(key) => Self::of_trials(results, entry, &key)?,
        };
        if !entry.labels.is_empty() && entry.labels.len() != found.lines.len() {
            let (given, needed) = (entry.labels.len(), found.lines.len());
            return Err(invalid(format!("`labels=` has {given} names, for {needed} curves")));
        }
        found
            .lines
            .iter_mut()
            .zip(&entry.labels)
            .for_each(|(line, label)| line.label = label.clone());
        found.lines.retain(|line| !line.points.is_empty());
        if found.lines.is_empty() {
            let (averaged, y) = (if entry.averaged { "averaged " } else { "" }, found.y);
            return Err(invalid(format!("these runs have no {averaged}{y}; choose another `y=`")));
        }
        Ok(found)
    }

    /// Of the reported seeds, along a clock or a setting.
    fn of_runs(results: &'a Results, entry: &FigureEntry) -> Result<Self> {
        let manifest = &results.manifest;
        let Selection { clock, curves } = Selection::of(manifest, entry)?;
        let members = || curves.iter().flat_map(|curve| &curve.configs);
        let configs: Vec<&LearnerConfig> = members().map(|(_, config)| *config).collect();
        let is_drawable = |y: &Metric| clock.is_none() || *y != Metric::StepsToTarget;
        let mut ranked =
            configs.iter().map(|config| config.ranked_by(manifest.experiment.verdict_metric()));
        let y = entry.y.or_else(|| ranked.find(is_drawable)).unwrap_or(Metric::RmsError);
        if !is_drawable(&y) {
            return Err(invalid(format!("a run has one {y}; draw it along a setting, with `x=`")));
        }
        if entry.averaged && clock.is_some() {
            return Err(invalid("`averaged=true` needs a setting as `x=`"));
        }
        let values = SettingValues::new(members().map(|(value, _)| value));
        let x = clock.map_or(Horizontal::Setting(values), Horizontal::Clock);
        let statistic = entry.statistic.unwrap_or(y.statistic());

        // A few learners keep the colours that they have in the other figures.
        let styles = distinct(configs.iter().map(|config| style(manifest, &config.learner)));
        let keeps_styles = styles.len() == curves.len()
            && configs.len() == curves.len()
            && styles.iter().all(|&style| style < 8);
        let line = |(index, curve): (usize, &Curve)| {
            let points =
                summaries(results, entry, curve, &x, y).into_iter().map(|(x, steps, summary)| {
                    point(x, &summary, statistic).scaled(if entry.per_step {
                        1.0 / steps
                    } else {
                        1.0
                    })
                });
            let style = Style::Learner(if keeps_styles { styles[index] } else { index });
            Line { label: curve.label.clone(), style, points: points.collect() }
        };
        let lines = curves.iter().enumerate().map(line).collect();
        let seeds = Some((statistic, manifest.experiment.seeds()));
        Ok(Self { x, y, seeds, sizes: sizes(&configs), configs, lines })
    }

    /// Of the tuning seeds, along the setting `key`, with the other settings as they were chosen.
    fn of_trials(results: &'a Results, entry: &FigureEntry, key: &str) -> Result<Self> {
        let manifest = &results.manifest;
        let mut configs = chosen_configs(manifest, entry)?;
        configs.retain(|config| config.swept.contains_key(key));
        let list =
            |config: &LearnerConfig| &manifest.experiment.learners[config.entry].settings[key].0;
        let trial = |config: &LearnerConfig, value: &String| {
            let mut settings = config.swept.clone();
            settings.insert(key.to_owned(), value.clone());
            let (settings, mut trials) = (describe(&settings), results.trials.iter());
            trials.find(|t| {
                (&t.learner, &t.model, &t.settings) == (&config.learner, &config.model, &settings)
            })
        };
        let first = configs.first().and_then(|config| trial(config, &config.swept[key]));
        let first =
            first.ok_or_else(|| invalid(format!("{key} was tuned for none of these learners")))?;
        let (y, statistic) =
            (entry.y.unwrap_or(first.metric), entry.statistic.unwrap_or(first.statistic));
        let values = SettingValues::new(configs.iter().flat_map(|config| list(config)));
        let has_several_models = configs.iter().any(|config| config.model != configs[0].model);
        let line = |config: &&LearnerConfig| {
            let point = |value: &String| {
                let (x, trial) =
                    (values.position(value), trial(config, value).filter(|t| t.metric == y)?);
                match statistic {
                    _ if statistic == trial.statistic => {
                        Some(Point::new(x, trial.score).within(trial.low, trial.high))
                    }
                    Statistic::Mean => Some(Point::new(x, trial.mean?)),
                    Statistic::Median => None,
                }
            };
            let mut points: Vec<Point> = list(config).iter().filter_map(point).collect();
            points.sort_by(|a, b| a.x.total_cmp(&b.x));
            let model =
                if has_several_models { format!("{}, ", config.model) } else { String::new() };
            let label = format!("{model}{} (chose {})", config.learner, config.swept[key]);
            Line { label, style: Style::Learner(style(manifest, &config.learner)), points }
        };
        let (lines, seeds) =
            (configs.iter().map(line).collect(), Some((statistic, manifest.seeds(Stage::Tune))));
        Ok(Self {
            x: Horizontal::Setting(values),
            y,
            seeds,
            sizes: sizes(&configs),
            configs,
            lines,
        })
    }

    /// Of the methods of dynamic programming, which `entry` names as if they were learners.
    fn of_sweeps(results: &Results, entry: &FigureEntry) -> Result<Self> {
        let methods: Vec<&str> = SolveMethod::TEXTBOOK
            .map(SolveMethod::name)
            .into_iter()
            .chain([Iteration::PREDICTION])
            .collect();
        if let Some(name) = entry.learners.iter().find(|name| !methods.contains(&name.as_str())) {
            return Err(invalid(SettingError::unknown(
                "method of dynamic programming",
                name,
                methods,
            )));
        }
        let is_in =
            |names: &[String], name: &str| names.is_empty() || names.iter().any(|n| n == name);
        let curves = results.dp_curves();
        let curves: Vec<DpCurve> = curves
            .filter(|c| is_in(&entry.learners, c.method()) && is_in(&entry.models, c.model()))
            .collect();
        let y = entry.y.unwrap_or(Metric::MaxError);
        let models = distinct(curves.iter().map(DpCurve::model)).len();
        let line = |(index, curve): (usize, &DpCurve)| {
            let (method, model) = (curve.method(), curve.model());
            let (label, style) = match models {
                1 => (
                    method.to_owned(),
                    Style::Method(methods.iter().position(|m| *m == method).unwrap_or(0)),
                ),
                _ if models == curves.len() => (model.to_owned(), Style::Learner(index)),
                _ => (format!("{model}, {method}"), Style::Learner(index)),
            };
            let errors = curve.errors(y).into_iter().flatten();
            Line {
                label,
                style,
                points: errors.map(|(sweep, error)| Point::new(sweep as f64, error)).collect(),
            }
        };
        let lines = curves.iter().enumerate().map(line).collect();
        let sizes =
            curves.iter().filter_map(|curve| Some(curve.errors(Metric::MaxError)?[0].1)).collect();
        Ok(Self { x: Horizontal::Sweeps, y, seeds: None, configs: Vec::new(), sizes, lines })
    }
}

fn sizes(configs: &[&LearnerConfig]) -> Vec<f64> {
    configs.iter().filter_map(|config| config.target_size).collect()
}

/// Each summary of `y` on `curve`, with its place along the bottom and the steps taken by then.
fn summaries(
    results: &Results,
    entry: &FigureEntry,
    curve: &Curve,
    x: &Horizontal,
    y: Metric,
) -> Vec<(f64, f64, Summary)> {
    let mut rows = Vec::new();
    for (value, config) in &curve.configs {
        let by_steps = results.curve_along(config, y, Metric::Steps);
        match x {
            Horizontal::Clock(clock) => {
                let first = first_steps_shown(results, config, y);
                let along = results.curve_along(config, y, *clock).into_iter().zip(by_steps);
                let along = along.map(|((x, summary), (steps, _))| (x, steps, summary));
                rows.extend(along.filter(|&(_, steps, _)| steps >= first));
            }
            Horizontal::Setting(values) => {
                let summary = if entry.averaged {
                    results.curve_mean(config, y)
                } else {
                    results.last(config, y)
                };
                let row = summary.zip(by_steps.last());
                rows.extend(
                    row.map(|(summary, (steps, _))| (values.position(value), *steps, summary)),
                );
            }
            Horizontal::Sweeps => {}
        }
    }
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    rows
}

/// Short episodes end first, so a mean by episode is biased until a few end between two checkpoints.
fn first_steps_shown(results: &Results, config: &LearnerConfig, y: Metric) -> f64 {
    let is_by_episode = matches!(y, Metric::EpisodeReward | Metric::EpisodeLength);
    let mut episodes = results.curve(config, Metric::Episodes).array_windows();
    match episodes.find(|[before, now]| now.1.mean - before.1.mean >= 3.0) {
        Some([_, (steps, _)]) if is_by_episode && clock(&results.manifest) == Metric::Steps => {
            *steps as f64
        }
        _ => 0.0,
    }
}
