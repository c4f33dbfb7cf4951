"""Where do the queries come from? Any source becomes parts that the engine can read."""

from .kinds import ArrowData, CountsHandle, Source, Sources, batch
from .options import ColumnName, CountName, Reading
from .paths import expand, refuse_overwrite

__all__ = [
    "ArrowData",
    "ColumnName",
    "CountName",
    "CountsHandle",
    "Reading",
    "Source",
    "Sources",
    "batch",
    "expand",
    "refuse_overwrite",
]
