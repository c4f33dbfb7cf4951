"""The similarity commands. A docstring is a line in the help."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from .. import _options
from .._sources import expand, refuse_overwrite
from ..errors import OptionError
from ..similarity import ContextIndex, Neighbours
from . import flags, output
from .asking import read_lines
from .flags import Command, Parser


def window(text: str) -> int | str:
    return text if text == "query" else int(text)


def lemmas(text: str) -> Path | str:
    """A language's name is never taken for a file."""
    return text if text.isalpha() else flags.path(text)


def _contexts(options: Namespace) -> dict[str, Any]:
    chosen = flags.chosen(options, "window", "min_count", "min_pair_count", "fold_numbers")
    lemmas = flags.json_file(options.lemmas) if isinstance(options.lemmas, Path) else options.lemmas
    return chosen | {"source": options.sources, "lemmas": lemmas}


def _show(asked: str, found: Neighbours, as_json: bool) -> None:
    if as_json:
        similar = [{"word": word, "score": score} for word, score in found]
        output.record({"word": asked, "similar": similar}, as_json)
    elif sys.stdout.isatty():
        output.table(["word", "score"], found, asked)
    else:
        # A tab in the question would shift the columns.
        spaced = " ".join(asked.split())
        output.write(f"{spaced}\t{word}\t{score}" for word, score in found)


def similar(options: Namespace) -> None:
    """Find the words that occur with the same words."""
    from_stdin = options.words in ([], ["-"])
    if from_stdin and Path("-") in (options.sources or []):
        raise OptionError("standard input cannot be both the words and the source")
    index = ContextIndex(flags.open_model(options), measure=options.measure, **_contexts(options))
    for words in read_lines(None) if from_stdin else [options.words]:
        for word in words:
            if options.to:
                found = [(other, index.similarity(word, other)) for other in options.to]
            else:
                found = index.similar(word, options.k)
            _show(word, found, options.json)


def _check_outputs(options: Namespace) -> None:
    if options.map:
        output.check_picture(options.map)
    named = [Path(options.model), options.lemmas, *(options.sources or [])]
    inputs = [_options.path("input", it) for it in named if isinstance(it, Path) and str(it) != "-"]
    for written in filter(None, [options.output, options.map]):
        for file in (file for path in inputs for file in expand(path)):
            refuse_overwrite(_options.path("output", written), file)


def vectors(options: Namespace) -> None:
    """Make vectors for words or characters: neighbours, analogies, a file or a map."""
    if not (options.words or options.analogy or options.output or options.map):
        raise OptionError("there is nothing to do: give words, --analogy, --output or --map")
    _check_outputs(options)
    from ..vectors import embed

    made = embed(
        flags.open_model(options), options.dimensions, seed=options.seed, **_contexts(options)
    )
    for word in options.words:
        _show(word, made.nearest(word, options.k), options.json)
    for a, b, c in options.analogy:
        _show(f"{b} - {a} + {c}", made.analogy(a, b, c, options.k), options.json)
    if options.output:
        made.save(options.output)
    if options.map:
        output.picture(made.map(options.map_words, seed=options.seed).plot(), options.map)


def _add_contexts(parser: Parser, words: str, min_count: int) -> None:
    add = parser.add_argument
    flags.add_model(parser)
    add("words", nargs="*", metavar="WORD", help=words)
    add("-k", type=int, default=10, help="how many words to find (default: 10)")
    add("--window", type=window, metavar="N", help="words to each side, or query (default: 2)")
    least = f"leave out rarer words (default: {min_count})"
    add("--min-count", type=int, default=min_count, metavar="N", help=least)
    add("--min-pair-count", type=int, default=1, metavar="N", help="leave out rarer pairs")
    add("--lemmas", type=lemmas, help='en, ru, or a JSON file such as {"mice": "mouse"}')
    add("--fold-numbers", action="store_true", help="count every number as <num>")
    flags.add_json(parser)
    source = "count this text instead of the model's n-grams; may be repeated"
    add("--source", dest="sources", action="append", type=flags.path, metavar="SOURCE", help=source)
    flags.add_reading(parser)


def add_commands(command: Command) -> None:
    parser = command(similar)
    _add_contexts(parser, "default: each line of standard input", min_count=1)
    add = parser.add_argument
    add("--measure", default="jaccard", help="jaccard (default), or cosine for the cosine of PPMI")
    add("--to", action="append", metavar="WORD", help="score only this word; may be repeated")

    parser = command(vectors)
    _add_contexts(parser, "show the nearest words to each", min_count=5)
    add = parser.add_argument
    analogy = "A is to B as C is to what?"
    add("--analogy", nargs=3, action="append", default=[], metavar=("A", "B", "C"), help=analogy)
    add("-o", "--output", type=flags.path, metavar="FILE", help="write word2vec's text format")
    add("--map", type=flags.path, metavar="PICTURE", help="draw a map, as .png, .svg or .pdf")
    add("--map-words", type=int, default=200, metavar="N", help="the commonest (default: 200)")
    add("--dimensions", type=int, metavar="N", help="default: a quarter of the words, 8 to 100")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
