"""Finds columns in data frames, and hands their data to the engine."""

from collections.abc import Iterator

from pyspark.sql import Column, DataFrame
from pyspark.sql.types import DataType, StringType

from ..errors import OptionError


def find(frame: DataFrame, option: str, name: str, kind: type[DataType]) -> Column:
    if name not in frame.columns:
        raise OptionError(f"{option}={name!r} is not among the columns: {', '.join(frame.columns)}")
    found = frame.schema[name].dataType
    if not isinstance(found, kind):
        raise OptionError(f"{option}={name!r} is a column of {found.simpleString()}")
    # Quoted, so that a dot in a name is not a path into a struct.
    return frame["`" + name.replace("`", "``") + "`"]


def text_column(frame: DataFrame, option: str, name: str | None) -> str:
    """The name given, or else that of the frame's one string column."""
    if name is None:
        strings = [field.name for field in frame.schema if isinstance(field.dataType, StringType)]
        if len(strings) != 1:
            raise OptionError(f"set {option} to one of the columns: {', '.join(frame.columns)}")
        return strings[0]
    find(frame, option, name, StringType)
    return name


def fetch(frame: DataFrame, column: str) -> Iterator[bytes]:
    """Brings a binary column to the driver in order, one partition at a time.

    `toLocalIterator` would do, but the driver's JVM keeps all that it has fetched.
    """
    rows = frame.select(column).rdd
    for index in range(rows.getNumPartitions()):
        yield from rows.context.runJob(rows, lambda part: (bytes(row[0]) for row in part), [index])
