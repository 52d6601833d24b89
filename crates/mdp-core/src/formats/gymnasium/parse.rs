//! Streams the JSON into a list of outcomes, so that no tree of the whole file is ever built.

use std::fmt;
use std::io::Read;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Unexpected, Visitor};

use super::scalar::Scalar;
use super::table::GymnasiumTable;
use crate::formats::input::excerpt;
use crate::settings::{SettingError, Whole};
use crate::{FileProblem, Outcome};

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

#[derive(Default)]
struct Document {
    table: GymnasiumTable,
    /// The keys that lead to the value being read, for messages.
    trail: Vec<(Level, String)>,
}

/// What a list or an object holds.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    /// Fields, or in a bare table, states.
    Top,
    States,
    Actions,
    Outcomes,
}

pub fn parse(text: impl Read) -> Result<GymnasiumTable, FileProblem> {
    let mut document = Document::default();
    let mut json = serde_json::Deserializer::from_reader(text);
    let parsed =
        NodeReader(&mut document, Level::Top).deserialize(&mut json).and_then(|()| json.end());
    let Err(cause) = parsed else { return Ok(document.table) };
    let place = document.trail.iter().map(|(level, key)| match level {
        Level::Actions => format!("action {}", excerpt(key)),
        _ => format!("state {}", excerpt(key)),
    });
    let place = place.collect::<Vec<_>>().join(", ") + ": ";
    let remedy = match cause.classify() {
        serde_json::error::Category::Io => return Err(FileProblem::Io(cause.into())),
        serde_json::error::Category::Syntax => {
            "; JSON needs double quotes, true and false in lower case, and finite numbers"
        }
        serde_json::error::Category::Eof => "; the file is cut short",
        serde_json::error::Category::Data => "",
    };
    Err(format!("{}{cause}{remedy}", place.trim_start_matches(": ")).into())
}

/// Reads one list or object. The entries of a list are keyed by their places.
struct NodeReader<'a>(&'a mut Document, Level);

/// Reads the value of one state or action.
struct EntryReader<'a>(&'a mut Document, Level, String);

impl<'de> DeserializeSeed<'de> for NodeReader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> DeserializeSeed<'de> for EntryReader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        let Self(document, level, key) = self;
        let (begun, inner) = match level {
            Level::Actions => (document.table.action(key.as_str().into()), Level::Outcomes),
            _ => (document.table.state(key.as_str().into()), Level::Actions),
        };
        if let Err(problem) = begun {
            // It is about the entry before this one, which it names.
            document.trail.clear();
            return Err(Error::custom(problem));
        }
        document.trail.push((level, key));
        NodeReader(document, inner).deserialize(json)?;
        document.trail.pop();
        Ok(())
    }
}

impl<'de> Visitor<'de> for NodeReader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self.1 {
            Level::Top | Level::States => "the states, each with its actions",
            Level::Actions => "the state's actions, each with its outcomes",
            Level::Outcomes => "a list of [probability, next state, reward, terminated]",
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Self(document, level) = self;
        if level == Level::Outcomes {
            while list.next_element_seed(OutcomeRow(document))?.is_some() {}
            return Ok(());
        }
        let mut place = 0u64;
        while list.next_element_seed(EntryReader(document, level, place.to_string()))?.is_some() {
            place += 1;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        if self.1 == Level::Outcomes {
            return Err(Error::invalid_type(Unexpected::Map, &self));
        }
        let Self(document, level) = self;
        let mut seen = Vec::new();
        while let Some(key) = map.next_key::<String>()? {
            let field =
                FIELDS.into_iter().find(|f| level == Level::Top && f.eq_ignore_ascii_case(&key));
            if let Some(field) = field.filter(|field| seen.contains(field)) {
                return Err(Error::duplicate_field(field));
            }
            seen.extend(field);
            let fields = &mut document.table.fields;
            match field {
                Some("P") => map.next_value_seed(NodeReader(document, Level::States))?,
                Some("start") => fields.start = map.next_value()?,
                Some("gamma") => fields.gamma = map.next_value()?,
                Some("time_limit") => {
                    fields.time_limit = map.next_value::<Option<Whole<u32>>>()?.map(|steps| steps.0)
                }
                Some("terminal_value") => fields.terminal_value = map.next_value()?,
                Some("minimize") => fields.minimize = map.next_value()?,
                Some("states") => fields.states = map.next_value()?,
                Some("state_columns") => fields.state_columns = map.next_value()?,
                Some("actions") => fields.actions = map.next_value()?,
                Some(_) => fields.layout = map.next_value()?,
                None if !seen.is_empty() => return Err(Error::custom(unknown_field(&key))),
                None => {
                    let read = map.next_value_seed(EntryReader(document, level, key.clone()));
                    // What fails at once as a state of a bare table is more likely a mistyped field.
                    let is_word = level == Level::Top && key.parse::<f64>().is_err();
                    if read.is_err() && is_word && document.trail.len() == 1 {
                        document.trail.clear();
                        return Err(Error::custom(unknown_field(&key)));
                    }
                    read?;
                }
            }
        }
        Ok(())
    }
}

fn unknown_field(key: &str) -> SettingError {
    SettingError::unknown("field", &excerpt(key), FIELDS)
}

/// Reads `[probability, next state, reward, terminated]`.
struct OutcomeRow<'a>(&'a mut Document);

impl<'de> DeserializeSeed<'de> for OutcomeRow<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for OutcomeRow<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("[probability, next state, reward, terminated]")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut row: A) -> Result<(), A::Error> {
        let mut cell =
            |place| row.next_element()?.ok_or_else(|| Error::invalid_length(place, &self));
        let [probability, next, reward, terminated]: [Scalar; 4] =
            [cell(0)?, cell(1)?, cell(2)?, cell(3)?];
        if row.next_element::<Scalar>()?.is_some() {
            return Err(Error::invalid_length(5, &self));
        }
        let (probability, reward) = (probability.number()?, reward.number()?);
        let terminated = terminated.flag()?;
        let mut spelling = String::new();
        let outcome = Outcome { probability, next: next.label(&mut spelling), reward, terminated };
        self.0.table.outcome(outcome).map_err(Error::custom)
    }
}
