//! How are more keys sorted than fit in memory? By partitions, each of which spills on its own.

mod key;
pub mod runs;
mod sorter;
mod spread;

pub(crate) use key::with_limbs;
pub use key::{Key, LIMBS, limbs_for};
pub use sorter::{Inlet, Partition, Sorted, Sorter};
pub use spread::Spread;
