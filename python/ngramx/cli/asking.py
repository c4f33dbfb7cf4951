"""The commands that answer each text with a ranked list. A docstring is a line in the help."""

import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from .. import _native, _options, training
from ..errors import Error
from ..model import Model
from ..results import Fills
from . import output
from .commands import open_model

Ask = Callable[[list[str]], Sequence[Fills]]

_EXAMPLES = ["[download without *]", "[how to * a tie]", "[скачать без *]"]
# Bounds the fills that are held before they are written.
_FILLS_AT_ONCE = 100_000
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
    _fill(open_model(options), options)


def predict(options: Namespace) -> None:
    """Find the likeliest next words."""
    model = open_model(options)
    _answer_each(
        options, lambda text: model.predict(text, options.k, bos=options.bos), "some words"
    )


def complete(options: Namespace) -> None:
    """Finish the word and the query, as a search box does."""
    model = open_model(options)
    _answer_each(
        options,
        lambda text: model.complete(text, options.k, beam=options.beam),
        "the start of a query",
    )


def reorder(options: Namespace) -> None:
    """Rank the orders of some words."""
    model = open_model(options)
    _answer_each(options, lambda text: model.reorder(text, options.k), "some words")
