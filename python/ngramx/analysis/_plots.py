"""Draws the results. Figures belong to no pyplot state, and no user's text is read as math."""

import math
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

from .._display import label
from .._optional import require
from ..errors import OptionError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from .contrasts import Contrast
    from .curves import Curve
    from .statistics import Statistics

Logs = Sequence["Statistics"]

# They stay apart for colour-blind readers.
_COLOURS = ("#1f6fb2", "#e0811f", "#2a9068")
_PANEL = (5.2, 3.3)
_MEASURES = {"top1": "right at the first guess", "top10": "right within ten", "mrr": "MRR"}
_CHARACTERS = 30


def _figure(rows: int = 1, columns: int = 1, height: float = _PANEL[1]) -> tuple["Figure", Any]:
    size = (_PANEL[0] * columns, height * rows)
    figure = require("matplotlib.figure", "plot", "a plot").Figure(size, layout="constrained")
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color("#9aa3ad")
        axes.tick_params(which="both", color="#9aa3ad", labelsize=9)
        axes.set_axisbelow(True)
    return figure, panels


def _short(number: float, _: object = None) -> str:
    for size, unit in (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if number >= size:
            return f"{number / size:.3g}{unit}"
    return f"{number:.3g}"


def _percent(share: float, _: object = None) -> str:
    return f"{100 * share:.3g}%"


def _log_axes(axes: "Axes", x: str, y: str) -> None:
    axes.set(xscale="log", yscale="log", xlabel=x, ylabel=y)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(_short)
        low, high = axis.get_view_interval()
        # An axis within one decade might have no label at all.
        axis.set_minor_formatter(_short if high < 10 * low else "")
    axes.grid(alpha=0.25)


def _legend(axes: "Axes", handles: Sequence[Any], names: Sequence[str]) -> None:
    legend = axes.legend(handles, [label(name, 48) for name in names], frameon=False, fontsize=9)
    for text in legend.get_texts():
        text.set_parse_math(False)


def _bars(
    axes: "Axes", logs: Logs, shares: Sequence[Mapping[str, float]], what: str, *, lying: bool
) -> None:
    keys = list(dict.fromkeys(key for column in shares for key in column))
    if not keys:
        axes.text(0.5, 0.5, "nothing to show", ha="center", color="grey", transform=axes.transAxes)
        axes.set_axis_off()
        return
    names, values = (axes.yaxis, axes.xaxis) if lying else (axes.xaxis, axes.yaxis)
    width, handles = 0.8 / len(logs), []
    for side, column in enumerate(shares):
        places = [at - 0.4 + width * (side + 0.5) for at in range(len(keys))]
        sizes = [column.get(key, 0.0) for key in keys]
        handles.append(
            (axes.barh if lying else axes.bar)(places, sizes, width, color=_COLOURS[side])
        )
    names.set_ticks(range(len(keys)), [label(key, 20) for key in keys], parse_math=False)
    names.set_inverted(lying)
    values.set_major_formatter(_percent)
    values.set_label_text(what)
    values.grid(alpha=0.25)
    if len(logs) > 1:
        _legend(axes, handles, [log.name for log in logs])


def _zipf(axes: "Axes", logs: Logs) -> None:
    handles, names = [], []
    for log, colour in zip(logs, _COLOURS, strict=False):
        ranks, counts = zip(*log.zipf, strict=True)
        handles += axes.plot(ranks, counts, ".", color=colour, markersize=4)
        names.append(label(log.name, 32))
        if (slope := log.zipf_slope) is not None:
            # A least-squares line passes through the mean.
            x, y = (math.exp(fmean(map(math.log, axis))) for axis in (ranks, counts))
            ends = [ranks[0], ranks[-1]]
            axes.plot(ends, [y * (end / x) ** slope for end in ends], "--", color=colour, lw=1)
            names[-1] += f", slope {slope:.2f}"
    _log_axes(axes, "rank of a word", "its count")
    _legend(axes, handles, names)


def _growth(axes: "Axes", logs: Logs) -> None:
    for log, colour in zip(logs, _COLOURS, strict=False):
        axes.plot(*zip(*log.growth, strict=True), "o-", color=colour, markevery=[-1], markersize=4)
    _log_axes(axes, "words read", "different words")
    _legend(axes, axes.lines, [log.name for log in logs])


def _lengths(axes: "Axes", logs: Logs) -> None:
    def longest_usual(log: "Statistics") -> int:
        rest = 1.0
        return next(
            length for length, share in log.lengths.items() if (rest := rest - share) < 0.01
        )

    last = min(30, 1 + max(map(longest_usual, logs)))
    shares = [
        {str(length): log.lengths.get(length, 0.0) for length in range(1, last)}
        | {f"{last}+": sum(share for length, share in log.lengths.items() if length >= last)}
        for log in logs
    ]
    _bars(axes, logs, shares, "share of queries", lying=False)
    axes.set_xlabel("words in a query")
    if last > 16:
        ticks = [0, *range(4, last - 3, 5), last - 1]
        axes.set_xticks(ticks, [list(shares[0])[at] for at in ticks])


def _speech(axes: "Axes", logs: Logs) -> None:
    _bars(axes, logs, [log.parts_of_speech for log in logs], "share of words", lying=True)


def _verbs(axes: "Axes", logs: Logs) -> None:
    shares = [
        {verb: count / log.tokens / log.parts_of_speech["verb"] for verb, count in log.verbs}
        for log in logs
    ]
    ranks = [{str(at): it for at, it in enumerate(column.values(), 1)} for column in shares]
    _bars(axes, logs, ranks, "share of verbs", lying=True)
    # Two logs have different favourites, so each bar carries its own name.
    drawn: list[Any] = axes.containers
    for bars, column in zip(drawn, shares, strict=False):
        names = [label(key, 20) for key in column] + [""] * (len(bars) - len(column))
        axes.bar_label(bars, names, padding=3, fontsize=10.5 - 1.5 * len(logs), parse_math=False)
    axes.margins(x=0.2, y=0.02)


def _characters(axes: "Axes", logs: Logs) -> None:
    shares = [{it: count / log.total_characters for it, count in log.characters} for log in logs]
    # Two scripts share no letters, so each log has its part of the axis.
    most = _CHARACTERS if len(logs) == 1 else _CHARACTERS * 3 // 5
    keys = [key for column in shares for key in list(column)[:most]]
    chosen = [{key: column.get(key, 0.0) for key in keys} for column in shares]
    _bars(axes, logs, chosen, "share of characters", lying=False)


PANELS: dict[str, tuple[str, Callable[["Axes", Logs], None]]] = {
    "zipf": ("Zipf's law", _zipf),
    "growth": ("Vocabulary growth", _growth),
    "lengths": ("Query lengths", _lengths),
    "speech": ("Parts of speech", _speech),
    "verbs": ("The ten commonest verbs", _verbs),
    "characters": ("Characters", _characters),
}


def statistics(logs: Logs, kind: str | None) -> "Figure":
    if kind not in (None, *PANELS):
        raise OptionError(f"kind must be one of {', '.join(PANELS)}, not {kind!r}")
    figure, panels = _figure(3, 2) if kind is None else _figure()
    for axes, name in zip(panels, PANELS if kind is None else [kind], strict=True):
        title, draw = PANELS[name]
        draw(axes, logs)
        if kind is None:
            axes.set_title(title, loc="left")
    return figure


def shifts(found: "Contrast") -> "Figure":
    sides = [found.rose[:15], found.fell[:15]]
    figure, panels = _figure(1, 2, height=1.2 + 0.22 * max(3, *map(len, sides)))
    logs = [found.first, found.against]
    for axes, listed, log, colour in zip(panels, sides, logs, _COLOURS, strict=False):
        places = range(len(listed))
        axes.barh(places, [shift.score for shift in listed], color=colour)
        axes.set_yticks(places, [label(shift.phrase, 28) for shift in listed], parse_math=False)
        axes.invert_yaxis()
        axes.xaxis.set_major_formatter(_short)
        axes.set_xlabel("significance, G²")
        axes.set_title(f"commoner in {label(log.name, 32)}", fontsize=10, parse_math=False)
    return figure


def curve(found: "Curve", measure: str) -> "Figure":
    if measure not in list(_MEASURES):
        raise OptionError(f"measure must be one of {', '.join(_MEASURES)}, not {measure!r}")
    figure, (axes,) = _figure()
    contexts = list(dict.fromkeys(point.context for point in found.points))
    sizes = sorted({point.size for point in found.points})
    for context, colour in zip(contexts, _COLOURS, strict=False):
        results = [point.accuracy for point in found.points if point.context == context]
        pairs = [(getattr(it, measure), getattr(it, f"{measure}_band")) for it in results]
        axes.plot(sizes, [value for value, _ in pairs], "o-", color=colour, markersize=3.5)
        low = [max(0, value - band) for value, band in pairs]
        high = [min(1, value + band) for value, band in pairs]
        axes.fill_between(sizes, low, high, color=colour, alpha=0.16, linewidth=0)
    axes.set(xscale="log", xlabel="distinct training queries", ylabel=_MEASURES[measure])
    # The last size may be too near the one before it for both to have a label.
    ticks = [size for size in sizes[:-1] if size * 1.7 < sizes[-1]] + sizes[-1:]
    axes.set_xticks(ticks, map(_short, ticks))
    axes.minorticks_off()
    axes.set_ylim(bottom=0)
    if measure != "mrr":
        axes.yaxis.set_major_formatter(_percent)
    axes.grid(alpha=0.25)
    _legend(axes, axes.lines, contexts)
    return figure
