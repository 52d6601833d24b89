//! The part of some results that is about one model.

use mdp_core::Sense;

use crate::{DpCurve, LearnerConfig, Manifest, Metric, ModelFacts, Results};

/// The results on one model.
#[derive(Clone, Copy)]
pub struct ModelResults<'a> {
    pub results: &'a Results,
    pub manifest: &'a Manifest,
    pub model: &'a ModelFacts,
}

impl Results {
    pub(crate) fn by_model(&self) -> impl Iterator<Item = ModelResults<'_>> + Clone {
        let manifest = &self.manifest;
        manifest.models.iter().map(move |model| ModelResults { results: self, manifest, model })
    }
}

impl<'a> ModelResults<'a> {
    /// The `heading` of a table or a panel, with the model's label if there are several.
    pub fn heading(self, heading: &str) -> String {
        let is_alone = self.manifest.models.len() == 1;
        if is_alone { heading.to_owned() } else { format!("{heading} ({})", self.model.label) }
    }

    pub fn sense(self) -> Sense {
        self.model.objective.sense
    }

    pub fn configs(self) -> impl Iterator<Item = &'a LearnerConfig> + Clone {
        self.manifest.configs.iter().filter(move |config| config.model == self.model.label)
    }

    /// The `most` best learners of prediction, or else of control, in their own order.
    pub fn best(self, predicts: bool, most: usize) -> Vec<&'a LearnerConfig> {
        let rivals = self.configs().filter(|config| config.predicts() == predicts);
        let ranking = self.results.ranking.iter().filter(|s| s.model == self.model.label);
        let mut best = Vec::from_iter(rivals.clone().map(|config| &config.learner));
        best.sort_by_cached_key(|label| {
            ranking.clone().take_while(|s| s.learner != **label).count()
        });
        best.truncate(most);
        rivals.filter(|config| best.contains(&&config.learner)).collect()
    }

    pub fn dp_curves(self) -> impl Iterator<Item = DpCurve<'a>> {
        self.results.dp_curves().filter(move |curve| curve.model() == self.model.label)
    }

    /// The error in which the target error is given.
    pub fn error_metric(self) -> Metric {
        self.manifest.error_metric(self.model)
    }
}
