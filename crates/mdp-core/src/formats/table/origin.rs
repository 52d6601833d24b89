//! Where each row of a table came from, so that a message can say.

use std::path::PathBuf;

use crate::formats::Notice;
use crate::{FileError, FileProblem};

/// A problem with a table. [`Origin::locate`] adds the file and the line.
#[derive(Debug)]
pub struct Fault {
    /// The row, if one row is at fault.
    pub row: Option<usize>,
    pub problem: FileProblem,
}

impl Fault {
    pub fn at(row: usize, problem: impl Into<FileProblem>) -> Self {
        Self { row: Some(row), problem: problem.into() }
    }
}

impl<P: Into<FileProblem>> From<P> for Fault {
    fn from(problem: P) -> Self {
        Self { row: None, problem: problem.into() }
    }
}

#[derive(Debug, Default)]
pub struct Origin {
    pub path: PathBuf,
    /// Rows with their lines, but only where a row is not on the line after the row before it.
    /// A frame has no lines.
    pub lines: Vec<(usize, u64)>,
    /// By row: where it stood before the table was sorted. Empty if it was not.
    pub unsorted: Vec<u32>,
}

impl Origin {
    /// Notes the line of a row that comes after all those noted so far.
    pub fn note_line(&mut self, row: usize, line: u64) {
        if self.lines.last().is_none_or(|&(first, known)| known + (row - first) as u64 != line) {
            self.lines.push((row, line));
        }
    }

    /// Where `row` stood in the input, counted from 0.
    pub fn unsorted(&self, row: usize) -> usize {
        self.unsorted.get(row).map_or(row, |&row| row as usize)
    }

    fn line(&self, row: usize) -> Option<u64> {
        let row = self.unsorted(row);
        let (first, line) = self.lines.iter().rfind(|&&(first, _)| first <= row)?;
        Some(line + (row - first) as u64)
    }

    /// Such as "line 7", or for a frame "row 5".
    pub fn place(&self, row: usize) -> String {
        self.line(row).map_or(format!("row {}", self.unsorted(row)), |line| format!("line {line}"))
    }

    pub fn locate(&self, Fault { row, problem }: Fault) -> FileError {
        let Some(row) = row else { return FileError::new(&self.path, problem) };
        match self.line(row) {
            Some(line) => FileError::at(&self.path, line, problem),
            None => FileError::new(&self.path, format!("{}: {problem}", self.place(row))),
        }
    }

    pub fn notice(&self, message: String) -> Notice {
        Notice { input: self.path.display().to_string(), message }
    }
}
