//! The words and numbers of a report, whatever it is written in.

use super::problem::Problem;
use super::table::TextTable;
use super::{tables, tuning, verdict};
use crate::words::{counted, policy_phrase};
use crate::{Results, Stage};

/// The words and numbers of a report.
#[derive(Debug, Clone)]
pub struct Report {
    /// The experiment's title, or the names of its models.
    pub title: String,
    /// What the experiment teaches, if it is one of the gallery's.
    pub lesson: Option<String>,
    /// The models, with their exact solutions.
    pub problems: Vec<Problem>,
    /// What was run, in a sentence.
    pub about: String,
    /// A paragraph each for control, prediction and dynamic programming, on each model.
    pub verdict: Vec<String>,
    /// The same paragraphs, each as its finding and then its further points.
    pub(crate) verdict_lines: Vec<Vec<String>>,
    /// What a reader must know before trusting the numbers.
    pub notes: Vec<String>,
    /// The tables that come first.
    pub main: Vec<TextTable>,
    /// The rest.
    pub details: Vec<TextTable>,
}

impl Report {
    /// Reads the `results`.
    pub fn of(results: &Results) -> Self {
        let (manifest, experiment) = (&results.manifest, &results.manifest.experiment);
        let compared = results.by_model().filter(|_| manifest.stage == Stage::Compare);
        let main = compared.clone().flat_map(tables::main).chain(tables::overall(results));
        let seeds = manifest.seeds(manifest.stage);
        let (who, seeds) = match (manifest.stage, &experiment.tuning) {
            (Stage::Tune, _) => ("candidate", counted(seeds, "tuning seed")),
            (_, Some(_)) => ("learner", counted(seeds, "seed") + " that tuning never saw"),
            (_, None) => ("learner", counted(seeds, "seed")),
        };
        let (budget, starts) =
            (counted(manifest.budget(), manifest.unit().noun()), manifest.starts_phrase());
        let behavior = experiment.models.iter().find_map(|model| model.behavior.as_deref());
        let off_policy = behavior.map(policy_phrase).map_or(String::new(), |policy| {
            format!(" Prediction is off-policy: its steps follow {policy}.")
        });
        let verdict_lines = verdict::of(compared.clone());
        let edges = results.by_model().filter_map(tuning::edges);
        Self {
            title: manifest.title(),
            lesson: None,
            problems: Problem::all(results),
            about: format!("Each {who} ran for {budget} on {seeds}, with {starts}.{off_policy}"),
            verdict: verdict_lines.iter().map(|lines| lines.join(" ")).collect(),
            verdict_lines,
            notes: manifest.notes.iter().cloned().chain(edges).collect(),
            main: main.chain(tuning::table(results)).collect(),
            details: compared.flat_map(tables::details).collect(),
        }
    }
}
