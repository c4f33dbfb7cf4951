"""One page about a log."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from .. import _native, _options, _tasks
from .._optional import require
from .._options import FilePath
from .._sources import Source
from ..counts import Counts
from ..errors import InputError, MissingExtraError, OptionError
from ..training import train
from . import _counted, _files, _page, _speech
from ._page import Card
from ._speech import Frequencies, Language
from .contrasts import compare
from .statistics import describe

_PHRASES, _PHRASE_WORDS = 200, 3


def report(
    source: Source,
    output: FilePath,
    *,
    against: Source | None = None,
    language: Language = None,
    min_count: int = 5,
    title: str | None = None,
    seconds: float = 5,
    seed: int = 0,
    **reading: Any,
) -> Path:
    """Writes one HTML page of plots and tables, which needs no other file, and gives its path.

    Args:
        source: As `train` takes it. It is read once.
        output: It appears whole or not at all, and is never one of the sources.
        against: A second log, to stand beside the first in the statistics.
        language: As in `stats`. If the tagger is missing, the page says so.
        min_count: No rarer word, phrase or character is quoted.
        title: By default the name of the source's file.
        seconds: The time limit of the search for a grammar.
        seed: For the samples, the maps and the grammar.
        reading: As in `stats`.

    >>> ngramx.analysis.report({"red shoes": 9, "red boots": 6}, "report.html").name
    'report.html'
    """
    file, title = _options.path("output", output), _options.word_or_none("title", title)
    min_count, seed = _options.whole("min_count", min_count), _options.whole("seed", seed)
    if not 0 < _options.number("seconds", seconds) < math.inf:
        raise OptionError(f"seconds must be above 0, not {seconds!r}")
    _speech.check(language)
    require("matplotlib", "plot", "a report")
    # It loads NumPy, which the rest of this package does without.
    from ._learnt import Study

    corpora = _files.read([source] if against is None else [source, against], reading, file)
    counts, threads = corpora[0].counts, reading.get("threads")
    if counts.info["tokenizer"] == "chars":
        raise OptionError("a report is about words, so it cannot use the chars tokenizer")
    logs = [describe(corpus, language, min_count, lenient=True) for corpus in corpora]
    log, phrases = logs[0], _phrases(counts, min_count, threads)

    sections = {"Statistics": [*_counted.statistics(logs), _counted.commonest(log, phrases)]}
    if against is not None:
        found = compare(corpora, logs, _counted.ROWS, min_count, threads)
        sections["The two logs"] = list(_counted.contrast(found))
    study = Study(counts, log, phrases, seconds, seed, threads)
    sections["Learning curves"] = _attempt("Guessing a missing word", study.curves)
    sections["Words"] = [
        *_attempt("Similar words", study.neighbours),
        *_attempt("Induced classes", study.classes),
        *_attempt("A map of the words", study.word_map),
    ]
    sections["Characters and grammar"] = [
        *_attempt("A map of the characters", study.character_map),
        *_attempt("A grammar", study.rules),
    ]

    note = (
        f"No word, phrase or character seen fewer than {min_count:,} times is quoted."
        if min_count > 1
        else "This page may quote what was seen only once."
    )
    if against is not None:
        note += f" {logs[1].name} stands beside it in the statistics, and is in no model."
    title = f"The language of {log.name}" if title is None else title
    _tasks.write_file(file, _page.render(title, note, _counted.figures(log), sections).encode())
    return file


def _phrases(counts: Counts, min_count: int, threads: int | None) -> Frequencies:
    model = train(counts, _PHRASE_WORDS, threads=threads)
    return _tasks.call(partial(_native.analysis.phrases, model, _PHRASE_WORDS, _PHRASES, min_count))


def _attempt(title: str, cards: Callable[[], Iterator[Card]]) -> list[Card]:
    try:
        return list(cards())
    except MissingExtraError as error:
        return [Card(title, f"Left out: {error}.")]
    except InputError:
        # Its message may quote a rare word.
        return [Card(title, "Left out: the log has too little that is common enough to show.")]
