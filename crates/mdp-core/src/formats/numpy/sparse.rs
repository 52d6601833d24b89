//! scipy's compressed sparse rows, in which row s·A + a holds the successors of (s, a).

use super::{Archive, is_illegal};
use crate::formats::ModelSource;
use crate::{MdpBuilder, Outcome, Problem};

/// Returns the builder with its number of states. The arrays stream straight into it.
pub fn read(
    archive: &mut Archive,
    gamma: f64,
    source: &ModelSource,
) -> Result<(MdpBuilder, usize), Problem> {
    let mut handles = [archive.reopen()?, archive.reopen()?, archive.reopen()?];
    let [first, second, third] = &mut handles;
    let (mut data, mut indices) = (first.array("data")?, second.array("indices")?);
    let (mut indptr, rewards) = (third.array("indptr")?, archive.array("R")?);
    let [states, actions] = rewards.shape[..] else {
        return Err(rewards.refuse_shape("it must be (states, actions)"));
    };
    let (pairs, outcomes) = (states * actions, data.len());
    if indptr.shape != [pairs + 1] {
        let rows = format!("{states} × {actions} rows in CSR form need ({})", pairs + 1);
        return Err(indptr.refuse_shape(&rows));
    }
    if indices.shape != [outcomes] {
        return Err(indices.refuse_shape(&format!("it must be ({outcomes}), as `data` is")));
    }

    let mut builder = MdpBuilder::new(gamma);
    builder.reserve(states, pairs, outcomes)?;
    let disorder = || format!("`indptr` must rise from 0 to {outcomes}, the length of `data`");
    let mut begin = indptr.take(1)?[0];
    if begin != 0.0 {
        return Err(disorder().into());
    }
    for (state, rewards) in rewards.into_rows()?.chunks(actions).enumerate() {
        builder.state();
        for (action, &reward) in rewards.iter().enumerate() {
            let end = indptr.take(1)?[0];
            if !(begin..=outcomes as f64).contains(&end) || !is_index(end) {
                return Err(disorder().into());
            }
            let count = (end - std::mem::replace(&mut begin, end)) as usize;
            let (successors, probabilities) = (indices.take(count)?, data.take(count)?);
            if let Some(stray) = successors.iter().find(|&&next| !is_index(next)) {
                let problem = format!("`indices` holds {stray}; give the number of a state");
                return Err(format!("state {state}, action {action}: {problem}").into());
            }
            if !is_illegal(reward, source) {
                let row = successors.iter().zip(probabilities);
                builder
                    .action(action, row.map(|(&next, &p)| Outcome::to(next as usize, p, reward)));
            }
        }
    }
    if begin == outcomes as f64 { Ok((builder, states)) } else { Err(disorder().into()) }
}

#[inline]
fn is_index(number: f64) -> bool {
    f64::from(number as u32) == number
}
