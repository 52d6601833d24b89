//! Models as tables, with one outcome in each row.

use std::io::{self, Write};

use super::interner::{LabelColumn, MISSING};
use super::outcomes::{OutcomeColumns, OutcomeList};
use super::reading::{ReadModel, ReadOptions};
use super::renames::key;
use super::table::ColumnKind::{Flag, Label, Number};
use super::table::{Column, Table, TableInput, TruthValue};
use super::{ANY, CsvWriter, Renames, TerminalStates};
use crate::label::means_missing;
use crate::{FileError, Labels, Mdp, Outcome};

const STATE: usize = 0;
const ACTION: usize = 1;
const NEXT: usize = 2;
const PROBABILITY: usize = 3;
const REWARD: usize = 4;
const COST: usize = 5;
const TERMINATED: usize = 6;
const START: usize = 7;
const GAMMA: usize = 8;
const TIME_LIMIT: usize = 9;
const TERMINAL_VALUE: usize = 10;

const COLUMNS: &[Column] = &[
    Column::required("state", Label).or(&["idstatefrom", "from_state", "s"]),
    Column::required("action", Label).or(&["idaction", "a"]),
    Column::required("next_state", Label)
        .or(&["idstateto", "to_state", "sp", "s'", "s_next"])
        .after(STATE),
    Column::required("probability", Number).or(&["prob", "p"]),
    Column::required("reward", Number).or(&["r", "rewards"]),
    Column::optional("cost", Number).or(&["costs"]).instead_of(REWARD),
    Column::optional("terminated", Flag).or(&[
        "terminal",
        "is_terminal",
        "terminals",
        "terminations",
        "done",
        "dones",
    ]),
    Column::optional("start_probability", Number),
    Column::optional("gamma", Number),
    Column::optional("time_limit", Number),
    Column::optional("terminal_value", Number).or(&["terminal_reward", "terminal_cost"]),
];

pub(super) fn read(
    input: TableInput,
    renames: &Renames,
    terminal: &TerminalStates,
    options: ReadOptions,
) -> Result<ReadModel, FileError> {
    let mut table = Table::read(input, COLUMNS, renames)?;
    if table.rows == 0 {
        return Err(table
            .origin
            .fault("there are no rows below the header; add one for each outcome"));
    }
    let costs = table.has(COST);
    check_terminal_sign(&table, options)?;
    let list = outcomes(&mut table)?;
    check_labels(&table, &list)?;
    terminal.check_successors(&list, &table.origin)?;

    let gamma = agreed(&mut table, GAMMA, 1, |_| 0)?[0];
    let gamma = options.discount(gamma).map_err(|problem| table.origin.fault(problem))?;
    let mut builder = list.builder(gamma).map_err(|problem| table.origin.fault(problem))?;
    if let Some(start) = by_state(&mut table, START, &list)? {
        builder.start(start);
    }
    if let Some(values) = by_state(&mut table, TERMINAL_VALUE, &list)? {
        builder.terminal_values(values);
    }
    let time_limit = agreed(&mut table, TIME_LIMIT, 1, |_| 0)?[0];
    if let Some(steps) = time_limit.filter(|&steps| f64::from(steps as u32) != steps) {
        return Err(table
            .origin
            .fault(format!("the time_limit is {steps}; give a whole number of steps")));
    }
    builder.time_limit(time_limit.map(|steps| steps as u32));
    builder.normalize(options.normalize).absorbing_is_terminal(!table.has(TERMINATED));
    let mdp = builder.build().map_err(|error| match list.row_at_fault(&error) {
        Some(row) => table.origin.fault_at(row, error),
        None => table.origin.fault(error),
    })?;
    terminal.check_declared(&mdp).map_err(|problem| table.origin.fault(problem))?;
    Ok(ReadModel { mdp, costs, remarks: table.unused_columns().into_iter().collect() })
}

/// Takes the outcomes, each of which must be whole.
fn outcomes(table: &mut Table) -> Result<OutcomeList, FileError> {
    let reward_column = if table.has(COST) { COST } else { REWARD };
    let (probability, reward) = (table.numbers(PROBABILITY), table.numbers(reward_column));
    let [state, mut action, mut next] = [STATE, ACTION, NEXT].map(|column| table.labels(column));
    let flags = table.flags(TERMINATED);

    let mut terminated = vec![false; table.rows];
    for row in 0..table.rows {
        if probability[row].is_nan() || reward[row].is_nan() {
            // A row may hold only its state, with any start or terminal value, and no outcome.
            let is_blank = |part: &LabelColumn| match part.codes[row] {
                MISSING => true,
                code => means_missing(&part.labels.get(code).to_string()),
            };
            let has_no_numbers = probability[row].is_nan() && reward[row].is_nan();
            if !(has_no_numbers && action.iter().chain(&next).all(is_blank)) {
                let column = if probability[row].is_nan() { PROBABILITY } else { reward_column };
                return Err(table.missing(row, column));
            }
            action.iter_mut().chain(&mut next).for_each(|part| part.codes[row] = MISSING);
            continue;
        }
        terminated[row] = match flags[row] {
            TruthValue::Empty => next.iter().all(|part| part.codes[row] == MISSING),
            flag => flag.known().ok_or_else(|| table.missing(row, TERMINATED))?,
        };
    }
    let list =
        OutcomeList::new(OutcomeColumns { state, action, next, probability, reward, terminated });
    let mut list = list.map_err(|problem| table.origin.fault(problem))?;

    let rows = &list.rows;
    for (column, numbers) in [(STATE, &rows.state), (ACTION, &rows.action), (NEXT, &rows.next)] {
        let is_needed = |row: usize| column == STATE || !rows.probability[row].is_nan();
        if let Some(row) = (0..table.rows).find(|&row| numbers[row] == MISSING && is_needed(row)) {
            return Err(table.missing(row, column));
        }
    }
    list.states.name_columns(&table.names(STATE));
    Ok(list)
}

/// Refuses labels that would be taken for a state or an action that the user did not mean.
fn check_labels(table: &Table, list: &OutcomeList) -> Result<(), FileError> {
    let OutcomeList { rows, states, actions } = list;
    let spelling =
        states.labels.check_spelling("state").and(actions.labels.check_spelling("action"));
    spelling.map_err(|problem| table.origin.fault(problem))?;
    for (column, set, numbers) in
        [(STATE, states, &rows.state), (NEXT, states, &rows.next), (ACTION, actions, &rows.action)]
    {
        let wildcard = wildcard(&set.labels).map(|label| label as u32);
        if let Some(row) = wildcard.and_then(|label| numbers.iter().position(|&n| n == label)) {
            let name = COLUMNS[column].name;
            let problem = format!("a model has no wildcard `{ANY}`; write a row for each {name}");
            return Err(table.origin.fault_at(row, problem));
        }
    }
    // A line of text below the table must not become a state.
    if !table.has(START) && !table.has(TERMINAL_VALUE) && rows.action.contains(&MISSING) {
        let mut is_reached = vec![false; states.count];
        for row in (0..table.rows).filter(|&row| rows.action[row] != MISSING) {
            is_reached[rows.state[row] as usize] = true;
            is_reached[rows.next[row] as usize] = true;
        }
        if let Some(row) = rows.state.iter().position(|&state| !is_reached[state as usize]) {
            let problem = "this row holds only a state, and no outcome leads there; remove it";
            return Err(table.origin.fault_at(row, problem));
        }
    }
    Ok(())
}

/// The first label that is `*`, or has that in one of its columns.
fn wildcard(labels: &Labels) -> Option<usize> {
    let names = labels.names()?;
    (0..names.len()).find(|&at| names[at].contains(ANY) && labels.cells(at).any(|cell| cell == ANY))
}

/// Terminal values have the sign of the rewards, or of the costs.
fn check_terminal_sign(table: &Table, options: ReadOptions) -> Result<(), FileError> {
    let remedy = match table.names(TERMINAL_VALUE).first().map(|name| key(name)).as_deref() {
        _ if table.header.renames.get("terminal_value").is_some() => return Ok(()),
        Some("terminalreward") if table.has(COST) => "`terminal_reward` stands beside costs",
        Some("terminalcost") if !table.has(COST) && !options.minimize => {
            "`terminal_cost` stands beside rewards"
        }
        _ => return Ok(()),
    };
    Err(table
        .origin
        .fault(format!("{remedy}; give both the same sign, and call it `terminal_value`")))
}

/// A number for each state, which is 0 where no row gives it. There is none if no row gives any.
fn by_state(
    table: &mut Table,
    column: usize,
    list: &OutcomeList,
) -> Result<Option<Vec<f64>>, FileError> {
    if !table.has(column) {
        return Ok(None);
    }
    let given = agreed(table, column, list.states.count, |row| list.rows.state[row] as usize)?;
    Ok(given.iter().any(Option::is_some).then(|| given.iter().map(|x| x.unwrap_or(0.0)).collect()))
}

/// A number for each of some `groups`, which any of a group's rows may give so long as they agree.
fn agreed(
    table: &mut Table,
    column: usize,
    groups: usize,
    group_of: impl Fn(usize) -> usize,
) -> Result<Vec<Option<f64>>, FileError> {
    let mut kept = vec![None; groups];
    for (row, new) in table.given(column) {
        if let Some(old) = kept[group_of(row)].replace(new).filter(|&old| old != new) {
            let remedy = format!("an earlier row says {old}, so make them agree");
            return Err(table.refuse(row, column, new, &remedy));
        }
    }
    Ok(kept)
}

/// Writes a model as a table that reads back with its labels, start, discount, time limit and
/// terminal values. A model that minimises is written with its costs.
///
/// What belongs to a state or to the model stands once, in a column of its own. A terminal state
/// gets a row with no action if it would otherwise lose its place or its chance of starting.
pub fn write_csv(out: impl Write, mdp: &Mdp) -> io::Result<()> {
    let (states, sense) = (mdp.state_labels(), mdp.sense());
    let names = [states, mdp.action_labels()].map(|labels| labels.names());
    let is_fragile = |name: &&String| name.is_empty() || *name == ANY || name.trim() != *name;
    if let Some(name) = names.into_iter().flatten().flatten().find(is_fragile) {
        let refusal = format!("a table cannot hold the label {name:?}; write JSON instead");
        return Err(io::Error::other(refusal));
    }
    let mut implied = vec![false; mdp.states()];
    if states.names().is_none() {
        mdp.rows.next.iter().for_each(|&next| implied[next as usize] = true);
    }

    let next_columns = states.next_columns();
    let last = if mdp.terminal_values().is_some() { TERMINAL_VALUE } else { TIME_LIMIT };
    let numbers = [PROBABILITY, if sense.is_cost() { COST } else { REWARD }];
    let mut header = states.header(&["action"]);
    header.extend(next_columns.iter().map(String::as_str));
    header.extend(numbers.into_iter().chain(TERMINATED..=last).map(|column| COLUMNS[column].name));
    let mut table = CsvWriter::new(out, &header)?;

    let mut once = [None, Some(mdp.gamma()), mdp.time_limit().map(f64::from), None];
    let end_row = |table: &mut CsvWriter<_>, once: &mut [Option<f64>; 4]| {
        let cells = std::mem::take(once).into_iter().take(last + 1 - START);
        cells.fold(table, CsvWriter::optional_number).end_row()
    };
    for (state, &start) in mdp.start().iter().enumerate() {
        once[0] = Some(start).filter(|&p| p > 0.0);
        once[3] = mdp.terminal_values().map(|values| sense.report(values[state]));
        if mdp.is_terminal(state) && (start > 0.0 || !implied[state]) {
            let row =
                (0..next_columns.len() + 4).fold(table.state(states, state), |row, _| row.empty());
            end_row(row, &mut once)?;
        }
        for (action, pair) in mdp.shape().pairs_of(state).enumerate() {
            let action = mdp.action_label(state, action);
            for Outcome { probability, next, reward, terminated } in mdp.outcomes(pair) {
                table.state(states, state).label(&action).state(states, next).number(probability);
                end_row(table.number(sense.report(reward)).flag(terminated), &mut once)?;
            }
        }
    }
    table.finish()
}
