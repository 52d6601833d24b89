//! A dense array of one of numpy's types of number, in memory or in an archive.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use bytemuck::{NoUninit, Pod};
use crc32fast::Hasher;
use rayon::prelude::*;
use zip::ZipArchive;

use crate::{FileProblem, ModelError};

pub type Result<T, E = FileProblem> = std::result::Result<T, E>;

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
    ) -> Result<()> {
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
    pub(in crate::formats) fn floats(&self) -> Result<Cow<'a, [f64]>> {
        self.entries(&["f8"], |number| number)
    }

    /// Every entry as an index. One that is none becomes an index beyond every limit.
    pub(super) fn indices(&self) -> Result<Cow<'a, [u32]>> {
        self.entries(&["i4", "u4"], |x| if f64::from(x as u32) == x { x as u32 } else { u32::MAX })
    }

    /// The entries, which are copied at most once if they have one of the types in `codes`.
    fn entries<T: Pod>(&self, codes: &[&str], convert: impl Fn(f64) -> T) -> Result<Cow<'a, [T]>> {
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

/// A type of number that an [`Array`] can hold.
pub trait Element: NoUninit {
    /// numpy's code for it, such as `f8`.
    const CODE: &'static str;
}

/// How the entries of an array are written.
#[derive(Debug, Clone, Copy)]
pub struct DataType {
    pub size: usize,
    /// numpy's code, if the bytes are in this processor's order.
    pub native: Option<&'static str>,
    pub decode: fn(&[u8], &mut [f64]),
}

macro_rules! elements {
    ($($number:ty: $code:literal),*) => {
        $(impl Element for $number {
            const CODE: &'static str = $code;
        })*

        impl DataType {
            /// The type that numpy describes as, say, `<f8`.
            pub fn parse(description: &str) -> Option<Self> {
                let (order, code) = description.split_at_checked(1)?;
                let is_swapped = order == if cfg!(target_endian = "little") { ">" } else { "<" };
                match if code == bool::CODE { u8::CODE } else { code } {
                    $($code => {
                        const SIZE: usize = size_of::<$number>();
                        fn decode<const SWAPPED: bool>(bytes: &[u8], numbers: &mut [f64]) {
                            for (number, mut bytes) in numbers.iter_mut().zip(bytes.as_chunks::<SIZE>().0.iter().copied()) {
                                if SWAPPED {
                                    bytes.reverse();
                                }
                                *number = <$number>::from_ne_bytes(bytes) as f64;
                            }
                        }
                        let decode = if is_swapped { decode::<true> } else { decode::<false> };
                        Some(Self { size: SIZE, native: (!is_swapped).then_some($code), decode })
                    })*
                    _ => None,
                }
            }
        }
    };
}

elements!(
    f64: "f8", f32: "f4", i64: "i8", i32: "i4", i16: "i2", i8: "i1", u64: "u8", u32: "u4", u16: "u2", u8: "u1"
);

impl Element for bool {
    const CODE: &'static str = "b1";
}

/// How much one thread reads at a time, which is little enough to be checked while in its cache.
const BLOCK_BYTES: usize = 1 << 19;

pub type Zip = ZipArchive<BufReader<File>>;

pub fn open_zip(path: &Path) -> io::Result<Zip> {
    ZipArchive::new(BufReader::with_capacity(1 << 14, File::open(path)?)).map_err(|cause| {
        io::Error::other(format!("this is not an archive from np.savez ({cause})"))
    })
}

/// Where an array lies. It is read only when it is needed, and its checksum is then verified.
#[derive(Debug, Clone)]
pub struct Member {
    pub archive: Arc<Path>,
    pub index: usize,
    /// What stands before the numbers.
    pub preamble: Vec<u8>,
    /// Unless it is compressed: where in the file it begins.
    pub offset: Option<u64>,
    pub checksum: u32,
}

impl Member {
    /// Lets `read` take all the numbers from first to last.
    pub fn stream<T>(&self, read: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> io::Result<T> {
        let mut zip = open_zip(&self.archive)?;
        let mut bytes = zip.by_index(self.index)?;
        bytes.read_exact(&mut vec![0; self.preamble.len()])?;
        let taken = read(&mut bytes)?;
        // An archive verifies its checksum only when it is read past the end.
        match bytes.read(&mut [0])? {
            0 => Ok(taken),
            _ => Err(io::Error::other("it is longer than its shape")),
        }
    }

    /// Fills `bytes` with all the numbers, on every thread if they are not compressed.
    pub fn read_into(&self, bytes: &mut [u8]) -> io::Result<()> {
        let Some(offset) = self.offset else { return self.stream(|from| from.read_exact(bytes)) };
        let begin = offset + self.preamble.len() as u64;
        let read = |file: &mut io::Result<File>, (block, bytes): (usize, &mut [u8])| {
            let file = file.as_mut().map_err(|cause| io::Error::from(cause.kind()))?;
            file.seek(SeekFrom::Start(begin + (block * BLOCK_BYTES) as u64))?;
            file.read_exact(bytes)?;
            Ok(checksum_of(bytes))
        };
        let blocks = bytes.par_chunks_mut(BLOCK_BYTES).enumerate();
        let sums: io::Result<Vec<Hasher>> =
            blocks.map_init(|| File::open(&self.archive), read).collect();
        let mut whole = checksum_of(&self.preamble);
        sums?.iter().for_each(|sum| whole.combine(sum));
        match whole.finalize() == self.checksum {
            true => Ok(()),
            false => Err(io::Error::other("its checksum is wrong, so the file is damaged")),
        }
    }
}

fn checksum_of(bytes: &[u8]) -> Hasher {
    let mut sum = Hasher::new();
    sum.update(bytes);
    sum
}
