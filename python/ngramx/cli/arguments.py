"""The commands and their flags."""

import argparse
from collections.abc import Callable, Sequence

from .._native import VERSION
from . import analysis, asking, commands, grammar, similarity
from .flags import (
    Command,
    Parser,
    add_json,
    add_lines,
    add_log,
    add_model,
    add_output,
    add_threads,
    names,
    path,
)

_CONCEPTS = 'a file such as {"pets": ["cat", "dog"], "cars": {"contexts": ["[* tuning]"]}}'
_EACH_LINE = "each line of standard input, or a prompt on a terminal"


def weights(text: str) -> list[float]:
    return [float(part) for part in names(text)]


def thresholds(text: str) -> list[int]:
    return [int(part) for part in names(text)]


def _add_counting(parser: Parser, output: str) -> None:
    add_log(parser)
    add = parser.add_argument
    add_output(parser, output)
    add("--tokenizer", help="query (default), words, verbatim or chars")
    add("--memory", metavar="SIZE", help="such as 8GB (default: half of what is available)")
    add("--temp-dir", metavar="DIR", help="where to spill (default: beside the output)")


def _add_estimation(parser: Parser) -> None:
    add = parser.add_argument
    add("--order", type=int, default=5, metavar="N", help="from 1 to 32 (default: 5)")
    add(
        "--smoothing",
        default="kneser-ney",
        help="kneser-ney (default), witten-bell, stupid-backoff or mle",
    )
    add("--weights", default="count", help="what a count is worth: count (default), log or once")
    add("--prune", type=thresholds, metavar="N,N...", help="by order, drop counts at or below N")
    add("--max-vocab", type=int, metavar="N", help="keep only the N commonest words")


def _add_concepts(parser: Parser) -> None:
    parser.add_argument("--concepts", type=path, metavar="JSON", help=_CONCEPTS)


def _add_generalizing(parser: Parser) -> None:
    add = parser.add_argument
    add("--generalize", action="store_true", help="also learn classes and templates")
    add("--templates", type=names, metavar="A,B...", help="generalize by these kinds alone")
    add("--language", help="ru or en, to store each word's grammatical tags")
    add("--tags", type=path, metavar="JSON", help='a file such as {"cats": "NOUN,plur"}')
    _add_concepts(parser)


def _add_plain(parser: Parser) -> None:
    parser.add_argument(
        "--no-generalize", dest="generalize", action="store_false", help="use the n-grams alone"
    )


def _add_bos(parser: Parser) -> None:
    parser.add_argument("--no-bos", dest="bos", action="store_false", help="no <s> before a text")


def _add_beam(parser: Parser) -> None:
    parser.add_argument("--beam", type=int, metavar="N", help="search approximately, this widely")


def _add_questions(parser: Parser, name: str, default: str = _EACH_LINE) -> None:
    add = parser.add_argument
    add("texts", nargs="*", metavar=name, help=f"default: {default}")
    add("-k", type=int, default=10, help="answers for each (default: 10)")
    add("--evidence", action="store_true", help="show the n-grams behind each answer")
    add("--encoding", help="of standard input, if it is not UTF-8")
    add_json(parser)


def _add_filling(parser: Parser) -> None:
    parser.add_argument("--probabilities", action="store_true", help="each fill's share of all")
    _add_beam(parser)
    _add_plain(parser)
    add_threads(parser)


def _add_asking(command: Command) -> None:
    demo = command(asking.demo)
    _add_questions(demo, "PATTERN", "a few examples")
    _add_filling(demo)
    for run, name, add_more in [
        (asking.fill, "PATTERN", [_add_filling]),
        (asking.predict, "CONTEXT", [_add_bos]),
        (asking.complete, "PREFIX", [_add_beam]),
        (asking.reorder, "WORDS", []),
    ]:
        parser = command(run)
        add_model(parser)
        _add_questions(parser, name)
        for add in add_more:
            add(parser)

    distribution = command(commands.distribution)
    add_model(distribution)
    distribution.add_argument("context", nargs="?", default="", metavar="CONTEXT")
    _add_bos(distribution)
    add_json(distribution)

    sample = command(commands.sample)
    add_model(sample)
    flag = sample.add_argument
    flag("-n", type=int, default=10, help="queries to draw (default: 10)")
    flag("--seed", type=int, help="gives the same queries each time")
    flag("--temperature", type=float, default=1.0, help="below 1 favours likely words")
    flag("--prefix", default="", help="words that every query starts with")
    flag("--max-words", type=int, default=1000, metavar="N", help="cut a query off after N words")
    add_json(sample)


def _add_measuring(command: Command) -> None:
    score = command(commands.score)
    add_model(score)
    add_lines(score)
    _add_bos(score)
    score.add_argument("--no-eos", dest="eos", action="store_false", help="no </s> after a text")
    add_json(score)

    perplexity = command(commands.perplexity)
    add_model(perplexity)
    add_log(perplexity)
    add_json(perplexity)

    evaluate = command(commands.evaluate)
    add_model(evaluate)
    add_log(evaluate)
    evaluate.add_argument("--context", default="both", help="left, right or both (default)")
    evaluate.add_argument("--against", metavar="MODEL", help="test the gain over this model")
    add_json(evaluate)

    classes = command(commands.classes)
    add_model(classes)
    classes.add_argument("--level", help="coarse, middle (default) or fine")
    add_json(classes)

    info = command(commands.info)
    add_model(info)
    add_json(info)


def _add_making(command: Command) -> None:
    train = command(commands.train)
    _add_counting(train, "MODEL")
    _add_estimation(train)
    _add_generalizing(train)

    _add_counting(command(commands.count), "COUNTS")

    convert = command(commands.convert)
    convert.add_argument("model", metavar="MODEL", help="a model file, or an ARPA file")
    convert.add_argument("--encoding", help="of an ARPA file that is not UTF-8")
    _add_plain(convert)
    _add_concepts(convert)

    mix = command(commands.mix)
    mix.add_argument("models", nargs="+", metavar="MODEL", help="model files, or ARPA files")
    mix.add_argument("--weights", type=weights, metavar="W,W...", help="default: equal")
    mix.add_argument("--tune", type=path, metavar="SOURCE", help="fit the weights to this text")

    prune = command(commands.prune)
    add_model(prune)
    prune.add_argument("--threshold", type=float, metavar="X", help="such as 1e-7")
    prune.add_argument("--ngrams", type=int, metavar="N", help="or keep at most N n-grams")
    prune.add_argument("--size", help="or make a file of at most this size, such as 50MB")

    for parser in convert, mix, prune:
        add_output(parser, "FILE")
        add_threads(parser)


def _parsers() -> tuple[Parser, dict[str, Parser]]:
    top = Parser(prog="ngramx", description="Count n-grams, score text and fill in the blanks.")
    top.add_argument("--version", action="version", version=f"ngramx {VERSION}")
    group = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(run: Callable[[argparse.Namespace], None]) -> Parser:
        parser = group.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        parser.set_defaults(run=run)
        return parser

    for add in _add_making, _add_asking, _add_measuring:
        add(command)
    for module in analysis, similarity, grammar:
        module.add_commands(command)
    return top, group.choices


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    top, parsers = _parsers()
    if arguments and arguments[0] in parsers:
        # Only a parser without subcommands lets flags stand between its files.
        return parsers[arguments[0]].parse_intermixed_args(arguments[1:])
    return top.parse_args(arguments or ["--help"])
