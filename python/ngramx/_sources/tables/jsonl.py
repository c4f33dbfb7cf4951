"""Reads JSON Lines."""

from pathlib import Path

from ... import _native
from ...errors import Error
from . import duck
from .choice import Wanted
from .rows import Parts, Positions, note, parts

LINES_ADVICE = 'Save one object on each line, as pandas does with orient="records", lines=True'
_NOT_AN_OBJECT = (
    f"expected one whole JSON object on the line. {LINES_ADVICE}. "
    'If each whole line is a query, set format to "lines"'
)


class Keys:
    """Of all a source's files. Spark leaves out nulls, so one part may have no key for the text."""

    def __init__(self) -> None:
        self.beside_text: set[str] = set()
        self.without_text: list[tuple[list[str], Error]] = []

    def check(self) -> None:
        """A file with no text must have only keys that the others show to be something else."""
        for keys, error in self.without_text:
            if not self.beside_text.issuperset(keys):
                raise error


def read(name: str, copy: Path, wanted: Wanted, memory: int, seen: Keys) -> Parts:
    """`copy` is the file as plain UTF-8."""
    # DuckDB's JSON reader passes over blank lines, and its rows would lose their numbers.
    objects = f"""(
        SELECT line, CASE WHEN starts_with(ltrim(line, e' \\t'), '{{') AND json_valid(line)
            THEN line END AS object
        FROM {duck.read_cells(str(copy), ["line"], duck.NO_DELIMITER)})"""
    malformed = f"""WHEN object IS NULL AND trim(line, e' \\t') != ''
        THEN {duck.literal(_NOT_AN_OBJECT)}"""
    with duck.session(name, memory) as session:
        # A key may first appear on the last line.
        found = session.sql(f"SELECT DISTINCT unnest(json_keys(object)) FROM {objects}").fetchall()
        keys = sorted(key for (key,) in found)
        query, has_totals = f"SELECT '', '', CASE {malformed} END FROM {objects}", len(keys) > 1
        if keys:
            if wanted.finds_text(keys):
                seen.beside_text.update(keys)
                choice = wanted.choose(name, keys)
                yield note(choice.record())
            else:
                seen.without_text.append((keys, wanted.no_text(name, keys)))
                keys = [*keys, wanted.text or "query"]
                choice = wanted.choose(name, keys)
            pointers = ", ".join(_pointer(keys[at]) for at in choice.used)
            nested = duck.literal(
                f"{keys[choice.text]!r} holds a list or an object, and not text. {LINES_ADVICE}"
            )
            # A number's point never separates groups, as it may in a string.
            query = f"""
                SELECT cells[1] ->> '$',
                    CASE WHEN starts_with(cells[2], '"') OR NOT contains(cells[2], '.')
                        THEN cells[2] ->> '$'
                        ELSE regexp_replace(cells[2] ->> '$', '(\\.\\d{{3}})$', '\\10') END,
                    CASE {malformed} WHEN left(cells[1], 1) IN ('[', '{{') THEN {nested} END
                FROM (SELECT *, json_extract(object, [{pointers}]) AS cells FROM {objects})"""
        yield from parts(
            _native.ArrowInput(session.sql(query)),
            Positions(text=0, count_at=1, fault=2),
            lambda row: f"{name}, line {row}",
            has_totals=has_totals,
        )


def _pointer(key: str) -> str:
    """RFC 6901."""
    return duck.literal("/" + key.replace("~", "~0").replace("/", "~1"))
