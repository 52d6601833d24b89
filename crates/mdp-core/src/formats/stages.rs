//! Tables with rows that hold for one stage of a finite horizon.
//!
//! At each stage, a pair has its rows for that stage or, if it has none, its rows for every stage.
//! A state may be left with no rows at a stage that no episode can bring it to. Its one action
//! there is [`END`], which pays nothing.

use foldhash::HashSet;

use super::END;
use super::numbering::MISSING;
use super::outcomes::OutcomeList;
use super::table::Fault;
use crate::{Mdp, ModelError, Unrolling};

/// The most rows, once those that hold for every stage are counted at each.
const MAX_STAGE_ROWS: usize = 100_000_000;

/// The rows of each stage, with 1, 2, … steps left. `steps_left` is by row, and is 0 where a row
/// holds for every stage. A state that `may_absorb` is terminal if it always stays put for reward 0.
pub fn rows_by_stage(
    list: &mut OutcomeList,
    steps_left: &[usize],
    horizon: usize,
    may_absorb: impl Fn(usize) -> bool,
) -> Result<Vec<Vec<usize>>, Fault> {
    Unrolling::checked(list.states.count, horizon)?;
    let outcomes = (0..steps_left.len()).filter(|&row| list.action[row] != MISSING);
    let mut has_actions = vec![false; list.states.count];
    for (row, state) in outcomes.clone().map(|row| (row, list.state[row] as usize)) {
        let stays_for_nothing = list.next[row] == list.state[row] && list.reward[row] == 0.0;
        has_actions[state] |= !(may_absorb(state) && stays_for_nothing);
    }
    let mut stages = vec![Vec::new(); horizon + 1];
    outcomes
        .filter(|&row| has_actions[list.state[row] as usize] && steps_left[row] <= horizon)
        .for_each(|row| stages[steps_left[row]].push(row));
    let general = stages.remove(0);
    if general.len().saturating_mul(horizon) > MAX_STAGE_ROWS {
        return Err(ModelError::TooLarge { what: "rows times steps", limit: MAX_STAGE_ROWS }.into());
    }
    let last_given = steps_left.iter().copied().max().unwrap_or(0);

    // By state: whether it lacks rows one step later.
    let mut lacks_rows = vec![false; list.states.count];
    for (steps_left, stage) in (1..).zip(&mut stages) {
        let pair = |&row: &usize| (list.state[row], list.action[row]);
        let replaced: HashSet<_> = stage.iter().map(pair).collect();
        stage.extend(general.iter().filter(|row| !replaced.contains(&pair(row))));
        stage.sort_unstable();
        let no_rows = |state: usize, steps_left: usize| {
            format!(
                "state {} has no rows with steps_left {steps_left}; add some, or leave steps_left \
                 empty in rows that hold for every stage",
                list.states.labels.get(state)
            )
        };
        if let Some(&row) = stage.iter().find(|&&row| list.goes_on_in(row, |s| lacks_rows[s])) {
            let problem = no_rows(list.next[row] as usize, steps_left - 1);
            return Err(Fault::at(row, format!("the next {problem}")));
        }
        lacks_rows.clone_from(&has_actions);
        stage.iter().for_each(|&row| lacks_rows[list.state[row] as usize] = false);
        let mut lacking = (0..lacks_rows.len()).filter(|&state| lacks_rows[state]).peekable();
        if let Some(&state) = lacking.peek().filter(|_| steps_left > last_given) {
            return Err((no_rows(state, steps_left) + ", or shorten `horizon=`").into());
        }
        stage.extend(lacking.map(|state| add_end(list, state as u32)));
    }
    Ok(stages)
}

/// Adds the action [`END`] for `state`, and returns its row.
fn add_end(list: &mut OutcomeList, state: u32) -> usize {
    list.state.push(state);
    list.action.push(list.actions.end());
    list.next.push(state);
    list.probability.push(1.0);
    list.reward.push(0.0);
    list.terminated.push(true);
    list.state.len() - 1
}

/// Refuses a start in a state that has no rows for the first stage.
pub fn check_start(mdp: &Mdp) -> Result<(), ModelError> {
    let lacks_rows = |&state: &usize| {
        mdp.start()[state] > 0.0 && !mdp.is_terminal(state) && mdp.action_label(state, 0) == END
    };
    if mdp.has_stages()
        && let Some(state) = (0..mdp.states()).find(lacks_rows).map(|state| mdp.state_label(state))
    {
        let problem = format!("holds state {state}, which has no rows for the first step");
        return Err(ModelError::Start(problem));
    }
    Ok(())
}
