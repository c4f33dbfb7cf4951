//! Queries in memory.

/// Texts with weights, stored end to end.
#[derive(Default)]
pub struct Batch {
    text: String,
    items: Vec<(usize, u64)>,
}

impl Batch {
    /// Adds a text that stands for `weight` copies of itself.
    #[inline]
    pub fn push(&mut self, text: &str, weight: u64) {
        self.text.push_str(text);
        self.items.push((self.text.len(), weight));
    }

    /// Removes every text, and keeps the memory.
    pub fn clear(&mut self) {
        self.text.clear();
        self.items.clear();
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
