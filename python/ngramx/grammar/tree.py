"""Parse trees, as brackets and as pictures."""

import unicodedata
from dataclasses import dataclass
from html import escape

_ROW, _LETTER, _GAP, _FONT = 40, 8.5, 16, 14


@dataclass(frozen=True)
class Tree:
    """A nonterminal over one word, or over one or two subtrees.

    >>> tree = ngramx.grammar.Tree("S", (ngramx.grammar.Tree("N1", ("boots",)),))
    >>> print(tree)
    (S (N1 boots))
    >>> tree.svg()[:4]
    '<svg'
    """

    label: str
    children: tuple[Tree | str, ...]

    def __str__(self) -> str:
        return f"({self.label} {' '.join(map(str, self.children))})"

    @property
    def words(self) -> tuple[str, ...]:
        """The leaves, from the left."""
        parts = ((it,) if isinstance(it, str) else it.words for it in self.children)
        return tuple(word for part in parts for word in part)

    def svg(self) -> str:
        """A picture that needs no other file. It takes the colour of the text around it."""
        drawing = _Drawing(_height(self))
        drawing.place(self, 0)
        width, height = round(drawing.width), drawing.floor * _ROW + 2 * _FONT
        # Without the classes, a notebook would typeset a word such as $x$.
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" class="tex2jax_ignore mathjax_ignore" '
            f'role="img" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
            f'font-family="monospace" font-size="{_FONT}" text-anchor="middle" '
            f'fill="currentColor"><title>{_xml(str(self))}</title>'
            f'<path d="{"".join(drawing.lines)}" stroke="currentColor" opacity="0.45"/>'
            f"{''.join(drawing.texts)}</svg>"
        )

    def _repr_svg_(self) -> str:
        return self.svg()


def _height(node: Tree | str) -> int:
    return 0 if isinstance(node, str) else 1 + max(map(_height, node.children))


def _xml(text: str) -> str:
    # XML has no way to write most control characters.
    return escape("".join(each if each.isprintable() else "\ufffd" for each in text))


def _width(text: str) -> float:
    return _LETTER * sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


class _Drawing:
    """Words stand in a row at the bottom, and each node as low as it can, between its children."""

    def __init__(self, floor: int) -> None:
        self.floor, self.width = floor, 0.0
        self.lines: list[str] = []
        self.texts: list[str] = []

    def place(self, node: Tree | str, least: float) -> tuple[float, int]:
        """Draws a subtree whose words get at least this width, and gives its top's position."""
        y = (self.floor - _height(node)) * _ROW + _FONT + 4
        if isinstance(node, str):
            room = max(_width(node), least) + _GAP
            x, self.width = self.width + room / 2, self.width + room
            text, style = node, 'font-weight="bold"'
        else:
            below = [self.place(child, _width(node.label)) for child in node.children]
            x = (below[0][0] + below[-1][0]) / 2
            self.lines += [f"M{x:.1f} {y + 6}L{to:.1f} {top - _FONT}" for to, top in below]
            text, style = node.label, 'fill="#3b7dd8"'
        self.texts.append(f'<text x="{x:.1f}" y="{y}" {style}>{_xml(text)}</text>')
        return x, y
