//! What kind of language is this log?
