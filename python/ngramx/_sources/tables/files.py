"""Gives each table file to its reader, as a file that DuckDB can parse."""

from collections.abc import Iterator
from pathlib import Path

from ... import _native, _options, _platform, _tasks
from ...errors import InputError
from . import delimited, head, jsonl, parquet
from .choice import Wanted
from .rows import Parts, note


class TableFiles:
    """Reads tables with one call's options."""

    def __init__(
        self, wanted: Wanted, encoding: str | None, skip_bad_bytes: bool, job: _native.Job
    ) -> None:
        self.wanted, self.encoding, self.skip_bad_bytes = wanted, encoding, skip_bad_bytes
        self.job, self.keys = job, jsonl.Keys()

    @property
    def _layout(self) -> "_native.LayoutSpec":
        return "lines", self.encoding, self.skip_bad_bytes

    def plain_log(self, path: Path) -> list[_native.Part] | None:
        """The notes on a TSV file that the engine can read by itself, which is faster."""
        # A pipe cannot be read twice.
        if not path.is_file():
            return None
        lines = _native.first_lines(path, self._layout, head.BYTES)
        shape = head.find(str(path), lines, self.wanted, is_tsv=True)
        if shape is None:
            return []
        is_plain = delimited.is_plain(shape, [*lines, *_last_lines(path)])
        return [note(delimited.columns(shape))] if is_plain else None

    def read(self, name: str, source: Path | Iterator[bytes], format: str) -> Parts:
        if format == "parquet" and isinstance(source, Path):
            yield from parquet.read(name, source, self.wanted, self.skip_bad_bytes)
            return
        with _platform.temporary_path(_native.temp_dir(self.job)) as copy:
            if format == "parquet" and not isinstance(source, Path):
                with copy.open("wb") as file:
                    file.writelines(source)
                yield from parquet.read(name, copy, self.wanted, self.skip_bad_bytes)
                return
            try:
                bad_bytes = self._decode(name, source, copy)
            except InputError as error:
                # One JSON document is one long line.
                if format == "jsonl" and "line 1: longer than" in str(error):
                    raise InputError(f"{error}. {jsonl.LINES_ADVICE}") from None
                raise
            yield note([], bad_bytes=bad_bytes)
            memory = _native.parser_memory(self.job)
            if format == "jsonl":
                yield from jsonl.read(name, copy, self.wanted, memory, self.keys)
            else:
                yield from delimited.read(name, copy, self.wanted, memory, format == "tsv")

    def _decode(self, name: str, source: Path | Iterator[bytes], copy: Path) -> int:
        """The engine undoes compression, encodings and line ends, as it does for any text."""
        job, pipes = _options.job(1, temp_dir=_native.temp_dir(self.job)), []
        spec: _native.SourceSpec
        if isinstance(source, Path):
            spec = (source, self._layout)
        else:
            pipes.append(_native.Pipe("bytes", source))
            spec = (name, pipes[0], self._layout)
        return _tasks.run(job, _native.copy_text(copy, [spec], job), pipes)


def _last_lines(path: Path) -> list[str]:
    """Of a file that is plain UTF-8. Any other gives lines that mean nothing."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 1024))
        return file.read().decode(errors="replace").splitlines()
