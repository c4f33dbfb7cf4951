"""Reads each source once, and writes a result whole and never over a source."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .. import _native, _options
from .._sources import Source, Sources
from .._sources.options import check
from ..counts import Counts
from ..errors import OptionError

_NAMES = ("the log", "the other log")


class Corpus(NamedTuple):
    name: str
    counts: Counts


def read(
    sources: Sequence[Source], options: dict[str, Any], output: Path | None = None
) -> list[Corpus]:
    """Counts one source or two, with one tokenizer. `options` are those of `count`."""
    reading: Any = {key: it for key, it in options.items() if key not in ("tokenizer", "threads")}
    check(reading)
    tokenizer = _options.word_or_none("tokenizer", options.get("tokenizer"))
    if output is not None:
        _check_output(output, sources)
    corpora: list[Corpus] = []
    for source, fallback in zip(sources, _NAMES, strict=False):
        if isinstance(source, Counts) and tokenizer in (None, source.info["tokenizer"]):
            counts = source
        else:
            found = Sources(source, _options.job(options.get("threads")), reading, output)
            counts = Counts(found.run(partial(_native.count, tokenizer, None)))
        tokenizer, name = counts.info["tokenizer"], _name(source) or fallback
        corpora.append(Corpus(f"{name} (2)" if name in dict(corpora) else name, counts))
    return corpora


def _only(source: Any) -> Any:
    is_one_path = isinstance(source, list) and len(source) == 1 and isinstance(source[0], Path)
    return source[0] if is_one_path else source


def _name(source: Source) -> str:
    """Never a folder above it, which may say who made a report."""
    source = _only(source)
    name = Path(os.fsdecode(source)).name if isinstance(source, str | os.PathLike) else ""
    return "" if name == "-" else name


def _check_output(output: Path, sources: Sequence[Source]) -> None:
    """`Sources` guards the files that it opens. These are the ones that are open already."""
    is_source = output.is_file() and _native.is_counts_file(output)
    for source in map(_only, sources):
        stream: Any = sys.stdin if isinstance(source, str | Path) and str(source) == "-" else source
        with suppress(AttributeError, OSError, ValueError):
            is_source |= os.path.samestat(os.fstat(stream.fileno()), output.stat())
    if is_source:
        raise OptionError(f"the output {output} holds queries, and would be overwritten")
    _native.check_output(output, _options.job())
