"""The flags that many commands share."""

import argparse
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from .._sources import Reading
from ..errors import InputError
from ..model import Model, load

_SOURCE = "a file, folder or glob, plain or compressed, or a counts file; - is standard input"


_READING = (*Reading.__annotations__, "threads")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help\n")


Command = Callable[[Callable[[argparse.Namespace], None]], Parser]


def _add_sources(parser: Parser, name: str) -> None:
    parser.add_argument(
        "sources", nargs="*", type=source, default=[Path("-")], metavar=name, help=_SOURCE
    )


def _add_decoding(parser: Parser, formats: str) -> None:
    parser.add_argument("--format", help=formats)
    parser.add_argument("--encoding", help="of files that are not UTF-8, such as cp1251")
    parser.add_argument(
        "--skip-bad-bytes", action="store_true", help="pass over lines that are not valid text"
    )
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


def add_threads(parser: Parser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each core")


def add_output(parser: Parser, name: str) -> None:
    parser.add_argument("-o", "--output", required=True, metavar=name, help="the file to write")


def add_model(parser: Parser, others: str = "an ARPA file") -> None:
    parser.add_argument("model", metavar="MODEL", help=f"a model file, or {others}")
    parser.add_argument("--lazy", action="store_true", help="skip the check of the whole file")


def open_model(options: argparse.Namespace) -> Model:
    return load(options.model, lazy=options.lazy)


def add_plain(parser: Parser) -> None:
    parser.add_argument(
        "--no-generalize", dest="generalize", action="store_false", help="use the n-grams alone"
    )


def add_bos(parser: Parser) -> None:
    parser.add_argument("--no-bos", dest="bos", action="store_false", help="no <s> before a text")


def add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="write JSON Lines")


def path(text: str) -> Path:
    # An unset shell variable must not mean the current folder.
    if not text:
        raise argparse.ArgumentTypeError("invalid path: it is empty")
    return Path(text)


def source(text: str) -> Path:
    if re.fullmatch(r"[\d.]*\d", text) and not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} is no file. Join a flag's numbers with commas")
    return path(text)


def names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def whole_numbers(text: str) -> list[int]:
    return [int(part) for part in names(text)]


def json_file(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not JSON: {error}") from None


def chosen(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The values of the flags of `add_reading`, and of these others."""
    return {name: getattr(options, name) for name in (*_READING, *names)}
