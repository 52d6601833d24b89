//! The saved frames of a grid, arranged for the report's player and for a GIF.

use mdp_core::GridLayout;

use super::curves::{MAX_MODELS, distinct};
use super::lines::SWEEPS;
use super::maps::{MAX_LEARNERS, MAX_MAPS};
use super::selection::{chosen_configs, invalid};
use crate::figure::{Figure, GridMap, Panel, Square, extent};
use crate::store::{Frame, ModelResults, SMALL_GRID_SIDE};
use crate::words::{capitalised, counted};
use crate::{FigureEntry, LearnerConfig, Result, Results};

/// Maps that change together, on one scale of colours.
pub struct Animation<'a> {
    pub title: String,
    pub caption: String,
    pub layout: &'a GridLayout,
    /// When each frame was taken, such as "After 100 steps".
    pub moments: Vec<String>,
    /// The title and the frames of each map. A row begins with exact values, which have one frame,
    /// and goes on with the maps that should reach them.
    pub rows: Vec<Vec<(String, &'a [Frame])>>,
    /// The values at the two ends of the scale.
    pub range: (f64, f64),
}

/// The frames of one learner, or of one method of dynamic programming.
struct Recording<'a> {
    /// What its exact values are called.
    target: String,
    exact: &'a Frame,
    tables: &'a [Frame],
}

impl<'a> Animation<'a> {
    /// On each model that has frames: control, prediction, and each method of dynamic programming.
    pub fn all(results: &'a Results) -> impl Iterator<Item = Self> {
        let models = results.by_model().take(MAX_MODELS);
        models.flat_map(|on| Self::of_best(on).chain(Self::of_methods(on, &[])))
    }

    /// The one that `entry` asks for, on the first of its models that has frames.
    pub fn requested(results: &'a Results, entry: &FigureEntry) -> Result<Self> {
        let FigureEntry { learners, models, title, caption, x, .. } = entry.clone();
        let x = x.filter(|x| x == SWEEPS);
        let allowed = FigureEntry { learners, models, title, caption, x, ..FigureEntry::default() };
        if *entry != allowed {
            let keys = "`learners=`, `models=`, `title=`, `caption=` and `x=sweeps`";
            return Err(invalid(format!("a GIF takes only {keys}")));
        }
        let learners = if entry.x.is_some() { &[][..] } else { &entry.learners };
        let chosen = chosen_configs(&results.manifest, &entry.models, learners)?;
        let found = results.by_model().find_map(|on| {
            let configs = Vec::from_iter(on.configs().filter(|config| chosen.contains(config)));
            match entry.x {
                _ if configs.is_empty() => None,
                Some(_) => Self::of_methods(on, &entry.learners).next(),
                None if learners.is_empty() => Self::of_best(on).next(),
                None => Self::of_learners(on, &configs),
            }
        });
        let Some(found) = found else {
            return Err(invalid(format!(
                "these results have no such frames for a GIF. `compare` saves frames on a grid of \
                 up to {SMALL_GRID_SIDE} rows and columns, if there is no horizon and more than one \
                 checkpoint. They show the learners and, except under the average reward, \
                 value-iteration and policy-evaluation. If an earlier release saved these results, \
                 run their manifest.json again"
            )));
        };
        if found.rows.concat().len() > MAX_MAPS {
            return Err(invalid(format!(
                "a GIF holds at most {MAX_MAPS} maps; name fewer `learners=`"
            )));
        }
        // With several models, the title already names this one.
        let title = match &results.manifest.models[..] {
            [model] => format!("{} on {}", found.title, model.label),
            _ => found.title,
        };
        let (title, caption) = (allowed.title.unwrap_or(title), allowed.caption);
        Ok(Self { title, caption: caption.unwrap_or(found.caption), ..found })
    }

    fn of_best(on: ModelResults<'a>) -> impl Iterator<Item = Self> {
        let groups = [false, true].map(|predicts| on.best(predicts, MAX_LEARNERS));
        groups.into_iter().filter_map(move |configs| Self::of_learners(on, &configs))
    }

    fn of_learners(on: ModelResults<'a>, configs: &[&LearnerConfig]) -> Option<Self> {
        let recording = |config: &&LearnerConfig| {
            let (exact, tables) = frames(on).find(|(f, _)| !f.dp && f.learner == config.learner)?;
            Some(Recording { target: on.manifest.reference_phrase(config), exact, tables })
        };
        let recordings = Vec::from_iter(configs.iter().filter_map(recording));
        let title = if configs.iter().all(|c| c.predicts()) { "Prediction" } else { "Control" };
        let source = format!("The first run (seed 0), from {}.", on.manifest.starts_phrase());
        Self::new(on, title, &source, on.manifest.unit().noun(), &recordings)
    }

    /// Of each method of dynamic programming, or of those with these `names` if there are any.
    fn of_methods(on: ModelResults<'a>, names: &[String]) -> impl Iterator<Item = Self> {
        let is_wanted =
            |frame: &Frame| frame.dp && (names.is_empty() || names.contains(&frame.learner));
        frames(on).filter(move |(exact, _)| is_wanted(exact)).filter_map(move |(exact, tables)| {
            let target = on.manifest.method_phrase(&exact.learner, on.model);
            let title = capitalised(&exact.learner.replace('-', " "));
            let source = "Each sweep updates every square once.";
            Self::new(on, &title, source, "sweep", &[Recording { target, exact, tables }])
        })
    }

    /// Its caption begins with the `source` of the frames, whose moments are counted in a `unit`.
    fn new(
        on: ModelResults<'a>,
        title: &str,
        source: &str,
        unit: &str,
        recordings: &[Recording<'a>],
    ) -> Option<Self> {
        let mut rows = Vec::new();
        for (target, exact) in distinct(recordings.iter().map(|r| (&r.target, &r.exact.squares))) {
            let sharing =
                recordings.iter().filter(|r| r.target == *target && r.exact.squares == *exact);
            let first = std::slice::from_ref(sharing.clone().next()?.exact);
            let maps = sharing.map(|recording| (recording.exact.learner.clone(), recording.tables));
            rows.push([(format!("Exact {target}"), first)].into_iter().chain(maps).collect());
        }
        let moment = |frame: &Frame| format!("After {}", counted(frame.after.unwrap_or(0), unit));
        let exact =
            Vec::from_iter(recordings.iter().flat_map(|recording| squares(recording.exact)));
        let arrows = match exact.iter().all(|square| square.arrows.is_empty()) {
            true => "",
            false => ", or of its best action. Arrows are the best actions, and several are a tie",
        };
        Some(Self {
            title: on.heading(title),
            caption: format!("{source} Colour is the {} of a square{arrows}.", on.sense().noun()),
            layout: on.model.small_grid()?,
            moments: recordings.first()?.tables.iter().map(moment).collect(),
            rows,
            // The scale covers the exact values and 0, at which most tables begin.
            range: extent(exact.iter().filter_map(|square| square.value).chain([0.0]))?,
        })
    }

    /// The picture of each moment.
    pub fn figures(&self) -> Vec<Figure> {
        let figure = |(index, moment): (usize, &String)| {
            let map = |(title, frames): &(String, &[Frame])| {
                let frame = frames.get(index).unwrap_or(&frames[0]);
                let mut map = GridMap::new(title, self.layout, squares(frame).collect());
                map.range = self.range;
                let subtitle = if frame.after.is_some() { moment } else { "The target" };
                Panel::from(map.subtitle(subtitle))
            };
            let rows = self.rows.iter().map(|row| row.iter().map(map).collect());
            Figure::from_groups(&self.title, 3, rows).caption(&self.caption)
        };
        self.moments.iter().enumerate().map(figure).collect()
    }
}

/// The exact values and then the tables of each learner and method on a model.
fn frames(on: ModelResults<'_>) -> impl Iterator<Item = (&Frame, &[Frame])> {
    let recordings = on.results.frames.chunk_by(|_, next| next.after.is_some());
    let recordings = recordings.filter_map(<[Frame]>::split_first);
    recordings.filter(move |(exact, tables)| exact.model == on.model.label && !tables.is_empty())
}

fn squares(frame: &Frame) -> impl Iterator<Item = Square> {
    frame.squares.split(' ').map(Square::from_text)
}
