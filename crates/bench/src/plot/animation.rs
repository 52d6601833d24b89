//! The saved frames of a grid, arranged for the report's player and for a GIF.

use mdp_core::GridLayout;

use super::curves::{MAX_MODELS, best};
use super::lines::SWEEPS;
use super::maps::{MAX_LEARNERS, by_target};
use super::selection::{chosen_configs, invalid};
use crate::figure::{Figure, GridMap, Panel, Square, extent};
use crate::store::{Frame, SMALL_GRID_SIDE};
use crate::words::{capitalised, counted};
use crate::{FigureEntry, LearnerConfig, ModelFacts, Result, Results};

/// Maps that change together, on one scale of colours.
pub struct Animation<'a> {
    pub title: String,
    pub caption: String,
    pub layout: &'a GridLayout,
    /// When each frame was taken, such as "After 100 steps".
    pub moments: Vec<String>,
    /// Each row has some exact values, and then the maps that should reach them.
    pub rows: Vec<Vec<Track<'a>>>,
    /// The values at the two ends of the scale.
    pub range: (f64, f64),
}

/// One map, with a frame for each moment. Exact values have a single frame.
pub struct Track<'a> {
    pub title: String,
    pub frames: &'a [Frame],
}

impl<'a> Animation<'a> {
    /// On each model that has frames: control, prediction, and each method of dynamic programming.
    pub fn all(results: &'a Results) -> Vec<Self> {
        let mut all = Vec::new();
        for model in results.manifest.models.iter().take(MAX_MODELS) {
            for predicts in [false, true] {
                let configs =
                    results.manifest.configs_on(model).filter(|c| c.predicts() == predicts);
                all.extend(Self::of_learners(results, model, configs.collect()));
            }
            all.extend(Self::of_sweeps(results, model));
        }
        all
    }

    /// The one that `entry` asks for, on the first of its models that has frames.
    pub fn requested(results: &'a Results, entry: &FigureEntry) -> Result<Self> {
        let FigureEntry { learners, models, title, caption, x, .. } = entry.clone();
        let x = x.filter(|x| x == SWEEPS);
        if *entry != (FigureEntry { learners, models, title, caption, x, ..FigureEntry::default() })
        {
            return Err(invalid(
                "a GIF takes only `learners=`, `models=`, `title=`, `caption=` and `x=sweeps`",
            ));
        }
        let is_of_sweeps = entry.x.is_some();
        let learners = if is_of_sweeps { Vec::new() } else { entry.learners.clone() };
        let mut configs =
            chosen_configs(&results.manifest, &FigureEntry { learners, ..entry.clone() })?;
        // The values of a poor policy would stretch the scale, so by default control stands alone.
        if entry.learners.is_empty() && configs.iter().any(|config| !config.predicts()) {
            configs.retain(|config| !config.predicts());
        }
        let found = results.manifest.models.iter().find_map(|model| {
            let on_model =
                Vec::from_iter(configs.iter().copied().filter(|c| c.model == model.label));
            let is_named = |found: &Self| {
                entry.learners.is_empty() || entry.learners.contains(&found.rows[0][1].title)
            };
            match is_of_sweeps && !on_model.is_empty() {
                true => Self::of_sweeps(results, model).find(is_named),
                false => Self::of_learners(results, model, on_model),
            }
        });
        let found = found.ok_or_else(|| {
            invalid(format!(
                "these results have no such frames for a GIF. `compare` saves frames of the learners, \
                 value-iteration and policy-evaluation on a grid of up to {SMALL_GRID_SIDE} rows and \
                 columns, if it has no horizon and more than one checkpoint. If an earlier release \
                 saved these results, repeat the run from its manifest.json"
            ))
        })?;
        let title = format!("{}: {}", results.manifest.title(), found.title);
        let title = entry.title.clone().unwrap_or(title);
        Ok(Self { title, caption: entry.caption.clone().unwrap_or(found.caption), ..found })
    }

    fn of_learners(
        results: &'a Results,
        model: &'a ModelFacts,
        configs: Vec<&LearnerConfig>,
    ) -> Option<Self> {
        let (manifest, mut rows) = (&results.manifest, Vec::new());
        let shown = best(results, configs.iter().copied(), MAX_LEARNERS);
        for sharing in by_target(&shown) {
            let frames = |config: &LearnerConfig| {
                recordings(results, model, false).find(|frames| frames[0].learner == config.learner)
            };
            let recorded: Vec<&[Frame]> =
                sharing.iter().copied().map(frames).collect::<Option<_>>()?;
            rows.push(row(&manifest.reference_phrase(sharing[0]), &recorded));
        }
        let predicts = shown.iter().all(|config| config.predicts());
        let mut caption = format!(
            "Each learner is shown on its first run (seed 0 in runs.csv), from {}.",
            manifest.starts_phrase()
        );
        if shown.len() < configs.len() {
            caption += &format!(" Only the best {MAX_LEARNERS} learners are shown.");
        }
        let title = manifest.heading(if predicts { "Prediction" } else { "Control" }, model);
        Self::new(title, caption, manifest.unit().noun(), model, rows)
    }

    fn of_sweeps(results: &'a Results, model: &'a ModelFacts) -> impl Iterator<Item = Self> {
        recordings(results, model, true).filter_map(move |frames| {
            let (manifest, method) = (&results.manifest, &frames[0].learner);
            let title = manifest.heading(&capitalised(&method.replace('-', " ")), model);
            let caption = "Each sweep computes the value of every square from the values of the sweep before.";
            let rows = vec![row(&manifest.method_phrase(method, model), &[frames])];
            Self::new(title, caption.to_owned(), "sweep", model, rows)
        })
    }

    /// The scale covers the exact values and 0, at which most tables begin.
    fn new(
        title: String,
        mut caption: String,
        unit: &str,
        model: &'a ModelFacts,
        rows: Vec<Vec<Track<'a>>>,
    ) -> Option<Self> {
        let exact = Vec::from_iter(rows.iter().flat_map(|row| squares(&row[0].frames[0])));
        let range = extent(exact.iter().filter_map(|square| square.value).chain([0.0]))?;
        let moment = |frame: &Frame| format!("After {}", counted(frame.after.unwrap_or(0), unit));
        let moments = rows.first()?[1].frames.iter().map(moment).collect();
        caption += &format!(" Colour is the {} of a square", model.objective.sense.noun());
        if exact.iter().any(|square| !square.arrows.is_empty()) {
            caption +=
                ", or of its best action. Arrows are the best actions, and several are a tie";
        }
        caption.push('.');
        Some(Self { title, caption, layout: model.small_grid()?, moments, rows, range })
    }

    /// The picture of each moment.
    pub fn figures(&self) -> Vec<Figure> {
        let figure = |(index, moment): (usize, &String)| {
            let map = |track: &Track| {
                let frame = track.frames.get(index).unwrap_or(&track.frames[0]);
                let map = GridMap::new(&track.title, self.layout, squares(frame).collect());
                let subtitle = if frame.after.is_some() { moment } else { "The target" };
                Panel::from(map.subtitle(subtitle).coloured_over(self.range))
            };
            let rows = self.rows.iter().map(|row| row.iter().map(map).collect());
            Figure::from_groups(&self.title, 3, rows).caption(&self.caption)
        };
        self.moments.iter().enumerate().map(figure).collect()
    }
}

/// The frames of each learner on `model`, or of each method of `dp`. The exact values come first.
fn recordings<'a>(
    results: &'a Results,
    model: &ModelFacts,
    dp: bool,
) -> impl Iterator<Item = &'a [Frame]> {
    let recordings = results.frames.chunk_by(|_, next| next.after.is_some());
    recordings.filter(move |all| all.len() > 1 && all[0].model == model.label && all[0].dp == dp)
}

/// The exact values that some `recordings` share, which are called `target`, and then each of them.
fn row<'a>(target: &str, recordings: &[&'a [Frame]]) -> Vec<Track<'a>> {
    let exact = Track { title: format!("Exact {target}"), frames: &recordings[0][..1] };
    let track = |all: &&'a [Frame]| Track { title: all[0].learner.clone(), frames: &all[1..] };
    [exact].into_iter().chain(recordings.iter().map(track)).collect()
}

fn squares(frame: &Frame) -> impl Iterator<Item = Square> {
    frame.squares.split(' ').map(Square::from_text)
}
