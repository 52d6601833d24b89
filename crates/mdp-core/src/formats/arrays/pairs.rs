//! Finds the legal pairs of a model in its arrays, and gives each its outcomes and its rewards.

use super::array::Array;
use super::matrix::{Matrix, has_whole_rows};
use super::operand::{Dimensions, Layout, Operand};
use crate::mdp::OutcomeRows;
use crate::{FileProblem, MdpBuilder};

/// With fewer pairs than this, a second thread costs more than it saves.
const PARALLEL_PAIRS: usize = 1 << 14;

/// The rewards that mark an action as illegal: the worst that there are.
#[derive(Debug, Clone, Copy)]
pub struct Illegal {
    pub among_costs: bool,
}

impl Illegal {
    #[inline]
    fn is(self, reward: f64) -> bool {
        reward == f64::NEG_INFINITY || (self.among_costs && reward == f64::INFINITY)
    }
}

/// The legal pairs, state by state.
#[derive(Debug, Default)]
pub struct Pairs {
    /// By state.
    pub action_counts: Vec<u32>,
    pub rows: OutcomeRows,
}

/// Legal pairs that have yet to be given their outcomes.
#[derive(Debug)]
struct Chosen {
    action_counts: Vec<u32>,
    /// By pair.
    action: Vec<u32>,
    row: Vec<u32>,
    reward: Vec<f64>,
}

impl Chosen {
    fn new(states: usize, pairs: usize) -> Result<Self, FileProblem> {
        MdpBuilder::check_size(states, pairs)?;
        let (action, row) = (Vec::with_capacity(pairs), Vec::with_capacity(pairs));
        Ok(Self { action_counts: vec![0; states], action, row, reward: Vec::with_capacity(pairs) })
    }

    /// Every pair of `grid` whose reward is not illegal.
    fn in_grid(
        grid: Dimensions,
        illegal: Illegal,
        reward: impl Fn(usize, usize) -> f64,
    ) -> Result<Self, FileProblem> {
        let mut chosen = Self::new(grid.states, grid.states * grid.actions)?;
        for state in 0..grid.states {
            let before = chosen.action.len();
            let legal =
                (0..grid.actions as u32).filter(|&a| !illegal.is(reward(state, a as usize)));
            chosen.action.extend(legal);
            let legal = chosen.action[before..].iter().map(|&action| action as usize);
            chosen.row.extend(legal.clone().map(|action| grid.row(state, action) as u32));
            chosen.reward.extend(legal.map(|action| reward(state, action)));
            chosen.action_counts[state] = (chosen.action.len() - before) as u32;
        }
        Ok(chosen)
    }

    #[inline]
    fn push(&mut self, state: usize, action: usize, row: usize, reward: f64) {
        self.action_counts[state] += 1;
        self.action.push(action as u32);
        self.row.push(row as u32);
        self.reward.push(reward);
    }

    fn with_outcomes(self, matrix: Matrix) -> Result<Pairs, FileProblem> {
        let rows = OutcomeRows {
            action: self.action,
            mean_reward: self.reward,
            ..matrix.gather(&self.row)?
        };
        Ok(Pairs { action_counts: self.action_counts, rows })
    }
}

/// From a `P` that has a row for every state and action, whether legal or not.
pub fn in_grid(
    p: &Operand,
    grid: Dimensions,
    rewards: &Operand,
    illegal: Illegal,
) -> Result<Pairs, FileProblem> {
    let Dimensions { states, actions, .. } = grid;
    MdpBuilder::check_size(states, states.saturating_mul(actions))?;
    let is_by_transition = !matches!(rewards, Operand::Dense(r) if r.shape == [states, actions])
        && rewards.shape() == p.shape()
        && rewards.grid(Some(grid.layout), None).is_ok();
    let choose = || match rewards {
        _ if is_by_transition => Chosen::in_grid(grid, illegal, |_, _| 0.0),
        Operand::Dense(array) => by_pair(array, grid, p.shape().len() == 2, illegal),
        _ => Err(rewards.refuse_shape("sparse rewards must have the shape of P")),
    };
    let matrix = || Matrix::new(p, Some(grid));
    let (chosen, matrix) = if states * actions < PARALLEL_PAIRS {
        (choose(), matrix())
    } else {
        rayon::join(choose, matrix)
    };
    let pairs = chosen?.with_outcomes(matrix?)?;
    if is_by_transition { by_transition(pairs.rows, grid, rewards, illegal) } else { Ok(pairs) }
}

/// The legal pairs, by a reward for each pair or each state. If P `is_matrix`, it may be by row.
fn by_pair(
    array: &Array,
    grid: Dimensions,
    is_matrix: bool,
    illegal: Illegal,
) -> Result<Chosen, FileProblem> {
    let Dimensions { states, actions, .. } = grid;
    let strides = array.strides();
    let (state_stride, action_stride) = match array.shape[..] {
        [rows, columns] if [rows, columns] == [states, actions] => (strides[0], strides[1]),
        [rows, columns] if [rows, columns] == [actions, states] => (strides[1], strides[0]),
        [rows] | [rows, 1] if rows == states => (1, 0),
        [rows] | [rows, 1] if rows == states * actions && is_matrix => {
            (grid.row(1, 0), grid.row(0, 1))
        }
        _ => {
            let shapes = format!("it must be ({states}, {actions}), ({states}), or the shape of P");
            return Err(array.refuse_shape(&shapes));
        }
    };
    let rewards = array.floats()?;
    Chosen::in_grid(grid, illegal, |state, action| {
        rewards[state * state_stride + action * action_stride]
    })
}

/// Gives each outcome of `all` pairs the reward at its place in `rewards`, which has P's shape.
fn by_transition(
    all: OutcomeRows,
    grid: Dimensions,
    rewards: &Operand,
    illegal: Illegal,
) -> Result<Pairs, FileProblem> {
    let (mut reward, mut is_legal) = (vec![0.0; all.next.len()], vec![true; all.action.len()]);
    let mut pick = |row: usize, entries: &[f64]| {
        let (state, action) = grid.pair(row);
        let pair = state * grid.actions + action;
        let span = all.span(pair);
        span.clone()
            .for_each(|i| reward[i] = entries.get(all.next[i] as usize).copied().unwrap_or(0.0));
        // A mark on a transition that cannot happen leaves a pair legal, if it has other outcomes.
        is_legal[pair] = match span.is_empty() {
            true => !entries.iter().any(|&entry| illegal.is(entry)),
            false => !span.into_iter().any(|i| illegal.is(reward[i]) && all.probability[i] != 0.0),
        };
    };
    match rewards {
        Operand::Dense(array) if has_whole_rows(array, grid) => {
            let mut rows = 0..;
            array.for_each_chunk(grid.states, |chunk| {
                chunk
                    .chunks(grid.states)
                    .zip(&mut rows)
                    .for_each(|(entries, row)| pick(row, entries));
                Ok(())
            })?;
        }
        _ => Matrix::new(rewards, Some(grid))?.for_each_dense_row(pick)?,
    }

    let mut pairs = Pairs {
        action_counts: vec![0; grid.states],
        rows: OutcomeRows { begin: vec![0], ..OutcomeRows::default() },
    };
    let mut varies = false;
    for pair in (0..is_legal.len()).filter(|&pair| is_legal[pair]) {
        let rows = &mut pairs.rows;
        let first = rows.next.len();
        for i in all.span(pair).filter(|&i| all.probability[i] != 0.0) {
            rows.next.push(all.next[i]);
            rows.probability.push(all.probability[i]);
            rows.reward.push(reward[i]);
            varies |= reward[i] != rows.reward[first];
        }
        rows.action.push(all.action[pair]);
        rows.mean_reward.push(rows.reward.get(first).copied().unwrap_or(0.0));
        rows.begin.push(rows.next.len() as u32);
        pairs.action_counts[pair / grid.actions] += 1;
    }
    if !varies {
        pairs.rows.reward = Vec::new();
    }
    Ok(pairs)
}

/// From QuantEcon's pair form, in which row i of `P` and of `R` is the pair that the indices name.
pub fn listed(
    p: &Operand,
    [s_indices, a_indices, rewards]: [&Array; 3],
    layout: Option<Layout>,
    illegal: Illegal,
) -> Result<Pairs, FileProblem> {
    if layout.is_some() {
        return Err(
            "`s_indices` and `a_indices` give the order of the rows; leave out `layout=`".into()
        );
    }
    let &[rows, states] = &p.shape()[..] else {
        return Err(p.refuse_shape("with `s_indices` it must be (pairs, states)"));
    };
    if let Some(array) =
        [s_indices, a_indices, rewards].into_iter().find(|array| array.shape != [rows])
    {
        return Err(
            array.refuse_shape(&format!("it must be ({rows}), with an entry for each row of P"))
        );
    }
    let mut chosen = Chosen::new(states, rows)?;
    let (state, action, reward) = (s_indices.indices()?, a_indices.indices()?, rewards.floats()?);
    if state.iter().any(|&state| state as usize >= states) {
        return Err(format!(
            "`s_indices` must hold whole numbers from 0 to {}",
            states.saturating_sub(1)
        )
        .into());
    } else if action.iter().any(|&action| action > i32::MAX as u32) {
        return Err("`a_indices` must hold whole numbers from 0 up".into());
    }
    let pair = |row: u32| (state[row as usize], action[row as usize]);
    let mut order: Vec<u32> = (0..rows as u32).collect();
    order.sort_unstable_by_key(|&row| pair(row));
    if let Some(twins) = order.windows(2).find(|rows| pair(rows[0]) == pair(rows[1])) {
        let (state, action) = pair(twins[0]);
        return Err(format!("state {state}, action {action} is listed twice; keep one").into());
    }
    for row in order.into_iter().map(|row| row as usize).filter(|&row| !illegal.is(reward[row])) {
        chosen.push(state[row] as usize, action[row] as usize, row, reward[row]);
    }
    chosen.with_outcomes(Matrix::new(p, None)?)
}
