//! Models as arrays, dense or sparse, in memory or in an `.npz` archive.

mod array;
mod element;
mod matrix;
mod member;
mod named;
mod npz;
mod operand;
mod pairs;
mod scipy;

pub use self::array::Array;
pub use self::element::Element;
pub use self::named::Arrays;
pub(super) use self::npz::{open_npz, read_npz_array};
pub use self::operand::{Layout, Operand, Sparse, SparseIndex};
use self::pairs::PairReader;
use super::Renames;
use super::reading::{ReadModel, ReadOptions};
use crate::{FileProblem, MdpBuilder, ModelError, PairProblem};

pub(super) fn read(
    mut arrays: Arrays,
    renames: &Renames,
    layout: Option<Layout>,
    options: ReadOptions,
) -> Result<ReadModel, FileProblem> {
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
) -> Result<MdpBuilder, FileProblem> {
    let is_quantecon = arrays.name("P") == Some("Q") && !arrays.is_renamed("P");
    let has_data = arrays.is_renamed("data") || (arrays.has("data") && !arrays.has("P"));
    let is_in_parts = has_data && ["indptr", "row", "format"].iter().any(|name| arrays.has(name));
    let whole = (!is_in_parts).then(|| arrays.operand("P")).transpose()?;
    let p = |arrays: &mut _, implied_shape| match whole {
        Some(whole) => Ok(whole),
        None => scipy::assemble(arrays, implied_shape).map(Operand::from),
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
fn check_dead_ends(builder: &MdpBuilder) -> Result<Option<String>, FileProblem> {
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
