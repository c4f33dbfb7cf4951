"""Builds a model."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from . import _extras, _native, _options
from ._options import FilePath
from ._sources import ColumnName, CountName, Reading, Source, Sources
from .model import Model


def train(
    source: Source,
    order: int = 5,
    *,
    tokenizer: str | None = None,
    smoothing: str = "kneser-ney",
    prune: Iterable[int] | None = None,
    max_vocab: int | None = None,
    generalize: bool | Iterable[str] = False,
    language: str | None = None,
    tags: _extras.Tags | None = None,
    concepts: _extras.Concepts | None = None,
    text: ColumnName = None,
    count: CountName = None,
    weights: str = "count",
    format: str | None = None,
    encoding: str | None = None,
    skip_bad_bytes: bool = False,
    memory: int | str | None = None,
    temp_dir: FilePath | None = None,
    threads: int | None = None,
    output: FilePath | None = None,
) -> Model:
    """Trains a model. It does not depend on line order or `threads`, nor its n-grams on `memory`.

    Args:
        source: A path, folder, glob or `"-"`; a list of `Path` or `Counts`; an open file;
            an iterable of queries or of `(query, count)`; a mapping; `Counts`; or a pandas,
            Polars, Arrow or DuckDB column or table.
        order: The length of the longest n-grams, from 1 to 32.
        tokenizer: `"query"`, `"words"`, `"verbatim"` or `"chars"`. By default `"query"`, or
            that of the `Counts`.
        smoothing: `"kneser-ney"`, `"witten-bell"`, `"stupid-backoff"` or `"mle"`.
        prune: By order, the count at or below which an n-gram is dropped. The last repeats.
        max_vocab: Keeps the commonest words, and drops the n-grams with any other.
        generalize: Also learns classes and templates, which predict what was never seen. A list
            chooses among `"classes"`, `"cooccurrence"`, `"skips"`, `"topics"`, `"tags"` and
            `"phrases"`.
        language: `"ru"` or `"en"`, to store each word's grammatical tags.
        tags: Words and their tags, such as `{"cats": "NOUN,plur"}`, over the language's.
        concepts: Named classes for patterns, each a list of words or `Contexts`.
        text: A table's column of queries, by name or by number from 1. By default a usual name.
        count: Its column of counts, likewise. With `False`, or with none, each row counts once.
        weights: What a query's total count is worth: `"count"`, `"log"` or `"once"`.
        format: `"lines"`, `"counts-first"`, `"counts-last"`, `"csv"`, `"tsv"`, `"jsonl"` or
            `"parquet"`. By default the extension decides.
        encoding: Of files that are not UTF-8 and have no byte order mark.
        skip_bad_bytes: Leaves out the lines that are not valid text, and counts them in `info`.
        memory: The budget, such as `"8GB"`. By default half of what is available.
        temp_dir: Where to spill. By default the folder of `output`, or else the system's.
        threads: By default one for each core.
        output: Builds the model straight into this file.

    >>> model = ngramx.train({"download without registration": 9, "download without sms": 2})
    >>> [fill.word for fill in model.fill("download without *", k=2)]
    ['registration', 'sms']
    """
    settings = _options.settings(order, tokenizer, smoothing, weights, prune, max_vocab)
    extras = _extras.extras(generalize, language, tags, concepts)
    file = _options.output(output)
    reading = Reading(
        text=text, count=count, format=format, encoding=encoding, skip_bad_bytes=skip_bad_bytes
    )
    sources = Sources(source, _options.job(threads, memory, temp_dir, file), reading, file)
    return Model._of(sources.run(partial(_native.train, settings, extras, file)), file)


def demo(*, generalize: bool = False) -> Model:
    """A model of the bundled sample log, whose English and Russian queries are model-written.

    >>> ngramx.demo().fill("[скачать без *]")[0].word
    'регистрации'
    """
    return train(Path(__file__).parent / "sample" / "queries.tsv", generalize=generalize)
