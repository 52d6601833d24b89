//! The agent that explores, and holds Q.

use mdp_core::random::Seed;
use mdp_core::settings::{SettingError, Settings};
use mdp_core::{ActionValues, Ending, Shape, Transition};

use super::{Agent, AgentSettings, StepSize, Table, TableSettings};
use crate::explore::{self, Explorer};
use crate::{Estimate, Exploration, Lookahead, Rule, Schedule, Step, Target, Task};

/// The settings that every control learner has. The default is `alpha=auto` and ε = 0.1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Control {
    pub(crate) table: TableSettings,
    pub(crate) exploration: Exploration,
}

impl Default for Control {
    fn default() -> Self {
        let table = TableSettings { alpha: StepSize::Auto, initial: 0.0 };
        Self { table, exploration: Exploration::default() }
    }
}

impl Control {
    /// Starts every value at 0, and learns with step size `alpha`.
    pub fn new(alpha: Schedule, exploration: Exploration) -> Self {
        Self { table: TableSettings { alpha: StepSize::Given(alpha), initial: 0.0 }, exploration }
    }

    /// Reads `alpha`, `initial`, and `explore` with its `epsilon`, `temperature` or `bonus`.
    pub fn read(settings: &mut Settings) -> Result<Self, SettingError> {
        Self::read_with(settings, StepSize::Auto)
    }

    /// The same with another default step size.
    pub(crate) fn read_with(
        settings: &mut Settings,
        alpha: StepSize,
    ) -> Result<Self, SettingError> {
        let table = TableSettings::read(settings, alpha)?;
        Ok(Self { table, exploration: Exploration::read(settings)? })
    }

    /// The same for a method that has no step size.
    pub(crate) fn read_without_alpha(settings: &mut Settings) -> Result<Self, SettingError> {
        let initial = TableSettings::read_initial(settings)?;
        let table = TableSettings { alpha: StepSize::Given(Schedule::fixed(1.0)), initial };
        Ok(Self { table, exploration: Exploration::read(settings)? })
    }
}

impl AgentSettings for Control {
    type Agent = Controller;

    fn agent(&self, task: &Task, seed: Seed) -> Controller {
        Controller {
            q: Table::new(task.shape.pairs(), self.table, task.gamma),
            shape: task.shape.clone(),
            gamma: task.gamma,
            explorer: Explorer::new(self.exploration, &task.shape, seed),
            committed: None,
        }
    }

    fn on_policy_target(&self) -> Target {
        self.exploration.on_policy_target()
    }
}

pub(crate) struct Controller {
    pub q: Table,
    pub shape: Shape,
    pub gamma: f64,
    explorer: Explorer,
    /// (s′, a′), if the next action was chosen before an update.
    committed: Option<(usize, usize)>,
}

impl Controller {
    /// Q(`state`, ·)
    #[inline(always)]
    pub fn row(&self, state: usize) -> &[f64] {
        &self.q[self.shape.pairs_of(state)]
    }

    /// max Q(`state`, ·)
    #[inline(always)]
    pub fn max(&self, state: usize) -> f64 {
        explore::max(self.row(state))
    }

    /// π(· | `state`) for the next choice.
    pub fn behaviour(&self, state: usize, probabilities: &mut Vec<f64>) {
        self.explorer.probabilities(state, self.row(state), probabilities);
    }

    /// Applies `rule` to one real, replayed or simulated step.
    #[inline(always)]
    pub fn learn<R: Rule>(&mut self, rule: R, step: &Transition) {
        if R::CHOOSES_FIRST {
            self.commit(step);
        }
        let (entry, target) = (self.entry(step), rule.target(&self.view(step, &self.q)));
        let alpha = self.q.visit(entry);
        self.q[entry] = rule.update(self.q[entry], alpha, target);
    }

    /// `step` as a rule sees it, with the values of s′ taken from `q`.
    #[inline(always)]
    pub fn view<'a>(&'a self, step: &Transition, q: &'a [f64]) -> Step<impl Lookahead + 'a> {
        let row = if step.terminated() { &[] } else { &q[self.shape.pairs_of(step.next)] };
        let next = NextState { agent: self, state: step.next, row };
        Step { reward: step.reward, gamma: self.gamma, terminated: step.terminated(), next }
    }

    /// Chooses a′ now, if the episode goes on. The next `act` takes it.
    #[inline(always)]
    fn commit(&mut self, step: &Transition) {
        if step.ending == Ending::Continuing {
            self.committed = Some((step.next, self.choose(step.next)));
        }
    }

    #[inline(always)]
    fn choose(&mut self, state: usize) -> usize {
        self.explorer.choose(state, &self.q[self.shape.pairs_of(state)])
    }
}

impl Agent for Controller {
    #[inline(always)]
    fn act(&mut self, state: usize) -> usize {
        let action = match self.committed.take() {
            Some((expected_state, action)) if expected_state == state => action,
            _ => self.choose(state),
        };
        self.q.tick();
        self.explorer.tick();
        action
    }

    #[inline(always)]
    fn entry(&self, step: &Transition) -> usize {
        self.shape.pair(step.state, step.action)
    }

    fn state_value(&self, state: usize) -> f64 {
        self.explorer.expected(state, self.row(state))
    }

    #[inline(always)]
    fn next_value(&mut self, step: &Transition) -> f64 {
        self.commit(step);
        self.view(step, &self.q).next.chosen()
    }

    fn gamma(&self) -> f64 {
        self.gamma
    }

    fn table(&mut self) -> &mut Table {
        &mut self.q
    }

    fn estimate(&self) -> Estimate {
        Estimate::Actions(ActionValues::from_entries(&self.shape, self.q.to_vec()))
    }
}

struct NextState<'a> {
    agent: &'a Controller,
    state: usize,
    /// Empty after termination.
    row: &'a [f64],
}

impl Lookahead for NextState<'_> {
    #[inline(always)]
    fn max(&self) -> f64 {
        if self.row.is_empty() { 0.0 } else { explore::max(self.row) }
    }

    #[inline(always)]
    fn expected(&self) -> f64 {
        if self.row.is_empty() { 0.0 } else { self.agent.explorer.expected(self.state, self.row) }
    }

    #[inline(always)]
    fn chosen(&self) -> f64 {
        self.agent.committed.map_or_else(|| self.expected(), |(_, action)| self.row[action])
    }
}
