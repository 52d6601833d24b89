//! The models and the learners of an experiment, and the candidates that lists of settings stand for.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::Path;
use std::str::FromStr;

use mdp_core::Starts;
use mdp_core::formats::ModelSource;
use mdp_core::settings::{SettingError, Spec, Whole};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use toml::Value;

use crate::{Catalog, options};

/// One model of an experiment, and how learners meet it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
pub struct ModelEntry {
    /// Its name in results. The default is its own name, or its file's.
    #[arg(skip)]
    pub label: Option<String>,
    /// Where it comes from.
    #[arg(skip)]
    #[serde(flatten)]
    pub source: ModelSource,
    /// Truncate an episode after N steps. That is no termination, so learners still bootstrap
    /// from its last state.
    #[arg(long, value_name = "N")]
    pub time_limit: Option<Whole<u32>>,
    /// Where its episodes begin, if not as in the rest of the experiment.
    #[arg(skip)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starts: Option<Starts>,
    /// What prediction learners evaluate: uniform, which is the default, optimal, or a CSV file.
    #[arg(long, value_name = "P")]
    pub policy: Option<String>,
    /// What prediction learners follow, if not the policy that they evaluate. They then correct for
    /// it by importance sampling.
    #[arg(long, value_name = "P", alias = "behaviour")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub behavior: Option<String>,
    /// A group of states that look the same to a learner. There may be several groups.
    #[arg(long, value_name = "STATE,STATE")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliased: Vec<Choices>,
}

impl ModelEntry {
    /// A built-in model with its settings, a file, or a model in the [`Catalog`].
    pub fn new(model: &str) -> Self {
        Self { source: ModelSource::new(model), ..Self::default() }
    }

    /// Makes the relative paths of its policies start from `folder`, and that of its model if it `is_file`.
    pub(crate) fn relocate(&mut self, folder: &Path, is_file: bool, catalog: &Catalog) {
        let policies = self.policy.iter_mut().chain(&mut self.behavior);
        let files = policies.filter(|name| catalog.policy(name).path().is_some());
        for path in files.chain(is_file.then_some(&mut self.source.name)) {
            *path = folder.join(&*path).display().to_string();
        }
    }
}

/// `source`, with every setting that is `given`. A discount and the average reward displace each other.
pub(crate) fn overridden(source: &ModelSource, given: &ModelSource) -> ModelSource {
    let gamma = source.gamma.filter(|_| !given.average);
    let average = source.average && given.gamma.is_none();
    options::overlay(&ModelSource { gamma, average, ..source.clone() }, given)
}

/// One learner of an experiment. Every combination of its settings' values is run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LearnerEntry {
    /// A built-in learner, or one in the [`Catalog`].
    pub name: String,
    /// Its name in results. The default is its name with the settings that were given, and any whose
    /// default departs from its paper.
    pub label: Option<String>,
    /// The label of the one model to run it on. The default is all.
    pub only: Option<String>,
    /// The values of each setting that is not left at its default.
    #[serde(flatten)]
    pub settings: BTreeMap<String, Choices>,
}

/// One value, or a list of values, as text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Choices(pub Vec<String>);

/// The values that a candidate takes from the lists.
pub(crate) type Swept = BTreeMap<String, String>;

/// Settings as `alpha=0.1,n=4`.
pub(crate) fn describe(settings: &Swept) -> String {
    let parts: Vec<_> = settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
    parts.join(",")
}

impl From<Spec> for LearnerEntry {
    fn from(spec: Spec) -> Self {
        let settings = spec.settings.into_iter().map(|(key, value)| (key, Choices(vec![value])));
        Self { name: spec.name, settings: settings.collect(), ..Self::default() }
    }
}

impl LearnerEntry {
    /// The learner `name`, with its defaults.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Sets `key` to one value, or to several that are all tried.
    pub fn with(mut self, key: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let values = values.into_iter().map(|value| value.to_string()).collect();
        self.settings.insert(key.to_owned(), Choices(values));
        self
    }

    /// Its label, or its name if it has none yet.
    pub(crate) fn shown_as(&self) -> &str {
        self.label.as_ref().unwrap_or(&self.name)
    }

    /// At least as many as it has candidates, once it has taken the `shared` settings.
    pub(crate) fn candidate_count(&self, shared: &[(&str, &Choices)]) -> f64 {
        let taken = shared.iter().filter(|(key, _)| !self.settings.contains_key(*key));
        let lists = self.settings.values().chain(taken.map(|(_, choices)| *choices));
        lists.map(|choices| choices.0.len() as f64).product()
    }

    /// The settings that have several values.
    pub(crate) fn lists(&self) -> impl Iterator<Item = (&String, &[String])> {
        let all = self.settings.iter().map(|(key, choices)| (key, choices.0.as_slice()));
        all.filter(|(_, values)| values.len() != 1)
    }

    /// Every combination of the values in its lists.
    pub(crate) fn candidates(&self) -> Vec<Swept> {
        self.lists().fold(vec![Swept::new()], |partial, (key, values)| {
            let extend = |swept: &Swept, value: &String| {
                swept.clone().into_iter().chain([(key.clone(), value.clone())]).collect()
            };
            partial.iter().flat_map(|swept| values.iter().map(|v| extend(swept, v))).collect()
        })
    }

    /// The full settings of one candidate.
    pub(crate) fn spec(&self, swept: &Swept) -> Spec {
        let fixed = self.settings.iter().filter_map(|(key, choices)| match &choices.0[..] {
            [value] => Some((key.clone(), value.clone())),
            _ => None,
        });
        Spec { name: self.name.clone(), settings: fixed.chain(swept.clone()).collect() }
    }

    /// Checks every candidate, and writes out the label, the `shared` settings and the defaults.
    pub(crate) fn resolve(
        &self,
        shared: &[(&str, &Choices)],
        catalog: &Catalog,
    ) -> Result<Self, SettingError> {
        let mut entry = self.clone();
        let (defaults, mut shown) = (self.common_settings(catalog)?, self.spec(&Swept::new()));
        let departures = catalog.departures(&self.name);
        shown.settings.extend(
            defaults.clone().into_iter().filter(|(key, _)| departures.contains(&key.as_str())),
        );
        entry.label.get_or_insert(shown.to_string());
        for (key, value) in defaults.into_iter().filter(|(key, _)| !self.settings.contains_key(key))
        {
            let shared = shared.iter().find(|(name, _)| *name == key);
            entry.settings.insert(key, shared.map_or(Choices(vec![value]), |(_, c)| (*c).clone()));
        }
        // The shared values have not been checked yet.
        entry.common_settings(catalog)?;
        Ok(entry)
    }

    /// The resolved settings on which all candidates agree.
    fn common_settings(&self, catalog: &Catalog) -> Result<Swept, SettingError> {
        for (key, values) in self.lists() {
            let repeated = (1..values.len()).any(|i| values[..i].contains(&values[i]));
            if values.is_empty() || repeated {
                return Err(SettingError::Invalid {
                    owner: self.name.clone(),
                    key: key.clone(),
                    value: format!("[{}]", values.join(", ")),
                    expected: "give one or more values, each once".to_owned(),
                });
            }
        }
        let mut common: Option<Swept> = None;
        for swept in self.candidates() {
            let settings = catalog.resolve(&self.spec(&swept))?.settings;
            let common = common.get_or_insert_with(|| settings.clone());
            common.retain(|key, value| settings.get(key) == Some(value));
        }
        Ok(common.unwrap_or_default())
    }
}

impl FromStr for Choices {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(text.split(',').map(|value| value.trim().to_owned()).collect()))
    }
}

impl Serialize for Choices {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = |text: &String| match (text.parse::<i64>(), text.parse::<f64>()) {
            (Ok(whole), _) if whole.to_string() == *text => Value::Integer(whole),
            (_, Ok(real)) if real.is_finite() && real.to_string() == *text => Value::Float(real),
            _ => Value::String(text.clone()),
        };
        match &self.0[..] {
            [one] => value(one).serialize(serializer),
            all => serializer.collect_seq(all.iter().map(value)),
        }
    }
}

impl<'de> Deserialize<'de> for Choices {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = |value: Value| match value {
            Value::String(text) => Ok(text),
            Value::Float(real) => Ok(real.to_string()),
            Value::Integer(_) | Value::Boolean(_) => Ok(value.to_string()),
            _ => Err(de::Error::custom("give a number, a text, or a list of those")),
        };
        match Value::deserialize(deserializer)? {
            Value::Array(all) => all.into_iter().map(text).collect::<Result<_, _>>().map(Self),
            one => Ok(Self(vec![text(one)?])),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_discount_and_the_average_reward_displace_each_other() {
        let discounted =
            ModelSource { gamma: Some(0.5), minimize: true, ..ModelSource::new("forest") };
        let average = overridden(&discounted, &ModelSource { average: true, ..Default::default() });
        assert_eq!(average, ModelSource { gamma: None, average: true, ..discounted.clone() });
        let given = ModelSource { gamma: Some(0.5), ..Default::default() };
        assert_eq!(overridden(&average, &given), discounted);
    }
}
