//! Gymnasium's table `P`, gathered entry by entry.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::formats::input::excerpt;
use crate::formats::numbering::{LabelColumn, Numbering, check_length};
use crate::formats::outcomes::OutcomeList;
use crate::formats::reading::{ReadModel, ReadOptions};
use crate::settings::Whole;
use crate::{FileProblem, GridLayout, Label, Labels, MdpBuilder, ModelError, Outcome};

/// A table of state → action → outcomes, as Gymnasium's `P` is.
///
/// ```
/// use mdp_core::formats::{GymnasiumTable, ModelSource};
/// use mdp_core::Outcome;
///
/// let mut table = GymnasiumTable::default();
/// table.state(0.into())?;
/// table.action("quit".into())?;
/// table.outcome(Outcome::ending_in(0.into(), 1.0, 5.0))?;
/// let source = ModelSource { gamma: Some(0.9), ..ModelSource::new("P") };
/// assert_eq!(source.load_gymnasium(table)?.mdp.mean_reward(0), 5.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct GymnasiumTable {
    /// The states, the actions and the next states. The rows are those of an [`OutcomeList`].
    labels: [LabelColumn; 3],
    probability: Vec<f64>,
    reward: Vec<f64>,
    terminated: Vec<bool>,
    pub(super) fields: Fields,
}

/// What may stand beside `P`.
#[derive(Debug, Default, Serialize)]
pub(super) struct Fields {
    pub gamma: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_limit: Option<Whole<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminal_value: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub minimize: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub states: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_columns: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actions: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layout: Option<GridLayout>,
    pub start: Option<Start>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "`start` must list a probability for each state")]
pub(super) enum Start {
    InOrder(Vec<f64>),
    ByLabel(BTreeMap<String, f64>),
}

impl GymnasiumTable {
    /// Begins a state. One that is given no action is terminal.
    pub fn state(&mut self, label: Label) -> Result<(), ModelError> {
        let [state, action, next] = &mut self.labels;
        state.push(Some(label));
        action.push(None);
        next.push(None);
        self.push_numbers(f64::NAN, f64::NAN, false)
    }

    /// Begins an action of the current state.
    ///
    /// # Panics
    /// If no state has been begun.
    pub fn action(&mut self, label: Label) -> Result<(), ModelError> {
        // An outcome of probability 0 stands for the action, so that the builder notices if it
        // gets no other.
        let [state, action, next] = &mut self.labels;
        let current = state.repeat_last();
        next.push(Some(state.label(current)));
        action.push(Some(label));
        self.push_numbers(0.0, 0.0, false)
    }

    /// Adds an outcome of the current action.
    ///
    /// # Panics
    /// If no state has been begun.
    pub fn outcome(&mut self, outcome: Outcome<Label>) -> Result<(), ModelError> {
        let [state, action, next] = &mut self.labels;
        state.repeat_last();
        action.repeat_last();
        next.push(Some(outcome.next));
        self.push_numbers(outcome.probability, outcome.reward, outcome.terminated)
    }

    /// Sets each state's chance of starting an episode, in the order of the states.
    pub fn start(&mut self, probabilities: Vec<f64>) {
        self.fields.start = Some(Start::InOrder(probabilities));
    }

    /// Sets the limit on the length of a simulated episode.
    pub fn time_limit(&mut self, steps: Option<u32>) {
        self.fields.time_limit = steps.map(Whole);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.reward.is_empty()
    }

    fn push_numbers(
        &mut self,
        probability: f64,
        reward: f64,
        ends: bool,
    ) -> Result<(), ModelError> {
        self.probability.push(probability);
        self.reward.push(reward);
        self.terminated.push(ends);
        MdpBuilder::check_size(0, self.reward.len())
    }

    pub(in crate::formats) fn build(self, options: ReadOptions) -> Result<ReadModel, FileProblem> {
        let Self { labels, probability, reward, terminated, fields } = self;
        if reward.is_empty() {
            let form = "{state: {action: [[p, next, reward, terminated]]}}";
            return Err(format!("there is no state; give {form}").into());
        }
        let labels = labels.map(|column| vec![column]);
        let mut list = OutcomeList::new(labels, &[], probability, reward, terminated)?;
        if list.missing_labels() != [None; 3] {
            return Err("a numbered state or action is missing (NA or NaN); fill it in".into());
        }
        let listed = list.listed();
        if let Some(&row) = list.rows_to_nowhere(&listed).first() {
            let next = excerpt(&list.states.labels.get(list.next[row] as usize));
            let problem = format!("an outcome leads to state {next}, which has no entry");
            return Err(format!("{problem}; add it, as \"{next}\": {{}} if it is terminal").into());
        }
        rename("state", fields.states, &mut list.states)?;
        rename("action", fields.actions, &mut list.actions)?;
        if let Some(columns) = fields.state_columns.filter(|columns| columns.len() > 1) {
            list.states.labels = list.states.labels.in_columns(columns);
        }

        let mut builder = MdpBuilder::new(options.discount(fields.gamma)?);
        if let Some(start) = fields.start {
            builder.start(match start {
                Start::InOrder(given) => for_all_states(given, &listed),
                Start::ByLabel(given) => {
                    let given = Vec::from_iter(given);
                    list.states.labels.distribution(listed.len(), &given, options.normalize)?
                }
            });
        }
        if let Some(values) = fields.terminal_value {
            builder.terminal_values(for_all_states(values, &listed));
        }
        if let Some(layout) = fields.layout {
            builder.layout(layout);
        }
        builder.time_limit(fields.time_limit.map(|steps| steps.0)).normalize(options.normalize);
        let mdp = list.build(builder, 0..list.state.len()).map_err(|fault| fault.problem)?;
        Ok(ReadModel { mdp, costs: fields.minimize, remarks: Vec::new() })
    }
}

/// Replaces each label, which is then a number, by the name at that place in `names`.
fn rename(
    what: &'static str,
    names: Option<Vec<String>>,
    numbering: &mut Numbering,
) -> Result<(), FileProblem> {
    let Some(names) = names else { return Ok(()) };
    names.iter().try_for_each(|name| check_length(what, name))?;
    let known: foldhash::HashSet<&str> = names.iter().map(String::as_str).collect();
    let name = |index| {
        let label = numbering.labels.get(index);
        let name = label.parse().ok().and_then(|place: usize| names.get(place)).map(String::as_str);
        let name = name.or_else(|| known.get(&*label).copied()).map(String::from);
        name.ok_or_else(|| format!("`{what}s` has no name for {what} {}; add one", excerpt(&label)))
    };
    let names = (0..numbering.count).map(name).collect::<Result<_, _>>()?;
    numbering.labels = Labels::distinct(what, names)?;
    Ok(())
}

/// A state that only ends episodes need have no entry, in a list as in `P`. It gets 0.
fn for_all_states(given: Vec<f64>, listed: &[bool]) -> Vec<f64> {
    if given.len() != listed.iter().filter(|&&listed| listed).count() {
        return given;
    }
    let mut given = given.into_iter();
    listed.iter().map(|&listed| listed.then(|| given.next()).flatten().unwrap_or(0.0)).collect()
}
