//! What the figures of the gallery are made from: saved results, and their models.

use learners::dp::{self, Options, Solution};
use mdp_core::{ActionValues, Mdp, Policy};

use crate::figure::{Figure, GridMap, Panel, Point};
use crate::plot::{self, Requested};
use crate::stats::Statistic;
use crate::words::capitalised;
use crate::{Catalog, LearnerConfig, Metric, Result, Results};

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

    /// The panels in rows of `columns`, under the experiment's title.
    pub fn figure(
        &self,
        columns: usize,
        panels: impl IntoIterator<Item = Panel>,
    ) -> Result<Figure> {
        let manifest = &self.results.manifest;
        let caption = match self.requested.is_empty() {
            true => format!("Learned from {}.", manifest.starts_phrase()),
            false => plot::caption(&self.requested),
        };
        Ok(Figure::new(manifest.title(), columns, panels).caption(caption))
    }

    /// The same, for charts of [`Lesson::points`].
    pub fn figure_of_curves(
        &self,
        columns: usize,
        panels: impl IntoIterator<Item = Panel>,
    ) -> Result<Figure> {
        let manifest = &self.results.manifest;
        let curves = plot::statistic_phrase(Statistic::Mean, manifest.experiment.seeds(), true);
        let caption = format!("{}, from {}.", capitalised(&curves), manifest.starts_phrase());
        Ok(self.figure(columns, panels)?.caption(caption))
    }

    /// The mean of `metric` by checkpoint.
    pub fn points(&self, config: &LearnerConfig, metric: Metric) -> Vec<Point> {
        plot::points(self.results, config, metric, Statistic::Mean)
    }

    /// The Q that the first seed of a control learner on `mdp` ended with.
    pub fn learned(&self, config: &LearnerConfig, mdp: &Mdp) -> Result<ActionValues> {
        let mut entries = self.results.tables(&config.model)?;
        entries.retain(|entry| entry.learner == config.learner && !entry.action.is_empty());
        if entries.len() != mdp.shape().pairs() {
            return Err(crate::Error::saved(
                self.results.folder(),
                "its tables do not match its model",
            ));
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
