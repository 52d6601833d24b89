//! Models as arrays, dense or sparse, in memory or in an `.npz` archive.

mod array;
mod matrix;
mod named;
mod npz;
mod operand;

use super::Renames;
use super::reading::{ReadModel, ReadOptions};
use crate::mdp::OutcomeRows;
use crate::{FileProblem, MdpBuilder, ModelError, Outcome, PairProblem};
use array::Result;
use matrix::{Matrix, for_each_dense_row};
use operand::Dimensions;

pub use array::{Array, Element};
pub use named::Arrays;
pub(super) use npz::{open_npz, read_npz_array};
pub use operand::{Layout, Operand, Sparse, SparseIndex};

pub(super) fn read(
    mut arrays: Arrays,
    renames: &Renames,
    layout: Option<Layout>,
    options: ReadOptions,
) -> Result<ReadModel> {
    arrays.rename(renames)?;
    let own_gamma = match arrays.optional("gamma") {
        _ if options.gamma.is_some() => None,
        Ok(Some(array)) if array.len() != 1 => return Err(array.refuse_shape("give one number")),
        array => array?.map(|array| array.floats()).transpose()?.map(|gamma| gamma[0]),
    };
    let costs = arrays.is_renamed("cost") || (arrays.has("cost") && !arrays.has("R"));
    let reader =
        PairReader { gamma: options.discount(own_gamma)?, minimize: costs || options.minimize };
    let mut builder = read_pairs(&mut arrays, if costs { "cost" } else { "R" }, layout, reader)?;
    let dead_ends = check_dead_ends(&builder)?;

    let states = builder.rows().0.len();
    let mut by_state = |name, what: &str| match arrays.optional(name)? {
        Some(array) if array.len() == states => Ok(Some(array.floats()?.into_owned())),
        Some(array) => {
            Err(array.refuse_shape(&format!("give each of the {states} states a {what}")))
        }
        None => Ok(None),
    };
    if let Some(start) = by_state("start", "probability")? {
        builder.start(start);
    }
    if let Some(values) = by_state("terminal_value", "value")? {
        builder.terminal_values(values);
    }
    let remarks = arrays.unused()?.into_iter().chain(dead_ends).collect();
    builder.normalize(options.normalize).absorbing_is_terminal(true);
    let mdp = builder.build().map_err(|error| match error {
        ModelError::Pair { state, action, problem: PairProblem::NoOutcome } => FileProblem::from(format!(
            "state {state}, action {action}: its row of P is all 0. If the action is illegal, give it \
             a reward of -inf (or a cost of inf). If the episode ends there, let it lead to a state \
             that stays put for reward 0"
        )),
        other => other.into(),
    })?;
    Ok(ReadModel { mdp, costs, remarks })
}

fn read_pairs(
    arrays: &mut Arrays,
    rewards: &str,
    layout: Option<Layout>,
    reader: PairReader,
) -> Result<MdpBuilder> {
    let is_quantecon = arrays.name("P") == Some("Q") && !arrays.is_renamed("P");
    let has_data = arrays.is_renamed("data") || (arrays.has("data") && !arrays.has("P"));
    let is_in_parts = has_data && ["indptr", "row", "format"].iter().any(|name| arrays.has(name));
    let whole = (!is_in_parts).then(|| arrays.operand("P")).transpose()?;
    let p = |arrays: &mut _, implied_shape| match whole {
        Some(whole) => Ok(whole),
        None => npz::assemble(arrays, implied_shape).map(Operand::from),
    };

    if arrays.has("s_indices") || arrays.has("a_indices") {
        let (states, actions) = (arrays.array("s_indices")?, arrays.array("a_indices")?);
        if layout.is_some() {
            return Err("`s_indices` gives the order of the rows; leave out `layout=`".into());
        }
        let last = if is_in_parts { states.indices()?.iter().copied().max() } else { None };
        let p = p(arrays, last.map(|last| [states.len(), last as usize + 1]))?;
        return reader.listed_pairs(&p, [&states, &actions, &arrays.array(rewards)?]);
    }
    let rewards = arrays.operand(rewards)?;
    let reward_shape = <[usize; 2]>::try_from(rewards.shape()).ok();
    let p = p(arrays, reward_shape.map(|[states, actions]| [states * actions, states]))?;
    let grid = p.dimensions(layout, is_quantecon.then_some(Layout::Sas))?;
    // Both orders of the rows give a valid model, so nothing can tell them apart.
    if layout.is_none() && p.shape().len() == 2 && grid.states.min(grid.actions) > 1 {
        return Err(FileProblem::NoLayout);
    }
    reader.all_pairs(&p, grid, &rewards)
}

/// A state with no legal action is forbidden, and must not pass for a free way out of the task.
fn check_dead_ends(builder: &MdpBuilder) -> Result<Option<String>> {
    let (action_counts, rows) = builder.rows();
    let Some(first) = action_counts.iter().position(|&count| count == 0) else { return Ok(None) };
    let mut outcomes = rows.next.iter().zip(&rows.probability);
    match outcomes.find(|&(&next, &p)| p != 0.0 && action_counts.get(next as usize) == Some(&0)) {
        Some((state, _)) => Err(format!(
            "state {state} has no legal action, and yet an action leads there. If it is forbidden, \
             give the actions that can reach it a reward of -inf too. If episodes end there, let it \
             stay put for reward 0"
        )
        .into()),
        None => Ok(Some(format!(
            "some states have no legal action, such as {first}; nothing leads to them, and they are shown as terminal"
        ))),
    }
}

/// With fewer pairs than this, a second thread costs more than it saves.
const PARALLEL_PAIRS: usize = 1 << 14;

/// What a model's arrays are read with.
#[derive(Debug, Clone, Copy)]
struct PairReader {
    pub gamma: f64,
    /// Whether the rewards are costs.
    pub minimize: bool,
}

/// Legal pairs that have yet to be given their outcomes.
#[derive(Debug)]
struct LegalPairs {
    /// By state.
    action_counts: Vec<u32>,
    /// By pair: its action, its row of `P`, and its reward.
    action: Vec<u32>,
    row: Vec<u32>,
    reward: Vec<f64>,
}

impl PairReader {
    /// From a `P` that has a row for every state and action, whether legal or not.
    pub fn all_pairs(self, p: &Operand, grid: Dimensions, rewards: &Operand) -> Result<MdpBuilder> {
        let Dimensions { states, actions, .. } = grid;
        MdpBuilder::check_size(states, states.saturating_mul(actions))?;
        let matrix = || Matrix::new(p, Some(grid));
        let has_shape_of_p = rewards.shape() == p.shape() && rewards.fit(grid.layout).is_some();
        let array = match rewards {
            Operand::Dense(array) if array.shape == [states, actions] || !has_shape_of_p => array,
            _ if !has_shape_of_p => {
                return Err(rewards.refuse_shape("sparse rewards must have the shape of P"));
            }
            _ => return self.by_transition(&matrix()?, grid, rewards),
        };
        let [by_state, by_action] = reward_strides(array, grid, p.shape().len() == 2)?;
        let legal = || {
            let rewards = array.floats()?;
            let pair = |s, a| (s, a, grid.row(s, a), rewards[s * by_state + a * by_action]);
            let pairs = (0..states).flat_map(|s| (0..actions).map(move |a| pair(s, a)));
            Ok::<_, FileProblem>(self.legal_pairs(states, states * actions, pairs))
        };
        let is_small = states * actions < PARALLEL_PAIRS;
        let (legal, matrix) =
            if is_small { (legal(), matrix()) } else { rayon::join(legal, matrix) };
        self.with_outcomes(legal?, matrix?)
    }

    /// From QuantEcon's pair form, in which row i of `P` and of `R` is the pair that the indices name.
    pub fn listed_pairs(self, p: &Operand, columns: [&Array; 3]) -> Result<MdpBuilder> {
        let &[rows, states] = &p.shape()[..] else {
            return Err(p.refuse_shape("with `s_indices` it must be (pairs, states)"));
        };
        if let Some(array) = columns.into_iter().find(|array| array.shape != [rows]) {
            let expected = format!("it must be ({rows}), with an entry for each row of P");
            return Err(array.refuse_shape(&expected));
        }
        MdpBuilder::check_size(states, rows)?;
        let [state, action, reward] = columns;
        let (state, action, reward) = (state.indices()?, action.indices()?, reward.floats()?);
        if state.iter().any(|&state| state as usize >= states) {
            let last = states.saturating_sub(1);
            return Err(format!("`s_indices` must hold whole numbers from 0 to {last}").into());
        } else if action.iter().any(|&action| action > i32::MAX as u32) {
            return Err("`a_indices` must hold whole numbers from 0 up".into());
        }
        let pair = |row: usize| (state[row], action[row]);
        let mut order: Vec<usize> = (0..rows).collect();
        order.sort_unstable_by_key(|&row| pair(row));
        if let Some(twins) = order.windows(2).find(|rows| pair(rows[0]) == pair(rows[1])) {
            let (state, action) = pair(twins[0]);
            return Err(format!("state {state}, action {action} is listed twice; keep one").into());
        }
        let pair = |row: usize| (state[row] as usize, action[row] as usize, row, reward[row]);
        let legal = self.legal_pairs(states, rows, order.into_iter().map(pair));
        self.with_outcomes(legal, Matrix::new(p, None)?)
    }

    /// The worst reward that there is marks an action as illegal.
    fn is_illegal(self, reward: f64) -> bool {
        reward == f64::NEG_INFINITY || (self.minimize && reward == f64::INFINITY)
    }

    /// Of `count` pairs, which come in order as (state, action, row of `P`, reward).
    fn legal_pairs(
        self,
        states: usize,
        count: usize,
        pairs: impl Iterator<Item = (usize, usize, usize, f64)>,
    ) -> LegalPairs {
        let (action, row) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let reward = Vec::with_capacity(count);
        let mut legal = LegalPairs { action_counts: vec![0; states], action, row, reward };
        pairs.filter(|pair| !self.is_illegal(pair.3)).for_each(|(state, action, row, reward)| {
            legal.action_counts[state] += 1;
            legal.action.push(action as u32);
            legal.row.push(row as u32);
            legal.reward.push(reward);
        });
        legal
    }

    fn with_outcomes(self, pairs: LegalPairs, p: Matrix) -> Result<MdpBuilder> {
        let LegalPairs { action_counts, action, row, reward } = pairs;
        let rows = OutcomeRows { action, mean_reward: reward, ..p.gather(&row)? };
        Ok(MdpBuilder::from_rows(self.gamma, action_counts, rows))
    }

    /// Gives each outcome the reward at its place in `rewards`, which has the shape of `p`.
    fn by_transition(self, p: &Matrix, grid: Dimensions, rewards: &Operand) -> Result<MdpBuilder> {
        // By row: its outcomes, unless the pair is illegal.
        let mut by_row = Vec::new();
        for_each_dense_row(rewards, grid, |paid| {
            let outcome = |(next, p)| Outcome::to(next, p, *paid.get(next).unwrap_or(&0.0));
            let possible = p.entries(by_row.len()).filter(|&(_, p)| p != 0.0);
            let outcomes: Vec<Outcome> = possible.map(outcome).collect();
            // A mark on a transition that cannot happen leaves a pair legal, if it has others.
            let is_illegal = match outcomes.is_empty() {
                true => paid.iter().any(|&reward| self.is_illegal(reward)),
                false => outcomes.iter().any(|outcome| self.is_illegal(outcome.reward)),
            };
            by_row.push((!is_illegal).then_some(outcomes));
        })?;
        let mut builder = MdpBuilder::new(self.gamma);
        for state in 0..grid.states {
            builder.state();
            for action in 0..grid.actions {
                if let Some(outcomes) = by_row[grid.row(state, action)].take() {
                    builder.action(action, outcomes);
                }
            }
        }
        Ok(builder)
    }
}

/// How far apart the rewards of neighbouring states, and of neighbouring actions, are stored. If `P`
/// `is_matrix`, there may be a reward for each of its rows.
fn reward_strides(array: &Array, grid: Dimensions, is_matrix: bool) -> Result<[usize; 2]> {
    let (Dimensions { states, actions, .. }, strides) = (grid, array.strides());
    match array.shape[..] {
        [rows, columns] if [rows, columns] == [states, actions] => Ok([strides[0], strides[1]]),
        [rows, columns] if [rows, columns] == [actions, states] => Ok([strides[1], strides[0]]),
        [rows] | [rows, 1] if rows == states => Ok([1, 0]),
        [rows] | [rows, 1] if rows == states * actions && is_matrix => {
            Ok([grid.row(1, 0), grid.row(0, 1)])
        }
        _ => {
            let shapes = format!("it must be ({states}, {actions}), ({states}), or the shape of P");
            Err(array.refuse_shape(&shapes))
        }
    }
}
