//! Gymnasium's transition tables, as JSON.
//!
//! A file is `env.unwrapped.P` as it is, or an object that holds it as `P` beside other fields.

mod parse;
mod table;

use std::io::{self, Write};

use serde::{Serialize, Serializer};

pub(super) use self::parse::read;
pub use self::table::GymnasiumTable;
use self::table::{Fields, Start};
use crate::Mdp;
use crate::settings::Whole;

/// Writes a model as JSON that loses nothing. `P` uses numbers, and `states` and `actions` name them.
pub fn write_json(mut out: impl Write, mdp: &Mdp) -> io::Result<()> {
    #[derive(Serialize)]
    struct File<'a> {
        #[serde(flatten)]
        fields: Fields,
        #[serde(rename = "P", serialize_with = "serialize_table")]
        table: &'a Mdp,
    }
    let report = |values: &[f64]| values.iter().map(|&value| mdp.sense().report(value)).collect();
    let fields = Fields {
        gamma: Some(mdp.gamma()),
        time_limit: mdp.time_limit().map(Whole),
        terminal_value: mdp.terminal_values().map(report),
        minimize: mdp.sense().is_cost(),
        states: mdp.state_labels().names().map(Vec::from),
        state_columns: mdp.state_labels().columns().map(Vec::from),
        actions: mdp.action_labels().names().map(Vec::from),
        layout: mdp.layout().cloned(),
        start: Some(Start::InOrder(mdp.start().to_vec())),
    };
    serde_json::to_writer(&mut out, &File { fields, table: mdp })?;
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
