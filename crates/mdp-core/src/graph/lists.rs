//! Adjacency lists.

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
