"""Writes results: a table on a terminal, and tab-separated or JSON lines in a pipe."""

import io
import json
import math
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import _display, _options, _tasks
from .._native import Fill
from .._optional import require
from ..errors import OptionError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PICTURES = (".png", ".svg", ".pdf")


def write(lines: Iterable[str]) -> None:
    # UTF-8 whatever the locale, as the input is.
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode())
    sys.stdout.buffer.flush()


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def printable(text: str) -> str:
    """Queries may hold terminal escapes, and must stay text."""
    return "".join(each if each.isprintable() else "\ufffd" for each in text)


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], title: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    grid = Table(*(Column(name, overflow="fold") for name in header), box=box.SIMPLE_HEAD)
    for row in rows:
        # As `Text`, a query is never taken for markup.
        grid.add_row(*(Text(printable(_display.cell(value))) for value in row))
    console = Console()
    if title:
        console.print(Text(printable(title)), style="bold")
    console.print(grid)


def fills(asked: Sequence[str], found: Sequence[Sequence[Fill]], options: Namespace) -> None:
    answers, with_evidence = zip(asked, found, strict=True), options.evidence
    if options.json:
        write(
            to_json({"pattern": text, "fills": [_fields(fill, with_evidence) for fill in best]})
            for text, best in answers
        )
    elif sys.stdout.isatty():
        for text, best in answers:
            table(*_display.fill_table(best, with_evidence=with_evidence), text)
    else:
        # A tab in a pattern would shift the columns.
        spaced = ((" ".join(text.split()), best) for text, best in answers)
        cells = _cells_with_evidence if with_evidence else Fill._cells
        write(f"{text}\t{row}" for text, best in spaced for row in map(cells, best))


def _cells_with_evidence(fill: Fill) -> str:
    count = "" if fill.count is None else str(fill.count)
    return "\t".join([fill._cells(), count, *map(_display.cell, _display.evidence(fill))])


def _fields(fill: Fill, with_evidence: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {"word": fill.word, "score": fill.score, "text": fill.text}
    if fill.probability is not None:
        fields["probability"] = fill.probability
    if with_evidence:
        sides = [
            {"word": word, "left": left and left._asdict(), "right": right and right._asdict()}
            for word, left, right in fill.evidence
        ]
        fields |= {"count": fill.count, "attested": fill.attested, "evidence": sides}
    return fields


def texts(queries: Iterable[str], as_json: bool) -> None:
    if as_json:
        write(to_json({"text": query}) for query in queries)
    else:
        write(map(printable, queries) if sys.stdout.isatty() else queries)


def pairs(names: tuple[str, str], rows: Iterable[tuple[str, float]], as_json: bool) -> None:
    """There may be millions, which is too many to lay out as a table."""
    if as_json:
        write(to_json(dict(zip(names, row, strict=True))) for row in rows)
    else:
        shown = printable if sys.stdout.isatty() else str
        write(f"{shown(text)}\t{number}" for text, number in rows)


def classes(found: Sequence[tuple[int | str, Sequence[str]]], as_json: bool) -> None:
    if as_json:
        write(to_json({"class": name, "words": words}) for name, words in found)
    elif sys.stdout.isatty():
        table(*_display.class_table(found))
    else:
        write(f"{name}\t{' '.join(words)}" for name, words in found)


def check_picture(path: Path) -> None:
    if path.suffix.lower() not in _PICTURES:
        raise OptionError(f"the name of a picture must end in one of {', '.join(_PICTURES)}")
    require("matplotlib", "plot", "a picture")


def picture(figure: "Figure", path: Path) -> None:
    content = io.BytesIO()
    with warnings.catch_warnings():
        # A box stands for a character that the font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content, format=path.suffix[1:].lower(), dpi=150)
    _tasks.write_file(_options.path("picture", path), content.getvalue())


def record(fields: dict[str, Any], as_json: bool) -> None:
    rows = [(key, it if isinstance(it, str) else to_json(it)) for key, it in fields.items()]
    if as_json:
        # JSON has no infinity.
        write([to_json({key: None if it == math.inf else it for key, it in fields.items()})])
    elif sys.stdout.isatty():
        table(["field", "value"], rows)
    else:
        write(map("\t".join, rows))


def summary(path: str, info: dict[str, Any]) -> None:
    """Says on standard error what was read and written."""
    print(f"{path}: {'; '.join(_facts(info))}", file=sys.stderr)


def _facts(info: dict[str, Any]) -> Iterator[str]:
    is_from_text = info.get("origin", "trained") == "trained"
    if is_from_text:
        yield f"{info['queries']:,} queries, {info['distinct_queries']:,} distinct"
    if "ngrams" in info:
        yield f"{sum(info['ngrams']):,} n-grams up to order {info['order']}"
    if info.get("origin") == "mixed":
        yield f"weights {', '.join(f'{weight:.4g}' for weight in info['mix_weights'])}"
    if not is_from_text:
        yield f"{info['bytes']:,} bytes"
        return
    for columns in info["columns"]:
        counts = (
            "each row once" if columns["count"] is None else f"counts from {columns['count']!r}"
        )
        yield f"text from {columns['text']!r}, {counts}"
    reasons = {"zero_count": "with a count of zero", "bad_bytes": "with bad bytes"}
    if skipped := [f"{n:,} {reasons.get(why, why)}" for why, n in info["skipped"].items() if n]:
        yield f"lines skipped: {', '.join(skipped)}"
    if orders := info.get("fallback_orders"):
        yield f"fallback discounts at order {', '.join(map(str, orders))}"
