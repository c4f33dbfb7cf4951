//! Columns and tables cross to and from Python by the Arrow PyCapsule interface, with no Python
//! object for a row, and no need of PyArrow.

mod cells;
mod export;
mod fills;
mod import;
mod ngrams;
mod table;

pub use cells::look_up;
pub use export::ArrowStream;
pub use fills::fill_table;
pub use import::{ArrowInput, TextColumn};
pub use ngrams::export_ngrams;
pub use table::{Part, TableReader};
