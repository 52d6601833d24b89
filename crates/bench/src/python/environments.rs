//! Gymnasium environments: the single steps that make one of a model, and the explorer behind
//! `tabrl.estimate_model`, which makes a model of one.

use std::sync::Arc;

use mdp_core::random::{Draw, Seed};
use mdp_core::settings::Whole;
use mdp_core::{Mdp, Simulator};
use pyo3::prelude::*;

use super::inputs::Arguments;
use super::model::{NativeModel, action_with_id};
use super::outputs::invalid;

/// The model must have no horizon. Actions are its ids, and each draw is 32 random bits.
#[pyclass(frozen, module = "tabrl._native")]
pub struct Sampler {
    mdp: Arc<Mdp>,
    world: Simulator,
}

#[pymethods]
impl Sampler {
    #[new]
    fn new(model: &NativeModel, mut options: Arguments) -> PyResult<Self> {
        let (mdp, given) = (model.mdp.clone(), options.take("time_limit")?);
        let time_limit = given.map_or_else(|| mdp.default_time_limit(), |Whole(limit)| limit);
        Ok(Self { world: Simulator::new(&mdp, time_limit).map_err(invalid)?, mdp })
    }

    fn time_limit(&self) -> u32 {
        self.world.time_limit()
    }

    fn start(&self, draw: u32) -> usize {
        self.world.start(Draw(draw))
    }

    /// The next state, the reward and whether the step terminates. An illegal action has none.
    fn step(&self, state: usize, id: usize, draw: u32) -> Option<(usize, f64, bool)> {
        let branch = self.world.outcome(state, action_with_id(&self.mdp, state, id)?, Draw(draw));
        Some((branch.next(), branch.reward, branch.terminated()))
    }

    /// The same for every outcome, each after its probability.
    fn outcomes(&self, state: usize, id: usize) -> Option<Vec<(f64, usize, f64, bool)>> {
        let pair = self.mdp.shape().pair(state, action_with_id(&self.mdp, state, id)?);
        Some(
            self.mdp
                .outcomes(pair)
                .map(|o| (o.probability, o.next, o.reward, o.terminated))
                .collect(),
        )
    }
}

/// See [`learners::Surveyor`].
#[pyclass(module = "tabrl._native")]
pub struct Surveyor(learners::Surveyor);

#[pymethods]
impl Surveyor {
    #[new]
    fn new(actions: usize, seed: u64) -> Self {
        Self(learners::Surveyor::new(actions, Seed::new(seed, 0)))
    }

    fn start(&mut self, state: usize) {
        self.0.start(state);
    }

    fn act(&mut self, state: usize) -> usize {
        self.0.act(state)
    }

    fn observe(&mut self, state: usize, action: usize, next: Option<usize>) {
        self.0.observe(state, action, next);
    }
}
