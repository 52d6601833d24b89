//! Any form of `P` as numbered rows, from which the rows of a model are gathered.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::array::{Array, Result, zeroed};
use super::operand::{Dimensions, Layout, Operand, Sparse, SparseIndex};
use crate::mdp::OutcomeRows;
use crate::{MdpBuilder, ModelError};

/// About how many entries one thread copies at a time.
const BLOCK: usize = 1 << 17;

const OUTSIDE_SHAPE: &str = "a sparse matrix has an entry outside its shape";

/// Compressed sparse rows.
#[derive(Debug)]
struct Csr<'a> {
    begin: Cow<'a, [u32]>,
    column: Cow<'a, [u32]>,
    value: Cow<'a, [f64]>,
}

#[derive(Debug)]
enum Part<'a> {
    /// Row by row, where the caller has it.
    Dense(&'a [f64]),
    Sparse(Csr<'a>),
}

/// One matrix, or one for each action, one below the other.
#[derive(Debug)]
pub struct Matrix<'a> {
    parts: Vec<Part<'a>>,
    rows_each: usize,
    width: usize,
}

/// The entries of one row, and their columns unless it is dense.
type MatrixRow<'a> = (Option<&'a [u32]>, &'a [f64]);

impl<'a> Matrix<'a> {
    /// The rows of `operand`, whose shape is known to be sound. One of three axes needs its `grid`.
    pub fn new(operand: &Operand<'a>, grid: Option<Dimensions>) -> Result<Self> {
        let (rows_each, width, part) = match (operand, &operand.shape()[..], grid) {
            (Operand::ByAction(list), &[_, rows_each, width], _) => {
                let mut parts = Vec::new();
                for matrix in list {
                    parts.append(&mut Self::new(matrix, None)?.parts);
                }
                return Ok(Self { parts, rows_each, width });
            }
            (Operand::Sparse(matrix), &[rows, width], _) => {
                (rows, width, Part::Sparse(compress(matrix)?))
            }
            (Operand::Dense(array), &[rows, width], _) => {
                let locate = |offset: usize| (offset % rows, offset / rows);
                (rows, width, dense(array, [rows, width], array.column_major.then_some(locate))?)
            }
            (Operand::Dense(array), [_, _, _], Some(grid)) => {
                let strides = array.strides();
                let axes = grid.layout.axes().map(|axis| (strides[axis], array.shape[axis]));
                let locate = |offset: usize| {
                    let [state, action, next] = axes.map(|(stride, size)| offset / stride % size);
                    (grid.row(state, action), next)
                };
                let (rows, width) = (grid.states * grid.actions, grid.states);
                let is_strided = !has_whole_rows(array, grid);
                (rows, width, dense(array, [rows, width], is_strided.then_some(locate))?)
            }
            _ => return Err(operand.refuse_shape("it must be a matrix")),
        };
        Ok(Self { parts: vec![part], rows_each, width })
    }

    #[inline(always)]
    fn row(&self, row: usize) -> MatrixRow<'_> {
        let (part, row) = match &self.parts[..] {
            [only] => (only, row),
            parts => (&parts[row / self.rows_each], row % self.rows_each),
        };
        match part {
            Part::Dense(entries) => (None, &entries[row * self.width..][..self.width]),
            Part::Sparse(csr) => (Some(&csr.column[csr.span(row)]), &csr.value[csr.span(row)]),
        }
    }

    /// The columns and the values of the entries that are stored for `row`.
    pub fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let (columns, values) = self.row(row);
        let column = move |place: usize| columns.map_or(place, |columns| columns[place] as usize);
        values.iter().enumerate().map(move |(place, &value)| (column(place), value))
    }

    /// The `chosen` rows in their order, as the `begin`, `next` and `probability` of a model.
    pub fn gather(mut self, chosen: &[u32]) -> Result<OutcomeRows, ModelError> {
        let length = |&row: &u32| match &self.parts[..] {
            [Part::Sparse(csr)] => csr.begin[row as usize + 1] - csr.begin[row as usize],
            _ => match self.row(row as usize) {
                (None, entries) => entries.iter().filter(|&&entry| entry != 0.0).count() as u32,
                (_, entries) => entries.len() as u32,
            },
        };
        let is_dense = matches!(self.parts[0], Part::Dense(_));
        let rows_at_once = if is_dense { BLOCK.div_ceil(self.width) } else { BLOCK };
        let mut begin = Vec::with_capacity(chosen.len() + 1);
        begin.push(0);
        begin.par_extend(chosen.par_iter().with_min_len(rows_at_once).map(length));
        let mut outcomes = 0;
        for end in &mut begin {
            outcomes += *end as usize;
            *end = outcomes as u32;
        }
        MdpBuilder::check_size(0, outcomes)?;

        // What has been read from a file is kept, if it holds just these rows and in this order.
        if let [Part::Sparse(Csr { column: Cow::Owned(next), value: Cow::Owned(probability), .. })] =
            &mut self.parts[..]
            && next.len() == outcomes
            && chosen.is_sorted()
        {
            let (next, probability) = (std::mem::take(next), std::mem::take(probability));
            return Ok(OutcomeRows { begin, next, probability, ..OutcomeRows::default() });
        }

        let (mut next, mut probability) = (zeroed(outcomes)?, zeroed(outcomes)?);
        self.copy_in_parallel(chosen, &begin, &mut next, &mut probability);
        Ok(OutcomeRows { begin, next, probability, ..OutcomeRows::default() })
    }

    /// Halves the work until it is one thread's share. `begin` says where each of the `rows` goes.
    fn copy_in_parallel(&self, rows: &[u32], begin: &[u32], next: &mut [u32], p: &mut [f64]) {
        if rows.len() < 2 || next.len() < 2 * BLOCK {
            return self.copy(rows, next, p);
        }
        let half = rows.len() / 2;
        let entries = (begin[half] - begin[0]) as usize;
        let ((next, later_next), (p, later_p)) =
            (next.split_at_mut(entries), p.split_at_mut(entries));
        rayon::join(
            || self.copy_in_parallel(&rows[..half], begin, next, p),
            || self.copy_in_parallel(&rows[half..], &begin[half..], later_next, later_p),
        );
    }

    fn copy(&self, rows: &[u32], next: &mut [u32], probability: &mut [f64]) {
        let mut free = 0;
        if let [Part::Sparse(csr)] = &self.parts[..]
            && let Some((&first, &last)) = rows.first().zip(rows.last())
            && let span = (csr.span(first as usize).start..csr.span(last as usize).end)
            && span.len() == next.len()
            && rows.is_sorted()
        {
            // Rows that lie end to end are copied at once.
            next.copy_from_slice(&csr.column[span.clone()]);
            return probability.copy_from_slice(&csr.value[span]);
        }
        for (columns, entries) in rows.iter().map(|&row| self.row(row as usize)) {
            let span = free..free + entries.len();
            match columns {
                Some(columns) => next[span.clone()].copy_from_slice(columns),
                None if entries.iter().fold(true, |full, &entry| full & (entry != 0.0)) => {
                    next[span.clone()].iter_mut().zip(0..).for_each(|(next, at)| *next = at);
                }
                None => {
                    for_each_nonzero(entries, |column, entry| {
                        (next[free], probability[free]) = (column as u32, entry);
                        free += 1;
                    });
                    continue;
                }
            }
            free = span.end;
            probability[span].copy_from_slice(entries);
        }
    }
}

/// Calls `visit` with all the entries of each row in turn. A dense array is not held in memory.
pub fn for_each_dense_row(
    operand: &Operand,
    grid: Dimensions,
    mut visit: impl FnMut(&[f64]),
) -> Result<()> {
    if let Operand::Dense(array) = operand
        && has_whole_rows(array, grid)
    {
        return array.for_each_chunk(grid.states, |rows| {
            rows.chunks(grid.states).for_each(&mut visit);
            Ok(())
        });
    }
    let (matrix, mut entries) = (Matrix::new(operand, Some(grid))?, vec![0.0; grid.states]);
    for row in 0..grid.states * grid.actions {
        for (column, value) in matrix.entries(row) {
            *entries.get_mut(column).ok_or(OUTSIDE_SHAPE)? += value;
        }
        visit(&entries);
        matrix.entries(row).for_each(|(column, _)| entries[column] = 0.0);
    }
    Ok(())
}

/// Whether each row is stored in one piece, in the order of `grid`.
fn has_whole_rows(array: &Array, grid: Dimensions) -> bool {
    !array.column_major && grid.layout != Layout::Ssa
}

impl Csr<'_> {
    fn span(&self, row: usize) -> Range<usize> {
        self.begin[row] as usize..self.begin[row + 1] as usize
    }

    /// Sorts entries into their rows, in each of which they keep their order.
    fn from_entries(rows: usize, row: &[u32], column: &[u32], value: &[f64]) -> Result<Self> {
        let mut begin = vec![0; rows + 1];
        for &row in row {
            *begin[..rows].get_mut(row as usize).ok_or(OUTSIDE_SHAPE)? += 1;
        }
        (0..rows).for_each(|row| begin[row + 1] += begin[row]);
        let (mut columns, mut values) = (zeroed(row.len())?, zeroed(row.len())?);
        for ((&row, &column), &value) in row.iter().zip(column).zip(value).rev() {
            begin[row as usize] -= 1;
            let place = begin[row as usize] as usize;
            (columns[place], values[place]) = (column, value);
        }
        Ok(Self { begin: begin.into(), column: columns.into(), value: values.into() })
    }
}

/// Skips eight zeros at a time, since most entries of a dense `P` are 0.
#[inline]
fn for_each_nonzero(entries: &[f64], mut visit: impl FnMut(usize, f64)) {
    for (chunk, entries) in entries.chunks(8).enumerate() {
        if entries.iter().fold(0, |bits, entry| bits | entry.to_bits()) != 0 {
            let nonzero = (8 * chunk..).zip(entries).filter(|(_, entry)| **entry != 0.0);
            nonzero.for_each(|(place, &entry)| visit(place, entry));
        }
    }
}

/// Unless the array is stored row by row, `locate` gives the row and the column of an offset.
fn dense<'a>(
    array: &Array<'a>,
    [rows, width]: [usize; 2],
    locate: Option<impl Fn(usize) -> (usize, usize)>,
) -> Result<Part<'a>> {
    if let Some(entries) = array.borrowed(&["f8"]).filter(|_| locate.is_none()) {
        return Ok(Part::Dense(entries));
    }
    let (mut begin, mut row, mut column, mut value) = (vec![0], Vec::new(), Vec::new(), Vec::new());
    let mut offset = 0;
    array.for_each_chunk(width, |chunk| {
        for line in chunk.chunks(width) {
            for_each_nonzero(line, |place, entry| {
                let found = locate.as_ref().map(|locate| locate(offset + place));
                row.extend(found.map(|(row, _)| row as u32));
                column.push(found.map_or(place, |(_, column)| column) as u32);
                value.push(entry);
            });
            begin.push(value.len() as u32);
            offset += width;
        }
        MdpBuilder::check_size(0, value.len())
    })?;
    Ok(Part::Sparse(match locate {
        Some(_) => Csr::from_entries(rows, &row, &column, &value)?,
        None => Csr { begin: begin.into(), column: column.into(), value: value.into() },
    }))
}

fn compress<'a>(matrix: &Sparse<'a>) -> Result<Csr<'a>> {
    let Sparse { shape: [rows, columns], data, index } = matrix;
    MdpBuilder::check_size(*columns, data.len().max(*rows))?;
    let by_entry = |array: &Array<'a>| match array.shape == [data.len()] {
        true => array.indices(),
        false => Err(array.refuse_shape(&format!("it must be ({}), as `data` is", data.len()))),
    };
    match index {
        SparseIndex::Csr { indices, indptr } => {
            let begin = pointers(indptr, *rows, "rows in CSR", data.len())?;
            Ok(Csr { begin, column: by_entry(indices)?, value: data.floats()? })
        }
        SparseIndex::Csc { indices, indptr } => {
            let begin = pointers(indptr, *columns, "columns in CSC", data.len())?;
            let runs = (0..).zip(begin.windows(2));
            let column: Vec<u32> =
                runs.flat_map(|(at, ends)| (ends[0]..ends[1]).map(move |_| at)).collect();
            Csr::from_entries(*rows, &by_entry(indices)?, &column, &data.floats()?)
        }
        SparseIndex::Coo { row, col } => {
            Csr::from_entries(*rows, &by_entry(row)?, &by_entry(col)?, &data.floats()?)
        }
    }
}

/// Where each of `count` rows or columns begins.
fn pointers<'a>(
    indptr: &Array<'a>,
    count: usize,
    what: &str,
    entries: usize,
) -> Result<Cow<'a, [u32]>> {
    if indptr.shape != [count + 1] {
        return Err(indptr.refuse_shape(&format!("{count} {what} form need ({})", count + 1)));
    }
    let begin = indptr.indices()?;
    if begin[0] != 0 || begin[count] as usize != entries || !begin.is_sorted() {
        return Err(format!("`indptr` must rise from 0 to {entries}, the length of `data`").into());
    }
    Ok(begin)
}
