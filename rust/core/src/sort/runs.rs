//! Sorted keys on disk: compact to store, and merged on the way back.

use super::key::Key;
use crate::Result;
use crate::spill::{Extent, Spill};

/// The most runs that are merged at once.
pub const FAN_IN: usize = 32;
/// Merging holds about this many blocks for each run.
pub const BLOCKS_HELD: usize = 5;

/// Blocks in order, each of which decodes alone.
pub type Run = Vec<Extent>;

/// Sorted neighbours differ in few bytes. Each limb is stored as a bit for every byte that
/// differs from the last key's, followed by those bytes' differences.
pub fn encode<const K: usize>(keys: &[Key<K>], out: &mut Vec<u8>) {
    out.resize(keys.len() * K * 9 + 1, 0);
    let (mut last, mut len) = (Key::<K>::ZERO, 0);
    for key in keys {
        for (limb, last) in key.0.iter().zip(last.0) {
            let room: &mut [u8; 10] =
                out[len..].first_chunk_mut().expect("there is room for every byte");
            let (mut marks, mut used) = (0, 1);
            for (index, byte) in (limb ^ last).to_le_bytes().into_iter().enumerate() {
                room[used] = byte;
                marks |= u8::from(byte != 0) << index;
                used += usize::from(byte != 0);
            }
            room[0] = marks;
            len += used;
        }
        last = *key;
    }
    out.truncate(len);
}

/// Appends the keys of one encoded block.
pub fn decode<const K: usize>(bytes: &[u8], keys: &mut Vec<Key<K>>) {
    let (mut key, mut at) = (Key::<K>::ZERO, 0);
    while at < bytes.len() {
        for limb in &mut key.0 {
            let rest = bytes.get(at..).unwrap_or_default();
            let near_end = || std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
            let [marks, packed @ ..] = rest.first_chunk::<9>().copied().unwrap_or_else(near_end);
            let (packed, offsets) = (u64::from_le_bytes(packed), &UNPACK[usize::from(marks)]);
            *limb ^= offsets.0.iter().fold(packed & offsets.1, |bytes, &(moving, by)| {
                bytes & !moving | (bytes & moving) << by
            });
            at += usize::from(offsets.2);
        }
        keys.push(key);
    }
}

/// For each set of marks: which bytes to move up by four, two and one places, the bytes in use,
/// and the encoded length (after Warren, "Hacker's Delight", on expanding bits).
type Moves = ([(u64, u8); 3], u64, u8);
static UNPACK: [Moves; 256] = {
    let mut table = [([(0, 32), (0, 16), (0, 8)], 0, 1); 256];
    let mut index = 0;
    while index < 256 * 8 {
        let (marks, place) = (index / 8, index % 8);
        if marks >> place & 1 == 1 {
            let entry = &mut table[marks];
            let from = entry.2 as usize - 1;
            let distance = place - from;
            entry.0[0].0 |= (0xff * (distance as u64 >> 2 & 1)) << (8 * from);
            entry.0[1].0 |= (0xff * (distance as u64 >> 1 & 1)) << (8 * (from + (distance & 4)));
            entry.0[2].0 |= (0xff * (distance as u64 & 1)) << (8 * (from + (distance & 6)));
            entry.1 |= 0xff << (8 * from);
            entry.2 += 1;
        }
        index += 1;
    }
    table
};

/// Adds sorted keys to the end of `run`, in blocks of `block` keys.
pub fn write<const K: usize>(
    keys: &[Key<K>],
    block: usize,
    spill: &Spill,
    run: &mut Run,
) -> Result<()> {
    let mut bytes = Vec::new();
    for keys in keys.chunks(block) {
        encode(keys, &mut bytes);
        run.push(spill.write(&bytes)?);
    }
    Ok(())
}

/// Gives `each` the keys of all the runs and of `sorted`, in order, a slice at a time.
pub fn merge<const K: usize>(
    runs: &[Run],
    mut sorted: &[Key<K>],
    block: usize,
    spill: &Spill,
    mut each: impl FnMut(&[Key<K>]) -> Result<()>,
) -> Result<()> {
    let mut readers: Vec<_> = runs.iter().map(|run| (run.iter(), Vec::new())).collect();
    let (mut bytes, mut round) = (Vec::new(), Vec::new());
    loop {
        for (extents, keys) in &mut readers {
            while keys.len() <= block / 2
                && let Some(&extent) = extents.next()
            {
                bytes.resize(extent.len, 0);
                spill.read(extent, &mut bytes)?;
                decode(&bytes, keys);
            }
        }
        // No key that is still unread can be below the lowest of the last ones read.
        let ahead = &sorted[..sorted.len().min(block)];
        let unfinished = readers
            .iter()
            .filter(|(extents, _)| extents.len() > 0)
            .filter_map(|(_, keys)| keys.last());
        let limit =
            unfinished.chain(ahead.last().filter(|_| ahead.len() < sorted.len())).min().copied();
        let ready =
            |keys: &[Key<K>]| keys.partition_point(|key| limit.is_none_or(|limit| *key <= limit));

        round.clear();
        round.extend_from_slice(&ahead[..ready(ahead)]);
        sorted = &sorted[round.len()..];
        for (_, keys) in &mut readers {
            round.extend(keys.drain(..ready(keys)));
        }
        if round.is_empty() {
            return Ok(());
        }
        // The stable sort finds the runs and merges them.
        round.sort();
        each(&round)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_of_changed_bytes_decodes() {
        let change = |marks: u64| {
            (0..8).map(|byte| ((marks >> byte & 1) * (byte + 0xf1)) << (8 * byte)).sum()
        };
        let keys: Vec<Key<2>> = (0..256)
            .flat_map(|marks| [Key::ZERO, Key([change(marks), change(255 - marks)])])
            .collect();
        let (mut bytes, mut decoded) = (Vec::new(), Vec::new());
        encode(&keys, &mut bytes);
        decode(&bytes, &mut decoded);
        assert_eq!(decoded, keys);
    }
}
