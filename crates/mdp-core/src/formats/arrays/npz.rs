//! Lists the arrays of an `.npz` archive and reads their headers. A sparse matrix is put together
//! from the arrays that `scipy.sparse.save_npz` takes it apart into.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use zip::CompressionMethod;

use super::array::{Array, DataType, Member, Result, Storage, Zip, open_zip};
use super::named::{Arrays, Content};
use super::operand::{Sparse, SparseIndex};
use crate::formats::input::{MAX_UNPACKED_BYTES, excerpt, too_large};

const MAX_HEADER_BYTES: usize = 1 << 16;
const MAX_WORD_BYTES: u64 = 64;
const HOLDS_OBJECTS: &str = "holds Python objects. Save a list of dense matrices as \
    np.array(list, float). For sparse ones, take M = scipy.sparse.vstack(list).tocsr(), save \
    data=M.data, indices=M.indices and indptr=M.indptr, and pass `layout=\"ass\"`. For a single \
    sparse matrix M, save the same three of M.tocsr()";

/// The arrays of an archive. Their numbers stay in the file until they are needed.
pub fn open_npz(path: &Path) -> Result<Arrays<'static>> {
    let (mut zip, archive) = (open_zip(path)?, Arc::from(path));
    let names: Vec<String> =
        zip.file_names().map(|name| name.unwrap_or_default().into_owned()).collect();
    let mut arrays = Arrays::default();
    for (index, file) in names.iter().enumerate() {
        let name = file.strip_suffix(".npy").unwrap_or(file);
        let content = describe(&mut zip, &archive, index, name).unwrap_or_else(|problem| {
            Content::Unreadable(format!("the array `{}` {problem}", excerpt(name)))
        });
        arrays.entries.push((name.to_owned(), Some(content)));
    }
    Ok(arrays)
}

/// One array of an archive.
pub fn read_npz_array(path: &Path, name: &str) -> Result<Array<'static>> {
    let mut arrays = open_npz(path)?;
    if !arrays.has(name) {
        return Err(arrays.lacks(name, "choose one by writing FILE.npz:ARRAY"));
    }
    arrays.array(name)
}

/// A problem is the rest of a sentence about the array.
fn describe(
    zip: &mut Zip,
    archive: &Arc<Path>,
    index: usize,
    name: &str,
) -> Result<Content<'static>, String> {
    const DAMAGED: &str = "is damaged; save it again";
    let mut entry = zip.by_index(index).map_err(|cause| format!("cannot be read: {cause}"))?;
    let (preamble, header) = read_header(&mut entry).ok_or(DAMAGED)?;
    let field = |key: &str| Some(header.split_once(&format!("'{key}':"))?.1.trim_start());
    let kind = field("descr").and_then(|rest| rest.split('\'').nth(1)).ok_or(DAMAGED)?;
    let sizes = field("shape").and_then(|rest| rest.strip_prefix('(')?.split_once(')'));
    let sizes = sizes.ok_or(DAMAGED)?.0.split(',').map(str::trim).filter(|size| !size.is_empty());
    let shape: Vec<usize> = sizes.map(str::parse).collect::<Result<_, _>>().map_err(|_| DAMAGED)?;
    let column_major = field("fortran_order").ok_or(DAMAGED)?.starts_with("True");

    if kind.contains(['S', 'U']) && shape.is_empty() {
        let mut letters = Vec::new();
        entry.take(MAX_WORD_BYTES).read_to_end(&mut letters).map_err(|_| DAMAGED)?;
        let letters = letters.into_iter().filter(|&byte| byte != 0);
        return Ok(Content::Word(letters.map(char::from).collect()));
    }
    let data_type = DataType::parse(kind).ok_or_else(|| match kind {
        "|O" => HOLDS_OBJECTS.to_owned(),
        _ => format!("has type `{}`; convert it with np.asarray(…, float)", excerpt(kind)),
    })?;
    if shape.contains(&0) {
        return Err("is empty".to_owned());
    }
    let bytes =
        shape.iter().fold(data_type.size as u64, |bytes, &size| bytes.saturating_mul(size as u64));
    if bytes > MAX_UNPACKED_BYTES {
        return Err(format!("is too large: {}", too_large(MAX_UNPACKED_BYTES)));
    }
    if bytes + preamble.len() as u64 != entry.size() {
        return Err(DAMAGED.to_owned());
    }
    let offset = entry.data_start().filter(|_| entry.compression() == CompressionMethod::Stored);
    let member =
        Member { archive: archive.clone(), index, preamble, offset, checksum: entry.crc32() };
    let (name, storage) = (excerpt(name), Storage::Archive(member));
    Ok(Content::Numbers(Array { name, shape, column_major, data_type, storage }.into()))
}

/// All that stands before the numbers, and the Python dictionary in it that describes them.
fn read_header(bytes: &mut impl Read) -> Option<(Vec<u8>, String)> {
    let (mut magic, mut length) = ([0; 8], [0; 4]);
    bytes.read_exact(&mut magic).ok()?;
    let [0x93, b'N', b'U', b'M', b'P', b'Y', version, _] = magic else { return None };
    let digits = if version == 1 { 2 } else { 4 };
    bytes.read_exact(&mut length[..digits]).ok()?;
    let mut header =
        vec![0; Some(u32::from_le_bytes(length) as usize).filter(|&n| n <= MAX_HEADER_BYTES)?];
    bytes.read_exact(&mut header).ok()?;
    Some(([&magic, &length[..digits], &header].concat(), String::from_utf8(header).ok()?))
}

/// `implied` is the shape that the other arrays call for, in case the matrix's own was not saved.
pub fn assemble<'a>(arrays: &mut Arrays<'a>, implied: Option<[usize; 2]>) -> Result<Sparse<'a>> {
    let shape = match arrays.optional("shape")? {
        Some(shape) if shape.shape != [2] => {
            let remedy = "save P.reshape(-1, states), which has a row for each pair";
            return Err(shape.refuse_shape(remedy));
        }
        Some(shape) => shape.indices().map(|n| [n[0] as usize, n[1] as usize])?,
        None => implied.ok_or("the matrix's size is unknown; save it too, as shape=P.shape")?,
    };
    let format = match arrays.has("format").then(|| arrays.content("format")).transpose()? {
        Some(Content::Word(format)) => Some(format),
        Some(_) => return Err("the array `format` must be one word, such as \"csr\"".into()),
        None => (!arrays.has("indptr")).then(|| "coo".to_owned()),
    };
    let index = match format.as_deref() {
        Some("coo") => SparseIndex::Coo { row: arrays.array("row")?, col: arrays.array("col")? },
        Some("csr" | "csc") | None => {
            let (indices, indptr) = (arrays.array("indices")?, arrays.array("indptr")?);
            let fits_only_columns = shape[0] != shape[1] && indptr.len() == shape[1] + 1;
            match format.map_or(fits_only_columns, |format| format == "csc") {
                true => SparseIndex::Csc { indices, indptr },
                false => SparseIndex::Csr { indices, indptr },
            }
        }
        Some(other) => {
            let problem = format!("the matrix is in scipy's `{}` form", excerpt(other));
            return Err(format!("{problem}; save P.tocsr() instead").into());
        }
    };
    Ok(Sparse { shape, data: arrays.array("data")?, index })
}
