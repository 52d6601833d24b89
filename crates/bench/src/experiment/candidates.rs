//! The settings that are tried when a user asks for tuning and lists none.

use mdp_core::settings::Whole;

use super::description::{Experiment, Tuning};
use super::learner::Choices;
use crate::{Catalog, Metric, Result};

/// Enough to pass over a poor setting, and the reported seeds are fresh in any case.
const SEEDS: u64 = 8;

/// The values to try for each setting.
const LISTS: [(&str, &[&str]); 8] = [
    // Decays from the plain average to a slow one, and constants.
    ("alpha", &["1/n", "3/(2+n)", "10/(9+n)", "100/(99+n)", "0.02", "0.1", "1"]),
    ("lambda", &["0.4", "0.8", "0.95"]),
    ("n", &["2", "4", "16"]),
    ("tries", &["1", "5", "30", "200"]),
    ("prior", &["0.1", "1", "10"]),
    ("scale", &["0.001", "0.003", "0.01", "0.03", "0.1"]),
    ("beta", &["0.01", "0.1", "1", "10"]),
    ("epsilon", &["0.02", "0.1", "0.3"]),
];

impl Experiment {
    /// Tunes each learner over a built-in list for each setting that the experiment leaves open.
    /// The learner's own default is always among them.
    pub(crate) fn with_built_in_tuning(mut self, catalog: &Catalog) -> Result<Self> {
        let (mut lists, metric) = (LISTS.to_vec(), self.tuning_metric());
        // ε moves an on-policy learner's target, so it could lower an error by choosing an easy one.
        let tunes_epsilon = metric.judges_behaviour() || metric == Metric::PolicyLoss;
        lists.retain(|&(key, _)| key != "epsilon" || tunes_epsilon);
        lists.retain(|(key, _)| self.shared_settings().iter().all(|(shared, _)| shared != key));
        for entry in &mut self.learners {
            let resolved = entry.resolve(&[], catalog)?;
            for &(key, values) in &lists {
                if let Some(Choices(default)) = resolved.settings.get(key) {
                    let others = values.iter().map(|&v| v.to_owned()).filter(|v| *v != default[0]);
                    let all = || Choices(default.iter().cloned().chain(others).collect());
                    entry.settings.entry(key.to_owned()).or_insert_with(all);
                }
            }
        }
        self.tuning.get_or_insert(Tuning { seeds: Whole(SEEDS), metric: None });
        Ok(Self { tune: false, ..self })
    }
}
