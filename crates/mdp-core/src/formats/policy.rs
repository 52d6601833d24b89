//! Policies as tables of `state,action[,probability]`, or as numpy arrays.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::input::excerpt;
use super::numpy::{self, PolicyArray};
use super::{Column, CsvWriter, Renames, read_table};
use crate::builder::rescale;
use crate::{FileError, Mdp, ModelError, PairTable, Policy, Problem};

/// In a policy file, the state that stands for all those not listed, and the action that stands for
/// a uniform choice.
pub const ANY: &str = "*";

const STATE: usize = 0;
const ACTION: usize = 1;
const PROBABILITY: usize = 2;
const COLUMNS: [Column; 3] = [
    Column::required("state").or(&["idstate", "s"]),
    Column::required("action").or(&["idaction", "a"]),
    Column::optional("probability").or(&["prob", "p"]),
];

/// Reads a policy for `mdp` from a table, or from `FILE.npz:ARRAY`.
///
/// A state may be left out if the choice there cannot matter, or if there is a row for [`ANY`].
/// On a model with a horizon, a row for `s` covers `s@n` for every `n`.
pub fn read_policy(path: &Path, mdp: &Mdp) -> Result<Policy, FileError> {
    let name = path.to_string_lossy();
    let (file, array) = name.rsplit_once(':').unwrap_or((&name, "policy"));
    let probabilities = if file.ends_with(".npz") {
        from_array(Path::new(file), array, mdp).map_err(|problem| FileError::new(path, problem))?
    } else {
        PolicyTable::read(path)?.probabilities(mdp)?
    };
    Policy::stochastic(mdp, probabilities).map_err(|cause| FileError::new(path, cause))
}

/// A policy file as it stands, not yet matched to any model.
#[derive(Debug)]
pub struct PolicyTable {
    path: PathBuf,
    by_state: HashMap<String, Vec<Choice>>,
}

/// One row of a policy file.
#[derive(Debug)]
struct Choice {
    action: String,
    probability: f64,
    line: u64,
}

impl PolicyTable {
    /// Reads the rows. One with no action says nothing, as for a terminal state.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let mut by_state: HashMap<String, Vec<Choice>> = HashMap::default();
        read_table(path, &COLUMNS, &Renames::default(), |row| {
            let state = row.label(STATE)?;
            if row.text(ACTION).is_empty() {
                return Ok(());
            }
            let probability = row.optional_number(PROBABILITY)?.unwrap_or(1.0);
            if !(0.0..=1.0).contains(&probability) {
                return Err(row.refuse(PROBABILITY, "give a number from 0 to 1"));
            }
            let choice =
                Choice { action: row.label(ACTION)?.into(), probability, line: row.line() };
            by_state.entry(state.to_owned()).or_default().push(choice);
            Ok(())
        })?;
        Ok(Self { path: path.to_owned(), by_state })
    }

    /// The actions of the state with this label, by their labels, and with their probabilities.
    pub fn choices(&self, state: &str) -> Result<Vec<(&str, f64)>, FileError> {
        let (_, choices) = self.rows_for(state).ok_or_else(|| self.gives_no_action(state))?;
        let mut probabilities: Vec<f64> = choices.iter().map(|choice| choice.probability).collect();
        if !rescale(&mut probabilities, false) {
            let sum: f64 = probabilities.iter().sum();
            return Err(self.refuse(state, format!("has probabilities that sum to {sum}, not 1")));
        }
        Ok(choices.iter().map(|choice| choice.action.as_str()).zip(probabilities).collect())
    }

    /// The rows that apply to a state, with the label that they give it.
    fn rows_for(&self, state: &str) -> Option<(&String, &Vec<Choice>)> {
        let rows = |label: &str| self.by_state.get_key_value(label);
        let without_horizon = || rows(state.rsplit_once('@')?.0);
        let as_decimal = || rows(&format!("{state}.0"));
        rows(state).or_else(without_horizon).or_else(as_decimal).or_else(|| rows(ANY))
    }

    fn probabilities(&self, mdp: &Mdp) -> Result<PairTable<f64>, FileError> {
        let mut probabilities = PairTable::filled(mdp.shape(), 0.0);
        let (mut used, mut unlisted) = (HashSet::default(), Vec::new());
        for state in 0..mdp.states() {
            let rows = self.rows_for(&mdp.state_label(state));
            used.extend(rows.map(|(label, _)| label));
            let row = probabilities.row_mut(state);
            let share = 1.0 / row.len() as f64;
            let Some((_, choices)) = rows.filter(|_| !row.is_empty()) else {
                row.fill(share);
                unlisted.push(state);
                continue;
            };
            for Choice { action, probability, line } in choices {
                match mdp.find_action(state, action) {
                    Ok(action) => row[action] += probability,
                    Err(_) if action == ANY => {
                        row.iter_mut().for_each(|p| *p += probability * share)
                    }
                    Err(_) if *probability == 0.0 => {}
                    Err(problem) => return Err(FileError::at(&self.path, *line, problem)),
                }
            }
        }

        let strays =
            self.by_state.iter().filter(|(label, _)| !used.contains(label) && *label != ANY);
        if let Some((line, label)) = strays.map(|(label, rows)| (rows[0].line, label)).min() {
            return Err(FileError::at(&self.path, line, mdp.unknown_state(&excerpt(label))));
        }
        match first_that_matters(mdp, unlisted) {
            Some(state) => Err(self.gives_no_action(&mdp.state_label(state))),
            None => Ok(probabilities),
        }
    }

    fn gives_no_action(&self, state: &str) -> FileError {
        let cure = format!("add a row for it, or the row {ANY},{ANY} to act at random elsewhere");
        self.refuse(state, format!("gives no action; {cure}"))
    }

    fn refuse(&self, state: &str, problem: String) -> FileError {
        FileError::new(&self.path, ModelError::Policy { state: state.to_owned(), problem })
    }
}

fn from_array(path: &Path, name: &str, mdp: &Mdp) -> Result<PairTable<f64>, Problem> {
    let array = numpy::read_policy(path, name, mdp.states())?;
    let mut table = PairTable::from_fn(mdp.shape(), |state, action| {
        let id = mdp.action_id(state, action);
        match &array {
            PolicyArray::Actions(ids) => f64::from(ids[state] == id as f64),
            PolicyArray::Probabilities(rows, width) if id < *width => rows[state * width + id],
            PolicyArray::Probabilities(..) => 0.0,
        }
    });
    // Arrays often leave the rows of the last states at zero.
    let is_blank = |&state: &usize| table.row(state).iter().all(|&p| p == 0.0);
    let blank: Vec<usize> = (0..mdp.states()).filter(is_blank).collect();
    if let Some(state) = first_that_matters(mdp, blank.clone()) {
        let problem = "gives no legal action; give it one".to_owned();
        return Err(ModelError::Policy { state: mdp.state_label(state).into(), problem }.into());
    }
    for state in blank {
        table.row_mut(state).fill(1.0 / mdp.shape().actions(state) as f64);
    }
    Ok(table)
}

/// The first of `states` that an episode can reach, and whose actions are not all alike.
fn first_that_matters(mdp: &Mdp, states: Vec<usize>) -> Option<usize> {
    let steps = mdp.steps_to_act(None);
    let has_a_choice = |state| {
        let pairs = mdp.shape().pairs_of(state);
        pairs.clone().any(|pair| !mdp.outcomes(pair).eq(mdp.outcomes(pairs.start)))
    };
    states.into_iter().find(|&state| steps[state].is_some() && has_a_choice(state))
}

/// Writes `policy` as a table that [`read_policy`] reads.
pub fn write_policy(out: impl Write, mdp: &Mdp, policy: &Policy) -> io::Result<()> {
    let mut table = CsvWriter::new(out, &COLUMNS.map(|column| column.name()))?;
    for state in 0..mdp.states() {
        for (action, probability) in policy.choices(state) {
            table.label(&mdp.state_label(state)).label(&mdp.action_label(state, action));
            table.number(probability).end_row()?;
        }
    }
    table.finish()
}
