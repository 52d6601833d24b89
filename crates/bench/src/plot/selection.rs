//! Which runs a requested panel shows, how they fall into curves, and what those are called.

use std::collections::BTreeMap;

use mdp_core::settings::{SettingError, Spec};

use super::curves::{clock, distinct, symbol};
use crate::{Arm, Error, FigureEntry, Manifest, Metric, Result, Stage};

const CLOCKS: [Metric; 3] = [Metric::Steps, Metric::Episodes, Metric::Updates];

/// As many as there are colours and dashes.
const MOST_CURVES: usize = 24;

type Settings = BTreeMap<String, String>;

/// The curves of a panel.
pub struct Selection<'a> {
    /// What runs along the bottom, unless that is a setting.
    pub clock: Option<Metric>,
    pub curves: Vec<Curve<'a>>,
}

pub struct Curve<'a> {
    pub label: String,
    /// Along a setting, each arm with its value of it. Otherwise there is one arm.
    pub arms: Vec<(String, &'a Arm)>,
}

/// An arm, taken apart into what might tell its curve from another.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    model: String,
    learner: String,
    /// Those of the learner and, where the panel runs along one of them, of the model.
    settings: Settings,
}

impl<'a> Selection<'a> {
    pub fn of(manifest: &'a Manifest, entry: &FigureEntry) -> Result<Self> {
        if manifest.stage == Stage::Tune {
            return Err(invalid("tuning saves no curves; compare the tuned.toml that it wrote"));
        }
        let mut arms = chosen_arms(manifest, entry)?;
        let x = entry.x.as_deref().unwrap_or(clock(manifest).name());
        let clock = CLOCKS.into_iter().find(|clock| clock.name() == x);
        let along = clock.is_none().then(|| x.replace('-', "_"));
        let by = entry.by.as_ref().map(|by| by.replace('-', "_"));
        if by.is_some() && by == along {
            return Err(invalid("`x=` and `by=` must be different settings"));
        }
        for (key, others) in [(&along, &CLOCKS[..]), (&by, &[])] {
            let Some(key) = key else { continue };
            arms = with_setting(manifest, arms, key, others)?;
        }
        let keys: Vec<&String> = along.iter().chain(&by).collect();
        let mut members: Vec<_> =
            arms.into_iter().map(|arm| (identity(manifest, arm, &keys), arm)).collect();
        let values: Vec<String> = (members.iter_mut())
            .map(|(identity, _)| along.as_ref().and_then(|key| identity.settings.remove(key)))
            .map(Option::unwrap_or_default)
            .collect();

        let identities = distinct(members.iter().map(|(identity, _)| identity));
        if identities.len() > MOST_CURVES {
            let count = identities.len();
            return Err(invalid(format!(
                "{count} curves are more than the {MOST_CURVES} that can be told apart; choose some with `learners=`"
            )));
        }
        let curve = |identity: &&Identity| {
            let own = members.iter().zip(&values).filter(|((other, _), _)| other == *identity);
            Curve {
                label: label(identity, &identities, by.as_deref()),
                arms: own.map(|((_, arm), value)| (value.clone(), *arm)).collect(),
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

fn model_spec(manifest: &Manifest, arm: &Arm) -> Spec {
    let entry = manifest.experiment.models.iter().find(|e| e.label.as_ref() == Some(&arm.model));
    let mut spec = entry.map(|entry| spec(&entry.source.name)).unwrap_or_default();
    spec.settings.insert("gamma".to_owned(), manifest.model_of(arm).gamma.to_string());
    spec
}

/// The arms of the learners and the models that `entry` names, with learners in its order.
pub fn chosen_arms<'a>(manifest: &'a Manifest, entry: &FigureEntry) -> Result<Vec<&'a Arm>> {
    let models = || manifest.models.iter().map(|model| model.label.as_str());
    if let Some(name) = entry.models.iter().find(|name| models().all(|label| label != *name)) {
        return Err(invalid(SettingError::unknown("model", name, models())));
    }
    let on_models = |arm: &&Arm| entry.models.is_empty() || entry.models.contains(&arm.model);
    let arms: Vec<&Arm> = manifest.arms.iter().filter(on_models).collect();
    let entry_label = |arm: &Arm| manifest.experiment.learners[arm.entry].shown_as();
    let mut positions = Vec::new();
    for name in &entry.learners {
        let wanted = spec(name);
        let is_labelled = |arm: &Arm| arm.learner == *name || entry_label(arm) == name;
        let has_settings = |arm: &Arm| {
            let own = spec(&arm.spec);
            [own.name.as_str(), entry_label(arm)].contains(&wanted.name.as_str())
                && wanted.settings.iter().all(|(key, value)| own.settings.get(key) == Some(value))
        };
        let found = |test: &dyn Fn(&Arm) -> bool| {
            Some((0..arms.len()).filter(|&at| test(arms[at])).collect::<Vec<_>>())
                .filter(|all| !all.is_empty())
        };
        let known = arms.iter().map(|arm| arm.learner.as_str());
        let unknown = || invalid(SettingError::unknown("learner", name, distinct(known)));
        positions.extend(found(&is_labelled).or_else(|| found(&has_settings)).ok_or_else(unknown)?);
    }
    match entry.learners.is_empty() {
        _ if arms.is_empty() => Err(invalid("no learner ran on these models")),
        true => Ok(arms),
        false => Ok(distinct(positions).into_iter().map(|at| arms[at]).collect()),
    }
}

/// Those of `arms` that have the setting `key`. The message for none also offers the `clocks`.
fn with_setting<'a>(
    manifest: &Manifest,
    arms: Vec<&'a Arm>,
    key: &str,
    clocks: &[Metric],
) -> Result<Vec<&'a Arm>> {
    if manifest.experiment.tuning.is_some() && arms.iter().any(|arm| arm.swept.contains_key(key)) {
        return Err(invalid(format!(
            "{key} was tuned, so only its best value has curves; draw the tuning scores with `x={key}`, or run it with no tuning"
        )));
    }
    let keys = |arm: &Arm| -> Vec<String> {
        spec(&arm.spec)
            .settings
            .into_keys()
            .chain(model_spec(manifest, arm).settings.into_keys())
            .collect()
    };
    let known = distinct(arms.iter().flat_map(|arm| keys(arm)));
    if known.iter().all(|name| name != key) {
        let names = clocks.iter().map(|clock| clock.name()).chain(known.iter().map(String::as_str));
        return Err(invalid(SettingError::unknown("setting", key, names)));
    }
    Ok(arms.into_iter().filter(|arm| keys(arm).iter().any(|name| name == key)).collect())
}

/// A label that spells out one of the `keys` gives way to the bare name, so that its arms can meet.
fn identity(manifest: &Manifest, arm: &Arm, keys: &[&String]) -> Identity {
    let Spec { name, mut settings } = spec(&arm.spec);
    let label = manifest.experiment.learners[arm.entry].shown_as();
    let spells_key = keys.iter().any(|key| spec(label).settings.contains_key(*key));
    let learner = if spells_key { name } else { label.to_owned() };
    let mut model = arm.model.clone();
    if keys.iter().any(|key| !settings.contains_key(*key)) {
        let own = model_spec(manifest, arm);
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
