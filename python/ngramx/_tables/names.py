"""Chooses a table's text and count columns by their names."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from ..errors import InputError, OptionError

ColumnName = str | int | None
CountName = ColumnName | Literal[False]

PARTIAL, WHOLE = 1, 2


def _phrases(text: str) -> set[str]:
    return {phrase.strip() for phrase in text.split(",")}


class _Names(NamedTuple):
    anywhere: set[str]
    """These may be part of a longer name."""
    alone: set[str]

    def match(self, name: str) -> int:
        words = _words(name).removeprefix("sum ")
        if words in self.anywhere or words in self.alone:
            return WHOLE
        if "%" in name or not _ABOUT.isdisjoint(words.split()):
            return 0
        return PARTIAL if any(f" {known} " in f" {words} " for known in self.anywhere) else 0


_TEXT = _Names(
    _phrases(
        """query, queries, search query, search queries, top queries, search term, search terms,
        searchterm, keyword, keywords, keyphrase, search phrase, customer search term,
        запрос, поисковый запрос, поисковые запросы, популярные запросы, запросы со словами,
        формулировка, фраза, поисковая фраза, ключевая фраза, ключевое слово, ключевые слова,
        suchanfrage, suchanfragen, suchbegriff, requête, requêtes, mot clé, consulta, consultas,
        palabra clave, término de búsqueda"""
    ),
    _phrases("q, text, term, terms, phrase, phrases, search, sentence, запросы, текст"),
)
# Clicks are left out: reports give them beside impressions, which are nearer to the searches.
_COUNT = _Names(
    _phrases(
        """count, counts, frequency, freq, impressions, impr, searches, avg monthly searches,
        search volume, occurrences, число запросов, количество запросов, частота, частотность,
        показы, показов, impressionen, suchvolumen, häufigkeit, impresiones"""
    ),
    _phrases("n, cnt, hits, weight, volume, количество, anzahl"),
)
# "Query ID", "word_count" and "Search impr. share" are about the queries or the counts.
_ABOUT = _phrases(
    """id, ids, hash, time, timestamp, date, type, status, category, language, lang, intent,
    match, length, len, word, words, token, tokens, char, chars, result, results, page, click,
    share, rate, ratio, percent, pct, per, change, difference, trend, rank, position, score,
    difficulty, cost, доля, позиция, тип"""
)
# What libraries call the columns of a table that was given no names.
_UNNAMED = re.compile(r"(column_?|col|_c?|f)?\d")


def _words(name: str) -> str:
    """In lower case, whether they were joined as `searchTerm` or as `SEARCH_TERM`."""
    parted = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+", parted.lower()))


def _text_match(name: str) -> int:
    match = _TEXT.match(name)
    return 0 if match == PARTIAL and _COUNT.match(name) else match


class Choice(NamedTuple):
    """Positions among `names`."""

    names: Sequence[str]
    text: int
    count_at: int | None

    @property
    def used(self) -> list[int]:
        return [self.text] if self.count_at is None else [self.text, self.count_at]

    def record(self, *, always: bool = False) -> list[dict[str, str | None]]:
        """For `info`. A table with no other column gives the same file as a list of its rows."""
        if len(self.names) == len(self.used) and not always:
            return []
        count = None if self.count_at is None else self.names[self.count_at]
        return [{"text": self.names[self.text], "count": count}]


class Wanted:
    """The options `text` and `count`."""

    def __init__(self, text: ColumnName = None, count: CountName = None) -> None:
        self.is_given = text is not None or count is not None
        self.has_count = count is not False and count != ""
        self.text = _checked("text", text)
        self.count = _checked("count", count) if self.has_count else None

    def matches(self, cells: Sequence[str]) -> tuple[int, int]:
        """How well these cells name a text column, and a count column."""

        def best(given: str | None, usual: int) -> int:
            return WHOLE if given and not given.isdecimal() and _named(given, cells) else usual

        text = 0 if self.names_text else max(map(_text_match, cells))
        return best(self.text, text), best(self.count, max(map(_COUNT.match, cells)))

    @property
    def names_text(self) -> bool:
        return self.text is not None and not self.text.isdecimal()

    def choose(self, place: str, names: Sequence[str], is_text: Sequence[bool] = ()) -> Choice:
        """`place` starts any message. `is_text` is for tables whose columns have types."""
        listed = ", ".join(map(repr, names))
        everywhere = range(len(names))
        # A lone column's type is checked with its rows, since it may hold only nulls.
        texts = [at for at in everywhere if len(is_text) < 2 or is_text[at]]

        def one(option: str, found: list[int]) -> int | None:
            if len(found) > 1:
                tied = " and ".join(repr(names[at]) for at in found)
                raise InputError(
                    f"{place}: {tied} could each be the {option} column. "
                    f"Set {option} to one of the columns: {listed}"
                )
            return found[0] if found else None

        def given(option: str, name: str | None) -> int | None:
            if name is None:
                return None
            by_number = [at for at in everywhere if name == str(at + 1)]
            if found := _named(name, names) or by_number:
                return one(option, found)
            raise OptionError(f"{place}: {option}={name!r} is not among the columns: {listed}")

        text, count = given("text", self.text), given("count", self.count)
        is_unnamed_pair = len(names) == 2 and all(map(_UNNAMED.fullmatch, names))
        if text is None:
            texts = [at for at in texts if at != count] or texts
            text = one("text", _best({at: _text_match(names[at]) for at in texts}))
        if text is None and (len(texts) == 1 or (is_unnamed_pair and 0 in texts)):
            text = texts[0]
        if text is None:
            raise InputError(
                f"{place}: no column of text has a usual name, such as 'query'. "
                f"Set text to one of the columns: {listed}"
            )
        if text == count:
            raise OptionError(f"{place}: text and count are the same column, {names[text]!r}")
        if count is None and self.has_count:
            others = {at: _COUNT.match(names[at]) for at in everywhere if at != text}
            count = 1 if is_unnamed_pair and text == 0 else one("count", _best(others))
        return Choice(names, text, count)


def _checked(option: str, name: Any) -> str | None:
    if isinstance(name, bool) or not isinstance(name, str | int | None):
        raise OptionError(f"{option} must be a column's name or number, not {name!r:.80}")
    return None if name is None else str(name)


def _named(given: str, names: Sequence[str]) -> list[int]:
    exact = [at for at, name in enumerate(names) if name == given]
    words = _words(given)
    return exact or [at for at, name in enumerate(names) if words and _words(name) == words]


def _best(matches: dict[int, int]) -> list[int]:
    top = max(matches.values(), default=0)
    return [at for at, match in matches.items() if match == top > 0]
