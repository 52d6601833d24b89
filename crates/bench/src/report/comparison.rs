//! The results as plain values, for programs. This is what `--json` prints.

use mdp_core::json::Number;
use serde_json::{Value, json};

use super::document::Report;
use crate::stats::{Interval, Statistic, Summary};
use crate::{DpCurve, LearnerConfig, Metric, Results, Stage};

/// What was run, and how each learner and each method of dynamic programming ended.
pub fn comparison(results: &Results) -> Value {
    let (manifest, experiment) = (&results.manifest, &results.manifest.experiment);
    let Report { verdict, notes, .. } = Report::of(results);
    let method = |curve: DpCurve| {
        json!({
            "name": curve.method(),
            "model": curve.model(),
            "sweeps": curve.sweeps_to_target(),
            "sweeps_to_answer": curve.sweeps_to_answer(),
        })
    };
    json!({
        "learners": Vec::from_iter(manifest.configs.iter().map(|config| learner(results, config))),
        "dp": Vec::from_iter(results.dp_curves().map(method)),
        "seeds": experiment.seeds(),
        "steps": experiment.steps,
        "episodes": experiment.episodes,
        "starts": experiment.starts(),
        "metric": experiment.verdict_metric(),
        "verdict": verdict,
        "notes": notes,
        "folder": results.folder().to_string_lossy(),
    })
}

/// One learner on one model, at the last checkpoint. Each metric's mean is under its name, and is
/// `null` if the metric does not apply. An infinity is `"inf"` or `"-inf"`.
fn learner(results: &Results, config: &LearnerConfig) -> Value {
    let model = results.manifest.model_of(config);
    let mut learner = json!({
        "name": config.learner,
        "model": config.model,
        "settings": config.spec,
        "starts": model.starts,
        "target": config.reference.to_string(),
        "exact_start_value": Number(config.exact_start),
        "uniform_policy_loss": model.uniform_loss.map(Number),
    });
    // Tuning alone measures nothing on the reported seeds.
    if results.manifest.stage == Stage::Tune {
        return learner;
    }
    learner["failed"] = json!(results.failed(config));
    learner["infinite_losses"] = json!(results.infinite_losses(config));
    let ends = |Interval { low, high }| [low, high].map(Number);
    let interval = |of| move |summary: Summary| ends(summary.interval(of));
    for metric in Metric::all() {
        let (name, last) = (metric.name(), results.last(config, metric));
        learner[name] = json!(last.map(|summary| Number(summary.mean)));
        learner["intervals"][name] = json!(last.map(interval(Statistic::Mean)));
        learner["medians"][name] = json!(last.map(|summary| Number(summary.median)));
        learner["median_intervals"][name] = json!(last.map(interval(Statistic::Median)));
    }
    learner
}
