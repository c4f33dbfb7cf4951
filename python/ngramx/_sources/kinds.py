"""Works out what a `source` is, and describes its parts to the engine."""

import errno
import io
import os
import select
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Protocol

from .. import _native, _options, _platform, _tasks
from ..errors import InputError, OptionError
from .options import Reading, check
from .paths import are_paths, expand, refuse_overwrite, seems_text

# The readers of tables are imported when first used, since they would slow every start.
if TYPE_CHECKING:
    from .tables.choice import Wanted
    from .tables.files import TableFiles


class ArrowData(Protocol):
    """A column or a table of pandas, Polars, PyArrow, DuckDB or any other Arrow library."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source = _options.FilePath | IO[Any] | Iterable[Any] | Mapping[str, int] | ArrowData


_BLOCK = 256 << 10
_COMPRESSED = {".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd"}
_LINE_FORMATS = ("lines", "counts-first", "counts-last")
_TABLE_FORMATS = ("csv", "tsv", "jsonl", "parquet")
_BY_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}
_WORKBOOKS = {".xls", ".xlsx", ".ods"}


class CountsHandle:
    """Lets a source be told to be `Counts`, whose module imports this one."""

    _native: _native.Counts


class Sources:
    """The parts of one source, which the engine reads once."""

    def __init__(
        self,
        source: Source,
        job: _native.Job,
        reading: Reading,
        output: Path | None = None,
        *,
        line_for_line: bool = False,
        may_update: bool = False,
    ) -> None:
        """With `line_for_line`, each line must give one row, in order, so tables are refused.

        With `may_update`, the output may be a counts file that the source names."""
        check(reading)
        format, text, count = reading.get("format"), reading.get("text"), reading.get("count")
        self._specs: list[_native.SourceSpec] = []
        # They carry to the engine what only Python can read.
        self.pipes: list[_native.Pipe] = []
        self._format = _options.word_or_none("format", format)
        if self._format not in (None, *_LINE_FORMATS, *_TABLE_FORMATS):
            known = ", ".join(f'"{each}"' for each in (*_LINE_FORMATS, *_TABLE_FORMATS))
            raise OptionError(f'unknown format "{format}", expected one of {known}')
        self._encoding = _options.encoding(reading.get("encoding"))
        self._skip_bad_bytes = bool(reading.get("skip_bad_bytes"))
        self._output, self._line_for_line, self._may_update = output, line_for_line, may_update
        self._text, self._count, self._job = text, count, job
        self._tables: list[Iterable[_native.Part]] = []
        self._add(source)
        if self._tables:
            # One table is read at a time, so there is one copy on disk and one DuckDB in memory.
            self._add_pipe(_native.Pipe("parts", _in_turn(self._tables, self._files)))
        elif text is not None or count is not None:
            raise OptionError(
                "text and count name the columns of a table, and the source is none. "
                'If it is a file with columns, set format to "csv", "tsv", "jsonl" or "parquet"'
            )

    def run[T](
        self,
        start: "Callable[[list[_native.SourceSpec], _native.Job], _native.Task[T]]",
        *,
        quiet: bool = False,
    ) -> T:
        """The result of a task that reads them."""
        return _tasks.run(self._job, start(self._specs, self._job), self.pipes, quiet=quiet)

    @cached_property
    def _wanted(self) -> "Wanted":
        from .tables.choice import Wanted

        return Wanted(self._text, self._count)

    @cached_property
    def _files(self) -> "TableFiles":
        from .tables.files import TableFiles

        return TableFiles(self._wanted, self._encoding, self._skip_bad_bytes, self._job)

    def _add(self, source: Any) -> None:
        if isinstance(source, CountsHandle):
            self._specs.append(source._native)
        elif isinstance(source, str | os.PathLike):
            self._add_name(os.fsdecode(source), may_be_text=isinstance(source, str))
        elif isinstance(source, io.IOBase):
            self._add_stream(source, str(getattr(source, "name", "the stream")))
        elif isinstance(source, Mapping):
            self._add_items(iter(source.items()))
        elif _is_frame(source):
            self._add_frame(source)
        else:
            self._add_iterable(source, may_be_paths=True)

    def _add_frame(self, source: Any) -> None:
        from .tables import frames

        if not _offers_arrow(data := frames.column_or_table(source)):
            return self._add_iterable(data, may_be_paths=False)
        self._refuse_file_options()
        self._tables.append(frames.read(data, self._wanted, self._skip_bad_bytes))

    def _add_iterable(self, source: Any, may_be_paths: bool) -> None:
        _check_iterable("source", source)
        if may_be_paths and isinstance(source, list | tuple) and are_paths(source):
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
        self._refuse_file_options()
        self._add_pipe(_native.Pipe("queries", items))

    def _refuse_file_options(self) -> None:
        if self._format or self._encoding:
            raise OptionError("format and encoding apply to files: pass a path, or an open file")

    def _add_pipe(self, pipe: _native.Pipe) -> None:
        self._specs.append(pipe)
        self.pipes.append(pipe)

    def _add_stream(self, stream: Any, name: str) -> None:
        # `read1` returns what has arrived, so that a pipe is answered line by line.
        read = partial(getattr(stream, "read1", stream.read), _BLOCK)
        if _platform.HAS_DESCRIPTORS and stream is getattr(sys.__stdin__, "buffer", None):
            blocks = _polled_stdin(read)
        elif not isinstance(stream, io.TextIOBase):
            blocks = iter(read, b"")
        elif self._encoding is None:
            blocks = (text.encode(errors="surrogatepass") for text in iter(read, ""))
        else:
            raise OptionError("encoding cannot apply to a file that is open in text mode")
        format = self._format_of(Path(name))
        if format in _TABLE_FORMATS:
            return self._tables.append(self._files.read(name, blocks, format))
        pipe = _native.Pipe("bytes", blocks)
        self._specs.append((name, pipe, (format, self._encoding, self._skip_bad_bytes)))
        self.pipes.append(pipe)

    def _add_name(self, name: str, may_be_text: bool) -> None:
        if name == "-":
            return self._add_stream(sys.stdin.buffer, "standard input")
        path = _options.path("source", name)
        if may_be_text and seems_text(name):
            cause = "No such file. A string is a path: put queries in a list"
            raise FileNotFoundError(errno.ENOENT, cause, name)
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
                self._specs.append(_tasks.call(partial(_native.load_counts, file), threads=1))
            else:
                self._add_file(file)

    def _add_file(self, file: Path) -> None:
        format = self._format_of(file)
        if format == "tsv" and (notes := self._files.plain_log(file)) is not None:
            self._tables.append(notes)
            format = "tsv-log"
        if format in _TABLE_FORMATS:
            self._tables.append(self._files.read(str(file), file, format))
        else:
            self._specs.append((file, (format, self._encoding, self._skip_bad_bytes)))

    def _format_of(self, path: Path) -> str | None:
        suffixes = [suffix for suffix in map(str.lower, path.suffixes) if suffix not in _COMPRESSED]
        suffix = suffixes[-1] if suffixes else ""
        if self._format is None and suffix in _WORKBOOKS:
            raise InputError(f"{path}: {suffix} files cannot be read. Save the sheet as CSV")
        format = self._format or _BY_SUFFIX.get(suffix)
        if not self._line_for_line:
            return format
        if format in _TABLE_FORMATS and format != "tsv":
            other = ', or set format to "lines" if each whole line is a query' * (
                format != "parquet"
            )
            raise InputError(
                f"{path} is a table, and this command answers line for line. In Python, give its "
                f"column to score_batch or perplexity_batch{other}"
            )
        # With no counts to misread, a line is taken whole unless it is known to hold one.
        return "counts-last" if format == "tsv" else format or "lines"


def _offers_arrow(data: Any) -> bool:
    return hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")


def _is_frame(data: Any) -> bool:
    """Whether it is a library's table or column. A pandas index offers no Arrow."""
    return _offers_arrow(data) or hasattr(data, "to_numpy")


def _in_turn(tables: list[Iterable[_native.Part]], files: "TableFiles") -> Iterator[_native.Part]:
    """Unlike `chain`, this closes the table that is open when it is dropped."""
    for table in tables:
        yield from table
    files.keys.check()


def _polled_stdin(read: Callable[[], bytes]) -> Iterator[bytes]:
    """Gives empty blocks while waiting. A plain read misses a Ctrl-C that comes just before it."""
    while True:
        if not select.select([0], [], [], 0.1)[0]:
            yield b""
        elif block := read():
            yield block
        else:
            return


def batch(name: str, texts: Any) -> Any:
    """The texts of a batch call, as an iterable or an Arrow column."""
    if _is_frame(texts):
        from .tables import frames

        texts = frames.only_column(texts)
    if not _offers_arrow(texts):
        _check_iterable(name, texts)
    return texts


def _check_iterable(name: str, value: Any) -> None:
    """Refuses what would iterate over something other than its rows."""
    if hasattr(type(value), "columns"):
        raise InputError(f"{name} is a table that offers no Arrow data: pass its column of text")
    if isinstance(value, str | bytes | bytearray) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be an iterable of strings, not {type(value).__name__}")
