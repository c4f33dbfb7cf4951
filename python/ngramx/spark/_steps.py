"""What runs on the executors: the engine's steps, as functions for `mapInArrow`."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, Literal

import pyarrow as pa
from pyspark import Broadcast, TaskContext

from .. import _native, _options, _tasks
from .._sources.tables import frames
from .._sources.tables.choice import Choice
from .._sources.tables.rows import Positions

# `number` is a parcel's place among those that its step sent.
SCHEMA = "key long, number long, parcel binary"
_ARROW = pa.schema([("key", pa.int64()), ("number", pa.int64()), ("parcel", pa.binary())])
_BATCH_BYTES = 4 << 20

Row = tuple[int, int, bytes]


@dataclass(frozen=True)
class Step:
    """One of the steps in `rust/core/src/distributed/mod.rs`, with all that it needs."""

    name: str
    keys: int
    memory: int | str
    settings: tuple[Any, ...]
    plan: "Broadcast[_native.Plan] | None" = None
    survey: bytes | None = None

    def on_text(
        self, choice: Choice, batches: Iterable[pa.RecordBatch]
    ) -> Iterator[pa.RecordBatch]:
        """The batches hold the chosen columns alone."""
        positions = Positions(*range(len(choice.used)))
        tables = (
            frames.rows(_native.ArrowInput(batch), positions, choice, place="a batch's row")
            for batch in batches
        )
        return _to_batches(self._run("parts", chain.from_iterable(tables)))

    def on_parcels(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return _to_batches(self._run("bytes", map(itemgetter(1), _parcels(batches))))

    def on_each_key(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Equal keys must be adjacent. What the step sends keeps its key."""
        for key, group in groupby(_parcels(batches), itemgetter(0)):
            rows = self._run("bytes", map(itemgetter(1), group))
            yield from _to_batches((key, number, parcel) for _, number, parcel in rows)

    def _context(self) -> "_native.StepContext":
        if self.plan is None:
            return _options.settings(*self.settings)
        return self.plan.value if self.survey is None else (self.plan.value, self.survey)

    def _run(self, cargo: Literal["bytes", "parts"], items: Iterable[Any]) -> Iterator[Row]:
        task = TaskContext.get()
        folders = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")
        folder = folders[task.partitionId() % len(folders)] if task else None
        job = _options.job(task.cpus() if task else 1, self.memory, folder or None)
        pipe = _native.Pipe(cargo, items)
        step = _native.run_step(self.name, self._context(), self.keys, pipe, job)
        for number, (key, parcel) in enumerate(_tasks.stream(job, step, [pipe], quiet=True)):
            yield key, number, parcel


def _parcels(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, bytes]]:
    for batch in batches:
        for key, parcel in zip(batch["key"].to_pylist(), batch["parcel"], strict=True):
            yield key, parcel.as_py()


def _to_batches(rows: Iterable[Row]) -> Iterator[pa.RecordBatch]:
    held: list[Row] = []
    size = 0
    for row in rows:
        held.append(row)
        size += len(row[2])
        if size >= _BATCH_BYTES:
            yield pa.record_batch(list(zip(*held, strict=True)), _ARROW)
            held, size = [], 0
    if held:
        yield pa.record_batch(list(zip(*held, strict=True)), _ARROW)
