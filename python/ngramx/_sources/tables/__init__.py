"""Reads tables: files through DuckDB, and data frames through Arrow.

Each reader chooses its columns with `choice`, and gives the engine's parts by way of `rows`.
"""
