//! Puts a sparse matrix together from the arrays that `scipy.sparse.save_npz` takes it apart into.

use super::named::{Arrays, Content};
use super::operand::{Sparse, SparseIndex};
use crate::FileProblem;
use crate::formats::input::excerpt;

/// `implied` is the shape that the other arrays call for, in case the matrix's own was not saved.
pub fn assemble<'a>(
    arrays: &mut Arrays<'a>,
    implied: Option<[usize; 2]>,
) -> Result<Sparse<'a>, FileProblem> {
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
