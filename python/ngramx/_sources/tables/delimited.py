"""Reads CSV and TSV."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from ... import _native
from ...errors import InputError
from . import duck, head
from .choice import Wanted
from .head import Row, Shape
from .rows import Parts, Positions, note, parts

_POSITIONS = Positions(text=0, count_at=1, label=2, fault=3)
# DuckDB silently drops all that follows a quote that is never closed. This makes it an error.
_LAST_LINE = '\x1e"end'
_QUOTES_ADVICE = 'If cells in quotes hold tabs or line breaks, set format to "csv"'
_QUOTED_BREAK = re.compile(rb'\n"(?:[^"\n]|"")*(?:\n(?:[^"\n]|"")*){1,5}"\n')


def is_plain(shape: Shape, lines: Sequence[str]) -> bool:
    """Whether a file seems to be a program's log of queries and counts, with no report's extras."""
    header = "\t".join(shape.header)
    return (
        shape.dialect == head.Dialect("\t", "")
        and shape.choice.used == [0, 1]
        and len(shape.choice.names) == 2
        and shape.lines_above == bool(header)
        and (not header or (header.islower() and shape.header[1][:1].isalpha()))
        and not any(_native.may_be_total(line.partition("\t")[0]) for line in lines)
    )


def columns(shape: Shape) -> list[dict[str, str | None]]:
    return shape.choice.record(always=bool(shape.header))


def read(name: str, copy: Path, wanted: Wanted, memory: int, is_tsv: bool) -> Parts:
    """`copy` is the file as plain UTF-8, and gets written over."""
    lines = _native.first_lines(copy, ("lines", None, False), head.BYTES)
    if not (shape := head.find(name, lines or [""], wanted, is_tsv)):
        return
    if shape.dialect == head.Dialect(duck.NO_DELIMITER, ""):
        _refuse_quoted_breaks(name, copy)
    skip = min(shape.lines_above, 1)
    with copy.open("r+b") as file:
        # DuckDB miscounts the lines to skip if a title has a stray quote, so they become one.
        size = sum(map(len, islice(file, shape.lines_above)))
        file.seek(0)
        file.write(b"-" * (size - 1))
        file.seek(0, os.SEEK_END)
        file.write(f"{_LAST_LINE}\n".encode())

    if _has_backslashes(name, copy, shape, skip, memory):
        shape = head.find(name, lines, wanted, is_tsv, has_backslashes=True) or shape
    yield note(columns(shape), header=int(bool(shape.header)), title=shape.titles)

    def line_of(number: int, counts_blanks: bool) -> int:
        """DuckDB numbers rows and not lines, and gives none for a blank line."""
        rows = (row for row in _rows(copy, shape, skip) if counts_blanks or row.cells)
        found = next(islice(rows, number - 1, None), None)
        return shape.lines_above + (found.first_line if found else number)

    with duck.session(
        name, memory, lambda line: line_of(line - skip, True), _advice(shape)
    ) as session:
        yield from parts(
            _native.ArrowInput(session.sql(_query(copy, shape, skip))),
            _POSITIONS,
            lambda row: f"{name}, line {line_of(row, False)}",
            has_totals=True,
            is_report=shape.choice.count_at is not None,
            has_quotes=not shape.dialect.quote,
            header=_repeated_header(shape),
        )


def _advice(shape: Shape) -> str:
    return "" if shape.dialect.quote else f". {_QUOTES_ADVICE}"


def _picked(shape: Shape) -> list[int | None]:
    """The columns of the text, the count and the label."""
    text, count = shape.choice.text, shape.choice.count_at
    return [text, count, 0 if text else 1 if count is None else None]


def _repeated_header(shape: Shape) -> list[str] | None:
    """In a lone column, the header's name is a query when it comes again."""
    if Row(list(shape.header), 0, 0).width < 2:
        return None
    return ["" if at is None else shape.header[at] for at in _picked(shape)]


def _search(copy: Path, pattern: re.Pattern[bytes]) -> int | None:
    """The line on which the first match starts. One across two blocks must be within 4 KiB."""
    line, text = 1, b""
    with copy.open("rb") as file:
        while block := file.read(1 << 20):
            line += text.count(b"\n", 0, -4096)
            text = text[-4096:] + block
            if found := pattern.search(text):
                return line + text.count(b"\n", 0, found.start())
    return None


def _refuse_quoted_breaks(name: str, copy: Path) -> None:
    """Beside other columns, such a break shows as a row with too few cells."""
    if line := _search(copy, _QUOTED_BREAK):
        raise InputError(
            f"{name}, line {line + 1}: a quote opens here and closes on a later line. "
            f'{_QUOTES_ADVICE}. If each whole line is a query, set format to "lines"'
        )


def _has_backslashes(name: str, copy: Path, shape: Shape, skip: int, memory: int) -> bool:
    """Whether the file is valid only with Spark's way to escape a quote."""
    if not shape.dialect.quote or not _search(copy, re.compile(rb'\\"')):
        return False

    def is_valid(has_backslashes: bool) -> bool:
        trial = shape._replace(dialect=shape.dialect._replace(has_backslashes=has_backslashes))
        try:
            with duck.session(name, memory) as session:
                session.sql(f"SELECT count(*) FROM ({_query(copy, trial, skip)})").fetchall()
        except InputError:
            return False
        return True

    return not is_valid(False) and is_valid(True)


def _rows(copy: Path, shape: Shape, skip: int) -> Iterator[Row]:
    with copy.open(encoding="utf-8", newline="") as file:
        yield from shape.dialect.rows(islice(file, skip, None))


def _query(copy: Path, shape: Shape, skip: int) -> str:
    names = shape.choice.names
    # Some writers leave out the empty cells at a row's end, or add some. A lone row that does so
    # has been cut short, or has a delimiter in its query.
    widths = Counter(len(row.cells) for row in shape.sample)
    habits = [width for width, rows in widths.items() if rows > 1 or len(widths) == 1]
    habits = [width for width in habits if width > max(1, *shape.choice.used)]
    named = Row(list(names), 0, 0).width
    least, most = min([named, *habits]), max([len(names), *habits])
    # DuckDB gives a blank line as a row if there is only one column.
    cells = [f"c{at}" for at in range(max(most, 2))]
    short = "the row has too few cells, as if it were cut short"
    picked = ", ".join("''" if at is None else cells[at] for at in _picked(shape))
    beyond = " || ".join(chain(["''"], (f"coalesce({cell}, '')" for cell in cells[len(names) :])))
    return f"""
        SELECT {picked}, CASE
            WHEN c{least - 1} IS NULL AND trim(concat({", ".join(cells)})) != ''
                THEN {duck.literal(short + _advice(shape))}
            WHEN trim({beyond}) != '' THEN {duck.literal(duck.TOO_WIDE + _advice(shape))}
        END
        FROM {duck.read_cells(str(copy), cells, *shape.dialect, skip)}
        WHERE c0 IS DISTINCT FROM {duck.literal(_LAST_LINE)}"""
