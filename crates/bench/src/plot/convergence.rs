//! How fast each learner, and dynamic programming, reaches the exact answer.

use super::{MOST_MODELS, arrange, best, capitalised, points, series, style, title};
use crate::figure::{Axis, Chart, Figure, Panel, Point, Series, count, number};
use crate::{Arm, Metric, ModelFacts, Reference, Results, Stage};

/// The most curves in a panel. Of more, the best are drawn.
const MOST_CURVES: usize = 16;
/// The powers of ten that an axis of errors spans. A learner that reaches rounding error must not
/// flatten the others.
const DECADES: u8 = 6;

/// Errors, policy loss and reward by step, and DP's error by sweep. Tuning alone has none.
pub fn convergence(results: &Results) -> Option<Figure> {
    let manifest = Some(&results.manifest).filter(|manifest| manifest.stage == Stage::Compare)?;
    let models = manifest.models.iter().take(MOST_MODELS);
    let groups = models.clone().map(|model| panels(results, model)).collect();
    let facts = models.map(|model| {
        let (gamma, start) = (model.gamma, number(model.optimal_start, 4));
        format!("{}: γ = {gamma}, V*(start) = {start}.", model.label)
    });
    let mut caption = match manifest.experiment.seeds {
        1 => "One seed. ".to_owned(),
        seeds => format!("Means of {} seeds, with 95% bootstrap intervals. ", count(seeds)),
    };
    caption += &facts.collect::<Vec<_>>().join(" ");
    let fails = |arm| {
        [Metric::RmsError, Metric::PolicyLoss]
            .iter()
            .any(|&metric| results.curve(arm, metric).iter().any(|(_, summary)| summary.failed > 0))
    };
    if manifest.arms.iter().any(fails) {
        caption += " A cross marks a step at which some run had diverged, or had an infinite loss.";
    }
    if manifest.arms.len() > MOST_CURVES * manifest.models.len() {
        caption += &format!(" A panel shows at most the best {MOST_CURVES} learners.");
    }
    arrange(results, groups, &caption)
}

fn panels(results: &Results, model: &ModelFacts) -> Vec<Panel> {
    let of_kind = |predicts: bool| {
        let arms = results.manifest.arms_on(model).filter(|arm| arm.predicts() == predicts);
        best(results, arms, MOST_CURVES)
    };
    let (predictors, controllers) = (of_kind(true), of_kind(false));
    let by_step = |what: &str, y: Axis| {
        Chart::new(title(results, &model.label, what), Axis::log("Environment steps"), y)
    };
    let errors = |what: &str, label: &str| by_step(what, Axis::log_within(label, DECADES));
    let all = |arms: &[&Arm], metric| {
        arms.iter().map(|arm| series(results, arm, metric)).collect::<Vec<_>>()
    };

    let mut charts = Vec::new();
    if !predictors.is_empty() {
        let chart = errors("Prediction", "RMS error of V");
        let subtitle = format!("Against V^π of {}", policy_name(results, model));
        charts.push(chart.subtitle(subtitle).with_all(all(&predictors, Metric::RmsError)));
    }
    if let Some(first) = controllers.first() {
        let shared = controllers.iter().all(|arm| arm.reference == first.reference);
        let curve = |arm: &&Arm| {
            let label = if shared {
                arm.learner.clone()
            } else {
                format!("{} ({})", arm.learner, arm.reference)
            };
            Series::line(
                label,
                style(results, &arm.learner),
                points(results, arm, Metric::RmsError),
            )
        };
        let subtitle = match first.reference {
            _ if !shared => "Each against its own target, named in the legend".to_owned(),
            Reference::Unknown => "Distance to Q*: no unique fixed point is known".to_owned(),
            Reference::EpsilonGreedy(e) => {
                format!("Against Q of the best ε-greedy policy, ε = {e}")
            }
            reference => format!("Against {reference}"),
        };
        let chart = errors("Control", "RMS error of Q").subtitle(subtitle);
        charts.push(chart.with_all(controllers.iter().map(curve)));
        if !results.curve(first, Metric::PolicyLoss).is_empty() {
            let chart = errors(
                "Policy loss",
                if model.costs { "V^π(start) − V*(start)" } else { "V*(start) − V^π(start)" },
            );
            let chart = chart.subtitle("The greedy policy, evaluated exactly");
            charts.push(chart.with_all(all(&controllers, Metric::PolicyLoss)));
        }
        let label = capitalised(Metric::EpisodeReward.phrase(model.costs));
        let chart = by_step(
            if model.costs { "Cost while learning" } else { "Reward while learning" },
            Axis::linear(label),
        );
        let rewards = controllers.iter().map(|arm| reward_series(results, arm));
        charts.push(chart.subtitle("Undiscounted, with exploration included").with_all(rewards));
    }
    charts.push(sweeps(results, model));
    charts.into_iter().map(Panel::from).collect()
}

/// Reward per episode means little until a few episodes end between checkpoints.
fn reward_series(results: &Results, arm: &Arm) -> Series {
    let episodes = results.curve(arm, Metric::Episodes);
    let few = episodes.windows(2).take_while(|pair| pair[1].1.mean - pair[0].1.mean < 3.0).count();
    let first = (few + 1).min(episodes.len().saturating_sub(1));
    let points = points(results, arm, Metric::EpisodeReward).into_iter().skip(first);
    Series::line(&arm.learner, style(results, &arm.learner), points)
}

fn sweeps(results: &Results, model: &ModelFacts) -> Chart {
    let sweeps: Vec<_> =
        results.sweeps.iter().filter(|s| s.model == model.label && s.sweep > 0).collect();
    let curves = sweeps.chunk_by(|a, b| a.method == b.method).enumerate().map(|(style, curve)| {
        let points = curve.iter().map(|sweep| Point::new(sweep.sweep as f64, sweep.max_error));
        let line = Series::line(
            curve[0].method.replace("gauss-seidel", "Gauss–Seidel").replace('-', " "),
            style,
            points,
        );
        // On a small model it often coincides with value iteration, which must show through.
        let line = if curve[0].method == "gauss-seidel" { line.dashed() } else { line };
        if curve.len() <= 12 { line.dotted() } else { line }
    });
    let axes = (Axis::log("Sweeps"), Axis::log_within("Largest error of V", 9));
    Chart::new(title(results, &model.label, "Dynamic programming"), axes.0, axes.1)
        .subtitle("Against V*, or V^π for policy evaluation")
        .with_all(curves)
}

/// The policy that prediction learners follow on `model`, as a phrase.
pub(super) fn policy_name(results: &Results, model: &ModelFacts) -> String {
    let mut entries = results.manifest.experiment.models.iter();
    let entry = entries.find(|entry| entry.label.as_ref() == Some(&model.label));
    match entry.and_then(|entry| entry.policy.as_deref()).unwrap_or("uniform") {
        word @ ("uniform" | "optimal") => format!("the {word} policy"),
        path => format!("the policy in {}", path.rsplit(['/', '\\']).next().unwrap_or(path)),
    }
}
