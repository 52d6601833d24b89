//! One run's agent, as its method sees it, and the settings from which it is made.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use mdp_core::random::Word;
use mdp_core::sampling::Rows;
use mdp_core::settings::{SettingError, Settings};
use mdp_core::{Policy, Transition};

use super::{
    Behaviour, Bootstrap, Exploration, Explorer, Lookahead, Rate, Recorder, Step, StepSize,
    Valuation, greedy, move_toward,
};

/// A step, with its places in the agent's table. It dereferences to its [`Transition`].
#[derive(Debug, Clone, Copy, derive_more::Deref)]
pub struct Experience {
    /// The entry that holds V(s), or Q(s,a).
    pub entry: usize,
    /// s′; or after termination [`Agent::end`], so that a target needs no mask.
    pub successor: usize,
    /// γ (1 − d)
    pub(crate) discount: f64,
    /// The entry of (s′,a′), if a′ has been chosen.
    pub(crate) next_entry: Option<usize>,
    #[deref]
    pub(crate) transition: Transition,
}

/// The value of an entry and its count of visits, as they once were.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Snapshot {
    value: f64,
    visits: f64,
}

/// The table of one run, with its step sizes and its way to act.
///
/// A predictor holds V and follows a given policy. A controller holds Q and explores. A method that
/// speaks only of entries serves both.
pub struct Agent<'a> {
    /// V or Q, by entry. Change only the [`entries`](Self::entries) of states that have actions. The
    /// rest is the row of the end, which is 0, and padding, which is NaN.
    pub values: &'a mut [f64],
    /// The discount γ.
    pub gamma: f64,
    /// By entry; empty unless α counts them.
    pub(crate) visits: &'a mut [f64],
    pub(crate) alpha: Rate,
    pub(crate) explorer: &'a mut Explorer,
    pub(crate) rows: Rows<'a>,
    pub(crate) predicts: bool,
    pub(crate) recorder: Option<&'a Recorder>,
}

impl Agent<'_> {
    /// A state after the model's last, which stands for termination. Its values are 0.
    pub fn end(&self) -> usize {
        self.rows.end
    }

    /// The entries of `state`: one for each action, or for a predictor just one.
    #[inline(always)]
    pub fn entries(&self, state: usize) -> Range<usize> {
        self.rows.of(state)
    }

    /// Q(`state`, ·)
    #[inline(always)]
    pub fn row(&self, state: usize) -> &[f64] {
        &self.values[self.entries(state)]
    }

    /// max Q(`state`, ·)
    #[inline(always)]
    pub fn max(&self, state: usize) -> f64 {
        greedy::max(&self.values[self.rows.padded(state)])
    }

    /// The value of `state` under the agent's own behaviour: V(s), or Σ π(a|s) Q(s,a).
    #[inline(always)]
    pub fn expected(&self, state: usize) -> f64 {
        match state {
            _ if self.predicts => self.values[state],
            // The compiler can then see the length of the row, and the end needs no branch.
            _ if self.rows.are_full() && self.explorer.exploring.is_some() => {
                self.explorer.expected(state, &self.values[self.rows.padded(state)])
            }
            _ if state == self.end() => 0.0,
            _ => self.explorer.expected(state, self.row(state)),
        }
    }

    /// The value of what the agent does after `step`: V(s′), or as [`Lookahead::chosen`].
    #[inline(always)]
    pub fn next_value(&self, step: &Experience) -> f64 {
        match step.next_entry {
            _ if self.predicts => self.values[step.successor],
            Some(entry) => self.values[entry],
            None if step.terminated() => 0.0,
            None => self.explorer.expected_apart(step.successor, self.row(step.successor)),
        }
    }

    /// π(`action` | `state`), for a controller's next choice there.
    #[inline(always)]
    pub fn probability(&self, state: usize, action: usize) -> f64 {
        self.explorer.probability(state, self.row(state), action)
    }

    /// Counts an update of `entry`, and returns its step size α.
    #[inline(always)]
    pub fn visit(&mut self, entry: usize) -> f64 {
        self.alpha.visit(self.visits, entry)
    }

    /// The step size that the next [`visit`](Self::visit) would return.
    #[inline(always)]
    pub fn step_size(&self, entry: usize) -> f64 {
        self.alpha.peek(self.visits, entry)
    }

    /// Moves `entry` toward `target` by its step size.
    #[inline(always)]
    pub fn learn(&mut self, entry: usize, target: f64) {
        let alpha = self.visit(entry);
        self.learn_by(entry, alpha, target);
    }

    /// The same by a step size `alpha` of the method's own.
    #[inline(always)]
    pub fn learn_by(&mut self, entry: usize, alpha: f64, target: f64) {
        self.set(entry, alpha, target, move_toward(self.values[entry], alpha, target));
    }

    /// Gives `entry` the new `value`, which has come from `alpha` and `target`.
    #[inline(always)]
    pub(crate) fn set(&mut self, entry: usize, alpha: f64, target: f64, value: f64) {
        if let Some(recorder) = self.recorder {
            recorder.record(self.rows, entry, [self.values[entry], alpha, target, value]);
        }
        self.values[entry] = value;
    }

    /// Returns `next_value`, and tells any recorder that a target is made from it.
    pub(crate) fn bootstrapping(
        &self,
        reward: f64,
        successor: usize,
        valuation: Valuation,
        next_value: f64,
    ) -> f64 {
        if let Some(recorder) = self.recorder {
            let next = (successor != self.end()).then_some(successor);
            recorder.bootstrap.set(Some(Bootstrap { reward, next, valuation, next_value }));
        }
        next_value
    }

    pub(crate) fn snapshot(&self, entry: usize) -> Snapshot {
        let visits = if self.visits.is_empty() { 0.0 } else { self.visits[entry] };
        Snapshot { value: self.values[entry], visits }
    }

    /// Undoes any updates that `entry` has had since its `snapshot`.
    #[inline(always)]
    pub(crate) fn restore(&mut self, entry: usize, snapshot: Snapshot) {
        if let Some(recorder) = self.recorder {
            recorder.forget(self.rows, entry);
        }
        self.values[entry] = snapshot.value;
        if !self.visits.is_empty() {
            self.visits[entry] = snapshot.visits;
        }
    }

    /// The same agent, whose rows are full, in a form that lets the compiler see their `width`.
    pub(crate) fn with_width(&mut self, width: usize) -> Agent<'_> {
        let Self { values, visits, explorer, .. } = self;
        Agent { values, visits, explorer, rows: self.rows.as_full(width), recorder: None, ..*self }
    }

    /// `step` as a [`Rule`](crate::Rule) sees it.
    #[inline(always)]
    pub fn view<'a>(&'a self, step: &'a Experience) -> Step<impl Lookahead> {
        let next = NextState { agent: self, step };
        let (value, terminated) = (self.values[step.entry], step.terminated());
        Step {
            value,
            reward: step.reward,
            gamma: self.gamma,
            discount: step.discount,
            terminated,
            next,
        }
    }

    /// Finds the places of `step`.
    #[inline(always)]
    pub(crate) fn locate(&self, step: &Transition) -> Experience {
        let action = if self.predicts { 0 } else { step.action };
        Experience {
            entry: self.entries(step.state).start + action,
            successor: select_unpredictable(step.terminated(), self.end(), step.next),
            discount: if step.terminated() { 0.0 } else { self.gamma },
            next_entry: None,
            transition: *step,
        }
    }

    #[inline(always)]
    pub(crate) fn choose(&mut self, word: Word, state: usize) -> usize {
        let (row, legal) = (&self.values[self.rows.padded(state)], self.entries(state).len());
        self.explorer.choose_with(word, state, row, legal)
    }
}

struct NextState<'a> {
    agent: &'a Agent<'a>,
    step: &'a Experience,
}

impl NextState<'_> {
    fn valued(&self, valuation: Valuation, value: f64) -> f64 {
        self.agent.bootstrapping(self.step.reward, self.step.successor, valuation, value)
    }
}

impl Lookahead for NextState<'_> {
    #[inline(always)]
    fn max(&self) -> f64 {
        self.valued(Valuation::Max, self.agent.max(self.step.successor))
    }

    #[inline(always)]
    fn expected(&self) -> f64 {
        self.valued(Valuation::Expected, self.agent.expected(self.step.successor))
    }

    #[inline(always)]
    fn chosen(&self) -> f64 {
        let action = |entry: usize| entry.wrapping_sub(self.agent.rows.first(self.step.successor));
        let valuation =
            self.step.next_entry.map(action).map_or(Valuation::Expected, Valuation::Chosen);
        self.valued(valuation, self.agent.next_value(self.step))
    }
}

/// The settings that every control learner has. The default is `alpha=auto` and ε = 0.1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Control {
    /// The step size.
    pub alpha: StepSize,
    /// Every value at the start.
    pub initial: f64,
    /// How actions are chosen.
    pub exploration: Exploration,
}

impl Default for Control {
    fn default() -> Self {
        Self::new(StepSize::Auto, Exploration::default())
    }
}

impl Control {
    /// Starts every value at 0, and learns with step size `alpha`.
    pub fn new(alpha: impl Into<StepSize>, exploration: Exploration) -> Self {
        Self { alpha: alpha.into(), initial: 0.0, exploration }
    }

    /// Reads `alpha`, `initial`, and `explore` with its `epsilon`, `temperature` or `bonus`.
    pub fn read(settings: &mut Settings) -> Result<Self, SettingError> {
        Self::read_with(settings, StepSize::Auto)
    }

    /// The same, with another default step size.
    pub fn read_with(settings: &mut Settings, alpha: StepSize) -> Result<Self, SettingError> {
        let alpha = StepSize::read(settings, alpha)?;
        Self::read_without_alpha(settings, alpha)
    }

    /// The same, for a method whose step size is not a setting.
    pub(crate) fn read_without_alpha(
        settings: &mut Settings,
        alpha: StepSize,
    ) -> Result<Self, SettingError> {
        let initial = read_initial(settings)?;
        Ok(Self { alpha, initial, exploration: Exploration::read(settings)? })
    }
}

/// The settings of an agent for control, which converts from [`Control`], or for prediction.
#[derive(Debug, Clone)]
pub struct AgentSettings {
    pub(crate) alpha: StepSize,
    pub(crate) initial: f64,
    pub(crate) behaviour: Behaviour,
}

impl AgentSettings {
    /// An agent that follows `policy` and holds V, which starts at `initial`.
    pub fn prediction(policy: &Arc<Policy>, alpha: StepSize, initial: f64) -> Self {
        Self { alpha, initial, behaviour: Behaviour::Follow(policy.clone()) }
    }

    /// The same, reading `alpha` and `initial`.
    pub fn read_prediction(
        settings: &mut Settings,
        policy: &Arc<Policy>,
        alpha: StepSize,
    ) -> Result<Self, SettingError> {
        Ok(Self::prediction(policy, StepSize::read(settings, alpha)?, read_initial(settings)?))
    }
}

impl From<Control> for AgentSettings {
    fn from(Control { alpha, initial, exploration }: Control) -> Self {
        Self { alpha, initial, behaviour: Behaviour::Explore(exploration.0) }
    }
}

fn read_initial(settings: &mut Settings) -> Result<f64, SettingError> {
    settings.number("initial", 0.0, -1e100..=1e100)
}
