"""The `_native.grammar` module."""
