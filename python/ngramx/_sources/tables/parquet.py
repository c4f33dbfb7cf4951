"""Reads Parquet."""

import glob
from pathlib import Path

from ... import _native, _platform
from ...errors import InputError
from . import duck, frames
from .choice import Wanted
from .rows import Parts, Positions

_TEXT_TYPES = ("VARCHAR", "BLOB")


def read(name: str, file: Path, wanted: Wanted, skip_bad_bytes: bool) -> Parts:
    with file.open("rb") as opened, duck.session(name) as session:
        # DuckDB takes some names for globs or addresses, and cannot be given others at all.
        path = _platform.plain_path(opened)
        if opened.read(4) != b"PAR1":
            raise InputError(f"{name} is not a Parquet file. If it is compressed, unpack it")
        pattern = duck.literal(glob.escape(str(path)))
        table = session.sql(f"FROM read_parquet({pattern}, hive_partitioning = false)")
        is_text = [str(kind) in _TEXT_TYPES for kind in table.types]
        choice = wanted.choose(name, table.columns, is_text)
        used = _native.ArrowInput(table.select(", ".join(f"#{at + 1}" for at in choice.used)))
        positions = Positions(*range(len(choice.used)))
        yield from frames.rows(used, positions, choice, skip_bad_bytes, f"{name}, row")
