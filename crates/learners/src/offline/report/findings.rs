//! What a log says, as a report that is written as JSON or CSV. Every value here is a cost
//! if the log holds costs, and otherwise a reward.

use std::borrow::Cow;
use std::io::{self, Write};

use mdp_core::formats::{ANY, CsvWriter, Notice};
use mdp_core::json::{List, Number, StateColumns};
use mdp_core::{Labels, Mdp, Sense};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::offline::cross_fit::Fitter;
use crate::offline::fitting::Fit;
use crate::offline::log::{Log, Place};
use crate::offline::{Coverage, FitMethod, PolicyEvaluation, StartSource, Truth, ValueEstimate};

/// A policy fitted to a log, and how it compares with the logger.
///
/// It is serialised as `tabrl fit --json` prints it.
#[derive(Debug, Clone)]
pub struct FitReport {
    /// Whether the log shows a gain.
    pub verdict: Verdict,
    /// The fitted policy's value of the start, on data that did not choose it.
    pub held_out: ValueEstimate,
    /// The logger's value of the start.
    pub behavior: ValueEstimate,
    /// How much better the first is than the second. For costs, that is the saving.
    pub improvement: ValueEstimate,
    /// What the fitted policy changes, with the largest gain first.
    pub changes: Vec<Change>,
    /// By state: the fitted policy's value in the empirical model.
    pub values: Vec<f64>,
    /// The same for the start. The data that chose the policy flatters it.
    pub start_value: f64,
    /// For the pessimistic method, that value with the penalties left in.
    pub penalised_start_value: Option<f64>,
    /// What unseen states were taken to be worth, if there are any.
    pub unseen_value: Option<f64>,
    /// How far `values` can be from exact **in the empirical model**.
    pub error_bound: f64,
    /// The discount γ.
    pub gamma: f64,
    /// The method.
    pub method: FitMethod,
    /// Whether the values are costs.
    pub sense: Sense,
    /// Where the start distribution came from.
    pub start: StartSource,
    /// What the log covers.
    pub coverage: Coverage,
    /// The exact values, if a model was given.
    pub truth: Option<Truth>,
    /// The estimates for the policy that was given, if one was.
    pub evaluation: Option<PolicyEvaluation>,
    /// The time that all this took, once the log had been read.
    pub seconds: f64,
    /// What the reader of the given policy has to say.
    pub notices: Vec<Notice>,
    /// The empirical model. An unseen state has one action, which ends the episode for the unseen value.
    pub model: Mdp,
    pub(super) log: Log,
    pub(super) actions: Vec<Option<u32>>,
    /// By pair of every stage, and by pair of the first.
    pub(super) q: Vec<f64>,
    pub(super) visits: Vec<u64>,
}

/// What the interval of the improvement shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It lies above 0.
    Gain,
    /// It lies below 0.
    Loss,
    /// It holds 0, or there is none.
    Unclear,
}

impl Verdict {
    pub(super) fn of(improvement: ValueEstimate) -> Self {
        match improvement.interval {
            Ok(interval) if interval.low > 0.0 => Self::Gain,
            Ok(interval) if interval.high < 0.0 => Self::Loss,
            _ => Self::Unclear,
        }
    }
}

impl FitReport {
    /// The verdict, in a sentence.
    pub fn summary(&self) -> String {
        let shown = match (self.verdict, self.improvement.interval) {
            (_, Err(why)) => return format!("The log cannot show whether there is a gain: {why}."),
            (Verdict::Gain, _) => "a gain: the fitted policy beats the logger",
            (Verdict::Loss, _) => "a loss: the logger beats the fitted policy",
            _ => "no clear gain: the fitted policy may be no better than the logger",
        };
        format!("The log shows {shown}.")
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.values.len()
    }

    /// The names of the states.
    pub fn state_labels(&self) -> &Labels {
        &self.log.labels
    }

    /// The names of the log's actions.
    pub fn action_labels(&self) -> &Labels {
        &self.log.logged.action_labels
    }

    /// Each action that the log shows in `state`: the index of its label, its visits, and the fitted policy's Q.
    pub fn logged_actions(&self, state: usize) -> impl Iterator<Item = (usize, u64, f64)> + '_ {
        let pairs = self.log.place(state).pairs.zip(&self.q[self.log.shape.pairs_of(state)]);
        pairs.map(|(pair, &q)| (self.log.moves.action_ids[pair] as usize, self.visits[pair], q))
    }

    /// The index of the label of the action to take in `state`, unless the log shows none there.
    pub fn action_id(&self, state: usize) -> Option<usize> {
        self.logged_actions(state).nth(self.actions[state]? as usize).map(|(id, ..)| id)
    }

    /// The name of that action.
    pub fn action(&self, state: usize) -> Option<Cow<'_, str>> {
        self.action_id(state).map(|id| self.action_labels().get(id))
    }

    /// How often the log takes it.
    pub fn visits(&self, state: usize) -> u64 {
        self.actions[state]
            .map_or(0, |action| self.visits[self.log.place(state).pairs.start + action as usize])
    }

    /// Whether the task can go on in `state`, but the log shows no action there.
    pub fn is_unseen(&self, state: usize) -> bool {
        self.log.place(state).is_unseen()
    }

    /// The fitted policy's exact value of `state`, if a model has given it.
    pub fn true_value(&self, state: usize) -> Option<f64> {
        Some(self.truth.as_ref()?.values[state]).filter(|value| !value.is_nan())
    }

    /// Adds the entries of the report's JSON to `map`, except the lists that grow with the states.
    pub fn serialize_headline<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        map.serialize_entry("verdict", &self.verdict)?;
        map.serialize_entry("held_out", &self.held_out)?;
        map.serialize_entry("behavior", &self.behavior)?;
        map.serialize_entry("improvement", &self.improvement)?;
        map.serialize_entry("start_value", &Number(self.start_value))?;
        map.serialize_entry("penalised_start_value", &self.penalised_start_value.map(Number))?;
        map.serialize_entry("unseen_value", &self.unseen_value.map(Number))?;
        map.serialize_entry("error_bound", &Number(self.error_bound))?;
        map.serialize_entry("error_bound_concerns", "the empirical model, not the world")?;
        map.serialize_entry("gamma", &self.gamma)?;
        map.serialize_entry("method", &self.method.to_string())?;
        map.serialize_entry("start_from", &self.start)?;
        map.serialize_entry("coverage", &self.coverage)?;
        if let Some(truth) = &self.truth {
            map.serialize_entry("true_start_value", &Number(truth.start_value))?;
            map.serialize_entry("optimal_start_value", &Number(truth.optimal_start_value))?;
        }
        if let Some(evaluation) = &self.evaluation {
            map.serialize_entry("evaluation", evaluation)?;
        }
        map.serialize_entry("seconds", &self.seconds)
    }

    /// Writes the value of each state.
    pub fn write_values(&self, out: impl Write) -> io::Result<()> {
        let labels = self.state_labels();
        let mut table = CsvWriter::new(out, &labels.header(&["value", "unseen", "true_value"]))?;
        for (state, &value) in self.values.iter().enumerate() {
            table.state(labels, state).number(value).flag(self.is_unseen(state));
            table.optional_number(self.true_value(state)).end_row()?;
        }
        table.finish()
    }

    /// Writes the policy. Its last row says to act at random wherever there is no data.
    pub fn write_policy(&self, out: impl Write) -> io::Result<()> {
        let labels = self.state_labels();
        let header = labels.header(&["action"]);
        let mut table = CsvWriter::new(out, &header)?;
        for state in 0..self.states() {
            if let Some(action) = self.action(state) {
                table.state(labels, state).label(&action).end_row()?;
            }
        }
        header.iter().fold(&mut table, |row, _| row.label(ANY)).end_row()?;
        table.finish()
    }

    /// Writes how often each pair was tried.
    pub fn write_visits(&self, out: impl Write) -> io::Result<()> {
        let labels = self.state_labels();
        let mut table = CsvWriter::new(out, &labels.header(&["action", "visits"]))?;
        for state in 0..self.states() {
            for (action, visits, _) in self.logged_actions(state) {
                table.state(labels, state).label(&self.action_labels().get(action));
                table.integer(visits).end_row()?;
            }
        }
        table.finish()
    }
}

/// A state in which the logger does not always take the fitted action.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Change {
    /// The state.
    pub state: usize,
    /// The logger's most usual action there, as an index of [`action_labels`](super::FitReport::action_labels).
    pub usual_action: usize,
    /// The share of the steps in which it took that.
    pub usual_share: f64,
    /// This state's part of the improvement that the empirical model claims.
    pub gain: f64,
}

/// What a fitted policy does differently in the states that the logger meets, and what each
/// difference is claimed to gain. The largest gain comes first.
///
/// By the performance difference lemma, the claimed improvement is a sum over the states. V and Q are
/// the fitted policy's, and d is the logger's occupancy.
///
/// ```text
/// gain(s) = d(s) · (V(s) − Σ_a logger(a|s) Q(s,a))
/// ```
pub fn changes(fitter: &Fitter, fit: &Fit) -> Vec<Change> {
    let (log, model, occupancy) = (fitter.log, &fitter.whole.model, &fitter.logger_occupancy);
    let change = |at: Place| {
        let (q, chance) =
            (|pair| model.q(&at, pair, &fit.values), |pair| model.logger_chance(&at, pair));
        let fitted = at.pairs.start + fit.actions[at.index]? as usize;
        let usual = at.pairs.clone().rev().max_by_key(|&pair| model.pairs[pair].visits as u64)?;
        let today: f64 = at.pairs.clone().map(|pair| chance(pair) * q(pair)).sum();
        Some(Change {
            state: at.index,
            usual_action: log.moves.action_ids[usual] as usize,
            usual_share: chance(usual),
            gain: log.unit.abs() * occupancy[at.index] * (q(fitted) - today),
        })
    };
    let has_choice = |at: &Place| at.pairs.len() > 1 && occupancy[at.index] > 0.0;
    let mut changes: Vec<Change> = log.places().filter(has_choice).filter_map(change).collect();
    changes.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    changes
}

#[derive(Serialize)]
struct ChangeJson<Label> {
    state: Label,
    usual_action: Label,
    usual_share: f64,
    action: Option<Label>,
    gain: Number,
}

impl Serialize for FitReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let change = |&Change { state, usual_action, usual_share, gain }| ChangeJson {
            state: self.state_labels().get(state),
            usual_action: self.action_labels().get(usual_action),
            usual_share,
            action: self.action(state),
            gain: Number(gain),
        };
        let (labels, states) = (self.state_labels(), 0..self.states());
        let mut map = serializer.serialize_map(None)?;
        self.serialize_headline(&mut map)?;
        // The lists that grow with the states are streamed.
        map.serialize_entry("changes", &List(self.changes.iter().map(change)))?;
        map.serialize_entry("states", &List(states.clone().map(|state| labels.get(state))))?;
        if labels.columns().is_some() {
            map.serialize_entry("state_columns", &StateColumns(labels, states.len()))?;
        }
        map.serialize_entry("values", &List(self.values.iter().copied().map(Number)))?;
        map.serialize_entry("policy", &List(states.clone().map(|state| self.action(state))))?;
        map.serialize_entry("visits", &List(states.map(|state| self.visits(state))))?;
        if let Some(truth) = &self.truth {
            map.serialize_entry("true_values", &List(truth.values.iter().copied().map(Number)))?;
        }
        map.end()
    }
}
