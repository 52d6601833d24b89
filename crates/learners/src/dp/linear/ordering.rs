//! The order in which [elimination](super::factors) takes the states, which decides its cost.

use super::chain::Equation;

pub struct EliminationOrder {
    /// The states in this order, and by state, its place in it.
    pub states: Vec<usize>,
    pub place: Vec<usize>,
    /// About how many weights each factor keeps.
    pub fill: usize,
    /// About how many multiplications it takes.
    pub cost: usize,
}

impl EliminationOrder {
    /// The states' own order. Its fill and its cost are upper bounds.
    pub fn natural<'a>(states: usize, equation: impl Fn(usize) -> Equation<'a>) -> Self {
        // `fill_before[k]` is the length of the first k rewritten rows together.
        let (mut fill_before, mut cost, mut farthest) = (vec![0; states + 1], 0usize, 0);
        for state in 0..states {
            let next = equation(state).terms().map(|(next, _)| next);
            let (first, last) = next.fold((state, state), |(a, b), to| (a.min(to), b.max(to)));
            farthest = last.max(farthest);
            cost = cost.saturating_add(fill_before[state] - fill_before[first]);
            fill_before[state + 1] = fill_before[state] + farthest - state + 1;
        }
        let place = Vec::from_iter(0..states);
        Self { states: place.clone(), place, fill: fill_before[states], cost }
    }

    /// An order that keeps the rows short: approximate minimum degree.
    pub fn minimum_degree<'a>(states: usize, equation: impl Fn(usize) -> Equation<'a>) -> Self {
        // The library wants each row in order, with its diagonal and no repeats.
        let (mut begin, mut next, mut row) = (vec![0], Vec::new(), Vec::new());
        for state in 0..states {
            row.extend(equation(state).terms().map(|(next, _)| next).chain([state]));
            row.sort_unstable();
            row.dedup();
            next.append(&mut row);
            begin.push(next.len());
        }
        let (states, place, info) = amd::order(states, &begin, &next, &Default::default())
            .expect("a chain is a valid square matrix");
        Self { states, place, fill: info.lnz, cost: info.n_mult_subs_lu }
    }
}
