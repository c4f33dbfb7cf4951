"""Gathers the commands, each of which stands in its module with its flags."""

import argparse
from collections.abc import Callable, Sequence

from .._native import VERSION
from . import analysis, asking, grammar, making, measuring, similarity
from .flags import Parser


def _parsers() -> tuple[Parser, dict[str, Parser]]:
    top = Parser(prog="ngramx", description="Count n-grams, score text and fill in the blanks.")
    top.add_argument("--version", action="version", version=f"ngramx {VERSION}")
    group = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(run: Callable[[argparse.Namespace], None]) -> Parser:
        parser = group.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        parser.set_defaults(run=run)
        return parser

    for module in making, asking, measuring, analysis, similarity, grammar:
        module.add_commands(command)
    return top, group.choices


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    top, parsers = _parsers()
    if arguments and arguments[0] in parsers:
        # Only a parser without subcommands lets flags stand between its files.
        return parsers[arguments[0]].parse_intermixed_args(arguments[1:])
    return top.parse_args(arguments or ["--help"])
