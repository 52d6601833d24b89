//! How the episodes that DeepSea takes grow with its size.

use super::lesson::Lesson;
use crate::figure::{Axis, Chart, Figure, Point, Series};
use crate::{LearnerConfig, Metric, Result};

/// Missing the treasure loses about 1, and finding it loses nothing.
const SOLVED: f64 = 0.5;

pub fn episodes_by_size(lesson: &Lesson) -> Result<Figure> {
    let results = lesson.results;
    let point = |config: &LearnerConfig| {
        let from_end = results.curve(config, Metric::PolicyLoss).iter().rev();
        let solved = from_end.take_while(|(_, loss)| loss.median < SOLVED).last()?;
        Some(Point::new(config.model.strip_prefix("size ")?.parse().ok()?, solved.0 as f64))
    };
    let first_model = results.by_model().take(1).flat_map(|on| on.configs());
    let curves = first_model.enumerate().map(|(style, LearnerConfig { learner, .. })| {
        let points =
            lesson.configs.iter().filter(|config| config.learner == *learner).filter_map(point);
        Series::line(learner, style, points).marked()
    });
    let chart =
        Chart::new("Episodes to find the treasure", Axis::linear("Size"), Axis::log("Episodes"));
    let caption = format!(
        "The checkpoint from which the greedy policy finds it in most of {} seeds, from the model's own start.",
        results.manifest.experiment.seeds()
    );
    Ok(lesson.figure(1, [chart.with_all(curves)]).caption(caption))
}
