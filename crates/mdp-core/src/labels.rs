//! The names of states and actions, and when two spellings are the same label. Labels that are one
//! word in two spellings are refused.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::{ModelError, Unrolling};

/// The most digits that are sure to fit an `i64`. An id that does not fit is text.
const MAX_DIGITS: usize = 18;

/// The name of a state or an action, as a file or a program gives it.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, derive_more::Display, derive_more::From,
)]
pub enum Label<'a> {
    /// An id.
    #[from]
    Whole(i64),
    /// Anything else.
    Text(&'a str),
}

impl Label<'_> {
    pub(crate) fn id(self) -> Option<i64> {
        if let Self::Whole(id) = self { Some(id) } else { None }
    }
}

impl<'a> From<&'a str> for Label<'a> {
    /// Plain digits are an id. `07` is text, since it is not the label `7`.
    #[inline(always)]
    fn from(text: &'a str) -> Self {
        let (sign, digits) = match text.as_bytes() {
            [b'0'] => return Self::Whole(0),
            [b'-', digits @ ..] => (-1, digits),
            digits => (1, digits),
        };
        if !matches!(digits, [b'1'..=b'9', ..]) {
            return Self::Text(text);
        } else if digits.len() > MAX_DIGITS {
            return text.parse().map_or(Self::Text(text), Self::Whole);
        }
        let value = digits.iter().try_fold(0, |value, digit| {
            digit.is_ascii_digit().then(|| value * 10 + i64::from(digit - b'0'))
        });
        value.map_or(Self::Text(text), |value| Self::Whole(sign * value))
    }
}

/// The one spelling of a number that software writes in several ways, as it does `1`, `1.0` and
/// `1e+00`, or `12 000` with a no-break space. A code that merely parses as a number, such as `007`
/// or `12e4`, has none.
pub(crate) fn normal_number(label: &str) -> Option<String> {
    if !label.is_ascii() {
        let groups: Vec<&str> = label.split(['\u{a0}', '\u{202f}']).collect();
        let is_grouped = groups.len() > 1 && groups[1..].iter().all(|group| group.len() == 3);
        return normal_number(
            &Some(groups.concat()).filter(|digits| is_grouped && digits.is_ascii())?,
        );
    }
    let unsigned = label.strip_prefix('-').unwrap_or(label);
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, Some(exponent.trim_start_matches(['+', '-']))),
        None => (unsigned, None),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let is_plain = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
        && (whole.len() == 1 || !whole.starts_with('0'))
        && exponent.is_none_or(|power| whole.len() == 1 && mantissa != "0" && power.len() <= 3);
    let value: f64 = is_plain.then(|| label.parse().ok())??;
    if value != 0.0 && exponent.is_none() && fraction.bytes().all(|digit| digit == b'0') {
        // Long ids keep every digit, which a float would not.
        return Some(label[..label.len() - unsigned.len() + whole.len()].to_owned());
    }
    value.is_finite().then(|| (value + 0.0).to_string())
}

/// The spelling by which a label is looked up. In it, each accent and its letter are one character,
/// though some systems write them as two.
pub(crate) fn normal_form(label: &str) -> Cow<'_, str> {
    match Label::from(label) {
        Label::Text(text) if let Some(number) = normal_number(text) => number.into(),
        Label::Text(text) if !text.is_ascii() && !is_nfc(text) => text.nfc().collect(),
        _ => label.into(),
    }
}

/// The value of a label such as `3`, `3.0` or `3.000e+00`.
pub(crate) fn whole_number(label: &str) -> Option<i64> {
    Label::from(&*normal_form(label)).id()
}

/// Whether this is how R, pandas, a spreadsheet or a database writes a missing value.
pub(crate) fn means_missing(text: &str) -> bool {
    let words =
        ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "None", "NULL", "null", r"\N"];
    words.contains(&text)
}

/// A name for each number. The default names a number by its digits, and stores nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "pickle", derive(serde::Serialize, serde::Deserialize))]
pub struct Labels {
    names: Option<Arc<[String]>>,
    /// For states that span several columns of a table: the names of those columns.
    columns: Option<Arc<[String]>>,
    /// For the states of an unrolled horizon: the labels of one stage, and how the stages follow.
    stages: Option<Arc<(Labels, Unrolling)>>,
}

impl Labels {
    /// Labels with the given names, in order.
    pub fn named(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: Some(names.into_iter().map(Into::into).collect()), ..Self::default() }
    }

    /// The same labels, each of which joins a cell of every one of `columns` with `+`.
    pub fn in_columns(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Some(columns.into_iter().map(Into::into).collect()), ..self }
    }

    /// The same labels, in the columns of the `original` ones from which they were made.
    pub(crate) fn with_columns_of(self, original: &Self) -> Self {
        Self { columns: original.columns.clone(), ..self }
    }

    /// The labels of all stages, given those of one `stage`. With 3 steps left, `s` becomes `s@3`.
    pub fn unrolled(stage: &Self, unrolling: Unrolling) -> Self {
        let states = (0..unrolling.all_states()).map(|unrolled| unrolling.split(unrolled));
        let names = states.map(|(state, steps_left)| with_stage(&stage.get(state), steps_left));
        let stages = Some(Arc::new((stage.clone(), unrolling)));
        Self { stages, ..Self::named(names).with_columns_of(stage) }
    }

    /// If the labels are [unrolled](Self::unrolled): the state's own label, and the steps left.
    pub(crate) fn stage_of(&self, index: usize) -> Option<(Cow<'_, str>, usize)> {
        let (labels, unrolling) = self.stages.as_deref()?;
        let (state, steps_left) = unrolling.split(index);
        Some((labels.get(state), steps_left))
    }

    /// The names of the columns, if a label spans several.
    pub fn columns(&self) -> Option<&[String]> {
        self.columns.as_deref()
    }

    /// The header of a table by state: `state` or the state's columns, and then `others`.
    pub fn header<'a>(&'a self, others: &[&'a str]) -> Vec<&'a str> {
        match self.columns() {
            Some(columns) => columns.iter().map(String::as_str).chain(others.to_vec()).collect(),
            None => [&["state"], others].concat(),
        }
    }

    /// The label of `index`, with a cell for each column.
    pub fn cells(&self, index: usize) -> impl Iterator<Item = Cow<'_, str>> {
        let cells = match self.columns() {
            None => vec![self.get(index)],
            Some(columns) => {
                split_cells(&self.get(index), columns.len()).into_iter().map(Cow::Owned).collect()
            }
        };
        cells.into_iter()
    }

    /// Labels from names that a user gave, which must differ if files are to tell them apart.
    pub fn distinct(what: &'static str, names: Vec<String>) -> Result<Self, ModelError> {
        if names.iter().enumerate().all(|(index, name)| *name == index.to_string()) {
            return Ok(Self::default());
        }
        let mut seen = HashSet::default();
        match names.iter().find(|name| !seen.insert(name.as_str())) {
            Some(label) => Err(ModelError::SameLabel { what, label: label.clone() }),
            None => Ok(Self::named(names)),
        }
    }

    /// The names, unless the labels are plain numbers.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// The label of `index`.
    pub fn get(&self, index: usize) -> Cow<'_, str> {
        match self.names().and_then(|names| names.get(index)) {
            Some(name) => Cow::Borrowed(name),
            None => Cow::Owned(index.to_string()),
        }
    }

    /// The labels of the first `count` as integers, if each is one.
    pub fn whole_numbers(&self, count: usize) -> Option<Vec<i64>> {
        match self.names() {
            Some(names) => names.iter().take(count).map(|name| whole_number(name)).collect(),
            None => Some((0..count as i64).collect()),
        }
    }

    /// A function from a label to its number, which is below `count`. A label that is a number may
    /// be spelt in any way. Build the function once for many look-ups.
    pub fn finder(&self, count: usize) -> impl Fn(&str) -> Option<usize> + '_ {
        let by_name: Option<HashMap<Cow<str>, usize>> =
            self.names().map(|names| names.iter().map(|name| normal_form(name)).zip(0..).collect());
        move |label| {
            let index = match &by_name {
                None => usize::try_from(whole_number(label)?).ok(),
                Some(by_name) => by_name.get(&*normal_form(label)).copied(),
            };
            index.filter(|&index| index < count)
        }
    }

    /// The start probability of each of `count` states, from those that are `given` by label.
    /// They must sum to 1, unless they are to be normalized.
    pub fn distribution(
        &self,
        count: usize,
        given: &[(String, f64)],
        normalize: bool,
    ) -> Result<Vec<f64>, ModelError> {
        let (find, mut distribution) = (self.finder(count), vec![0.0; count]);
        for (label, probability) in given.iter().filter(|(_, probability)| *probability != 0.0) {
            let stray =
                || ModelError::Start(format!("names `{label}`, which is not among the states"));
            distribution[find(label).ok_or_else(stray)?] += probability;
        }
        crate::builder::checked_start(distribution, count, normalize)
    }

    /// Refuses one word that is spelt in two ways, as `keep`, `Keep` and `KEEP.` are. Read as two
    /// labels, they would silently split a state or an action.
    pub(crate) fn check_spelling(&self, what: &'static str) -> Result<(), ModelError> {
        let mut spellings = HashMap::default();
        for name in self.names().unwrap_or_default() {
            if let Some(one) = plain_word(name).and_then(|word| spellings.insert(word, name)) {
                let (one, other) = (one.clone(), name.clone());
                return Err(ModelError::TwoSpellings { what, one, other });
            }
        }
        Ok(())
    }
}

/// The label of `state` with so many steps left.
pub(crate) fn with_stage(state: &str, steps_left: impl std::fmt::Display) -> String {
    format!("{state}@{steps_left}")
}

/// Guards each `+` in a cell with a backslash, so that cells can be joined with `+`.
pub(crate) fn escape_cell(cell: &str) -> String {
    cell.replace('\\', r"\\").replace('+', r"\+")
}

/// Splits a label at each `+` that no backslash guards, into exactly `count` cells.
fn split_cells(label: &str, count: usize) -> Vec<String> {
    let mut cells = vec![String::new(); count];
    let (mut chars, mut cell) = (label.chars(), 0);
    while let Some(c) = chars.next() {
        match c {
            '+' if cell + 1 < count => cell += 1,
            '\\' => cells[cell].extend(chars.next()),
            _ => cells[cell].push(c),
        }
    }
    cells
}

/// `label` in lower case and one Unicode form, unless it is a code whose every mark may matter.
fn plain_word(label: &str) -> Option<String> {
    if label.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let word: String = label.strip_suffix('.').unwrap_or(label).nfkc().collect();
    let rest = || word.chars().skip(1);
    let is_word =
        rest().count() >= 2 && word.chars().all(|c| c.is_alphabetic() || " _".contains(c));
    let has_one_case = !(rest().any(char::is_lowercase) && rest().any(char::is_uppercase));
    (is_word && has_one_case).then(|| word.to_lowercase())
}
