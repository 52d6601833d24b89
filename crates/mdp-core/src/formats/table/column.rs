//! The columns that a format needs, and where a table has them.

use crate::formats::Renames;
use crate::formats::input::{excerpt, quoted_list};
use crate::formats::renames::key;

/// What the cells of a column hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColumnKind {
    Label,
    Number,
    Flag,
    /// A number or a date, of which only the order matters.
    Time,
}

/// A column to look for. Names match whatever their case, spaces and underscores.
#[derive(Debug, Clone, Copy)]
pub struct Column {
    pub name: &'static str,
    pub kind: ColumnKind,
    required: bool,
    required_with: Option<usize>,
    aliases: &'static [&'static str],
    doubtful: &'static [&'static str],
    stands_in_for: Option<usize>,
    follows: Option<usize>,
}

impl Column {
    pub const fn required(name: &'static str, kind: ColumnKind) -> Self {
        Self { required: true, ..Self::optional(name, kind) }
    }

    pub const fn optional(name: &'static str, kind: ColumnKind) -> Self {
        Self {
            name,
            kind,
            required: false,
            required_with: None,
            aliases: &[],
            doubtful: &[],
            stands_in_for: None,
            follows: None,
        }
    }

    /// It is required only if the table has another `column`.
    pub const fn required_with(self, column: usize) -> Self {
        Self { required_with: Some(column), ..self }
    }

    /// Other names for the column, the most trusted first.
    pub const fn or(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    /// Names that may or may not mean this column, so that the user has to say.
    pub const fn perhaps(self, doubtful: &'static [&'static str]) -> Self {
        Self { doubtful, ..self }
    }

    /// It is used in place of an earlier `column`, if the table lacks that or the user says so.
    pub const fn instead_of(self, column: usize) -> Self {
        Self { stands_in_for: Some(column), ..self }
    }

    /// It holds the next value of an earlier `column`, and may be named after that one's parts.
    pub const fn after(self, column: usize) -> Self {
        Self { follows: Some(column), ..self }
    }

    /// Whether ignoring a column with this key might be ignoring this one.
    fn resembles(&self, other: &str) -> bool {
        let typos = if self.name.len() > 5 { (self.name.len() / 5).min(2) } else { 0 };
        strsim::damerau_levenshtein(&key(self.name), other) <= typos
            || self.doubtful.iter().any(|name| key(name) == other)
    }
}

/// The names of a table's columns, matched to those that a format needs.
#[derive(Debug, Clone)]
pub struct Header {
    pub names: Vec<String>,
    keys: Vec<String>,
    pub columns: &'static [Column],
    pub renames: Renames,
    /// For each column that was sought: the places of its parts, if the table has it.
    pub places: Vec<Vec<usize>>,
    /// What must be there and is not, as the table would name it.
    missing: Vec<String>,
}

impl Header {
    pub fn new(names: Vec<String>, columns: &'static [Column], renames: &Renames) -> Self {
        let keys = names.iter().map(|name| key(name)).collect();
        let (places, missing) = (vec![Vec::new(); columns.len()], Vec::new());
        let mut header = Self { names, keys, columns, renames: renames.clone(), places, missing };
        // What the user has named comes first, so that no alias takes it.
        for (index, column) in columns.iter().enumerate() {
            if let Some(theirs) = renames.get(column.name).filter(|theirs| !theirs.is_empty()) {
                let whole = header.find(theirs).map(|place| vec![place]);
                let parts =
                    || theirs.split('+').map(|part| header.find(part).ok_or(part)).collect();
                match whole.map_or_else(parts, Ok) {
                    Ok(places) => header.places[index] = places,
                    Err(part) => header.missing.push(part.to_owned()),
                }
            }
        }
        for (index, column) in columns.iter().enumerate() {
            if renames.get(column.name).is_none() && !header.is_settled(index) {
                header.places[index] = header.find_unnamed(column);
            }
        }
        for (index, column) in columns.iter().enumerate() {
            let is_named = renames.get(column.name).is_some_and(|theirs| !theirs.is_empty());
            let is_required =
                column.required || column.required_with.is_some_and(|at| header.is_settled(at));
            if is_required && !is_named && !header.is_settled(index) {
                header.missing.push(column.name.to_owned());
            }
        }
        header
    }

    /// The place of an unused column. One that is spelt exactly so goes before one that is alike.
    fn find(&self, name: &str) -> Option<usize> {
        let wanted = key(name);
        let exact = self.unused().find(|&place| self.names[place] == name.trim());
        exact.or_else(|| self.unused().find(|&at| self.keys[at] == wanted && !wanted.is_empty()))
    }

    fn find_unnamed(&mut self, column: &Column) -> Vec<usize> {
        let parts = column.follows.map_or(&[][..], |earlier| &self.places[earlier]);
        let next = |&part: &usize| {
            let name = &self.names[part];
            let forms = [format!("next_{name}"), format!("{name}_next"), format!("{name}'")];
            forms.iter().find_map(|form| self.find(form)).ok_or_else(|| forms[0].clone())
        };
        let by_part: Vec<Result<usize, String>> = parts.iter().map(next).collect();
        let own = [column.name].iter().chain(column.aliases).find_map(|name| self.find(name));
        if let Some(place) = own.filter(|_| by_part.len() < 2) {
            return vec![place];
        }
        if by_part.iter().any(Result::is_ok) || (column.required && by_part.len() > 1) {
            self.missing.extend(by_part.iter().filter_map(|part| part.clone().err()));
        }
        by_part.into_iter().flatten().collect()
    }

    /// The columns that can stand in for `column`, or that it can stand in for.
    fn rivals(&self, column: usize) -> impl Iterator<Item = usize> {
        let is_for = |a: usize, b| self.columns[a].stands_in_for == Some(b);
        (0..self.columns.len()).filter(move |&other| is_for(other, column) || is_for(column, other))
    }

    /// Whether the table has this column, or one in its stead.
    fn is_settled(&self, column: usize) -> bool {
        self.rivals(column).chain([column]).any(|column| !self.places[column].is_empty())
    }

    /// The places that no column has.
    pub fn unused(&self) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(|place| !self.places.iter().flatten().any(|at| at == place))
    }

    /// What is sought at `place`.
    pub fn column_at(&self, place: usize) -> Option<&'static Column> {
        self.places.iter().position(|places| places.contains(&place)).map(|at| &self.columns[at])
    }

    /// The unused places, but for row numbers and for the `return` that a rollout adds to its log.
    pub fn unexplained(&self) -> impl Iterator<Item = usize> {
        self.unused().filter(|&place| !self.is_index(place) && self.names[place] != "return")
    }

    /// Whether `place` holds the row numbers that pandas and R write, once for each time saved.
    fn is_index(&self, place: usize) -> bool {
        (0..=place).all(|place| {
            let name = self.names[place].trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            ["", "Unnamed: ", "X", "index", "level_"].contains(&name)
        })
    }

    pub fn is_complete(&self) -> bool {
        self.missing.is_empty()
    }

    /// How much this looks like the header: by the columns found, then by having cells at all.
    pub fn promise(&self) -> (usize, usize) {
        (self.places.iter().flatten().count(), self.names.len().min(2))
    }

    /// Refuses a header that lacks a column, or in which the meaning of one is in doubt.
    pub fn check(&self) -> Result<(), String> {
        if !self.is_complete() {
            return Err(self.lack());
        }
        for (index, (column, places)) in self.columns.iter().zip(&self.places).enumerate() {
            let ours = column.name;
            let is_twin = |a: usize, b: usize| match self.renames.get(ours) {
                Some(_) => self.names[a] == self.names[b],
                None => self.keys[a] == self.keys[b],
            };
            if let Some(&at) = places.iter().find(|&&at| self.unused().any(|b| is_twin(at, b))) {
                return Err(format!("two columns are named `{}`; keep one", self.names[at]));
            }
            let leading = column.follows.map_or(places.len(), |earlier| self.places[earlier].len());
            if places.len() > 1 && matches!(column.kind, ColumnKind::Number | ColumnKind::Flag) {
                return Err(format!("the {ours} cannot span several columns; give one"));
            } else if !places.is_empty() && places.len() != leading {
                return Err(format!("the {ours} must span {leading} columns, as the state does"));
            }
            if let Some(rival) = self.rivals(index).find(|&rival| !self.places[rival].is_empty())
                && !places.is_empty()
            {
                return Err(format!("give `{ours}` or `{}`, not both", self.columns[rival].name));
            }
            if self.is_open(index)
                && let Some(other) = self.unused().find(|&at| column.resembles(&self.keys[at]))
            {
                return Err(self.question(other, index));
            }
        }
        Ok(())
    }

    /// Whether the table seems to lack `column`, and the user has not said that it does.
    pub fn is_open(&self, column: usize) -> bool {
        let is_denied = |column: usize| self.renames.get(self.columns[column].name).is_some();
        !self.is_settled(column) && !self.rivals(column).chain([column]).any(is_denied)
    }

    /// Asks whether the unused column at `place` is `column`.
    pub fn question(&self, place: usize, column: usize) -> String {
        let (ours, theirs) = (self.columns[column].name, excerpt(&self.names[place]));
        let (yes, no) = (self.renames.advice(ours, &theirs), self.renames.advice(ours, ""));
        format!(
            "does the column `{theirs}` mean `{ours}`? If so, rename it or pass {yes}; if not, pass {no}"
        )
    }

    fn lack(&self) -> String {
        let has_next = |name: &&String| self.find(&format!("next_{name}")).is_some();
        let parts: Vec<&str> =
            self.names.iter().take(100).filter(has_next).map(String::as_str).collect();
        let remedy = match self.missing.iter().any(|name| name == "state") && !parts.is_empty() {
            true => format!("Perhaps you mean {}", self.renames.advice("state", &parts.join("+"))),
            false => "Add the columns or name them with `columns=`, and separate them by commas, \
                      semicolons or tabs"
                .to_owned(),
        };
        let (missing, found) = (quoted_list(&self.missing), quoted_list(&self.names));
        format!("the header has no column {missing}; it holds {found}. {remedy}")
    }
}
