"""Count each day's log once, and train from any range of days."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, Unpack

from . import _native, _options, _tasks
from ._options import FilePath
from ._sources import CountsHandle, Reading, Source, Sources


class Counts(CountsHandle):
    """The distinct queries of a log with their weights, good for any order.

    They stay in a file, however many there are. `train` takes them as a source.

    >>> total = ngramx.count(["Red shoes", "red  shoes"]) + ngramx.count({"red shoes": 5})
    >>> list(total)
    [('red shoes', 7)]
    """

    def __init__(self, native: _native.Counts) -> None:
        self._native = native

    @classmethod
    def load(cls, path: FilePath) -> Counts:
        """Opens a counts file, and checks all of it."""
        return cls(_tasks.call(partial(_native.load_counts, _options.path("path", path))))

    def save(self, path: FilePath) -> None:
        """Writes the counts. The file appears whole or not at all."""
        _tasks.call(partial(self._native.save, _options.binary_output("path", path)))

    @property
    def info(self) -> dict[str, Any]:
        """The tokenizer, the totals, the columns that were read, and what was skipped."""
        info: dict[str, Any] = json.loads(self._native.info())
        return info

    def __add__(self, other: Counts) -> Counts:
        """To add many, or under a memory budget, use `count([a, b, c])`."""
        return count([self, other]) if isinstance(other, Counts) else NotImplemented

    def __radd__(self, other: int) -> Counts:
        # `sum` starts from zero.
        return self if other == 0 else NotImplemented

    def __len__(self) -> int:
        return int(self.info["distinct_queries"])

    def __iter__(self) -> Iterator[tuple[str, int]]:
        """Each query and its count, in no particular order."""
        return chain.from_iterable(self._native.rows())

    def __repr__(self) -> str:
        return f"<ngramx.Counts: {self.info['queries']:,} queries, {len(self):,} distinct>"


def count(
    source: Source,
    *,
    tokenizer: str | None = None,
    memory: int | str | None = None,
    temp_dir: FilePath | None = None,
    threads: int | None = None,
    output: FilePath | None = None,
    **reading: Unpack[Reading],
) -> Counts:
    """Counts the distinct queries of a source. The options are those of `train`.

    `output` may be a counts file that `source` names, to keep a running total.

    >>> ngramx.count(["red shoes", "red shoes", "boots"]).save("monday.ngc")
    >>> ngramx.train("monday.ngc").count("red shoes")
    2
    """
    file, name = (
        _options.output(output),
        _options.word_or_none("tokenizer", tokenizer),
    )
    job = _options.job(threads, memory, temp_dir, file)
    sources = Sources(source, job, reading, file, may_update=True)
    return Counts(sources.run(partial(_native.count, name, file)))
