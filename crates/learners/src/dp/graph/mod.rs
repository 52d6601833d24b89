//! Questions about which states can follow which. No answer here depends on rounding.

mod components;
mod end_components;
mod reach;

pub(super) use components::Components;
pub(super) use end_components::EndComponents;
pub(super) use reach::{Graph, make_finish};

/// Marks a state that has no number, distance or component.
pub(super) const NONE: u32 = u32::MAX;

/// Lists of numbers, one list for each key, in two flat arrays.
pub(super) struct Lists {
    begin: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// Groups `(key, item)` entries by key, in their order. The entries are read twice.
    pub fn group(keys: usize, entries: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut begin = vec![0; keys + 2];
        entries.clone().for_each(|(key, _)| begin[key as usize + 2] += 1);
        for key in 2..begin.len() {
            begin[key] += begin[key - 1];
        }
        let mut items = vec![0; begin[keys + 1] as usize];
        entries.for_each(|(key, item)| {
            let free = &mut begin[key as usize + 1];
            items[*free as usize] = item;
            *free += 1;
        });
        Self { begin, items }
    }

    #[inline]
    pub fn of(&self, key: usize) -> &[u32] {
        &self.items[self.begin[key] as usize..self.begin[key + 1] as usize]
    }
}
