//! Grid maps: `S` start, `G` goal, `H` hole, `#` wall, `F` or `.` floor, and a number for an exit.

use std::io::{self, Read};
use std::path::Path;
use std::str::FromStr;

use super::input::{NOT_UTF8, open_text};
use super::reading::ReadOptions;
use crate::envs::GridRules;
use crate::{Cell, FileError, FileProblem, GridLayout, Mdp};

/// Room for a map of the most states that a model may have.
const MAX_BYTES: u64 = 256 << 20;
const NOT_A_MAP: &str = "this looks like a table, not a grid map; end its name in .csv or .tsv";

pub(super) fn read_text(path: &Path) -> Result<String, FileError> {
    let mut text = String::new();
    let read = open_text(path, MAX_BYTES).and_then(|mut file| file.read_to_string(&mut text));
    read.map_err(|cause| match cause.kind() {
        io::ErrorKind::InvalidData => FileError::new(path, NOT_UTF8),
        _ => FileError::new(path, cause),
    })?;
    Ok(text)
}

/// The model of a map's `text`, which messages call `path`.
pub(super) fn build(
    text: &str,
    path: &Path,
    rules: GridRules,
    options: ReadOptions,
) -> Result<Mdp, FileError> {
    let map = parse(text).map_err(|(line, problem)| FileError::at(path, line, problem))?;
    let compile = || Ok(rules.compile(map, options.discount(None)?)?);
    compile().map_err(|problem: FileProblem| FileError::new(path, problem))
}

impl FromStr for GridLayout {
    type Err = FileProblem;

    /// Reads a map with one line for each row. Spaces may separate its squares.
    fn from_str(text: &str) -> Result<Self, FileProblem> {
        parse(text).map_err(|(line, problem)| format!("line {line}: {problem}").into())
    }
}

/// A problem comes with its line.
fn parse(text: &str) -> Result<GridLayout, (u64, String)> {
    let mut map = GridLayout { width: 0, cells: Vec::new() };
    let rows = text.lines().flat_map(|line| line.split('\r')).map(str::trim);
    for (line, row) in (1..).zip(rows).filter(|(_, row)| !row.is_empty()) {
        let before = map.cells.len();
        for square in squares(row) {
            map.cells.push(cell(square).ok_or_else(|| (line, not_a_square(square, row)))?);
        }
        let (width, first) = (map.cells.len() - before, map.width);
        if before > 0 && width != first {
            let problem = format!("the row has {width} squares and the first row {first}");
            return Err((line, problem + "; make every row the same length"));
        }
        map.width = width;
    }
    if map.cells.is_empty() {
        return Err((1, "the map is empty".to_owned()));
    }
    if map.cells.iter().all(|cell| matches!(cell, Cell::Exit(_))) {
        return Err((1, format!("it holds only numbers, so {NOT_A_MAP}")));
    }
    Ok(map)
}

/// A row with spaces has a word for each square, and any other row has a letter.
fn squares(row: &str) -> Vec<&str> {
    if row.contains(char::is_whitespace) || cell(row).is_some() {
        row.split_whitespace().collect()
    } else {
        row.matches(|_| true).collect()
    }
}

fn cell(square: &str) -> Option<Cell> {
    match square {
        "S" | "s" => Some(Cell::Start),
        "F" | "f" | "." => Some(Cell::Floor),
        "H" | "h" => Some(Cell::Hole),
        "G" | "g" => Some(Cell::Goal),
        "#" => Some(Cell::Wall),
        _ => square.replace('−', "-").parse().ok().filter(|r: &f64| r.is_finite()).map(Cell::Exit),
    }
}

fn not_a_square(square: &str, row: &str) -> String {
    if row.to_lowercase().contains("action") {
        return NOT_A_MAP.to_owned();
    }
    format!(
        "'{square:.20}' is not a square; use S (start), G (goal), H (hole), # (wall), or F or . \
         (floor). With spaces between all the squares, a number such as -0.5 is an exit"
    )
}
