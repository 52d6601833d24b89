//! What the figures of the gallery are made from: saved results, and their models.

use learners::dp::{self, Options, Solution};
use mdp_core::{ActionValues, Mdp, Policy};

use crate::figure::{Axis, Chart, Figure, GridMap, Panel, Point};
use crate::plot::{self, Requested};
use crate::{Catalog, Error, LearnerConfig, Result, Results};

/// Results that are known to be an entry's own, so its figure can pick models and configurations by position.
pub struct Lesson<'a> {
    pub results: &'a Results,
    pub configs: &'a [LearnerConfig],
    pub models: Vec<Mdp>,
    requested: Vec<Requested<'a>>,
}

impl<'a> Lesson<'a> {
    pub fn new(results: &'a Results, catalog: &Catalog) -> Result<Self> {
        let experiment = &results.manifest.experiment;
        let models = experiment.models.iter().map(|entry| Ok(catalog.model(&entry.source)?.mdp));
        Ok(Self {
            results,
            configs: &results.manifest.configs,
            models: models.collect::<Result<_>>()?,
            requested: plot::drawable(results, &experiment.figures),
        })
    }

    /// The panels of the experiment's `[[figure]]` tables.
    pub fn charts(&self) -> impl Iterator<Item = Panel> {
        self.requested.iter().map(|panel| panel.chart().into())
    }

    /// What the curves or the maps were learned from.
    pub fn caption(&self) -> String {
        match self.requested.is_empty() {
            true => format!("Learned from {}.", self.results.manifest.starts_phrase()),
            false => plot::caption(&self.requested),
        }
    }

    /// The `panels` in rows of `columns`, under the experiment's title.
    pub fn figure(
        &self,
        columns: usize,
        panels: impl IntoIterator<Item = impl Into<Panel>>,
    ) -> Figure {
        let panels = panels.into_iter().map(Into::into);
        Figure::new(self.results.manifest.title(), columns, panels).caption(self.caption())
    }

    /// The same, with the experiment's own [charts](Self::charts) after the `panels`.
    pub fn before_charts<P: Into<Panel>>(
        &self,
        columns: usize,
        panels: impl IntoIterator<Item = P>,
    ) -> Figure {
        self.figure(columns, panels.into_iter().map(Into::into).chain(self.charts()))
    }

    /// The Q that the first seed of a control learner on `mdp` ended with.
    pub fn learned(&self, config: usize, mdp: &Mdp) -> Result<ActionValues> {
        let LearnerConfig { model, learner, .. } = &self.configs[config];
        let mut entries = self.results.tables(model)?;
        entries.retain(|entry| entry.learner == *learner && !entry.action.is_empty());
        if entries.len() != mdp.shape().pairs() {
            return Err(Error::saved(self.results.folder(), "its tables do not match its model"));
        }
        Ok(ActionValues::from_entries(mdp.shape(), entries.iter().map(|e| e.learned).collect()))
    }
}

pub fn solve(mdp: &Mdp) -> Result<Solution> {
    Ok(dp::solve(mdp, &Options::default())?)
}

pub fn evaluate(mdp: &Mdp, policy: &Policy) -> Result<Vec<f64>> {
    Ok(dp::evaluate(mdp, policy, &Options::default())?.values().to_vec())
}

/// An empty chart with two linear axes.
pub fn chart(title: &str, x: &str, y: &str) -> Chart {
    Chart::new(title, Axis::linear(x), Axis::linear(y))
}

/// `values` against their positions.
pub fn indexed(values: impl IntoIterator<Item = f64>) -> Vec<Point> {
    (0..).zip(values).map(|(index, value)| Point::new(f64::from(index), value)).collect()
}

/// A heat map of `values` on a grid model, with arrows for the `actions` of each state.
pub fn map(
    title: &str,
    mdp: &Mdp,
    values: &[f64],
    actions: impl Fn(usize) -> Vec<usize>,
) -> GridMap {
    plot::grid_map(title, mdp, values, actions).expect("the lesson's model is a grid")
}

/// The map of the best values and the greedy actions of `q`.
pub fn greedy_map(title: &str, mdp: &Mdp, q: &ActionValues) -> GridMap {
    let greedy = Policy::greedy(q);
    map(title, mdp, &q.state_values(), |state| greedy.choices(state).map(|(a, _)| a).collect())
}
