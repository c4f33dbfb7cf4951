"""Two logs side by side."""

import json
import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _native, _options, _tasks
from .._sources import Source
from ..training import train
from . import _files, _plots, _speech, _tables
from ._speech import Language
from .statistics import Statistics, describe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LONGEST_PHRASE = 3
_SIGNIFICANCE = 0.05


class Shift(NamedTuple):
    """A phrase whose rate, which is its count over a log's words, differs between two logs."""

    phrase: str
    uses: int
    against_uses: int
    ratio: float
    """Of the first rate to the second. A count of zero is taken as a half."""
    score: float
    """Dunning's log-likelihood ratio G²."""
    p_value: float
    """Multiplied by the number of phrases that were tested, as Bonferroni's correction asks."""


@dataclass(frozen=True)
class Contrast:
    """What `contrast` found. Phrases are listed by significance, while p is under 0.05."""

    first: Statistics
    against: Statistics
    rose: list[Shift]
    """The phrases that are commoner in `first`."""
    fell: list[Shift]

    def plot(self, kind: str | None = None) -> "Figure":
        """Draws both logs as `Statistics.plot` does one. `"shifts"` draws the phrases.

        >>> found = ngramx.analysis.contrast({"sun cream": 90}, {"snow boots": 70})
        >>> found.plot("shifts").savefig("shifts.png")
        """
        if kind == "shifts":
            return _plots.shifts(self)
        return _plots.statistics([self.first, self.against], kind)

    def _repr_html_(self) -> str:
        tables = [_tables.summary([self.first, self.against]), *_tables.shifts(self)]
        return "".join(table.html() for table in tables)


def contrast(
    source: Source,
    against: Source,
    k: int = 20,
    *,
    language: Language = None,
    min_count: int = 5,
    **reading: Any,
) -> Contrast:
    """Describes two logs, and finds the phrases of up to three words that differ most.

    Args:
        source: Such as this month's log.
        against: Such as last month's.
        k: The most phrases to list in each direction.
        language: As in `stats`. By default each log's script decides.
        min_count: As in `stats`. A phrase must be seen this often in one of the logs.
        reading: As in `stats`, for each source that is not `Counts`.

    >>> july, january = {"sun cream": 90, "news": 100}, {"sun cream": 5, "news": 100}
    >>> ngramx.analysis.contrast(july, january).rose[0][:3]
    ('sun cream', 90, 5)
    """
    _speech.check(language)
    k, min_count = _options.whole("k", k), _options.whole("min_count", min_count)
    corpora = _files.read([source, against], reading)
    described = [describe(corpus, language, min_count) for corpus in corpora]
    return compare(corpora, described, k, min_count, reading.get("threads"))


def compare(
    corpora: list[_files.Corpus],
    described: list[Statistics],
    k: int,
    min_count: int,
    threads: int | None,
) -> Contrast:
    one, other = (train(corpus.counts, _LONGEST_PHRASE, threads=threads) for corpus in corpora)
    first, against = described
    found = json.loads(_tasks.call(partial(_native.analysis.shifts, one, other, k, min_count)))

    def shift(phrase: str, counts: list[int], score: float) -> Shift:
        ratio = (counts[0] or 0.5) / first.tokens / ((counts[1] or 0.5) / against.tokens)
        p_value = found["tested"] * math.erfc(math.sqrt(score / 2))
        return Shift(phrase, counts[0], counts[1], ratio, score, p_value)

    def significant(rows: list[dict[str, Any]]) -> list[Shift]:
        return [it for it in (shift(**row) for row in rows) if it.p_value < _SIGNIFICANCE]

    return Contrast(first, against, significant(found["rose"]), significant(found["fell"]))
