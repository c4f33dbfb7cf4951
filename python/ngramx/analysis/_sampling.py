"""Takes samples of a log's distinct queries, whatever the order of its lines."""

from functools import partial

from .. import _native, _tasks
from ..counts import Counts


class Shuffle:
    """The queries in the order of their hashes. Ranges that do not overlap share no query."""

    def __init__(self, counts: Counts, seed: int, without: Counts | None = None) -> None:
        left_out = None if without is None else without._native
        self._native = _tasks.call(
            partial(_native.analysis.shuffle, counts._native, left_out, seed)
        )

    def __len__(self) -> int:
        return len(self._native)

    def take(self, start: int, size: int, threads: int | None, *, once: bool = True) -> Counts:
        return Counts(_tasks.call(partial(self._native.take, start, start + size, once), threads))
