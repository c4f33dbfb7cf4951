"""Finds the files that a path, folder or glob stands for."""

import errno
import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import OptionError

# Hidden files, and the likes of Spark's `_SUCCESS` and `_temporary`, are no part of the data.
_NOT_DATA = (".", "_")


def expand(path: Path) -> list[Path]:
    """Each file once, however many links or matches lead to it."""
    found, missing = [path], "No files in the folder"
    if not os.path.lexists(path) and _is_glob(str(path)):
        found, missing = sorted(_matches(path)), "No file matches"
    seen: set[Path] = set()
    files = [file for each in found for file in _files_in(each, seen)]
    if not files:
        raise FileNotFoundError(errno.ENOENT, missing, str(path))
    return files


def refuse_overwrite(output: Path | None, source: Path) -> None:
    if output is not None and output.exists() and output.samefile(source):
        raise OptionError(f"the output {output} is also an input, and would be overwritten")


def are_paths(items: Sequence[Any]) -> bool:
    """Whether a list's strings seem to have been meant as paths, and not as queries."""
    if not items or not isinstance(items[0], str):
        return False
    is_named_file = os.path.isfile(items[0]) and bool(Path(items[0]).suffix)  # noqa: PTH113
    return is_named_file or all(map(_is_path, items))


def seems_text(name: str) -> bool:
    """Whether a string seems to have been meant as a query, and not as a path."""
    return not (os.path.lexists(name) or _is_glob(name) or re.search(r"[/\\~]|\.\w+$", name))


def _is_path(item: Any) -> bool:
    # Unlike the methods of `Path`, `os.path` never raises, whatever the text.
    if not isinstance(item, str) or "\0" in item:
        return False
    if os.path.lexists(item):
        return bool(item.strip("./"))
    return os.sep in item and _is_glob(item) and any(glob.iglob(item))  # noqa: PTH207


def _is_glob(text: str) -> bool:
    return glob.escape(text) != text


def _matches(pattern: Path) -> Iterator[Path]:
    def underscored(path: Path) -> int:
        return sum(part.startswith("_") for part in path.parts)

    # `Path.glob` takes no absolute pattern.
    matches = map(Path, glob.iglob(str(pattern), recursive=True))  # noqa: PTH207
    return (match for match in matches if underscored(match) <= underscored(pattern))


def _files_in(path: Path, seen: set[Path]) -> Iterator[Path]:
    path.stat()
    if (real := path.resolve()) in seen:
        return
    seen.add(real)
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        if not child.name.startswith(_NOT_DATA):
            yield from _files_in(child, seen)
