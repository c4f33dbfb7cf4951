//! Queries in memory.

use super::Intake;

/// Texts with weights, stored end to end.
#[derive(Default)]
pub struct Batch {
    text: String,
    items: Vec<(usize, u64)>,
    /// What the maker of the batch found beside these texts.
    pub intake: Intake,
}

impl Batch {
    /// Adds a text that stands for `weight` copies of itself.
    #[inline]
    pub fn push(&mut self, text: &str, weight: u64) {
        self.text.push_str(text);
        self.items.push((self.text.len(), weight));
    }

    /// Adds the texts that lie end to end in `bytes`, each by its end and its weight. Adds none,
    /// and returns false, unless each is valid UTF-8.
    pub fn extend(&mut self, bytes: &[u8], ends: impl Iterator<Item = (usize, u64)>) -> bool {
        let Ok(text) = simdutf8::basic::from_utf8(bytes) else { return false };
        let (start, count, mut last, mut is_valid) = (self.text.len(), self.len(), 0, true);
        self.items.extend(ends.map(|(end, weight)| {
            is_valid &= std::mem::replace(&mut last, end) <= end && text.is_char_boundary(end);
            (start.wrapping_add(end), weight)
        }));
        if is_valid {
            self.text.push_str(&text[..last]);
        } else {
            self.items.truncate(count);
        }
        is_valid
    }

    /// Removes every text, and keeps the memory.
    pub fn clear(&mut self) {
        self.text.clear();
        self.items.clear();
        self.intake = Intake::default();
    }

    /// The number of texts.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether there are no texts.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The size of the texts together.
    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// Each text and its weight.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        let mut start = 0;
        self.items.iter().map(move |&(end, weight)| {
            (&self.text[std::mem::replace(&mut start, end)..end], weight)
        })
    }
}

impl<S: AsRef<str>> FromIterator<(S, u64)> for Batch {
    fn from_iter<I: IntoIterator<Item = (S, u64)>>(items: I) -> Self {
        let mut batch = Self::default();
        items.into_iter().for_each(|(text, weight)| batch.push(text.as_ref(), weight));
        batch
    }
}
