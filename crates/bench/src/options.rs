//! Fills a struct of options from a TOML table, or from Python's keyword arguments.
//!
//! An option is declared once, as a field of a struct that derives both `clap::Args` and
//! `Deserialize`. The field's name is then the flag, the key and the argument, and its
//! documentation is the help.

use mdp_core::settings::SettingError;
use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Serialize};

/// The names of the options that `T` declares.
pub fn names<T: clap::Args>() -> Vec<String> {
    let command = T::augment_args(clap::Command::default());
    command.get_arguments().map(|flag| flag.get_id().to_string()).collect()
}

/// `base`, with every field replaced that is not at its default in `given`.
pub fn overlay<T: Serialize + DeserializeOwned + Default>(base: &T, given: &T) -> T {
    const PLAIN: &str = "options are plain values, which TOML can hold";
    let [mut table, given, unset] =
        [base, given, &T::default()].map(|options| toml::Table::try_from(options).expect(PLAIN));
    table.extend(given.into_iter().filter(|(key, value)| unset.get(key) != Some(value)));
    table.try_into().expect(PLAIN)
}

/// What is wrong with the option `key`.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct OptionError {
    pub key: String,
    message: String,
}

/// Named values of type `V`, which are taken out as they are read.
pub struct OptionTable<V> {
    entries: Vec<(String, V)>,
    /// The names that were asked for, to suggest one in place of a mistyped name.
    known: Vec<String>,
}

impl<'de, V: IntoDeserializer<'de, toml::de::Error>> OptionTable<V> {
    pub fn new(entries: impl IntoIterator<Item = (String, V)>) -> Self {
        Self { entries: entries.into_iter().collect(), known: Vec::new() }
    }

    /// Takes out the value of `key`, without reading it.
    pub fn remove(&mut self, key: &str) -> Option<V> {
        self.known.push(key.to_owned());
        self.entries.extract_if(.., |(name, _)| name == key).next().map(|(_, value)| value)
    }

    /// Reads the one option `key`.
    pub fn take<T: Deserialize<'de>>(&mut self, key: &str) -> Result<Option<T>, OptionError> {
        let read = |value: V| T::deserialize(value.into_deserializer());
        self.remove(key).map(read).transpose().map_err(|error| invalid(key, &error))
    }

    /// Reads all the options that `T` declares.
    pub fn take_all<T>(&mut self) -> Result<T, OptionError>
    where
        T: clap::Args + Deserialize<'de> + Default,
    {
        if self.entries.is_empty() {
            return Ok(T::default());
        }
        let (names, mut last_key) = (names::<T>(), String::new());
        let own = self.entries.extract_if(.., |(key, _)| names.contains(key));
        let read =
            T::deserialize(MapDeserializer::new(own.inspect(|(key, _)| last_key.clone_from(key))));
        self.known.extend(names);
        read.map_err(|error| invalid(&last_key, &error))
    }

    /// Refuses any option that was not asked for. `what` is the user's word for an option.
    pub fn finish(self, what: &str) -> Result<(), OptionError> {
        let Some((key, _)) = self.entries.into_iter().next() else { return Ok(()) };
        let problem = SettingError::unknown(what, &key, self.known.iter().map(String::as_str));
        Err(OptionError { key, message: problem.to_string() })
    }
}

fn invalid(key: &str, error: &toml::de::Error) -> OptionError {
    let problem = error.message().replace("expected f64", "expected a number");
    OptionError { key: key.to_owned(), message: format!("{key}: {problem}") }
}
