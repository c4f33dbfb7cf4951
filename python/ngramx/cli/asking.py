"""The commands that ask a model for words. A docstring is a line in the help."""

import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from .. import _native, _options, training
from ..errors import Error
from ..model import Model
from ..results import Fills
from . import flags, output
from .flags import Command, Parser

Ask = Callable[[list[str]], Sequence[Fills]]

_EXAMPLES = ["[download without *]", "[how to * a tie]", "[скачать без *]"]
# Bounds the fills that are held before they are written.
_FILLS_AT_ONCE = 100_000
_EACH_LINE = "each line of standard input, or a prompt on a terminal"
_WELCOME = "Type {}. The arrow keys bring back earlier lines, and Ctrl-D leaves."


def read_lines(encoding: str | None) -> Iterator[list[str]]:
    # The engine's read cannot be interrupted, and these commands have nothing to clean up.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for rows in _native.Rows.from_stdin(_options.encoding(encoding)):
        yield [text for text, _ in rows if text.strip()]


def _converse(options: Namespace, ask: Ask, example: str) -> None:
    """History lasts for the session. Queries can be private, so none is written to disk."""
    with suppress(ImportError):
        import readline  # noqa: F401 - importing it gives `input` editing and history
    print(_WELCOME.format(example), file=sys.stderr)
    while True:
        try:
            if (text := input("> ")).strip():
                output.fills([text], ask([text]), options)
        except Error as error:
            print(output.printable(str(error)), file=sys.stderr)
        except KeyboardInterrupt:
            print()
        except EOFError:
            return print()


def _answer(options: Namespace, ask: Ask, example: str) -> None:
    if not options.texts and sys.stdin.isatty() and sys.stdout.isatty():
        return _converse(options, ask, example)
    step = max(1, _FILLS_AT_ONCE // max(1, options.k))
    from_stdin = options.texts in ([], ["-"])
    for group in read_lines(options.encoding) if from_stdin else [options.texts]:
        for start in range(0, len(group), step):
            texts = group[start : start + step]
            output.fills(texts, ask(texts), options)


def _fill(model: Model, options: Namespace) -> None:
    chosen = {
        name: getattr(options, name) for name in ("probabilities", "beam", "generalize", "threads")
    }
    _answer(
        options,
        lambda patterns: model.fill_batch(patterns, options.k, **chosen),
        "a pattern, such as: download without *",
    )


def _answer_each(options: Namespace, ask: Callable[[str], Fills], example: str) -> None:
    _answer(options, lambda texts: list(map(ask, texts)), example)


def demo(options: Namespace) -> None:
    """Fill patterns from the bundled sample log."""
    options.texts = options.texts or _EXAMPLES
    _fill(training.demo(), options)


def fill(options: Namespace) -> None:
    """Find the best words for the gaps in each pattern."""
    _fill(flags.open_model(options), options)


def predict(options: Namespace) -> None:
    """Find the likeliest next words."""
    model = flags.open_model(options)
    _answer_each(
        options, lambda text: model.predict(text, options.k, bos=options.bos), "some words"
    )


def complete(options: Namespace) -> None:
    """Finish the word and the query, as a search box does."""
    model = flags.open_model(options)
    _answer_each(
        options,
        lambda text: model.complete(text, options.k, beam=options.beam),
        "the start of a query",
    )


def reorder(options: Namespace) -> None:
    """Rank the orders of some words."""
    model = flags.open_model(options)
    _answer_each(options, lambda text: model.reorder(text, options.k), "some words")


def distribution(options: Namespace) -> None:
    """Write every word's probability after some words."""
    model = flags.open_model(options)
    probabilities = model.distribution(options.context, bos=options.bos)
    order = (-probabilities).argsort(kind="stable").tolist()
    words = list(model.vocab)
    rows = ((words[at], float(probabilities[at])) for at in order)
    output.pairs(("word", "probability"), rows, options.json)


def sample(options: Namespace) -> None:
    """Draw queries from a model."""
    chosen = (options.n, options.seed, options.temperature, options.prefix, options.max_words)
    for queries in flags.open_model(options)._sample_parts(*chosen):
        output.texts(queries, options.json)


def _add_beam(parser: Parser) -> None:
    parser.add_argument("--beam", type=int, metavar="N", help="search approximately, this widely")


def _add_questions(parser: Parser, name: str, default: str = _EACH_LINE) -> None:
    add = parser.add_argument
    add("texts", nargs="*", metavar=name, help=f"default: {default}")
    add("-k", type=int, default=10, help="answers for each (default: 10)")
    add("--evidence", action="store_true", help="show the n-grams behind each answer")
    add("--encoding", help="of standard input, if it is not UTF-8")
    flags.add_json(parser)


def _add_filling(parser: Parser) -> None:
    parser.add_argument("--probabilities", action="store_true", help="each fill's share of all")
    _add_beam(parser)
    flags.add_plain(parser)
    flags.add_threads(parser)


def add_commands(command: Command) -> None:
    parser = command(demo)
    _add_questions(parser, "PATTERN", "a few examples")
    _add_filling(parser)
    for run, name, add_more in [
        (fill, "PATTERN", [_add_filling]),
        (predict, "CONTEXT", [flags.add_bos]),
        (complete, "PREFIX", [_add_beam]),
        (reorder, "WORDS", []),
    ]:
        parser = command(run)
        flags.add_model(parser)
        _add_questions(parser, name)
        for add in add_more:
            add(parser)

    parser = command(distribution)
    flags.add_model(parser)
    parser.add_argument("context", nargs="?", default="", metavar="CONTEXT")
    flags.add_bos(parser)
    flags.add_json(parser)

    parser = command(sample)
    flags.add_model(parser)
    flag = parser.add_argument
    flag("-n", type=int, default=10, help="queries to draw (default: 10)")
    flag("--seed", type=int, help="gives the same queries each time")
    flag("--temperature", type=float, default=1.0, help="below 1 favours likely words")
    flag("--prefix", default="", help="words that every query starts with")
    flag("--max-words", type=int, default=1000, metavar="N", help="cut a query off after N words")
    flags.add_json(parser)
