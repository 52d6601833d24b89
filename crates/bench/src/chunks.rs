//! Writing long lists, whose formatting would otherwise take longer than solving.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

/// The cells in a chunk. A few chunks fit in the cache, and each is worth handing to a thread.
const CHUNK_CELLS: usize = 1 << 14;
const CHUNKS_AT_ONCE: usize = 16;

/// Lets `format` write ranges of `items` items on all threads, and passes them to `out` in order.
/// An item has about `cells` cells.
pub fn write_in_chunks(
    out: &mut dyn Write,
    items: usize,
    cells: usize,
    format: impl Fn(&mut Vec<u8>, Range<usize>) -> io::Result<()> + Sync,
) -> io::Result<()> {
    let length = CHUNK_CELLS.div_ceil(cells.max(1));
    let mut buffers = vec![Vec::new(); CHUNKS_AT_ONCE];
    for first in (0..items).step_by(length * CHUNKS_AT_ONCE) {
        buffers.truncate((items - first).div_ceil(length));
        buffers.par_iter_mut().enumerate().try_for_each(|(chunk, buffer)| {
            let begin = first + chunk * length;
            buffer.clear();
            format(buffer, begin..items.min(begin + length))
        })?;
        buffers.iter().try_for_each(|buffer| out.write_all(buffer))?;
    }
    Ok(())
}
