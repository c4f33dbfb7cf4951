"""The commands and their flags."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from .._native import VERSION
from . import commands

_SOURCE = "a file, folder or glob, plain or compressed, or a counts file; - is standard input"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help\n")


def path(text: str) -> Path:
    # An unset shell variable must not mean the current folder.
    if not text:
        raise ValueError(text)
    return Path(text)


def thresholds(text: str) -> list[int]:
    return [int(part) for part in text.replace(",", " ").split()]


def _add_input(parser: _Parser, name: str) -> None:
    add = parser.add_argument
    add("sources", nargs="*", type=path, default=[Path("-")], metavar=name, help=_SOURCE)
    add("--format", help="lines, counts-first, counts-last, csv, tsv, jsonl or parquet")
    add("--encoding", help="of files that are not UTF-8, such as cp1251")
    _add_threads(parser)


def _add_log(parser: _Parser) -> None:
    _add_input(parser, "SOURCE")
    add = parser.add_argument
    add("--text", metavar="COLUMN", help="a table's queries, by name or by number from 1")
    add("--count", metavar="COLUMN", help="its counts (default: by a usual name)")
    add("--no-count", dest="count", action="store_const", const=False, help="count each row once")
    add("--skip-bad-bytes", action="store_true", help="leave out lines that are not valid text")


def _add_threads(parser: _Parser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each core")


def _add_counting(parser: _Parser, output: str) -> None:
    _add_log(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar=output, help="the file to write")
    add("--tokenizer", help="query (default) or verbatim")
    add("--memory", metavar="SIZE", help="such as 8GB (default: half of what is available)")
    add("--temp-dir", metavar="DIR", help="where to spill (default: beside the output)")


def _add_estimation(parser: _Parser) -> None:
    add = parser.add_argument
    add("--order", type=int, default=5, metavar="N", help="from 1 to 32 (default: 5)")
    add("--smoothing", default="kneser-ney", help="kneser-ney (default)")
    add("--weights", default="count", help="what a count is worth: count (default), log or once")
    add("--prune", type=thresholds, metavar="N,N...", help="by order, drop counts at or below N")
    add("--max-vocab", type=int, metavar="N", help="keep only the N commonest words")


def _add_model(parser: _Parser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("--lazy", action="store_true", help="skip the check of the whole file")


def _add_json(parser: _Parser) -> None:
    parser.add_argument("--json", action="store_true", help="write JSON Lines")


def _add_patterns(parser: _Parser, default: str) -> None:
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help=f"default: {default}")
    parser.add_argument("-k", type=int, default=10, help="fills for each pattern (default: 10)")
    _add_json(parser)


def _parsers() -> tuple[_Parser, dict[str, _Parser]]:
    top = _Parser(prog="ngramx", description="Count n-grams, score text and fill in the blanks.")
    top.add_argument("--version", action="version", version=f"ngramx {VERSION}")
    group = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(run: Callable[[argparse.Namespace], None]) -> _Parser:
        parser = group.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        parser.set_defaults(run=run)
        return parser

    _add_patterns(command(commands.demo), "a few examples")

    train = command(commands.train)
    _add_counting(train, "MODEL")
    _add_estimation(train)

    _add_counting(command(commands.count), "COUNTS")

    fill = command(commands.fill)
    _add_model(fill)
    _add_patterns(fill, "one on each line of standard input")
    fill.add_argument("--encoding", help="of standard input, if it is not UTF-8")
    _add_threads(fill)

    score = command(commands.score)
    _add_model(score)
    _add_input(score, "FILE")
    score.add_argument("--no-bos", dest="bos", action="store_false", help="no <s> before a line")
    score.add_argument("--no-eos", dest="eos", action="store_false", help="no </s> after a line")
    _add_json(score)

    perplexity = command(commands.perplexity)
    _add_model(perplexity)
    _add_log(perplexity)
    _add_json(perplexity)

    info = command(commands.info)
    _add_model(info)
    _add_json(info)

    arpa = command(commands.arpa)
    _add_model(arpa)
    arpa.add_argument("-o", "--output", required=True, metavar="FILE", help="the file to write")
    _add_threads(arpa)
    return top, group.choices


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    top, parsers = _parsers()
    if arguments and arguments[0] in parsers:
        # Only a parser without subcommands lets flags stand between its files.
        return parsers[arguments[0]].parse_intermixed_args(arguments[1:])
    return top.parse_args(arguments or ["--help"])
