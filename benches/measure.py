"""Time calls and whole processes."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

Command = list[str | Path | int]
NGRAMX: Command = [sys.executable, "-m", "ngramx"]
NOWHERE = Path(os.devnull)
LAUNCHER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launch.py"))]
# macOS reports `ru_maxrss` in bytes, and Linux in KiB.
MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Usage:
    """What one process took."""

    seconds: float
    peak_bytes: int


def run(command: Command, stdin: Path = NOWHERE, stdout: Path = NOWHERE) -> Usage:
    """Run a process to its end, and exit with its message if it fails."""
    words = [str(word) for word in command]
    with stdin.open("rb") as source, stdout.open("wb") as sink, NamedTemporaryFile("r") as result:
        launch = [*LAUNCHER, result.name, *words]
        log = subprocess.run(launch, stdin=source, stdout=sink, stderr=subprocess.PIPE, check=False)
        seconds, peak, status = result.read().split() or ("", "", "unknown")
    if status != "0":
        message = log.stderr[-2000:].decode(errors="replace")
        sys.exit(f"{shlex.join(words)} ended with status {status}:\n{message}")
    return Usage(float(seconds), int(peak) * MAXRSS_UNIT)


def output_of(command: Command, stdin: Path = NOWHERE) -> str:
    """What a process prints."""
    with NamedTemporaryFile("r", encoding="utf-8") as file:
        run(command, stdin, Path(file.name))
        return file.read()


def timed[T](call: Callable[[], T]) -> tuple[float, T]:
    """The seconds a call takes, and its result, which is freed off the clock."""
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def timer(call: Callable[[], object]) -> Callable[[], float]:
    """A trial for `alternate` that times this call."""
    return lambda: timed(call)[0]


def alternate[T](
    ours: Callable[[], T], theirs: Callable[[], float], repeat: int
) -> tuple[list[T], list[float]]:
    """Results of two trials, after one discarded warm-up of each.

    Taking turns spreads the machine's drift over both, and has each start on CPU caches
    that the other used last.
    """
    rounds = [(ours(), theirs()) for _ in range(1 + repeat)][1:]
    return [first for first, _ in rounds], [second for _, second in rounds]
