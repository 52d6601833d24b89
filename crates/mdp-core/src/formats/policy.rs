//! Policies as tables of `state,action[,probability]`, or as numpy arrays.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{self, Write};
use std::path::Path;

use foldhash::HashMap;

use super::input::excerpt;
use super::interner::whole_number;
use super::numpy::{self, PolicyArray};
use super::{Column, CsvWriter, Renames, read_table};
use crate::settings::SettingError;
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

/// One row of a policy file.
struct Choice {
    action: String,
    probability: f64,
    line: u64,
}

/// The rows that name one state.
#[derive(Default)]
struct Rule {
    choices: Vec<Choice>,
    used: Cell<bool>,
}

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
        from_table(path, mdp)?
    };
    Policy::stochastic(mdp, probabilities).map_err(|cause| FileError::new(path, cause))
}

fn from_table(path: &Path, mdp: &Mdp) -> Result<PairTable<f64>, FileError> {
    let rules = read_rules(path)?;
    let mut probabilities = PairTable::filled(mdp.shape(), 0.0);
    let mut unlisted = Vec::new();
    for state in 0..mdp.states() {
        let rule = find_rule(&rules, &mdp.state_label(state));
        rule.inspect(|rule| rule.used.set(true));
        let row = probabilities.row_mut(state);
        let share = 1.0 / row.len() as f64;
        let Some(rule) = rule.filter(|_| !row.is_empty()) else {
            row.fill(share);
            unlisted.push(state);
            continue;
        };
        for Choice { action, probability, line } in &rule.choices {
            match find_action(mdp, state, action) {
                Ok(action) => row[action] += probability,
                Err(_) if action == ANY => row.iter_mut().for_each(|p| *p += probability * share),
                Err(_) if *probability == 0.0 => {}
                Err(problem) => return Err(FileError::at(path, *line, problem)),
            }
        }
    }

    let strays = rules.iter().filter(|(label, rule)| !rule.used.get() && *label != ANY);
    if let Some((line, label)) = strays.map(|(label, rule)| (rule.choices[0].line, label)).min() {
        return Err(FileError::at(path, line, mdp.unknown_state(&excerpt(label))));
    }
    let steps = mdp.steps_to_act(None);
    let matters = |&state: &usize| {
        steps[state].is_some() && mdp.shape().actions(state) > 1 && !mdp.is_idle(state)
    };
    match unlisted.into_iter().find(matters) {
        None => Ok(probabilities),
        Some(state) => {
            let problem = format!(
                "gives no action; add a row for it, or the row {ANY},{ANY} to act at random \
                 wherever no row applies"
            );
            let state = mdp.state_label(state).into();
            Err(FileError::new(path, ModelError::Policy { state, problem }))
        }
    }
}

fn read_rules(path: &Path) -> Result<HashMap<String, Rule>, FileError> {
    let mut rules: HashMap<String, Rule> = HashMap::default();
    read_table(path, &COLUMNS, &Renames::default(), |row| {
        let state = row.label(STATE)?;
        if !row.text(ACTION).is_empty() {
            let probability = row.optional_number(PROBABILITY)?.unwrap_or(1.0);
            if !(0.0..=1.0).contains(&probability) {
                return Err(row.refuse(PROBABILITY, "give a number from 0 to 1"));
            }
            let choice =
                Choice { action: row.label(ACTION)?.into(), probability, line: row.line() };
            rules.entry(state.to_owned()).or_default().choices.push(choice);
        }
        Ok(())
    })?;
    Ok(rules)
}

fn find_rule<'a>(rules: &'a HashMap<String, Rule>, label: &str) -> Option<&'a Rule> {
    let without_horizon = || rules.get(label.rsplit_once('@')?.0);
    let as_decimal = || rules.get(&format!("{label}.0"));
    rules.get(label).or_else(without_horizon).or_else(as_decimal).or_else(|| rules.get(ANY))
}

/// The legal action with this label. Where actions have words for names, a number is their id.
fn find_action(mdp: &Mdp, state: usize, label: &str) -> Result<usize, SettingError> {
    let actions = || 0..mdp.shape().actions(state);
    let name = |action| mdp.action_label(state, action);
    let number =
        |action| whole_number(&name(action)).unwrap_or(mdp.action_id(state, action) as i64);
    let found = actions().find(|&action| name(action) == label);
    let found = found.or_else(|| actions().find(|&a| Some(number(a)) == whole_number(label)));
    found.ok_or_else(|| {
        let names: Vec<Cow<str>> = actions().map(name).collect();
        let what = format!("action in state {} called", mdp.state_label(state));
        SettingError::unknown(&what, &excerpt(label), names.iter().map(AsRef::as_ref))
    })
}

fn from_array(path: &Path, name: &str, mdp: &Mdp) -> Result<PairTable<f64>, Problem> {
    let array = numpy::read_policy(path, name, mdp.states())?;
    Ok(PairTable::from_fn(mdp.shape(), |state, action| {
        let id = mdp.action_id(state, action);
        match &array {
            PolicyArray::Actions(ids) => f64::from(ids[state] == id as f64),
            PolicyArray::Probabilities(rows, width) if id < *width => rows[state * width + id],
            PolicyArray::Probabilities(..) => 0.0,
        }
    }))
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
