//! Streams the numbers of one `.npy` array, so that a dense array never has to fit in memory.

use std::io::{self, Read};

use crate::Problem;
use crate::formats::input::{MAX_UNPACKED_BYTES, excerpt, too_large};

/// How many numbers are decoded at a time.
const CHUNK: usize = 8192;
const MAX_HEADER_BYTES: usize = 1 << 16;

type Decoder = fn(&[u8], &mut Vec<f64>);

pub struct Array<R> {
    pub name: String,
    pub shape: Vec<usize>,
    /// Whether the first index varies fastest, as it does in an array that was transposed.
    column_major: bool,
    bytes: R,
    item_size: usize,
    decode: Decoder,
    unread: usize,
    raw: Vec<u8>,
    decoded: Vec<f64>,
    /// How many of `decoded` have been handed out.
    taken: usize,
}

impl<R: Read> Array<R> {
    /// Reads the header of an array that takes `size` bytes in all.
    pub fn new(name: &str, mut bytes: R, size: u64) -> Result<Self, Problem> {
        let damaged = || Problem::from(format!("the array `{name}` is damaged; save it again"));
        let header = read_header(&mut bytes).ok_or_else(damaged)?;
        let field = |key: &str| Some(header.split_once(&format!("'{key}':"))?.1.trim_start());
        let kind = field("descr").and_then(|rest| rest.split('\'').nth(1)).ok_or_else(damaged)?;
        let (item_size, decode) = decoder(kind).ok_or_else(|| {
            let kind = excerpt(kind);
            format!("the array `{name}` has type `{kind}`; convert it with np.asarray(…, float)")
        })?;
        let sizes = field("shape").and_then(|rest| rest.strip_prefix('(')?.split_once(')'));
        let sizes =
            sizes.ok_or_else(damaged)?.0.split(',').map(str::trim).filter(|s| !s.is_empty());
        let shape: Vec<usize> =
            sizes.map(str::parse).collect::<Result<_, _>>().map_err(|_| damaged())?;
        if shape.contains(&0) {
            return Err(format!("the array `{name}` is empty").into());
        }
        let unread = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
        let needed = unread.saturating_mul(item_size) as u64;
        if needed > MAX_UNPACKED_BYTES {
            return Err(format!("the array `{name}`: {}", too_large(MAX_UNPACKED_BYTES)).into());
        }
        if needed > size {
            return Err(damaged());
        }
        let column_major = field("fortran_order").ok_or_else(damaged)?.starts_with("True");
        let (name, raw, decoded) = (name.to_owned(), Vec::new(), Vec::new());
        Ok(Self {
            name,
            shape,
            column_major,
            bytes,
            item_size,
            decode,
            unread,
            raw,
            decoded,
            taken: 0,
        })
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// For each axis, how far apart its entries are stored.
    pub fn strides(&self) -> Vec<usize> {
        let faster = |axis| match self.column_major {
            true => &self.shape[..axis],
            false => &self.shape[axis + 1..],
        };
        (0..self.shape.len()).map(|axis| faster(axis).iter().product()).collect()
    }

    /// The next `count` numbers, in the order in which they are stored.
    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&[f64], Problem> {
        while self.decoded.len() - self.taken < count {
            let name = self.name.clone();
            self.decode_more()
                .map_err(|cause| format!("cannot read the array `{name}`: {cause}"))?;
        }
        self.taken += count;
        Ok(&self.decoded[self.taken - count..self.taken])
    }

    fn decode_more(&mut self) -> io::Result<()> {
        let count = CHUNK.min(self.unread);
        if count == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.raw.resize(count * self.item_size, 0);
        self.bytes.read_exact(&mut self.raw)?;
        self.decoded.drain(..std::mem::take(&mut self.taken));
        (self.decode)(&self.raw, &mut self.decoded);
        self.unread -= count;
        // An archive verifies its checksum only when it is read past the end.
        if self.unread == 0 && self.bytes.read(&mut [0])? > 0 {
            return Err(io::Error::other("it is longer than its shape"));
        }
        Ok(())
    }

    /// Calls `visit` with the offset and the value of each entry that is not 0.
    pub fn for_each_nonzero(
        mut self,
        mut visit: impl FnMut(usize, f64) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let length = self.len();
        for begin in (0..length).step_by(CHUNK) {
            let chunk = self.take(CHUNK.min(length - begin))?;
            for (offset, &value) in (begin..).zip(chunk).filter(|(_, value)| **value != 0.0) {
                visit(offset, value)?;
            }
        }
        Ok(())
    }

    /// Every entry of an array of up to two axes, row by row.
    pub fn into_rows(mut self) -> Result<Vec<f64>, Problem> {
        self.take(self.len())?;
        Ok(match self.shape[..] {
            [rows, cols] if self.column_major => {
                (0..rows * cols).map(|i| self.decoded[i % cols * rows + i / cols]).collect()
            }
            _ => self.decoded,
        })
    }

    /// A problem that gives the array's shape, and says what it should be.
    pub fn refuse_shape(&self, expected: &str) -> Problem {
        let sizes: Vec<String> = self.shape.iter().map(usize::to_string).collect();
        format!("the array `{}` has shape ({}); {expected}", self.name, sizes.join(", ")).into()
    }
}

/// The Python dictionary that describes an array.
fn read_header(bytes: &mut impl Read) -> Option<String> {
    let (mut magic, mut length) = ([0; 8], [0; 4]);
    bytes.read_exact(&mut magic).ok()?;
    let [0x93, b'N', b'U', b'M', b'P', b'Y', version, _] = magic else { return None };
    bytes.read_exact(&mut length[..if version == 1 { 2 } else { 4 }]).ok()?;
    let length = Some(u32::from_le_bytes(length) as usize).filter(|&n| n <= MAX_HEADER_BYTES)?;
    let mut header = vec![0; length];
    bytes.read_exact(&mut header).ok()?;
    String::from_utf8(header).ok()
}

/// The size and the decoder of a numpy type such as `<f8`.
fn decoder(kind: &str) -> Option<(usize, Decoder)> {
    macro_rules! of {
        ($number:ty) => {{
            const SIZE: usize = size_of::<$number>();
            let little: Decoder = |raw, out| {
                out.extend(
                    raw.as_chunks::<SIZE>().0.iter().map(|&b| <$number>::from_le_bytes(b) as f64),
                )
            };
            let big: Decoder = |raw, out| {
                out.extend(
                    raw.as_chunks::<SIZE>().0.iter().map(|&b| <$number>::from_be_bytes(b) as f64),
                )
            };
            Some((SIZE, if kind.starts_with('>') { big } else { little }))
        }};
    }
    match kind.get(1..)? {
        "f8" => of!(f64),
        "f4" => of!(f32),
        "i8" => of!(i64),
        "i4" => of!(i32),
        "i2" => of!(i16),
        "i1" => of!(i8),
        "u8" => of!(u64),
        "u4" => of!(u32),
        "u2" => of!(u16),
        "u1" | "b1" => of!(u8),
        _ => None,
    }
}
