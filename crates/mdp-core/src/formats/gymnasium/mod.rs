//! Gymnasium's transition tables, as JSON.
//!
//! A file is `env.unwrapped.P` as it is, or an object that holds it as `P` beside other fields.

mod table;

use std::fmt;
use std::io::{self, BufReader, Write};
use std::path::Path;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use serde_json::error::Category;

use super::input::{MAX_UNPACKED_BYTES, excerpt, open_text};
use super::table::parse_number;
use crate::settings::{SettingError, Whole};
use crate::{FileProblem, Label, Mdp, Outcome};
use table::{Fields, Start};

pub use table::GymnasiumTable;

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

const FIELDS: [&str; 10] = [
    "P",
    "start",
    "gamma",
    "time_limit",
    "terminal_value",
    "minimize",
    "states",
    "state_columns",
    "actions",
    "layout",
];

/// Reads the JSON one state at a time, so that no tree of the whole file is ever built.
pub(super) fn read(path: &Path) -> Result<GymnasiumTable, FileProblem> {
    let text = BufReader::with_capacity(1 << 16, open_text(path, MAX_UNPACKED_BYTES)?);
    let mut json = serde_json::Deserializer::from_reader(text);
    let mut table = GymnasiumTable::default();
    let read = StatesReader { table: &mut table, is_top_level: true }.deserialize(&mut json);
    let Err(cause) = read.and_then(|()| json.end()) else { return Ok(table) };
    let remedy = match cause.classify() {
        Category::Io => return Err(FileProblem::Io(cause.into())),
        Category::Syntax => {
            "; JSON needs double quotes, true and false in lower case, and finite numbers"
        }
        Category::Eof => "; the file is cut short",
        Category::Data => "",
    };
    Err(format!("{cause}{remedy}").into())
}

/// Reads a list or an object of states into a table. The top level may hold fields instead.
struct StatesReader<'a> {
    table: &'a mut GymnasiumTable,
    is_top_level: bool,
}

impl<'de> DeserializeSeed<'de> for StatesReader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for StatesReader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the states, each with its actions")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        for state in 0u64.. {
            let Some(actions) = list.next_element()? else { break };
            add_state(self.table, &state.to_string(), actions).map_err(Error::custom)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self { table, is_top_level } = self;
        let mut seen = Vec::new();
        while let Some(key) = map.next_key::<String>()? {
            let field = FIELDS.into_iter().find(|f| is_top_level && f.eq_ignore_ascii_case(&key));
            if let Some(field) = field.filter(|field| seen.contains(field)) {
                return Err(Error::duplicate_field(field));
            }
            seen.extend(field);
            let unknown = || SettingError::unknown("field", &excerpt(&key), FIELDS);
            let fields = &mut table.fields;
            match field {
                Some("P") => map.next_value_seed(StatesReader { table, is_top_level: false })?,
                Some("start") => fields.start = map.next_value()?,
                Some("gamma") => fields.gamma = map.next_value()?,
                Some("time_limit") => fields.time_limit = map.next_value()?,
                Some("terminal_value") => fields.terminal_value = map.next_value()?,
                Some("minimize") => fields.minimize = map.next_value()?,
                Some("states") => fields.states = map.next_value()?,
                Some("state_columns") => fields.state_columns = map.next_value()?,
                Some("actions") => fields.actions = map.next_value()?,
                Some(_) => fields.layout = map.next_value()?,
                None if !seen.is_empty() => return Err(Error::custom(unknown())),
                None if is_top_level && table.is_empty() && key.parse::<f64>().is_err() => {
                    let FirstEntry::State(actions) = map.next_value()? else {
                        return Err(Error::custom(unknown()));
                    };
                    add_state(table, &key, actions).map_err(Error::custom)?
                }
                None => add_state(table, &key, map.next_value()?).map_err(Error::custom)?,
            }
        }
        Ok(())
    }
}

/// A file that begins with an unknown word may hold a bare table, or a mistyped field.
#[derive(Deserialize)]
#[serde(untagged)]
enum FirstEntry {
    State(Actions),
    Field(IgnoredAny),
}

/// The actions of one state, each with its outcomes. Those in a list are labelled by their places.
struct Actions(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Actions {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Actions {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a state's actions, each with its outcomes")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(outcomes) = list.next_element()? {
            self.0.push((self.0.len().to_string(), outcomes));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

fn add_state(table: &mut GymnasiumTable, state: &str, actions: Actions) -> Result<(), FileProblem> {
    table.state(state.into())?;
    for (action, outcomes) in actions.0 {
        table.action(action.as_str().into())?;
        // Anything but a list is refused as one bad outcome.
        for outcome in outcomes.as_array().map_or(std::slice::from_ref(&outcomes), Vec::as_slice) {
            let mut spelling = String::new();
            table.outcome(read_outcome(outcome, &mut spelling).ok_or_else(|| {
                let [state, action, outcome] = [state, &action, &outcome.to_string()].map(excerpt);
                format!(
                    "state {state}, action {action}: `{outcome}` is not an outcome; give a list \
                     of [probability, next state, reward, terminated]"
                )
            })?)?;
        }
    }
    Ok(())
}

/// Scripts that cannot write numpy's types often fall back on strings, so those are read too.
/// `spelling` is room for a label that has to be written out.
fn read_outcome<'a>(outcome: &'a Value, spelling: &'a mut String) -> Option<Outcome<Label<'a>>> {
    let [probability, next, reward, terminated] = &outcome.as_array()?[..] else { return None };
    let number = |cell: &Value| cell.as_f64().or_else(|| parse_number(cell.as_str()?));
    let next = match next {
        Value::Number(id) if let Some(id) = id.as_i64() => Label::Whole(id),
        Value::String(label) => label.as_str().into(),
        Value::Number(_) | Value::Bool(_) => {
            *spelling = if next.is_f64() { number(next)?.to_string() } else { next.to_string() };
            spelling.as_str().into()
        }
        _ => return None,
    };
    let terminated = match terminated {
        Value::Bool(flag) => *flag,
        Value::String(word) => word.to_lowercase().parse().ok()?,
        _ => number(terminated).filter(|&flag| flag == 0.0 || flag == 1.0)? == 1.0,
    };
    Some(Outcome { probability: number(probability)?, next, reward: number(reward)?, terminated })
}
