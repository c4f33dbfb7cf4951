"""Train on standard input under a memory budget, then query the model.

Example: zcat log.txt.gz | python benches/scale.py --memory 8GB --output big.ngx --test test.txt
"""

import argparse
import os
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import ngramx
from corpus import gap_patterns, read_lines
from measure import MAXRSS_UNIT, timed
from options import existing_file, positive, size
from report import show, table, table_line
from stages import WHOLE, train_in_stages


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--memory", type=size, default="8GB", help="the trainer's budget (default: 8GB)")
    add("--output", type=Path, required=True, help="the model, deleted at the end unless --keep")
    add("--test", type=existing_file, required=True, help="the text to score and fill")
    add("--order", type=positive, default=5, help="default: 5")
    add("--temp-dir", type=Path, help="default: the folder of --output")
    add("--fill-lines", type=positive, default=10_000, help="lines to fill (default: 10000)")
    add("--keep", action="store_true", help="keep the model")
    options = parser.parse_args()
    options.temp_dir = options.temp_dir or options.output.parent
    return options


def check_paths(options: argparse.Namespace) -> None:
    if options.output.exists():
        sys.exit(f"{options.output} already exists, and this run would replace it")
    for folder in (options.output.parent, options.temp_dir):
        if not folder.is_dir():
            sys.exit(f"no such folder: {folder}")


def report_training(options: argparse.Namespace) -> None:
    start = time.process_time()
    times, info = train_in_stages(
        "-",
        order=options.order,
        memory=str(options.memory),
        temp_dir=options.temp_dir,
        output=options.output,
    )
    cpu = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_UNIT
    figures = {
        "Queries": f"{info['queries']:,}",
        "Wall time, with waits for input": show(times.seconds.pop(WHOLE)),
        **{f"Stage: {name}": show(seconds) for name, seconds in times.seconds.items()},
        "Trainer's CPU time": show(cpu),
        "CPU time a query": show(cpu / info["queries"]),
        "Peak resident memory": show(peak, "bytes"),
        "Peak temporary disk": show(times.peak_temp_bytes, "bytes"),
        "n-grams": f"{sum(info['ngrams']):,}",
        "n-grams by order": "; ".join(f"{count:,}" for count in info["ngrams"]),
        "Model file": show(options.output.stat().st_size, "bytes"),
    }
    title = f"Training at order {options.order} in {options.memory}"
    print(table([title, "Measured"], figures.items()), flush=True)


def evict(path: Path) -> None:
    """Drop a file from the page cache. Pages that are dirty or mapped would stay."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def report_query[T](path: Path, work: str, items: int, call: Callable[[ngramx.Model], T]) -> T:
    """Print one row: a pass that starts with none of the model in memory, then a second."""
    evict(path)
    model = ngramx.load(path, lazy=True)
    cold = timed(lambda: call(model))[0]
    warm, result = timed(lambda: call(model))
    cells = [work, f"{items:,}", show(cold), show(warm), show(cold / items), show(warm / items)]
    print(table_line(cells), flush=True)
    return result


def report_queries(options: argparse.Namespace) -> None:
    path, lines = options.output, read_lines(options.test)
    patterns = gap_patterns(lines[: options.fill_lines])

    def fill_each(model: ngramx.Model) -> None:
        for pattern in patterns:
            model.fill(pattern, 10)

    print(table(["Work", "Items", "Cold", "Warm", "Cold, each", "Warm, each"], []), end="")
    result = report_query(path, "`perplexity`", len(lines), lambda model: model.perplexity(lines))
    report_query(path, "`score_batch`", len(lines), lambda model: model.score_batch(lines))
    report_query(path, "Top-ten `fill`", len(patterns), fill_each)
    print(f"\nPerplexity {result.value:.4f}, or {result.without_oov:.4f} without unknown words.")


def main() -> None:
    options = parse_options()
    if not hasattr(os, "posix_fadvise"):
        sys.exit("cold timings need posix_fadvise, which this system lacks")
    check_paths(options)
    try:
        report_training(options)
        report_queries(options)
    finally:
        if not options.keep:
            options.output.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
