//! What a user's file calls its columns or arrays.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::FileProblem;
use crate::settings::SettingError;

/// What a file calls its columns or arrays, written `OURS=THEIRS,OURS=THEIRS`.
///
/// `OURS=` says that the file has none, whatever it seems to hold. `state=tier+level` says that a
/// state spans two columns.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "WrittenRenames")]
pub struct Renames(BTreeMap<String, String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "write \"NAME=NAME_IN_THE_FILE,…\", or a table of such names")]
enum WrittenRenames {
    Text(String),
    Table(BTreeMap<String, String>),
}

impl Renames {
    /// From pairs of our name and theirs. No name may stand twice on one side.
    pub fn new<'a>(
        pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, FileProblem> {
        let mut renames = Self::default();
        for (ours, theirs) in pairs.into_iter().map(|(ours, theirs)| (ours.trim(), theirs.trim())) {
            if renames.get(ours).is_some() {
                return Err(format!("`{ours}` is given twice; keep one").into());
            }
            if let Some((other, _)) = renames.iter().find(|&(_, t)| t == theirs && !t.is_empty()) {
                return Err(format!("`{theirs}` is given for both `{other}` and `{ours}`").into());
            }
            renames.0.insert(ours.to_owned(), theirs.to_owned());
        }
        Ok(renames)
    }

    /// Only what is said about `ours`, for another file that shares that column.
    pub fn only(&self, ours: &str) -> Self {
        let kept = self.get(ours).map(|theirs| (ours.to_owned(), theirs.to_owned()));
        Self(kept.into_iter().collect())
    }

    /// Whether nothing is renamed.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(ours, theirs)| (ours.as_str(), theirs.as_str()))
    }

    pub(super) fn get(&self, ours: &str) -> Option<&str> {
        self.iter().find(|(name, _)| key(name) == key(ours)).map(|(_, theirs)| theirs)
    }

    /// Refuses to rename anything that is not among `known`.
    pub(super) fn check(&self, what: &str, known: &[&str]) -> Result<(), SettingError> {
        let stray = self.0.keys().find(|name| known.iter().all(|ours| key(ours) != key(name)));
        stray.map_or(Ok(()), |name| Err(SettingError::unknown(what, name, known.iter().copied())))
    }

    /// The setting that would add `ours=theirs` to these renames of columns, as a message spells it.
    pub(super) fn advice(&self, ours: &str, theirs: &str) -> String {
        let kept = self.iter().filter(|(name, _)| key(name) != key(ours));
        let pairs: Vec<String> =
            kept.chain([(ours, theirs)]).map(|(a, b)| format!("{a}={b}")).collect();
        format!("`columns=\"{}\"`", pairs.join(","))
    }
}

impl FromStr for Renames {
    type Err = FileProblem;

    fn from_str(text: &str) -> Result<Self, FileProblem> {
        let pairs = text.split_terminator(',').map(|part| {
            part.split_once('=').ok_or(format!("`{part}` has no `=`; write NAME=NAME_IN_THE_FILE"))
        });
        Self::new(pairs.collect::<Result<Vec<_>, _>>()?)
    }
}

impl TryFrom<WrittenRenames> for Renames {
    type Error = FileProblem;

    fn try_from(written: WrittenRenames) -> Result<Self, FileProblem> {
        match written {
            WrittenRenames::Text(text) => text.parse(),
            WrittenRenames::Table(table) => {
                Self::new(table.iter().map(|(a, b)| (a.as_str(), b.as_str())))
            }
        }
    }
}

/// A name without its case, its spacing, or a unit in brackets. A prime is kept: s′ is not s.
pub(super) fn key(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or(name).replace(['′', '’'], "'");
    name.chars()
        .filter(|&c| c.is_alphanumeric() || c == '\'')
        .flat_map(char::to_lowercase)
        .collect()
}
