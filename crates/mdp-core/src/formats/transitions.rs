//! Reads a model from a table with one outcome in each row.

use super::numbering::{LabelColumn, MISSING};
use super::outcomes::OutcomeList;
use super::reading::{ReadModel, ReadOptions};
use super::renames::key;
use super::stages::rows_by_stage;
use super::table::ColumnKind::{Flag, Label, Number};
use super::table::{Column, Fault, Table, TableInput, TruthValue};
use super::{ANY, Renames, TerminalStates};
use crate::labels::means_missing;
use crate::{FileError, Labels, Mdp, MdpBuilder};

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
const STEPS_LEFT: usize = 11;

/// The one action of a table that has no column of actions.
const CHAIN_ACTION: &str = "step";

const COLUMNS: &[Column] = &[
    Column::required("state", Label).or(&["idstatefrom", "from_state", "s"]),
    Column::optional("action", Label).or(&["idaction", "a"]),
    Column::required("next_state", Label)
        .or(&["idstateto", "to_state", "sp", "s'", "s_next"])
        .after(STATE),
    Column::required("probability", Number).or(&["prob", "p"]),
    Column::optional("reward", Number).or(&["r", "rewards"]).required_with(ACTION),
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
    Column::optional("steps_left", Number),
];

pub(super) fn read(
    input: TableInput,
    renames: &Renames,
    terminal: &TerminalStates,
    options: ReadOptions,
) -> Result<ReadModel, FileError> {
    let mut table = Table::read(input, COLUMNS, renames)?;
    let mdp = build(&mut table, terminal, options).map_err(|fault| table.origin.locate(fault))?;
    Ok(ReadModel { mdp, costs: table.has(COST), remarks: Vec::from_iter(table.unused_columns()) })
}

fn build(table: &mut Table, terminal: &TerminalStates, options: ReadOptions) -> Result<Mdp, Fault> {
    if table.rows == 0 {
        return Err("there are no rows below the header; add one for each outcome".into());
    }
    check_terminal_sign(table, options)?;
    let mut list = outcomes(table)?;
    check_labels(table, &list)?;
    terminal.check_successors(&list)?;

    let mut builder = MdpBuilder::new(options.discount(agreed(table, GAMMA, 1, |_| 0)?[0])?);
    if let Some(start) = by_state(table, START, &list)? {
        builder.start(start);
    }
    let terminal_values = by_state(table, TERMINAL_VALUE, &list)?;
    if let Some(values) = &terminal_values {
        builder.terminal_values(values.clone());
    }
    let time_limit = agreed(table, TIME_LIMIT, 1, |_| 0)?[0];
    if let Some(steps) = time_limit.filter(|&steps| f64::from(steps as u32) != steps) {
        return Err(format!("the time_limit is {steps}; give a whole number of steps").into());
    }
    builder.time_limit(time_limit.map(|steps| steps as u32)).normalize(options.normalize);

    // With no column to say where episodes end, a state that stays put for nothing ends them.
    let absorbing_is_terminal = !table.has(TERMINATED);
    let mdp = match steps_left(table, options.horizon)?.zip(options.horizon) {
        None => {
            builder.absorbing_is_terminal(absorbing_is_terminal);
            list.build(builder, 0..table.rows)?
        }
        Some((steps_left, horizon)) => {
            let is_worthless = |s: usize| terminal_values.as_ref().is_none_or(|all| all[s] == 0.0);
            let may_absorb = |state| absorbing_is_terminal && is_worthless(state);
            let stages = rows_by_stage(&mut list, &steps_left, horizon, may_absorb)?;
            let stage = |rows: Vec<usize>| list.build(builder.clone(), rows.into_iter());
            Mdp::from_stages(stages.into_iter().map(stage).collect::<Result<_, _>>()?)?
        }
    };
    terminal.check_declared(&mdp)?;
    Ok(mdp)
}

/// Takes the outcomes, each of which must be whole.
fn outcomes(table: &mut Table) -> Result<OutcomeList, Fault> {
    let reward_column = if table.has(COST) { COST } else { REWARD };
    let (probability, mut reward) = (table.numbers(PROBABILITY), table.numbers(reward_column));
    let [state, mut action, mut next] = [STATE, ACTION, NEXT].map(|column| table.labels(column));
    if !table.has(ACTION) {
        action.push(chain_actions(table, &probability)?);
    }
    if !table.has(reward_column) {
        reward = probability.iter().map(|p| if p.is_nan() { f64::NAN } else { 0.0 }).collect();
    }
    let flags = table.flags(TERMINATED);

    let mut terminated = vec![false; table.rows];
    for row in 0..table.rows {
        if probability[row].is_nan() || reward[row].is_nan() {
            // A row may hold only its state, with any start or terminal value, and no outcome.
            let is_blank = |part: &LabelColumn| match part.codes[row] {
                MISSING => true,
                code => means_missing(&part.label(code).to_string()),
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
    let (labels, columns) = ([state, action, next], table.names(STATE));
    let list = OutcomeList::new(labels, &columns, probability, reward, terminated)?;
    for (row, column) in list.missing_labels().into_iter().zip([STATE, ACTION, NEXT]) {
        if let Some(row) = row {
            return Err(table.missing(row, column));
        }
    }
    Ok(list)
}

/// The actions of a Markov chain, unless a column that is not in use may hold the real ones.
fn chain_actions(table: &Table, probabilities: &[f64]) -> Result<LabelColumn, Fault> {
    table.ask(ACTION, |_| true)?;
    let mut actions = LabelColumn::default();
    probabilities.iter().for_each(|p| actions.push((!p.is_nan()).then(|| CHAIN_ACTION.into())));
    Ok(actions)
}

/// By row: its steps left, or 0 if it holds for every stage. There are none if all rows do.
fn steps_left(table: &mut Table, horizon: Option<usize>) -> Result<Option<Vec<usize>>, Fault> {
    let mut by_row = None;
    for (row, steps) in table.given(STEPS_LEFT) {
        let refuse = |remedy| Err(table.refuse(row, STEPS_LEFT, steps, remedy));
        if steps < 1.0 || steps.fract() != 0.0 {
            return refuse("give a whole number from 1");
        } else if horizon.is_none() {
            return refuse("say with `horizon=` how many steps the task has");
        }
        by_row.get_or_insert_with(|| vec![0; table.rows])[row] = steps as usize;
    }
    Ok(by_row)
}

/// Refuses labels that would be taken for a state or an action that the user did not mean.
fn check_labels(table: &Table, list: &OutcomeList) -> Result<(), Fault> {
    let OutcomeList { states, actions, state, action, next, .. } = list;
    states.labels.check_spelling("state")?;
    actions.labels.check_spelling("action")?;
    let columns = [(STATE, states, state), (NEXT, states, next), (ACTION, actions, action)];
    for (column, set, numbers) in columns {
        let wildcard = wildcard(&set.labels).map(|label| label as u32);
        if let Some(row) = wildcard.and_then(|label| numbers.iter().position(|&n| n == label)) {
            let name = COLUMNS[column].name;
            let problem = format!("a model has no wildcard `{ANY}`; write a row for each {name}");
            return Err(Fault::at(row, problem));
        }
    }
    // A line of text below the table must not become a state.
    if !table.has(START) && !table.has(TERMINAL_VALUE) && action.contains(&MISSING) {
        let mut is_reached = vec![false; states.count];
        for row in (0..table.rows).filter(|&row| action[row] != MISSING) {
            is_reached[state[row] as usize] = true;
            is_reached[next[row] as usize] = true;
        }
        if let Some(row) = state.iter().position(|&state| !is_reached[state as usize]) {
            let problem = "this row holds only a state, and no outcome leads there; remove it";
            return Err(Fault::at(row, problem));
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
fn check_terminal_sign(table: &Table, options: ReadOptions) -> Result<(), Fault> {
    let problem = match table.names(TERMINAL_VALUE).first().map(|name| key(name)).as_deref() {
        _ if table.header.renames.get("terminal_value").is_some() => return Ok(()),
        Some("terminalreward") if table.has(COST) => "the table has costs, but a `terminal_reward`",
        Some("terminalcost") if !table.has(COST) && !options.minimize => {
            "the table has rewards, but a `terminal_cost`"
        }
        _ => return Ok(()),
    };
    Err(format!("{problem}; give both the same sign, and call it `terminal_value`").into())
}

/// A number for each state, which is 0 where no row gives it. There is none if no row gives any.
fn by_state(
    table: &mut Table,
    column: usize,
    list: &OutcomeList,
) -> Result<Option<Vec<f64>>, Fault> {
    let given = agreed(table, column, list.states.count, |row| list.state[row] as usize)?;
    Ok(given.iter().any(Option::is_some).then(|| given.iter().map(|x| x.unwrap_or(0.0)).collect()))
}

/// A number for each of some `groups`, which any of a group's rows may give so long as they agree.
fn agreed(
    table: &mut Table,
    column: usize,
    groups: usize,
    group_of: impl Fn(usize) -> usize,
) -> Result<Vec<Option<f64>>, Fault> {
    let mut kept = vec![None; groups];
    for (row, new) in table.given(column) {
        if let Some(old) = kept[group_of(row)].replace(new).filter(|&old| old != new) {
            let remedy = format!("an earlier row says {old}, so make them agree");
            return Err(table.refuse(row, column, new, &remedy));
        }
    }
    Ok(kept)
}
