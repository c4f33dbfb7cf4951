"""Lays results out as rows, for the command line, notebooks and the report."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _display
from .._display import label
from ..evaluation import Accuracy

if TYPE_CHECKING:
    from .contrasts import Contrast
    from .curves import Curve
    from .statistics import Statistics

_MEASURES = (
    "queries distinct_queries tokens vocabulary mean_length entropy zipf_slope growth_exponent "
    "language verb_share"
)


class Table(NamedTuple):
    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def html(self) -> str:
        def shown(row: Iterable[Any]) -> list[Any]:
            return [label(it, 200) if isinstance(it, str) else it for it in row]

        return _display.html(shown(self.header), map(shown, self.rows), len(self.rows))


def _by_key(name: str, header: list[str], columns: Sequence[Mapping[Any, Any]]) -> Table:
    keys = dict.fromkeys(key for column in columns for key in column)
    rows = [[key, *(column.get(key, 0.0) for column in columns)] for key in keys]
    return Table(name, [*header, "against"][: 1 + len(columns)], rows)


def _by_rank(name: str, header: list[str], lists: Sequence[Sequence[tuple[Any, Any]]]) -> Table:
    ranks = zip_longest(*lists, fillvalue=(None, None))
    names = [*header, *(f"against_{it}" for it in header)][: 2 * len(lists)]
    return Table(name, names, [[cell for pair in rank for cell in pair] for rank in ranks])


def summary(logs: Sequence["Statistics"]) -> Table:
    measures = [{name: getattr(log, name) for name in _MEASURES.split()} for log in logs]
    return _by_key("summary", ["measure", "value"], measures)


def statistics(logs: Sequence["Statistics"], k: int) -> list[Table]:
    """`k` limits the tables that quote the log."""
    lengths = _by_key("lengths", ["words", "share"], [log.lengths for log in logs])
    return [
        summary(logs),
        lengths._replace(rows=sorted(lengths.rows, key=lambda row: row[0])),
        _by_key("speech", ["part", "share"], [log.parts_of_speech for log in logs]),
        _by_rank("words", ["word", "count"], [log.words[:k] for log in logs]),
        _by_rank("verbs", ["verb", "count"], [log.verbs[:k] for log in logs]),
        _by_rank("characters", ["character", "count"], [log.characters[:k] for log in logs]),
        _by_rank("queries", ["query", "count"], [log.commonest_queries[:k] for log in logs]),
        _by_rank("zipf", ["rank", "count"], [log.zipf for log in logs]),
        _by_rank("growth", ["tokens", "vocabulary"], [log.growth for log in logs]),
    ]


def shifts(found: "Contrast") -> list[Table]:
    header = ["phrase", "uses", "against_uses", "ratio", "score", "p_value"]
    return [Table("rose", header, found.rose), Table("fell", header, found.fell)]


def curve(found: "Curve") -> Table:
    rows = [[point.size, point.context, *point.accuracy] for point in found.points]
    return Table("curve", ["size", "context", *Accuracy._fields], rows)
