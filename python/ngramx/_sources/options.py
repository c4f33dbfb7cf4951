"""The options for reading a source, which every call that takes one passes on."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from ..errors import OptionError

ColumnName = str | int | None
CountName = ColumnName | Literal[False]


class Reading(TypedDict, total=False):
    """`train` describes them."""

    text: ColumnName
    count: CountName
    format: str | None
    encoding: str | None
    skip_bad_bytes: bool


def check(options: Mapping[str, Any]) -> None:
    if unknown := set(options) - set(Reading.__annotations__):
        raise OptionError(f"unknown option {min(unknown)!r}")
