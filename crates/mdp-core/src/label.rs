//! One label, and when two spellings are the same label.

use std::borrow::Cow;
use std::fmt;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// The most digits that are sure to fit an `i64`. An id that does not fit is text.
const MAX_DIGITS: usize = 18;

/// The name of a state or an action, as a file or a program gives it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, derive_more::From)]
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

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Whole(id) => f.write_str(itoa::Buffer::new().format(*id)),
            Self::Text(text) => f.write_str(text),
        }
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
