//! Questions about which states can follow which. No answer here depends on rounding.

mod backward;
mod components;

pub use backward::{Graph, make_finish};
pub use components::{Components, EndComponents, RecurrentClasses};

/// Lists of items, one list for each key, in two flat arrays.
#[derive(Debug, Clone)]
pub struct Lists<T = u32> {
    begin: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Lists<T> {
    /// Groups `(key, item)` entries by key, in their order. The entries are read twice.
    pub fn group(keys: usize, entries: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut begin = vec![0; keys + 2];
        entries.clone().for_each(|(key, _)| begin[key as usize + 2] += 1);
        for key in 2..begin.len() {
            begin[key] += begin[key - 1];
        }
        let mut items = vec![T::default(); begin[keys + 1] as usize];
        entries.for_each(|(key, item)| {
            let free = &mut begin[key as usize + 1];
            items[*free as usize] = item;
            *free += 1;
        });
        Self { begin, items }
    }

    /// The items of `key`.
    pub fn of(&self, key: usize) -> &[T] {
        &self.items[self.begin[key] as usize..self.begin[key + 1] as usize]
    }
}

/// Marks a state that has no number, distance or component.
pub const NONE: u32 = u32::MAX;

/// For each of `size` states, the fewest steps from one of the `roots`, or [`NONE`].
///
/// ```
/// use mdp_core::graph::{NONE, distances};
///
/// let successors = |state| (state < 2).then_some(state + 1);
/// assert_eq!(distances(4, [0], successors), [0, 1, 2, NONE]);
/// ```
pub fn distances<I: IntoIterator<Item = usize>>(
    size: usize,
    roots: impl IntoIterator<Item = usize>,
    successors: impl Fn(usize) -> I,
) -> Vec<u32> {
    let mut distance = vec![NONE; size];
    let mut queue: Vec<u32> = roots.into_iter().map(|root| root as u32).collect();
    queue.iter().for_each(|&root| distance[root as usize] = 0);
    let mut visited = 0;
    while let Some(&state) = queue.get(visited) {
        visited += 1;
        let farther = distance[state as usize] + 1;
        successors(state as usize).into_iter().for_each(|next| {
            if distance[next] == NONE {
                distance[next] = farther;
                queue.push(next as u32);
            }
        });
    }
    distance
}
