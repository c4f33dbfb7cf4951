"""Lays results out as tables, for notebooks and terminals."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._native import Fill
    from .results import Support

_MAX_ROWS = 100


def cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) >= 0.001 or value == 0 else f"{value:.1e}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _supports(supports: Iterable["Support | None"]) -> str:
    def shown(support: "Support | None") -> str:
        if support is None:
            return "-"
        return support.text if support.count is None else f"{support.text} ({support.count:,})"

    return "; ".join(map(shown, supports))


def evidence(fill: "Fill") -> list[Any]:
    """The cells for attested, left and right."""
    sides = fill.evidence
    return [fill.attested, _supports(it.left for it in sides), _supports(it.right for it in sides)]


def fill_table(
    fills: Sequence["Fill"], *, with_evidence: bool
) -> tuple[list[str], Iterator[list[Any]]]:
    """The header and the rows. A column that would say nothing is left out."""
    columns = {"word": "word", "log10 P": "score", "share": "probability", "query": "text"}
    if fills and all(fill.word == fill.text for fill in fills):
        del columns["word"]
    if all(fill.probability is None for fill in fills):
        del columns["share"]
    if any(fill.count is not None for fill in fills):
        columns["count"] = "count"
    header = [*columns, *(["attested", "left", "right"] if with_evidence else [])]
    return header, (
        [
            *(getattr(fill, name) for name in columns.values()),
            *(evidence(fill) if with_evidence else []),
        ]
        for fill in fills
    )


def html(header: Iterable[str], rows: Iterable[Iterable[Any]], total: int) -> str:
    from html import escape

    def row(tag: str, values: Iterable[Any]) -> str:
        def one(value: Any) -> str:
            side = "left" if isinstance(value, str) else "right"
            return f'<{tag} style="text-align: {side}">{escape(cell(value))}</{tag}>'

        return f"<tr>{''.join(map(one, values))}</tr>"

    body = "".join(row("td", values) for values in islice(rows, _MAX_ROWS))
    more = f"<p>{total - _MAX_ROWS:,} more rows</p>" if total > _MAX_ROWS else ""
    # Without these classes, a notebook would typeset a query such as $x$.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><thead>{row("th", header)}</thead>'
        f"<tbody>{body}</tbody></table>{more}"
    )


def class_table(
    classes: Iterable[tuple[int | str, Sequence[str]]],
) -> tuple[list[str], list[list[Any]]]:
    rows = [[name, len(words), " ".join(words[:12])] for name, words in classes]
    return ["class", "size", "commonest words"], rows


def label(text: str, width: int = 80) -> str:
    """A user's text, cut to a width, with escapes for what XML forbids or no font can draw."""
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text[: width + 1])
    return shown if len(shown) <= width else shown[: width - 1] + "…"
