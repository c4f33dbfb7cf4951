"""Works out what a `source` is, and describes its parts to the engine."""

import io
import os
import select
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from . import _native, _options, _tasks
from ._paths import are_paths, expand
from .errors import InputError, OptionError

Source = _options.FilePath | IO[Any] | Iterable[Any] | Mapping[str, int]

_BLOCK = 256 << 10
_COMPRESSED = {".gz", ".bz2", ".xz", ".zst", ".zstd"}
_TABLES = {".csv", ".json", ".jsonl", ".ndjson", ".parquet", ".xls", ".xlsx"}


class CountsHandle:
    """Lets a source be told to be `Counts`, whose module imports this one."""

    _native: _native.Counts


class Sources:
    """`specs` go to the engine, and `pipes` carry to it what only Python can read."""

    def __init__(
        self,
        source: Source,
        format: str | None = None,
        encoding: str | None = None,
        output: Path | None = None,
        *,
        otherwise: str | None = None,
        may_update: bool = False,
    ) -> None:
        """`otherwise` is the format of a file whose extension gives none. With `may_update`,
        the output may be a counts file that the source names."""
        self.specs: list[_native.SourceSpec] = []
        self.pipes: list[_native.Pipe] = []
        self._format = _options.word_or_none("format", format)
        self._encoding = _options.encoding(encoding)
        self._output, self._otherwise, self._may_update = output, otherwise, may_update
        self._add(source)

    def _add(self, source: Any) -> None:
        if isinstance(source, CountsHandle):
            self.specs.append(source._native)
        elif isinstance(source, str | os.PathLike):
            self._add_name(os.fsdecode(source))
        elif isinstance(source, io.IOBase):
            self._add_stream(source, str(getattr(source, "name", "the stream")))
        elif isinstance(source, Mapping):
            self._add_items(iter(source.items()))
        else:
            self._add_iterable(source)

    def _add_iterable(self, source: Any) -> None:
        check_iterable("source", source)
        if isinstance(source, list | tuple) and are_paths(source):
            raise InputError(
                "the strings in this list name files: pass Path objects to read the files, "
                "or iter(strings) if they are queries"
            )
        items = iter(source)
        first = list(islice(items, 1))
        if not (first and isinstance(first[0], os.PathLike | CountsHandle)):
            return self._add_items(chain(first, items))
        for part in chain(first, items):
            if not isinstance(part, os.PathLike | CountsHandle):
                raise InputError(f"a list of paths or counts cannot also hold {part!r:.80}")
            self._add(part)

    def _add_items(self, items: Iterator[Any]) -> None:
        if self._format or self._encoding:
            raise OptionError("format and encoding apply to files: pass a path, or an open file")
        pipe = _native.Pipe("queries", items)
        self.specs.append(pipe)
        self.pipes.append(pipe)

    def _add_stream(self, stream: Any, name: str) -> None:
        # `read1` returns what has arrived, so that a pipe is answered line by line.
        read = partial(getattr(stream, "read1", stream.read), _BLOCK)
        if os.name == "posix" and stream is getattr(sys.__stdin__, "buffer", None):
            blocks = _polled_stdin(read)
        elif not isinstance(stream, io.TextIOBase):
            blocks = iter(read, b"")
        elif self._encoding is None:
            blocks = (text.encode(errors="surrogatepass") for text in iter(read, ""))
        else:
            raise OptionError("encoding cannot apply to a file that is open in text mode")
        pipe = _native.Pipe("bytes", blocks)
        self.specs.append((name, pipe, self._format_of(Path(name)), self._encoding))
        self.pipes.append(pipe)

    def _add_name(self, name: str) -> None:
        if name == "-":
            return self._add_stream(sys.stdin.buffer, "standard input")
        path = _options.path("source", name)
        files = expand(path)
        is_counts = list(map(_native.is_counts_file, files))
        if any(is_counts) and not all(is_counts):
            raise InputError(
                f"{name} has both counts files and other files, which may be the same queries "
                "twice: name the files to use"
            )
        for file in files:
            if not (self._may_update and is_counts[0] and file == path):
                refuse_overwrite(self._output, file)
            if is_counts[0]:
                job = _options.job(threads=1)
                self.specs.append(_tasks.run(job, _native.load_counts(file, job)))
            else:
                self.specs.append((file, self._format_of(file), self._encoding))

    def _format_of(self, path: Path) -> str | None:
        suffixes = [suffix for suffix in map(str.lower, path.suffixes) if suffix not in _COMPRESSED]
        suffix = suffixes[-1] if suffixes else ""
        if self._format is None and suffix in _TABLES:
            raise InputError(
                f"{path}: {suffix} files cannot be read. Save the queries as .txt, or with a tab "
                'and a count as .tsv. If each line is just a query, set format to "lines"'
            )
        return self._format or ("counts-last" if suffix == ".tsv" else self._otherwise)


def _polled_stdin(read: Callable[[], bytes]) -> Iterator[bytes]:
    """Gives empty blocks while waiting. A plain read misses a Ctrl-C that comes just before it."""
    while True:
        if not select.select([0], [], [], 0.1)[0]:
            yield b""
        elif block := read():
            yield block
        else:
            return


def refuse_overwrite(output: Path | None, source: Path) -> None:
    if output is not None and output.exists() and output.samefile(source):
        raise OptionError(f"the output {output} is also an input, and would be overwritten")


def check_iterable(name: str, value: Any) -> None:
    """Refuses what would iterate over something other than its rows."""
    if hasattr(value, "columns"):
        raise InputError(f"{name} is a table: pass its column of text")
    if isinstance(value, str | bytes | bytearray) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be an iterable of strings, not {type(value).__name__}")
