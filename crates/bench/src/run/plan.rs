//! Checks an experiment, solves its models, and builds its learners.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use learners::dp::Scorer;
use learners::{Algorithm, Aliased, Target};
use mdp_core::Policy;
use mdp_core::settings::SettingError;

use super::exact::Exact;
use super::problem::Problem;
use super::{Plan, hash, notes};
use crate::error::At;
use crate::experiment::describe;
use crate::store::{Arm, FORMAT, Manifest, Reference, Stage, slug};
use crate::{Catalog, Error, Experiment, LearnerEntry, Result};

/// An [`Arm`] that can be run.
pub struct Contestant {
    pub arm: Arm,
    /// The position of its model.
    pub problem: usize,
    pub algorithm: Box<dyn Algorithm>,
    pub exact: Arc<Exact>,
}

impl Plan {
    /// Validates `experiment`, and finds every exact answer that its runs are measured against.
    pub fn new(experiment: &Experiment, catalog: &Catalog) -> Result<Self> {
        experiment.check()?;
        let shared = experiment.shared_settings();
        let learners = experiment.learners.iter().map(|entry| entry.resolve(&shared, catalog));
        let learners = learners.collect::<Result<Vec<_>, _>>()?;
        let unused = shared.iter().filter(|(key, choices)| {
            !learners.iter().any(|entry| entry.settings.get(*key) == Some(choices))
        });
        let mut notes: Vec<_> = unused
            .map(|(key, _)| format!("No learner takes the {key} that was given for all."))
            .collect();
        let mut resolved =
            Experiment { alpha: None, epsilon: None, learners, ..experiment.clone() };

        let here = Path::new(".");
        let here = std::path::absolute(here).at(here)?;
        let mut problems = Vec::new();
        for entry in &mut resolved.models {
            problems.push(Problem::load(entry, catalog, experiment.target_error)?);
            // The manifest must repeat the run from any folder.
            catalog.relocate(entry, &here);
        }
        check_models(&resolved, &problems)?;
        if resolved.name.is_empty() {
            let first = &problems[0].facts.label;
            resolved.name = first.split([':', '.']).next().unwrap_or(first).to_owned();
        }

        let mut contestants = Vec::new();
        for (index, problem) in problems.iter().enumerate() {
            let on_this = contestants_on(index, problem, &resolved, catalog)?;
            notes.extend(notes::on(problem, &on_this));
            contestants.extend(on_this);
        }
        name_policy_files(&mut contestants, &resolved);
        let manifest = Manifest {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            id: hash::of_experiment(&resolved, &problems),
            stage: Stage::Compare,
            shard: None,
            published: false,
            steps: resolved.schedule(),
            experiment: resolved,
            models: problems.iter().map(|problem| problem.facts.clone()).collect(),
            arms: contestants.iter().map(|contestant| contestant.arm.clone()).collect(),
            notes,
        };
        Ok(Self { manifest, problems, contestants, observer: Box::new(|_| {}) })
    }
}

fn check_models(experiment: &Experiment, problems: &[Problem]) -> Result<()> {
    let labels = || problems.iter().map(|problem| problem.facts.label.as_str());
    check_distinct("models", labels())?;
    let mut named = experiment.learners.iter().filter_map(|entry| entry.only.as_deref());
    match named.find(|only| labels().all(|label| label != *only)) {
        Some(only) => Err(Error::invalid("only", SettingError::unknown("model", only, labels()))),
        None => Ok(()),
    }
}

fn check_distinct<'a>(key: &'static str, mut labels: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut seen = HashSet::new();
    match labels.find(|label| label.is_empty() || !seen.insert(*label)) {
        Some("") => Err(Error::invalid(key, "a label is empty; write one")),
        Some(label) => Err(Error::invalid(
            key,
            format!("two are called `{label}`; drop one, or give it a label"),
        )),
        None => Ok(()),
    }
}

fn contestants_on(
    index: usize,
    problem: &Problem,
    experiment: &Experiment,
    catalog: &Catalog,
) -> Result<Vec<Contestant>> {
    let model = &problem.facts.label;
    let runs_here =
        |(_, entry): &(_, &LearnerEntry)| entry.only.as_ref().is_none_or(|only| only == model);
    let entries = || experiment.learners.iter().enumerate().filter(runs_here);
    check_distinct("learners", entries().map(|(_, entry)| entry.shown_as()))?;
    // Scales matter only across models, and this one costs a policy evaluation.
    let uniform_loss = (experiment.models.len() > 1).then(|| {
        let uniform = Policy::uniform(problem.mdp.shape());
        problem.loss(&Scorer::new(&problem.mdp), &uniform, &mut Vec::new())
    });
    let mut solved: Vec<(Target, Arc<Exact>)> = Vec::new();
    let mut contestants = Vec::new();
    for (position, entry) in entries() {
        for swept in entry.candidates() {
            let (mut algorithm, spec) = catalog.learner(&entry.spec(&swept), &problem.policy)?;
            if let Some(observations) = &problem.observations {
                let aliased = Aliased::new(algorithm, &problem.mdp, observations);
                algorithm = Box::new(aliased.map_err(|error| Error::model(model, error))?);
            }
            let target = algorithm.target();
            let exact = match solved.iter().find(|(known, _)| *known == target) {
                Some((_, exact)) => exact.clone(),
                None => solved.push_mut((target.clone(), problem.exact(&target)?)).1.clone(),
            };
            let (reference, start_values) = match target {
                Target::PolicyValues(_) => (Reference::Policy, exact.v.clone()),
                Target::Optimal => (Reference::Optimal, exact.v.clone()),
                Target::Unknown => (Reference::Unknown, exact.v.clone()),
                Target::EpsilonGreedy(e) => (Reference::EpsilonGreedy(e), exact.q.state_values()),
            };
            let scales =
                [uniform_loss.filter(|_| reference != Reference::Policy), Some(exact.size_of_v())];
            let learner = match entry.shown_as() {
                label if swept.is_empty() => label.to_owned(),
                label => format!(
                    "{label}{}{}",
                    if label.contains(':') { ',' } else { ':' },
                    describe(&swept)
                ),
            };
            let arm = Arm {
                learner,
                model: model.clone(),
                entry: position,
                spec: spec.to_string(),
                swept,
                reference,
                exact_start: problem.reported(problem.mdp.start_value(&start_values)),
                scale: uniform_loss
                    .and(scales.into_iter().flatten().find(|s| s.is_normal()))
                    .unwrap_or(1.0),
                policy_file: None,
            };
            contestants.push(Contestant { arm, problem: index, algorithm, exact });
        }
    }
    check_distinct(
        "learners",
        contestants.iter().map(|contestant| contestant.arm.learner.as_str()),
    )?;
    if contestants.is_empty() {
        return Err(Error::invalid("learners", format!("none runs on {model}; add one")));
    }
    Ok(contestants)
}

/// Gives each control learner a file of its own. Candidates in tuning share theirs: one is chosen.
fn name_policy_files(contestants: &mut [Contestant], experiment: &Experiment) {
    let (mut taken, mut last) = (HashSet::new(), None);
    for Contestant { arm, problem, .. } in contestants.iter_mut().filter(|c| !c.arm.predicts()) {
        let tuned = experiment.tuning.is_some();
        let family = (*problem, arm.entry);
        if let Some((_, name)) = last.as_ref().filter(|(other, _)| tuned && *other == family) {
            arm.policy_file = Some(String::clone(name));
            continue;
        }
        let learner = if tuned { experiment.learners[arm.entry].shown_as() } else { &arm.learner };
        let model = if experiment.models.len() > 1 { &arm.model } else { "" };
        let stem = slug(&format!("policy {model} {learner}"));
        let mut names = (1..).map(|n| match n {
            1 if stem != "policy" => format!("{stem}.csv"),
            _ => format!("{stem}-{n}.csv"),
        });
        arm.policy_file = names.find(|name| taken.insert(name.clone()));
        last = arm.policy_file.clone().map(|name| (family, name));
    }
}
