"""Which words occur with the same words?"""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack
from weakref import WeakKeyDictionary

from . import _native, _options, _tasks
from ._language.lemmas import lemmatiser
from ._optional import require
from ._sources import CountsHandle, Reading, Source, Sources, expand
from ._sources.options import check
from .errors import InputError, OptionError

if TYPE_CHECKING:
    from .model import Model

Window = int | Literal["query"] | None
Lemmas = str | Mapping[str, str] | None
Neighbours = list[tuple[str, float]]

NUMBER = "<num>"
_NUMBER = re.compile(r"[-+]?\d+(?:[-.,:/]\d+)*")
_MEASURES = ("jaccard", "cosine")
# How many indexes a model keeps.
_KEPT = 4


class ContextOptions(Reading, total=False):
    """The options of `ContextIndex` that every use of one passes on."""

    window: Window
    source: Source | None
    min_pair_count: int
    lemmas: Lemmas
    fold_numbers: bool
    threads: int | None


def jaccard(a: Iterable[Hashable], b: Iterable[Hashable]) -> float:
    """The members that both sets have, over those that either has. Two empty sets give 0.

    >>> ngramx.jaccard({"fur", "eat", "pet", "play", "ball"},
    ...                {"fur", "eat", "pet", "sleep", "mouse"}) == 3 / 7
    True
    """
    if isinstance(a, str | bytes) or isinstance(b, str | bytes):
        raise InputError("jaccard takes two sets: to compare two words, use model.similarity")
    try:
        first, second = set(a), set(b)
    except TypeError as error:
        raise InputError(f"jaccard takes two sets: {error}") from None
    shared = len(first & second)
    return shared / max(1, len(first) + len(second) - shared)


class ContextIndex:
    """The words that each word occurs with, indexed so that its exact neighbours are quick to find.

    Args:
        model: Gives the counts, or with `source` only the tokenizer and the worth of a count.
        measure: `"jaccard"` compares sets of contexts. `"cosine"` weighs each by its positive
            pointwise mutual information (PPMI).
        window: This many words to each side, or `"query"`. The default is 2, or 1 if the model's
            n-grams reach no further.
        source: Text to count instead of the n-grams, as `train` takes it, with the same options.
        min_count: A rarer word is neither a neighbour nor a context.
        min_pair_count: Two words that were together less often are not each other's contexts.
        lemmas: Counts a word's forms as one: `"en"`, `"ru"`, or a mapping of form to lemma.
        fold_numbers: Counts every number as `<num>`.

    >>> index = ngramx.ContextIndex(ngramx.train(["cat food", "dog food", "dog leash"]))
    >>> index.contexts("dog"), index.similar("Cat")
    (['food', 'leash'], [('dog', 0.5)])
    """

    def __init__(
        self,
        model: "Model",
        *,
        measure: str = "jaccard",
        window: Window = None,
        source: Source | None = None,
        min_count: int = 1,
        min_pair_count: int = 1,
        lemmas: Lemmas = None,
        fold_numbers: bool = False,
        threads: int | None = None,
        **reading: Unpack[Reading],
    ) -> None:
        if not isinstance(model, _native.Model):
            raise OptionError("expected a Model: open a file with load")
        if measure not in _MEASURES:
            raise OptionError(f'measure must be "jaccard" or "cosine", not {measure!r}')
        if isinstance(window, str) and window != "query":
            raise OptionError(f'window must be a number of words or "query", not {window!r}')
        is_query = isinstance(window, str)
        words = None if is_query else _options.whole_or_none("window", window)
        self._measure, self._min_count = measure, _options.whole("min_count", min_count)
        min_pair_count = _options.whole("min_pair_count", min_pair_count)
        self._one_word = partial(_native.similarity.one_word, model.info["tokenizer"])
        self._lemma, self._fold_numbers = _lemmatiser(lemmas, self._one_word), bool(fold_numbers)

        check(reading)
        read = partial(_native.similarity.read, model, words, is_query)
        if source is not None:
            passages = Sources(source, _options.job(threads), reading).run(read)
        elif reading.pop("skip_bad_bytes", False) or any(it is not None for it in reading.values()):
            raise OptionError("the options for reading a source were given without a source")
        else:
            passages = _tasks.call(partial(read, None), threads)
        is_folded = lemmas is not None or fold_numbers
        folds = list(map(self._fold, passages.words())) if is_folded else None
        index = partial(passages.index, folds, measure, self._min_count, min_pair_count)
        self._native = _tasks.call(index, threads)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The words, once folded: the commonest first, and equals in the order of their bytes."""
        return tuple(self._native.words())

    def similar(self, word: str, k: int = 10) -> Neighbours:
        """The `k` other words that score highest, above 0. Equals are in the order of `words`.

        >>> ngramx.ContextIndex(ngramx.train(["red car", "blue car"])).similar("red")
        [('blue', 1.0)]
        """
        return self._native.similar(self._term(word), _options.whole("k", k))

    def similarity(self, a: str, b: str) -> float:
        """How alike two words' contexts are, from 0 to 1.

        >>> ngramx.ContextIndex(ngramx.train(["red car", "blue car"])).similarity("red", "car")
        0.0
        """
        return self._native.similarity(self._term(a), self._term(b))

    def contexts(self, word: str) -> list[str]:
        """The words that a word is compared by, in the order of `words`.

        >>> ngramx.ContextIndex(ngramx.train(["a b c d"]), window=1).contexts("c")
        ['b', 'd']
        """
        return self._native.contexts(self._term(word))

    def to_scipy(self) -> Any:
        """A symmetric `csr_array` of `words` by `words`: ones for Jaccard, and PPMI for cosine.

        >>> ngramx.ContextIndex(ngramx.train(["red car"])).to_scipy().toarray().tolist()
        [[0.0, 1.0], [1.0, 0.0]]
        """
        sparse = require("scipy.sparse", "plot", "a matrix of contexts")
        import numpy as np

        values, columns, starts = self._native.table()
        size, kind = len(starts) - 1, sparse.get_index_dtype(maxval=max(len(columns), len(starts)))
        values = values if self._measure == "cosine" else np.ones(len(columns))
        return sparse.csr_array((values, columns.astype(kind), starts.astype(kind)), (size, size))

    def _fold(self, word: str) -> str:
        return NUMBER if self._fold_numbers and _NUMBER.fullmatch(word) else self._lemma(word)

    def _find(self, word: str) -> int | None:
        # One of `words` stands for itself, although a lemma may also be a form of another.
        term = self._native.find(word)
        if term is None and (token := self._one_word(word)) is not None:
            term = self._native.find(token)
            return self._native.find(self._fold(token)) if term is None else term
        return term

    def _term(self, word: str) -> int:
        if (term := self._find(word)) is not None:
            return term
        if self._one_word(word) is None:
            raise InputError(f"{word[:80]!r} is not one word to the model's tokenizer")
        least = self._min_count
        cause = f"occurs under {least} times, the min_count" if least > 1 else "does not occur"
        raise InputError(f"the word {word[:80]!r} {cause}")

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._find(word) is not None

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<ngramx.ContextIndex: {len(self):,} words, by {self._measure}>"


def _lemmatiser(lemmas: Lemmas, one_word: Callable[[str], str | None]) -> Callable[[str], str]:
    if lemmas is None:
        return str
    if not isinstance(lemmas, Mapping):
        return lemmatiser(lemmas)
    table = {}
    for form, lemma in lemmas.items():
        if not (isinstance(form, str) and isinstance(lemma, str) and lemma.split() == [lemma]):
            raise OptionError(f"lemmas must map a word to a word, not {form!r} to {lemma!r}")
        table[one_word(form)] = one_word(lemma) or lemma
    return lambda word: table.get(word, word)


# Each value is replaced whole, so threads need no lock. At worst two build the same index.
_cache: "WeakKeyDictionary[Model, list[tuple[object, ContextIndex]]]" = WeakKeyDictionary()


def cached_index(model: "Model", **options: Any) -> ContextIndex:
    """The index with these options, from the model's last few if it is among them."""
    key = {name: (type(value), _snapshot(name, value)) for name, value in options.items()}
    kept = _cache.get(model, [])
    index = next((index for known, index in kept if known == key), None)
    if index is None:
        index = ContextIndex(model, **options)
    _cache[model] = [(key, index), *(entry for entry in kept if entry[1] is not index)][:_KEPT]
    return index


def _snapshot(name: str, value: Any) -> object:
    """Equal for two values only if they give the same index."""
    if name == "source" and isinstance(value, str | os.PathLike) and os.fspath(value) != "-":
        return [_version(file) for file in expand(_options.path(name, value))]
    # An iterator can be read only once, so a second call must mean the first one's text.
    if value is None or isinstance(value, str | Integral | CountsHandle | Iterator):
        return value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, list | tuple):
        kinds = set(map(type, value))
        if kinds <= {str, tuple}:
            return list(value)
        if all(issubclass(kind, os.PathLike) for kind in kinds):
            return [_snapshot(name, path) for path in value]
    # A table may have changed, and there is no cheap way to tell.
    return object()


def _version(file: Path) -> object:
    status = file.stat()
    return file.absolute(), status.st_ino, status.st_size, status.st_mtime_ns
