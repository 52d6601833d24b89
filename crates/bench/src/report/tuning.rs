//! What tuning chose, at what cost, and where its grid was too narrow.

use mdp_core::Sense;

use super::table::TextTable;
use crate::figure::count;
use crate::words::{amount, listed, measure};
use crate::{LearnerConfig, Results, Stage, Trial};

pub fn table(results: &Results) -> Option<TextTable> {
    let manifest = &results.manifest;
    let seeds = manifest.experiment.tuning.as_ref().map(|_| manifest.seeds(Stage::Tune))?;
    let row = |rivals: &[Trial]| {
        let chosen = rivals.iter().find(|trial| trial.chosen).unwrap_or(&rivals[0]);
        let model = manifest.models.iter().find(|model| model.label == chosen.model);
        let sense = model.map_or(Sense::Maximize, |model| model.objective.sense);
        let budget = (rivals.len() as u64 * seeds).saturating_mul(manifest.budget());
        [
            chosen.model.clone(),
            chosen.learner.clone(),
            if chosen.settings.is_empty() {
                "nothing to tune".to_owned()
            } else {
                chosen.settings.replace(',', ", ")
            },
            measure(manifest, chosen.metric, sense),
            amount(chosen.metric, chosen.score),
            count(rivals.len() as u64),
            count(budget),
        ]
    };
    let units = format!("{}s", manifest.unit().noun());
    TextTable::new(
        "Tuning".to_owned(),
        format!(
            "Each candidate was scored on {} tuning seeds. The best score of many is optimistic, \
             so only fresh seeds are reported. The last two columns are each learner's budget.",
            count(seeds),
        ),
        (["model", "learner", "chosen", "by", "tuning score", "candidates", &units], 4),
        results.trials.chunk_by(|a, b| a.learner == b.learner && a.model == b.model).map(row),
    )
}

/// A note for each model on which some chosen value is the least or the greatest of its list.
pub fn edges(results: &Results) -> Vec<String> {
    let manifest = &results.manifest;
    let at_edge = |config: &LearnerConfig| {
        let lists = manifest.experiment.learners[config.entry].lists();
        let edges = lists.filter_map(|(key, values)| {
            let text = config.swept.get(key)?;
            // No step size lies beyond 1.
            let chosen = text.parse().ok().filter(|&value: &f64| key != "alpha" || value < 1.0)?;
            let numbers: Vec<f64> = values.iter().filter_map(|value| value.parse().ok()).collect();
            let sides = [numbers.iter().any(|&x| x < chosen), numbers.iter().any(|&x| x > chosen)];
            (sides[0] != sides[1]).then(|| format!("{key} = {text}"))
        });
        let edges: Vec<String> = edges.collect();
        (!edges.is_empty()).then(|| format!("{} ({})", config.learner, edges.join(", ")))
    };
    let tuned = manifest.models.iter().filter(|_| manifest.experiment.tuning.is_some());
    let notes = tuned.filter_map(|model| {
        let edges: Vec<String> = manifest.configs_on(model).filter_map(at_edge).collect();
        let (label, edges) = (&model.label, Some(listed(edges)).filter(|text| !text.is_empty())?);
        Some(format!("On {label}, the best value lies at the edge of the grid for {edges}. A wider grid may do better."))
    });
    notes.collect()
}
