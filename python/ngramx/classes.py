"""Classes of words: those that a model induces, and those that a user defines."""

from collections.abc import Sequence
from functools import cached_property
from typing import overload

from . import _display, _native, _options, _tasks
from .errors import OptionError

_LEVELS = ("coarse", "middle", "fine")


class Contexts:
    """A concept: the words seen at least `min_count` times in the gap of each of these patterns.

    >>> log = ["bmw tuning", "bmw price", "guitar tuning", "gold price"]
    >>> cars = ngramx.Contexts("[* tuning]", "[* price]")
    >>> ngramx.train(log, concepts={"cars": cars}).concepts
    {'cars': ('bmw',)}
    """

    def __init__(self, *patterns: str, min_count: int = 1) -> None:
        if not patterns:
            raise OptionError("Contexts needs at least one pattern")
        self.patterns = tuple(_options.word("each pattern", pattern) for pattern in patterns)
        self.min_count = _options.whole("min_count", min_count)

    def __repr__(self) -> str:
        return f"Contexts({', '.join(map(repr, self.patterns))}, min_count={self.min_count})"


class Classes(Sequence[tuple[str, ...]]):
    """Induced classes, each with its commonest words first. Rare words are in none.

    >>> classes = ngramx.demo(generalize=True).classes
    >>> "download" in classes[classes.of("Download")]
    True
    """

    def __init__(self, model: _native.Model, level: int | None = None) -> None:
        self._model, self._level = model, level

    @cached_property
    def _classes(self) -> list[tuple[str, ...]]:
        return list(map(tuple, self._model._classes(self._level)))

    def __len__(self) -> int:
        return len(self._classes)

    @overload
    def __getitem__(self, index: int) -> tuple[str, ...]: ...
    @overload
    def __getitem__(self, index: slice) -> list[tuple[str, ...]]: ...
    def __getitem__(self, index: int | slice) -> tuple[str, ...] | list[tuple[str, ...]]:
        return self._classes[index]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, words in enumerate(self) for word in words}

    def of(self, word: str) -> int | None:
        """The number of a word's class, or `None` for a rare or unknown word."""
        known = self._model._word_id(word)
        return None if known is None else self._numbers.get(self._model._word(known))

    def level(self, name: str) -> Classes:
        """The `"coarse"`, `"middle"` or `"fine"` classes: up to 64, 256 or 1,024 of them."""
        if name not in _LEVELS:
            raise OptionError(f"the level must be one of {', '.join(_LEVELS)}, not {name!r}")
        return Classes(self._model, _LEVELS.index(name))

    def __repr__(self) -> str:
        return f"<ngramx.Classes: {len(self):,}, with {sum(map(len, self)):,} words>"

    def _repr_html_(self) -> str:
        return _display.html(*_display.class_table(enumerate(self)), len(self))


def induce(counts: _native.Counts, level: str, job: _native.Job) -> list[tuple[str, ...]]:
    """One level of classes, without the rest of a generalised model."""
    task = _native.induce_classes(counts, _LEVELS.index(level), job)
    return list(map(tuple, _tasks.run(job, task)))
