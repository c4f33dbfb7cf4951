"""Checks the types of options. The engine checks their meaning."""

import codecs
import numbers
import operator
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _native
from .errors import OptionError

FilePath = str | os.PathLike[str]

_PREFIXES = "kmgt"


def whole(name: str, value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        number = -1
    if isinstance(value, bool) or not 0 <= number < 2**64:
        raise OptionError(f"{name} must be a whole number of 0 or more, not {value!r}")
    return number


def whole_or_none(name: str, value: Any) -> int | None:
    return None if value is None else whole(name, value)


def number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise OptionError(f"{name} must be a number, not {value!r}")
    return float(value)


def word(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise OptionError(f"{name} must be a string, not {value!r}")
    return value


def word_or_none(name: str, value: Any) -> str | None:
    return None if value is None else word(name, value)


def path(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise OptionError(f"{name} must be a path, not {value!r}")
    return Path(os.path.expanduser(value))  # noqa: PTH111 - `Path.expanduser` fails on "~draft"


def path_or_none(name: str, value: Any) -> Path | None:
    return None if value is None else path(name, value)


def is_arpa_name(file: Path) -> bool:
    return re.search(r"\.(arpa|lm)(\.(gz|bz2|xz|zstd?))?$", file.name.lower()) is not None


def binary_output(name: str, value: Any) -> Path:
    """A path to write a model or counts to. Other tools would take some names for ARPA text."""
    if is_arpa_name(file := path(name, value)):
        raise OptionError(
            f"{file} is named as an ARPA file, and would not be one: save a model as .ngx, and "
            "then use to_arpa, or ngramx convert"
        )
    return file


def output(value: Any) -> Path | None:
    return None if value is None else binary_output("output", value)


def size(name: str, value: int | str | None) -> int | None:
    """Bytes from a number or from text: "8GB" counts in thousands, and "8GiB" in 1024s."""
    if not isinstance(value, str):
        return whole_or_none(name, value)
    match = re.fullmatch(rf"(\d+(?:\.\d+)?) *(?:([{_PREFIXES}])(i?))?b?", value.strip().lower())
    if not match:
        raise OptionError(f'{name} must be a size such as "512MB" or "8GB", not {value!r}')
    power = _PREFIXES.index(match[2]) + 1 if match[2] else 0
    return whole(name, int(float(match[1]) * (1024 if match[3] else 1000) ** power))


def encoding(name: str | None) -> str | None:
    """The engine's label for an encoding that Python may know by another name."""
    if name is None:
        return None
    try:
        codec = codecs.lookup(word("encoding", name)).name
    except LookupError:
        return name
    labels = {
        "utf-8-sig": "utf-8",
        "utf-16-le": "utf-16le",
        "utf-16-be": "utf-16be",
        "cp932": "shift-jis",
        "cp949": "euc-kr",
        "mac-cyrillic": "x-mac-cyrillic",
        "mac-roman": "macintosh",
    }
    return labels.get(codec, codec.replace("_", "-"))


def settings(
    order: int,
    tokenizer: str | None,
    smoothing: str,
    weights: str,
    prune: Iterable[int] | None,
    max_vocab: int | None,
) -> _native.Settings:
    if isinstance(prune, str) or not isinstance(prune, Iterable | None):
        raise OptionError(f"prune must be a list of thresholds such as [0, 0, 1], not {prune!r}")
    return _native.Settings(
        whole("order", order),
        word_or_none("tokenizer", tokenizer),
        word("smoothing", smoothing),
        word("weights", weights),
        None if prune is None else [whole("each threshold of prune", each) for each in prune],
        whole_or_none("max_vocab", max_vocab),
    )


def job(
    threads: int | None = None,
    memory: int | str | None = None,
    temp_dir: FilePath | None = None,
    output: Path | None = None,
) -> _native.Job:
    folder = path_or_none("temp_dir", temp_dir)
    if folder is not None and not folder.is_dir():
        raise OptionError(f"temp_dir {folder} is not a folder")
    # The system's temporary folder is often small, or held in memory.
    if folder is None and output is not None:
        folder = output.resolve().parent
    return _native.Job(whole_or_none("threads", threads), size("memory", memory), folder)
