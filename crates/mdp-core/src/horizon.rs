//! The stages of a finite horizon, and unrolling, which makes the steps left part of the state.

use crate::{Criterion, Labels, Mdp, MdpBuilder, ModelError, Outcome, Shape, bellman};

/// The most states times steps that [`Mdp::unrolled`] accepts.
const MAX_UNROLLED_STATES: usize = 10_000_000;

/// How the states are numbered once a horizon is unrolled: stage after stage, from the first step
/// to the deadline. The states at the deadline have no actions.
///
/// ```
/// let unrolling = mdp_core::Unrolling { states: 10, horizon: 3 };
/// assert_eq!(unrolling.join(7, 2), 17);
/// assert_eq!(unrolling.split(17), (7, 2));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "pickle", derive(serde::Serialize, serde::Deserialize))]
pub struct Unrolling {
    /// The number of states in one stage.
    pub states: usize,
    /// The number of steps.
    pub horizon: usize,
}

impl Unrolling {
    /// Refuses a horizon of 0, and one that would make too many states.
    pub fn checked(states: usize, horizon: usize) -> Result<Self, ModelError> {
        match states.saturating_mul(horizon) {
            _ if horizon == 0 => Err(ModelError::NoSteps("horizon")),
            ..=MAX_UNROLLED_STATES => Ok(Self { states, horizon }),
            _ => {
                Err(ModelError::TooLarge { what: "states times steps", limit: MAX_UNROLLED_STATES })
            }
        }
    }

    /// The number of states in all stages.
    pub fn all_states(self) -> usize {
        self.states.saturating_mul(self.horizon.saturating_add(1))
    }

    /// The unrolled state that stands for `state` with so many steps left.
    pub fn join(self, state: usize, steps_left: usize) -> usize {
        (self.horizon - steps_left) * self.states + state
    }

    /// The state and the steps left that an `unrolled` state stands for.
    pub fn split(self, unrolled: usize) -> (usize, usize) {
        (unrolled % self.states, self.horizon - unrolled / self.states)
    }

    /// The actions of all stages, given those of the `stage` with so many steps left.
    pub fn shape<'a>(self, stage: impl Fn(usize) -> &'a Shape) -> Shape {
        Shape::new((0..self.all_states()).map(|unrolled| match self.split(unrolled) {
            (_, 0) => 0,
            (state, steps_left) => stage(steps_left).actions(state),
        }))
    }
}

/// How the stages of an unrolled model repeat each other, so that a step at one is evidence at all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "pickle", derive(serde::Serialize, serde::Deserialize))]
pub struct Repetition {
    /// How its states are numbered.
    pub unrolling: Unrolling,
    /// Whether the last step pays terminal values too, which no earlier one shows.
    pub pays_at_deadline: bool,
}

impl Mdp {
    /// If the model was [unrolled](Self::unrolled) from one with no stages of its own: how they repeat.
    pub fn repetition(&self) -> Option<Repetition> {
        self.repetition
    }

    /// A task whose outcomes change over time, from its `stages` with 1, 2, … steps left.
    ///
    /// The first stage, which is the last of the list, gives the start and the terminal values.
    /// All must have the same states and action labels, and the same states must be terminal.
    pub fn from_stages(mut stages: Vec<Self>) -> Result<Self, ModelError> {
        let steps = stages.len();
        let first = stages.pop().ok_or(ModelError::NoSteps("horizon"))?;
        let terminal = |mdp: &Self| Vec::from_iter((0..mdp.states()).map(|s| mdp.is_terminal(s)));
        let is_alike = |stage: &Self| {
            terminal(stage) == terminal(&first) && stage.action_labels == first.action_labels
        };
        if !stages.iter().all(is_alike) {
            return Err(ModelError::UnlikeStages);
        }
        let criterion = Criterion::FiniteHorizon { steps, gamma: first.gamma };
        Self { later_stages: Some(stages), ..first }.with_criterion(criterion)
    }

    /// Whether the model was made [from stages](Self::from_stages). Its own actions and outcomes
    /// are then those of the first.
    pub fn has_stages(&self) -> bool {
        self.later_stages.is_some()
    }

    /// The actions and the outcomes with so many steps left, from 1.
    pub fn stage(&self, steps_left: usize) -> &Self {
        self.later_stages.as_ref().and_then(|later| later.get(steps_left - 1)).unwrap_or(self)
    }

    /// The model itself or, if it has stages, all of them, with 1, 2, … steps left.
    pub fn stages(&self) -> impl Iterator<Item = &Self> {
        self.later_stages.iter().flatten().chain([self])
    }

    /// Whether each state has the same actions here as in `other`, in the same order.
    pub fn has_actions_of(&self, other: &Self) -> bool {
        (&self.shape, &self.rows.action) == (&other.shape, &other.rows.action)
    }

    /// The model as a learner meets it. A finite horizon becomes part of the states, as
    /// [`Unrolling`] numbers them, and any other model is returned as it is.
    ///
    /// Unlike a time limit, the deadline terminates the episode. The last step also pays the
    /// terminal value of the state that it leads to.
    pub fn unrolled(self) -> Result<Self, ModelError> {
        let Some(horizon) = self.criterion().horizon() else { return Ok(self) };
        let unrolling = Unrolling::checked(self.states(), horizon)?;
        let [pairs, outcomes] =
            [self.shape.pairs(), self.outcome_count()].map(|count| count.saturating_mul(horizon));
        let mut builder = MdpBuilder::new(self.gamma);
        builder.reserve(unrolling.all_states(), pairs, outcomes)?;
        for (state, steps_left) in (0..unrolling.all_states()).map(|s| unrolling.split(s)) {
            let terminal_values = self.terminal_values().filter(|_| steps_left == 1);
            let at_this_stage = |outcome: Outcome| {
                let terminal_values = terminal_values.filter(|_| !outcome.terminated);
                let at_deadline = terminal_values.map_or(0.0, |values| values[outcome.next]);
                Outcome {
                    next: unrolling.join(outcome.next, steps_left - 1),
                    reward: bellman::target(outcome.reward, self.gamma, at_deadline),
                    ..outcome
                }
            };
            builder.state();
            if steps_left > 0 {
                let stage = self.stage(steps_left);
                for (action, pair) in stage.shape.pairs_of(state).enumerate() {
                    let outcomes = stage.outcomes(pair).map(at_this_stage);
                    builder.action(stage.action_id(state, action), outcomes);
                }
            }
        }
        let mut start = self.start.clone();
        start.resize(unrolling.all_states(), 0.0);
        let labels = Labels::unrolled(&self.state_labels, unrolling);
        builder.start(start).labels(labels, self.action_labels.clone());
        builder.time_limit(u32::try_from(horizon).ok());
        let mut unrolled = builder.build()?;
        unrolled.objective.sense = self.sense();
        let pays_at_deadline = self.terminal_values.is_some();
        let repetition = (!self.has_stages()).then_some(Repetition { unrolling, pays_at_deadline });
        Ok(Self { repetition, estimated_from: self.estimated_from, ..unrolled })
    }
}
