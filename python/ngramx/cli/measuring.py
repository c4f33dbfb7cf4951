"""The commands that measure and describe models. A docstring is a line in the help."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from .. import _native, _options, counts, evaluation
from .._sources import Reading, Sources
from ..errors import OptionError
from ..model import load
from . import flags, output
from .flags import Command


def score(options: Namespace) -> None:
    """Write the log10 probability of each line."""
    model, job = flags.open_model(options), _options.job(options.threads)
    reading = Reading(
        format=options.format, encoding=options.encoding, skip_bad_bytes=options.skip_bad_bytes
    )
    sources = Sources(options.sources, job, reading, line_for_line=True)
    on_terminal = sys.stdout.isatty()
    style = "json" if options.json else "table" if on_terminal else "tabs"
    is_typed = sys.stdin.isatty() and bool(sources.pipes)
    start = partial(model._score_lines, options.bos, options.eos, style)
    sources.run(start, quiet=on_terminal or is_typed)


def perplexity(options: Namespace) -> None:
    """Measure how well a model predicts some text."""
    result = flags.open_model(options).perplexity(options.sources, **flags.chosen(options))
    output.record(result._asdict(), options.json)


def evaluate(options: Namespace) -> None:
    """Measure how often a model guesses a missing word."""
    model, chosen = flags.open_model(options), flags.chosen(options, "context")
    if options.against is None:
        fields = evaluation.evaluate(model, options.sources, **chosen)._asdict()
    else:
        result = evaluation.compare(load(options.against), model, options.sources, **chosen)
        gains = {f"gain_{name}": gain for name, gain in list(result.gain._asdict().items())[:6]}
        fields = (
            result.second._asdict() | gains | {"p_value": result.p_value, "differ": result.differ}
        )
    output.record(fields, options.json)


def info(options: Namespace) -> None:
    """Describe a model or a counts file."""
    is_counts = _native.is_counts_file(Path(options.model))
    described = counts.Counts.load(options.model) if is_counts else flags.open_model(options)
    output.record(described.info, options.json)


def classes(options: Namespace) -> None:
    """List a model's induced word classes, and its concepts."""
    model = flags.open_model(options)
    induced = model.classes if options.level is None else model.classes.level(options.level)
    found: list[tuple[int | str, tuple[str, ...]]] = [*enumerate(induced), *model.concepts.items()]
    if not found:
        raise OptionError("the model has no classes: train it with --generalize or --concepts")
    output.classes(found, options.json)


def add_commands(command: Command) -> None:
    parsers = list(map(command, [score, perplexity, evaluate, classes, info]))
    scoring, predicting, guessing, listing, describing = parsers
    for parser in parsers:
        flags.add_model(parser, "a counts or ARPA file" if parser is describing else "an ARPA file")
        flags.add_json(parser)
    flags.add_lines(scoring)
    flags.add_bos(scoring)
    scoring.add_argument("--no-eos", dest="eos", action="store_false", help="no </s> after a text")
    flags.add_log(predicting)
    flags.add_log(guessing)
    guessing.add_argument("--context", default="both", help="left, right or both (default)")
    guessing.add_argument("--against", metavar="MODEL", help="test the gain over this model")
    listing.add_argument("--level", help="coarse, middle (default) or fine")
