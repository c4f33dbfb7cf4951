"""Reads words and their frames from files."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from .. import _native, _options, _tasks
from .._options import FilePath
from .._sources import Sources
from ..errors import InputError

_RELATIONS = ("obj", "iobj", "ccomp", "xcomp", "compound:prt", "obl")
_CONLLU_COLUMNS = 10


def _rows(path: FilePath) -> Iterator[tuple[str, list[str]]]:
    """Each line's place and cells. The engine undoes compression and checks the encoding."""
    file, job = _options.path("path", path), _options.job()
    sources = Sources(file, job, "lines")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "text")
        _tasks.run(job, _native.copy_text(sources.specs, copy, job), sources.pipes)
        with copy.open(encoding="utf-8", newline="\n") as lines:
            for number, line in enumerate(lines, 1):
                yield f"{file}, line {number}", line.rstrip("\n").split("\t")


def listed_frames(path: FilePath) -> Iterator[tuple[str, str, int]]:
    """From lines of a word, a frame and perhaps a count, with tabs between."""
    for place, cells in _rows(path):
        match cells:
            case [word, frame]:
                yield word, frame, 1
            case [word, frame, count] if count.isdecimal() and len(count) < 20:
                yield word, frame, int(count)
            case _ if any(cells):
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
    for place, cells in chain(_rows(path), [("", [""])]):
        if not any(cells):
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
