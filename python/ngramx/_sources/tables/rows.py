"""Hands a table's rows to the engine."""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ... import _native
from ...errors import InputError

Parts = Iterator[_native.Part]


class RowError(Exception):
    """From the engine: a row's number, counted from 1, and what is wrong with it."""


class Positions(NamedTuple):
    """The columns that hold each of the `Cells` of `rust/core/src/source/table.rs`."""

    text: int
    count_at: int | None = None
    label: int | None = None
    fault: int | None = None


def note(columns: list[dict[str, str | None]], **skipped: int) -> _native.Part:
    """A part that only adds to `info`."""
    return _native.Part(json.dumps({"columns": columns, "skipped": skipped}))


def parts(
    table: _native.ArrowInput,
    positions: Positions,
    place: Callable[[int], str],
    skip_bad_bytes: bool = False,
    **rules: Any,
) -> Parts:
    """`place` says where a row of some number is. `rules` are the engine's `TableRules`."""
    try:
        yield from _native.TableReader(table, positions, json.dumps(rules), skip_bad_bytes)
    except RowError as error:
        number, cause = error.args
        if cause.startswith("the count"):
            cause += ". Set count to another column, or to False (--no-count) to count rows once"
        raise InputError(f"{place(number)}: {cause}") from None
