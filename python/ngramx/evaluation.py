"""The missing-word test."""

import json
import math
from functools import partial
from typing import NamedTuple, Unpack

from . import _display, _native, _options
from ._sources import Reading, Source, Sources
from .errors import OptionError
from .model import Model

_SIGMAS = 3


class Accuracy(NamedTuple):
    """Shares of the gaps, from 0 to 1. A band is three standard errors, to either side."""

    top1: float
    top10: float
    mrr: float
    """The mean reciprocal rank. An answer below the best 100 counts as 0."""
    top1_band: float
    top10_band: float
    mrr_band: float
    gaps: int
    queries: int

    def _repr_html_(self) -> str:
        return _display.html(self._fields, [self], 1)


class Comparison(NamedTuple):
    """Two models on the same gaps."""

    first: Accuracy
    second: Accuracy
    gain: Accuracy
    """The second less the first. Pairing makes its bands narrower than theirs would suggest."""

    @property
    def differ(self) -> bool:
        """Whether the gain in mean reciprocal rank is outside its band."""
        return abs(self.gain.mrr) > self.gain.mrr_band

    @property
    def p_value(self) -> float:
        """The chance of so large a gain or loss in mean reciprocal rank, if neither is better."""
        error = self.gain.mrr_band / _SIGMAS
        return math.erfc(abs(self.gain.mrr) / error / math.sqrt(2)) if error else 1.0 - self.differ

    def _repr_html_(self) -> str:
        rows = ([name, *row] for name, row in zip(self._fields, self, strict=True))
        return _display.html(["", *Accuracy._fields], rows, len(self))


def _run(
    models: list[Model], source: Source, context: str, threads: int | None, reading: Reading
) -> list[Accuracy]:
    if not all(isinstance(model, Model) for model in models):
        raise OptionError("expected a Model: open a file with load")
    second, shown = next(iter(models[1:]), None), _options.word("context", context)
    sources = Sources(source, _options.job(threads), reading)
    found = json.loads(sources.run(partial(_native.evaluate, models[0], second, shown)))
    return [
        Accuracy._make(
            [
                *(estimate["value"] for estimate in row),
                *(_SIGMAS * estimate["error"] for estimate in row),
                found["gaps"],
                found["queries"],
            ]
        )
        for row in found["measures"]
    ]


def evaluate(
    model: Model,
    source: Source,
    *,
    context: str = "both",
    threads: int | None = None,
    **reading: Unpack[Reading],
) -> Accuracy:
    """Hides each word of every query of two or more words, and has the model fill it.

    Args:
        model: An answer that it does not know is a miss.
        source: Held-out text, as `train` takes it, with the same options.
        context: The sides of the gap that the model sees: `"left"`, `"right"` or `"both"`.

    >>> result = ngramx.evaluate(ngramx.demo(), ["download without registration", "xyzzy plugh"])
    >>> result.gaps, result.top1
    (5, 0.6)
    """
    return _run([model], source, context, threads, reading)[0]


def compare(
    first: Model,
    second: Model,
    source: Source,
    *,
    context: str = "both",
    threads: int | None = None,
    **reading: Unpack[Reading],
) -> Comparison:
    """Says whether two models really differ, by a paired test on the gaps of `evaluate`.

    >>> ngramx.compare(ngramx.demo(), ngramx.demo(), ["how to tie a tie", "скачать без смс"]).differ
    False
    """
    return Comparison(*_run([first, second], source, context, threads, reading))
