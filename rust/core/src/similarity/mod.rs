//! Which words occur with the same words?
