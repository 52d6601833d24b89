//! Refuses labels that are one word in two spellings.

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::{Labels, ModelError};

impl Labels {
    /// Refuses one word that is spelt in two ways, as `keep`, `Keep` and `KEEP.` are. Read as two
    /// labels, they would silently split a state or an action.
    pub(crate) fn check_spelling(&self, what: &'static str) -> Result<(), ModelError> {
        let mut spellings = HashMap::default();
        for name in self.names().unwrap_or_default() {
            if let Some(one) = plain_word(name).and_then(|word| spellings.insert(word, name)) {
                let (one, other) = (one.clone(), name.clone());
                return Err(ModelError::TwoSpellings { what, one, other });
            }
        }
        Ok(())
    }
}

/// `label` in lower case and one Unicode form, unless it is a code whose every mark may matter.
fn plain_word(label: &str) -> Option<String> {
    if label.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let word: String = label.strip_suffix('.').unwrap_or(label).nfkc().collect();
    let rest = || word.chars().skip(1);
    let is_word =
        rest().count() >= 2 && word.chars().all(|c| c.is_alphabetic() || " _".contains(c));
    let has_one_case = !(rest().any(char::is_lowercase) && rest().any(char::is_uppercase));
    (is_word && has_one_case).then(|| word.to_lowercase())
}
