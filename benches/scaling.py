"""Run every command on some lines of a log and on ten times as many, and print both costs."""

import argparse
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import ngramx
from corpus import write_lines
from measure import NGRAMX, NOWHERE, Command, Usage, run
from options import existing_file
from report import digits, show, table

# Searches cost hundreds of times what a score does, so they get fewer lines.
ASKED_SHARE = 20


def commands(folder: Path, lines: list[str]) -> dict[str, tuple[Command, Path]]:
    """In an order that makes each file before it is needed."""
    few = [line.split() for line in lines[::ASKED_SHARE] if line.split()]
    texts = {
        "log": lines,
        "asked": (" ".join(it[:8]) for it in few),
        "patterns": (ngramx.escape(" ".join(it[:-1])) + " *" for it in few),
        # One search for neighbours grows with the log, so their number does not.
        "words": (it[0] for it in few[:1000]),
        # A word's frame is here the length of its query.
        "pairs": (f"{it[0]}\t{len(it)}" for it in few if '"' not in it[0]),
    }
    log, asked, patterns, words, pairs = (write_lines(folder / it, texts[it]) for it in texts)
    model, arpa, out = folder / "m.ngx", folder / "m.arpa", folder / "out.ngx"
    by_file = {
        "count": [log, "-o", folder / "m.ngc"],
        "train": [log, "-o", model],
        "train --generalize": [log, "-o", folder / "g.ngx"],
        "convert (to ARPA)": [model, "-o", arpa],
        "convert (from ARPA)": [arpa, "-o", out],
        "mix": [model, model, "-o", out],
        "prune": [model, "--threshold", "1e-7", "-o", out],
        "score": [model, log],
        "perplexity": [model, log],
        "evaluate": [model, asked],
        "sample": [model, "-n", len(lines) // 4, "--seed", 1],
        "distribution": [model],
        "classes": [folder / "g.ngx"],
        "info": [model],
        "stats": [log],
        "curve": [log],
        "report": [log, "-o", folder / "report.html"],
        "vectors": [model, "-o", folder / "m.vec"],
        "grammar": [log],
        "frames": [pairs],
    }
    by_pipe = {"fill": patterns, "predict": asked, "complete": asked, "reorder": asked}
    by_pipe["similar"] = words
    found = {name: (arguments, NOWHERE) for name, arguments in by_file.items()}
    found |= {name: ([model], stdin) for name, stdin in by_pipe.items()}
    return {
        name: ([*NGRAMX, *name.partition(" (")[0].split(), *arguments], stdin)
        for name, (arguments, stdin) in found.items()
    }


def measure(lines: list[str]) -> dict[str, Usage]:
    with TemporaryDirectory() as folder:
        return {name: run(*it) for name, it in commands(Path(folder), lines).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=existing_file)
    parser.add_argument("--lines", type=int, default=100_000, help="the smaller size")
    options = parser.parse_args()
    with options.log.open(encoding="utf-8") as file:
        lines = [line.strip() for line in islice(file, 10 * options.lines)]
    small, large = measure(lines[: len(lines) // 10]), measure(lines)
    rows = (
        [
            f"`{name}`",
            show(small[name].seconds),
            f"{digits(it.seconds / small[name].seconds)}x",
            show(small[name].peak_bytes, "bytes"),
            f"{digits(it.peak_bytes / small[name].peak_bytes)}x",
        ]
        for name, it in large.items()
    )
    print(table(["Command", "Time", "At ten times the lines", "Memory", "At ten times"], rows))
    for name, command in {
        "Python alone": [sys.executable, "-c", "pass"],
        "`import ngramx`": [sys.executable, "-c", "import ngramx"],
        "`ngramx --version`": [*NGRAMX, "--version"],
    }.items():
        print(f"{name}: {show(min(run(command).seconds for _ in range(20)))}")


if __name__ == "__main__":
    main()
