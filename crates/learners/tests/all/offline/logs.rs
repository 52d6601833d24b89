//! Logs that are written out as text.

use learners::offline::{self, FitError, FitMethod, FitReport, ReportOptions, ValueEstimate};
use mdp_core::formats::read_episodes;
use mdp_core::settings::Whole;

pub const HEADER: &str = "state,action,reward,next_state,terminated\n";

/// The discount is ½ unless `options` has one.
pub fn try_report(text: &str, options: ReportOptions) -> Result<FitReport, FitError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.csv");
    std::fs::write(&path, text).unwrap();
    let episodes = read_episodes(path.as_path(), &Default::default(), None).unwrap();
    offline::report(episodes, &ReportOptions { gamma: options.gamma.or(Some(0.5)), ..options })
}

pub fn report(text: &str, options: ReportOptions) -> FitReport {
    try_report(text, options).unwrap()
}

pub fn at(gamma: f64) -> ReportOptions<'static> {
    ReportOptions { gamma: Some(gamma), ..ReportOptions::default() }
}

pub fn by(method: FitMethod, gamma: f64) -> ReportOptions<'static> {
    let updates = (method == FitMethod::QReplay).then_some(Whole(300_000));
    ReportOptions { method, updates, ..at(gamma) }
}

pub fn limits(estimate: ValueEstimate) -> [f64; 2] {
    let interval = estimate.interval.unwrap();
    [interval.low, interval.high]
}
