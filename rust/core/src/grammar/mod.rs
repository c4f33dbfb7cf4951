//! Which grammar describes these sentences most briefly?
