//! Names with settings, such as `gridworld:step_reward=-2` or `sarsa-lambda:lambda=0.8,alpha=0.1`.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Why a name or a setting was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum SettingError {
    #[error("cannot read `{0}`; write NAME, or NAME:SETTING=VALUE,SETTING=VALUE")]
    Syntax(String),
    #[error("{owner}: `{key}` is set twice; keep one")]
    Repeated { owner: String, key: String },
    #[error("there is no {what} `{name}`; {hint}")]
    Unknown { what: String, name: String, hint: String },
    #[error("{owner}: {key}={value} is not valid; {expected}")]
    Invalid { owner: String, key: String, value: String, expected: String },
}

impl SettingError {
    /// An error for a name that is not among `known`, which points to the nearest one that is.
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        let likeness = |other: &&&str| strsim::jaro_winkler(&name.to_lowercase(), other);
        let hint = match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
            None => "there are none to choose from".to_owned(),
            Some(nearest) if likeness(&nearest) > 0.7 => format!("did you mean `{nearest}`?"),
            Some(_) => format!("choose from {}", known.join(", ")),
        };
        Self::with_hint(what, name, &hint)
    }

    /// The same error, with a `hint` of the caller's own.
    pub fn with_hint(what: &str, name: &str, hint: &str) -> Self {
        Self::Unknown { what: what.to_owned(), name: name.to_owned(), hint: hint.to_owned() }
    }
}

/// Spells the settings in a message as an interface does.
///
/// A library's message names a setting as an assignment in backticks, such as `` `gamma=` `` or
/// `` `layout="ass"` ``. `spell` gets its name and its value, and gives what is to stand there.
///
/// ```
/// let as_flag = |name: &str, _: &str| Some(format!("--{name}"));
/// assert_eq!(mdp_core::settings::respell("give a `gamma=`", as_flag), "give a --gamma");
/// ```
pub fn respell(message: &str, spell: impl Fn(&str, &str) -> Option<String>) -> String {
    let (mut spelt, mut rest) = (String::new(), message);
    while let Some((before, after)) = rest.split_once('`') {
        spelt += before;
        let setting = after.split_once('`').and_then(|(quoted, beyond)| {
            let (name, value) = quoted.split_once('=')?;
            let is_name =
                !name.is_empty() && name.chars().all(|c| c.is_ascii_lowercase() || c == '_');
            Some((is_name.then(|| spell(name, value))??, beyond))
        });
        let (text, beyond) = setting.unwrap_or_else(|| ("`".to_owned(), after));
        spelt += &text;
        rest = beyond;
    }
    spelt + rest
}

pub(crate) fn parse_whole<N: TryFrom<u64>>(text: &str) -> Result<N, &'static str> {
    const TOO_LARGE: &str = "that is too large; give a smaller number";
    let text = text.replace('_', "");
    let number = match (text.parse::<u64>(), text.parse::<f64>()) {
        (Ok(number), _) => number,
        // Beyond this, not every whole number has a float of its own.
        (_, Ok(9e15..)) => return Err(TOO_LARGE),
        (_, Ok(real @ 0.0..)) if real.fract() == 0.0 => real as u64,
        _ => return Err("give a whole number, 0 or more"),
    };
    number.try_into().map_err(|_| TOO_LARGE)
}

/// A count in a flag or a file, which may be written as `1000`, `1_000`, `1000.0` or `1e3`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Whole<N>(pub N);

impl<N: TryFrom<u64>> FromStr for Whole<N> {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, &'static str> {
        parse_whole(text).map(Self)
    }
}

impl<N: Copy + TryInto<i64> + Display> Serialize for Whole<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // TOML has no integer above 2⁶³, so such a seed is written as text.
        match self.0.try_into() {
            Ok(number) => serializer.serialize_i64(number),
            Err(_) => serializer.collect_str(&self.0),
        }
    }
}

impl<'de, N: TryFrom<u64>> Deserialize<'de> for Whole<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "give a whole number, 0 or more")]
        enum WrittenCount {
            Integer(u64),
            Float(f64),
            Text(String),
        }
        let text = match WrittenCount::deserialize(deserializer)? {
            WrittenCount::Integer(number) => number.to_string(),
            // With its exponent, so that a float too large to be exact does not pass for an integer.
            WrittenCount::Float(number) => format!("{number:e}"),
            WrittenCount::Text(text) => text,
        };
        text.parse().map_err(de::Error::custom)
    }
}

/// Reads a [`Whole`] into a plain number.
pub(crate) fn optional_whole<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<usize>, D::Error> {
    Ok(Option::deserialize(from)?.map(|Whole(number)| number))
}

/// Reads the label of a state, which a file may write as a whole number or as text.
pub(crate) fn optional_label<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "give the label of one state")]
    enum WrittenLabel {
        Integer(i64),
        Text(String),
    }
    Ok(Option::deserialize(from)?.map(|written| match written {
        WrittenLabel::Integer(number) => number.to_string(),
        WrittenLabel::Text(text) => text,
    }))
}

/// A name with its settings, as text that has not been checked yet.
///
/// ```
/// use mdp_core::settings::Spec;
///
/// let specs = Spec::parse_list("sarsa:alpha=0.5,epsilon=0.2,mc")?;
/// assert_eq!(specs[0].settings["epsilon"], "0.2");
/// assert_eq!(specs[1].to_string(), "mc");
/// # Ok::<(), mdp_core::settings::SettingError>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Spec {
    /// The name of a model or a learner.
    pub name: String,
    /// The settings that were given. A hyphen in a key is read as an underscore.
    pub settings: BTreeMap<String, String>,
}

impl Spec {
    /// Reads a list separated by commas. A `SETTING=VALUE` belongs to the name before it.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, SettingError> {
        let mut specs: Vec<Self> = Vec::new();
        for part in text.split([',', ':']).map(str::trim) {
            match (part.split_once('='), specs.last_mut()) {
                (None, _) if !part.is_empty() => {
                    specs.push(Self { name: part.to_owned(), ..Self::default() });
                }
                (Some((key, value)), Some(spec)) => {
                    let key = key.trim().replace('-', "_");
                    if spec.settings.insert(key.clone(), value.trim().to_owned()).is_some() {
                        return Err(SettingError::Repeated { owner: spec.name.clone(), key });
                    }
                }
                _ => return Err(SettingError::Syntax(text.to_owned())),
            }
        }
        Ok(specs)
    }

    /// Lets `build` read the settings that it knows, and refuses any other.
    ///
    /// Also returns the spec with every default filled in, which is enough to build the same again.
    pub fn resolve<T, E: From<SettingError>>(
        &self,
        build: impl FnOnce(&mut Settings) -> Result<T, E>,
    ) -> Result<(T, Self), E> {
        let mut settings = Settings { given: self, read: BTreeMap::new() };
        let built = build(&mut settings)?;
        if let Some(key) = self.settings.keys().find(|key| !settings.read.contains_key(*key)) {
            let known = settings.read.keys().map(String::as_str);
            return Err(SettingError::unknown(&format!("{} setting", self.name), key, known).into());
        }
        Ok((built, Self { name: self.name.clone(), settings: settings.read }))
    }
}

impl FromStr for Spec {
    type Err = SettingError;

    fn from_str(text: &str) -> Result<Self, SettingError> {
        let one: Result<[Self; 1], _> = Self::parse_list(text)?.try_into();
        one.map(|[spec]| spec).map_err(|_| SettingError::Syntax(text.to_owned()))
    }
}

impl Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        for (position, (key, value)) in self.settings.iter().enumerate() {
            write!(f, "{}{key}={value}", if position == 0 { ':' } else { ',' })?;
        }
        Ok(())
    }
}

/// The settings of one [`Spec`], as the code that builds from them reads them.
#[derive(Debug)]
pub struct Settings<'a> {
    given: &'a Spec,
    read: BTreeMap<String, String>,
}

impl Settings<'_> {
    /// The value of `key`, or `default` unless it has been read with another. The type's own parser
    /// says what is valid.
    pub fn get<T>(&mut self, key: &str, default: T) -> Result<T, SettingError>
    where
        T: FromStr<Err: Display> + Display,
    {
        let value = match self.given.settings.get(key).or(self.read.get(key)) {
            Some(text) => text.parse().map_err(|cause| self.refuse(key, cause))?,
            None => default,
        };
        self.read.insert(key.to_owned(), value.to_string());
        Ok(value)
    }

    /// The number at `key`, or `default`. It must lie in `range`, which NaN never does.
    pub fn number<T>(
        &mut self,
        key: &str,
        default: T,
        range: std::ops::RangeInclusive<T>,
    ) -> Result<T, SettingError>
    where
        T: FromStr<Err: Display> + Display + fmt::Debug + PartialOrd,
    {
        let parse = |text: &String| {
            text.parse().ok().or_else(|| parse_whole::<u64>(text).ok()?.to_string().parse().ok())
        };
        let value = self.given.settings.get(key).map_or(Some(default), parse);
        self.read.extend(value.iter().map(|value| (key.to_owned(), value.to_string())));
        value.filter(|value| range.contains(value)).ok_or_else(|| {
            let kind = if "0.5".parse::<T>().is_ok() { "number" } else { "whole number" };
            let expected = format!("give a {kind} from {:?} to {:?}", range.start(), range.end());
            self.refuse(key, expected)
        })
    }

    /// The value that `options` pairs with the word at `key`. The first option is the default.
    pub fn choice<T: Copy>(&mut self, key: &str, options: &[(&str, T)]) -> Result<T, SettingError> {
        let word: String = self.get(key, options[0].0.to_owned())?;
        let found = options.iter().find(|(name, _)| *name == word).map(|&(_, value)| value);
        let what = format!("{} {key}", self.given.name);
        found.ok_or_else(|| SettingError::unknown(&what, &word, options.iter().map(|o| o.0)))
    }

    /// An error that says that the value at `key` will not do, and what is `expected` instead.
    pub fn refuse(&self, key: &str, expected: impl Display) -> SettingError {
        let value = self.given.settings.get(key).or(self.read.get(key));
        SettingError::Invalid {
            owner: self.given.name.clone(),
            key: key.to_owned(),
            value: value.cloned().unwrap_or_default(),
            expected: expected.to_string(),
        }
    }
}
