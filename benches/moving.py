"""Rows for those who bring KenLM's files and scripts."""

import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import kenlm
import ngramx
from corpus import read_lines
from measure import NGRAMX, alternate, run, timer
from querying import load_kenlm
from report import Row
from workspace import Workspace

LOAD = "import sys, ngramx; ngramx.load(sys.argv[1])"
LINES = 100_000


def import_rows(space: Workspace) -> Iterator[Row]:
    """Whole processes, on the ARPA file that `lmplz` writes."""
    arpa = space.scratch.with_suffix(".arpa")
    run(space.lmplz(space.options.kenlm_memory), space.train, arpa)
    commands = {
        "`load` of an ARPA file": [sys.executable, "-c", LOAD, arpa],
        "`ngramx convert` of it": [*NGRAMX, "convert", arpa, "-o", space.scratch],
        "theirs": [space.build_binary, "probing", arpa, space.scratch],
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(space.options.repeat):
        for name, command in commands.items():
            seconds[name].append(run(command).seconds)
            space.scratch.unlink(missing_ok=True)
    arpa.unlink()
    theirs = seconds.pop("theirs")
    for name, ours in seconds.items():
        yield Row(name, "`build_binary probing`", ours, theirs)


def _decoder(module: ModuleType, model: Any, lines: list[list[str]]) -> Callable[[], float]:
    def decode() -> None:
        state, after = module.State(), module.State()
        for words in lines:
            model.BeginSentenceWrite(state)
            for word in words:
                model.BaseScore(state, word, after)
                state, after = after, state

    return timer(decode)


def stand_in_rows(space: Workspace) -> Iterator[Row]:
    lines = [[*line.split(), "</s>"] for line in read_lines(space.test)[:LINES]]
    ours = _decoder(ngramx.kenlm, ngramx.kenlm.Model(space.model), lines)
    samples = alternate(ours, _decoder(kenlm, load_kenlm(space), lines), space.options.repeat)
    yield Row("`ngramx.kenlm`'s `BaseScore`", "`kenlm`'s", *samples)
