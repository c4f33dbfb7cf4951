"""The report's cards for what is learnt from a log.

Models learn from rare words too. So a word or a character is shown only if the statistics, which
list nothing rare, have it, and words that never stood together are set apart by commas.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from .. import _options, grammar, vectors
from .._display import label
from ..classes import induce
from ..counts import Counts
from ..errors import InputError
from ..model import Model
from ..similarity import ContextIndex
from ..training import train
from ._counted import ROWS
from ._page import Card, columns, svg
from ._sampling import Shuffle
from ._speech import Frequencies
from ._tables import Table
from .curves import learning_curve, usual_held_out
from .statistics import Statistics

# In words. They bound the time that a large log takes.
_SAMPLE, _CHARACTER_SAMPLE, _TEST = 1_000_000, 200_000, 12_000
_MAP_WORDS, _MAP_CHARACTERS = 200, 70
_TREES, _TREE_WORDS = 6, range(2, 6)
# Vectors of rarer words are noise, whatever may be quoted.
_LEAST_FOR_A_VECTOR = 3


class Study:
    """Each public method gives cards, or raises `InputError` if the log is too small for them."""

    def __init__(
        self,
        counts: Counts,
        log: Statistics,
        phrases: Frequencies,
        seconds: float,
        seed: int,
        threads: int | None,
    ) -> None:
        self._counts, self._log, self._phrases = counts, log, phrases
        self._seconds, self._seed, self._threads = seconds, seed, threads
        self._quotable, self._shuffle = dict(log.words), Shuffle(counts, seed)
        self._held_out = min(usual_held_out(len(counts)), self._queries_in(_TEST))

    def _queries_in(self, words: int) -> int:
        return max(1, round(words / self._log.mean_length))

    def _sample(self, words: int) -> Counts:
        """Each query once, so that a few popular ones do not decide what is learnt."""
        return self._shuffle.take(self._held_out, self._queries_in(words), self._threads)

    @cached_property
    def _training(self) -> Counts:
        return self._sample(_SAMPLE)

    @cached_property
    def _model(self) -> Model:
        return train(self._training, 3, threads=self._threads)

    def _classes(self, *levels: str) -> list[tuple[str, ...]]:
        """Of the first of these levels that the log is large enough for."""
        found = (induce(self._training._native, it, _options.job(self._threads)) for it in levels)
        return next(filter(None, found), [])

    def _listed(self, words: Iterable[str], most: int) -> str:
        shown = islice(filter(self._quotable.__contains__, words), most)
        return ", ".join(label(word, 24) for word in shown)

    def curves(self) -> Iterator[Card]:
        found = learning_curve(
            self._counts, held_out=self._held_out, seed=self._seed, threads=self._threads
        )
        size, _, best = found.points[-1]
        yield Card(
            "Guessing a missing word",
            f"A word is hidden in each of {best.gaps:,} places in queries that no model saw, and "
            "is guessed from the words to its left, to its right or both. Trained on "
            f"{size:,} queries and shown both, the first guess is right in {best.top1:.1%}.",
            svg(found.plot("top1")),
        )
        yield Card(
            "With ten guesses",
            f"The same test with ten guesses reaches {best.top10:.1%}. Bands are three standard "
            "errors. A curve that still climbs means that more queries would help.",
            svg(found.plot("top10")),
        )

    def neighbours(self) -> Iterator[Card]:
        index = ContextIndex(self._model, measure="cosine", min_count=_LEAST_FOR_A_VECTOR)
        known, rows = set(index.words), []
        # The very commonest words stand beside everything, so these are spread over the ranks.
        words = list(islice((it for it in self._quotable if it.isalpha() and it in known), 400))
        for word in words[:: max(1, len(words) // (2 * ROWS))]:
            if listed := self._listed((other for other, _ in index.similar(word, 30)), 5):
                rows.append([label(word, 24), listed])
        yield Card(
            "Similar words",
            "Common words, each with the words that keep the most similar company: the cosine of "
            "their PPMI contexts, two words to each side.",
            _table(["word", "nearest first"], rows[: 2 * ROWS]),
        )

    def classes(self) -> Iterator[Card]:
        def weight(words: tuple[str, ...]) -> int:
            """Favours a class with several common words over one with a single very common one."""
            return sum(self._quotable.get(word, 0) for word in words[3:12])

        found = sorted(self._classes("middle", "fine"), key=weight, reverse=True)
        rows = [[len(words), listed] for words in found if (listed := self._listed(words, 6))]
        yield Card(
            "Induced classes",
            f"Words that can stand in the same places, found with no dictionary. These are the "
            f"most used of {len(found):,} classes.",
            _table(["size", "commonest words"], rows[: 2 * ROWS]),
        )

    def _map(self, model: Model, quotable: Iterable[str], most: int) -> str:
        found = vectors.embed(model, min_count=_LEAST_FOR_A_VECTOR, seed=self._seed)
        words = list(islice(filter(set(found.words).__contains__, quotable), most))
        if len(words) < 3:
            raise InputError("too few words to map")
        return svg(found.map(words=words, seed=self._seed).plot())

    def word_map(self) -> Iterator[Card]:
        yield Card(
            "A map of the words",
            "The commonest words, placed by t-SNE so that those with similar contexts lie "
            "together. Only nearness means anything.",
            self._map(self._model, self._quotable, _MAP_WORDS),
            wide=True,
        )

    def character_map(self) -> Iterator[Card]:
        sample = iter(self._sample(_CHARACTER_SAMPLE))
        model = train(sample, 2, tokenizer="chars", threads=self._threads)
        yield Card(
            "A map of the characters",
            "The commonest characters, placed in the same way by those next to them. Look for "
            "groups of digits, of vowels and of each script.",
            self._map(model, dict(self._log.characters), _MAP_CHARACTERS),
        )

    def _rule(self, rule: grammar.Rule) -> str:
        if rule.words is None:
            return " ".join(rule.right)
        listed = self._listed(rule.words, 3) or "rare words"
        return f"{{{listed}{', …' if len(rule.words) > 3 else ''}}}"

    def rules(self) -> Iterator[Card]:
        found = grammar.induce(
            self._training,
            seed=self._seed,
            classes=self._classes("coarse", "middle", "fine") or False,
            seconds=self._seconds,
            threads=self._threads,
        )
        most_used = sorted(found.rules, key=lambda rule: -rule.uses)[: ROWS + 4]
        rows = [[f"{rule.left} → {self._rule(rule)}", rule.uses] for rule in most_used]
        held_out = found.coverage(self._shuffle.take(0, self._held_out, self._threads))
        yield Card(
            "A grammar",
            f"The most used of {len(found.rules):,} rules, chosen by minimum description length. "
            f"They describe {found.sentences:,} queries in {found.bits:,.0f} bits, against "
            f"{found.flat_bits:,.0f} for a flat grammar. They parse {held_out.share:.0%} of "
            f"held-out queries, and {held_out.shuffled_share:.0%} with the words shuffled. "
            "S is a query, and braces hold a class."
            + (" The time limit cut the search short." if found.timed_out else ""),
            _table(["rule", "uses"], rows),
        )
        texts = dict(self._log.commonest_queries + self._phrases)
        parses = (found.parse(it) for it in texts if len(it.split(" ")) in _TREE_WORDS)
        # The longer ones show more structure.
        trees = sorted(islice(filter(None, parses), 60), key=lambda tree: -len(tree.words))
        yield Card(
            "Parse trees",
            "How that grammar takes common queries and phrases apart."
            + ("" if trees else " It parses none that is common enough to quote."),
            columns((tree.svg() for tree in trees[:_TREES]), "trees"),
            wide=True,
        )


def _table(header: list[str], rows: Sequence[Sequence[object]]) -> str:
    if not rows:
        raise InputError("nothing is common enough to quote")
    return Table("", header, rows).html()
