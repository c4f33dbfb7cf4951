"""Training rows. Every time is that of a whole process, start-up included."""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from measure import NGRAMX, Usage, run
from options import Size
from report import Row
from workspace import Workspace

TO_ARPA = """
import sys, ngramx
source, order, folder, arpa = sys.argv[1:]
ngramx.train(source, int(order), temp_dir=folder).to_arpa(arpa)
"""


@dataclass(frozen=True)
class KenlmUsage:
    lmplz: Usage
    build_binary: Usage


def train_ngramx(space: Workspace, memory: Size | None = None) -> Usage:
    # Freeing the last run's file is no part of training.
    space.model.unlink(missing_ok=True)
    settings = ["--order", space.options.order, "--temp-dir", space.folder]
    budget = ["--memory", str(memory)] if memory else []
    return run([*NGRAMX, "train", space.train, "-o", space.model, *settings, *budget])


def _ngramx_to_arpa(space: Workspace) -> Usage:
    arguments = [space.train, space.options.order, space.folder, space.scratch]
    usage = run([sys.executable, "-c", TO_ARPA, *arguments])
    space.scratch.unlink()
    return usage


def train_kenlm(space: Workspace, memory: Size) -> KenlmUsage:
    arpa = space.scratch.with_suffix(".arpa")
    lmplz = run(space.lmplz(memory), stdin=space.train, stdout=arpa)
    build_binary = run([space.build_binary, "probing", arpa, space.scratch])
    space.kenlm_counts.write_text(json.dumps(_header_counts(arpa)))
    arpa.unlink()
    # Renamed last, so that an interrupted run leaves nothing for the next to reuse.
    space.scratch.replace(space.probing)
    return KenlmUsage(lmplz, build_binary)


def _header_counts(arpa: Path) -> list[int]:
    with arpa.open("rb") as file:
        return [int(line.split(b"=")[1]) for line in takewhile(bytes.strip, file) if b"=" in line]


def _take_turns(
    space: Workspace, memory: Size, trials: dict[str, Callable[[], Usage]]
) -> tuple[dict[str, list[Usage]], list[KenlmUsage]]:
    ours: dict[str, list[Usage]] = {name: [] for name in trials}
    theirs = []
    for turn in range(max(space.options.repeat, space.options.kenlm_repeat)):
        if turn < space.options.kenlm_repeat:
            theirs.append(train_kenlm(space, memory))
        if turn < space.options.repeat:
            for name, trial in trials.items():
                ours[name].append(trial())
    return ours, theirs


def _seconds(runs: list[Usage]) -> list[float]:
    return [usage.seconds for usage in runs]


def _memory_row(work: str, beside: str, ours: list[Usage], theirs: list[Usage]) -> Row:
    our_peaks, their_peaks = ([usage.peak_bytes for usage in runs] for runs in (ours, theirs))
    return Row(f"{work}: peak memory", beside, our_peaks, their_peaks, "cost", "bytes")


def _model_rows(work: str, memory: Size, ours: list[Usage], theirs: list[KenlmUsage]) -> list[Row]:
    lmplz = f"lmplz -S {memory.for_lmplz}"
    both = [usage.lmplz.seconds + usage.build_binary.seconds for usage in theirs]
    return [
        Row(work, f"`{lmplz}` + `build_binary probing`", _seconds(ours), both),
        _memory_row(work, f"`{lmplz}`", ours, [usage.lmplz for usage in theirs]),
        _memory_row(work, "`build_binary`", ours, [usage.build_binary for usage in theirs]),
    ]


def train_rows(space: Workspace) -> Iterator[Row]:
    """Text to a saved model and text to ARPA, which share each run of `lmplz`."""
    trials = {"train": lambda: train_ngramx(space), "arpa": lambda: _ngramx_to_arpa(space)}
    chosen = {name: trial for name, trial in trials.items() if name in space.options.rows}
    memory = space.options.kenlm_memory
    ours, theirs = _take_turns(space, memory, chosen)
    if "train" in ours:
        yield from _model_rows("Text to saved model", memory, ours["train"], theirs)
    if "arpa" in ours:
        lmplz, beside = [usage.lmplz for usage in theirs], f"`lmplz -S {memory.for_lmplz}`"
        yield Row("Text to ARPA", beside, _seconds(ours["arpa"]), _seconds(lmplz))
        yield _memory_row("Text to ARPA", beside, ours["arpa"], lmplz)


def budget_rows(space: Workspace) -> Iterator[Row]:
    """Text to a saved model under a memory budget."""
    memory = space.options.memory
    trials = {"budget": lambda: train_ngramx(space, memory), "free": lambda: train_ngramx(space)}
    ours, theirs = _take_turns(space, memory, trials)
    work = f"Text to saved model in {memory}"
    yield from _model_rows(work, memory, ours["budget"], theirs)
    beside = "ngramx with its default budget"
    yield Row(work, beside, _seconds(ours["budget"]), _seconds(ours["free"]), "cost")
