"""Sums a vocabulary's counts by part of speech, in names that both languages share."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from .._language.tags import tagger
from ..errors import OptionError

Language = str | Literal[False] | None
Frequencies = list[tuple[str, int]]

_SCRIPTS = {"en": re.compile("[a-z]", re.IGNORECASE), "ru": re.compile("[а-яё]", re.IGNORECASE)}

# The first features of Universal Dependencies, for English, and of OpenCorpora, for Russian.
_FEATURES = {
    "noun": "NOUN PROPN",
    "verb": "VERB AUX INFN GRND PRTF PRTS",
    "adjective": "ADJ ADJF ADJS COMP",
    "adverb": "ADV ADVB PRED",
    "pronoun": "PRON NPRO",
    "determiner": "DET",
    "preposition": "ADP PREP",
    "conjunction": "CCONJ CONJ",
    "particle": "PART PRCL",
    "number": "NUM NUMR NUMB",
}
_PARTS = {feature: part for part, features in _FEATURES.items() for feature in features.split()}


def check(language: Language) -> None:
    if language not in (None, False, *_SCRIPTS):
        raise OptionError(f'language must be "en" or "ru", not {language!r}')


def language_of(characters: Frequencies) -> str | None:
    """The language whose script has the most letters, unless other scripts have more."""
    letters: Counter[str | None] = Counter()
    for character, count in characters:
        if character.isalpha():
            letters[next((it for it in _SCRIPTS if _SCRIPTS[it].match(character)), None)] += count
    return letters.most_common(1)[0][0] if letters else None


def parts(words: Sequence[tuple[str, int]], language: str) -> dict[str, Frequencies]:
    """The words of each part of speech, each by its likeliest reading, in the order given."""
    tag, script = tagger(language), _SCRIPTS[language]
    found: dict[str, Frequencies] = {}
    for word, count in words:
        if script.search(word):
            features = tag([word])[0][0].split(",")
            # OpenCorpora counts "this" and "every" as adjectives.
            part = "determiner" if "Apro" in features else _PARTS.get(features[0], "other")
        elif any(map(str.isalpha, word)):
            # The English tagger would take any unknown word for a noun.
            part = "foreign"
        else:
            part = "number" if any(map(str.isdigit, word)) else "other"
        found.setdefault(part, []).append((word, count))
    return found
