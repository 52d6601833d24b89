//! Arrays by name, with a record of which have been used.

use super::array::{Array, Result};
use super::operand::Operand;
use crate::FileProblem;
use crate::formats::Renames;
use crate::formats::input::{not_used, quoted_list};

/// The arrays that a model may have, and what other packages call them.
const ROLES: [(&str, &[&str]); 15] = [
    ("P", &["Q"]),
    ("R", &[]),
    ("cost", &["costs"]),
    ("start", &[]),
    ("gamma", &["beta"]),
    ("terminal_value", &["terminal_reward"]),
    ("s_indices", &[]),
    ("a_indices", &[]),
    ("data", &[]),
    ("indices", &[]),
    ("indptr", &[]),
    ("row", &[]),
    ("col", &[]),
    ("shape", &[]),
    ("format", &[]),
];

#[derive(Debug, Clone)]
pub(super) enum Content<'a> {
    Numbers(Operand<'a>),
    /// A short text, such as scipy's `csr`.
    Word(String),
    /// Why it cannot be read, which matters only if it is needed.
    Unreadable(String),
}

/// The named arrays of a model: `P`, `R` or `cost`, and any of `start`, `gamma` and
/// `terminal_value`. QuantEcon's `Q`, `beta`, `s_indices` and `a_indices` are understood too.
///
/// ```
/// use mdp_core::formats::{Array, Arrays, ModelSource};
///
/// let mut arrays = Arrays::default();
/// arrays.insert("P", Array::new(&[0.5, 0.5, 0.0, 1.0], &[1, 2, 2]));
/// arrays.insert("R", Array::new(&[3, 1], &[2, 1])).insert("gamma", Array::new(&[0.9], &[]));
/// let mdp = ModelSource::new("my arrays").load_arrays(arrays)?.mdp;
/// assert_eq!((mdp.states(), mdp.mean_reward(0)), (2, 3.0));
/// # Ok::<(), mdp_core::LoadError>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Arrays<'a> {
    /// A content is taken out when it is used.
    pub(super) entries: Vec<(String, Option<Content<'a>>)>,
    renames: Renames,
}

impl<'a> Arrays<'a> {
    /// Adds an array, a sparse matrix, or a list of matrices by action.
    pub fn insert(&mut self, name: &str, operand: impl Into<Operand<'a>>) -> &mut Self {
        let mut operand = operand.into();
        if let Operand::Dense(array) = &mut operand {
            array.name = name.to_owned();
        }
        self.entries.push((name.to_owned(), Some(Content::Numbers(operand))));
        self
    }

    pub(super) fn rename(&mut self, renames: &Renames) -> Result<()> {
        renames.check("array to rename", &ROLES.map(|(ours, _)| ours))?;
        self.renames = renames.clone();
        Ok(())
    }

    /// Whether the user has said which array this is.
    pub(super) fn is_renamed(&self, ours: &str) -> bool {
        self.renames.get(ours).is_some_and(|theirs| !theirs.is_empty())
    }

    /// Whether the array is there, or the user has said that it is.
    pub(super) fn has(&self, ours: &str) -> bool {
        self.is_renamed(ours) || self.position(ours).is_some()
    }

    fn position(&self, ours: &str) -> Option<usize> {
        let unused = || self.entries.iter().enumerate().filter(|(_, entry)| entry.1.is_some());
        let find = |name: &str| {
            let alike = || unused().find(|(_, (theirs, _))| theirs.eq_ignore_ascii_case(name));
            Some(unused().find(|(_, (theirs, _))| theirs == name).or_else(alike)?.0)
        };
        if let Some(theirs) = self.renames.get(ours) {
            return find(theirs);
        }
        let aliases =
            ROLES.iter().filter(|(role, _)| *role == ours).flat_map(|(_, aliases)| *aliases);
        let is_free =
            |name: &&str| self.renames.iter().all(|(_, theirs)| !theirs.eq_ignore_ascii_case(name));
        [ours].into_iter().chain(aliases.copied()).filter(is_free).find_map(find)
    }

    /// The name of the array that would be used.
    pub(super) fn name(&self, ours: &str) -> Option<&str> {
        self.position(ours).map(|position| self.entries[position].0.as_str())
    }

    pub(super) fn content(&mut self, ours: &str) -> Result<Content<'a>> {
        let content = self.position(ours).and_then(|position| self.entries[position].1.take());
        let remedy = format!("say which to use with `arrays=\"{ours}=NAME\"`");
        content.ok_or_else(|| self.lacks(self.renames.get(ours).unwrap_or(ours), &remedy))
    }

    pub(super) fn operand(&mut self, ours: &str) -> Result<Operand<'a>> {
        match self.content(ours)? {
            Content::Numbers(operand) => Ok(operand),
            Content::Word(_) => {
                Err(format!("the array for `{ours}` holds text; give numbers").into())
            }
            Content::Unreadable(problem) => Err(problem.into()),
        }
    }

    pub(super) fn array(&mut self, ours: &str) -> Result<Array<'a>> {
        match self.operand(ours)? {
            Operand::Dense(array) => Ok(array),
            other => Err(other.refuse_shape(&format!("`{ours}` must be one dense array"))),
        }
    }

    pub(super) fn optional(&mut self, ours: &str) -> Result<Option<Array<'a>>> {
        self.has(ours).then(|| self.array(ours)).transpose()
    }

    pub(super) fn lacks(&self, name: &str, remedy: &str) -> FileProblem {
        let held: Vec<&str> = self.entries.iter().map(|(name, _)| name.as_str()).collect();
        format!("there is no array `{name}` among {}; {remedy}", quoted_list(&held)).into()
    }

    /// Names the arrays that have not been used. It is an error if the user asked for one of them.
    pub(super) fn unused(&self) -> Result<Option<String>> {
        let (mut used, mut unused) = (Vec::new(), Vec::new());
        for (name, content) in &self.entries {
            if content.is_none() { used.push(name) } else { unused.push(name) }
        }
        for (ours, theirs) in self.renames.iter().filter(|(_, theirs)| !theirs.is_empty()) {
            if !used.iter().any(|name| name.eq_ignore_ascii_case(theirs)) {
                let problem = format!("a model in this form has no `{ours}`");
                return Err(format!("{problem}; leave it out of `arrays=`").into());
            }
        }
        // scipy notes in `_is_array` which of its classes saved the matrix.
        unused.retain(|&name| name != "_is_array");
        Ok(not_used("array", &unused))
    }
}
