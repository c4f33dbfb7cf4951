"""A trained model, and everything that can be asked of it."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, overload

from . import _extras, _native, _options, _sharing, _tasks
from ._options import FilePath
from ._sources import ArrowData, Reading, Source, Sources, batch
from .classes import Classes
from .results import Explanation, Fills, FillTable, Ngrams, Perplexity, TokenScore, Vocabulary
from .similarity import ContextOptions, Neighbours, cached_index

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Model(_native.Model):
    """An n-gram model, from `train`, `load` or `demo`. Scores are log10.

    The model applies its own tokenizer to all text. Any number of threads may use it at once.
    `score` is inherited, so that a call costs no Python frame.
    """

    __slots__ = ("__weakref__", "_is_lazy", "_path")
    _path: Path | None
    _is_lazy: bool

    @classmethod
    def _of(cls, native: _native.Model, path: Path | None, lazy: bool = False) -> Model:
        """`path` is the file that it maps, if that has a name."""
        model = cls(native)
        model._path, model._is_lazy = path and path.absolute(), lazy
        if path is None:
            _sharing.share_descriptors(cls)
        return model

    def score_batch(
        self,
        texts: Iterable[str | None] | ArrowData,
        *,
        bos: bool = True,
        eos: bool = True,
        threads: int | None = None,
    ) -> "NDArray[np.float64]":
        """The score of each text, or NaN for a null.

        >>> ngramx.demo().score_batch(["download without registration", None]).round()
        array([-2., nan])
        """
        return self._score_batch(_batch("texts", texts, threads), bos, eos, threads)

    def perplexity_batch(
        self, texts: Iterable[str | None] | ArrowData, *, threads: int | None = None
    ) -> "NDArray[np.float64]":
        """The perplexity of each text, or NaN for a null or a text with no words.

        >>> ngramx.demo().perplexity_batch(["download without registration", " ", None]).round()
        array([ 3., nan, nan])
        """
        return self._perplexity_batch(_batch("texts", texts, threads), threads)

    def explain(self, text: str, *, bos: bool = True, eos: bool = True) -> Explanation:
        """The score of each token, and the length of the n-gram behind it.

        >>> [(t.word, t.length, t.oov) for t in ngramx.demo().explain("Download xyzzy")]
        [('download', 2, False), ('xyzzy', 1, True), ('</s>', 1, False)]
        """
        return Explanation(map(TokenScore._make, self._explain(text, bos, eos)))

    def perplexity(
        self, source: Source, *, threads: int | None = None, **reading: Unpack[Reading]
    ) -> Perplexity:
        """How well the model predicts a source. That and the options are as in `train`.

        >>> ngramx.demo().perplexity(["download without xyzzy"]).oov
        1
        """
        return Perplexity(*Sources(source, _options.job(threads), reading).run(self._perplexity))

    def fill(
        self,
        pattern: str,
        k: int = 10,
        *,
        probabilities: bool = False,
        beam: int | None = None,
        generalize: bool = True,
    ) -> Fills:
        """The exact best `k` ways to fill a pattern, by the probability of the completed query.

        Args:
            pattern: Text with gaps: `*`, `*{1,3}`, `regist*`, `in|on|at`, `*:NOUN` or `*:@cars`.
                `...` opens an edge.
            k: How many to find. Fills that have no probability are left out.
            probabilities: Gives each fill its `.probability` among all the possible fills.
            beam: Keeps only this many partial fills at each word, and so may miss some of the
                best. Without it, a search that would take too long raises `LimitError`.
            generalize: A generalised model orders its fills by its ranker, unless this is false.

        >>> ngramx.demo().fill("[download without *]")[0].text
        'download without registration'
        >>> ngramx.demo().fill("[... how to * * tie ...]")[0].words
        ('tie', 'a')
        """
        if not (type(k) is int and 0 <= k < 2**63 and beam is None):
            k, beam = _options.whole("k", k), _options.whole_or_none("beam", beam)
        return self._fill(pattern, (k, bool(probabilities), beam, bool(generalize)))

    @overload
    def fill_batch(
        self,
        patterns: Iterable[str],
        k: int = 10,
        *,
        probabilities: bool = False,
        beam: int | None = None,
        generalize: bool = True,
        threads: int | None = None,
    ) -> list[Fills]: ...
    @overload
    def fill_batch(
        self,
        patterns: Iterable[str | None] | ArrowData,
        k: int = 10,
        *,
        probabilities: bool = False,
        beam: int | None = None,
        generalize: bool = True,
        threads: int | None = None,
    ) -> Sequence[Fills | None]: ...
    def fill_batch(
        self,
        patterns: Iterable[str | None] | ArrowData,
        k: int = 10,
        *,
        probabilities: bool = False,
        beam: int | None = None,
        generalize: bool = True,
        threads: int | None = None,
    ) -> Sequence[Fills | None]:
        """The fills of each pattern, or `None` for a null.

        >>> fills = ngramx.demo().fill_batch(["download * registration", "скачать без *"])
        >>> [best[0].word for best in fills]
        ['without', 'регистрации']
        """
        asked = _asked(k, probabilities, beam, generalize)
        return self._fill_batch(_batch("patterns", patterns, threads), asked, threads)

    def fill_table(
        self,
        patterns: Iterable[str | None] | ArrowData,
        k: int = 10,
        *,
        probabilities: bool = False,
        beam: int | None = None,
        generalize: bool = True,
        threads: int | None = None,
    ) -> FillTable:
        """As `fill_batch`, but as an Arrow table with a row for each fill.

        >>> ngramx.demo().fill_table([None, "download without *"], k=1).to_arrow().to_pylist()
        [{'row': 1, 'rank': 0, 'word': 'registration', 'score': -1.96..., 'text': '...'}]
        """
        asked = _asked(k, probabilities, beam, generalize)
        return FillTable(*self._fill_table(_batch("patterns", patterns, threads), asked, threads))

    def predict(self, context: str, k: int = 10, *, bos: bool = True) -> Fills:
        """The likeliest next words. Each `.score` and `.probability` is that of the one word.

        >>> ngramx.demo().predict("download without")[0].word
        'registration'
        """
        if not (type(k) is int and 0 <= k < 2**63):
            k = _options.whole("k", k)
        return self._predict(context, k, bos)

    def distribution(self, context: str, *, bos: bool = True) -> "NDArray[np.float64]":
        """The probability of each word of `vocab` after the context, `</s>` and `<unk>` too.

        >>> model = ngramx.demo()
        >>> model.vocab[model.distribution("download without").argmax()]
        'registration'
        """
        return self._distribution(context, bos)

    def complete(self, prefix: str, k: int = 10, *, beam: int | None = None) -> Fills:
        """The likeliest whole queries that start with these characters. `beam` is as in `fill`.

        >>> ngramx.demo().complete("download witho")[0].text
        'download without registration'
        """
        return self._complete(prefix, _options.whole("k", k), _options.whole_or_none("beam", beam))

    def reorder(self, text: str, k: int = 10) -> Fills:
        """The likeliest orders of up to 12 words, each with its `.probability` among them all.

        >>> model = ngramx.train({"red shoes": 3})
        >>> [(fill.text, fill.count) for fill in model.reorder("shoes red")]
        [('red shoes', 3), ('shoes red', 0)]
        """
        return self._reorder(text, _options.whole("k", k))

    def sample(
        self,
        n: int,
        *,
        seed: int | None = None,
        temperature: float = 1.0,
        prefix: str = "",
        max_words: int = 1000,
    ) -> list[str]:
        """Draws `n` queries. None is empty, and `<unk>` is never drawn.

        Args:
            n: How many.
            seed: The same seed and model give the same queries.
            temperature: Below 1 favours likely words, and above 1 rare ones.
            prefix: Words that every query starts with.
            max_words: A query is cut off after this many drawn words.

        >>> ngramx.demo().sample(1, seed=1, prefix="download without", temperature=0.1)
        ['download without registration']
        """
        parts = self._sample_parts(n, seed, temperature, prefix, max_words)
        return [query for part in parts for query in part]

    def _sample_parts(
        self, n: int, seed: int | None, temperature: float, prefix: str, max_words: int
    ) -> Iterator[list[str]]:
        n = _options.whole("n", n)
        samples = self._sampler(
            prefix,
            int.from_bytes(os.urandom(8), "big") if seed is None else _options.whole("seed", seed),
            _options.number("temperature", temperature),
            _options.whole("max_words", max_words),
        )
        while n:
            yield (part := samples.take(n))
            n -= len(part)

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

    def similar(
        self,
        word: str,
        k: int = 10,
        *,
        measure: str = "jaccard",
        min_count: int = 1,
        **options: Unpack[ContextOptions],
    ) -> Neighbours:
        """The exact `k` words whose contexts are most like this word's, with their scores.

        The options are those of `ContextIndex`. The first call builds one, and the model keeps it.

        >>> ngramx.train(["cat food", "dog food", "dog leash"]).similar("cat")
        [('dog', 0.5)]
        """
        return cached_index(self, measure=measure, min_count=min_count, **options).similar(word, k)

    def similarity(
        self,
        a: str,
        b: str,
        *,
        measure: str = "jaccard",
        min_count: int = 1,
        **options: Unpack[ContextOptions],
    ) -> float:
        """How alike two words' contexts are, from 0 to 1. The options are as in `similar`.

        >>> ngramx.train(["cat food", "dog food", "dog leash"]).similarity("cat", "dog")
        0.5
        """
        return cached_index(self, measure=measure, min_count=min_count, **options).similarity(a, b)

    def prune(
        self,
        threshold: float | None = None,
        *,
        ngrams: int | None = None,
        size: int | str | None = None,
        threads: int | None = None,
        output: FilePath | None = None,
    ) -> Model:
        """A smaller model, without the n-grams whose loss changes it least. Words are all kept.

        Args:
            threshold: Drops each n-gram whose loss alone would raise the perplexity by less than
                this fraction, such as 1e-7.
            ngrams: Or else keeps at most this many n-grams, words included.
            size: Or else makes a file of at most this size, such as `"50MB"`.
            threads: By default one for each core.
            output: Builds the model straight into this file.

        >>> sum(ngramx.demo().prune(ngrams=5000).info["ngrams"]) <= 5000
        True
        """
        limits = (
            None if threshold is None else _options.number("threshold", threshold),
            _options.whole_or_none("ngrams", ngrams),
            _options.size("size", size),
        )
        return made(partial(_native.prune, self, limits), output, threads)

    def plain(self, *, output: FilePath | None = None) -> Model:
        """A copy with the n-grams alone: nothing generalised, no tags and no concepts.

        >>> ngramx.demo(generalize=True).plain().info == ngramx.demo().info
        True
        """
        return made(partial(_native.plain, self), output)

    def with_concepts(self, concepts: _extras.Concepts, *, output: FilePath | None = None) -> Model:
        """A copy with these named classes too, each a list of words or `Contexts`.

        >>> model = ngramx.demo().with_concepts({"nuisances": ["ads", "sms"]})
        >>> model.fill("download without *:@nuisances")[0].word
        'ads'
        """
        return made(partial(_native.with_concepts, self, _extras.concept_specs(concepts)), output)

    @property
    def classes(self) -> Classes:
        """The induced word classes. Only a generalised model has any."""
        return Classes(self)

    @property
    def concepts(self) -> dict[str, tuple[str, ...]]:
        """The words of each named class, the commonest first."""
        return {name: tuple(self._concept(name)) for name in self.info.get("concepts", [])}

    def tags(self, word: str) -> list[str]:
        """A word's grammatical readings, the likeliest first, if the model has any for it.

        >>> ngramx.train(["cats"], tags={"Cats": "NOUN,plur"}).tags("cats")
        ['NOUN,plur']
        """
        return self._tags(word)

    def save(self, path: FilePath) -> None:
        """Writes the model. The file appears whole or not at all."""
        _tasks.call(partial(self._save, _options.binary_output("path", path)))

    def to_arpa(self, path: FilePath, *, threads: int | None = None) -> None:
        """Writes the model as ARPA text, compressed if the name ends in .gz, .bz2, .xz or .zst."""
        _tasks.call(partial(self._to_arpa, _options.path("path", path)), threads)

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
        facts = {"format_version": version, **json.loads(info), "bytes": size}
        return facts | {name: facts.get(name) for name in ("smoothing", "queries", "discounts")}

    def __contains__(self, word: object) -> bool:
        """Whether the model knows a word. As in KenLM, it does not know `<unk>`."""
        return bool(self._word_id(word))

    def __reduce__(self) -> _sharing.Recipe:
        return _sharing.recipe(self)

    def __copy__(self) -> Model:
        return self

    def __deepcopy__(self, memo: object) -> Model:
        return self

    def __repr__(self) -> str:
        words, ngrams = len(self.vocab), sum(self.info["ngrams"])
        return f"<ngramx.Model of order {self.order}: {words:,} words, {ngrams:,} n-grams>"


def _asked(
    k: int, probabilities: bool, beam: int | None, generalize: bool
) -> tuple[int, bool, int | None, bool]:
    k, beam = _options.whole("k", k), _options.whole_or_none("beam", beam)
    return k, bool(probabilities), beam, bool(generalize)


def made(
    start: "Callable[[Path | None, _native.Job], _native.Task[_native.Model]]",
    output: FilePath | None,
    threads: int | None = None,
) -> Model:
    file = _options.output(output)
    job = _options.job(threads, output=file)
    return Model._of(_tasks.run(job, start(file, job)), file)


def _batch(name: str, items: Any, threads: int | None) -> Any:
    if threads is not None:
        _options.job(threads)
    return items if type(items) is list else batch(name, items)


def load(path: FilePath, *, lazy: bool = False, encoding: str | None = None) -> Model:
    """Maps a model file and checks all of it unless `lazy`, or reads an ARPA file.

    ARPA text may be compressed, and is UTF-8 unless `encoding` says otherwise.

    >>> ngramx.demo().save("sample.ngx")
    >>> ngramx.load("sample.ngx").order
    5
    """
    file = _options.path("path", path)
    if _native.may_be_arpa(file):
        return import_arpa(file, encoding)
    if lazy:
        return Model._of(_native.load_lazily(file), file, lazy=True)
    return Model._of(_tasks.call(partial(_native.load, file)), file)


def import_arpa(
    path: Path, encoding: str | None, output: Path | None = None, threads: int | None = None
) -> Model:
    return made(partial(_native.load_arpa, path, _options.encoding(encoding)), output, threads)
