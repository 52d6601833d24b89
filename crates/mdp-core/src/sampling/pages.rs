//! Memory for a large table that is read at random.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

/// Numbers that start at 0, on huge pages where the system grants them.
///
/// Without huge pages, nearly every read of a large table also misses the address cache.
#[derive(Debug)]
pub struct Pages(MmapMut);

impl Pages {
    /// `length` zeros.
    pub fn zeroed(length: usize) -> Self {
        let bytes = length * size_of::<f64>();
        let map = MmapMut::map_anon(bytes).expect("there is memory for the table");
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage); // only a hint
        Self(map)
    }
}

impl Deref for Pages {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Pages {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}
