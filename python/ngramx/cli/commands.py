"""One function for each command. Its docstring is its line in the help."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .. import _native, _options, _tasks, counts, training
from .._sources import Sources, refuse_overwrite
from ..model import Model, load
from . import output

_EXAMPLES = ["[download without *]", "[how to * a tie]", "[скачать без *]"]
# Bounds the fills that are held before they are written.
_FILLS_AT_ONCE = 100_000
_READING = ("text", "count", "format", "encoding", "skip_bad_bytes", "threads")


def _model(options: Namespace) -> Model:
    return load(options.model, lazy=options.lazy)


def _chosen(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in (*_READING, *names)}


def _counting(options: Namespace, *names: str) -> dict[str, Any]:
    return _chosen(options, "tokenizer", "memory", "temp_dir", "output", *names)


def demo(options: Namespace) -> None:
    """Fill patterns from the bundled sample log."""
    model = training.demo()
    patterns = options.patterns or _EXAMPLES
    output.fills(patterns, model.fill_batch(patterns, options.k), options.json)


def train(options: Namespace) -> None:
    """Train a model."""
    settings = _counting(options, "order", "smoothing", "weights", "prune", "max_vocab")
    output.summary(options.output, training.train(options.sources, **settings).info)


def count(options: Namespace) -> None:
    """Count the distinct queries of logs, or add counts files."""
    output.summary(options.output, counts.count(options.sources, **_counting(options)).info)


def _read_patterns(encoding: str | None) -> Iterator[list[str]]:
    # The engine's read cannot be interrupted, and this command has nothing to clean up.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for rows in _native.Rows.from_stdin(_options.encoding(encoding)):
        yield [pattern for pattern, _ in rows if pattern.strip()]


def fill(options: Namespace) -> None:
    """Find the best words for the * in each pattern."""
    model, step = _model(options), max(1, _FILLS_AT_ONCE // max(1, options.k))
    from_stdin = options.patterns in ([], ["-"])
    for group in _read_patterns(options.encoding) if from_stdin else [options.patterns]:
        for start in range(0, len(group), step):
            patterns = group[start : start + step]
            found = model.fill_batch(patterns, options.k, threads=options.threads)
            output.fills(patterns, found, options.json)


def score(options: Namespace) -> None:
    """Write the log10 probability of each line."""
    model, job = _model(options), _options.job(options.threads)
    sources = Sources(options.sources, job, options.format, options.encoding, line_for_line=True)
    on_terminal = sys.stdout.isatty()
    style = "json" if options.json else "table" if on_terminal else "tabs"
    task = model._score_lines(sources.specs, options.bos, options.eos, style, job)
    _tasks.run(
        job, task, sources.pipes, quiet=on_terminal or (sys.stdin.isatty() and bool(sources.pipes))
    )


def perplexity(options: Namespace) -> None:
    """Measure how well a model predicts some text."""
    result = _model(options).perplexity(options.sources, **_chosen(options))
    output.record(result._asdict(), options.json)


def info(options: Namespace) -> None:
    """Describe a model or a counts file."""
    is_counts = _native.is_counts_file(Path(options.model))
    described = counts.Counts.load(options.model) if is_counts else _model(options)
    output.record(described.info, options.json)


def arpa(options: Namespace) -> None:
    """Write a model as ARPA text."""
    model = _model(options)
    refuse_overwrite(Path(options.output), Path(options.model))
    model.to_arpa(options.output, threads=options.threads)
