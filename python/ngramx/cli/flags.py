"""The flags that many commands share."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from ..errors import InputError

_SOURCE = "a file, folder or glob, plain or compressed, or a counts file; - is standard input"


_READING = ("text", "count", "format", "encoding", "skip_bad_bytes", "threads")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help\n")


Command = Callable[[Callable[[argparse.Namespace], None]], Parser]


def _add_sources(parser: Parser, name: str) -> None:
    parser.add_argument(
        "sources", nargs="*", type=path, default=[Path("-")], metavar=name, help=_SOURCE
    )


def _add_decoding(parser: Parser, formats: str) -> None:
    parser.add_argument("--format", help=formats)
    parser.add_argument("--encoding", help="of files that are not UTF-8, such as cp1251")
    add_threads(parser)


def add_lines(parser: Parser) -> None:
    _add_sources(parser, "FILE")
    _add_decoding(parser, "lines, counts-first or counts-last")


def add_log(parser: Parser) -> None:
    _add_sources(parser, "SOURCE")
    add_reading(parser)


def add_reading(parser: Parser) -> None:
    _add_decoding(parser, "lines, counts-first, counts-last, csv, tsv, jsonl or parquet")
    add = parser.add_argument
    add("--text", metavar="COLUMN", help="a table's queries, by name or by number from 1")
    add("--count", metavar="COLUMN", help="its counts (default: by a usual name)")
    add("--no-count", dest="count", action="store_const", const=False, help="count each row once")
    add("--skip-bad-bytes", action="store_true", help="leave out lines that are not valid text")


def add_threads(parser: Parser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each core")


def add_output(parser: Parser, name: str) -> None:
    parser.add_argument("-o", "--output", required=True, metavar=name, help="the file to write")


def add_model(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or an ARPA file")
    parser.add_argument("--lazy", action="store_true", help="skip the check of the whole file")


def add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="write JSON Lines")


def path(text: str) -> Path:
    # An unset shell variable must not mean the current folder.
    if not text:
        raise ValueError(text)
    return Path(text)


def names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def json_file(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not JSON: {error}") from None


def chosen(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The values of the flags of `add_reading`, and of these others."""
    return {name: getattr(options, name) for name in (*_READING, *names)}
