"""Reads words and their frames from files."""

import csv
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from unicodedata import normalize

from .. import _native, _options
from .._options import FilePath
from .._sources import Sources
from ..errors import InputError

_RELATIONS = ("obj", "iobj", "ccomp", "xcomp", "compound:prt", "obl")
_CONLLU_COLUMNS = 10


def _lines(path: FilePath) -> Iterator[tuple[str, str]]:
    """Each line's place and text. The engine undoes compression and checks the encoding."""
    file = _options.path("path", path)
    sources = Sources(file, _options.job(), {"format": "lines"})
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "text")
        sources.run(partial(_native.copy_text, copy))
        with copy.open(encoding="utf-8", newline="\n") as lines:
            for number, line in enumerate(lines, 1):
                yield f"{file}, line {number}", line.rstrip("\n")


def listed_frames(path: FilePath) -> Iterator[tuple[str, str, int]]:
    """From lines of a word, a frame and perhaps a count, with tabs between.

    Both are normalised as the `query` tokenizer does. A header of `word` and `frame` is skipped.
    """
    for place, line in _lines(path):
        try:
            cells = [
                " ".join(normalize("NFKC", cell).lower().split())
                for cell in next(csv.reader([line], "excel-tab"))
            ]
        except csv.Error as error:
            raise InputError(f"{place}: {error}") from None
        match cells:
            case _ if not any(cells):
                pass
            case ["word" | "verb" | "lemma", "frame", *_]:
                pass
            case [word, "", *rest] if " " in word and not any(rest):
                raise InputError(f"{place}: this looks like a title: remove it, or give it a count")
            case [word, "", *_] if _native.may_be_total(word.capitalize()):
                raise InputError(f"{place}: this looks like a row of totals: remove it")
            case [word, frame, *rest] if word and not any(rest[1:]):
                if (count := _native.count_in("".join(rest) or "1")) is None:
                    raise InputError(f"{place}: the count {rest[0]!r:.80} is not a whole number")
                yield word, frame, count
            case _:
                raise InputError(f"{place}: expected a word, a tab, a frame, and perhaps a count")


def verb_frames(path: FilePath, tag: str | None = None) -> Iterator[tuple[str, str]]:
    """Each verb of a CoNLL-U treebank in lower case, with its frame.

    A frame lists the verb's dependents of kinds obj, iobj, ccomp, xcomp, compound:prt and obl,
    in their order. `tag` keeps the verbs with that XPOS, such as `"VBD"` for English past tense.

    >>> rows = ["1 Took take VERB VBD _ 0 root _ _", "2 it it PRON PRP _ 1 obj _ _"]
    >>> with open("tiny.conllu", "w") as file:
    ...     print(*("\\t".join(row.split()) for row in rows), sep="\\n", file=file)
    >>> list(ngramx.grammar.verb_frames("tiny.conllu"))
    [('took', 'obj')]
    """
    verbs: dict[str, str] = {}
    frames: dict[str, list[str]] = defaultdict(list)
    for place, line in chain(_lines(path), [("", "")]):
        cells = line.split("\t")
        if not line.strip():
            yield from ((verb, " ".join(frames[number])) for number, verb in verbs.items())
            verbs.clear()
            frames.clear()
        elif not cells[0].startswith("#"):
            if len(cells) != _CONLLU_COLUMNS:
                raise InputError(f"{place}: CoNLL-U has 10 columns, and this has {len(cells)}")
            number, form, _, part, xpos, _, head, relation, *_ = cells
            if number.isdecimal() and part == "VERB" and tag in (None, xpos):
                verbs[number] = form.lower()
            kinds = relation, relation.partition(":")[0]
            frames[head] += [kind for kind in _RELATIONS if kind in kinds]
