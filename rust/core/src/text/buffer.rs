//! Text with readable bytes after its end, so that vector loads need no special last step.

use super::simd;

/// How many bytes follow every [`Text`].
pub const PADDING: usize = 64;

/// A place in a [`TextBuffer`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, len: (end - start) as u32 }
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }
}

/// Growable padded bytes, less than 4 GiB of them.
#[derive(Default)]
pub struct TextBuffer {
    /// At least `PADDING` longer than `len`, unless nothing was ever added.
    bytes: Vec<u8>,
    len: usize,
}

impl TextBuffer {
    /// Lends a padded copy of `bytes`, which needs no allocation for a word.
    #[inline(always)]
    pub fn with_padding<T>(bytes: &[u8], work: impl FnOnce(Text) -> T) -> T {
        let (mut short, long);
        let padded = if bytes.len() <= 32 {
            short = [0; 32 + PADDING];
            short[..bytes.len()].copy_from_slice(bytes);
            &short[..]
        } else {
            long = [bytes, &[0; PADDING]].concat();
            &long[..]
        };
        work(Text { padded, len: bytes.len() })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn capacity(&self) -> usize {
        self.bytes.capacity()
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.len]
    }

    /// Adds `extra` bytes of any value, for the caller to fill.
    #[inline]
    pub fn grow(&mut self, extra: usize) -> &mut [u8] {
        let start = self.len;
        self.len += extra;
        if self.bytes.len() < self.len + PADDING {
            self.make_room();
        }
        &mut self.bytes[start..self.len]
    }

    /// Once large, grows by a quarter and not double, because capacity counts against the budget.
    #[cold]
    fn make_room(&mut self) {
        let needed = self.len + PADDING;
        if self.bytes.capacity() < needed {
            self.bytes
                .reserve_exact(needed + (needed / 4).max(needed.min(128 << 10)) - self.bytes.len());
        }
        self.bytes.resize((needed + 4096).min(self.bytes.capacity()), 0);
    }

    #[inline(always)]
    pub fn push(&mut self, bytes: &[u8]) -> Span {
        let start = self.len;
        self.grow(bytes.len()).copy_from_slice(bytes);
        Span::new(start, self.len)
    }

    /// Copies a fixed length where it can, which is faster than the true one.
    #[inline(always)]
    pub fn push_text(&mut self, text: Text) {
        if text.len() > 32 {
            self.push(text.bytes());
        } else {
            self.grow(32).copy_from_slice(&text.load::<32>(0));
            self.len -= 32 - text.len();
        }
    }

    #[inline]
    pub fn get(&self, span: Span) -> Text<'_> {
        Text { padded: &self.bytes[span.start as usize..], len: span.len as usize }
    }

    /// Calls `each` with every word of the canonical text at `span`.
    #[inline(always)]
    pub fn for_each_word(&self, span: Span, mut each: impl FnMut(Span)) {
        let (offset, mut start) = (span.start as usize, 0);
        simd::word_ends::<false>(self.get(span), |end| {
            each(Span::new(offset + start, offset + end));
            start = end + 1;
        });
    }

    /// The same for any text whose fields have spaces and tabs around them.
    #[inline(always)]
    pub fn for_each_field(&self, span: Span, mut each: impl FnMut(Span)) {
        let (offset, mut start) = (span.start as usize, 0);
        simd::word_ends::<true>(self.get(span), |end| {
            if end > start {
                each(Span::new(offset + start, offset + end));
            }
            start = end + 1;
        });
    }
}

/// Bytes that are followed by at least [`PADDING`] others.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    padded: &'a [u8],
    len: usize,
}

impl<'a> Text<'a> {
    /// The `len` bytes from `start`, if they and their padding are within `bytes`.
    #[inline]
    pub fn within(bytes: &'a [u8], start: usize, len: usize) -> Option<Self> {
        Some(Self { padded: bytes.get(start..start + len + PADDING)?, len })
    }

    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        &self.padded[..self.len]
    }

    /// The first bytes, which order texts as their bytes do unless they tie.
    #[inline]
    pub fn sort_key(self) -> u64 {
        (self.block(0) as u64).swap_bytes()
    }

    /// Without its last few bytes.
    #[inline]
    pub fn shortened(self, by: usize) -> Self {
        Self { len: self.len.saturating_sub(by), ..self }
    }

    /// `N` bytes from `at`, which may run into the padding.
    #[inline(always)]
    pub fn load<const N: usize>(self, at: usize) -> [u8; N] {
        self.padded[at..at + N].try_into().expect("the slice has N bytes")
    }

    /// Sixteen bytes from `at`, with zeros past the end.
    #[inline(always)]
    pub fn block(self, at: usize) -> u128 {
        const KEEP: [u128; 17] = {
            let mut masks = [u128::MAX; 17];
            let mut len = 0;
            while len < 16 {
                masks[len] = (1 << (8 * len)) - 1;
                len += 1;
            }
            masks
        };
        u128::from_le_bytes(self.load(at)) & KEEP[(self.len - at).min(16)]
    }

    /// Model files depend on this function: see `docs/file-format.md`.
    #[inline(always)]
    pub fn hash(self, seed: u64) -> u64 {
        // Neither constant is valid UTF-8, so no text can cancel one.
        const LOW: u64 = 0x9e37_79b9_7f4a_7c15;
        const HIGH: u64 = 0xc2b2_ae3d_27d4_eb4f;
        let fold = |a: u64, b: u64| {
            let product = u128::from(a) * u128::from(b);
            product as u64 ^ (product >> 64) as u64
        };
        let (mut state, mut at) = (seed ^ self.len as u64, 0);
        loop {
            let block = self.block(at);
            state = fold(block as u64 ^ LOW ^ seed, (block >> 64) as u64 ^ HIGH ^ state);
            at += 16;
            if at >= self.len {
                return state.wrapping_mul(LOW);
            }
        }
    }
}

impl PartialEq for Text<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        if self.len != other.len {
            return false;
        }
        let mut at = 0;
        while self.block(at) == other.block(at) {
            at += 16;
            if at >= self.len {
                return true;
            }
        }
        false
    }
}
