//! The figure on learning from a log.

use super::lesson::Lesson;
use crate::figure::{Axis, Chart, Figure, Point, Series};
use crate::stats::Statistic;
use crate::words::capitalised;
use crate::{LearnerConfig, Metric, Result, plot};

pub fn claimed_and_true(lesson: &Lesson) -> Result<Figure> {
    let means = |config: &_, metric| plot::points(lesson.results, config, metric, Statistic::Mean);
    let chart = |(config, held_out): (&LearnerConfig, _)| {
        let earned = |loss: f64| config.exact_start - loss;
        let truth = means(config, Metric::PolicyLoss).into_iter().map(|Point { x, y, band }| {
            Point { x, y: earned(y), band: band.map(|(low, high)| (earned(high), earned(low))) }
        });
        let y = Axis::linear("Value of the start").between(-0.5, 1.9);
        Chart::new(format!("The {} fit", config.learner), Axis::log("Steps in the log"), y)
            .with(Series::line("claimed", 3, means(config, Metric::StartEstimate)))
            .with(Series::line("held out", 2, means(held_out, Metric::StartEstimate)))
            .with(Series::line("true", 0, truth))
            .level("V*", config.exact_start)
    };
    let ((claimed, held_out), manifest) = (lesson.configs.split_at(2), &lesson.results.manifest);
    let curves = plot::statistic_phrase(Statistic::Mean, manifest.experiment.seeds(), true);
    let caption = format!("{}, from {}.", capitalised(&curves), manifest.starts_phrase());
    Ok(lesson.figure(2, claimed.iter().zip(held_out).map(chart)).caption(caption))
}
