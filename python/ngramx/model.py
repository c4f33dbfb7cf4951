"""A trained model, and everything that can be asked of it."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, overload

from . import _native, _options, _tasks
from ._native import Fill
from ._options import FilePath
from ._sources import Source, Sources, check_iterable
from .results import Ngrams, Perplexity, TokenScore, Vocabulary

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Model(_native.Model):
    """An n-gram model, from `train`, `load` or `demo`. Scores are log10.

    The model applies its own tokenizer to all text. Any number of threads may use it at once.
    `score` is inherited, so that a call costs no Python frame.
    """

    __slots__ = ("__weakref__",)

    def score_batch(
        self,
        texts: Iterable[str | None],
        *,
        bos: bool = True,
        eos: bool = True,
        threads: int | None = None,
    ) -> "NDArray[np.float64]":
        """The score of each text, or NaN for a null.

        >>> ngramx.demo().score_batch(["download without registration", None]).round()
        array([-2., nan])
        """
        _check_batch("texts", texts, threads)
        return self._score_batch(texts, bos, eos, threads)

    def explain(self, text: str, *, bos: bool = True, eos: bool = True) -> list[TokenScore]:
        """The score of each token, and the length of the n-gram behind it.

        >>> [(t.word, t.length, t.oov) for t in ngramx.demo().explain("Download xyzzy")]
        [('download', 2, False), ('xyzzy', 1, True), ('</s>', 1, False)]
        """
        return [TokenScore(*token) for token in self._explain(text, bos, eos)]

    def perplexity(
        self,
        source: Source,
        *,
        format: str | None = None,
        encoding: str | None = None,
        threads: int | None = None,
    ) -> Perplexity:
        """How well the model predicts a source, which is anything that `train` takes.

        >>> ngramx.demo().perplexity(["download without xyzzy"]).oov
        1
        """
        job, sources = _options.job(threads), Sources(source, format, encoding)
        return Perplexity(*_tasks.run(job, self._perplexity(sources.specs, job), sources.pipes))

    def fill(self, pattern: str, k: int = 10) -> list[Fill]:
        """The exact best `k` words for the `*`, by the probability of the completed query.

        >>> ngramx.demo().fill("[download without *]")[0].text
        'download without registration'
        """
        return self._fill(
            pattern, k if type(k) is int and 0 <= k < 2**63 else _options.whole("k", k)
        )

    @overload
    def fill_batch(
        self, patterns: Iterable[str], k: int = 10, *, threads: int | None = None
    ) -> list[list[Fill]]: ...
    @overload
    def fill_batch(
        self, patterns: Iterable[str | None], k: int = 10, *, threads: int | None = None
    ) -> Sequence[list[Fill] | None]: ...
    def fill_batch(
        self, patterns: Iterable[str | None], k: int = 10, *, threads: int | None = None
    ) -> Sequence[list[Fill] | None]:
        """The fills of each pattern, or `None` for a null.

        >>> fills = ngramx.demo().fill_batch(["download * registration", "скачать без *"])
        >>> [best[0].word for best in fills]
        ['without', 'регистрации']
        """
        _check_batch("patterns", patterns, threads)
        return self._fill_batch(patterns, _options.whole("k", k), threads)

    def count(self, phrase: str) -> int:
        """How often a phrase occurred. `<s>` and `</s>` tie it to a query's start and end.

        Zero means known to be unseen. Where the model cannot know, as for a phrase that is
        longer than the order or may have been pruned, this raises `UnknownCountError`.

        >>> model = ngramx.train({"red shoes": 3, "dark red shoes": 2})
        >>> model.count("red shoes"), model.count("<s> red shoes </s>"), model.count("shoes red")
        (5, 3, 0)
        """
        return self._count(phrase)

    def ngrams(self, order: int) -> Ngrams:
        """The n-grams of one order, with their counts.

        >>> sorted(ngramx.train({"red shoes": 3}).ngrams(3))
        [('<s> red shoes', 3), ('red shoes </s>', 3)]
        """
        self._ngrams(_options.whole("order", order))
        return Ngrams(self, order, self.info["ngrams"][order - 1])

    def save(self, path: FilePath) -> None:
        """Writes the model. The file appears whole or not at all."""
        job = _options.job()
        _tasks.run(job, self._save(_options.path("path", path), job))

    def to_arpa(self, path: FilePath, *, threads: int | None = None) -> None:
        """Writes the model as ARPA text, for KenLM and other tools."""
        job = _options.job(threads)
        _tasks.run(job, self._to_arpa(_options.path("path", path), job))

    @property
    def order(self) -> int:
        """The length of the longest n-grams."""
        return self._order()

    @property
    def vocab(self) -> Vocabulary:
        """The words: `<unk>`, `<s>`, `</s>`, then the commonest first.

        >>> list(ngramx.train(["red shoes", "shoes"]).vocab)
        ['<unk>', '<s>', '</s>', 'shoes', 'red']
        """
        return Vocabulary(self)

    @property
    def info(self) -> dict[str, Any]:
        """How the model was made, as a dict that can be written as JSON.

        >>> ngramx.train({"red shoes": 3}, order=2).info["ngrams"]
        [5, 3]
        """
        version, info, size = self._info()
        return {"format_version": version, **json.loads(info), "bytes": size}

    def __contains__(self, word: object) -> bool:
        """Whether the model knows a word. As in KenLM, it does not know `<unk>`."""
        return bool(self._word_id(word))

    def __repr__(self) -> str:
        words, ngrams = len(self.vocab), sum(self.info["ngrams"])
        return f"<ngramx.Model of order {self.order}: {words:,} words, {ngrams:,} n-grams>"


def _check_batch(name: str, items: Any, threads: int | None) -> None:
    if type(items) is not list:
        check_iterable(name, items)
    if threads is not None:
        _options.job(threads)


def load(path: FilePath, *, lazy: bool = False) -> Model:
    """Maps a model file, and checks all of it unless `lazy`.

    >>> ngramx.demo().save("sample.ngx")
    >>> ngramx.load("sample.ngx").order
    5
    """
    file = _options.path("path", path)
    if lazy:
        return Model(_native.load_lazily(file))
    job = _options.job()
    return Model(_tasks.run(job, _native.load(file, job)))
