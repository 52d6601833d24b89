//! Which runs a requested panel shows, how they fall into curves, and what those are called.

use std::collections::BTreeMap;

use mdp_core::settings::{SettingError, Spec};

use super::curves::{clock, distinct, symbol};
use crate::{Error, FigureEntry, LearnerConfig, Manifest, Metric, Result, Stage};

const CLOCKS: [Metric; 3] = [Metric::Steps, Metric::Episodes, Metric::Updates];

/// As many as there are colours and dashes.
const MAX_CURVES: usize = 24;

type SettingMap = BTreeMap<String, String>;

/// The curves of a panel.
pub struct Selection<'a> {
    /// What runs along the bottom, unless that is a setting.
    pub clock: Option<Metric>,
    pub curves: Vec<Curve<'a>>,
}

pub struct Curve<'a> {
    pub label: String,
    /// Along a setting, each configuration with its value of it. Otherwise there is one configuration.
    pub configs: Vec<(String, &'a LearnerConfig)>,
}

/// A configuration, taken apart into what might tell its curve from another.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    model: String,
    learner: String,
    /// Those of the learner and, where the panel runs along one of them, of the model.
    settings: SettingMap,
}

impl<'a> Selection<'a> {
    pub fn of(manifest: &'a Manifest, entry: &FigureEntry) -> Result<Self> {
        if manifest.stage == Stage::Tune {
            return Err(invalid("tuning saves no curves; compare the tuned.toml that it wrote"));
        }
        let mut configs = chosen_configs(manifest, entry)?;
        let x = entry.x.as_deref().unwrap_or(clock(manifest).name());
        let clock = CLOCKS.into_iter().find(|clock| clock.name() == x);
        let along = clock.is_none().then(|| x.replace('-', "_"));
        let by = entry.by.as_ref().map(|by| by.replace('-', "_"));
        if by.is_some() && by == along {
            return Err(invalid("`x=` and `by=` must be different settings"));
        }
        for (key, others) in [(&along, &CLOCKS[..]), (&by, &[])] {
            let Some(key) = key else { continue };
            configs = with_setting(manifest, configs, key, others)?;
        }
        let keys: Vec<&String> = along.iter().chain(&by).collect();
        let mut members: Vec<_> =
            configs.into_iter().map(|config| (identity(manifest, config, &keys), config)).collect();
        let values: Vec<String> = (members.iter_mut())
            .map(|(identity, _)| along.as_ref().and_then(|key| identity.settings.remove(key)))
            .map(Option::unwrap_or_default)
            .collect();

        let identities = distinct(members.iter().map(|(identity, _)| identity));
        if identities.len() > MAX_CURVES {
            let count = identities.len();
            return Err(invalid(format!(
                "{count} curves are more than the {MAX_CURVES} that can be told apart; choose some with `learners=`"
            )));
        }
        let curve = |identity: &&Identity| {
            let own = members.iter().zip(&values).filter(|((other, _), _)| other == *identity);
            Curve {
                label: label(identity, &identities, by.as_deref()),
                configs: own.map(|((_, config), value)| (value.clone(), *config)).collect(),
            }
        };
        Ok(Self { clock, curves: identities.iter().map(curve).collect() })
    }
}

pub fn invalid(problem: impl ToString) -> Error {
    Error::invalid("figure", problem)
}

fn spec(text: &str) -> Spec {
    text.parse().unwrap_or_default()
}

fn model_spec(manifest: &Manifest, config: &LearnerConfig) -> Spec {
    let entry = manifest.experiment.models.iter().find(|e| e.label.as_ref() == Some(&config.model));
    let mut spec = entry.map(|entry| spec(&entry.source.name)).unwrap_or_default();
    spec.settings.insert(
        "gamma".to_owned(),
        manifest.model_of(config).objective.criterion.gamma().to_string(),
    );
    spec
}

/// The configurations of the learners and the models that `entry` names, with learners in its order.
pub fn chosen_configs<'a>(
    manifest: &'a Manifest,
    entry: &FigureEntry,
) -> Result<Vec<&'a LearnerConfig>> {
    let models = || manifest.models.iter().map(|model| model.label.as_str());
    if let Some(name) = entry.models.iter().find(|name| models().all(|label| label != *name)) {
        return Err(invalid(SettingError::unknown("model", name, models())));
    }
    let on_models =
        |config: &&LearnerConfig| entry.models.is_empty() || entry.models.contains(&config.model);
    let configs: Vec<&LearnerConfig> = manifest.configs.iter().filter(on_models).collect();
    let entry_label =
        |config: &LearnerConfig| manifest.experiment.learners[config.entry].shown_as();
    let mut positions = Vec::new();
    for name in &entry.learners {
        let wanted = spec(name);
        let is_labelled =
            |config: &LearnerConfig| config.learner == *name || entry_label(config) == name;
        let has_settings = |config: &LearnerConfig| {
            let own = spec(&config.spec);
            [own.name.as_str(), entry_label(config)].contains(&wanted.name.as_str())
                && wanted.settings.iter().all(|(key, value)| own.settings.get(key) == Some(value))
        };
        let found = |test: &dyn Fn(&LearnerConfig) -> bool| {
            Some((0..configs.len()).filter(|&at| test(configs[at])).collect::<Vec<_>>())
                .filter(|all| !all.is_empty())
        };
        let known = configs.iter().map(|config| config.learner.as_str());
        let unknown = || invalid(SettingError::unknown("learner", name, distinct(known)));
        positions.extend(found(&is_labelled).or_else(|| found(&has_settings)).ok_or_else(unknown)?);
    }
    match entry.learners.is_empty() {
        _ if configs.is_empty() => Err(invalid("no learner ran on these models")),
        true => Ok(configs),
        false => Ok(distinct(positions).into_iter().map(|at| configs[at]).collect()),
    }
}

/// Those of `configs` that have the setting `key`. The message for none also offers the `clocks`.
fn with_setting<'a>(
    manifest: &Manifest,
    configs: Vec<&'a LearnerConfig>,
    key: &str,
    clocks: &[Metric],
) -> Result<Vec<&'a LearnerConfig>> {
    if manifest.experiment.tuning.is_some()
        && configs.iter().any(|config| config.swept.contains_key(key))
    {
        return Err(invalid(format!(
            "{key} was tuned, so only its best value has curves; draw the tuning scores with `x={key}`, or run it with no tuning"
        )));
    }
    let keys = |config: &LearnerConfig| -> Vec<String> {
        spec(&config.spec)
            .settings
            .into_keys()
            .chain(model_spec(manifest, config).settings.into_keys())
            .collect()
    };
    let known = distinct(configs.iter().flat_map(|config| keys(config)));
    if known.iter().all(|name| name != key) {
        let names = clocks.iter().map(|clock| clock.name()).chain(known.iter().map(String::as_str));
        return Err(invalid(SettingError::unknown("setting", key, names)));
    }
    Ok(configs.into_iter().filter(|config| keys(config).iter().any(|name| name == key)).collect())
}

/// A label that spells out one of the `keys` gives way to the bare name, so that its configurations can meet.
fn identity(manifest: &Manifest, config: &LearnerConfig, keys: &[&String]) -> Identity {
    let Spec { name, mut settings } = spec(&config.spec);
    let label = manifest.experiment.learners[config.entry].shown_as();
    let spells_key = keys.iter().any(|key| spec(label).settings.contains_key(*key));
    let learner = if spells_key { name } else { label.to_owned() };
    let mut model = config.model.clone();
    if keys.iter().any(|key| !settings.contains_key(*key)) {
        let own = model_spec(manifest, config);
        model = own.name;
        settings = own.settings.into_iter().chain(settings).collect();
    }
    Identity { model, learner, settings }
}

/// Whatever sets `identity` apart from the others of `all`.
fn label(identity: &Identity, all: &[&Identity], by: Option<&str>) -> String {
    let mut parts = Vec::new();
    if all.iter().any(|other| other.model != identity.model) {
        parts.push(identity.model.clone());
    }
    if all.iter().any(|other| other.learner != identity.learner) {
        parts.push(identity.learner.clone());
    }
    let siblings =
        || all.iter().filter(|o| (&o.learner, &o.model) == (&identity.learner, &identity.model));
    for (key, value) in &identity.settings {
        if by == Some(key) || siblings().any(|other| other.settings.get(key) != Some(value)) {
            parts.push(format!("{} = {value}", symbol(key)));
        }
    }
    if parts.is_empty() { identity.learner.clone() } else { parts.join(", ") }
}
