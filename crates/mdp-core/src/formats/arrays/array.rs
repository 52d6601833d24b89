//! A dense array of numbers, in memory or in an archive.

use std::borrow::Cow;
use std::io::{self, Read};

use bytemuck::Pod;

use super::element::{DataType, Element};
use super::member::Member;
use crate::{FileProblem, ModelError};

/// About how many numbers are decoded at a time.
const CHUNK: usize = 8192;

#[derive(Debug, Clone)]
pub(super) enum Storage<'a> {
    Memory(&'a [u8]),
    Archive(Member),
}

/// An array of any number of axes, as numpy holds one. Its entries are borrowed.
#[derive(Debug, Clone)]
pub struct Array<'a> {
    pub(super) name: String,
    pub(super) shape: Vec<usize>,
    pub(super) column_major: bool,
    pub(super) data_type: DataType,
    pub(super) storage: Storage<'a>,
}

impl<'a> Array<'a> {
    /// An array whose last index varies fastest.
    ///
    /// # Panics
    /// If `shape` does not have room for just these entries.
    pub fn new<T: Element>(entries: &'a [T], shape: &[usize]) -> Self {
        assert_eq!(
            entries.len(),
            shape.iter().product::<usize>(),
            "the entries must fill the shape"
        );
        Self {
            name: "given".to_owned(),
            shape: shape.to_vec(),
            column_major: false,
            data_type: DataType::parse(&format!("={}", T::CODE)).expect("an element has a type"),
            storage: Storage::Memory(bytemuck::cast_slice(entries)),
        }
    }

    /// The same entries, taken with the first index varying fastest, as in Fortran.
    pub fn column_major(self) -> Self {
        Self { column_major: true, ..self }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub(super) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// For each axis, how far apart its entries are stored.
    pub(in crate::formats) fn strides(&self) -> Vec<usize> {
        let faster = |axis| match self.column_major {
            true => &self.shape[..axis],
            false => &self.shape[axis + 1..],
        };
        (0..self.shape.len()).map(|axis| faster(axis).iter().product()).collect()
    }

    /// The entries where they lie, if they are in memory and of one of these types.
    pub(super) fn borrowed<T: Pod>(&self, codes: &[&str]) -> Option<&'a [T]> {
        let Storage::Memory(bytes) = self.storage else { return None };
        codes.contains(&self.data_type.native?).then(|| bytemuck::try_cast_slice(bytes).ok())?
    }

    /// Calls `visit` on the entries in the order in which they are stored, a whole number of
    /// `unit`s at a time. So a dense array in an archive never has to fit in memory.
    pub(super) fn for_each_chunk(
        &self,
        unit: usize,
        mut visit: impl FnMut(&[f64]) -> Result<(), ModelError>,
    ) -> Result<(), FileProblem> {
        let DataType { size, decode, .. } = self.data_type;
        let most = CHUNK.next_multiple_of(unit).min(self.len()).max(1);
        let (mut bytes, mut numbers) = (vec![0; most * size], vec![0.0; most]);
        let mut read = |from: &mut dyn Read| {
            for count in (0..self.len()).step_by(most).map(|begin| most.min(self.len() - begin)) {
                from.read_exact(&mut bytes[..count * size])?;
                decode(&bytes, &mut numbers[..count]);
                visit(&numbers[..count]).map_err(io::Error::other)?;
            }
            Ok(())
        };
        let read = match &self.storage {
            Storage::Memory(bytes) => read(&mut &bytes[..]),
            Storage::Archive(member) => member.stream(read),
        };
        read.map_err(|cause| self.unreadable(&cause))
    }

    /// Every entry, in the order in which they are stored.
    pub(in crate::formats) fn floats(&self) -> Result<Cow<'a, [f64]>, FileProblem> {
        self.entries(&["f8"], |number| number)
    }

    /// Every entry as an index. One that is none becomes an index beyond every limit.
    pub(super) fn indices(&self) -> Result<Cow<'a, [u32]>, FileProblem> {
        self.entries(&["i4", "u4"], |x| if f64::from(x as u32) == x { x as u32 } else { u32::MAX })
    }

    /// The entries, which are copied at most once if they have one of the types in `codes`.
    fn entries<T: Pod>(
        &self,
        codes: &[&str],
        convert: impl Fn(f64) -> T,
    ) -> Result<Cow<'a, [T]>, FileProblem> {
        if let Some(entries) = self.borrowed(codes) {
            return Ok(entries.into());
        }
        let mut entries = zeroed(self.len())?;
        match (&self.storage, self.data_type.native) {
            (Storage::Archive(member), Some(code)) if codes.contains(&code) => {
                let bytes = bytemuck::cast_slice_mut(&mut entries);
                member.read_into(bytes).map_err(|cause| self.unreadable(&cause))?;
            }
            _ => {
                let mut free = entries.iter_mut();
                self.for_each_chunk(1, |chunk| {
                    chunk.iter().zip(&mut free).for_each(|(&x, entry)| *entry = convert(x));
                    Ok(())
                })?;
            }
        }
        Ok(entries.into())
    }

    /// A problem that gives the array's shape, and says what it should be.
    pub(in crate::formats) fn refuse_shape(&self, expected: &str) -> FileProblem {
        wrong_shape(&format!("the array `{}`", self.name), &self.shape, expected)
    }

    fn unreadable(&self, cause: &io::Error) -> FileProblem {
        format!("cannot read the array `{}`: {cause}", self.name).into()
    }
}

pub(super) fn wrong_shape(what: &str, shape: &[usize], expected: &str) -> FileProblem {
    let sizes: Vec<String> = shape.iter().map(usize::to_string).collect();
    format!("{what} has shape ({}); {expected}", sizes.join(", ")).into()
}

/// Memory that is first touched by whichever thread fills it.
pub(super) fn zeroed<T: Pod>(outcomes: usize) -> Result<Vec<T>, ModelError> {
    bytemuck::try_zeroed_vec(outcomes).map_err(|()| ModelError::OutOfMemory { outcomes })
}
