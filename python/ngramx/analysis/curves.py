"""How does missing-word accuracy grow with the training queries?"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _options
from .._sources import Source
from ..errors import InputError, OptionError
from ..evaluation import Accuracy, evaluate
from ..training import train
from . import _files, _plots, _tables
from ._sampling import Shuffle

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CONTEXTS = ("left", "right", "both")
_FIRST_SIZE = 3000
_HELD_OUT = 10_000


class Point(NamedTuple):
    """The accuracy of one model, shown one context."""

    size: int
    """The distinct queries that it was trained on."""
    context: str
    accuracy: Accuracy


@dataclass(frozen=True)
class Curve:
    """What `learning_curve` found, by size and then by context."""

    points: list[Point]

    def plot(self, measure: str = "top1") -> "Figure":
        """Draws `"top1"`, `"top10"` or `"mrr"` for each context, with three-sigma bands.

        >>> log = [f"buy {number} red shoes" for number in range(100)]
        >>> ngramx.analysis.learning_curve(log).plot("top10").savefig("curve.png")
        """
        return _plots.curve(self, measure)

    def _repr_html_(self) -> str:
        return _tables.curve(self).html()


def learning_curve(
    source: Source,
    sizes: Iterable[int] | None = None,
    *,
    test: Source | None = None,
    held_out: int | None = None,
    contexts: Iterable[str] = _CONTEXTS,
    order: int = 5,
    weights: str = "once",
    seed: int = 0,
    **reading: Any,
) -> Curve:
    """Trains on ever larger samples of a log, and runs `evaluate` on queries that none holds.

    Args:
        source: As `train` takes it.
        sizes: In distinct queries. By default they double from 3,000, or from less in a small
            log, and end with all that is not held out. Each sample holds the smaller ones.
        test: The queries to test on, each once. Any that `source` has are not trained on.
        held_out: How many distinct queries to test on. By default all of `test`, or else a tenth
            of `source`, up to 10,000.
        contexts: Any of `"left"`, `"right"` and `"both"`.
        order: As in `train`.
        weights: As in `train`. The default suits a test on new queries.
        seed: Chooses the samples, which do not depend on the order of the lines.
        reading: As in `stats`.

    >>> log = [f"buy {number} red shoes" for number in range(100)]
    >>> curve = ngramx.analysis.learning_curve(log, [10, 80], contexts=["both"])
    >>> [(point.size, point.accuracy.top1) for point in curve.points]
    [(10, 0.75), (80, 0.75)]
    """
    sides = list(dict.fromkeys(_options.word("each context", it) for it in _listed(contexts)))
    if not sides or not set(sides) <= set(_CONTEXTS):
        raise OptionError(f"contexts must list any of {', '.join(_CONTEXTS)}, not {contexts!r}")
    wanted = None if sizes is None else {_options.whole("each size", it) for it in _listed(sizes)}
    held_out, seed = _options.whole_or_none("held_out", held_out), _options.whole("seed", seed)
    if held_out == 0 or (wanted is not None and min(wanted, default=0) == 0):
        raise OptionError("held_out must be 1 or more, and sizes a list of such numbers")
    # A mistake in these should not wait for a large log to be read.
    _options.settings(order, None, "kneser-ney", weights, None, None)

    sources = [source] if test is None else [source, test]
    log, *given = (corpus.counts for corpus in _files.read(sources, reading))
    training, threads = Shuffle(log, seed, *given), reading.get("threads")
    if given:
        start = 0
        tests = Shuffle(given[0], seed).take(0, held_out or len(given[0]), threads)
    else:
        start = held_out or usual_held_out(len(training))
        tests = training.take(0, min(start, len(training)), threads)
    available = len(training) - start
    if available < 1:
        raise InputError("no query is left to train on, once those of the test are held out")
    if wanted and max(wanted) > available:
        raise OptionError(f"a size of {max(wanted):,} is more than the {available:,} not held out")

    points = []
    for size in sorted(wanted or _doubling(available)):
        sample = training.take(start, size, threads, once=False)
        model = train(sample, order, weights=weights, threads=threads)
        points += [
            Point(size, side, evaluate(model, tests, context=side, threads=threads))
            for side in sides
        ]
    return Curve(points)


def usual_held_out(queries: int) -> int:
    return min(_HELD_OUT, max(1, queries // 10))


def _listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []


def _doubling(available: int) -> list[int]:
    sizes, size = [], max(1, min(_FIRST_SIZE, available // 8))
    # A size just below the last would cost as much, and show nothing more.
    while size * 1.2 < available:
        sizes.append(size)
        size *= 2
    return [*sizes, available]
