//! How are things put in order? `sorter` takes more keys than fit in memory, by partitions that
//! each spill on their own. `groups` and `top` work in memory.

mod groups;
mod key;
pub mod runs;
mod sorter;
mod spread;
mod top;

pub use groups::{Counter, Groups};
pub(crate) use key::with_limbs;
pub use key::{Key, LIMBS, limbs_for};
pub use sorter::{Inlet, Partition, Sorted, Sorter};
pub use spread::Spread;
pub use top::Top;
