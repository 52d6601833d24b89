//! One model of an experiment: loaded, solved and ready to be simulated.

use std::path::Path;
use std::sync::Arc;

use learners::{Target, dp};
use mdp_core::{Mdp, Policy, Simulator, formats};

use super::exact::Exact;
use super::hash;
use crate::store::ModelFacts;
use crate::{Catalog, Error, ModelEntry, Result};

pub struct Problem {
    pub mdp: Mdp,
    pub world: Simulator,
    /// What prediction learners evaluate.
    pub policy: Arc<Policy>,
    pub optimal: Arc<Exact>,
    pub optimal_policy: Policy,
    /// By state, if some states look the same.
    pub observations: Option<Vec<usize>>,
    pub facts: ModelFacts,
}

impl Problem {
    /// Loads `entry`, and fills in its defaults.
    pub fn load(
        entry: &mut ModelEntry,
        catalog: &Catalog,
        target_error: Option<f64>,
    ) -> Result<Self> {
        let name = Path::new(&entry.source.name);
        let name = match catalog.is_file(&entry.source) {
            true => name.file_name().map(Path::new).unwrap_or(name),
            false => name,
        };
        let label = entry.label.get_or_insert(name.display().to_string()).clone();
        let mdp;
        (mdp, entry.source) = catalog.model(&entry.source)?;
        let time_limit = *entry.time_limit.get_or_insert_with(|| mdp.default_time_limit());
        let (solution, (world, hash)) = rayon::join(
            || dp::solve(&mdp, &dp::Options::default()),
            || (Simulator::new(&mdp, time_limit), hash::of_model(&mdp)),
        );
        let world = world.map_err(|error| Error::model(&label, error))?;
        let solution = solution.map_err(|error| Error::model(&label, error))?;
        let policy = match entry.policy.get_or_insert_with(|| "uniform".to_owned()).as_str() {
            "uniform" => Policy::uniform(mdp.shape()),
            "optimal" => solution.policy().clone(),
            path => formats::read_policy(Path::new(path), &mdp)?,
        };
        let optimal =
            Exact::new(&mdp, solution.values().to_vec(), &mdp.steps_to_act(None), time_limit);
        let costs = entry.source.minimize;
        let facts = ModelFacts {
            hash,
            states: mdp.states(),
            gamma: mdp.gamma(),
            time_limit,
            costs,
            optimal_start: as_reported(mdp.start_value(&optimal.v), costs),
            error_bound: solution.error_bound(),
            target_error: target_error.unwrap_or_else(|| one_digit(optimal.size_of_q() / 20.0)),
            layout: mdp.layout().cloned(),
            label,
        };
        Ok(Self {
            observations: observations(entry, &mdp)
                .map_err(|error| Error::model(&facts.label, error))?,
            policy: Arc::new(policy),
            optimal: Arc::new(optimal),
            optimal_policy: solution.policy().clone(),
            mdp,
            world,
            facts,
        })
    }

    /// Solves for the fixed point that `target` names.
    pub fn exact(&self, target: &Target) -> Result<Arc<Exact>> {
        let options = dp::Options::default();
        let (solution, behaviour) = match target {
            Target::Optimal | Target::Unknown => return Ok(self.optimal.clone()),
            Target::PolicyValues(policy) => {
                (dp::evaluate(&self.mdp, policy, &options), Some(&**policy))
            }
            Target::EpsilonGreedy(epsilon) => {
                (dp::solve_epsilon_greedy(&self.mdp, *epsilon, &options), None)
            }
        };
        let values =
            solution.map_err(|error| Error::model(&self.facts.label, error))?.values().to_vec();
        let steps_to_act = self.mdp.steps_to_act(behaviour);
        Ok(Arc::new(Exact::new(&self.mdp, values, &steps_to_act, self.facts.time_limit)))
    }

    /// Where V\*(start) is −∞, every policy is as bad as the best, and none has a loss.
    pub fn has_losses(&self) -> bool {
        self.reported(self.facts.optimal_start) > f64::NEG_INFINITY
    }

    /// V\*(start) − V^π(start), or NaN if there are no losses. `warm` is kept between calls.
    pub fn loss(&self, scorer: &dp::Scorer, policy: &Policy, warm: &mut Vec<f64>) -> f64 {
        if !self.has_losses() {
            return f64::NAN;
        }
        let best = self.reported(self.facts.optimal_start);
        // Neither value is known more closely than this, so a smaller loss is none.
        let noise = self.facts.error_bound + 1e-9 * best.abs();
        match scorer.start_value(policy, warm) {
            Ok(value) if value == best || (best.is_finite() && best - value <= noise) => 0.0,
            Ok(value) if !value.is_nan() => best - value,
            // The policy has no defined total.
            _ => f64::INFINITY,
        }
    }

    /// A value or a reward, as a cost if the model's rewards are costs. This is its own inverse.
    pub fn reported(&self, value: f64) -> f64 {
        as_reported(value, self.facts.costs)
    }
}

fn as_reported(value: f64, costs: bool) -> f64 {
    if costs { 0.0 - value } else { value }
}

fn one_digit(number: f64) -> f64 {
    format!("{number:.0e}").parse().ok().filter(|rounded: &f64| rounded.is_finite()).unwrap_or(0.0)
}

fn observations(entry: &ModelEntry, mdp: &Mdp) -> Result<Option<Vec<usize>>, String> {
    if entry.aliased.is_empty() {
        return Ok(None);
    }
    let find = mdp.state_labels().finder(mdp.states());
    let mut observations: Vec<usize> = (0..mdp.states()).collect();
    for (group, labels) in (mdp.states()..).zip(&entry.aliased) {
        if labels.0.len() < 2 {
            return Err("aliased: each group needs two or more states, as in [[1, 3]]".to_owned());
        }
        for label in &labels.0 {
            let state =
                find(label).ok_or_else(|| format!("aliased: there is no state `{label}`"))?;
            if std::mem::replace(&mut observations[state], group) != state {
                return Err(format!("aliased: state {label} is listed twice; keep one"));
            }
        }
    }
    Ok(Some(observations))
}
