//! Gymnasium's transition tables, as JSON.
//!
//! A file is `env.unwrapped.P` as it is, or an object that holds it as `P` beside other fields.

mod parse;
mod scalar;
mod table;

use std::io::{self, BufReader, Write};
use std::path::Path;

use serde::{Serialize, Serializer};

pub use self::table::GymnasiumTable;
use super::input::{MAX_UNPACKED_BYTES, open_text};
use crate::{FileProblem, GridLayout, Mdp};

pub(super) fn read(path: &Path) -> Result<GymnasiumTable, FileProblem> {
    parse::parse(BufReader::with_capacity(1 << 16, open_text(path, MAX_UNPACKED_BYTES)?))
}

/// Writes a model as JSON that loses nothing. `P` uses numbers, and `states` and `actions` name them.
pub fn write_json(mut out: impl Write, mdp: &Mdp) -> io::Result<()> {
    #[derive(Serialize)]
    struct File<'a> {
        gamma: f64,
        #[serde(skip_serializing_if = "Option::is_none")]
        time_limit: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        terminal_value: Option<Vec<f64>>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        minimize: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        states: Option<&'a [String]>,
        #[serde(skip_serializing_if = "Option::is_none")]
        state_columns: Option<&'a [String]>,
        #[serde(skip_serializing_if = "Option::is_none")]
        actions: Option<&'a [String]>,
        #[serde(skip_serializing_if = "Option::is_none")]
        layout: Option<&'a GridLayout>,
        start: &'a [f64],
        #[serde(rename = "P", serialize_with = "serialize_table")]
        table: &'a Mdp,
    }
    let file = File {
        gamma: mdp.gamma(),
        time_limit: mdp.time_limit(),
        terminal_value: mdp
            .terminal_values()
            .map(|v| v.iter().map(|&v| mdp.sense().report(v)).collect()),
        minimize: mdp.sense().is_cost(),
        states: mdp.state_labels().names(),
        state_columns: mdp.state_labels().columns(),
        actions: mdp.action_labels().names(),
        layout: mdp.layout(),
        start: mdp.start(),
        table: mdp,
    };
    serde_json::to_writer(&mut out, &file)?;
    writeln!(out)
}

fn serialize_table<S: Serializer>(mdp: &Mdp, serializer: S) -> Result<S::Ok, S::Error> {
    struct ActionsOfState<'a>(&'a Mdp, usize);

    impl Serialize for ActionsOfState<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let Self(mdp, state) = *self;
            serializer.collect_map(mdp.shape().pairs_of(state).enumerate().map(|(action, pair)| {
                let rows = mdp
                    .outcomes(pair)
                    .map(|o| (o.probability, o.next, mdp.sense().report(o.reward), o.terminated));
                (mdp.action_id(state, action), rows.collect::<Vec<_>>())
            }))
        }
    }
    serializer.collect_map((0..mdp.states()).map(|state| (state, ActionsOfState(mdp, state))))
}
