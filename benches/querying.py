"""Rows for what both systems do with a trained model."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import kenlm
import ngramx
from corpus import read_lines, write_repeated
from measure import NGRAMX, alternate, output_of, run, timer
from report import Row
from workspace import Workspace

THREADS = {1: "one thread", 2: "two threads"}


class ModuleCannotLoad(Exception):
    """The `kenlm` module refuses the model, as it does above its compiled maximum order."""


def load_kenlm(space: Workspace, lazy: bool = False) -> kenlm.Model:
    config = kenlm.Config()
    if lazy:
        config.load_method = kenlm.LoadMethod.LAZY
    try:
        return kenlm.Model(str(space.probing), config)
    except OSError as error:
        raise ModuleCannotLoad(str(error)) from error


def score_loop(score: Callable[[str], float], lines: list[str]) -> Callable[[], float]:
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
    reference = load_kenlm(space)
    model, lines = ngramx.load(space.model), read_lines(space.test)
    tens = [lines[start : start + 10] for start in range(0, len(lines), 10)]
    trials = {
        f"`score_batch`, {name}": timer(partial(model.score_batch, lines, threads=threads))
        for threads, name in THREADS.items()
    }
    trials["`score_batch`, batches of ten"] = timer(lambda: [model.score_batch(t) for t in tens])
    trials["`score`, one call at a time"] = score_loop(model.score, lines)
    for work, trial in trials.items():
        samples = alternate(trial, score_loop(reference.score, lines), space.options.repeat)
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
        theirs = timer(partial(load_kenlm, space, lazy))
        yield Row(work, beside, *alternate(ours, theirs, space.options.repeat), "cost")
