"""Reads CSV and TSV."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from .. import _native
from . import duck, head
from .head import Row, Shape
from .names import Wanted
from .rows import Parts, Positions, note, parts

_POSITIONS = Positions(text=0, count_at=1, label=2, fault=3)
# DuckDB silently drops all that follows a quote that is never closed. This makes it an error.
_LAST_LINE = '\x1e"end'


def is_plain(shape: Shape, lines: Sequence[str]) -> bool:
    """Whether a file seems to be a program's log of queries and counts, with no report's extras."""
    header = "\t".join(shape.choice.names)
    return (
        shape.dialect == ("\t", "")
        and shape.choice[1:] == (0, 1)
        and len(shape.choice.names) == 2
        and shape.lines_above == shape.has_header
        and (not shape.has_header or (header.islower() and shape.choice.names[1][0].isalpha()))
        and not any(_native.may_be_total(line.partition("\t")[0]) for line in lines)
        and all(row.cells != shape.choice.names for row in shape.sample if shape.has_header)
    )


def columns(shape: Shape) -> list[dict[str, str | None]]:
    return shape.choice.record(always=shape.has_header)


def read(name: str, copy: Path, wanted: Wanted, memory: int, is_tsv: bool) -> Parts:
    """`copy` is the file as plain UTF-8, and gets written over."""
    lines = _native.first_lines(copy, ("lines", None, False), head.BYTES)
    if not (shape := head.find(name, lines or [""], wanted, is_tsv)):
        return
    yield note(columns(shape), header=int(shape.has_header), title=shape.titles)
    skip = min(shape.lines_above, 1)
    with copy.open("r+b") as file:
        # DuckDB miscounts the lines to skip if a title has a stray quote, so they become one.
        size = sum(map(len, islice(file, shape.lines_above)))
        file.seek(0)
        file.write(b"-" * (size - 1))
        file.seek(0, os.SEEK_END)
        file.write(f"{_LAST_LINE}\n".encode())

    def line_of(number: int, counts_blanks: bool) -> int:
        """DuckDB numbers rows and not lines, and gives none for a blank line."""
        rows = (row for row in _rows(copy, shape, skip) if counts_blanks or row.cells)
        found = next(islice(rows, number - 1, None), None)
        return shape.lines_above + (found.first_line if found else number)

    names, text, count = shape.choice
    with duck.session(name, memory, lambda line: line_of(line - skip, True)) as session:
        yield from parts(
            _native.ArrowInput(session.sql(_query(copy, shape, skip))),
            _POSITIONS,
            lambda row: f"{name}, line {line_of(row, False)}",
            has_totals=True,
            is_report=count is not None,
            has_quotes=not shape.dialect.quote,
            header=(names[text], names[count]) if shape.has_header and count is not None else None,
        )


def _rows(copy: Path, shape: Shape, skip: int) -> Iterator[Row]:
    with copy.open(encoding="utf-8", newline="") as file:
        yield from shape.dialect.rows(islice(file, skip, None))


def _query(copy: Path, shape: Shape, skip: int) -> str:
    names, text, count = shape.choice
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
    if not shape.dialect.quote:
        short += '. If cells in quotes hold line breaks, set format to "csv"'
    beyond = " || ".join(chain(["''"], (f"coalesce({cell}, '')" for cell in cells[len(names) :])))
    return f"""
        SELECT c{text}, {"''" if count is None else f"c{count}"}, {"c0" if text else "''"}, CASE
            WHEN c{least - 1} IS NULL AND trim(concat({", ".join(cells)})) != ''
                THEN {duck.literal(short)}
            WHEN trim({beyond}) != '' THEN {duck.literal(duck.TOO_WIDE)}
        END
        FROM {duck.read_cells(str(copy), cells, *shape.dialect, skip)}
        WHERE c0 IS DISTINCT FROM {duck.literal(_LAST_LINE)}"""
