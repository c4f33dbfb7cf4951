"""Takes samples of a log's distinct queries, whatever the order of its lines."""

from .. import _native, _options, _tasks
from ..counts import Counts


class Shuffle:
    """The queries in the order of their hashes. Ranges that do not overlap share no query."""

    def __init__(self, counts: Counts, seed: int, without: Counts | None = None) -> None:
        job, left_out = _options.job(), None if without is None else without._native
        self._native = _tasks.run(
            job, _native.analysis.shuffle(counts._native, left_out, seed, job)
        )

    def __len__(self) -> int:
        return len(self._native)

    def take(self, start: int, size: int, threads: int | None, *, once: bool = True) -> Counts:
        job = _options.job(threads)
        return Counts(_tasks.run(job, self._native.take(start, start + size, once, job)))
