"""Drives a task that runs on the engine's threads: feeds it, watches it and stops it."""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from . import _native, _options
from ._progress import Progress

# A cancelled task gets this many polls to close its files. It may be stuck reading a pipe.
_POLLS_TO_STOP = 10


def stream[T](
    job: _native.Job,
    task: "_native.Task[T]",
    pipes: Sequence[_native.Pipe] = (),
    *,
    quiet: bool = False,
) -> Generator[tuple[int, bytes], None, T]:
    """Yields the parcels that the task sends, and returns its result."""
    progress = Progress(job, quiet)
    try:
        all(pipe.pump(progress.tick) for pipe in pipes)
        while True:
            event, value = task.poll()
            if event == "done":
                progress.log()
                result: T = value
                return result
            if event == "parcel":
                yield value
            progress.tick()
    finally:
        job.cancel()
        for pipe in pipes:
            pipe.close()
        progress.close()
        # A task that has ended raises at once.
        with suppress(Exception, KeyboardInterrupt):
            for _ in range(_POLLS_TO_STOP):
                if task.poll()[0] == "done":
                    break


def run[T](
    job: _native.Job,
    task: "_native.Task[T]",
    pipes: Sequence[_native.Pipe] = (),
    *,
    quiet: bool = False,
) -> T:
    """The result of a task that sends no parcels."""
    try:
        next(stream(job, task, pipes, quiet=quiet))
    except StopIteration as end:
        result: T = end.value
        return result
    raise AssertionError("the task sent a parcel")


def call[T](start: "Callable[[_native.Job], _native.Task[T]]", threads: int | None = None) -> T:
    """The same for a task that needs no job but its own."""
    job = _options.job(threads)
    return run(job, start(job))


def write_file(path: Path, content: bytes) -> None:
    """The file appears whole or not at all."""
    call(partial(_native.write_file, path, content))
