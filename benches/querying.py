"""Rows that use the two trained models."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

import kenlm
import ngramx
import numpy as np
from corpus import gap_patterns, read_lines, write_repeated
from measure import alternate, output_of, run, timer
from report import Row
from workspace import NGRAMX, Workspace

THREADS = {1: "one thread", 2: "two threads"}


class ModuleCannotLoad(Exception):
    """The `kenlm` module refuses the model, as it does above its compiled maximum order."""


def _load_kenlm(space: Workspace, lazy: bool = False) -> kenlm.Model:
    config = kenlm.Config()
    if lazy:
        config.load_method = kenlm.LoadMethod.LAZY
    try:
        return kenlm.Model(str(space.probing), config)
    except OSError as error:
        raise ModuleCannotLoad(str(error)) from error


def _loop(score: Callable[[str], float], lines: list[str]) -> Callable[[], float]:
    return timer(lambda: [score(line) for line in lines])


def word_id_rows(space: Workspace) -> Iterator[Row]:
    """ngramx from strings, beside KenLM's C++ loop over words already turned into ids."""
    model, lines = ngramx.load(space.model), read_lines(space.test)
    command = [space.kenlm_benchmark, "-m", space.probing]
    run([*command, "-v"], stdin=space.test, stdout=space.scratch)

    def theirs() -> float:
        printed = output_of([*command, "-q", "-t", 1], stdin=space.scratch)
        return float(re.findall(r"Excluding load, CPU: \S+ Wall: (\S+)", printed)[0])

    ours = timer(lambda: model.score_batch(lines, threads=1))
    samples = alternate(ours, theirs, space.options.repeat)
    space.scratch.unlink()
    yield Row("`score_batch`, one thread", "`kenlm_benchmark -t 1`, from word ids", *samples)


def score_rows(space: Workspace) -> Iterator[Row]:
    """One pass over the test file from Python. Both systems get the same `str` objects."""
    reference = _load_kenlm(space)
    model, lines = ngramx.load(space.model), read_lines(space.test)
    tens = [lines[start : start + 10] for start in range(0, len(lines), 10)]
    trials = {
        f"`score_batch`, {name}": timer(partial(model.score_batch, lines, threads=threads))
        for threads, name in THREADS.items()
    }
    trials["`score_batch`, batches of ten"] = timer(lambda: [model.score_batch(t) for t in tens])
    trials["`score`, one call at a time"] = _loop(model.score, lines)
    for work, trial in trials.items():
        samples = alternate(trial, _loop(reference.score, lines), space.options.repeat)
        yield Row(work, "a loop of `kenlm.Model.score`", *samples)


def cli_rows(space: Workspace) -> Iterator[Row]:
    """Whole processes, loading included, with their output discarded."""
    text = space.scratch.with_suffix(".txt")
    write_repeated(space.test, text, space.options.lines)
    samples = alternate(
        lambda: run([*NGRAMX, "score", space.model, text]).seconds,
        lambda: run([space.query, "-v", "sentence", space.probing], stdin=text).seconds,
        space.options.repeat,
    )
    text.unlink()
    yield Row(f"`ngramx score`, {space.options.lines:,} lines", "`query -v sentence`", *samples)


def _each_fill(model: ngramx.Model, patterns: list[str]) -> list[float]:
    seconds = []
    for pattern in patterns:
        start = perf_counter()
        model.fill(pattern, 10)
        seconds.append(perf_counter() - start)
    return seconds


def fill_rows(space: Workspace) -> Iterator[Row]:
    """KenLM has no fill, so the unit is its mean time to score one of the same lines."""
    reference = _load_kenlm(space)
    model, lines = ngramx.load(space.model), read_lines(space.test)[: space.options.fill_lines]
    patterns, repeat = gap_patterns(lines), space.options.repeat
    loop, beside = _loop(reference.score, lines), "one `kenlm.Model.score` call"

    def one_call() -> float:
        return loop() / len(lines)

    passes, calls = alternate(lambda: _each_fill(model, patterns), one_call, repeat)
    means, tails = np.mean(passes, axis=1), np.percentile(passes, 99, axis=1)
    yield Row(f"Top-ten `fill`, mean of {len(patterns):,}", beside, means.tolist(), calls, "cost")
    yield Row("Top-ten `fill`, 99th percentile", beside, tails.tolist(), calls, "cost")
    for threads, name in THREADS.items():
        batch = timer(partial(model.fill_batch, patterns, 10, threads=threads))
        totals, calls = alternate(batch, one_call, repeat)
        each = [total / len(patterns) for total in totals]
        yield Row(f"`fill_batch`, {name}, each pattern", beside, each, calls, "cost")


def size_rows(space: Workspace) -> Iterator[Row]:
    ours, theirs = space.model.stat().st_size, space.probing.stat().st_size
    yield Row("Model file", "the probing file", [ours], [theirs], "cost", "bytes")


def load_rows(space: Workspace) -> Iterator[Row]:
    """The warm-up puts both files in the page cache."""
    for lazy, work, beside in [
        (False, "`load`, with its full check", "`kenlm.Model`"),
        (True, "`load(lazy=True)`", "`kenlm.Model` with `LoadMethod.LAZY`"),
    ]:
        ours = timer(partial(ngramx.load, space.model, lazy=lazy))
        theirs = timer(partial(_load_kenlm, space, lazy))
        yield Row(work, beside, *alternate(ours, theirs, space.options.repeat), "cost")
