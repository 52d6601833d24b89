//! Single steps of a model, for a Gymnasium environment.

use std::sync::Arc;

use mdp_core::random::Draw;
use mdp_core::settings::Whole;
use mdp_core::{Mdp, Simulator};
use pyo3::prelude::*;

use super::arguments::Arguments;
use super::error::invalid;
use super::model::{NativeModel, action_with_id};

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
