//! Numbers labels in the order of first sight. Memory follows their count, and not an id's size.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::Label;

/// The code of a cell that holds no label.
pub const MISSING: u32 = u32::MAX;

#[derive(Debug, Clone)]
enum InternedLabel {
    Whole(i64),
    /// Where it lies in the text of all labels.
    Text(Range<usize>),
}

/// A set of labels, each with a code.
#[derive(Debug, Default)]
pub struct Interner {
    entries: Vec<InternedLabel>,
    text: String,
    /// The digest and the code of each text.
    by_text: HashTable<(u32, u32)>,
    hasher: RandomState,
    /// Small ids are spared the hashing.
    by_small_id: Vec<u32>,
    by_large_id: HashMap<i64, u32>,
}

impl Interner {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn get(&self, code: u32) -> Label<'_> {
        match &self.entries[code as usize] {
            InternedLabel::Whole(id) => Label::Whole(*id),
            InternedLabel::Text(span) => Label::Text(&self.text[span.clone()]),
        }
    }

    #[inline]
    pub fn intern(&mut self, label: Label) -> u32 {
        match label {
            Label::Whole(id) => match self.by_small_id.get(id as usize) {
                Some(&code) if code != MISSING => code,
                _ => self.intern_id(id),
            },
            Label::Text(text) => self.intern_text(text),
        }
    }

    fn intern_id(&mut self, id: i64) -> u32 {
        let fresh = self.len() as u32;
        // What counts as small grows with the count, so an id may have been large when first seen.
        let code = if (0..(1 << 21) + 8 * i64::from(fresh)).contains(&id) {
            let code = self.by_large_id.get(&id).copied().unwrap_or(fresh);
            self.by_small_id.resize(self.by_small_id.len().max(id as usize + 1), MISSING);
            self.by_small_id[id as usize] = code;
            code
        } else {
            *self.by_large_id.entry(id).or_insert(fresh)
        };
        if code == fresh {
            self.entries.push(InternedLabel::Whole(id));
        }
        code
    }

    /// Interns all the labels of `other`, and returns their codes here, by their codes there.
    ///
    /// A look-up in a large set waits on memory three times. A pass for each lets the waits overlap.
    pub fn intern_all(&mut self, other: &Self) -> Vec<u32> {
        let labels = || (0..other.len() as u32).map(|code| other.get(code));
        let digest = |label| if let Label::Text(text) = label { self.digest(text) } else { 0 };
        let digests: Vec<u32> = labels().map(digest).collect();
        let guess = |digest| self.by_text.find(spread(digest), |&(known, _)| known == digest);
        let mut codes: Vec<u32> = digests
            .into_iter()
            .map(|digest| guess(digest).map_or(MISSING, |slot| slot.1))
            .collect();
        let guessed: Vec<Option<InternedLabel>> =
            codes.iter().map(|&code| self.entries.get(code as usize).cloned()).collect();
        for ((label, code), guessed) in labels().zip(&mut codes).zip(guessed) {
            match (label, guessed) {
                (Label::Text(text), Some(InternedLabel::Text(span)))
                    if self.text.as_bytes()[span.clone()] == *text.as_bytes() => {}
                _ => *code = self.intern(label),
            }
        }
        codes
    }

    #[inline]
    fn digest(&self, text: &str) -> u32 {
        self.hasher.hash_one(text.as_bytes()) as u32
    }

    #[inline]
    fn intern_text(&mut self, label: &str) -> u32 {
        let (digest, fresh) = (self.digest(label), self.len() as u32);
        let Self { entries, text, by_text, .. } = self;
        let spelling = |code: u32| match &entries[code as usize] {
            InternedLabel::Text(span) => &text.as_bytes()[span.clone()],
            InternedLabel::Whole(_) => &[],
        };
        let entry = by_text.entry(
            spread(digest),
            |&(known, code)| known == digest && spelling(code) == label.as_bytes(),
            |&(known, _)| spread(known),
        );
        let (_, code) = *entry.or_insert((digest, fresh)).get();
        if code == fresh {
            entries.push(InternedLabel::Text(text.len()..text.len() + label.len()));
            text.push_str(label);
        }
        code
    }
}

/// The table's hash for a digest. It reads both the top bits and the bottom ones.
#[inline]
fn spread(digest: u32) -> u64 {
    u64::from(digest) << 32 | u64::from(digest)
}

/// A column of labels, each held once.
#[derive(Debug, Default)]
pub struct LabelColumn {
    /// By row: the code of its label, or [`MISSING`].
    pub codes: Vec<u32>,
    pub labels: Interner,
}

impl LabelColumn {
    #[inline]
    pub fn push(&mut self, label: Option<Label>) {
        self.codes.push(label.map_or(MISSING, |label| self.labels.intern(label)));
    }
}
