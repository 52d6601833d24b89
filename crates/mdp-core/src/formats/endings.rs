//! Where a table's episodes end. An ending is declared, and never inferred from missing rows.

use std::convert::Infallible;
use std::str::FromStr;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::input::{excerpt, quoted_list};
use super::outcomes::OutcomeList;
use super::table::Fault;
use crate::{FileProblem, Mdp};

/// The most states that a message names.
const MAX_NAMED: usize = 10;

/// The states of a table that have no rows because episodes end there.
///
/// It is written as their labels, such as `sold,scrapped`, or as `unlisted` for all such states.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "WrittenStates")]
pub struct TerminalStates(pub Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "write \"unlisted\", or a list of states")]
enum WrittenStates {
    Text(String),
    List(Vec<String>),
    Numbers(Vec<i64>),
}

impl TerminalStates {
    const UNLISTED: &str = "unlisted";

    /// Every state that has no rows.
    pub fn unlisted() -> Self {
        Self(vec![Self::UNLISTED.to_owned()])
    }

    /// Whether no state is declared.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Refuses an outcome that goes on in a state with no rows, unless that state is declared here.
    pub(super) fn check_successors(&self, list: &OutcomeList) -> Result<(), Fault> {
        let (labels, listed) = (&list.states.labels, list.listed());
        let mut rows = list.rows_to_nowhere(&listed);
        if rows.is_empty() || *self == Self::unlisted() {
            return Ok(());
        }
        // Only the first row that leads to each undeclared state is kept.
        let find = labels.finder(listed.len());
        let mut seen: HashSet<usize> = self.0.iter().filter_map(|label| find(label)).collect();
        let next = |row: usize| list.next[row] as usize;
        rows.retain(|&row| seen.insert(next(row)));
        let Some(&first) = rows.first() else { return Ok(()) };

        let strays: Vec<String> = rows.iter().map(|&row| labels.get(next(row)).into()).collect();
        let named = quoted_list(&strays[..strays.len().min(MAX_NAMED)]);
        let mut problem = match strays.len() {
            1 => format!("the next state {named} has no rows of its own"),
            ..=MAX_NAMED => format!("the next states {named} have no rows"),
            count => format!("{count} next states have no rows, such as {named}"),
        };
        let mut known =
            (0..listed.len()).filter(|&state| listed[state]).map(|state| labels.get(state));
        if let Some(meant) = known.find(|known| is_near(&strays[0], known)) {
            problem += &format!(", and `{}` may be a mistake for `{meant}`", excerpt(&strays[0]));
        }
        let all = [&self.0[..], &strays].concat();
        let is_plain =
            |label: &String| excerpt(label) == *label && !label.contains([',', '`', '"']);
        let can_paste = all.len() <= MAX_NAMED && all.iter().all(is_plain);
        let named = format!("`terminal=\"{}\"`, or for every such state ", all.join(","));
        problem += &format!(
            ". Correct the table or, if episodes do end there, say so with {}`terminal=\"unlisted\"`",
            if can_paste { &named } else { "" }
        );
        Err(Fault::at(first, problem))
    }

    /// Refuses a declaration that the finished model does not bear out.
    pub(super) fn check_declared(&self, mdp: &Mdp) -> Result<(), FileProblem> {
        if self.is_empty() || *self == Self::unlisted() {
            return Ok(());
        }
        let find = mdp.state_labels().finder(mdp.states());
        self.0.iter().try_for_each(|label| match find(label) {
            None => Err(mdp.unknown_state(label).into()),
            Some(state) if mdp.is_terminal(state) => Ok(()),
            Some(_) => Err(format!(
                "the state `{label}` has actions; remove its rows, or leave it out of `terminal=`"
            )
            .into()),
        })
    }
}

/// Whether two labels are nearly one: numbers that differ by rounding, or words that differ by a
/// letter or two. This only adds a hint to a message.
fn is_near(one: &str, other: &str) -> bool {
    match (one.parse::<f64>(), other.parse::<f64>()) {
        (Ok(one), Ok(other)) => (one - other).abs() <= 1e-6 * one.abs().clamp(1e-6, 1.0),
        _ => {
            let edits = strsim::damerau_levenshtein(&one.to_lowercase(), &other.to_lowercase());
            let digits = |label: &str| label.replace(|c: char| !c.is_ascii_digit(), "");
            edits <= (one.len() / 3).min(2) && digits(one) == digits(other)
        }
    }
}

impl FromStr for TerminalStates {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(WrittenStates::Text(text.to_owned()).into())
    }
}

impl From<WrittenStates> for TerminalStates {
    fn from(written: WrittenStates) -> Self {
        Self(match written {
            WrittenStates::Text(text) => {
                text.split_terminator(',').map(|label| label.trim().to_owned()).collect()
            }
            WrittenStates::List(labels) => labels,
            WrittenStates::Numbers(ids) => ids.iter().map(i64::to_string).collect(),
        })
    }
}
