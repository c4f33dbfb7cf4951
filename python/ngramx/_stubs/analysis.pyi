"""The `_native.analysis` module."""
