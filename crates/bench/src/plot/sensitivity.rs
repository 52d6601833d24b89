//! How much each tuned setting matters.

use std::collections::{BTreeMap, HashMap};

use super::{MOST_MODELS, arrange, capitalised, style, title};
use crate::experiment::describe;
use crate::figure::{Axis, Chart, Figure, Panel, Point, Series, count};
use crate::{Arm, Metric, ModelFacts, Over, Results, Stage, Trial};

/// The tuning score along each setting, with the other settings as chosen.
pub fn sensitivity(results: &Results) -> Option<Figure> {
    let manifest = &results.manifest;
    let groups = manifest.models.iter().take(MOST_MODELS).map(|model| panels(results, model));
    let caption = format!(
        "Means of {} tuning seeds, {}, with 95% bootstrap intervals. Each curve varies one setting, \
         and keeps the others at their chosen values.",
        count(manifest.seeds(Stage::Tune)),
        if manifest.experiment.over == Over::Last {
            "at the last step"
        } else {
            "over all checkpoints"
        },
    );
    arrange(results, groups.collect(), &caption)
}

/// A learner's trials along one setting, by that setting's value.
type Curve<'a> = (&'a Arm, Vec<(&'a str, &'a Trial)>);

fn panels(results: &Results, model: &ModelFacts) -> Vec<Panel> {
    let trials = results.trials.iter().filter(|trial| trial.model == model.label);
    let trials: HashMap<_, _> =
        trials.map(|t| ((t.learner.as_str(), t.settings.clone()), t)).collect();
    let mut by_setting: BTreeMap<(&str, bool), Vec<Curve>> = BTreeMap::new();
    for arm in results.manifest.arms_on(model) {
        for (key, values) in results.manifest.experiment.learners[arm.entry].lists() {
            let curve = values.iter().filter_map(|value| {
                let mut settings = arm.swept.clone();
                settings.insert(key.clone(), value.clone());
                Some((value.as_str(), *trials.get(&(arm.learner.as_str(), describe(&settings)))?))
            });
            let curve: Vec<_> = curve.collect();
            if !curve.is_empty() {
                by_setting.entry((key, arm.predicts())).or_default().push((arm, curve));
            }
        }
    }
    by_setting.iter().map(|((key, _), curves)| chart(results, model, key, curves).into()).collect()
}

fn chart(results: &Results, model: &ModelFacts, key: &str, curves: &[Curve]) -> Chart {
    let mut values: Vec<&str> = Vec::new();
    for (value, _) in curves.iter().flat_map(|(_, curve)| curve) {
        values.extend((!values.contains(value)).then_some(value));
    }
    let numbers: Option<Vec<f64>> = values.iter().map(|value| value.parse().ok()).collect();
    let x = match &numbers {
        None => Axis::categories(key, values.iter().copied()),
        Some(all)
            if all.iter().all(|&x| x > 0.0)
                && all.iter().any(|x| all.iter().any(|y| x / y >= 8.0)) =>
        {
            Axis::log(key)
        }
        Some(_) => Axis::linear(key),
    };
    let metric: Metric = curves[0].1[0].1.metric;
    let label = capitalised(metric.phrase(model.costs));
    let y = if metric.is_reward() { Axis::linear(label) } else { Axis::log_within(label, 6) };
    let series = curves.iter().map(|(arm, curve)| {
        let point = |(value, trial): &(&str, &Trial)| {
            let position = values.iter().position(|other| other == value).unwrap_or(0);
            let x = numbers.as_ref().map_or(position as f64, |numbers| numbers[position]);
            Point::new(x, trial.score).within(trial.low, trial.high)
        };
        let mut points: Vec<Point> = curve.iter().map(point).collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        let label =
            format!("{} (chose {})", arm.learner, arm.swept.get(key).map_or("", String::as_str));
        Series::line(label, style(results, &arm.learner), points).dotted()
    });
    Chart::new(title(results, &model.label, &format!("Sensitivity to {key}")), x, y)
        .with_all(series)
}
