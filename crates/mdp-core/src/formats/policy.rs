//! Policies as tables of `state,action[,probability]`, or as arrays.

use std::io::{self, Write};
use std::path::Path;

use foldhash::HashMap;

use super::arrays::{Array, read_npz_array};
use super::input::excerpt;
use super::numbering::{MISSING, Numbering};
use super::table::{Column, ColumnKind, Fault, Origin, Table, TableInput};
use super::{CsvWriter, Notice, Renames};
use crate::builder::rescale;
use crate::labels::{normal_form, with_stage};
use crate::{FileError, FileProblem, Labels, Mdp, ModelError, PairTable, Policy};

/// In a policy file, the state that stands for all those not listed, and the action that stands for
/// a uniform choice.
pub const ANY: &str = "*";

const STATE: usize = 0;
const ACTION: usize = 1;
const PROBABILITY: usize = 2;
const STEPS_LEFT: usize = 3;
const COLUMNS: &[Column] = &[
    Column::required("state", ColumnKind::Label).or(&["idstate", "s"]),
    Column::required("action", ColumnKind::Label).or(&["idaction", "a"]),
    Column::optional("probability", ColumnKind::Number).or(&["prob", "p"]),
    Column::optional("steps_left", ColumnKind::Number),
];

/// Reads a policy for `mdp` from a table, or from `FILE.npz:ARRAY`.
///
/// A state may be left out if the choice there cannot matter, or if there is a row for [`ANY`].
/// On an unrolled model, a row with no `steps_left` covers every stage that has no row of its own.
/// It also returns what the user should be told.
pub fn read_policy(path: &Path, mdp: &Mdp) -> Result<(Policy, Vec<Notice>), FileError> {
    let name = path.to_string_lossy();
    let (file, array) = name.rsplit_once(':').unwrap_or((&name, "policy"));
    if file.ends_with(".npz") {
        let policy = read_npz_array(Path::new(file), array).and_then(|a| policy_from_array(a, mdp));
        return Ok((policy.map_err(|problem| FileError::new(path, problem))?, Vec::new()));
    }
    let table = PolicyTable::new(path, mdp.state_labels())?;
    Ok((table.policy(mdp)?, table.notices))
}

/// A policy file as it stands, not yet matched to any model.
#[derive(Debug)]
pub struct PolicyTable {
    /// What the user should be told.
    pub notices: Vec<Notice>,
    origin: Origin,
    actions: Vec<String>,
    /// By the normal form of a state's label: the place of its choices.
    by_state: HashMap<String, usize>,
    choices: Vec<Vec<PolicyFileRow>>,
}

/// One row of a policy file.
#[derive(Debug)]
struct PolicyFileRow {
    action: usize,
    probability: f64,
    row: usize,
}

impl PolicyTable {
    /// Reads a path or a [`Frame`](super::Frame), whose states may span the columns of `states`.
    ///
    /// A row with no action says nothing, as for a terminal state.
    pub fn new<'a>(input: impl Into<TableInput<'a>>, states: &Labels) -> Result<Self, FileError> {
        let input = input.into();
        let whole = || Table::read(input, COLUMNS, &Renames::default());
        let mut table = match states.columns() {
            None => whole()?,
            Some(columns) => {
                let parts =
                    Renames::new([("state", columns.join("+").as_str())]).unwrap_or_default();
                Table::read(input, COLUMNS, &parts).or_else(|error| whole().map_err(|_| error))?
            }
        };
        Self::from_table(&mut table).map_err(|fault| table.origin.locate(fault))
    }

    fn from_table(table: &mut Table) -> Result<Self, Fault> {
        let any = vec![ANY; table.names(STATE).len()].join("+");
        let (states, state) = Numbering::of("state", table.labels(STATE))?;
        let (actions, action) = Numbering::of("action", table.labels(ACTION))?;
        let (probabilities, steps_left) = (table.numbers(PROBABILITY), table.numbers(STEPS_LEFT));
        let given = |column: &[f64], row: usize| column.get(row).copied().filter(|x| !x.is_nan());

        let (mut by_state, mut choices) = (HashMap::default(), Vec::new());
        for row in (0..table.rows).filter(|&row| action[row] != MISSING) {
            let probability = given(&probabilities, row).unwrap_or(1.0);
            if state[row] == MISSING {
                return Err(table.missing(row, STATE));
            } else if !(0.0..=1.0).contains(&probability) {
                let remedy = "give a number from 0 to 1";
                return Err(table.refuse(row, PROBABILITY, probability, remedy));
            }
            let label = states.labels.get(state[row] as usize);
            let label = if label == any { ANY.into() } else { normal_form(&label) };
            let label = given(&steps_left, row)
                .map_or_else(|| label.to_string(), |steps_left| with_stage(&label, steps_left));
            let respelt = respelt_from_format_1(&label);
            let place = *by_state.entry(label).or_insert_with(|| {
                choices.push(Vec::new());
                choices.len() - 1
            });
            if let Some(respelt) = respelt {
                by_state.entry(respelt).or_insert(place);
            }
            choices[place].push(PolicyFileRow { action: action[row] as usize, probability, row });
        }
        let notices = Vec::from_iter(table.unused_columns().map(|text| table.origin.notice(text)));
        let actions = (0..actions.count).map(|action| actions.labels.get(action).into()).collect();
        Ok(Self { origin: std::mem::take(&mut table.origin), notices, actions, by_state, choices })
    }

    /// The labels and the probabilities of the actions in `state`, which is one of `states`.
    pub fn choices(&self, states: &Labels, state: usize) -> Result<Vec<(&str, f64)>, FileError> {
        let place = self.place_for(states, state);
        let place = place.ok_or_else(|| self.gives_no_action(&states.get(state)))?;
        let choices = self.choices[place].iter();
        let mut probabilities: Vec<f64> = choices.clone().map(|row| row.probability).collect();
        self.rescale(states, state, &mut probabilities)?;
        Ok(choices.map(|row| self.actions[row.action].as_str()).zip(probabilities).collect())
    }

    /// Where the choices are that apply to a state.
    fn place_for(&self, states: &Labels, state: usize) -> Option<usize> {
        let place = |label: &str| self.by_state.get(label).copied();
        let own = match states.stage_of(state) {
            None => place(&normal_form(&states.get(state))),
            Some((label, steps_left)) => place(&with_stage(&normal_form(&label), steps_left))
                .or_else(|| place(&normal_form(&label)))
                .or_else(|| place(&with_stage(ANY, steps_left))),
        };
        own.or_else(|| place(ANY))
    }

    /// The policy for `mdp`.
    pub fn policy(&self, mdp: &Mdp) -> Result<Policy, FileError> {
        let find_id = mdp.action_labels().finder(usize::MAX);
        let ids: Vec<Option<usize>> = self.actions.iter().map(|label| find_id(label)).collect();
        let mut probabilities = PairTable::filled(mdp.shape(), 0.0);
        let (mut used, mut unlisted) = (vec![false; self.choices.len()], Vec::new());
        let mut legal: HashMap<usize, usize> = HashMap::default();
        for state in 0..mdp.states() {
            let place = self.place_for(mdp.state_labels(), state);
            place.into_iter().for_each(|place| used[place] = true);
            let row = probabilities.row_mut(state);
            let share = 1.0 / row.len() as f64;
            let Some(place) = place.filter(|_| !row.is_empty()) else {
                row.fill(share);
                unlisted.push(state);
                continue;
            };
            legal.clear();
            legal.extend((0..row.len()).map(|action| (mdp.action_id(state, action), action)));
            for choice in &self.choices[place] {
                let label = &self.actions[choice.action];
                match ids[choice.action].and_then(|id| legal.get(&id)) {
                    Some(&action) => row[action] += choice.probability,
                    None if label == ANY => {
                        row.iter_mut().for_each(|p| *p += choice.probability * share)
                    }
                    None if choice.probability == 0.0 => {}
                    None => {
                        let action = mdp.find_action(state, label);
                        let action = action.map_err(|error| self.error_at(choice.row, error))?;
                        row[action] += choice.probability;
                    }
                }
            }
        }

        let is_stray = |(label, place): &(&String, &usize)| !used[**place] && *label != ANY;
        let strays = self.by_state.iter().filter(is_stray);
        if let Some((row, label)) =
            strays.map(|(label, &at)| (self.choices[at][0].row, label)).min()
        {
            return Err(self.error_at(row, mdp.unknown_state(&excerpt(label))));
        }
        if let Some(state) = first_that_matters(mdp, &unlisted) {
            return Err(self.gives_no_action(&mdp.state_label(state)));
        }
        for state in (0..mdp.states()).filter(|&state| !mdp.is_terminal(state)) {
            self.rescale(mdp.state_labels(), state, probabilities.row_mut(state))?;
        }
        Policy::stochastic(mdp, probabilities).map_err(|error| self.origin.locate(error.into()))
    }

    fn error_at(&self, row: usize, problem: impl Into<FileProblem>) -> FileError {
        self.origin.locate(Fault::at(row, problem))
    }

    /// Refuses the `probabilities` of a state unless they sum to 1, up to rounding.
    fn rescale(
        &self,
        states: &Labels,
        state: usize,
        probabilities: &mut [f64],
    ) -> Result<(), FileError> {
        if rescale(probabilities, false) {
            return Ok(());
        }
        let sum: f64 = probabilities.iter().sum();
        let problem = format!("has probabilities that sum to {sum}, not 1");
        let row = self.place_for(states, state).map(|place| self.choices[place][0].row);
        let problem = policy_error(&states.get(state), problem).into();
        Err(self.origin.locate(Fault { row, problem }))
    }

    fn gives_no_action(&self, state: &str) -> FileError {
        let remedy = format!("add a row for it, or the row {ANY},{ANY} to act at random elsewhere");
        self.origin.locate(policy_error(state, format!("gives no action; {remedy}")).into())
    }
}

/// A policy of format 1 has no `steps_left`, and may write `1.0@3` for the state that is now `1@3`.
fn respelt_from_format_1(label: &str) -> Option<String> {
    label.rsplit_once('@').map(|(state, steps_left)| with_stage(&normal_form(state), steps_left))
}

fn policy_error(state: &str, problem: String) -> ModelError {
    ModelError::Policy { state: state.to_owned(), problem }
}

/// The policy that takes the action with each of these `labels`, by state. That of a terminal state is ignored.
pub fn policy_from_actions(labels: &[i64], mdp: &Mdp) -> Result<Policy, FileProblem> {
    let labels_are_ids = mdp.action_labels().names().is_none();
    let find = |(state, &label): (usize, &i64)| {
        if state >= mdp.states() || mdp.is_terminal(state) {
            return Ok(0);
        }
        let has_label =
            |&action: &usize| labels_are_ids && mdp.action_id(state, action) as i64 == label;
        let by_id = (0..mdp.shape().actions(state)).find(has_label);
        by_id
            .map_or_else(|| mdp.find_action(state, &label.to_string()), Ok)
            .map(|action| action as u32)
    };
    let actions = labels.iter().enumerate().map(find).collect::<Result<_, _>>()?;
    Ok(Policy::deterministic(mdp, actions)?)
}

/// The policy that an array gives: an action id for each state, or a probability for each id.
pub fn policy_from_array(array: Array, mdp: &Mdp) -> Result<Policy, FileProblem> {
    let states = mdp.states();
    let width = match *array.shape() {
        [rows] if rows == states => None,
        [rows, width] if rows == states => Some(width),
        _ => {
            return Err(
                array.refuse_shape(&format!("a policy needs ({states}) or ({states}, actions)"))
            );
        }
    };
    let (entries, strides) = (array.floats()?, array.strides());
    let mut table = PairTable::from_fn(mdp.shape(), |state, action| {
        match (mdp.action_id(state, action), width) {
            (id, None) => f64::from(entries[state] == id as f64),
            (id, Some(width)) if id < width => entries[state * strides[0] + id * strides[1]],
            _ => 0.0,
        }
    });
    // Arrays often leave the rows of the last states at zero.
    let is_blank = |&state: &usize| table.row(state).iter().all(|&p| p == 0.0);
    let blank: Vec<usize> = (0..states).filter(is_blank).collect();
    if let Some(state) = first_that_matters(mdp, &blank) {
        let problem = "gives no legal action; give it one".to_owned();
        return Err(policy_error(&mdp.state_label(state), problem).into());
    }
    for state in blank {
        table.row_mut(state).fill(1.0 / mdp.shape().actions(state) as f64);
    }
    Ok(Policy::stochastic(mdp, table)?)
}

/// The first of `states` that an episode can reach, and whose actions are not all alike.
fn first_that_matters(mdp: &Mdp, states: &[usize]) -> Option<usize> {
    let has_a_choice = |&state: &usize| {
        let pairs = mdp.shape().pairs_of(state);
        pairs.clone().any(|pair| !mdp.outcomes(pair).eq(mdp.outcomes(pairs.start)))
    };
    let steps = std::cell::LazyCell::new(|| mdp.steps_to_act(None));
    states.iter().copied().filter(has_a_choice).find(|&state| steps[state].is_some())
}

/// Writes `policy` as a table that [`read_policy`] reads.
pub fn write_policy(out: impl Write, mdp: &Mdp, policy: &Policy) -> io::Result<()> {
    let labels = mdp.state_labels();
    let mut table = CsvWriter::new(out, &labels.header(&["action", "probability"]))?;
    for state in 0..mdp.states() {
        for (action, probability) in policy.choices(state) {
            table.state(labels, state).label(&mdp.action_label(state, action));
            table.number(probability).end_row()?;
        }
    }
    table.finish()
}
