"""What a model's methods return."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

from . import _display, _native
from ._optional import require


class TokenScore(NamedTuple):
    """One token's part in a score."""

    word: str
    score: float
    """The log10 probability after the words before it."""
    length: int
    """The length of the longest n-gram in the model that ends with it."""
    oov: bool


class Explanation(list[TokenScore]):
    """A list of `TokenScore` that a notebook shows as a table."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return _display.html(TokenScore._fields, self, len(self))


class Support(NamedTuple):
    """An n-gram that the model has."""

    text: str
    count: int | None  # type: ignore[assignment]
    """`None` in a model without counts."""


class Evidence(NamedTuple):
    """What speaks for one word of a fill. A side is `None` if the word was never seen beside it."""

    word: str
    left: Support | None
    """The longest n-gram that ends with the word."""
    right: Support | None
    """The longest that starts with it."""


class Fills(list[_native.Fill]):
    """A list of `Fill`, best first, that a notebook shows as a table."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return _display.html(*_display.fill_table(self, with_evidence=True), len(self))


class Perplexity(NamedTuple):
    """How well a model predicts some text. Lower is better, and `float()` gives `value`."""

    value: float
    without_oov: float
    tokens: int
    """The words, and one `</s>` for each query."""
    oov: int

    def __float__(self) -> float:
        return self.value

    def _repr_html_(self) -> str:
        return _display.html(self._fields, [self], 1)


class Vocabulary(Sequence[str]):
    """A model's words, read from its file as needed: the markers, then the commonest first."""

    def __init__(self, model: _native.Model) -> None:
        self._model = model
        self._ids = range(model._vocabulary_size())

    def __len__(self) -> int:
        return len(self._ids)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return list(map(self._model._word, self._ids[index]))
        return self._model._word(self._ids[index])

    def __iter__(self) -> Iterator[str]:
        return map(self._model._word, self._ids)

    def _find(self, word: Any) -> int | None:
        found = self._model._word_id(word)
        return found if found is not None and self[found] == word else None

    def __contains__(self, word: object) -> bool:
        return self._find(word) is not None

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        found = self._find(value)
        if found is None or found not in self._ids[start:stop]:
            raise ValueError(f"{value!r} is not in the vocabulary")
        return found

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vocabulary | list | tuple):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __repr__(self) -> str:
        return f"<ngramx.Vocabulary of {len(self):,} words: {', '.join(self[:8])}, ...>"


class _Table:
    def to_arrow(self) -> Any:
        """A `pyarrow.Table`. It needs `ngramx[arrow]`.

        >>> ngramx.train({"red": 3}).ngrams(3).to_arrow().to_pylist()
        [{'ngram': '<s> red </s>', 'count': 3}]
        """
        return require("pyarrow", "arrow", "to_arrow").table(self)


class FillTable(_Table):
    """The fills of many patterns, for Polars, DuckDB or any Arrow library to read.

    Its columns are the pattern's `row` and the fill's `rank`, both from 0, then `word`, `score`,
    `text`, and `probability` if that was asked for.
    """

    def __init__(self, stream: _native.ArrowStream, size: int) -> None:
        self._stream, self._size = stream, size

    def __len__(self) -> int:
        return self._size

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._stream.__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return f"<ngramx.FillTable of {self._size:,} fills>"


class Ngrams(_Table):
    """The n-grams of one order, as pairs of text and count, read from the file as needed.

    A model that was imported or mixed has no counts, and gives `None`.
    """

    def __init__(self, model: _native.Model, order: int, size: int) -> None:
        self._model, self._order, self._size = model, order, size

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[tuple[str, int | None]]:
        return self._model._ngrams(self._order)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        """Streams the columns `ngram` and `count` to Polars, DuckDB or any Arrow library."""
        return _native.export_ngrams(self._model, self._order).__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return f"<ngramx.Ngrams: {self._size:,} of order {self._order}>"

    def _repr_html_(self) -> str:
        return _display.html(["ngram", "count"], self, len(self))
