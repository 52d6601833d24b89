//! Which runs a requested panel shows, how they fall into curves, and what those are called.

use mdp_core::settings::{SettingError, Spec};

use super::curves::{clock, distinct, symbol};
use crate::{Error, FigureEntry, LearnerConfig, Manifest, Metric, Result, Stage};

const CLOCKS: [Metric; 3] = [Metric::Steps, Metric::Episodes, Metric::Updates];

/// As many as there are colours and dashes.
const MAX_CURVES: usize = 24;

pub struct Curve<'a> {
    pub label: String,
    /// Along a setting, each configuration with its value of it. Otherwise there is one configuration.
    pub configs: Vec<(String, &'a LearnerConfig)>,
}

/// What might tell one curve from another.
#[derive(PartialEq)]
struct Identity {
    model: String,
    /// With its own settings and, where the panel runs along one of them, those of the model.
    learner: Spec,
}

/// What runs along the bottom of `entry`, unless that is a setting, and its curves.
pub fn select<'a>(
    manifest: &'a Manifest,
    entry: &FigureEntry,
) -> Result<(Option<Metric>, Vec<Curve<'a>>)> {
    if manifest.stage == Stage::Tune {
        return Err(invalid("tuning saves no curves; compare the tuned.toml that it wrote"));
    }
    let mut configs = chosen_configs(manifest, &entry.models, &entry.learners)?;
    let x = entry.x.as_deref().unwrap_or(clock(manifest).name());
    let clock = CLOCKS.into_iter().find(|clock| clock.name() == x);
    let along = clock.is_none().then(|| x.replace('-', "_"));
    let by = entry.by.as_ref().map(|by| by.replace('-', "_"));
    if by.is_some() && by == along {
        return Err(invalid("`x=` and `by=` must be different settings"));
    }
    for (key, clocks) in [(&along, &CLOCKS[..]), (&by, &[])] {
        key.iter().try_for_each(|key| keep_with_setting(manifest, &mut configs, key, clocks))?;
    }
    let keys: Vec<&String> = along.iter().chain(&by).collect();
    let (mut identities, mut members) = (Vec::new(), Vec::<Vec<_>>::new());
    for config in configs {
        let mut identity = identity(manifest, config, &keys);
        let value = along.as_ref().and_then(|key| identity.learner.settings.remove(key));
        let curve = identities.iter().position(|other| *other == identity).unwrap_or_else(|| {
            identities.push(identity);
            members.push(Vec::new());
            members.len() - 1
        });
        members[curve].push((value.unwrap_or_default(), config));
    }
    if members.len() > MAX_CURVES {
        let problem = format!("{} curves are more than the {MAX_CURVES}", members.len());
        return Err(invalid(problem + " that can be told apart; choose some with `learners=`"));
    }
    let labels = identities.iter().map(|identity| label(identity, &identities, by.as_deref()));
    Ok((clock, labels.zip(members).map(|(label, configs)| Curve { label, configs }).collect()))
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
    let gamma = manifest.model_of(config).objective.criterion.gamma();
    spec.settings.insert("gamma".to_owned(), gamma.to_string());
    spec
}

/// The configurations of some `learners`, in that order, on some `models`. An empty list means all.
pub fn chosen_configs<'a>(
    manifest: &'a Manifest,
    models: &[String],
    learners: &[String],
) -> Result<Vec<&'a LearnerConfig>> {
    let labels = || manifest.models.iter().map(|model| model.label.as_str());
    if let Some(name) = models.iter().find(|name| labels().all(|label| label != *name)) {
        return Err(invalid(SettingError::unknown("model", name, labels())));
    }
    let all = || manifest.configs.iter().filter(|c| models.is_empty() || models.contains(&c.model));
    let entry_label = |c: &LearnerConfig| manifest.experiment.learners[c.entry].shown_as();
    let mut chosen = Vec::from_iter(all().filter(|_| learners.is_empty()));
    for name in learners {
        let wanted = spec(name);
        let has_settings = |config: &&LearnerConfig| {
            let own = spec(&config.spec);
            [own.name.as_str(), entry_label(config)].contains(&wanted.name.as_str())
                && wanted.settings.iter().all(|(key, value)| own.settings.get(key) == Some(value))
        };
        let mut found =
            Vec::from_iter(all().filter(|c| c.learner == *name || entry_label(c) == name));
        if found.is_empty() {
            found.extend(all().filter(has_settings));
        }
        if found.is_empty() {
            let known = distinct(all().map(|config| config.learner.as_str()));
            return Err(invalid(SettingError::unknown("learner", name, known)));
        }
        found.retain(|config| !chosen.contains(config));
        chosen.extend(found);
    }
    if chosen.is_empty() { Err(invalid("no learner ran on these models")) } else { Ok(chosen) }
}

/// Keeps those `configs` that have the setting `key`. The message for none also offers the `clocks`.
fn keep_with_setting(
    manifest: &Manifest,
    configs: &mut Vec<&LearnerConfig>,
    key: &str,
    clocks: &[Metric],
) -> Result<()> {
    if manifest.experiment.tuning.is_some() && configs.iter().any(|c| c.swept.contains_key(key)) {
        return Err(invalid(format!(
            "{key} was tuned, so only its best value has curves; draw the tuning scores with \
             `x={key}`, or run it with no tuning"
        )));
    }
    let keys = |config: &LearnerConfig| {
        let of_model = model_spec(manifest, config).settings.into_keys();
        spec(&config.spec).settings.into_keys().chain(of_model)
    };
    let known = distinct(configs.iter().flat_map(|config| keys(config)));
    configs.retain(|config| keys(config).any(|name| name == key));
    if configs.is_empty() {
        let names = clocks.iter().map(|clock| clock.name()).chain(known.iter().map(String::as_str));
        return Err(invalid(SettingError::unknown("setting", key, names)));
    }
    Ok(())
}

/// A label that spells out one of the `keys` gives way to the bare name, so that its configurations can meet.
fn identity(manifest: &Manifest, config: &LearnerConfig, keys: &[&String]) -> Identity {
    let (mut model, mut learner) = (config.model.clone(), spec(&config.spec));
    let label = manifest.experiment.learners[config.entry].shown_as();
    if !keys.iter().any(|key| spec(label).settings.contains_key(*key)) {
        learner.name = label.to_owned();
    }
    if keys.iter().any(|key| !learner.settings.contains_key(*key)) {
        let own = model_spec(manifest, config);
        model = own.name;
        learner.settings = own.settings.into_iter().chain(learner.settings).collect();
    }
    Identity { model, learner }
}

/// Whatever sets one identity apart from the others of `all`.
fn label(Identity { model, learner }: &Identity, all: &[Identity], by: Option<&str>) -> String {
    let mut parts = Vec::new();
    parts.extend(all.iter().any(|other| other.model != *model).then(|| model.clone()));
    parts.extend(all.iter().any(|o| o.learner.name != learner.name).then(|| learner.name.clone()));
    let siblings = || all.iter().filter(|o| o.learner.name == learner.name && o.model == *model);
    for (key, value) in &learner.settings {
        if by == Some(key) || siblings().any(|other| other.learner.settings.get(key) != Some(value))
        {
            parts.push(format!("{} = {value}", symbol(key)));
        }
    }
    if parts.is_empty() { learner.name.clone() } else { parts.join(", ") }
}
