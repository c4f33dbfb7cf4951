"""Sets cards on one HTML page that needs no other file. All text is escaped here."""

import io
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .._display import label
from .._native import VERSION
from .._optional import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Should anything escape the escaping, it can still run nothing and fetch nothing.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


class Card(NamedTuple):
    title: str
    sentence: str
    """What the card shows, as plain text."""
    html: str = ""
    wide: bool = False


def _text(text: str) -> str:
    return escape(label(text, 2000))


def svg(figure: "Figure") -> str:
    """Text stays text, so that the browser finds a font for any script, and can search it."""
    drawing = io.StringIO()
    settings = {"svg.fonttype": "none", "svg.hashsalt": "ngramx"}
    with require("matplotlib", "plot", "a plot").rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(drawing, format="svg", metadata=_NO_METADATA)
    # Every figure numbers its groups from 1, and a page's ids must differ.
    body = re.sub(r'<g id="[^"]*"', "<g", drawing.getvalue().partition("<svg")[2])
    return f'<figure><svg role="img"{body}</figure>'


def columns(parts: Iterable[str], kind: str = "columns") -> str:
    """Sets pieces of HTML side by side."""
    return f'<div class="{kind}">{"".join(f"<div>{part}</div>" for part in parts)}</div>'


def _card(card: Card) -> str:
    kind = ' class="wide"' if card.wide else ""
    heading = f"<h3>{_text(card.title)}</h3><p>{_text(card.sentence)}</p>"
    return f"<article{kind}>{heading}{card.html}</article>\n"


def render(
    title: str, note: str, figures: Mapping[str, str], sections: Mapping[str, Sequence[Card]]
) -> str:
    style = Path(__file__).with_name("report.css").read_text(encoding="utf-8")
    tiles = (f"<b>{_text(value)}</b>{_text(name)}" for name, value in figures.items())
    links = "".join(f'<a href="#part{at}">{_text(name)}</a>' for at, name in enumerate(sections))
    body = "".join(
        f'<h2 id="part{at}">{_text(name)}</h2>\n<section>{"".join(map(_card, cards))}</section>\n'
        for at, (name, cards) in enumerate(sections.items())
    )
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{_text(title)}</title>
<style>
{style}</style>
</head>
<body>
<header><h1>{_text(title)}</h1><p>{_text(note)}</p><nav>{links}</nav></header>
<main>
{columns(tiles, "tiles")}
{body}</main>
<footer>Made with ngramx {VERSION}</footer>
</body>
</html>
"""
