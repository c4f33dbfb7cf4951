"""Groups words by the frames that they take."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, overload

from .. import _display, _native, _options, _tasks
from ..errors import InputError, LimitError
from ._length import Described

Frame = str | Sequence[str]
Pairs = Iterable[tuple[str, Frame] | tuple[str, Frame, int]] | Mapping[tuple[str, Frame], int]

_MAX_PAIRS = 1_000_000
_MAX_COUNT = 2**64 - 1


class FrameClass(NamedTuple):
    """The words of one class, and their frames with counts. The commonest come first."""

    words: tuple[str, ...]
    frames: dict[str, int]


class FrameClasses(Described, Sequence[FrameClass]):
    """The classes from `classes`, the most used first. The flat grammar has a single class."""

    def __init__(self, profiles: dict[str, Counter[str]], found: dict[str, Any]) -> None:
        super().__init__(found)
        labels = dict(zip(profiles, found["classes"], strict=True))
        words: dict[int, list[str]] = defaultdict(list)
        frames: dict[int, Counter[str]] = defaultdict(Counter)
        for word in sorted(profiles, key=lambda word: -profiles[word].total()):
            words[labels[word]].append(word)
            frames[labels[word]].update(dict(sorted(profiles[word].items())))
        self._classes = [
            FrameClass(tuple(words[label]), dict(frames[label].most_common()))
            for label in sorted(words, key=lambda label: -frames[label].total())
        ]
        self._numbers = {word: at for at, group in enumerate(self) for word in group.words}

    def __len__(self) -> int:
        return len(self._classes)

    @overload
    def __getitem__(self, index: int) -> FrameClass: ...
    @overload
    def __getitem__(self, index: slice) -> list[FrameClass]: ...
    def __getitem__(self, index: int | slice) -> FrameClass | list[FrameClass]:
        return self._classes[index]

    def of(self, word: str) -> int | None:
        """The number of a word's class, or `None` if it was in no pair."""
        return self._numbers.get(word)

    def __repr__(self) -> str:
        return (
            f"<ngramx.grammar.FrameClasses: {len(self)}, "
            f"{self.bits:,.1f} bits against {self.flat_bits:,.1f} flat>"
        )

    def _repr_html_(self) -> str:
        return _display.html(*_display.class_table(enumerate(it.words for it in self)), len(self))


def classes(pairs: Pairs, *, seed: int = 0, seconds: float = 30) -> FrameClasses:
    """Groups words by their frames. Description length chooses the number of classes, up to 63.

    Args:
        pairs: `(word, frame)` for each occurrence, or `(word, frame, count)`, or a mapping of
            pairs to counts. A frame is a string, or strings to be joined by spaces.
        seed: The same seed gives the same classes, unless `timed_out` is set on the result.
        seconds: The time limit of the search.

    >>> pairs = [("said", "clause"), ("knew", "clause"), ("took", "object"), ("hit", "object")]
    >>> sorted(group.words for group in ngramx.grammar.classes(pairs * 20))
    [('hit', 'took'), ('knew', 'said')]
    """
    search = _options.whole("seed", seed), _options.number("seconds", seconds)
    tally, profiles = _tally(pairs), defaultdict[str, Counter[str]](Counter)
    # Sorted, so that the order of the pairs cannot change the result.
    for (word, frame), count in sorted(tally.items()):
        profiles[word][frame] = count
    numbers = {frame: at for at, frame in enumerate(sorted({frame for _, frame in tally}))}
    rows = [{numbers[it]: min(n, _MAX_COUNT) for it, n in row.items()} for row in profiles.values()]
    found = _tasks.call(partial(_native.grammar.frame_classes, rows, *search))
    return FrameClasses(profiles, json.loads(found))


def _tally(pairs: Any) -> Counter[tuple[str, str]]:
    if isinstance(pairs, Mapping):
        pairs = ((*key, n) if isinstance(key, tuple) else key for key, n in pairs.items())
    elif isinstance(pairs, str) or not isinstance(pairs, Iterable):
        raise InputError(f"expected pairs of a word and a frame, not {pairs!r:.80}")
    tally = Counter[tuple[str, str]]()
    for number, pair in enumerate(pairs, 1):
        match pair:
            case [str(word), str(parts) | list(parts) | tuple(parts), *count] if len(
                count
            ) < 2 and all(isinstance(part, str) for part in parts):
                frame = parts if isinstance(parts, str) else " ".join(parts)
                tally[word, frame] += _options.whole("a count", count[0]) if count else 1
            case _:
                raise InputError(f"item {number}: expected a word and a frame, not {pair!r:.80}")
        if len(tally) > _MAX_PAIRS:
            raise LimitError(f"there are over {_MAX_PAIRS:,} distinct pairs: drop the rare ones")
    return +tally
