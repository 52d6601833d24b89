//! The maximum of a row of values, and the greedy and ε-greedy choices from it.
//!
//! A row may end in padding, which is NaN, and so is never the largest and never ties.

use std::array::from_fn;
use std::hint::cold_path;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x2, f64x8};
use mdp_core::random::{Draw, Word};

/// The longest row that [`winner`] can choose from.
pub const SHORT_ROW: usize = 6;
/// A multiple of every number of actions in a short row, so that any can share the tickets equally.
pub const TICKETS: usize = 60;
/// The values in the widest vector.
const VECTOR: usize = 8;

/// The largest value in `row`, which is not empty.
#[inline(always)]
pub fn max(row: &[f64]) -> f64 {
    #[inline(never)]
    fn of_long_row(row: &[f64]) -> f64 {
        dispatch!(Level::new(), _simd => max_by_columns::<VECTOR>(row))
    }
    if row.len() <= 2 * VECTOR { max_by_columns::<2>(row) } else { of_long_row(row) }
}

/// The same, for a row that may just have been written. A value that is on its way to memory can be
/// read at once only by itself, and not as part of a vector.
#[inline(always)]
pub fn max_one_by_one(row: &[f64]) -> f64 {
    if row.len() <= SHORT_ROW { row.iter().rfold(f64::NAN, higher) } else { max(row) }
}

/// The larger of the two. It is one instruction, where `f64::max` takes several. It drops a `best`
/// that is NaN, so reading a row backward ignores its padding.
fn higher(best: f64, &value: &f64) -> f64 {
    if best > value { best } else { value }
}

/// The largest of `N` maxima, which the compiler keeps in vectors.
#[inline(always)]
fn max_by_columns<const N: usize>(row: &[f64]) -> f64 {
    let (chunks, rest) = row.as_chunks::<N>();
    let Some((&(mut columns), chunks)) = chunks.split_last() else { return row[0] };
    for chunk in chunks.iter().rev() {
        columns = from_fn(|column| higher(columns[column], &chunk[column]));
    }
    columns.iter().rfold(rest.iter().rfold(f64::NAN, higher), higher)
}

/// The action that wins a lottery, with no branch. The low [`SHORT_ROW`] bits of `lottery` say which
/// actions take part, and above them is a ticket.
#[inline(always)]
pub fn winner(lottery: u16) -> usize {
    static WINNERS: [u8; 1 << 16] = {
        let (mut winners, mut lottery) = ([0; 1 << 16], 0);
        while lottery < TICKETS << SHORT_ROW {
            let (ticket, actions) = (lottery >> SHORT_ROW, lottery as u64 % (1 << SHORT_ROW));
            winners[lottery] =
                nth_bit(actions, ticket * actions.count_ones() as usize / TICKETS) as u8;
            lottery += 1;
        }
        winners
    };
    WINNERS[usize::from(lottery)].into()
}

/// The position of the set bit that has `rank` others below it, or 0 if there is none.
const fn nth_bit(mut bits: u64, mut rank: usize) -> usize {
    while rank > 0 {
        (bits, rank) = (bits & (bits - 1), rank - 1);
    }
    bits.trailing_zeros() as usize % 64
}

/// The position of the largest value in `row`. `draw` decides uniformly among ties.
#[inline(always)]
pub fn argmax(row: &[f64], draw: Draw) -> usize {
    let best = max(row);
    if row.len() > SHORT_ROW {
        return find_in_long_row(row, best, draw);
    }
    let ties = dispatch!(Level::baseline(), simd => ties(simd, row, best));
    winner((draw.below(TICKETS) << SHORT_ROW) as u16 | ties)
}

/// A bit for each place in a short `row` that holds the `best` value.
#[inline(always)]
pub fn ties<S: Simd>(simd: S, row: &[f64], best: f64) -> u16 {
    let (twos, odd) = row.as_chunks::<2>();
    let bits = |two: &[f64; 2]| f64x2::from_slice(simd, two).simd_eq(best).to_bitmask() as u16;
    twos.iter().rfold(u16::from(odd == [best]), |ties, two| ties << 2 | bits(two))
}

#[inline(never)]
fn find_in_long_row(row: &[f64], best: f64, draw: Draw) -> usize {
    if !(VECTOR..=64).contains(&row.len()) {
        let mut ties = (0..row.len()).filter(|&action| row[action] == best);
        return ties
            .nth(draw.below(row.iter().filter(|&&value| value == best).count()))
            .unwrap_or(0);
    }
    dispatch!(Level::new(), simd => {
        // A bit for each tie. The last vector overlaps the one before.
        let mut ties = 0;
        for first in (0..row.len()).step_by(VECTOR).map(|first| first.min(row.len() - VECTOR)) {
            let values = f64x8::from_slice(simd, &row[first..first + VECTOR]);
            ties |= values.simd_eq(best).to_bitmask() << first;
        }
        nth_bit(ties, draw.below(ties.count_ones() as usize))
    })
}

/// A uniform one of the `legal` actions if the word's first draw is below `exploring`, and otherwise
/// one of the best.
#[inline(always)]
pub fn epsilon_greedy(row: &[f64], legal: usize, word: Word, exploring: i64) -> usize {
    if i64::from(word.first().0) < exploring {
        return word.second().below(legal);
    }
    let only_best = if row.len() <= SHORT_ROW { only_best(&row[..legal]) } else { None };
    only_best.unwrap_or_else(
        #[inline(always)]
        || argmax(row, word.second()),
    )
}

/// The position of the value that is above all others, if there is one. This has branches, so that
/// the processor runs ahead with its guess, which is faster for a run that is alone.
#[inline(always)]
fn only_best(row: &[f64]) -> Option<usize> {
    let (mut best, mut action) = (row[0], Some(0));
    for (other, &value) in row.iter().enumerate().skip(1) {
        if value > best {
            cold_path();
            (best, action) = (value, Some(other));
        } else if value == best {
            cold_path();
            action = None;
        } else if value.partial_cmp(&best).is_none() {
            cold_path();
            return None;
        }
    }
    action
}

/// The greedy policy's probability of `action`: an equal share if it is among the best.
#[inline(always)]
pub fn greedy_probability(row: &[f64], action: usize) -> f64 {
    let best = max(row);
    let ties = row.iter().filter(|&&value| value == best).count();
    f64::from(row[action] == best) / f64::from(ties.max(1) as u32)
}

#[cfg(test)]
mod tests {
    use mdp_core::random::{Role, Seed};

    use super::*;

    #[test]
    fn every_way_to_read_a_row_finds_the_tie_that_the_draw_names() {
        let mut random = Seed::new(0, 0).stream(Role::Model);
        for (legal, padding) in (1..=70).flat_map(|legal| [0, 1, 3, 20].map(|pad| (legal, pad))) {
            for distinct in [1, 3, 1000].into_iter().cycle().take(30) {
                let value = |_| -(random.word().first().below(distinct) as f64);
                let mut row: Vec<f64> = (0..legal).map(value).collect();
                let best = row.iter().copied().fold(f64::MIN, f64::max);
                let ties: Vec<usize> = (0..legal).filter(|&action| row[action] == best).collect();
                row.resize(legal + padding, f64::NAN);

                let word = random.word();
                let expected = ties[word.second().below(ties.len())];
                assert_eq!([max(&row), max_one_by_one(&row)], [best; 2], "{row:?}");
                assert_eq!(argmax(&row, word.second()), expected, "{row:?}");
                assert_eq!(epsilon_greedy(&row, legal, word, 0), expected, "{row:?}");
            }
        }
    }
}
