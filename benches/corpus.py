"""Turn text files into benchmark input. None of this is timed."""

import hashlib
import random
import sys
from collections.abc import Iterable, Iterator
from compression import bz2, gzip, lzma, zstd
from itertools import cycle, islice
from pathlib import Path

import ngramx

OPENERS = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zst": zstd.open}


def _lines(path: Path) -> Iterator[bytes]:
    # KenLM counts a blank line as a sentence and mishandles a missing final newline.
    # Without either, both systems read the same sentences.
    with OPENERS.get(path.suffix, open)(path, "rb") as file:
        yield from (text + b"\n" for line in file if (text := line.strip()))


def write_plain(source: Path, target: Path) -> str:
    """Copy a plain or compressed file as plain text, and return a digest of that text."""
    if target.exists() and target.samefile(source):
        sys.exit(f"{source} would be overwritten: choose another work folder")
    digest = hashlib.sha256()
    with target.open("wb") as file:
        for line in _lines(source):
            file.write(line)
            digest.update(line)
    if not target.stat().st_size:
        sys.exit(f"{source} has no text")
    return digest.hexdigest()[:16]


def write_repeated(source: Path, target: Path, lines: int) -> None:
    """Write the whole source again and again, up to this many lines."""
    with target.open("wb") as file:
        file.writelines(islice(cycle(_lines(source)), lines))


def read_lines(path: Path) -> list[str]:
    """The lines of a plain or compressed file."""
    return [line[:-1].decode() for line in _lines(path)]


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def _pattern(words: list[str], gaps: dict[int, str]) -> str:
    return " ".join(gaps.get(at) or ngramx.escape(word) for at, word in enumerate(words))


def gap_patterns(lines: list[str]) -> list[str]:
    """One pattern for every word of every line, with a gap in that word's place."""
    split = map(str.split, lines)
    return [f"[{_pattern(words, {gap: '*'})}]" for words in split for gap in range(len(words))]


class Questions:
    """One for each line that is long enough, which is cut or given its gaps at random places."""

    def __init__(self, lines: list[str]) -> None:
        self._lines, self._split = lines, [line.split() for line in lines]
        self._random = random.Random(1)

    def contexts(self) -> list[str]:
        return [" ".join(words[: self._random.randrange(len(words))]) for words in self._split]

    def prefixes(self) -> list[str]:
        return [line[: self._random.randint(1, len(line))] for line in self._lines]

    def gaps(self, number: int, *, adjacent: bool = False) -> list[str]:
        def places(length: int) -> Iterable[int]:
            if not adjacent:
                return self._random.sample(range(length), number)
            return range(start := self._random.randrange(length - number + 1), start + number)

        long = (words for words in self._split if len(words) >= number)
        return [_pattern(words, dict.fromkeys(places(len(words)), "*")) for words in long]

    def shapes(self) -> list[str]:
        places = ((words, self._random.randrange(len(words))) for words in self._split)
        return [_pattern(words, {at: ngramx.escape(words[at][:2]) + "*"}) for words, at in places]
