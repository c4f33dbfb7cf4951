"""Chooses a table's text and count columns by their names."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...errors import Error, InputError, OptionError
from ..options import ColumnName, CountName

PARTIAL, WHOLE = 1, 2


def _phrases(text: str) -> set[str]:
    return {phrase.strip() for phrase in text.split(",")}


class _Names(NamedTuple):
    anywhere: set[str]
    """These may be part of a longer name, if its other words are numbers or `qualifiers`."""
    alone: set[str]
    qualifiers: set[str]

    def match(self, name: str, subject: str = "") -> int:
        """The words of `subject` qualify too, so that `term_count` counts a column `term`."""
        words = _words(name).removeprefix("sum ")
        if words in self.anywhere or words in self.alone:
            return WHOLE
        if "%" in name:
            return 0
        if (unit := _UNIT.search(name)) and _NO_UNITS.isdisjoint(_words(unit[0]).split()):
            words = _words(name[: unit.start()])
        allowed = self.qualifiers.union(_words(subject).split())
        padded = f" {words} "
        rests = (padded.replace(f" {it} ", " ", 1) for it in self.anywhere if f" {it} " in padded)
        is_qualified = words in self.alone or any(
            all(word in allowed or word.isdecimal() for word in rest.split()) for rest in rests
        )
        return PARTIAL if is_qualified else 0


_TEXT = _Names(
    _phrases(
        """query, queries, search query, search queries, top queries, search term, search terms,
        searchterm, keyword, keywords, keyphrase, search phrase, customer search term,
        search text, search string, text, term, terms, phrase, phrases, search, sentence,
        запрос, запросы, поисковый запрос, поисковые запросы, популярные запросы,
        запросы со словами, формулировка, фраза, поисковая фраза, ключевая фраза, ключевое слово,
        ключевые слова, текст, suchanfrage, suchanfragen, suchbegriff, suchbegriffe, requête,
        requêtes, mot clé, terme de recherche, termes de recherche, consulta, consultas,
        palabra clave, término de búsqueda, términos de búsqueda, termine di ricerca,
        termini di ricerca, parola chiave, termo de pesquisa, termos de pesquisa, palavra chave,
        zoekterm, zoektermen, zoekwoord, häufigste suchanfragen, requêtes les plus fréquentes,
        consultas principales, principais consultas, query più frequenti"""
    ),
    _phrases("q"),
    _phrases(
        """search, searched, site, user, customer, top, organic, raw, original, normalized,
        normalised, clean, cleaned, full, text, string, str, запроса, пользователя"""
    ),
)
# Clicks are left out: reports give them beside impressions, which are nearer to the searches.
_COUNT = _Names(
    _phrases(
        """count, counts, cnt, frequency, freq, impressions, impr, searches, avg monthly searches,
        search volume, volume, occurrences, число запросов, количество запросов, количество,
        кол во, частота, частотность, показы, показов, impressionen, suchvolumen, häufigkeit,
        anzahl, impresiones, frecuencia, impressioni, frequenza, impressões, frequência,
        fréquence, vertoningen, запросов, suchanfragen pro monat"""
    ),
    _phrases("n, hits, weight"),
    _phrases(
        """query, queries, search, searches, impression, impressions, occurrence, total, sum, all,
        unique, n, num, number, of, star, avg, average, mean, est, estimated, exact, global, local,
        daily, weekly, monthly, yearly, annual, per, last, previous, day, days, week, weeks, month,
        months, year, jan, january, feb, february, mar, march, apr, april, may, jun, june, jul,
        july, aug, august, sep, september, oct, october, nov, november, dec, december,
        event, durchschnittl, среднее, запросов, запроса, число, количество, всего, общая, базовая,
        точная, в, за, месяц"""
    ),
)
_UNIT = re.compile(r"\s[(\[].*[)\]]\s*$")
# "Query (ID)" and "Impressions (change)" are about the queries or the counts.
_NO_UNITS = _phrases(
    """id, type, source, length, words, results, share, rate, ratio, percent, pct, change,
    difference, trend, rank, position, доля, позиция, тип"""
)
# What pandas and Polars call a group's size. Among other columns they may mean anything.
_GROUP_SIZES = ("size", "len", "0")
# What is left of a pandas index in a file.
_INDEXES = ("", "Unnamed: 0", "__index_level_0__")
# What libraries call the columns of a table that was given no names.
_UNNAMED = re.compile(r"(column_?|col|_c?|f)?\d")


def _words(name: str) -> str:
    """In lower case, whether they were joined as `searchTerm` or as `SEARCH_TERM`."""
    parted = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+", parted.lower()))


class Choice(NamedTuple):
    """Positions among `names`."""

    names: Sequence[str]
    text: int
    count_at: int | None
    is_guess: bool = False
    """Whether a column was taken for less than a whole usual name."""

    @property
    def used(self) -> list[int]:
        return [self.text] if self.count_at is None else [self.text, self.count_at]

    def record(self, *, always: bool = False) -> list[dict[str, str | None]]:
        """For `info`. A table with no other column gives the same file as a list of its rows."""
        if len(self.names) == len(self.used) and not (always or self.is_guess):
            return []
        count = None if self.count_at is None else self.names[self.count_at]
        return [{"text": self.names[self.text], "count": count}]


class Wanted:
    """The options `text` and `count`."""

    def __init__(self, text: ColumnName = None, count: CountName = None) -> None:
        self.has_count = count is not False and count != ""
        self.text = _checked("text", text)
        self.count = _checked("count", count) if self.has_count else None

    def matches(self, cells: Sequence[str]) -> tuple[int, int]:
        """How well these cells name a text column, and a count column."""

        def best(given: str | None, usual: int) -> int:
            return WHOLE if given and not given.isdecimal() and _named(given, cells) else usual

        text = 0 if self.names_text else max(map(_TEXT.match, cells))
        return best(self.text, text), best(self.count, max(map(_COUNT.match, cells)))

    @property
    def names_text(self) -> bool:
        return self.text is not None and not self.text.isdecimal()

    def choose(self, place: str, names: Sequence[str], is_text: Sequence[bool] = ()) -> Choice:
        """`place` starts any message. `is_text` is for tables whose columns have types."""
        listed = _listed(names)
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
            raise _not_among(place, option, name, names)

        text, count = given("text", self.text), given("count", self.count)
        is_unnamed_pair, is_guess = _is_unnamed_pair(names), False
        if text is None:
            texts = [at for at in texts if at != count] or texts
            best = _best({at: _TEXT.match(names[at]) for at in everywhere if at != count})
            if best and set(best).isdisjoint(texts):
                raise InputError(
                    f"{place}: {names[best[0]]!r} is not a column of strings. Convert it, "
                    f"or set text to one of the columns: {listed}"
                )
            text = one("text", [at for at in best if at in texts])
            is_guess = text is not None and _TEXT.match(names[text]) == PARTIAL
        if text is None and (len(texts) == 1 or (is_unnamed_pair and 0 in texts)):
            text = texts[0]
        if text is None:
            raise self.no_text(place, names)
        if text == count:
            raise OptionError(f"{place}: text and count are the same column, {names[text]!r}")
        if count is None and self.has_count:
            others = {at: _COUNT.match(names[at], names[text]) for at in everywhere if at != text}
            rest = [at for at in others if names[at] not in _INDEXES]
            if len(rest) == 1 and names[rest[0]] in _GROUP_SIZES and not is_unnamed_pair:
                others[rest[0]] = PARTIAL
            count = 1 if is_unnamed_pair and text == 0 else one("count", _best(others))
            is_guess |= count is not None and others[count] == PARTIAL
        return Choice(names, text, count, is_guess)

    def finds_text(self, names: Sequence[str]) -> bool:
        """Whether the text column is among these, for more than being the only one."""
        if self.text is not None and self.names_text:
            return bool(_named(self.text, names))
        return self.text is not None or _is_unnamed_pair(names) or any(map(_TEXT.match, names))

    def no_text(self, place: str, names: Sequence[str]) -> Error:
        if self.text is not None:
            return _not_among(place, "text", self.text, names)
        return InputError(
            f"{place}: no column of text has a usual name, such as 'query'. "
            f"Set text to one of the columns: {_listed(names)}"
        )


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names))


def _not_among(place: str, option: str, name: str, names: Sequence[str]) -> OptionError:
    return OptionError(f"{place}: {option}={name!r} is not among the columns: {_listed(names)}")


def _is_unnamed_pair(names: Sequence[str]) -> bool:
    return len(names) == 2 and all(map(_UNNAMED.fullmatch, names))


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
