"""The report's cards for what is counted. The statistics that they get list nothing rare."""

from collections.abc import Callable, Iterator, Sequence

from .. import _display
from . import _plots, _tables
from ._page import Card, columns, svg
from ._speech import Frequencies
from ._tables import Table
from .contrasts import Contrast, Shift
from .statistics import Statistics

Logs = Sequence[Statistics]

ROWS = 12
_MEASURES = {
    "mean_length": "words in a query",
    "tokens": "words",
    "vocabulary": "different words",
    "entropy": "word entropy, bits",
    "zipf_slope": "Zipf slope",
    "verb_share": "share of the ten commonest verbs",
}


def figures(log: Statistics) -> dict[str, str]:
    return {
        "queries": f"{log.queries:,}",
        "distinct queries": f"{log.distinct_queries:,}",
        "words": f"{log.tokens:,}",
        "different words": f"{log.vocabulary:,}",
        "words in a query": f"{log.mean_length:.2f}",
        "entropy of a word": f"{log.entropy:.2f} bits",
    }


def _each(logs: Logs, fact: Callable[[Statistics], str]) -> str:
    """One fact about every log, as a sentence."""
    if len(logs) == 1:
        return f"Here {fact(logs[0])}."
    return " ".join(f"In {log.name}, {fact(log)}." for log in logs)


def _slope(log: Statistics) -> str:
    return "there is one word" if log.zipf_slope is None else f"it is {log.zipf_slope:.2f}"


def _usual_length(log: Statistics) -> str:
    length, share = max(log.lengths.items(), key=lambda item: item[1])
    return f"the commonest length is {length}, at {share:.0%}"


def _leading_part(log: Statistics) -> str:
    if log.untagged:
        return f"the parts of speech are left out: {log.untagged}"
    part, share = next(iter(log.parts_of_speech.items()))
    return f'"{part}" leads, at {share:.0%}'


def _verb_share(log: Statistics) -> str:
    if log.verb_share is None:
        return "no word is tagged as a verb"
    return f"they make up {log.verb_share:.0%}"


def statistics(logs: Logs) -> Iterator[Card]:
    def card(kind: str, meaning: str, fact: Callable[[Statistics], str], draw: bool = True) -> Card:
        picture = svg(_plots.statistics(logs, kind)) if draw else ""
        return Card(_plots.PANELS[kind][0], f"{meaning} {_each(logs, fact)}", picture)

    yield card(
        "zipf",
        "How fast counts fall from the commonest word to the rarest. Zipf's law is a slope of -1.",
        _slope,
    )
    yield card(
        "growth",
        "How many different words a random sample of each size holds.",
        lambda log: f"{log.growth_exponent:.0%} of the vocabulary is in just one query",
    )
    yield card("lengths", "How many words a query has.", _usual_length)
    yield card(
        "characters",
        "The commonest characters, spaces aside.",
        lambda log: f"a word has {log.total_characters / log.tokens:.1f} on average",
    )
    yield card(
        "speech",
        "Each word counts as its likeliest part of speech, whatever its context.",
        _leading_part,
        any(log.parts_of_speech for log in logs),
    )
    yield card(
        "verbs",
        "How much of all use of verbs goes to ten forms.",
        _verb_share,
        any(log.verbs for log in logs),
    )


def commonest(log: Statistics, phrases: Frequencies) -> Card:
    lists = {"word": log.words, "three-word phrase": phrases, "whole query": log.commonest_queries}
    tables = [Table(name, [name, "count"], it[:ROWS]).html() for name, it in lists.items() if it]
    sentence = f"The words, phrases and queries that {log.name} repeats most."
    empty = "" if tables else " None is common enough to quote."
    return Card("The commonest", sentence + empty, columns(tables), wide=True)


def contrast(found: Contrast) -> Iterator[Card]:
    logs = [found.first, found.against]
    names = [_display.label(log.name, 24) for log in logs]
    rows = [
        [_MEASURES.get(name, name.replace("_", " ")), *values]
        for name, *values in _tables.summary(logs).rows
        if name != "language"
    ]
    yield Card(
        "Side by side",
        "The two logs' main figures. Entropy is the bits that one word costs, out of context. "
        "The growth exponent is the slope at which the vocabulary's curve ends.",
        Table("summary", ["", *names], rows).html(),
        wide=True,
    )
    if not (found.rose or found.fell):
        sentence = "No phrase that is common enough to quote differs by more than chance."
        yield Card("What differs most", sentence, wide=True)
        return

    def table(shifts: list[Shift], side: int) -> str:
        def times(shift: Shift) -> str:
            if not (shift.uses and shift.against_uses):
                return ("new", "gone")[side]
            ratio = max(shift.ratio, 1 / shift.ratio)
            return f"{ratio:,.{int(ratio < 10)}f}×"

        rows = [[*shift[:3], times(shift)] for shift in shifts]
        return Table("", [("rose", "fell")[side], *names, "by"], rows).html()

    yield Card(
        "What differs most",
        f"The phrases of up to three words that rose and fell most significantly from {names[1]} "
        f"to {names[0]}, by the log-likelihood ratio G². The tables give their counts, and the "
        "ratio of their rates.",
        svg(found.plot("shifts")) + columns([table(found.rose, 0), table(found.fell, 1)]),
        wide=True,
    )
