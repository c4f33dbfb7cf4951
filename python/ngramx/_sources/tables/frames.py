"""Reads the columns and tables of pandas, Polars, PyArrow, DuckDB and any other Arrow library."""

import sys
from importlib.util import find_spec
from typing import Any

from ... import _native
from ...errors import Error, InputError
from . import duck
from .choice import Choice, Wanted
from .rows import Parts, Positions, note, parts

_PLACE = "the table"


def _is(data: Any, library: str, kind: str) -> bool:
    """Imports nothing: a library that made `data` is loaded already."""
    module = sys.modules.get(library)
    return module is not None and isinstance(data, getattr(module, kind))


def column(data: Any) -> Any:
    """A pandas column as an iterable if it holds Python objects already, and all else as it is."""
    if _is(data, "polars", "Series"):
        return _typed(data.to_frame()).to_series()
    if _is(data, "pandas", "Index"):
        data = data.to_series()
    if not _is(data, "pandas", "Series"):
        return data
    has_objects = data.dtype == object or getattr(data.dtype, "storage", "") == "python"
    if has_objects:
        # Unlike a list, this takes no pass over the strings.
        return data.to_numpy()
    return data if find_spec("pyarrow") else data.tolist()


def column_or_table(data: Any) -> Any:
    """The same, but pandas numbers indexed by text, as from `value_counts`, are a table."""
    if _is(data, "pandas", "Series") and data.dtype.kind in "iuf":
        if data.index.nlevels > 1:
            return data.to_frame("count")
        labels = data.index.get_level_values(0)
        if labels.dtype.kind in "OU":
            return sys.modules["pandas"].DataFrame({"query": labels, "count": data.array})
    return column(data)


def only_column(data: Any) -> Any:
    """The same, for the column of a pandas table that has no other. Its index is no column."""
    if not _is(data, "pandas", "DataFrame"):
        return column(data)
    if len(data.columns) != 1:
        raise InputError(f"found a table: pass one of its columns {list(data.columns)}")
    return column(data.iloc[:, 0])


def read(data: Any, wanted: Wanted, skip_bad_bytes: bool) -> Parts:
    """Chooses the columns at once, and reads the rows when they are asked for."""
    if (is_pandas := _is(data, "pandas", "DataFrame")) or _is(data, "polars", "DataFrame"):
        # Only the chosen columns are converted, since the others may hold anything.
        data, choice = (_from_pandas if is_pandas else _from_polars)(data, wanted)
        table, positions = _opened(data), Positions(*range(len(choice.used)))
    else:
        table = _opened(data)
        columns = table.columns()
        choice = wanted.choose(_PLACE, [name for name, _ in columns], [it for _, it in columns])
        positions = Positions(*choice.used)
    return rows(table, positions, choice, skip_bad_bytes)


def rows(
    table: _native.ArrowInput,
    positions: Positions,
    choice: Choice,
    skip_bad_bytes: bool = False,
    place: str = "row",
) -> Parts:
    """The parts of a table whose columns have types."""
    yield note(choice.record())
    has_totals = len(choice.names) > 1
    yield from parts(
        table, positions, lambda row: f"{place} {row}", skip_bad_bytes, has_totals=has_totals
    )


def _from_pandas(frame: Any, wanted: Wanted) -> tuple[Any, Choice]:
    # `groupby` leaves the queries in the index.
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    is_text = [kind.kind in "OUS" for kind in frame.dtypes]
    choice = wanted.choose(_PLACE, list(map(str, frame.columns)), is_text)
    used = frame.iloc[:, choice.used].reset_index(drop=True)
    used.columns = ["text", "count"][: len(choice.used)]
    # pandas needs PyArrow to offer Arrow.
    return (used if find_spec("pyarrow") else duck.connect().from_df(used)), choice


def _from_polars(frame: Any, wanted: Wanted) -> tuple[Any, Choice]:
    polars = sys.modules["polars"]
    kinds = polars.String, polars.Categorical, polars.Enum, polars.Binary
    choice = wanted.choose(_PLACE, frame.columns, [kind in kinds for kind in frame.dtypes])
    return _typed(frame[:, choice.used]), choice


def _typed(frame: Any) -> Any:
    """Polars exports a column of its Null type with a buffer that Arrow does not allow."""
    polars = sys.modules["polars"]
    return frame.cast({polars.Null: polars.String}) if polars.Null in frame.dtypes else frame


def _opened(data: Any) -> _native.ArrowInput:
    try:
        return _native.ArrowInput(data)
    except Error:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{_PLACE} cannot be converted to Arrow: {error}") from error
