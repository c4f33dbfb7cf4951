//! How are more keys sorted than fit in memory? By partitions, each of which spills on its own.

mod key;
pub mod runs;
mod sorter;

pub use key::Key;
pub use sorter::{Inlet, Partition, Sorted, Sorter};
