"""The `_native.similarity` module."""
