//! What tuning chose, at what cost, and where its grid was too narrow.

use super::table::{Columns, TextTable};
use crate::figure::count;
use crate::store::ModelResults;
use crate::words::{amount, listed, measure};
use crate::{LearnerConfig, Results, Stage, Trial};

pub fn table(results: &Results) -> Option<TextTable> {
    let (manifest, seeds) = (&results.manifest, results.manifest.seeds(Stage::Tune));
    let note = format!(
        "Each candidate was scored on {} tuning seeds. The best score of many is optimistic, so \
         only fresh seeds are reported. The last two columns are each learner's budget.",
        count(seeds),
    );
    let settings = |trial: &Trial| match trial.settings.as_str() {
        "" => "nothing to tune".to_owned(),
        settings => settings.replace(',', ", "),
    };
    let scored_by = |trial: &Trial| {
        let model = manifest.models.iter().find(|model| model.label == trial.model)?;
        Some(measure(manifest, trial.metric, model.objective.sense))
    };
    let candidates = |chosen: &Trial| {
        let is_rival = |t: &&Trial| t.learner == chosen.learner && t.model == chosen.model;
        results.trials.iter().filter(is_rival).count() as u64
    };
    let budget = |trial| count((candidates(trial) * seeds).saturating_mul(manifest.budget()));
    Columns::of(results.trials.iter().filter(|trial| trial.chosen))
        .words("model", |trial| trial.model.clone())
        .words("learner", |trial| trial.learner.clone())
        .words("chosen", settings)
        .words("by", scored_by)
        .numbers("tuning score", |trial| amount(trial.metric, trial.score))
        .numbers("candidates", |trial| count(candidates(trial)))
        .numbers(&format!("{}s", manifest.unit().noun()), budget)
        .titled("Tuning".to_owned(), &note)
}

/// A note, if some value that tuning chose is the least or the greatest of its list.
pub fn edges(on: ModelResults) -> Option<String> {
    on.manifest.experiment.tuning.as_ref()?;
    let at_edge = |config: &LearnerConfig| {
        let lists = on.manifest.experiment.learners[config.entry].lists();
        let edges = lists.filter_map(|(key, values)| {
            let text = config.swept.get(key)?;
            // No step size lies beyond 1.
            let chosen = text.parse().ok().filter(|&value: &f64| key != "alpha" || value < 1.0)?;
            let numbers: Vec<f64> = values.iter().filter_map(|value| value.parse().ok()).collect();
            let sides = [numbers.iter().any(|&x| x < chosen), numbers.iter().any(|&x| x > chosen)];
            (sides[0] != sides[1]).then(|| format!("{key} = {text}"))
        });
        let edges = Vec::from_iter(edges).join(", ");
        (!edges.is_empty()).then(|| format!("{} ({edges})", config.learner))
    };
    let (label, edges) = (&on.model.label, listed(on.configs().filter_map(at_edge).collect()));
    let problem = format!("On {label}, the best value lies at the edge of the grid for {edges}.");
    (!edges.is_empty()).then(|| problem + " A wider grid may do better.")
}
