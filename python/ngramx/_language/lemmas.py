"""Gives a word its lemma, whatever its context."""

from collections.abc import Callable

from .._optional import require
from ..errors import OptionError

# For each tag of an inflected form: its endings, and what the lemma has in their place.
_PLURAL = [("ies", "y"), ("s", ""), ("es", ""), ("ves", "f"), ("ves", "fe"), ("men", "man")]
_PAST = [("ied", "y"), ("ed", "e"), ("ed", "")]
_ENDINGS = {
    "NNS": _PLURAL,
    "VBZ": _PLURAL,
    "VBD": _PAST,
    "VBN": _PAST,
    "VBG": [("ing", "e"), ("ing", ""), ("ying", "ie")],
}
_BASE_TAGS = ("NN", "VB", "VBP", "VBN", "JJ")
# Each lemma, and then its forms.
_IRREGULAR = """
be am is are was were been being, have has had, do does did done doing, go goes went gone, say said,
get got gotten, make made, know knew known, think thought, take took taken, see saw seen,
come came, find found, give gave given, tell told, become became, feel felt, bring brought,
begin began begun, keep kept, hold held, write wrote written, stand stood, hear heard,
mean meant, meet met, run ran, pay paid, sit sat, speak spoke spoken, lead led, grow grew grown,
lose lost, fall fell fallen, send sent, build built, draw drew drawn, break broke broken,
spend spent, drive drove driven, buy bought, wear wore worn, choose chose chosen, sell sold,
throw threw thrown, catch caught, win won, teach taught, eat ate eaten, sing sang sung singing,
fight fought, fly flew flown, sleep slept, lie lying,
child children, foot feet, tooth teeth, mouse mice, life lives
"""


def _russian() -> Callable[[str], str]:
    analyzer = require("pymorphy3", "ru", 'lemmas="ru"').MorphAnalyzer()
    return lambda word: str(analyzer.parse(word)[0].normal_form)


def _english() -> Callable[[str], str]:
    """Strips an ending from a word that the lexicon has as inflected, if that leaves a word."""
    lexicon = dict(require("textblob.en", "en", 'lemmas="en"').lexicon.items())
    groups = map(str.split, _IRREGULAR.split(","))
    irregular = {form: lemma for lemma, *forms in groups for form in forms}

    def verb_evidence(stem: str) -> tuple[bool, bool]:
        """The lexicon has oddities such as "ordere" and "attache", which must lose."""
        return stem + "s" in lexicon or stem + "es" in lexicon, lexicon[stem].startswith("VB")

    def lemma(word: str) -> str:
        # A word that the lexicon lacks, even as a name, may still be a plural.
        tag = lexicon.get(word, lexicon.get(word.title(), "NNS")).partition("|")[0]
        endings = _ENDINGS.get(tag, [])
        stems = [word.removesuffix(old) + new for old, new in endings if word.endswith(old)]
        # As in "stopped".
        stems += [stem[:-1] for stem in stems if len(stem) > 3 and stem[-1] == stem[-2]]
        known = [it for it in stems if len(it) > 1 and lexicon.get(it) in _BASE_TAGS]
        if tag.startswith("VB"):
            known.sort(key=verb_evidence, reverse=True)
        return irregular.get(word, next(iter(known), word))

    return lemma


def lemmatiser(language: object) -> Callable[[str], str]:
    if language not in ("en", "ru"):
        raise OptionError(f'lemmas must be "en", "ru" or a mapping of words, not {language!r}')
    return _russian() if language == "ru" else _english()
