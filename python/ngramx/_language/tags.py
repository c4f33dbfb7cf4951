"""Gives a word its readings, the likeliest first. A reading is features, joined by commas."""

from collections.abc import Callable

from .._optional import require
from ..errors import OptionError

Tagger = Callable[[list[str]], list[list[str]]]

# A reading this much less likely than a word's best is left out.
_RARE = 0.1

# Penn Treebank tags, as the parts of speech of Universal Dependencies with a few features.
_PENN = {
    "NOUN,sing": "NN",
    "NOUN,plur": "NNS",
    "PROPN,sing": "NNP",
    "PROPN,plur": "NNPS",
    "VERB": "VB VBG VBP VBZ",
    "VERB,past": "VBD VBN",
    "AUX": "MD",
    "ADJ": "JJ JJR JJS",
    "ADV": "RB RBR RBS WRB",
    "ADP": "IN",
    "DET": "DT PDT WDT",
    "PRON": "PRP PRP$ WP WP$ EX",
    "PART": "TO RP POS",
    "CCONJ": "CC",
    "NUM": "CD",
    "INTJ": "UH",
}
_FEATURES = {tag: f"{features},{tag}" for features, tags in _PENN.items() for tag in tags.split()}


def _russian() -> Callable[[str], list[str]]:
    analyzer = require("pymorphy3", "ru", 'language="ru"').MorphAnalyzer()

    def readings(word: str) -> list[str]:
        parses = analyzer.parse(word)
        likely = (parse for parse in parses if parse.score >= _RARE * parses[0].score)
        return [str(parse.tag).replace(" ", ",") for parse in likely]

    return readings


def _english() -> Callable[[str], list[str]]:
    english = require("textblob.en", "en", 'language="en"')
    lexicon = dict(english.lexicon.items())

    def readings(word: str) -> list[str]:
        # Queries are in lower case, and the lexicon's names are not.
        listed = next(
            (lexicon[it] for it in (word, word.title(), word.upper()) if it in lexicon), None
        )
        tags = (listed or english.parser.find_tags([word])[0][1]).split("|")
        # The lexicon has one tag for each word. Its other forms tell what else it can be.
        stems = (word, word.removesuffix("e"), word + word[-1])
        if tags[0] in ("NN", "JJ") and any(lexicon.get(it + "ing") == "VBG" for it in stems):
            tags.append("VB")
        if tags[0] in ("VB", "VBP") and lexicon.get(word + "s") == "NNS":
            tags.append("NN")
        return [_FEATURES.get(tag, "X") for tag in tags]

    return readings


def tagger(language: str) -> Tagger:
    if language not in ("en", "ru"):
        raise OptionError(
            f'language must be "en" or "ru", not {language!r}: for another, pass tags'
        )
    readings = _russian() if language == "ru" else _english()
    return lambda words: [list(dict.fromkeys(readings(word))) for word in words]
