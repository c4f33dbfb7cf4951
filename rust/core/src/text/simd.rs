//! Scans text 32 bytes at a time, with the vector instructions that every x86-64 and Arm has.

use wide::u8x16;

use super::Text;

const STEP: usize = 32;

/// One bit for each of the 32 bytes from `at` that pass `test`.
#[inline(always)]
fn mask(text: Text, at: usize, test: impl Fn(u8x16) -> u8x16) -> u64 {
    let half = |at| u64::from(test(u8x16::from_array(text.load(at))).to_bitmask());
    half(at) | half(at + 16) << 16
}

/// The bits of [`mask`] that are not padding.
#[inline(always)]
fn inside(text: Text, at: usize) -> u64 {
    (1 << (text.len() - at).min(STEP)) - 1
}

#[inline(always)]
fn is(bytes: u8x16, value: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(value))
}

#[inline(always)]
fn between(bytes: u8x16, low: u8, high: u8) -> u8x16 {
    let shifted = bytes - u8x16::splat(low);
    shifted.min(u8x16::splat(high - low)).simd_eq(shifted)
}

/// Whether valid UTF-8 is surely canonical already. With `folded`, it must also be in NFKC and
/// lower case, which is recognised for ASCII and Cyrillic.
#[inline]
pub fn is_canonical(text: Text, folded: bool) -> bool {
    // As if a space came first, so that a leading space is a double one.
    let (mut doubts, mut after_space) = (0, 1);
    for at in (0..text.len()).step_by(STEP) {
        let spaces = mask(text, at, |bytes| is(bytes, b' '));
        let mut odd = spaces & (spaces << 1 | after_space);
        after_space = spaces >> (STEP - 1);
        odd |= mask(text, at, |bytes| between(bytes, b'\t', b'\r') | is(bytes, b'<'));
        if folded {
            odd |= mask(text, at, |bytes| between(bytes, b'A', b'Z'));
            if mask(text, at, |bytes| bytes) & inside(text, at) != 0 {
                odd |= beyond_small_cyrillic(text, at);
            }
        }
        doubts |= odd & inside(text, at);
    }
    doubts == 0 && text.bytes().last() != Some(&b' ')
}

/// The first bytes of characters that are neither ASCII nor in U+0430 to U+045F.
#[inline(always)]
fn beyond_small_cyrillic(text: Text, at: usize) -> u64 {
    let starting = |first, low, high| {
        mask(text, at, |bytes| is(bytes, first))
            & mask(text, at + 1, |bytes| between(bytes, low, high))
    };
    let small = starting(0xd0, 0xb0, 0xbf) | starting(0xd1, 0x80, 0x9f);
    mask(text, at, |bytes| between(bytes, 0xc0, 0xff)) & !small
}

#[inline(always)]
fn for_each_bit(mut bits: u64, at: usize, each: &mut impl FnMut(usize)) {
    while bits != 0 {
        each(at + bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}

/// Calls `each` with the end of every word of canonical text.
#[inline(always)]
pub fn word_ends<const TABS: bool>(text: Text, mut each: impl FnMut(usize)) {
    for at in (0..text.len()).step_by(STEP) {
        let end = if text.len() - at <= STEP { inside(text, at) + 1 } else { 0 };
        let is_space =
            |bytes| if TABS { is(bytes, b' ') | is(bytes, b'\t') } else { is(bytes, b' ') };
        for_each_bit(mask(text, at, is_space) & inside(text, at) | end, at, &mut each);
    }
}

/// Lists the place of every CR and LF.
pub fn line_ends(text: Text, ends: &mut Vec<u32>) {
    ends.clear();
    for at in (0..text.len()).step_by(STEP) {
        let found = mask(text, at, |bytes| is(bytes, b'\n') | is(bytes, b'\r')) & inside(text, at);
        for_each_bit(found, at, &mut |end| ends.push(end as u32));
    }
}
