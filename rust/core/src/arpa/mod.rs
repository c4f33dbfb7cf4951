//! How do models cross to and from other tools? As ARPA text.

mod entries;
mod feed;
mod read;
mod write;
