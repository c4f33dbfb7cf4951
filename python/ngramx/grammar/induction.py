"""Chooses the terminals, and runs the search."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Literal

from .. import _native, _options, _tasks, counts
from .._sources import Source
from ..classes import induce as induce_classes
from ..errors import OptionError
from .rules import Grammar

# With more, most words are too rare to show how they behave.
_MOST_WORDS_AS_TERMINALS = 200


def induce(
    sentences: Source,
    *,
    seed: int = 0,
    classes: Iterable[Iterable[str]] | Literal[False] | None = None,
    seconds: float = 30,
    sample: int = 30_000,
    threads: int | None = None,
    **reading: Any,
) -> Grammar:
    """Searches for the grammar that describes itself and the sentences in the fewest bits.

    Args:
        sentences: Any source that `train` takes. Sentences of over 64 words are left out.
        seed: The same seed gives the same grammar, unless `timed_out` is set on the result.
        classes: Groups of words to stand as the terminals, such as `model.classes`. All other
            words share one more. `False` or no classes keeps the words. By default, over 200
            distinct words get coarse classes, induced from the whole source.
        seconds: The time limit of the search. Reading and inducing classes come on top.
        sample: The most words to learn from, counting a repeated sentence once.
        reading: The options of `count`, such as `tokenizer`, `text` and `format`.

    >>> log = {"red shoes": 9, "red boots": 9, "tan shoes": 9, "tan boots": 9, "red hats": 9}
    >>> grammar = ngramx.grammar.induce(log)
    >>> print(grammar.parse("tan hats"))
    (S (N1 tan) (N2 hats))
    >>> grammar.bits < grammar.flat_bits
    True
    """
    search = (
        _options.whole("sample", sample),
        _options.whole("seed", seed),
        _options.number("seconds", seconds),
    )
    groups = None if classes is None or classes is False else _groups(classes)
    counted = counts.count(sentences, threads=threads, **reading)
    if classes is None and _has_many_words(counted):
        job = _options.job(threads, reading.get("memory"), reading.get("temp_dir"))
        groups = induce_classes(counted._native, "coarse", job)
    # With no class at all, every word would be the same terminal.
    groups = groups or None
    found = _tasks.call(partial(_native.grammar.induce, counted._native, groups, *search), threads)
    return Grammar(found, groups, counted.info["tokenizer"])


def _groups(classes: Any) -> list[tuple[str, ...]]:
    def items(value: Any) -> Iterable[Any]:
        if isinstance(value, str) or not isinstance(value, Iterable):
            raise OptionError(f"classes must be a list of lists of words, and holds {value!r:.80}")
        return value

    groups = (tuple(map(_word, items(group))) for group in items(classes))
    return [group for group in groups if group]


def _word(value: Any) -> str:
    word = _options.word("each word of a class", value)
    if word.encode(errors="replace").decode() != word:
        raise OptionError(f"the word {word!r:.80} of a class is not valid text")
    return word


def _has_many_words(counted: counts.Counts) -> bool:
    words, split = set[str](), set if counted.info["tokenizer"] == "chars" else str.split
    for text, _ in counted:
        words.update(split(text))
        if len(words) > _MOST_WORDS_AS_TERMINALS:
            return True
    return False
