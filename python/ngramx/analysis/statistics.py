"""The statistics of one log."""

import json
import math
from dataclasses import dataclass, field
from functools import partial
from statistics import linear_regression
from typing import TYPE_CHECKING, Any

from .. import _native, _options, _tasks
from .._sources import Source
from ..errors import MissingExtraError
from . import _files, _plots, _speech, _tables
from ._speech import Frequencies, Language

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RANKS_IN_A_DECADE = 20
_QUERIES = 1000
_VERBS = 10


@dataclass(frozen=True)
class Statistics:
    """What `stats` found. A query with a count of 3 is three copies. Lists are commonest first."""

    name: str
    queries: int
    distinct_queries: int
    tokens: int
    vocabulary: int
    entropy: float
    """Of one word, in bits."""
    zipf_slope: float | None
    """Of the least-squares line through `zipf` on log axes. One word has none."""
    growth_exponent: float
    """Of Heaps' law at the log's full size, which is the share of words that are in one query."""
    language: str | None
    verb_share: float | None
    """The ten commonest verb forms' share of all uses of verbs."""
    untagged: str | None = field(repr=False)
    """Why there are no parts of speech, if there are none."""
    zipf: list[tuple[int, int]] = field(repr=False)
    """Ranks, evenly spaced on a log axis so that the long tail does not rule, and their counts."""
    growth: list[tuple[float, float]] = field(repr=False)
    """The expected tokens and vocabulary of ever larger random samples of the queries."""
    lengths: dict[int, float] = field(repr=False)
    """The share of queries with each number of words."""
    parts_of_speech: dict[str, float] = field(repr=False)
    """Shares of the tokens."""
    words: Frequencies = field(repr=False)
    verbs: Frequencies = field(repr=False)
    characters: Frequencies = field(repr=False)
    total_characters: int = field(repr=False)
    commonest_queries: Frequencies = field(repr=False)
    """Up to 1,000."""

    @property
    def mean_length(self) -> float:
        """In words."""
        return self.tokens / self.queries

    def plot(self, kind: str | None = None) -> "Figure":
        """Draws `"zipf"`, `"growth"`, `"lengths"`, `"speech"`, `"verbs"`, `"characters"` or all.

        >>> ngramx.analysis.stats(["red shoes", "red boots"]).plot("zipf").savefig("zipf.png")
        """
        return _plots.statistics([self], kind)

    def _repr_html_(self) -> str:
        return _tables.summary([self]).html()


def stats(
    source: Source, *, language: Language = None, min_count: int = 1, **reading: Any
) -> Statistics:
    """Describes a log.

    Args:
        source: As `train` takes it.
        language: `"en"` or `"ru"` for the parts of speech, or `False` to leave them out. By
            default the script decides, and a missing tagger is noted in `.untagged`.
        min_count: Rarer words, characters and queries are counted, but are in no list.
        reading: `tokenizer`, `text`, `count`, `format`, `encoding`, `skip_bad_bytes` and
            `threads`, as in `train`.

    >>> found = ngramx.analysis.stats({"buy red shoes": 3, "shoes": 1})
    >>> found.words[0], found.lengths, found.verbs
    (('shoes', 4), {1: 0.25, 3: 0.75}, [('buy', 3)])
    """
    _speech.check(language)
    min_count = _options.whole("min_count", min_count)
    return describe(_files.read([source], reading)[0], language, min_count)


def describe(
    corpus: _files.Corpus, language: Language, min_count: int, *, lenient: bool = False
) -> Statistics:
    """If `lenient`, the tagger may be missing even for a language that was asked for."""
    info = corpus.counts.info
    census = json.loads(
        _tasks.call(partial(_native.analysis.census, corpus.counts._native, _QUERIES))
    )
    words, spectrum = census["words"], dict(census["spectrum"])
    tokens = _total(words)
    chosen = _speech.language_of(census["characters"]) if language is None else language or None
    parts: dict[str, Frequencies] = {}
    untagged = "there is no tagger for this script" if language is None else "none were asked for"
    try:
        parts = _speech.parts(words, chosen) if chosen else {}
    except MissingExtraError as error:
        if language and not lenient:
            raise
        untagged = str(error)
    verbs, zipf = parts.get("verb", []), _zipf(words)
    shares = {part: _total(members) / tokens for part, members in parts.items()}

    def listed(rows: Frequencies) -> Frequencies:
        return [(text, count) for text, count in rows if count >= min_count]

    return Statistics(
        name=corpus.name,
        queries=info["queries"],
        distinct_queries=info["distinct_queries"],
        tokens=tokens,
        vocabulary=len(words),
        entropy=math.fsum(count / tokens * math.log2(tokens / count) for _, count in words),
        zipf_slope=_slope(zipf),
        growth_exponent=spectrum.get(1, 0) / len(words),
        language=chosen,
        verb_share=_total(verbs[:_VERBS]) / _total(verbs) if verbs else None,
        untagged=None if parts else untagged,
        zipf=zipf,
        growth=_growth(spectrum, info["queries"], tokens),
        lengths={length: count / info["queries"] for length, count in census["lengths"]},
        parts_of_speech=dict(sorted(shares.items(), key=lambda item: (-item[1], item[0]))),
        words=listed(words),
        verbs=listed(verbs[:_VERBS]),
        characters=listed(census["characters"]),
        total_characters=_total(census["characters"]),
        commonest_queries=listed(census["queries"]),
    )


def _total(rows: Frequencies) -> int:
    return sum(count for _, count in rows)


def _zipf(words: Frequencies) -> list[tuple[int, int]]:
    steps = range(math.ceil(_RANKS_IN_A_DECADE * math.log10(len(words))))
    ranks = {round(10 ** (step / _RANKS_IN_A_DECADE)) for step in steps} | {len(words)}
    return [(rank, words[rank - 1][1]) for rank in sorted(ranks)]


def _slope(points: list[tuple[int, int]]) -> float | None:
    if len(points) < 2:
        return None
    ranks, counts = ([math.log(value) for value in axis] for axis in zip(*points, strict=True))
    return linear_regression(ranks, counts).slope


def _growth(spectrum: dict[int, int], queries: int, tokens: int) -> list[tuple[float, float]]:
    """Binomial interpolation (Good and Toulmin, 1956), which needs no order of the lines."""

    def vocabulary(share: float) -> float:
        missed = math.log1p(-share) if share < 1 else -math.inf
        return math.fsum(-words * math.expm1(uses * missed) for uses, words in spectrum.items())

    shares = [2 ** (-step / 2) for step in range(int(2 * math.log2(queries)), -1, -1)]
    return [(share * tokens, vocabulary(share)) for share in shares]
