"""Writes results: a table on a terminal, and tab-separated or JSON lines in a pipe."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._native import Fill


def _write(lines: Iterable[str]) -> None:
    # UTF-8 whatever the locale, as the input is.
    sys.stdout.buffer.write("".join(line + "\n" for line in lines).encode())
    sys.stdout.buffer.flush()


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], title: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def plain(text: str) -> Text:
        """Queries may hold markup or terminal escapes, and must stay text."""
        return Text("".join(each if each.isprintable() else "\ufffd" for each in text))

    table = Table(*(Column(name, overflow="fold") for name in header), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(plain, row))
    console = Console()
    if title:
        console.print(plain(title), style="bold")
    console.print(table)


def fills(patterns: Sequence[str], found: Sequence[Sequence[Fill]], as_json: bool) -> None:
    pairs = zip(patterns, found, strict=True)
    if as_json:
        _write(
            _json({"pattern": pattern, "fills": list(map(_fields, best))})
            for pattern, best in pairs
        )
    elif sys.stdout.isatty():
        for pattern, best in pairs:
            rows = ([fill.word, f"{fill.score:.3f}", fill.text] for fill in best)
            _table(["word", "log10 P", "query"], rows, pattern)
    else:
        # A tab in a pattern would shift the columns.
        spaced = ((" ".join(pattern.split()), best) for pattern, best in pairs)
        _write(
            f"{pattern}\t{f.word}\t{f.score}\t{f.text}" for pattern, best in spaced for f in best
        )


def _fields(fill: Fill) -> dict[str, Any]:
    return {"word": fill.word, "score": fill.score, "text": fill.text}


def record(fields: dict[str, Any], as_json: bool) -> None:
    rows = [(key, it if isinstance(it, str) else _json(it)) for key, it in fields.items()]
    if as_json:
        _write([_json(fields)])
    elif sys.stdout.isatty():
        _table(["field", "value"], rows)
    else:
        _write(map("\t".join, rows))


def summary(path: str, info: dict[str, Any]) -> None:
    """Says on standard error what was read and written."""
    print(f"{path}: {'; '.join(_facts(info))}", file=sys.stderr)


def _facts(info: dict[str, Any]) -> Iterator[str]:
    yield f"{info['queries']:,} queries, {info['distinct_queries']:,} distinct"
    if "ngrams" in info:
        yield f"{sum(info['ngrams']):,} n-grams up to order {info['order']}"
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
