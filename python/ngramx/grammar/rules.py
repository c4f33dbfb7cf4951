"""An induced grammar: its rules, its parses, and how it does on other text."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from .. import _display, _native, _tasks, counts
from .._sources import Source
from ._length import Described
from .tree import Tree

_WORDS_IN_A_NAME = 3


class Rule(NamedTuple):
    """One rule, with how often the sentences use it."""

    left: str
    right: tuple[str, ...]
    """One or two nonterminals, or a word, or a class as its first words in braces."""
    uses: int
    words: tuple[str, ...] | None
    """What a terminal stands for: `()` for the words in no class. `None` if there is none."""

    def __str__(self) -> str:
        return f"{self.left} -> {' '.join(self.right)}"


class Coverage(NamedTuple):
    """How a grammar does on held-out sentences, which are counted with their repeats."""

    sentences: int
    parsed: int
    share: float
    shuffled_share: float
    """The share parsed with their words shuffled. If as high, acceptance ignores word order."""
    bits_per_word: float | None
    """Of the parsed sentences' likeliest trees. Over classes, it pays for the class alone."""
    flat_bits_per_word: float | None
    too_long: int
    left_out: int

    def _repr_html_(self) -> str:
        return _display.html(self._fields, [self], 1)


def _class_name(words: tuple[str, ...]) -> str:
    more = " …" if len(words) > _WORDS_IN_A_NAME else ""
    return f"{{{' '.join(words[:_WORDS_IN_A_NAME])}{more}}}" if words else "{other words}"


class Grammar(Described):
    """A probabilistic context-free grammar, from `induce`.

    Attributes:
        rules: By left side, the commonest first. `S` starts, and `N1` is the most used other.
        classes: The word classes that are its terminals, or `None` if the words are.
        sentences: How many it learned from, with repeats. The bits describe those.
        too_long, left_out: How many others had over 64 words, or fell outside the sample.
    """

    def __init__(
        self,
        native: _native.grammar.Grammar,
        classes: Sequence[tuple[str, ...]] | None,
        tokenizer: str,
    ) -> None:
        super().__init__(found := json.loads(native.summary()))
        self._native, self._tokenizer, self.classes = native, tokenizer, classes
        self.sentences: int = found["sentences"]
        self.too_long: int = found["too_long"]
        self.left_out: int = found["left_out"]

        rows, uses = native.rules(), Counter[int]()
        for left, *_, count in rows:
            uses[left] += count
        order = sorted(uses, key=lambda label: (label != 0, -uses[label]))
        self._names = {label: f"N{at}" if at else "S" for at, label in enumerate(order)}
        rows.sort(key=lambda row: (order.index(row[0]), -row[3]))
        terminals = [(word,) for word in native.words()] if classes is None else [*classes, ()]

        def rule(left: int, labels: list[int], terminal: int | None, count: int) -> Rule:
            if terminal is None:
                return Rule(self._names[left], tuple(self._names[it] for it in labels), count, None)
            words = terminals[terminal]
            right = words if classes is None else (_class_name(words),)
            return Rule(self._names[left], right, count, words)

        self.rules: tuple[Rule, ...] = tuple(rule(*row) for row in rows)

    def accepts(self, text: str) -> bool:
        """Whether the rules derive the text.

        >>> grammar = ngramx.grammar.induce({"red shoes": 20, "red boots": 20})
        >>> grammar.accepts("Red boots"), grammar.accepts("boots red")
        (True, False)
        """
        return self._native.parse(text) is not None

    def parse(self, text: str) -> Tree | None:
        """The likeliest tree, or `None`. More than 64 words raise `LimitError`.

        >>> ngramx.grammar.induce({"red shoes": 20, "red boots": 20}).parse("red boots").words
        ('red', 'boots')
        """
        branches = self._native.parse(text)
        return None if branches is None else self._tree(iter(branches))

    def _tree(self, branches: Iterator[tuple[int, int, str]]) -> Tree:
        label, subtrees, word = next(branches)
        children = tuple(self._tree(branches) for _ in range(subtrees))
        return Tree(self._names[label], children or (word,))

    def coverage(self, source: Source, **reading: Any) -> Coverage:
        """Parses held-out sentences, or a sample of 100,000 words. `reading` is as for `count`.

        >>> grammar = ngramx.grammar.induce({"red shoes": 20, "red boots": 20})
        >>> grammar.coverage(["red boots", "boots red"]).share
        0.5
        """
        held_out = counts.count(source, **{"tokenizer": self._tokenizer, **reading})
        found = json.loads(_tasks.call(partial(self._native.coverage, held_out._native)))
        total, words = found["sentences"], found["words"]
        return Coverage(
            total,
            found["parsed"],
            found["parsed"] / total,
            found["shuffled"] / total,
            found["bits"] / words if words else None,
            found["flat_bits"] / words if words else None,
            found["too_long"],
            found["left_out"],
        )

    def __str__(self) -> str:
        return "\n".join(map(str, self.rules))

    def __repr__(self) -> str:
        return (
            f"<ngramx.grammar.Grammar: {len(self.rules):,} rules, "
            f"{self.bits:,.1f} bits against {self.flat_bits:,.1f} flat>"
        )

    def _repr_html_(self) -> str:
        rows = ([str(rule), rule.uses] for rule in self.rules)
        return _display.html(["rule", "uses"], rows, len(self.rules))
