"""Finds where a delimited file's rows start. The columns' names settle its header and delimiter."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from statistics import multimode
from typing import NamedTuple

from ... import _native
from ...errors import InputError
from .choice import PARTIAL, WHOLE, Choice, Wanted
from .duck import NO_DELIMITER

BYTES = 64 << 10
_MAX_TITLES = 30
_ROWS = 200
# A comma comes after those that queries and counts seldom hold.
_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\t;,]*', re.IGNORECASE)
_NUMBER_OR_TIME = re.compile(r"\s*\d[-\d\s/.:+TZ]*")


class Row(NamedTuple):
    cells: list[str]
    first_line: int
    last_line: int

    @property
    def width(self) -> int:
        """As far as the last cell that is not blank."""
        return max((at + 1 for at, cell in enumerate(self.cells) if cell.strip()), default=0)


class Dialect(NamedTuple):
    delimiter: str
    quote: str
    has_backslashes: bool = False
    """Whether a quote inside quotes follows a backslash, and is not doubled."""

    def rows(self, lines: Iterable[str]) -> Iterator[Row]:
        """Ends early at a cell that is too long for `csv`, which is no header's."""
        reader = csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar="\\" if self.has_backslashes else None,
        )
        line = 0
        with suppress(csv.Error):
            for cells in reader:
                yield Row(cells, line + 1, line := reader.line_num)


class Shape(NamedTuple):
    dialect: Dialect
    choice: Choice
    header: Sequence[str]
    """Empty if there is none."""
    titles: int
    lines_above: int
    """The lines before the first row: the header, and the titles and blanks above it."""
    sample: Sequence[Row]


class _Reading(NamedTuple):
    """The first rows that are not blank, if the file is in this dialect."""

    dialect: Dialect
    rows: list[Row]


def find(
    name: str, lines: Sequence[str], wanted: Wanted, is_tsv: bool, has_backslashes: bool = False
) -> Shape | None:
    """The shape of a file that starts with these lines, or `None` if they are all blank."""
    hint = _EXCEL_HINT.fullmatch(lines[0]) if lines else None
    lines = ["", *lines[1:_ROWS]] if hint else lines[:_ROWS]

    def reading(delimiter: str) -> _Reading:
        # In a log with tabs, quotes are part of the query.
        is_raw = is_tsv and delimiter in ("\t", NO_DELIMITER) and not _is_quoted(lines)
        dialect = Dialect(delimiter, "" if is_raw else '"', has_backslashes)
        return _Reading(dialect, [row for row in dialect.rows(lines) if row.width])

    readings = [reading(delimiter) for delimiter in (hint[1] if hint else _DELIMITERS)]
    if not all(each.rows for each in readings):
        return None
    whole_lines = reading(NO_DELIMITER)
    pairs = None if wanted.names_text else next(filter(_has_pairs, readings), None)
    # Between queries and counts split by tabs, "query, count" is a query.
    found = _header(readings[: readings.index(pairs) + 1] if pairs else readings, wanted)
    if not found and not pairs:
        found = _lone_header(whole_lines, wanted)
    if found:
        (dialect, rows), at = found
        names = [cell.strip() for cell in rows[at].cells]
        choice = wanted.choose(f"{name}, line {rows[at].first_line}", names)
        return Shape(dialect, choice, names, at + bool(hint), rows[at].last_line, rows[at + 1 :])

    split = (each for each in readings if _usual(len(row.cells) for row in each.rows) > 1)
    dialect, rows = pairs or next(split, whole_lines)
    titles = _titles_above_pairs(rows) if pairs else 0
    lines_above = rows[titles - 1].last_line if titles else int(bool(hint))
    rows = rows[titles:]
    header = rows[0].cells if _is_numbering(rows[0]) and len(rows) > 1 else []
    if header:
        lines_above, rows = rows[0].last_line, rows[1:]
    width = 2 if pairs else _usual(len(row.cells) for row in rows)
    first = next((row for row in rows if len(row.cells) >= width), rows[0])
    is_plain_pair = pairs and not "".join(first.cells[1:2]).strip()[:1].isalpha()
    if not is_plain_pair and (wanted.text is None or wanted.names_text):
        raise _no_header(name, first, wanted)
    choice = wanted.choose(name, [str(at + 1) for at in range(width)])
    return Shape(dialect, choice, header, titles + bool(hint), lines_above, rows)


def _is_numbering(row: Row) -> bool:
    """Whether it is the header that pandas gives to columns with no names, after any index."""
    cells = row.cells if row.cells[0] else row.cells[1:]
    return len(cells) > 1 and cells == [str(at) for at in range(len(cells))]


def _usual(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _is_quoted(lines: Sequence[str]) -> bool:
    """Whether the writer put all its text in quotes, as R does. A few rows may be typed phrases."""
    rows = [line for line in lines if "\t" in line.strip()]
    if rows and re.fullmatch(r'"[^"]*"(\t"[^"\d]+")+', rows[0]):
        return True
    return len(rows) > 2 and all(re.search(r'(^|\t)"([^"]|"")*"(\t|$)', row) for row in rows)


def _header(readings: Sequence[_Reading], wanted: Wanted) -> tuple[_Reading, int] | None:
    """The first of the rows that name the columns best, in a table of several."""
    ranks = {
        (which, at): _rank(each.rows, at, wanted)
        for at in range(_MAX_TITLES + 1)
        for which, each in enumerate(readings)
        if at < len(each.rows) and len(each.rows[at].cells) > 1
    }
    if not any(ranks.values()):
        return None
    which, at = max(ranks, key=ranks.__getitem__)
    return readings[which], at


def _rank(rows: Sequence[Row], at: int, wanted: Wanted) -> int:
    """Zero unless the row may be a header, with only titles above it."""
    row, above, below = rows[at], rows[:at], rows[at + 1 :]
    text, count = wanted.matches(row.cells)
    if text and count and text + count > 2 * PARTIAL:
        # A title may be as wide as the table, as "Account:,Shoes" is, but it has no count.
        counts = [n for n, cell in enumerate(row.cells) if wanted.matches([cell])[1] == count]
        has_data_above = any(
            _native.count_in(cell) is not None
            for each in above
            if not each.cells[0].strip().endswith(":")
            for cell in each.cells[counts[0] : counts[0] + 1]
        )
        return 0 if has_data_above else text + count
    if not text + count or any(each.width >= row.width for each in above if each.width > 1):
        return 0
    # In a log with no header, a query may happen to be a usual name.
    is_query = not text and any(
        wanted.text == str(n) and wanted.matches([cell])[1] for n, cell in enumerate(row.cells, 1)
    )
    if is_query or (_NUMBER_OR_TIME.fullmatch(row.cells[0]) and not wanted.names_text):
        return 0
    # "keyword,15" is a query and its count, and "Keyword,2024,2025" is a header. So is
    # "query,0", as pandas names a group's size.
    is_sure = text == WHOLE and (wanted.names_text or row.width > 2)
    if not is_sure and any(_native.count_in(cell) is not None for cell in row.cells if cell != "0"):
        return 0
    if not below:
        return text + count if at == 0 else 0
    is_split = _usual(len(each.cells) for each in below) > 1
    is_wide = row.width >= min(multimode(each.width for each in below))
    return text + count if is_split and is_wide and (row.width > 1 or text == WHOLE) else 0


def _lone_header(reading: _Reading, wanted: Wanted) -> tuple[_Reading, int] | None:
    """The header of a table of one column, whose queries may hold any delimiter."""
    for at, row in enumerate(reading.rows[:_MAX_TITLES]):
        name = row.cells[0].strip()
        match, _ = wanted.matches([name])
        is_name = match == WHOLE or (match and at == 0 and re.fullmatch(r"\w+", name))
        # Lower down, "keyword" may as well be a query as a header under titles.
        if is_name and (at == 0 or wanted.names_text):
            return reading, at
    return None


def _after_blanks(rows: Sequence[Row]) -> list[int]:
    return [at for at in range(1, len(rows)) if rows[at].first_line > rows[at - 1].last_line + 1]


def _is_pair(row: Row) -> bool:
    return row.width == 2 and _native.count_in(row.cells[1]) is not None


def _has_pairs(reading: _Reading) -> bool:
    """Whether most rows are a query and a count. An empty count is no evidence."""
    rows = [row for row in reading.rows if row.width > 1 or len(row.cells) == 1]
    pairs = sum(map(_is_pair, rows))
    return pairs > 0 and 2 * pairs >= len(rows)


def _titles_above_pairs(rows: Sequence[Row]) -> int:
    """With no header, only a blank line tells a title from a query with no count."""
    first = next(at for at, row in enumerate(rows) if _is_pair(row))
    return first if _after_blanks(rows) == [first] else 0


def _no_header(name: str, row: Row, wanted: Wanted) -> InputError:
    cells = ", ".join(f"{cell!r:.80}" for cell in row.cells)
    cause = f"is named {wanted.text!r}" if wanted.names_text else "has a usual name such as 'query'"
    return InputError(
        f"{name}, line {row.first_line}: no column {cause}, among {cells}. Set text, and count if "
        "there is one, to a column's name, or with no header to its number from 1. "
        'If each whole line is a query, set format to "lines"'
    )
